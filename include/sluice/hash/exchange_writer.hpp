#pragma once

// The writing half of a hash exchange, which brings equal keys together without sorting them.

#include "sluice/hash/table_keys.hpp"
#include "sluice/sort/run_builder.hpp"

namespace sluice::detail {

/// Takes entries in any order. For a hash exchange it gives the shuffle runs in which they are only
/// partitioned, and keep their order. For any other shuffle, and once an exchange has outgrown what can be
/// finished a partition at a time, it leaves them to a RunBuilder.
class ExchangeWriter {
 public:
  /// Between the sequence numbers of partitioned runs, so that each can be replaced by several sorted ones.
  static constexpr std::uint64_t kSequenceStep = std::uint64_t{1} << 20;

  /// `memory` and `keep` are as in RunBuilder.
  ExchangeWriter(const RunDestination& to, bool partitions, std::size_t memory, std::uint64_t keep = kKeepAll)
      : to_(to), memory_(memory), keep_(keep) {
    if (!partitions) sorter_.emplace(to_, memory_, keep_);
  }

  /// As RunBuilder::add.
  SLUICE_DETAIL_INLINE char* add(std::size_t key_size, std::size_t value_size, std::size_t group_size,
                                 std::size_t part_size) {
    char* const at = place_for(key_size, value_size);
    if (sorter_) return sorter_->add(key_size, value_size, group_size, part_size);
    return put_entry_header(at, key_size, value_size, group_size, part_size);
  }

  /// For a shuffle with a `packed_size`. Both are padded.
  SLUICE_DETAIL_INLINE void add_pack(Bytes group, Bytes values) {
    char* const at = place_for(group.size(), values.size());
    if (sorter_) return sorter_->add_unpacked(group, values);
    copy_padded(copy_padded(put_entry_header(at, group.size(), values.size(), group.size(), 0), group),
                values);
  }

  void end_batch() {
    if (sorter_) sorter_->note_keys();
  }

  /// As RunBuilder::flush.
  void flush() {
    if (sorter_) return sorter_->flush();
    if (end_ != arena_.data()) write_run();
  }

 private:
  /// Comes before each entry in the arena.
  using PartitionMark = std::uint16_t;

  /// Partitions are planned by their sizes alone, and only a merge knows how to make room for large records.
  static constexpr std::size_t kLargestEntry = 32 * kKiB;
  static constexpr std::size_t kFirstArena = 32 * kKiB;
  /// Two huge pages, and a block of 8 KiB for each partition.
  static constexpr std::size_t kUsualRun = 4 * kMiB;
  static constexpr std::size_t kBlockOverhead = kBlockHeader + kPartitionGap;

  /// Takes an entry's place in the arena, unless the entry is for the sorter.
  SLUICE_DETAIL_INLINE char* place_for(std::size_t key_size, std::size_t value_size) {
    const std::size_t size = sizeof(PartitionMark) + stored_size(key_size, value_size);
    if (!sorter_ && (size > static_cast<std::size_t>(limit_ - end_) || size > kLargestEntry)) [[unlikely]]
      make_room(size);
    if (sorter_) return nullptr;
    char* const at = std::exchange(end_, end_ + size);
    __builtin_prefetch(at + 1024, 1);
    return at + sizeof(PartitionMark);
  }

  /// Half of the memory is for the arena, and half for the run that it becomes. Where runs are many they
  /// grow, so that a partition takes fewer reads.
  std::size_t wanted_capacity() const {
    const std::size_t most = std::min(memory_ / 2, kUsualRun << std::min<std::uint64_t>(runs_ / 32, 4));
    return arena_.size() == 0 ? std::min(most, kFirstArena) : most;
  }

  [[gnu::noinline]] SLUICE_DETAIL_COLD void make_room(std::size_t size) {
    if (size > kLargestEntry) to_.shuffle.outgrown = true;
    if (arena_.size() > kFirstArena || wanted_capacity() <= arena_.size() || to_.shuffle.outgrown) flush();
    if (to_.shuffle.outgrown) return start_sorting();
    const auto used = static_cast<std::size_t>(end_ - arena_.data());
    MemoryPool& pool = to_.store.memory;
    pool.require(reservation_, 2 * std::min(wanted_capacity(), kMiB / 2), to_.worker.totals);
    const std::size_t granted = pool.grow_toward(reservation_, 2 * wanted_capacity(), to_.worker.totals) / 2;
    if (const std::size_t capacity = std::max(granted, used + size); capacity > arena_.size()) {
      Pages larger(capacity, Pages::Use::arena);
      if (used != 0) std::memcpy(larger.data(), arena_.data(), used);
      arena_ = std::move(larger);
    }
    end_ = arena_.data() + used;
    // A full run is to fit its pages.
    limit_ = arena_.data() + arena_.size() -
             (arena_.size() >= Pages::kHugePage ? kPartitions * kBlockOverhead : 0);
  }

  void start_sorting() {
    flush();
    arena_ = Pages();
    staging_ = Pages();
    reservation_ = Reservation();
    to_.first_sequence = runs_ * kSequenceStep;
    sorter_.emplace(to_, memory_, keep_);
  }

  /// Marks each entry with its partition, and lays out the run's blocks.
  SLUICE_DETAIL_HOT void plan_blocks(SortedRun& run) {
    std::array<PartitionBlock, kPartitions> sizes{};
    const std::uint64_t mask = hash_mask(to_.worker.run);
    Entry entry;
    for (char *at = arena_.data(), *const end = end_; at != end;) {
      at += sizeof(PartitionMark);
      const auto size = static_cast<std::uint32_t>(read_entry(at, entry) - at);
      const std::uint64_t partition = (table_hash(entry.group()) & mask) >> (64 - kPartitionBits);
      store(at - sizeof(PartitionMark), static_cast<PartitionMark>(partition));
      sizes[partition].offset += size;
      ++sizes[partition].entries;
      at += size;
    }
    run.partitions.reserve(kPartitions + 1);
    for (const auto [size, entries] : sizes) {
      run.partitions.push_back({static_cast<std::uint32_t>(run.bytes), entries});
      if (entries == 0) continue;
      run.entries += entries;
      run.plain_bytes += size;
      run.bytes += size + kBlockOverhead;
      run.largest_block = std::max(run.largest_block, size + kBlockOverhead);
    }
    run.partitions.push_back({static_cast<std::uint32_t>(run.bytes), 0});
  }

  SLUICE_DETAIL_HOT void scatter(const SortedRun& run, char* blocks) const {
    std::array<char*, kPartitions> ends{};
    for (std::size_t partition = 0; partition < kPartitions; ++partition) {
      if (run.partitions[partition].entries == 0) continue;
      char* const block = blocks + run.partitions[partition].offset;
      store(block, std::uint64_t{run.partition_bytes(partition) - kBlockOverhead});
      ends[partition] = block + kBlockHeader;
    }
    Entry entry;
    for (const char *at = arena_.data(), *const end = end_; at != end;) {
      char*& to = ends[load<PartitionMark>(at)];
      at += sizeof(PartitionMark);
      const char* const next = read_entry(at, entry);
      __builtin_prefetch(to + 128, 1);
      to = copy_padded(to, {at, static_cast<std::size_t>(next - at)});
      at = next;
    }
  }

  SLUICE_DETAIL_COLD void write_run() {
    to_.worker.run.stop.check();
    const auto run = std::make_shared<SortedRun>();
    run->origin = {to_.branch, to_.worker.task, runs_++ * kSequenceStep};
    run->slot = to_.worker.index;
    plan_blocks(*run);
    const std::size_t size = Pages::cheapest_size(run->bytes);
    if (to_.store.try_reserve(*run, size)) {
      run->memory = Pages(size, Pages::Use::arena);
      scatter(*run, run->memory.data());
    } else {
      if (staging_.size() < size) staging_ = Pages(std::max(size, arena_.size()), Pages::Use::arena);
      scatter(*run, staging_.data());
      to_.store.write_to_disk(*run, staging_.data(), to_.worker.totals);
    }
    end_ = arena_.data();
    watch_size(*run);
    // Runs that end with their tasks may never fill the arena.
    if (to_.shuffle.outgrown) limit_ = end_;
    to_.store.allow_spill(run);
    to_.shuffle.add(run, to_.worker.run.limits.memory / 64);
  }

  /// A partition must fit a worker's memory beside its index, and the runs' tables of blocks must stay small.
  void watch_size(const SortedRun& run) const {
    const Limits& limits = to_.worker.run.limits;
    const std::uint64_t partition_bytes = (to_.shuffle.partitioned_bytes += run.bytes) / kPartitions;
    const std::uint64_t table_bytes = ++to_.shuffle.partitioned_runs * kPartitions * sizeof(PartitionBlock);
    if (partition_bytes > limits.worker_bytes / 4 || table_bytes > limits.memory / 32)
      to_.shuffle.outgrown = true;
  }

  RunDestination to_;
  std::size_t memory_;
  std::uint64_t keep_;
  Reservation reservation_;
  Pages arena_;
  char* end_ = nullptr;
  char* limit_ = nullptr;
  /// Where a run is put together on its way to disk.
  Pages staging_;
  std::uint64_t runs_ = 0;
  std::optional<RunBuilder> sorter_;
};

}  // namespace sluice::detail
