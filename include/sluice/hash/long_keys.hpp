#pragma once

#include <vector>

#include "sluice/hash/table_keys.hpp"

namespace sluice::detail {

/// Owns the bytes of a table's long keys, in chunks that never move. The key that stands for one is its hash,
/// and its place here.
class LongKeys {
 public:
  SLUICE_DETAIL_INLINE PackedKey keep(PackedKey key, Bytes padded) {
    const std::size_t size = sizeof(std::uint32_t) + padded.size();
    if (size > left_) [[unlikely]]
      start_chunk(size);
    const PackedKey kept{key.head, PackedKey::kLong | std::uint64_t{chunks_used_} << 32 | used_};
    char* const at = chunks_[chunks_used_ - 1].data() + used_;
    store(at, static_cast<std::uint32_t>(padded.size()));
    copy_padded(at + sizeof(std::uint32_t), padded);
    used_ += size;
    left_ -= size;
    return kept;
  }

  /// Padded.
  SLUICE_DETAIL_INLINE Bytes bytes_of(PackedKey kept) const {
    const char* const at = place_of(kept);
    return {at + sizeof(std::uint32_t), load<std::uint32_t>(at)};
  }
  SLUICE_DETAIL_INLINE void prefetch(PackedKey kept, std::size_t size) const {
    const char* const at = place_of(kept);
    prefetch_far(at);
    prefetch_far(at + size / 2);
    prefetch_far(at + size + sizeof(std::uint32_t));
  }
  /// The key as it was before it was kept. A short one stays as it is.
  SLUICE_DETAIL_INLINE static PackedKey original(PackedKey kept) {
    return {kept.head, std::min(kept.tail, PackedKey::kLong)};
  }

  bool empty() const { return chunks_used_ == 0; }
  /// What it takes once it has added another chunk.
  std::size_t next_capacity() const { return chunks_.empty() ? 0 : capacity_ + next_chunk(); }
  /// Keeps its memory.
  void reset() { chunks_used_ = left_ = 0; }

 private:
  SLUICE_DETAIL_INLINE const char* place_of(PackedKey kept) const {
    return chunks_[((kept.tail - PackedKey::kLong) >> 32) - 1].data() + static_cast<std::uint32_t>(kept.tail);
  }

  std::size_t next_chunk() const {
    return capacity_ >= Pages::kHugePage ? Pages::kHugePage : std::max(capacity_, 4 * kKiB);
  }

  [[gnu::noinline]] void start_chunk(std::size_t size) {
    if (chunks_used_ == chunks_.size()) chunks_.emplace_back();
    Pages& chunk = chunks_[chunks_used_++];
    if (chunk.size() < size) {
      capacity_ -= chunk.size();
      chunk = Pages(std::max(size, next_chunk()), Pages::Use::arena);
      capacity_ += chunk.size();
    }
    used_ = 0;
    left_ = chunk.size();
  }

  std::vector<Pages> chunks_;
  std::size_t chunks_used_ = 0;
  /// Of the last chunk in use.
  std::size_t used_ = 0;
  std::size_t left_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace sluice::detail
