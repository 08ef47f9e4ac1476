#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "sluice/base/bytes.hpp"

namespace sluice::detail {

/// A key in an arena, and eight of its bytes as a number.
struct SortItem {
  std::uint64_t word;
  std::uint32_t key_at;
  std::uint32_t key_size;
};

/// A stable most-significant-digit radix sort of padded keys, none a prefix of another. Each digit is made of
/// bits that really differ in its range, so shared prefixes and the fixed bits of text cost no passes.
class KeySorter {
 public:
  /// `scratch` has room for `count` items. The items' words are the starts of their keys.
  void sort(const char* arena, SortItem* items, SortItem* scratch, std::size_t count) {
    arena_ = arena;
    items_ = items;
    scratch_ = scratch;
    if (count < 2) return;
    pending_.push_back({0, static_cast<std::uint32_t>(count), 0, false});
    while (!pending_.empty()) {
      const Range range = pending_.back();
      pending_.pop_back();
      split(range);
    }
  }

 private:
  static constexpr std::size_t kSmallRange = 24;
  static constexpr int kMaxDigitBits = 11;

  /// Items that agree on the key bytes before `depth`, and whose words hold the next eight.
  struct Range {
    std::uint32_t start;
    std::uint32_t count;
    std::uint32_t depth;
    bool in_scratch;
  };

  /// Gathers the highest differing bits of a word from up to three stretches of them.
  class Digit {
   public:
    Digit(std::uint64_t differing, int wanted) {
      std::array<int, 3> widths{};
      for (std::size_t i = 0; i < 3 && differing != 0 && bits_ < wanted; ++i) {
        const int top = 64 - std::countl_zero(differing);
        widths[i] = std::min(std::countl_one(differing << (64 - top)), wanted - bits_);
        shifts_[i] = top - widths[i];
        differing &= (std::uint64_t{1} << shifts_[i]) - 1;
        bits_ += widths[i];
      }
      for (int i = 0, below = bits_; i < 3 && widths[i] != 0; ++i) {
        below -= widths[i];
        shifts_[i] -= below;
        masks_[i] = ((std::uint64_t{1} << widths[i]) - 1) << below;
      }
    }

    std::size_t values() const { return std::size_t{1} << bits_; }
    SLUICE_DETAIL_INLINE std::size_t of(std::uint64_t word) const {
      return (word >> shifts_[0] & masks_[0]) | (word >> shifts_[1] & masks_[1]) |
             (word >> shifts_[2] & masks_[2]);
    }

   private:
    std::array<int, 3> shifts_{};
    std::array<std::uint64_t, 3> masks_{};
    int bits_ = 0;
  };

  SLUICE_DETAIL_INLINE Bytes key_of(const SortItem& item) const {
    return {arena_ + item.key_at, item.key_size};
  }

  void load_words(SortItem* items, std::size_t count, std::size_t depth) const {
    for (std::size_t i = 0; i < count; ++i) {
      __builtin_prefetch(arena_ + items[std::min(i + 16, count - 1)].key_at + depth);
      items[i].word = ordered_word(key_of(items[i]), depth);
    }
  }

  void split(Range range) {
    SortItem* from = (range.in_scratch ? scratch_ : items_) + range.start;
    SortItem* home = items_ + range.start;
    const std::size_t count = range.count;
    if (count <= kSmallRange) return sort_small(from, home, count, range.depth);

    std::uint64_t differing = 0;
    while (true) {
      for (std::size_t i = 1; i < count; ++i) differing |= from[i].word ^ from[0].word;
      if (differing != 0) break;
      range.depth += 8;
      if (from[0].key_size <= range.depth) {
        if (range.in_scratch) std::copy_n(from, count, home);
        return;
      }
      load_words(from, count, range.depth);
    }

    const Digit digit(differing, std::min(kMaxDigitBits, static_cast<int>(std::bit_width(count))));
    std::uint32_t* ends = ends_.data();
    std::fill_n(ends, digit.values(), 0U);
    for (std::size_t i = 0; i < count; ++i) ++ends[digit.of(from[i].word)];
    std::uint32_t largest = 0;
    for (std::uint32_t value = 0, start = 0; value < digit.values(); ++value) {
      largest = std::max(largest, ends[value]);
      start += std::exchange(ends[value], start);
    }
    SortItem* to = range.in_scratch ? home : scratch_ + range.start;
    for (std::size_t i = 0; i < count; ++i) to[ends[digit.of(from[i].word)]++] = from[i];

    // Small buckets that lie side by side are finished in one insertion sort, since no item leaves its
    // bucket.
    std::uint32_t unsorted = 0;
    for (std::uint32_t value = 0, start = 0; largest > kSmallRange && value < digit.values();
         start = ends[value++]) {
      if (ends[value] - start <= kSmallRange) continue;
      sort_small(to + unsorted, home + unsorted, start - unsorted, range.depth);
      pending_.push_back({range.start + start, ends[value] - start, range.depth, !range.in_scratch});
      unsorted = ends[value];
    }
    sort_small(to + unsorted, home + unsorted, count - unsorted, range.depth);
  }

  /// An insertion sort from `from` into `to`, which may be the same place.
  void sort_small(const SortItem* from, SortItem* to, std::size_t count, std::size_t depth) const {
    bool undecided = false;
    for (std::size_t i = 0; i < count; ++i) {
      const SortItem item = from[i];
      std::size_t at = i;
      for (; at != 0 && to[at - 1].word > item.word; --at) to[at] = to[at - 1];
      undecided |= at != 0 && ((to[at - 1].word == item.word) & (item.key_size > depth + 8));
      to[at] = item;
    }
    if (undecided) break_ties(to, count, depth + 8);
  }

  void break_ties(SortItem* items, std::size_t count, std::size_t depth) const {
    for (std::size_t start = 0, end = 0; start < count; start = end) {
      for (end = start + 1; end < count && items[end].word == items[start].word;) ++end;
      if (end - start == 1 || items[start].key_size <= depth) continue;
      for (std::size_t i = start + 1; i < end; ++i) {
        const SortItem item = items[i];
        std::size_t at = i;
        for (; at != start && is_before(key_of(item), key_of(items[at - 1]), depth); --at)
          items[at] = items[at - 1];
        items[at] = item;
      }
    }
  }

  static bool is_before(Bytes a, Bytes b, std::size_t depth) {
    const std::uint64_t first = ordered_word(a, depth);
    const std::uint64_t second = ordered_word(b, depth);
    return first != second ? first < second : a.size() > depth + 8 && a.substr(depth) < b.substr(depth);
  }

  const char* arena_ = nullptr;
  SortItem* items_ = nullptr;
  SortItem* scratch_ = nullptr;
  std::vector<Range> pending_;
  std::array<std::uint32_t, std::size_t{1} << kMaxDigitBits> ends_{};
};

}  // namespace sluice::detail
