#pragma once

#include "sluice/base/bytes.hpp"

namespace sluice::detail {

SLUICE_DETAIL_INLINE std::uint64_t fold_multiply(std::uint64_t a, std::uint64_t b) {
  const Uint128 product = static_cast<Uint128>(a) * b;
  return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
}

SLUICE_DETAIL_INLINE std::uint64_t hash_words(std::uint64_t a, std::uint64_t b) {
  return fold_multiply(a ^ 0x9e3779b97f4a7c15, b ^ 0xd6e8feb86659fd93) * 0xbf58476d1ce4e5b9;
}

/// A fixed hash, the same on every machine; its high bits are the best mixed. It decides which of n parts a
/// key goes to, so it must never change. Four independent lanes make it fast enough to check spill blocks.
inline std::uint64_t hash_bytes(Bytes bytes) {
  const char* at = bytes.data();
  std::size_t left = bytes.size();
  const auto absorb = [](std::uint64_t state, const char* from) {
    const auto first = load<std::uint64_t>(from);
    const auto second = load<std::uint64_t>(from + 8);
    // The sum keeps a word from being lost when the other factor happens to be zero.
    return fold_multiply(first ^ 0x9e3779b97f4a7c15, second ^ state) + state + first + second;
  };
  std::uint64_t state = 0xd6e8feb86659fd93 + left;
  if (left >= 64) {
    std::uint64_t b = ~state;
    std::uint64_t c = state * 3;
    std::uint64_t d = state * 5;
    for (; left >= 64; at += 64, left -= 64) {
      state = absorb(state, at);
      b = absorb(b, at + 16);
      c = absorb(c, at + 32);
      d = absorb(d, at + 48);
    }
    state = hash_words(hash_words(state, b), hash_words(c, d));
  }
  for (; left >= 16; at += 16, left -= 16) state = absorb(state, at);
  char tail[16] = {};
  if (left != 0) std::memcpy(tail, at, left);
  return hash_words(absorb(state, tail), bytes.size());
}

/// Maps a hash evenly onto [0, count).
SLUICE_DETAIL_INLINE std::size_t scale_hash(std::uint64_t hash, std::size_t count) {
  return static_cast<std::size_t>(static_cast<Uint128>(hash) * count >> 64);
}

}  // namespace sluice::detail
