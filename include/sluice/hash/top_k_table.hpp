#pragma once

#include <algorithm>

#include "sluice/hash/key_table.hpp"
#include "sluice/runtime/memory_pool.hpp"

namespace sluice::detail {

/// Weeds out rows that cannot be among the first few of their group, by a bounded heap of the best ranks seen
/// for each. It keeps only the start of a rank and may forget at any time, so it lets too many rows pass but
/// never too few. Of equal ranks the earlier wins.
class TopKTable {
 public:
  /// It reserves at most `memory`.
  TopKTable(std::uint64_t keep, std::size_t memory, MemoryPool& pool, Worker& worker)
      : keep_(keep),
        memory_(std::min(memory, 96 * kMiB)),
        pool_(pool),
        totals_(worker.totals),
        table_(state_type_of<Standing>(), keep == 1 ? memory_ : memory_ / 2, worker.run,
               [this](std::size_t bytes) { return pool_.grow(table_reservation_, bytes, totals_); }),
        useful_(keep <= memory_ / 4 / sizeof(Rank)) {}

  /// False once it has found that it drops too little to be worth asking.
  bool useful() const { return useful_; }

  void choose(const TableKeys& groups, const EncodedBatch& ranks, Selection& chosen) {
    if (!table_.has_room() && (would_miss_most_rows() || !table_.grow())) forget();
    table_.find_or_add(groups, found_);
    for (std::size_t i = 0; i < found_.fresh_count; ++i) {
      ::new (found_.states[found_.fresh[i]]) Standing{{}, 0, new_heap()};
    }
    std::size_t size = 0;
    for (std::size_t i = 0; i < groups.size; ++i) {
      Standing& standing = *static_cast<Standing*>(found_.states[i]);
      const Bytes rank = ranks[i];
      if (standing.count == keep_ && ordered_word(rank, 0) > standing.worst[0]) [[likely]]
        continue;
      if (admit(standing, rank)) chosen.rows[size++] = static_cast<std::uint8_t>(i);
    }
    chosen.size = size;
    seen_ += groups.size;
    passed_ += size;
  }

 private:
  using Rank = std::array<std::uint64_t, 2>;
  static constexpr std::uint32_t kNoHeap = UINT32_MAX;

  struct Standing {
    Rank worst;
    std::uint32_t count;
    /// An offset in `heaps_`.
    std::uint32_t heap;
  };

  std::uint32_t new_heap() {
    const std::size_t offset = heaps_.size();
    const std::size_t bytes = keep_ * sizeof(Rank);
    if (keep_ == 1 || offset + bytes > memory_ / 4) return kNoHeap;
    // A buffer that grows holds its old bytes and its new room for a moment.
    if (offset + bytes > heaps_.capacity() && !pool_.grow(heap_reservation_, 3 * (offset + bytes), totals_))
      return kNoHeap;
    heaps_.advance_to(heaps_.room(bytes) + bytes);
    return static_cast<std::uint32_t>(offset);
  }

  bool admit(Standing& standing, Bytes whole) {
    const Rank rank{ordered_word(whole, 0), ordered_word(whole, 8)};
    if (standing.count == keep_ && rank >= standing.worst) {
      return rank == standing.worst && whole.size() > sizeof(Rank);
    }
    if (keep_ == 1) {
      standing = {rank, 1, kNoHeap};
    } else if (standing.heap != kNoHeap) {
      Rank* heap = reinterpret_cast<Rank*>(heaps_.data() + standing.heap);
      if (standing.count == keep_) std::pop_heap(heap, heap + standing.count--);
      heap[standing.count++] = rank;
      std::push_heap(heap, heap + standing.count);
      standing.worst = heap[0];
    }
    return true;
  }

  bool would_miss_most_rows() const {
    return table_.size() > KeyTable::kFairSample && table_.estimate_keys(seen_) > 2 * table_.max_size();
  }

  SLUICE_DETAIL_COLD void forget() {
    useful_ = 2 * passed_ < seen_;
    seen_ = passed_ = 0;
    heaps_ = Buffer();
    table_.clear();
    table_.grow();
  }

  std::uint64_t keep_;
  std::size_t memory_;
  MemoryPool& pool_;
  Totals& totals_;
  Reservation table_reservation_;
  Reservation heap_reservation_;
  KeyTable table_;
  bool useful_;
  Lookup found_;
  Buffer heaps_;
  std::uint64_t seen_ = 0;
  std::uint64_t passed_ = 0;
};

}  // namespace sluice::detail
