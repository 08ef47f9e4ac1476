#pragma once

#include "sluice/hash/table_keys.hpp"
#include "sluice/spill/sorted_run.hpp"

namespace sluice::detail {

/// Chains the entries of one partition by their groups, in the order that they were added. It copies none, so
/// they must stay where they are. Entries count from 0, and a group is known by its first.
class GroupIndex {
 public:
  using Number = std::uint32_t;
  static constexpr Number kNone = UINT32_MAX;
  /// Lookups are done this many at a time, so that their cache misses overlap.
  static constexpr std::size_t kBatch = 32;

  /// A stretch of a chain.
  class Cursor final : public GroupCursor {
   public:
    /// Gives the entries from `first` on whose numbers are below `end`.
    SLUICE_DETAIL_INLINE void open(const GroupIndex& index, Number first, Number end) {
      index_ = &index;
      next_ = first;
      end_ = end;
    }
    SLUICE_DETAIL_INLINE const Entry* next() override {
      if (next_ >= end_) return nullptr;
      next_ = index_->read(next_, entry_);
      return &entry_;
    }
    bool is_sorted() const override { return false; }

   private:
    const GroupIndex* index_ = nullptr;
    Number next_ = 0;
    Number end_ = 0;
    Entry entry_;
  };

  /// The most that it takes for so many entries, of which `opening` may start groups.
  static std::uint64_t size_for(std::uint64_t entries, std::uint64_t opening) {
    return entries * sizeof(Link) + opening * sizeof(Number) + slot_count(opening) * sizeof(std::uint64_t);
  }

  /// It has room for any partition within these numbers.
  GroupIndex(std::size_t entries, std::size_t opening, const RunContext& run)
      : links_(entries * sizeof(Link), Pages::Use::arena),
        groups_(opening * sizeof(Number), Pages::Use::arena),
        slots_(slot_count(opening) * sizeof(std::uint64_t), Pages::Use::arena),
        hash_mask_(hash_mask(run)) {}

  /// Empties it for a partition in which `opening` entries may start groups.
  void reset(std::size_t opening) {
    capacity_ = slot_count(opening);
    std::memset(slots_.data(), 0, capacity_ * sizeof(std::uint64_t));
    size_ = group_count_ = 0;
  }

  /// Adds a block's entries. Unless it `opens_groups`, those of unknown groups are in no chain.
  SLUICE_DETAIL_HOT void add(Bytes entries, bool opens_groups) {
    Link* const links = links_.as<Link>();
    Number size = size_;
    Keys keys;
    for (const char* at = entries.data(); at != entries.data() + entries.size();) {
      at = read_keys(at, entries.data() + entries.size(), keys);
      for (std::size_t i = 0; i < keys.size; ++i, ++size) {
        links[size] = {keys.entries[i], kNone, size};
        std::uint64_t& slot = slot_of(keys, i);
        if (slot != 0) {
          links[std::exchange(links[number_in(slot)].last, size)].next = size;
        } else if (opens_groups) {
          slot = check_bits(keys.hashes[i]) | (size + 1);
          groups_.as<Number>()[group_count_++] = size;
        }
      }
    }
    size_ = size;
  }

  /// Calls `visit(entry, group)` for each entry of a block that is not in the index, where `group` may be
  /// kNone.
  template <class Visit>
  SLUICE_DETAIL_INLINE void probe(Bytes entries, const Visit& visit) const {
    Keys keys;
    std::array<Number, kBatch> found;
    Entry entry;
    for (const char* at = entries.data(); at != entries.data() + entries.size();) {
      at = read_keys(at, entries.data() + entries.size(), keys);
      for (std::size_t i = 0; i < keys.size; ++i) found[i] = number_in(slot_of(keys, i));
      for (std::size_t i = 0; i < keys.size; ++i) {
        read_entry(keys.entries[i], entry);
        visit(entry, found[i]);
      }
    }
  }

  Number size() const { return size_; }
  std::span<const Number> groups() const { return {groups_.as<Number>(), group_count_}; }

  SLUICE_DETAIL_INLINE Number following(Number number) const { return links_.as<Link>()[number].next; }
  /// Returns the number of the group's next entry.
  SLUICE_DETAIL_INLINE Number read(Number number, Entry& entry) const {
    const Link& link = links_.as<Link>()[number];
    read_entry(link.entry, entry);
    return link.next;
  }

 private:
  struct Link {
    const char* entry;
    Number next;
    /// Kept for a group's first entry.
    Number last;
  };

  struct Keys {
    std::array<const char*, kBatch> entries;
    std::array<Bytes, kBatch> groups;
    std::array<std::uint64_t, kBatch> hashes;
    std::size_t size = 0;
  };

  // A slot is 32 bits of hash, and one more than the number of a group.
  static std::size_t slot_count(std::size_t groups) { return 3 * groups + 1; }
  static std::uint64_t check_bits(std::uint64_t hash) { return hash >> 4 << 32; }
  static Number number_in(std::uint64_t slot) { return static_cast<Number>(slot) - 1; }
  SLUICE_DETAIL_INLINE std::size_t place_of(std::uint64_t hash) const {
    return scale_hash(hash << kPartitionBits, capacity_);
  }

  SLUICE_DETAIL_INLINE const char* read_keys(const char* at, const char* end, Keys& keys) const {
    Entry entry;
    std::size_t count = 0;
    for (; count < kBatch && at != end; ++count) {
      __builtin_prefetch(at + 1024);
      keys.entries[count] = at;
      at = read_entry(at, entry);
      keys.groups[count] = entry.group();
      keys.hashes[count] = table_hash(entry.group()) & hash_mask_;
      __builtin_prefetch(slots_.as<std::uint64_t>() + place_of(keys.hashes[count]));
    }
    keys.size = count;
    return at;
  }

  /// The key's own, or else the empty one where it would go.
  SLUICE_DETAIL_INLINE std::uint64_t& slot_of(const Keys& keys, std::size_t index) const {
    auto* const slots = slots_.as<std::uint64_t>();
    const std::uint64_t check = check_bits(keys.hashes[index]);
    for (std::size_t place = place_of(keys.hashes[index]);; place = place + 1 == capacity_ ? 0 : place + 1) {
      std::uint64_t& slot = slots[place];
      if (slot == 0) return slot;
      if ((slot ^ check) >> 32 != 0) continue;
      Entry first;
      read(number_in(slot), first);
      if (equal_padded(first.group(), keys.groups[index])) return slot;
    }
  }

  Pages links_;
  Pages groups_;
  Pages slots_;
  std::uint64_t hash_mask_;
  std::size_t capacity_ = 0;
  Number size_ = 0;
  std::size_t group_count_ = 0;
};

}  // namespace sluice::detail
