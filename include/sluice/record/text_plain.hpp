#pragma once

// The fast parsers and printers behind text.hpp. The parsers know only the forms that the printers write.

#include <limits>

#include "sluice/record/decimal.hpp"
#include "sluice/record/timestamp.hpp"

namespace sluice::detail {

template <class T>
concept Real = std::same_as<T, float> || std::same_as<T, double>;

template <std::integral T>
SLUICE_DETAIL_INLINE bool read_plain_integer(Bytes padded, T& value) {
  constexpr auto most = static_cast<std::uint64_t>(std::numeric_limits<T>::max());
  std::uint64_t magnitude = 0;
  if (std::is_signed_v<T> && *padded.data() == '-') [[unlikely]] {
    std::uint64_t size = 0;
    if (!read_long_digits(padded.data() + 1, padded.size() - 1, size) || size > most + 1) return false;
    magnitude = -size;
  } else if (!read_digits(padded.data(), padded.size(), magnitude) || magnitude > most) {
    return false;
  }
  value = static_cast<T>(magnitude);
  return true;
}

/// std::from_chars, which must use the whole text.
bool read_any_real(Bytes cell, float& value);
bool read_any_real(Bytes cell, double& value);

template <Real T>
SLUICE_DETAIL_INLINE bool read_plain_real(Bytes padded, T& value) {
  // While the digits and the power of ten are both exact in T, one division rounds correctly.
  constexpr std::size_t exact_places = std::same_as<T, float> ? 10 : 18;
  FixedPoint number;
  if (!read_fixed_point(padded, number) || number.digits >> std::numeric_limits<T>::digits != 0 ||
      number.places > exact_places) {
    return read_any_real(padded, value);
  }
  const auto one = static_cast<std::int64_t>(word_power_of_ten(number.places));
  value =
      static_cast<T>(static_cast<std::int64_t>(number.digits)) / static_cast<T>(number.negative ? -one : one);
  return true;
}

template <int Scale>
SLUICE_DETAIL_INLINE bool read_plain_decimal(Bytes padded, Decimal<Scale>& value) {
  FixedPoint number;
  if (!read_fixed_point(padded, number)) return false;
  const std::size_t missing = Scale - number.places;
  if (missing > kWordDigits) return false;
  const auto units = static_cast<Int128>(static_cast<Uint128>(number.digits) * word_power_of_ten(missing));
  value = Decimal<Scale>::from_units(number.negative ? -units : units);
  return true;
}

/// Reads eight bytes such as `98-09-02` or `13:05:00` as three numbers.
SLUICE_DETAIL_INLINE bool read_three_pairs(const char* from, std::uint8_t mark, std::array<int, 3>& numbers) {
  constexpr std::uint64_t marks = 0x0000ff0000ff0000;
  const std::uint64_t word =
      load<std::uint64_t>(from) ^ ((in_each_byte('0') & ~marks) | (in_each_byte(mark) & marks));
  const std::uint64_t pairs = word * 10 + (word >> 8);
  numbers = {static_cast<int>(pairs & 0xff), static_cast<int>(pairs >> 24 & 0xff),
             static_cast<int>(pairs >> 48 & 0xff)};
  return (non_digits(word) | (word & marks)) == 0;
}

/// Reads the ten bytes of `1998-09-02`.
SLUICE_DETAIL_INLINE std::optional<std::int32_t> read_plain_day(const char* from) {
  std::uint64_t century = 0;
  std::array<int, 3> parts{};
  if (!read_digits(from, 2, century) || !read_three_pairs(from + 2, '-', parts)) return std::nullopt;
  return day_number(static_cast<int>(century) * 100 + parts[0], parts[1], parts[2]);
}

SLUICE_DETAIL_INLINE bool read_plain_date(Bytes padded, Date& value) {
  const auto day = padded.size() == 10 ? read_plain_day(padded.data()) : std::nullopt;
  if (day) value = Date::from_days(*day);
  return day.has_value();
}

SLUICE_DETAIL_INLINE bool read_plain_timestamp(Bytes padded, Timestamp& value) {
  constexpr std::size_t to_seconds = Bytes("1998-09-02T13:05:00").size();
  if (padded.size() < to_seconds || (padded[10] != 'T' && padded[10] != ' ')) return false;
  if (padded.back() == 'Z') padded.remove_suffix(1);
  const auto day = read_plain_day(padded.data());
  std::array<int, 3> time{};
  if (!day || !read_three_pairs(padded.data() + 11, ':', time) || time[0] > 23 || time[1] > 59 ||
      time[2] > 59)
    return false;
  std::uint64_t fraction = 0;
  if (padded.size() > to_seconds) {
    const std::size_t places = padded.size() - to_seconds - 1;
    if (padded[to_seconds] != '.' || places > 6 ||
        !read_digits(padded.data() + to_seconds + 1, places, fraction))
      return false;
    fraction *= word_power_of_ten(6 - places);
  }
  value = Timestamp::from_microseconds(*day * kDayMicroseconds +
                                       ((time[0] * 60 + time[1]) * 60 + time[2]) * kSecondMicroseconds +
                                       static_cast<std::int64_t>(fraction));
  return true;
}

template <std::integral T>
SLUICE_DETAIL_INLINE char* put_integer(char* to, T value) {
  const auto bits = static_cast<std::uint64_t>(
      static_cast<std::conditional_t<std::is_signed_v<T>, std::int64_t, T>>(value));
  if (bits < 100'000'000) [[likely]]
    return put_short_natural(to, bits);
  return put_long_integer(to, bits, std::is_signed_v<T> && static_cast<std::int64_t>(bits) < 0);
}

/// The fewest digits that read back as the same value, with an exponent only below 0.0001 or from 1e16 up.
char* put_real(char* to, float value);
char* put_real(char* to, double value);

}  // namespace sluice::detail
