#pragma once

#include <vector>

#include "sluice/record/fields.hpp"

namespace sluice::detail {

/// A sum of doubles that is rounded only once, at the end, so it does not depend on their order.
///
/// Every finite double is a whole number of units of 2^-1074. The sum is kept in a 128-bit window onto that
/// number, which holds terms within about 2^50 of each other. A term that does not fit moves the window's
/// contents to a number wide enough for any sum, on the heap.
class ExactSum {
 public:
  SLUICE_DETAIL_INLINE void add(double term) {
    const auto bits = std::bit_cast<std::int64_t>(term);
    const auto biased = static_cast<int>(bits >> kFractionBits & kNotFinite);
    if (biased == kNotFinite) [[unlikely]]
      return add_not_finite(term);
    const int normal = biased != 0 ? 1 : 0;
    const std::int64_t size = (bits & ((std::int64_t{1} << kFractionBits) - 1)) | std::int64_t{normal}
                                                                                      << kFractionBits;
    const std::int64_t mantissa = (size ^ (bits >> 63)) - (bits >> 63);
    const int shift = (biased - normal - exponent_) & -static_cast<int>(size != 0);
    Int128 sum = 0;
    if (shift < 0 || shift > kMaxShift || __builtin_add_overflow(window_, Int128{mantissa} << shift, &sum))
        [[unlikely]] {
      return add_scaled(mantissa, biased - normal);
    }
    window_ = sum;
  }

  void merge(const ExactSum& other);

  /// The double nearest to the sum. Infinite terms of both signs, or a NaN, give a NaN; a zero is positive.
  double value() const;

  SLUICE_RECORD(window_, exponent_, infinities_, wide_)

 private:
  static constexpr int kFractionBits = 52;
  static constexpr int kNotFinite = 0x7ff;
  /// Keeps a shifted mantissa within the window.
  static constexpr int kMaxShift = 126 - kFractionBits;

  void add_not_finite(double term);
  /// Adds `mantissa` times 2^`exponent` units.
  void add_scaled(Int128 mantissa, int exponent);

  Int128 window_ = 0;
  /// The window counts in 2^`exponent_` units.
  std::int16_t exponent_ = 0;
  /// One bit for each sign of infinity that was added. A NaN sets both.
  std::uint8_t infinities_ = 0;
  /// Empty, or the rest of the sum in two's complement, lowest word first.
  std::vector<std::uint64_t> wide_;
};

}  // namespace sluice::detail
