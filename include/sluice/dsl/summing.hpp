#pragma once

// Sums that do not depend on the order of their terms.

#include "sluice/dsl/mistakes.hpp"
#include "sluice/record/decimal.hpp"
#include "sluice/record/exact_sum.hpp"

namespace sluice::detail {

/// A sum of integers that may leave its type's range on the way, so long as it comes back.
template <class Word>
struct WrappingSum {
  template <class Term>
  SLUICE_DETAIL_INLINE void add(Term term) {
    if (__builtin_add_overflow(low, term, &low)) [[unlikely]]
      wraps += term > 0 ? 1 : -1;
  }
  void merge(const WrappingSum& other) {
    add(other.low);
    wraps += other.wraps;
  }
  double value() const {
    if constexpr (sizeof(Word) == 8) return static_cast<double>((Int128{wraps} << 64) + low);
    return static_cast<double>(low) + static_cast<double>(wraps) * 0x1p128;
  }

  template <class Archive>
  SLUICE_DETAIL_INLINE void serialize(Archive& archive) {
    bool wrapped = wraps != 0;
    archive(low, wrapped);
    if (wrapped) archive(wraps);
  }

  Word low = 0;
  std::int64_t wraps = 0;
};

/// How values of one type are summed.
template <class Value>
struct Summing {
  static constexpr bool kIsReal = std::floating_point<Value>;
  static constexpr bool kIsWide = kIsDecimal<Value> || std::same_as<Value, Int128>;
  static constexpr bool kApplies = std::is_arithmetic_v<Value> || kIsWide || std::same_as<Value, Mistake>;
  using Word = std::conditional_t<
      kIsWide, Int128,
      std::conditional_t<std::is_unsigned_v<Value> && sizeof(Value) == 8, std::uint64_t, std::int64_t>>;
  using Sum = std::conditional_t<kIsReal, ExactSum, WrappingSum<Word>>;
  using Total = std::conditional_t<kIsReal, double, std::conditional_t<kIsWide, Value, Word>>;

  SLUICE_DETAIL_INLINE static void add(Sum& sum, const Value& value) {
    if constexpr (kIsReal) {
      sum.add(static_cast<double>(value));
    } else if constexpr (kIsWide) {
      sum.add(units_of(value));
    } else if constexpr (kApplies) {
      sum.add(static_cast<Word>(value));
    } else {
      refuse<Value, void, Refusal::not_a_number>();
    }
  }

  /// Nothing if it overflows.
  static std::optional<Total> total(const Sum& sum) {
    if constexpr (kIsReal) {
      return sum.value();
    } else {
      if (sum.wraps != 0) return std::nullopt;
      if constexpr (kIsDecimal<Value>) {
        return Value::from_units(sum.low);
      } else {
        return sum.low;
      }
    }
  }

  static double mean(const Sum& sum, std::int64_t count) {
    return sum.value() / (static_cast<double>(count) * static_cast<double>(kPowersOfTen[kScaleOf<Value>]));
  }
};

}  // namespace sluice::detail
