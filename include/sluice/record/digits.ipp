#pragma once

#include "sluice/record/digits.hpp"

namespace sluice::detail {

[[gnu::noinline]] SLUICE_DETAIL_API bool read_long_digits(const char* from, std::size_t count,
                                                          std::uint64_t& value) {
  if (count - 1 >= kWordDigits) return false;
  std::uint64_t faults = 0;
  std::size_t done = (count - 1) % 8 + 1;
  value = read_word_of_digits(from, done, faults);
  for (; done < count; done += 8) value = value * 100'000'000 + read_word_of_digits(from + done, 8, faults);
  return faults == 0;
}

[[gnu::noinline]] SLUICE_DETAIL_API char* put_long_integer(char* to, std::uint64_t bits, bool negative) {
  return put_natural(put_sign(to, negative), negative ? -bits : bits);
}

}  // namespace sluice::detail
