#pragma once

#include <algorithm>

#include "sluice/base/pages.hpp"

namespace sluice::detail {

/// Growable, padded bytes. A hot loop writes through `room` and `advance_to`.
class Buffer {
 public:
  Buffer() : Buffer(64) {}
  explicit Buffer(std::size_t capacity)
      : pages_(capacity, Pages::Use::arena), end_(pages_.data()), limit_(end_ + capacity) {}

  char* data() const { return pages_.data(); }
  char* end() const { return end_; }
  std::size_t size() const { return static_cast<std::size_t>(end_ - data()); }
  std::size_t capacity() const { return pages_.size(); }
  bool empty() const { return end_ == data(); }
  Bytes view() const { return {data(), size()}; }

  /// The end, with space for `count` more bytes and the padding. Growing moves the contents.
  SLUICE_DETAIL_INLINE char* room(std::size_t count) {
    if (count > static_cast<std::size_t>(limit_ - end_)) [[unlikely]] {
      reserve(std::max(size() + count, capacity() + capacity() / 2));
    }
    return end_;
  }
  SLUICE_DETAIL_INLINE void advance_to(char* end) { end_ = end; }

  SLUICE_DETAIL_INLINE void append(Bytes bytes) {
    if (bytes.empty()) return;
    std::memcpy(room(bytes.size()), bytes.data(), bytes.size());
    end_ += bytes.size();
  }
  SLUICE_DETAIL_INLINE void append_padded(Bytes padded) { end_ = copy_padded(room(padded.size()), padded); }
  /// Appends the bytes of a number.
  template <class T>
  SLUICE_DETAIL_INLINE void put(T value) {
    char* to = room(sizeof value);
    store(to, value);
    end_ = to + sizeof value;
  }
  void assign_padded(Bytes padded) {
    clear();
    append_padded(padded);
  }

  void truncate(std::size_t size) { end_ = data() + size; }
  void clear() { end_ = data(); }
  /// Clears, and gives back the memory that an unusually large record made it take.
  void reset(std::size_t usual_capacity) {
    if (capacity() > usual_capacity) [[unlikely]]
      *this = Buffer();
    clear();
  }

  [[gnu::noinline]] void reserve(std::size_t capacity) {
    if (capacity <= this->capacity()) return;
    Buffer larger(capacity);
    std::memcpy(larger.data(), data(), size());
    larger.truncate(size());
    *this = std::move(larger);
  }

 private:
  Pages pages_;
  char* end_;
  char* limit_;
};

}  // namespace sluice::detail
