#pragma once

// A footer or a page may be larger than the memory that there is for it, so every parser and decoder reads
// through a cursor, which works alike on bytes in memory and on bytes in a file.

#include "sluice/base/message.hpp"
#include "sluice/base/pages.hpp"
#include "sluice/storage/storage.hpp"

namespace sluice::detail {

/// Says why a file cannot be read. Whoever has the file open adds its name.
class BadParquet : public Error {
 public:
  using Error::Error;
};

[[noreturn, gnu::noinline]] SLUICE_DETAIL_COLD inline void fail_parquet(
    std::initializer_list<Phrase> reason) {
  throw BadParquet(text(reason));
}
[[noreturn, gnu::noinline]] SLUICE_DETAIL_COLD inline void fail_damaged(const char* what) {
  fail_parquet({what, " is damaged"});
}

/// Padded bytes in memory, or else a part of a file.
struct ByteRange {
  static ByteRange of(Bytes padded) { return {.data = padded.data(), .size = padded.size()}; }

  bool is_in_memory() const { return file == nullptr; }
  ByteRange part(std::uint64_t from, std::uint64_t count) const {
    if (from > size || count > size - from) fail_damaged("an offset or a size");
    return {is_in_memory() ? data + from : nullptr, file, offset + from, count};
  }
  ByteRange after(std::uint64_t count) const { return part(count, size - std::min(count, size)); }
  void copy_to(char* to) const {
    if (size == 0) return;
    is_in_memory() ? void(std::memcpy(to, data, size)) : file->read_at(offset, to, size);
  }

  const char* data = nullptr;
  RandomAccessFile* file = nullptr;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

/// What it returns is padded, and lasts until the next call that asks for more than is in hand.
class ByteCursor {
 public:
  ByteCursor() = default;
  ByteCursor(const ByteRange& range, std::size_t window_bytes) { start(range, window_bytes); }

  /// A file is read `window_bytes` at a time.
  void start(const ByteRange& range, std::size_t window_bytes) {
    range_ = range;
    window_bytes_ = window_bytes;
    at_ = begin_ = range.data != nullptr ? range.data : kNothing.data();
    end_position_ = range.is_in_memory() ? range.size : 0;
    end_ = at_ + end_position_;
  }

  std::uint64_t position() const { return end_position_ - in_hand(); }
  std::uint64_t left() const { return range_.size - position(); }
  const ByteRange& range() const { return range_; }
  ByteRange rest() const { return range_.after(position()); }
  std::size_t window_bytes() const { return window_bytes_; }

  SLUICE_DETAIL_INLINE std::size_t in_hand() const { return static_cast<std::size_t>(end_ - at_); }
  SLUICE_DETAIL_INLINE const char* at() const { return at_; }
  /// To a place that is in hand.
  SLUICE_DETAIL_INLINE void advance_to(const char* at) { at_ = at; }

  SLUICE_DETAIL_INLINE const char* peek(std::size_t count) {
    if (count > in_hand()) [[unlikely]]
      refill(count);
    return at_;
  }
  SLUICE_DETAIL_INLINE const char* take(std::size_t count) {
    const char* const taken = peek(count);
    at_ += count;
    return taken;
  }
  /// At least one byte, unless it is at the end.
  Bytes take_some(std::uint64_t most = UINT64_MAX) {
    if (left() == 0) return {};
    peek(1);
    const std::size_t count = std::min<std::uint64_t>(in_hand(), most);
    return {take(count), count};
  }
  /// Moves past some bytes without reading them.
  ByteRange take_range(std::uint64_t count) {
    const ByteRange taken = range_.part(position(), count);
    skip(count);
    return taken;
  }
  SLUICE_DETAIL_INLINE void skip(std::uint64_t count) {
    if (count <= in_hand()) [[likely]] {
      at_ += count;
    } else {
      if (count > left()) fail_short();
      seek(position() + count);
    }
  }
  void seek(std::uint64_t position) {
    if (position > range_.size) fail_short();
    if (position <= end_position_ && end_position_ - position <= static_cast<std::size_t>(end_ - begin_)) {
      at_ = end_ - (end_position_ - position);
    } else {
      at_ = begin_ = end_;
      end_position_ = position;
    }
  }

  template <class T>
  SLUICE_DETAIL_INLINE T take_number() {
    return load<T>(take(sizeof(T)));
  }
  SLUICE_DETAIL_INLINE std::uint64_t take_varint() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const auto byte = take_number<std::uint8_t>();
      value |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return value;
    }
    fail_damaged("a number");
  }
  SLUICE_DETAIL_INLINE std::int64_t take_zigzag() {
    const std::uint64_t bits = take_varint();
    return static_cast<std::int64_t>(bits >> 1 ^ -(bits & 1));
  }

 private:
  static constexpr std::array<char, kPadding> kNothing{};

  [[noreturn, gnu::noinline]] static void fail_short() {
    fail_parquet({"a page or its footer is cut short"});
  }

  [[gnu::noinline]] void refill(std::size_t count) {
    if (count > left()) fail_short();
    const std::uint64_t from = position();
    const std::size_t size = std::min<std::uint64_t>(std::max(count, window_bytes_), left());
    // One large value must not leave the window large.
    if (size > window_.size() || window_.size() > 4 * std::max(size, window_bytes_))
      window_ = Pages(size, Pages::Use::buffer);
    range_.part(from, size).copy_to(window_.data());
    at_ = begin_ = window_.data();
    end_ = at_ + size;
    end_position_ = from + size;
  }

  const char* at_ = kNothing.data();
  /// What is in memory, and where that ends in the range.
  const char* begin_ = at_;
  const char* end_ = at_;
  std::uint64_t end_position_ = 0;
  ByteRange range_;
  std::size_t window_bytes_ = 0;
  Pages window_;
};

}  // namespace sluice::detail
