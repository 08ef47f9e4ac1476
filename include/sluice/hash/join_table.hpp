#pragma once

#include <atomic>

#include "sluice/base/flagged.hpp"
#include "sluice/hash/table_keys.hpp"
#include "sluice/spill/sorted_run.hpp"

namespace sluice::detail {

/// The build side of a join as one hash table that all workers fill and then all probe. A slot is 16 bits of
/// hash and the offset of the key's first row; a key's rows are chained in their logical order.
class JoinTable {
  /// Space that one task has taken from the arena.
  struct Chunk {
    char* at = nullptr;
    std::size_t left = 0;
  };

 public:
  struct Row {
    /// Bytes from this row to the key's next; 0 for none.
    std::int64_t next;
    std::uint32_t key_size;
    std::uint32_t value_size;

    Bytes key() const { return {reinterpret_cast<const char*>(this + 1), key_size}; }
    Bytes value() const { return {key().data() + key_size, value_size}; }
    const Row* following() const {
      return next == 0 ? nullptr : reinterpret_cast<const Row*>(reinterpret_cast<const char*>(this) + next);
    }
  };

  /// The memory that a table of these runs takes when `tasks` tasks fill it.
  static std::uint64_t size_for(const Runs& runs, std::size_t tasks) {
    const std::uint64_t arena = arena_size(runs, tasks);
    return arena + mark_bytes(arena) + slot_count(runs) * sizeof(std::uint64_t);
  }

  SLUICE_DETAIL_COLD JoinTable(const Runs& runs, std::size_t tasks, const RunContext& run)
      : arena_(arena_size(runs, tasks), Pages::Use::arena),
        capacity_(slot_count(runs)),
        slots_(capacity_ * sizeof(std::uint64_t)),
        marks_(mark_bytes(arena_.size())),
        hash_mask_(hash_mask(run)) {}

  /// One task's adding of whole groups. Tasks may do so at once.
  class Filler {
   public:
    explicit Filler(JoinTable& table) : table_(table) {}

    SLUICE_DETAIL_INLINE void start_group(const Entry& entry) {
      if (waiting_ == heads_.size()) flush();
      heads_[waiting_++] = last_ = table_.copy_row(entry, chunk_);
    }
    SLUICE_DETAIL_INLINE void add_to_group(const Entry& entry) {
      Row* const row = table_.copy_row(entry, chunk_);
      last_->next = reinterpret_cast<char*>(row) - reinterpret_cast<char*>(last_);
      last_ = row;
    }
    bool is_in_group(const Entry& entry) const {
      return last_ != nullptr && equal_padded(last_->key(), entry.group());
    }
    void flush() { table_.insert({heads_.data(), std::exchange(waiting_, 0)}); }

   private:
    JoinTable& table_;
    Chunk chunk_;
    std::array<Row*, 32> heads_{};
    std::size_t waiting_ = 0;
    Row* last_ = nullptr;
  };

  /// Notes that a key has met its match, given its first row. Workers may do so at once.
  SLUICE_DETAIL_INLINE void mark(const Row& first) const {
    const auto [word, bit] = mark_of(first);
    if ((word.load(std::memory_order_relaxed) & bit) == 0) word.fetch_or(bit, std::memory_order_relaxed);
  }
  bool is_marked(const Row& first) const {
    const auto [word, bit] = mark_of(first);
    return (word.load(std::memory_order_relaxed) & bit) != 0;
  }

  std::size_t capacity() const { return capacity_; }
  /// The first row of the key in a slot, or null.
  const Row* row_in(std::size_t place) const {
    const std::uint64_t slot = slots_.as<std::uint64_t>()[place];
    return slot == 0 ? nullptr : reinterpret_cast<const Row*>(arena_.data() + (slot & kOffsetMask));
  }

  /// Finds each key's first row, or null. The work is done in passes, so that the cache misses of a batch
  /// overlap and a collision costs no mispredicted branch.
  SLUICE_DETAIL_HOT void probe(const TableKeys& keys, std::array<const Row*, kBatchRows>& matches) const {
    const std::uint64_t* const slots = slots_.as<std::uint64_t>();
    const char* const arena = arena_.data();
    const std::size_t count = keys.size;
    const std::size_t capacity = capacity_;
    std::array<std::uint64_t, kBatchRows> checks;
    std::array<std::size_t, kBatchRows> places;
    for (std::size_t i = 0; i < count; ++i) {
      const std::uint64_t hash = keys.packed[i].hash() & hash_mask_;
      checks[i] = check_bits(hash);
      places[i] = scale_hash(hash, capacity);
      prefetch_far(slots + places[i]);
    }
    // Each pass tries one slot for every key that is left.
    Selection pending = Selection::first(count);
    RowFlags goes_on;
    for (std::size_t left = count; left != 0;
         left = copy_flagged(pending.rows.data(), goes_on.data(), left, pending.rows.data())) {
      for (std::size_t at = 0; at < left; ++at) {
        const std::uint8_t i = pending.rows[at];
        const std::uint64_t slot = slots[places[i]];
        const std::uint64_t agrees = -static_cast<std::uint64_t>((slot ^ checks[i]) <= kOffsetMask);
        const char* const row = arena + (slot & kOffsetMask & agrees);
        prefetch_far(row);
        prefetch_far(row + 63);
        matches[i] = reinterpret_cast<const Row*>(row);
        places[i] = after(places[i]);
        goes_on[at] = (slot & ~agrees) != 0 ? 1 : 0;
      }
    }
    for (std::size_t i = 0; i < count; ++i) {
      const Row* row = reinterpret_cast<const char*>(matches[i]) == arena ? nullptr : matches[i];
      while (row != nullptr && !has_key(*row, keys, i)) [[unlikely]]
        row = next_candidate(places[i], checks[i]);
      matches[i] = row;
      // The rest of the row is read next.
      if (row != nullptr) __builtin_prefetch(row->value().data() + row->value_size);
    }
  }

 private:
  static constexpr std::size_t kChunk = 16 * kKiB;
  static constexpr std::uint64_t kOffsetMask = (std::uint64_t{1} << 48) - 1;

  /// A bit for each place where a row can start.
  static std::size_t mark_bytes(std::uint64_t arena_bytes) {
    return arena_bytes / sizeof(Row) / 8 + sizeof(std::uint64_t);
  }
  SLUICE_DETAIL_INLINE std::pair<std::atomic_ref<std::uint64_t>, std::uint64_t> mark_of(
      const Row& row) const {
    const auto place =
        static_cast<std::size_t>(reinterpret_cast<const char*>(&row) - arena_.data()) / sizeof(Row);
    return {std::atomic_ref(marks_.as<std::uint64_t>()[place / 64]), std::uint64_t{1} << place % 64};
  }

  static std::uint64_t entry_count(const Runs& runs) {
    std::uint64_t entries = 0;
    for (const auto& run : runs) entries += run->entries;
    return entries;
  }

  /// A sparse table has few collisions to mispredict, and is affordable while it is small.
  static std::size_t slot_count(const Runs& runs) {
    const std::uint64_t entries = entry_count(runs);
    return 2 * entries + std::min<std::uint64_t>(2 * entries, 256 * kKiB) + 1;
  }

  static std::uint64_t arena_size(const Runs& runs, std::size_t tasks) {
    std::uint64_t bytes = entry_count(runs) * (sizeof(Row) + alignof(Row) - kNarrowHeader);
    for (const auto& run : runs) bytes += run->plain_bytes;
    return alignof(Row) + bytes + bytes / 13 + tasks * kChunk;
  }

  /// The part of the hash that the slot keeps, in place.
  static std::uint64_t check_bits(std::uint64_t hash) { return hash << 32 & ~kOffsetMask; }
  std::size_t after(std::size_t place) const { return place + 1 == capacity_ ? 0 : place + 1; }

  SLUICE_DETAIL_INLINE static bool has_key(const Row& row, const TableKeys& keys, std::size_t index) {
    if (row.key_size <= PackedKey::kMaxShortSize) return PackedKey::of_short(row.key()) == keys.packed[index];
    return keys.packed[index].is_long() && row.key() == keys.long_bytes[index];
  }

  /// Looks from `place` on, and leaves that after the slot that it finds.
  [[gnu::noinline]] const Row* next_candidate(std::size_t& place, std::uint64_t check) const {
    while (true) {
      const std::uint64_t slot = slots_.as<std::uint64_t>()[std::exchange(place, after(place))];
      if (slot == 0) return nullptr;
      if ((slot & ~kOffsetMask) == check)
        return reinterpret_cast<const Row*>(arena_.data() + (slot & kOffsetMask));
    }
  }

  SLUICE_DETAIL_INLINE Row* copy_row(const Entry& entry, Chunk& chunk) {
    const std::size_t size =
        (sizeof(Row) + entry.group_size + entry.value.size() + alignof(Row) - 1) & ~(alignof(Row) - 1);
    char* at = nullptr;
    // Each piece that a task takes ends in padding, so that it never touches another task's bytes.
    if (size > kChunk / 16) {
      at = arena_.data() + used_.fetch_add(size + kPadding);
    } else {
      if (size > chunk.left) chunk = {arena_.data() + used_.fetch_add(kChunk), kChunk - kPadding};
      at = std::exchange(chunk.at, chunk.at + size);
      chunk.left -= size;
    }
    copy_padded(copy_padded(at + sizeof(Row), entry.group()), entry.value);
    return ::new (at) Row{0, entry.group_size, static_cast<std::uint32_t>(entry.value.size())};
  }

  SLUICE_DETAIL_HOT void insert(std::span<Row* const> heads) {
    auto* slots = slots_.as<std::uint64_t>();
    std::array<std::uint64_t, 32> hashes{};
    for (std::size_t i = 0; i < heads.size(); ++i) {
      hashes[i] = table_hash(heads[i]->key()) & hash_mask_;
      __builtin_prefetch(slots + scale_hash(hashes[i], capacity_), 1);
    }
    for (std::size_t i = 0; i < heads.size(); ++i) {
      const auto offset = static_cast<std::uint64_t>(reinterpret_cast<char*>(heads[i]) - arena_.data());
      for (std::size_t place = scale_hash(hashes[i], capacity_);; place = after(place)) {
        std::uint64_t empty = 0;
        if (std::atomic_ref(slots[place])
                .compare_exchange_strong(empty, check_bits(hashes[i]) | offset, std::memory_order_relaxed))
          break;
      }
    }
  }

  Pages arena_;
  /// No row is at offset 0, so no slot in use is 0.
  std::atomic<std::size_t> used_{alignof(Row)};
  std::size_t capacity_;
  Pages slots_;
  Pages marks_;
  std::uint64_t hash_mask_;
};

}  // namespace sluice::detail
