#pragma once

#include <bit>

#include "sluice/base/bytes.hpp"

namespace sluice::detail {

/// The length of the longest prefix that is UTF-8.
inline std::size_t valid_utf8_prefix(Bytes text) {
  const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(text[at]); };
  std::size_t at = 0;
  while (at < text.size()) {
    const unsigned lead = byte(at);
    if (lead < 0x80) {
      const auto high = text.size() - at < 8 ? 0x8000 : load<std::uint64_t>(&text[at]) & 0x8080808080808080;
      at += static_cast<std::size_t>(std::countr_zero(high)) / 8;
      continue;
    }
    const std::size_t size = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    if (lead < 0xc2 || lead > 0xf4 || text.size() - at < size) return at;
    // The second byte rules out overlong forms, surrogates and anything past U+10FFFF.
    const unsigned least = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    const unsigned most = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    if (byte(at + 1) < least || byte(at + 1) > most) return at;
    if (size > 2 && ((byte(at + 2) & 0xc0) != 0x80 || (byte(at + size - 1) & 0xc0) != 0x80)) return at;
    at += size;
  }
  return at;
}

inline bool is_utf8(Bytes text) { return valid_utf8_prefix(text) == text.size(); }

}  // namespace sluice::detail
