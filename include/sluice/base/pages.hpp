#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <new>
#include <utility>

#include "sluice/base/spare_pages.hpp"

namespace sluice::detail {

/// A padded allocation. A large one is a mapping, so that resident memory follows the budget whatever malloc
/// would have kept.
class Pages {
 public:
  enum class Use : std::uint8_t {
    /// Zeros, which take no memory until they are written to.
    sparse,
    /// Zeros, all of which are about to be used.
    table,
    /// Any bytes, to be filled bit by bit.
    arena,
    /// Any bytes, to be filled at once and gone through in order.
    buffer,
  };

  static constexpr std::size_t kHugePage = 2 * kMiB;

  Pages() = default;
  explicit Pages(std::size_t size, Use use = Use::sparse)
      : data_(size < SparePages::kLeastMapping ? static_cast<char*>(std::calloc(size + kPadding, 1))
                                               : map(size, use)),
        size_(size) {
    if (data_ == nullptr) throw std::bad_alloc();
  }
  Pages(Pages&& other) noexcept { *this = std::move(other); }
  Pages& operator=(Pages&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(has_holes_, other.has_holes_);
    return *this;
  }
  ~Pages() { size_ < SparePages::kLeastMapping ? std::free(data_) : unmap(); }

  char* data() const { return data_; }
  std::size_t size() const { return size_; }
  template <class T>
  T* as() const {
    return reinterpret_cast<T*>(data_);
  }

  /// At least `size`, and whole huge pages where that wastes little, since they cost far less to fault in.
  static std::size_t cheapest_size(std::size_t size) {
    const std::size_t whole = round_up(size, kHugePage);
    return whole - size <= size / 3 ? whole : size;
  }

  /// Gives back a range of whole huge pages that nobody will read again.
  void discard(std::size_t offset, std::size_t size) {
    ::madvise(data_ + offset, size, MADV_DONTNEED);
    has_holes_ = true;
  }

 private:
  static std::size_t round_up(std::size_t size, std::size_t unit) { return (size + unit - 1) / unit * unit; }
  static std::size_t span_of(std::size_t size) {
    return round_up(size + kPadding, static_cast<std::size_t>(::getpagesize()));
  }

  [[gnu::noinline]] static char* map(std::size_t size, Use use) {
    const std::size_t span = span_of(size);
    if (char* const spare = use == Use::sparse ? nullptr : SparePages::all().take(span))
      return use == Use::table ? static_cast<char*>(std::memset(spare, 0, span)) : spare;
    // A virtual machine can be slow to back huge pages, and a buffer gains little from them.
    if (size < kHugePage || use == Use::buffer)
      return map_fresh(span, use == Use::table || use == Use::buffer ? MAP_POPULATE : 0);
    // Spare mappings that are too small for this, as a growing table leaves them, would only add to the peak.
    SparePages::all().free_about(span);
    // The kernel aligns a mapping to huge pages when its length is a multiple of them.
    const std::size_t aligned = round_up(span, kHugePage);
    char* const data = map_fresh(aligned, 0);
    if (aligned != span) ::munmap(data + span, aligned - span);
    // Only whole huge pages inside the asked size, so that the padding never makes one more resident.
    ::madvise(data, size / kHugePage * kHugePage, MADV_HUGEPAGE);
    // A page that is read first is the kernel's shared page of zeros, and to replace that takes a second
    // fault and an interrupt on every core that runs the process.
    for (std::size_t at = 0; use == Use::table && at < size; at += 4 * kKiB)
      static_cast<volatile char*>(data)[at] = 0;
    return data;
  }

  static char* map_fresh(std::size_t span, int flags) {
    void* const memory =
        ::mmap(nullptr, span, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc();
    return static_cast<char*>(memory);
  }

  [[gnu::noinline]] void unmap() const {
    has_holes_ ? void(::munmap(data_, span_of(size_)))
               : SparePages::all().keep_or_unmap(data_, span_of(size_));
  }

  char* data_ = nullptr;
  std::size_t size_ = 0;
  bool has_holes_ = false;
};

}  // namespace sluice::detail
