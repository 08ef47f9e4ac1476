#pragma once

// approx_count_distinct: a HyperLogLog sketch. Its contents depend only on the set of values, and not on
// their order or on how states were merged, so every run gives the same number.

#include "sluice/dsl/aggregators.hpp"

namespace sluice {
namespace detail {

class DistinctSketch {
 public:
  SLUICE_DETAIL_INLINE void add(std::uint64_t hash) {
    if (registers_.empty()) return add_few(hash);
    // The guard bit bounds the count of zeros.
    const auto rank = static_cast<char>(std::countl_zero(hash << kIndexBits | 1U << (kIndexBits - 1)) + 1);
    char& held = registers_[hash >> (64 - kIndexBits)];
    held = std::max(held, rank);
  }

  void merge(DistinctSketch& other) {
    // The smaller goes into the larger.
    if (is_exact() && (!other.is_exact() || other.few_.size() > few_.size())) std::swap(*this, other);
    for (const std::uint64_t hash : other.few_) add(hash);
    for (std::size_t i = 0; i < other.registers_.size(); ++i)
      registers_[i] = std::max(registers_[i], other.registers_[i]);
  }

  bool is_exact() const { return registers_.empty(); }

  /// By the improved estimator in Otmar Ertl's "New cardinality estimation algorithms for HyperLogLog
  /// sketches", which needs no table of biases. Its term for full registers is left out: that would take some
  /// 2^60 values.
  std::int64_t estimate() const {
    if (registers_.empty()) return std::ssize(few_);
    std::array<double, 64 - kIndexBits + 2> counts{};
    for (const char rank : registers_) ++counts[static_cast<std::size_t>(rank)];
    constexpr auto size = static_cast<double>(kRegisters);
    double sum = 0;
    for (std::size_t rank = counts.size() - 1; rank > 0; --rank) sum = (sum + counts[rank]) / 2;
    constexpr double half_over_ln2 = 0.7213475204444817;
    return __builtin_llround(half_over_ln2 * size * size / (sum + size * weight_of_empty(counts[0] / size)));
  }

  SLUICE_RECORD(few_, registers_)

 private:
  /// The standard error is 1.04 over the root of the number of registers, or 0.4%.
  static constexpr int kIndexBits = 16;
  static constexpr std::size_t kRegisters = std::size_t{1} << kIndexBits;
  /// Up to this many hashes are kept as they are, so that a small group has a small state and an exact count.
  static constexpr std::size_t kFew = 2048;

  [[gnu::noinline]] void add_few(std::uint64_t hash) {
    const auto place = std::lower_bound(few_.begin(), few_.end(), hash);
    if (place != few_.end() && *place == hash) return;
    few_.insert(place, hash);
    if (few_.size() <= kFew) return;
    registers_.assign(kRegisters, 0);
    for (const std::uint64_t each : std::exchange(few_, {})) add(each);
  }

  /// Ertl's sigma, of the share of the registers that are empty.
  static double weight_of_empty(double share) {
    double sum = share;
    for (double factor = 1, last = -1; sum != last; factor *= 2) {
      share *= share;
      last = std::exchange(sum, sum + share * factor);
    }
    return sum;
  }

  /// In rising order. Empty once there are registers.
  std::vector<std::uint64_t> few_;
  std::string registers_;
};

/// Equal for values that are one key, with all of its bits well mixed.
template <class Value>
SLUICE_DETAIL_INLINE std::uint64_t sketch_hash(const Value& value) {
  std::uint64_t hash = 0;
  if constexpr (TextValue<Value>) {
    hash = hash_bytes(value);
  } else if constexpr (std::is_arithmetic_v<Value> && sizeof(Value) <= 8 && !std::same_as<Value, bool>) {
    hash = ordered_bits(value);
  } else if constexpr (CalendarValue<Value>) {
    hash = static_cast<std::uint64_t>(as_duration(value).count());
  } else {
    hash = hash_bytes(key_bytes_of(value));
  }
  // The finalizer of SplitMix64.
  hash = (hash ^ hash >> 30) * 0xbf58476d1ce4e5b9;
  hash = (hash ^ hash >> 27) * 0x94d049bb133111eb;
  return hash ^ hash >> 31;
}

template <class Selector>
struct ApproximateCountOf : AggregatorMethods<ApproximateCountOf<Selector>> {
  Selector selector;

  template <class T, bool Keyed>
  struct On : OverValues<ApproximateCountOf, T, Keyed> {
    using State = DistinctSketch;
    using Result = std::int64_t;

    static State start() { return {}; }
    SLUICE_DETAIL_INLINE void add(State& state, const T& row, Bytes /*position*/) const {
      this->with_value(row, [&](const auto& value) { state.add(sketch_hash(value)); });
    }
    static void merge(State& state, State& other) { state.merge(other); }
    static Result finish(State& state, Finishing& /*finishing*/) { return state.estimate(); }
  };
};

}  // namespace detail

namespace agg {

/// Within about 1% of `count_distinct`, in at most 64 KiB for each key.
template <std::copy_constructible Selector>
constexpr detail::ApproximateCountOf<Selector> approx_count_distinct(Selector selector) {
  return {{}, std::move(selector)};
}

}  // namespace agg
}  // namespace sluice
