#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "sluice/record/digits.hpp"
#include "sluice/record/exact_sum.hpp"

namespace sluice::detail {
namespace exact_sum {

inline constexpr int kUnitExponent = -1074;
/// Enough for 2^64 terms of the largest double, and for a window at the highest exponent.
inline constexpr std::size_t kWideWords = 35;
/// How far below a term's last bit a window starts, so that slightly smaller terms do not move it again.
inline constexpr int kSlack = 16;
inline constexpr std::uint8_t kPositive = 1;
inline constexpr std::uint8_t kNegative = 2;

/// False if shifting would lose a bit.
inline bool shift_left(Int128& value, int bits) {
  if (value == 0) return true;
  if (bits > 126 || magnitude_of(value) >> (127 - bits) != 0) return false;
  value <<= bits;
  return true;
}

/// Adds or subtracts `word` at `index`, and carries.
inline void add_word(std::uint64_t* wide, std::size_t index, std::uint64_t word, bool subtract) {
  for (; word != 0 && index < kWideWords; ++index) {
    const std::uint64_t before = wide[index];
    wide[index] = subtract ? before - word : before + word;
    word = (subtract ? before < word : wide[index] < word) ? 1 : 0;
  }
}

inline void add_window(std::uint64_t* wide, Int128 window, int exponent) {
  auto index = static_cast<std::size_t>(exponent / 64);
  for (Uint128 rest = magnitude_of(window); rest != 0; rest >>= 64, ++index) {
    const Uint128 shifted = Uint128{static_cast<std::uint64_t>(rest)} << (exponent % 64);
    add_word(wide, index, static_cast<std::uint64_t>(shifted), window < 0);
    add_word(wide, index + 1, static_cast<std::uint64_t>(shifted >> 64), window < 0);
  }
}

inline double round_wide(std::uint64_t* wide) {
  const bool negative = wide[kWideWords - 1] >> 63 != 0;
  if (negative) {
    for (std::size_t i = 0; i < kWideWords; ++i) wide[i] = ~wide[i];
    add_word(wide, 0, 1, false);
  }
  std::size_t low = kWideWords - 2;
  while (low != 0 && wide[low + 1] == 0) --low;
  Uint128 top = Uint128{wide[low + 1]} << 64 | wide[low];
  // The lower words can only break a tie, and one bit far below the rounding point does the same.
  for (std::size_t i = 0; i < low; ++i) top |= wide[i] != 0 ? 1 : 0;
  const double size = std::ldexp(static_cast<double>(top), static_cast<int>(low) * 64 + kUnitExponent);
  return negative ? -size : size;
}

}  // namespace exact_sum

SLUICE_DETAIL_API void ExactSum::add_not_finite(double term) {
  if (std::isnan(term) || term > 0) infinities_ |= exact_sum::kPositive;
  if (std::isnan(term) || term < 0) infinities_ |= exact_sum::kNegative;
}

SLUICE_DETAIL_API void ExactSum::add_scaled(Int128 mantissa, int exponent) {
  if (mantissa == 0) return;
  if (window_ != 0) {
    const int lowest = std::min<int>(exponent, exponent_);
    Int128 sum = window_;
    Int128 term = mantissa;
    if (exact_sum::shift_left(sum, exponent_ - lowest) && exact_sum::shift_left(term, exponent - lowest) &&
        !__builtin_add_overflow(sum, term, &sum)) {
      window_ = sum;
      exponent_ = static_cast<std::int16_t>(lowest);
      return;
    }
    wide_.resize(exact_sum::kWideWords);
    exact_sum::add_window(wide_.data(), window_, exponent_);
  }
  // Only a single term gets slack: a merged window has had its own.
  const int slack =
      magnitude_of(mantissa) >> (kFractionBits + 1) == 0 ? std::min(exponent, exact_sum::kSlack) : 0;
  window_ = mantissa << slack;
  exponent_ = static_cast<std::int16_t>(exponent - slack);
}

SLUICE_DETAIL_API void ExactSum::merge(const ExactSum& other) {
  infinities_ |= other.infinities_;
  if (!other.wide_.empty()) wide_.resize(exact_sum::kWideWords);
  // From the top down, so that a sum can be merged with itself.
  for (std::size_t i = other.wide_.size(); i-- != 0;)
    exact_sum::add_word(wide_.data(), i, other.wide_[i], false);
  add_scaled(other.window_, other.exponent_);
}

SLUICE_DETAIL_API double ExactSum::value() const {
  using Limits = std::numeric_limits<double>;
  if (infinities_ == exact_sum::kPositive) return Limits::infinity();
  if (infinities_ == exact_sum::kNegative) return -Limits::infinity();
  if (infinities_ != 0) return Limits::quiet_NaN();
  // The conversion rounds. Scaling is then exact, since a subnormal sum has fewer than 53 bits.
  if (wide_.empty()) return std::ldexp(static_cast<double>(window_), exponent_ + exact_sum::kUnitExponent);
  std::array<std::uint64_t, exact_sum::kWideWords> wide{};
  std::copy(wide_.begin(), wide_.end(), wide.begin());
  exact_sum::add_window(wide.data(), window_, exponent_);
  return exact_sum::round_wide(wide.data());
}

}  // namespace sluice::detail
