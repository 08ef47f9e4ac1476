#pragma once

#include <cstddef>

#include "sluice/sort/key_sort.hpp"
#include "sluice/sort/shuffle.hpp"
#include "sluice/spill/run_writer.hpp"

namespace sluice::detail {

/// Where one worker's entries go.
struct RunDestination {
  RunStore& store;
  Shuffle& shuffle;
  Worker& worker;
  std::uint64_t branch;
  /// The step, for messages.
  const std::string& title;
  /// Set where the entries are not those of the worker's own task.
  std::optional<std::uint64_t> task{};
  std::uint64_t first_sequence = 0;
};

/// Takes entries in any order, and gives the shuffle sorted runs small enough to be sorted in the cache.
class RunBuilder {
 public:
  /// `memory` is the most that it reserves. A run holds only the first `keep` entries of each group.
  RunBuilder(const RunDestination& to, std::size_t memory, std::uint64_t keep = kKeepAll)
      : to_(to), memory_(memory), keep_(keep) {}

  /// Adds an entry, and returns the padded place where the caller writes its key and then its value.
  SLUICE_DETAIL_INLINE char* add(std::size_t key_size, std::size_t value_size, std::size_t group_size,
                                 std::size_t part_size) {
    const std::size_t size = sizeof(Header) + key_size + value_size;
    if (count_ == item_capacity_ || size > arena_.size() - used_ || size > to_.worker.run.limits.max_record)
        [[unlikely]] {
      make_room(key_size, value_size);
    }
    char* at = arena_.data() + used_;
    __builtin_prefetch(at + 1024, 1);
    __builtin_prefetch(at + 1088, 1);
    items_.as<SortItem>()[count_++] = {0, static_cast<std::uint32_t>(used_ + sizeof(Header)),
                                       static_cast<std::uint32_t>(key_size)};
    used_ += size;
    plain_bytes_ += stored_size(key_size, value_size);
    store(at + offsetof(Header, value_size), static_cast<std::uint32_t>(value_size));
    store(at + offsetof(Header, group_size), static_cast<std::uint32_t>(group_size));
    store(at + offsetof(Header, part_size), static_cast<std::uint32_t>(part_size));
    return at + sizeof(Header);
  }

  /// Adds an entry for each value of a padded pack, as Shuffle::packed_size says.
  [[gnu::noinline]] void add_unpacked(Bytes group, Bytes values) {
    const std::size_t size = to_.shuffle.packed_size;
    for (; !values.empty(); values.remove_prefix(size))
      copy_padded(copy_padded(add(group.size() + size, 0, group.size(), 0), group), {values.data(), size});
  }

  /// Takes the first word of each key that has been written. `flush` does so too, but by then the keys have
  /// left the cache.
  void note_keys() {
    SortItem* const items = items_.as<SortItem>();
    const char* const arena = arena_.data();
    for (std::size_t i = std::exchange(noted_, count_), count = count_; i < count; ++i)
      items[i].word = ordered_word({arena + items[i].key_at, items[i].key_size}, 0);
  }

  /// Ends the run. Equal keys keep their logical order only if every task ends with this.
  SLUICE_DETAIL_HOT void flush() {
    if (count_ == 0) return;
    auto* items = items_.as<SortItem>();
    // About how far an entry goes on from the start of its key.
    const std::size_t reach = std::clamp<std::size_t>(used_ / count_ - sizeof(Header), 32, 128);
    note_keys();
    sorter_.sort(arena_.data(), items, items + item_capacity_, count_);
    if (keep_ != kKeepAll) drop_surplus(items);

    RunWriter writer(to_.store, to_.worker, plain_bytes_, staging_);
    for (std::size_t i = 0, count = count_; i < count; ++i) {
      const char* ahead = arena_.data() + items[std::min(i + 16, count - 1)].key_at;
      __builtin_prefetch(ahead - sizeof(Header));
      __builtin_prefetch(ahead + reach / 2);
      __builtin_prefetch(ahead + reach);
      writer.add(entry_of(items[i]));
    }
    auto run = writer.finish();
    run->origin = {to_.branch, to_.task.value_or(to_.worker.task), to_.first_sequence + runs_++};
    to_.store.allow_spill(run);
    to_.shuffle.add(std::move(run), to_.worker.run.limits.memory / 64);
    count_ = noted_ = used_ = plain_bytes_ = 0;
    if (arena_.size() > std::max(memory_, kUsualRecord)) arena_ = Pages();
  }

 private:
  /// It is stored and loaded a member at a time. As a whole it would pass through the stack in pieces of
  /// other sizes, and the stalls of that took a tenth of a job on small entries.
  struct Header {
    std::uint32_t value_size;
    std::uint32_t group_size;
    std::uint32_t part_size;
  };

  static constexpr std::size_t kCacheSized = 16 * kMiB;

  SLUICE_DETAIL_INLINE Entry entry_of(const SortItem& item) const {
    const char* key = arena_.data() + item.key_at;
    const char* header = key - sizeof(Header);
    return {{key, item.key_size},
            {key + item.key_size, load<std::uint32_t>(header + offsetof(Header, value_size))},
            load<std::uint32_t>(header + offsetof(Header, part_size)),
            load<std::uint32_t>(header + offsetof(Header, group_size))};
  }

  void drop_surplus(SortItem* items) {
    const std::size_t count = std::exchange(count_, 0);
    plain_bytes_ = 0;
    Bytes group = entry_of(items[0]).group();
    std::uint64_t seen = 0;
    for (std::size_t i = 0; i < count; ++i) {
      const Entry entry = entry_of(items[i]);
      seen = equal_padded(entry.group(), group) ? seen + 1 : 1;
      group = entry.group();
      if (seen > keep_) continue;
      items[count_++] = items[i];
      plain_bytes_ += stored_size(entry.key.size(), entry.value.size());
    }
  }

  /// Starts small, so that a small job touches little memory. Outgrows the cache only when there are so many
  /// runs that fewer would be worth it.
  std::size_t wanted_capacity() const {
    const std::size_t most = std::min({memory_, kCacheSized << std::min<std::uint64_t>(runs_ / 48, 6)});
    return std::min(most, capacity_ == 0 ? 32 * kKiB : capacity_ < kMiB ? kMiB : most);
  }

  /// Returns the capacity that the pool allows, which is never less than it has.
  std::size_t reserve(std::size_t wanted) {
    MemoryPool& pool = to_.store.memory;
    pool.require(reservation_, std::min(wanted, kMiB), to_.worker.totals);
    return pool.grow_toward(reservation_, wanted, to_.worker.totals);
  }

  [[gnu::noinline]] SLUICE_DETAIL_COLD void make_room(std::size_t key_size, std::size_t value_size) {
    // The stored form of a record within the limit may be somewhat longer than the limit.
    const Limits& limits = to_.worker.run.limits;
    if (std::max(key_size, value_size) > limits.max_record + limits.max_record / 8 + kKiB) {
      fail_too_large(
          text({"a record or state of ", size_text(std::max(key_size, value_size)), " at ", to_.title}),
          limits);
    }
    const std::size_t size = sizeof(Header) + key_size + value_size;
    if (count_ < item_capacity_ && size <= arena_.size() - used_) return;
    const std::size_t capacity = reserve(wanted_capacity());
    if (capacity == capacity_ || capacity_ > kMiB) flush();
    if (capacity != capacity_) {
      capacity_ = capacity;
      item_capacity_ = std::max<std::size_t>(capacity / 3 / (2 * sizeof(SortItem)), count_ + 1);
      regrow(items_, 2 * item_capacity_ * sizeof(SortItem), count_ * sizeof(SortItem));
    }
    const std::size_t arena_size = std::max(capacity - capacity / 3, used_ + size);
    if (arena_size > arena_.size()) regrow(arena_, arena_size, used_);
  }

  static void regrow(Pages& pages, std::size_t size, std::size_t used) {
    Pages larger(size, Pages::Use::arena);
    if (used != 0) std::memcpy(larger.data(), pages.data(), used);
    pages = std::move(larger);
  }

  RunDestination to_;
  Reservation reservation_;
  std::size_t memory_;
  std::uint64_t keep_;
  std::size_t capacity_ = 0;
  Pages arena_;
  std::size_t used_ = 0;
  /// The items, then as much scratch space for the sort.
  Pages items_;
  std::size_t item_capacity_ = 0;
  std::size_t count_ = 0;
  /// How many of the items have their words.
  std::size_t noted_ = 0;
  std::uint64_t plain_bytes_ = 0;
  std::uint64_t runs_ = 0;
  KeySorter sorter_;
  Buffer staging_;
};

}  // namespace sluice::detail
