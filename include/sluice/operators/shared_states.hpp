#pragma once

// The states of an aggregate with many keys. They are partitioned by hash among tables that all workers
// share, so that each key is held once however many threads there are.

#include <bit>
#include <mutex>

#include "sluice/hash/key_table.hpp"
#include "sluice/logical/kernel.hpp"
#include "sluice/runtime/memory_pool.hpp"

namespace sluice::detail {

/// Only for states that own no memory. When not all partitions fit, those that are refused pass their states
/// on and leave their memory to the others, as in a hybrid hash join. Nobody waits but for a partition's
/// lock.
class SharedStates : public Interface {
 public:
  /// What one worker brings to each call.
  struct Caller {
    Worker& worker;
    MemoryPool& pool;
    /// The most bytes that all partitions may take.
    std::size_t limit;
    /// Takes a padded key and a state that is not kept here. The same key may come again.
    std::function<void(Bytes key, const void* state)> pass_on;
  };

  /// Up to a batch of states for one partition.
  struct Arrivals {
    SLUICE_DETAIL_INLINE void set(std::size_t index, PackedKey kept, const LongKeys& owner,
                                  const void* state) {
      keys.packed[index] = LongKeys::original(kept);
      if (kept.is_long()) keys.long_bytes[index] = owner.bytes_of(kept);
      states[index] = state;
    }

    std::size_t partition = 0;
    /// How many keys the partition had before the first from the same table came. Only those can be met
    /// again.
    std::optional<std::size_t> keys_before;
    TableKeys keys;
    std::array<const void*, kBatchRows> states{};
  };

  SharedStates(const Combiner& combiner, std::size_t threads)
      : combiner_(combiner), partitions_(std::clamp<std::size_t>(std::bit_ceil(4 * threads), 16, 64)) {}

  /// A key's partition is its `PackedKey::hash`, scaled to this.
  std::size_t partitions() const { return partitions_.size(); }

  /// Merges each state of a worker's own table, or passes it on. Returns how many were merged.
  SLUICE_DETAIL_HOT std::size_t absorb(KeyTable& table, const Caller& caller) {
    Arrivals arrivals;
    std::size_t merged = 0;
    // A table is nearly in the order of its hashes, so a partition's keys come together.
    table.for_each_packed([&](PackedKey key, const void* state) {
      const std::size_t partition = scale_hash(LongKeys::original(key).hash(), partitions_.size());
      if (partition != arrivals.partition || arrivals.keys.size == table.batch_rows()) [[unlikely]] {
        merged += deliver(arrivals, caller);
        arrivals.keys.size = 0;
        if (std::exchange(arrivals.partition, partition) != partition) arrivals.keys_before.reset();
      }
      arrivals.set(arrivals.keys.size++, key, table.long_keys(), state);
    });
    return merged + deliver(arrivals, caller);
  }

  /// Merges the states or passes them on, and returns how many were merged.
  [[gnu::noinline]] std::size_t deliver(Arrivals& arrivals, const Caller& caller) {
    const TableKeys& keys = arrivals.keys;
    if (keys.size == 0) return 0;
    Partition& partition = partitions_[arrivals.partition];
    Contents evicted;
    {
      const std::lock_guard lock(partition.mutex);
      if (partition.states_to_pass_on != 0) {
        partition.states_to_pass_on -= std::min<std::uint64_t>(partition.states_to_pass_on, keys.size);
      } else if (Contents& contents = partition.contents; make_room(contents, keys, caller)) {
        if (!arrivals.keys_before) arrivals.keys_before = contents.table->size();
        contents.chances += static_cast<double>(keys.size * *arrivals.keys_before);
        Lookup found;
        contents.table->find_or_add(keys, found);
        combiner_.absorb({found.states.data(), keys.size}, arrivals.states.data(), found.fresh_rows());
        contents.merged += keys.size;
        return keys.size;
      } else {
        // A table that hardly made its states fewer gets a rest. The data may change, so it is tried again.
        if (2 * contents.merged < 3 * contents.table->size())
          partition.states_to_pass_on = 8 * contents.merged;
        evicted = take_contents(partition);
        arrivals.keys_before.reset();
      }
    }
    pass_on(evicted, caller);
    for (std::size_t i = 0; i < keys.size; ++i) caller.pass_on(keys[i], arrivals.states[i]);
    return 0;
  }

  /// For a worker that has run out of rows. It passes on the partitions that no other has taken, and any
  /// states that come for them later are passed on at once.
  SLUICE_DETAIL_HOT void drain(const Caller& caller) {
    for (Partition& partition : partitions_) {
      Contents contents;
      {
        const std::lock_guard lock(partition.mutex);
        partition.states_to_pass_on = UINT64_MAX;
        contents = take_contents(partition);
      }
      pass_on(contents, caller);
    }
  }

 private:
  struct Contents {
    Reservation reservation;
    std::unique_ptr<KeyTable> table;
    /// How many states have been merged into the table.
    std::uint64_t merged = 0;
    /// How many pairs of a state and a key could have matched. With k keys in all, one in k does.
    double chances = 0;
  };

  struct alignas(64) Partition {
    std::mutex mutex;
    Contents contents;
    std::uint64_t states_to_pass_on = 0;
  };

  /// False if the table cannot take these keys, or would miss most of those that are still to come.
  bool make_room(Contents& contents, const TableKeys& keys, const Caller& caller) {
    if (!contents.table) contents.table = KeyTable::partition_of(combiner_.state_type(), caller.worker.run);
    KeyTable& table = *contents.table;
    const std::size_t size = table.size() + keys.size;
    const std::size_t key_bytes = table.long_key_peak_with(keys);
    const std::size_t held = table.slot_bytes(table.capacity()) + key_bytes;
    if (size <= table.capacity() - table.capacity() / 4) return reserve(contents, held, caller);

    const auto repeats = static_cast<double>(contents.merged - table.size());
    auto expected = static_cast<std::size_t>(contents.chances / (repeats + 2));
    if (table.slot_bytes(expected) > 3 * (caller.limit / partitions_.size())) return false;
    // The estimate may be wrong, so the table does not leap far.
    expected = expected > size + size / 8 ? std::min(expected, 16 * size) : 2 * size;
    // A table that is half empty is quicker, where there is room for it.
    const bool has_room = table.slot_bytes(3 * expected) < caller.limit / partitions_.size();
    const std::size_t capacity = has_room ? 2 * expected : expected + expected / 2 + 1;
    if (!reserve(contents, held + table.slot_bytes(capacity), caller)) return false;
    const std::size_t old_slots = table.slot_bytes(table.capacity());
    table.rehash(capacity);
    contents.reservation.shrink_by(old_slots);
    reserved_ -= old_slots;
    return true;
  }

  bool reserve(Contents& contents, std::size_t bytes, const Caller& caller) {
    if (bytes <= contents.reservation.size()) return true;
    const std::size_t more = bytes - contents.reservation.size();
    if ((reserved_ += more) <= caller.limit &&
        caller.pool.grow(contents.reservation, bytes, caller.worker.totals))
      return true;
    reserved_ -= more;
    return false;
  }

  Contents take_contents(Partition& partition) {
    reserved_ -= partition.contents.reservation.size();
    return std::exchange(partition.contents, {});
  }

  static void pass_on(const Contents& contents, const Caller& caller) {
    if (contents.table) contents.table->drain(std::cref(caller.pass_on));
  }

  const Combiner& combiner_;
  std::vector<Partition> partitions_;
  std::atomic<std::size_t> reserved_ = 0;
};

}  // namespace sluice::detail
