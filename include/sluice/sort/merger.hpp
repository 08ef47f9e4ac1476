#pragma once

#include <bit>
#include <span>

#include "sluice/spill/run_cursor.hpp"

namespace sluice::detail {

using RunSpan = std::span<const std::shared_ptr<SortedRun>>;

/// A stable k-way merge, by a tree of losers whose nodes hold 14 bytes of key, so that a match is one
/// branch-free comparison of numbers.
class Merger {
 public:
  static constexpr std::size_t kMaxRuns = 4096;
  /// What a window may hold beyond its run's largest block.
  static constexpr std::size_t kWindowSlack = 40 * kKiB;

  /// The windows onto the runs on disk take about `memory` at most. They go in `windows`, which later merges
  /// can use again, since fresh pages are slow.
  SLUICE_DETAIL_COLD Merger(RunSpan runs, KeyRange range, std::size_t memory, Pages& windows,
                            const StopFlag& stop)
      : skip_(shared_prefix(runs, range)) {
    std::size_t least = 0;
    for (const auto& run : runs) least += run->file ? run->largest_block : 0;
    const std::size_t spare =
        std::min((memory - std::min(memory, least)) / std::max<std::size_t>(runs.size(), 1), kWindowSlack);
    const auto window_size = [spare](const SortedRun& run) -> std::size_t {
      return run.file ? std::min<std::uint64_t>(run.largest_block + spare, run.bytes) : 0;
    };
    std::size_t total = 0;
    for (const auto& run : runs) total += window_size(*run);
    if (windows.size() < total) windows = Pages(total, Pages::Use::arena);

    cursors_.reserve(runs.size());
    char* window = windows.data();
    for (std::size_t i = 0; i < runs.size(); window += window_size(*runs[i++])) {
      RunCursor cursor(*runs[i], i, range, {window, window_size(*runs[i])}, stop);
      if (cursor.advance()) cursors_.push_back(cursor);
    }
    leaves_ = std::bit_ceil(cursors_.size());
    losers_.resize(leaves_);
    heads_.resize(leaves_, "");
    crown(play(1));
  }

  bool done() const { return top_ == nullptr; }
  /// Padded, and valid until the next `pop`.
  const Entry& top() const { return top_->entry(); }

  SLUICE_DETAIL_INLINE void pop() {
    // An equal key from the same run wins again, with no match played.
    if (top_->next_has_same_key()) {
      top_->advance();
    } else {
      replay();
    }
  }

  std::uint64_t bytes_read() const {
    std::uint64_t bytes = 0;
    for (const RunCursor& cursor : cursors_) bytes += cursor.bytes_read();
    return bytes;
  }

 private:
  /// Fourteen bytes of key, then a bit that says it goes on, then the number of its cursor.
  struct Rank {
    std::uint64_t high;
    std::uint64_t low;
  };
  static constexpr std::uint64_t kLongKey = 0x8000;
  static constexpr std::uint64_t kCursorMask = kLongKey - 1;
  /// With this many, a run's entry has left the cache by the time that it wins.
  static constexpr std::size_t kManyRuns = 64;
  static constexpr Rank kExhausted{~std::uint64_t{0}, ~std::uint64_t{0}};

  static std::size_t shared_prefix(RunSpan runs, KeyRange range) {
    if (runs.empty()) return 0;
    const Bytes first = runs[0]->key_of(runs[0]->marks[0]);
    std::size_t shared = first.size();
    for (const auto& run : runs) {
      shared = std::min({shared, run->shared_prefix, common_prefix(first, run->key_of(run->marks[0]))});
    }
    if (range.first == nullptr || range.last == nullptr) return shared;
    return std::max(shared, common_prefix(range.first->key, range.last->key));
  }

  SLUICE_DETAIL_INLINE Rank rank_of(std::size_t cursor) {
    const Bytes key = cursors_[cursor].entry().key;
    const std::uint64_t goes_on = key.size() > skip_ + 14 ? kLongKey : 0;
    long_keys_ |= goes_on;
    heads_[cursor] = key.data();
    return {ordered_word(key, skip_),
            (ordered_word(key, skip_ + 8) & ~(kLongKey | kCursorMask)) | goes_on | cursor};
  }

  SLUICE_DETAIL_INLINE static bool numerically_before(Rank a, Rank b) {
    return (Uint128{a.high} << 64 | a.low) < (Uint128{b.high} << 64 | b.low);
  }

  SLUICE_DETAIL_INLINE bool before(Rank a, Rank b) const {
    if (((a.high ^ b.high) | ((a.low ^ b.low) & ~kCursorMask) | (~a.low & kLongKey)) == 0) [[unlikely]] {
      return tie_before(a.low & kCursorMask, b.low & kCursorMask);
    }
    return numerically_before(a, b);
  }

  [[gnu::noinline]] bool tie_before(std::size_t a, std::size_t b) const {
    if (a == kCursorMask || b == kCursorMask) return a < b;
    const int order = cursors_[a].entry().key.substr(skip_).compare(cursors_[b].entry().key.substr(skip_));
    return order != 0 ? order < 0 : a < b;
  }

  Rank play(std::size_t node) {
    if (node >= leaves_) return node - leaves_ < cursors_.size() ? rank_of(node - leaves_) : kExhausted;
    Rank winner = play(2 * node);
    losers_[node] = play(2 * node + 1);
    if (before(losers_[node], winner)) std::swap(losers_[node], winner);
    return winner;
  }

  /// Plays the matches from `node` up, while it is `least` or more.
  template <bool LongKey>
  SLUICE_DETAIL_INLINE Rank climb(std::size_t& node, std::size_t least, Rank rank) {
    Rank* losers = losers_.data();
    for (; node >= least; node /= 2) {
      const Rank other = losers[node];
      const std::uint64_t beaten =
          -static_cast<std::uint64_t>(LongKey ? before(other, rank) : numerically_before(other, rank));
      const std::uint64_t high = (other.high ^ rank.high) & beaten;
      const std::uint64_t low = (other.low ^ rank.low) & beaten;
      losers[node] = {other.high ^ high, other.low ^ low};
      rank = {rank.high ^ high, rank.low ^ low};
    }
    return rank;
  }

  template <bool LongKey>
  SLUICE_DETAIL_INLINE Rank climb_to_root(Rank rank) {
    std::size_t node = (leaves_ + top_number_) / 2;
    if (leaves_ >= kManyRuns) {
      // The winner of an eighth of the runs is due in about eight pops, in time to be fetched.
      rank = climb<LongKey>(node, 8, rank);
      const std::size_t next = rank.low & (leaves_ - 1);
      __builtin_prefetch(cursors_.data() + std::min(next, cursors_.size()));
      for (std::size_t at = 0; at < 192; at += 64) __builtin_prefetch(heads_[next] + at);
    }
    return climb<LongKey>(node, 1, rank);
  }

  SLUICE_DETAIL_HOT void replay() {
    const Rank rank = top_->advance() ? rank_of(top_number_) : kExhausted;
    crown(long_keys_ != 0 ? climb_to_root<true>(rank) : climb_to_root<false>(rank));
  }

  SLUICE_DETAIL_INLINE void crown(Rank winner) {
    top_number_ = winner.low & kCursorMask;
    top_ = top_number_ == kCursorMask ? nullptr : &cursors_[top_number_];
  }

  /// Leading bytes that every key in the range has in common.
  std::size_t skip_;
  std::vector<RunCursor> cursors_;
  std::vector<Rank> losers_;
  /// Where each cursor's entry is, without a look at the cursor.
  std::vector<const char*> heads_;
  std::size_t leaves_ = 1;
  /// Not zero once the tree has held a key that its rank does not decide.
  std::uint64_t long_keys_ = 0;
  RunCursor* top_ = nullptr;
  std::size_t top_number_ = 0;
};

}  // namespace sluice::detail
