#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "sluice/base/macros.hpp"

namespace sluice::detail {

static_assert(std::endian::native == std::endian::little, "Sluice needs a little-endian machine.");

__extension__ using Int128 = __int128;
__extension__ using Uint128 = unsigned __int128;

using Bytes = std::string_view;

inline constexpr std::size_t kKiB = 1024;
inline constexpr std::size_t kMiB = 1024 * kKiB;

/// Every engine buffer has this many accessible bytes after its end. Bytes in such a buffer are "padded":
/// they can be read and written in whole words, with no branch on their length.
inline constexpr std::size_t kPadding = 64;

template <class T>
SLUICE_DETAIL_INLINE T load(const char* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
SLUICE_DETAIL_INLINE void store(char* to, T value) {
  std::memcpy(to, &value, sizeof value);
}

/// A mask of the `count` lowest bytes, for any count.
SLUICE_DETAIL_INLINE std::uint64_t low_bytes(std::size_t count) {
  const std::uint64_t whole = -static_cast<std::uint64_t>(count >= 8);
  return whole | ((std::uint64_t{1} << (count % 8 * 8)) - 1);
}

/// Eight padded bytes from `offset` as a number that orders as they do, with zeros past the end.
SLUICE_DETAIL_INLINE std::uint64_t ordered_word(Bytes padded, std::size_t offset) {
  const std::size_t start = offset < padded.size() ? offset : padded.size();
  return __builtin_bswap64(load<std::uint64_t>(padded.data() + start) & low_bytes(padded.size() - start));
}

// Compiler vectors and builtins stand in for <immintrin.h>, which takes longer to compile than most of
// Sluice.
using Vector16 [[gnu::vector_size(16)]] = char;

/// The place of the first byte that a comparison found true, or 16.
SLUICE_DETAIL_INLINE std::size_t first_set_byte(Vector16 flags) {
#ifdef __SSE2__
  return static_cast<unsigned>(
      __builtin_ctz(static_cast<unsigned>(__builtin_ia32_pmovmskb128(flags)) | 0x10000U));
#else
  const auto halves = std::bit_cast<std::array<std::uint64_t, 2> >(flags);
  return static_cast<std::size_t>(halves[0] != 0 ? std::countr_zero(halves[0])
                                                 : 64 + std::countr_zero(halves[1])) /
         8;
#endif
}

/// Copies a fixed multiple of 16 bytes as vectors, even where the compiler would rather save space.
template <std::size_t Size>
SLUICE_DETAIL_INLINE void copy_fixed(char* to, const char* from) {
  using Vector [[gnu::vector_size(16), gnu::aligned(1), gnu::may_alias]] = char;
  *reinterpret_cast<Vector*>(to) = *reinterpret_cast<const Vector*>(from);
  if constexpr (Size > 16) copy_fixed<Size - 16>(to + 16, from + 16);
}

/// Copies up to 96 padded bytes with no branch. It reads nothing past their end if they are 32 or more, since
/// that could be one more cache miss.
SLUICE_DETAIL_INLINE void copy_medium(char* to, Bytes padded) {
  const std::size_t last = (padded.size() > 32 ? padded.size() : 32) - 32;
  copy_fixed<32>(to, padded.data());
  copy_fixed<32>(to + last / 2, padded.data() + last / 2);
  copy_fixed<32>(to + last, padded.data() + last);
}

/// Copies between padded places that do not overlap. Returns the end of the copy.
SLUICE_DETAIL_INLINE char* copy_padded(char* to, Bytes padded) {
  const char* from = padded.data();
  if (padded.size() <= 32) {
    copy_fixed<32>(to, from);
  } else if (padded.size() <= 96) {
    copy_medium(to, padded);
  } else if (padded.size() <= 128) {
    copy_fixed<96>(to, from);
    copy_fixed<32>(to + padded.size() - 32, from + padded.size() - 32);
  } else {
    std::memcpy(to, from, padded.size());
  }
  return to + padded.size();
}

/// The same for text such as a line, which is about as likely to be under 32 bytes as over.
SLUICE_DETAIL_INLINE char* copy_line(char* to, Bytes padded) {
  if (padded.size() > 96) return copy_padded(to, padded);
  copy_medium(to, padded);
  return to + padded.size();
}

/// Equality of padded bytes.
SLUICE_DETAIL_INLINE bool equal_padded(Bytes a, Bytes b) {
  if (a.size() != b.size()) return false;
  const auto differing = [&](std::size_t at) {
    return load<std::uint64_t>(a.data() + at) ^ load<std::uint64_t>(b.data() + at);
  };
  if (a.size() > 16) return differing(0) == 0 && a == b;
  const std::size_t rest = a.size() > 8 ? a.size() - 8 : 0;
  return ((differing(0) & low_bytes(a.size())) | (differing(8) & low_bytes(rest))) == 0;
}

inline constexpr std::size_t kMaxVarint = 10;

/// LEB128. Returns the end of what it wrote.
SLUICE_DETAIL_INLINE char* put_varint(char* to, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) *to++ = static_cast<char>(value | 0x80);
  *to++ = static_cast<char>(value);
  return to;
}

}  // namespace sluice::detail
