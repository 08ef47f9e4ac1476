#pragma once

#include <functional>
#include <span>

#include "sluice/base/flagged.hpp"
#include "sluice/hash/long_keys.hpp"
#include "sluice/hash/state_type.hpp"
#include "sluice/runtime/context.hpp"

namespace sluice::detail {

/// The bytes of a PackedKey and the state that follows it.
inline std::size_t slot_size(const StateType& type) {
  const std::size_t unit = std::max<std::size_t>(type.alignment, 8);
  return (sizeof(PackedKey) + type.size + unit - 1) / unit * unit;
}

/// What `KeyTable::find_or_add` found for a batch of keys.
struct Lookup {
  std::span<const std::uint8_t> fresh_rows() const { return {fresh.data(), fresh_count}; }

  std::array<void*, kBatchRows> states;
  /// The rows whose keys were new, in any order. Their states are raw memory, to be constructed at once.
  std::array<std::uint8_t, kBatchRows> fresh;
  std::size_t fresh_count = 0;
};

/// An open-addressed map from key bytes to a state. A short key and its state share a slot, so that a lookup
/// is one cache miss, and a batch's misses overlap.
///
/// Keys that came in the order of a growing table's own hash would crowd into one stretch of it, and take
/// quadratic time. An exchange and a join's table give rows in the order of `table_hash`, so this has
/// another.
class KeyTable : public Interface {
 public:
  /// With this many keys, `estimate_keys` is worth acting on.
  static constexpr std::size_t kFairSample = 50'000;

  /// Says whether the table may take this many bytes in all.
  using Reserve = std::function<bool(std::size_t bytes)>;

  /// It never takes more than `memory`, and asks `reserve` on the way there. Tables with different numbers
  /// have different hashes.
  KeyTable(const StateType& type, std::size_t memory, const RunContext& run, std::uint64_t number,
           Reserve reserve = {})
      : type_(type),
        stride_(slot_size(type)),
        batch_rows_(rows_at_a_time(stride_)),
        memory_(memory),
        granted_(reserve ? std::min(memory, 256 * kKiB) : memory),
        reserve_(std::move(reserve)),
        hash_mask_(hash_mask(run)),
        seed_(hash_words(number, 0)) {}
  ~KeyTable() override { clear(); }

  std::size_t size() const { return size_; }
  /// The most keys that it can ever hold.
  std::size_t max_size() const { return max_slots() / 4 * 3; }

  /// How many different keys the input has, given how many of its rows have been looked up here. Among n rows
  /// drawn from k keys, about n * n / (2k + 2n / 3) repeat an earlier one, so long as those are few.
  std::size_t estimate_keys(std::uint64_t rows) const {
    const std::uint64_t repeats = rows - size_;
    return 2 * repeats > size_ ? size_ : rows * rows / (2 * repeats + 1) - rows / 3;
  }

  /// The most keys in a batch: fewer than kBatchRows only for large states.
  std::size_t batch_rows() const { return batch_rows_; }
  /// Whether a batch of keys fits as it is.
  bool has_room() const {
    return has_free_slots() && (size_ == 0 || slots_.size() + long_key_peak() <= granted_);
  }

  /// Makes room for a batch, and more if there will be about `expected_size` keys, unless that would pass the
  /// memory limit. An empty table always can.
  SLUICE_DETAIL_COLD bool grow(std::size_t expected_size = 0) {
    if (size_ != 0 && has_free_slots()) return may_take(slots_.size() + long_key_peak());
    // It may guess wrong, so it does not leap far.
    const std::size_t least =
        std::max({capacity_ * (is_small(4 * capacity_) ? 4 : 2) - capacity_ / 2, least_slots(),
                  std::min(expected_size + expected_size / 3, 16 * capacity_)});
    std::size_t capacity = max_slots();
    while (capacity / 2 >= least) capacity /= 2;
    if (capacity == capacity_) return false;
    if (size_ != 0 && !may_take(capacity * stride_ + slots_.size() + long_key_peak())) return false;
    rehash(capacity);
    return true;
  }

  /// Needs room for all the keys.
  SLUICE_DETAIL_HOT void find_or_add(const TableKeys& keys, Lookup& found) {
    Selection pending;
    pending.size = try_first_slots(keys, found.states.data(), pending.rows.data());
    found.fresh_count = 0;
    while (pending.size != 0) {
      // A long key is found by its hash. Its bytes are a second cache miss, which these wait for together.
      Selection unconfirmed;
      probe(keys, found, pending, unconfirmed);
      for (const std::uint8_t i : std::span(unconfirmed.rows.data(), unconfirmed.size)) {
        auto* const state = static_cast<char*>(found.states[i]);
        if (long_keys_.bytes_of(key_before_state(state)) == keys.long_bytes[i]) [[likely]]
          continue;
        found.states[i] = state + stride_ == states_end() ? first_state() : state + stride_;
        pending.rows[pending.size++] = i;
      }
    }
    size_ += found.fresh_count;
    if (stride_ > 32 && capacity_ * stride_ > kMiB) prefetch_states(found, keys.size);
  }

  /// Calls `visit(padded key, state)` for each key.
  template <class Visit>
  void for_each(const Visit& visit) {
    visit_keys(0, capacity_, visit);
  }
  /// Visits each key and empties the table. A large table gives back its pages on the way, for the visitor to
  /// use.
  template <class Visit>
  void drain(const Visit& visit) {
    const std::size_t step = 2 * Pages::kHugePage / stride_ + 1;
    for (std::size_t first = 0, discarded = 0; first < capacity_; first += step) {
      const std::size_t last = std::min(first + step, capacity_);
      visit_keys(first, last, visit);
      const std::size_t done = last * stride_ / Pages::kHugePage * Pages::kHugePage;
      // States that own memory stay until they are destroyed.
      if (type_.destroy != nullptr || done == discarded) continue;
      slots_.discard(discarded, done - discarded);
      discarded = done;
    }
    clear();
  }

  /// Empties it and keeps its slots.
  void reset() {
    destroy_states();
    std::memset(slots_.data(), 0, slots_.size());
    if (slots_.size() + long_key_peak() > granted_) long_keys_ = {};
    long_keys_.reset();
    size_ = 0;
  }

  /// Empties it and gives back its memory.
  SLUICE_DETAIL_COLD void clear() {
    destroy_states();
    slots_ = Pages();
    long_keys_ = {};
    size_ = capacity_ = 0;
  }

  /// Forgets the states without destroying them, after a failure to construct some.
  void abandon_states() { type_.destroy = nullptr; }

 private:
  void destroy_states() {
    if (type_.destroy != nullptr) for_each([&](Bytes /*key*/, void* state) { type_.destroy(state); });
  }

  bool has_free_slots() const {
    return size_ + batch_rows_ <= (capacity_ == max_slots() ? capacity_ / 4 * 3
                                   : is_small(capacity_)    ? capacity_ / 2
                                                            : capacity_ / 8 * 5);
  }
  /// Slots are in the order of their hashes, so both tables are walked nearly in sequence.
  SLUICE_DETAIL_HOT void rehash(std::size_t capacity) {
    Pages slots(capacity * stride_, Pages::Use::table);
    for (std::size_t i = 0; i < capacity_; ++i) {
      char* from = slots_.data() + i * stride_;
      const auto held = load<PackedKey>(from);
      if (held.tail == 0) continue;
      std::size_t at = scale_hash(LongKeys::original(held).hash(seed_) & hash_mask_, capacity);
      while (load<PackedKey>(slots.data() + at * stride_).tail != 0) at = at + 1 == capacity ? 0 : at + 1;
      char* to = slots.data() + at * stride_;
      std::memcpy(to, from, stride_);
      if (type_.relocate != nullptr) type_.relocate(from + sizeof(PackedKey), to + sizeof(PackedKey));
    }
    slots_ = std::move(slots);
    capacity_ = capacity;
  }

  bool may_take(std::size_t bytes) {
    if (bytes > granted_ && bytes <= memory_ && reserve_(bytes)) granted_ = bytes;
    return bytes <= granted_;
  }

  std::size_t least_slots() const { return std::max<std::size_t>(2 * batch_rows_, 4); }
  /// The old slots, half as many, are held beside the new for a moment.
  std::size_t max_slots() const { return std::max(least_slots(), memory_ / 8 * 5 / stride_); }
  /// While it fits the cache, a table is kept sparse, for fewer collisions.
  bool is_small(std::size_t capacity) const { return capacity * stride_ <= 2 * kMiB; }
  std::size_t long_key_peak() const { return long_keys_.next_capacity(); }

  template <class Visit>
  void visit_slots(std::size_t at, std::size_t last, const Visit& visit) {
    if (size_ == 0) return;
    RowFlags in_use;
    std::array<std::uint8_t, kBatchRows> used;
    for (; at < last; at += kBatchRows) {
      // Whether a slot is in use cannot be predicted, so those that are get listed without a branch.
      char* const slots = slots_.data() + at * stride_;
      const std::size_t size = std::min(kBatchRows, last - at);
      for (std::size_t i = 0; i < size; ++i)
        in_use[i] = load<PackedKey>(slots + i * stride_).tail != 0 ? 1 : 0;
      const std::size_t count = copy_flagged(kRowNumbers.data(), in_use.data(), size, used.data());
      for (std::size_t i = 0; i < count && !long_keys_.empty(); ++i) {
        if (const auto held = load<PackedKey>(slots + used[i] * stride_); held.is_long())
          long_keys_.prefetch(held, 64);
      }
      for (const std::uint8_t i : std::span(used.data(), count)) visit(slots + i * stride_);
    }
  }

  template <class Visit>
  void visit_keys(std::size_t first, std::size_t last, const Visit& visit) {
    visit_slots(first, last, [&](char* slot) {
      const auto& held = *reinterpret_cast<const PackedKey*>(slot);
      visit(held.is_long() ? long_keys_.bytes_of(held) : held.short_bytes(), slot + sizeof(PackedKey));
    });
  }

  /// Points each row at the state in its key's first slot, and lists the rows whose keys are not there.
  [[gnu::noinline]] std::size_t try_first_slots(const TableKeys& keys, void** states,
                                                std::uint8_t* pending) const {
    const std::size_t count = keys.size;
    const PackedKey* const wanted = keys.packed.data();
    char* const first = first_state();
    const std::size_t stride = stride_;
    const std::size_t capacity = capacity_;
    const std::uint64_t mask = hash_mask_;
    const std::uint64_t seed = seed_;
    for (std::size_t i = 0; i < count; ++i) {
      char* const state = first + scale_hash(wanted[i].hash(seed) & mask, capacity) * stride;
      prefetch_far(state - sizeof(PackedKey));
      prefetch_far(state);
      states[i] = state;
    }
    RowFlags elsewhere;
    for (std::size_t i = 0; i < count; ++i)
      elsewhere[i] = key_before_state(static_cast<char*>(states[i])) == wanted[i] ? 0 : 1;
    return copy_flagged(kRowNumbers.data(), elsewhere.data(), count, pending);
  }

  /// Empties `pending`. Each pass tries one slot for every key that is left. So a collision costs no
  /// mispredicted branch, and the cache misses of later slots overlap too.
  SLUICE_DETAIL_INLINE void probe(const TableKeys& keys, Lookup& found, Selection& pending,
                                  Selection& unconfirmed) {
    char* const first = first_state();
    char* const last = states_end();
    const std::size_t stride = stride_;
    const std::uint64_t mask = hash_mask_;
    std::size_t fresh = found.fresh_count;
    std::size_t long_matches = 0;
    RowFlags goes_on;
    RowFlags matches_long;
    for (std::size_t left = std::exchange(pending.size, 0); left != 0;) {
      for (std::size_t at = 0; at < left; ++at) {
        const std::uint8_t i = pending.rows[at];
        auto* const state = static_cast<char*>(found.states[i]);
        const PackedKey held = key_before_state(state);
        if (held.tail == 0) [[unlikely]] {
          put_key(state, keys, i);
          found.fresh[fresh++] = i;
          goes_on[at] = matches_long[at] = 0;
          continue;
        }
        const PackedKey key = keys.packed[i];
        const bool are_long = std::min(key.tail, held.tail) >= PackedKey::kLong;
        const bool is_long_match = are_long & (((held.head ^ key.head) & mask) == 0);
        const bool is_equal = held == key;
        const std::size_t differs = (is_long_match | is_equal) ? 0 : 1;
        matches_long[at] = is_long_match ? 1 : 0;
        char* next = state + (stride & -differs);
        if (next == last) [[unlikely]]
          next = first;
        prefetch_far(next - sizeof(PackedKey));
        prefetch_far(next + (stride & -differs));
        found.states[i] = next;
        goes_on[at] = static_cast<std::uint8_t>(differs);
      }
      if (!long_keys_.empty())
        long_matches += copy_flagged(pending.rows.data(), matches_long.data(), left,
                                     unconfirmed.rows.data() + long_matches);
      left = copy_flagged(pending.rows.data(), goes_on.data(), left, pending.rows.data());
    }
    found.fresh_count = fresh;
    unconfirmed.size = long_matches;
    for (const std::uint8_t i : std::span(unconfirmed.rows.data(), long_matches))
      long_keys_.prefetch(key_before_state(static_cast<char*>(found.states[i])), keys.long_bytes[i].size());
  }

  /// The parts of large states that lie past their keys' cache lines.
  SLUICE_DETAIL_INLINE void prefetch_states(const Lookup& found, std::size_t count) const {
    const std::size_t last = std::min<std::size_t>(stride_ - sizeof(PackedKey), 256) - 1;
    for (std::size_t i = 0; i < count; ++i) {
      const char* const state = static_cast<const char*>(found.states[i]);
      for (std::size_t at = 48; at < last; at += 64) __builtin_prefetch(state + at);
      __builtin_prefetch(state + last);
    }
  }

  char* first_state() const { return slots_.data() + sizeof(PackedKey); }
  char* states_end() const { return first_state() + capacity_ * stride_; }
  SLUICE_DETAIL_INLINE static PackedKey key_before_state(const char* state) {
    return load<PackedKey>(state - sizeof(PackedKey));
  }

  SLUICE_DETAIL_INLINE void put_key(char* state, const TableKeys& keys, std::size_t row) {
    const PackedKey key = keys.packed[row];
    store(state - sizeof(PackedKey), key.is_long() ? long_keys_.keep(key, keys.long_bytes[row]) : key);
  }

  StateType type_;
  std::size_t stride_;
  std::size_t batch_rows_;
  std::size_t memory_;
  std::size_t granted_;
  Reserve reserve_;
  std::uint64_t hash_mask_;
  std::uint64_t seed_;
  Pages slots_;
  std::size_t capacity_ = 0;
  std::size_t size_ = 0;
  LongKeys long_keys_;
};

}  // namespace sluice::detail
