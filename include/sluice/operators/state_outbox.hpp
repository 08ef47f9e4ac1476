#pragma once

#include "sluice/operators/shared_states.hpp"

namespace sluice::detail {

/// Gathers one worker's states of single rows for each partition of SharedStates, so that a lock is taken for
/// many at once.
class StateOutbox {
 public:
  /// A state must be this small for the outbox to hold batches of them.
  static constexpr std::size_t kMaxStateSize = 128;

  StateOutbox(SharedStates& shared, const StateType& type)
      : shared_(shared),
        stride_(slot_size(type)),
        sent_at_(std::clamp<std::size_t>(2048 / shared.partitions(), 32, kBatchRows)),
        boxes_(shared.partitions()),
        slots_(boxes_.size() * box_bytes()) {
    for (std::size_t i = 0; i < boxes_.size(); ++i) boxes_[i].end = start_of(i);
  }

  /// The most that it takes, but for a batch of long keys.
  std::size_t bytes() const { return slots_.size() + 2 * kLongKeyBytes; }

  /// Gives raw memory for the state of each of the rows. Construct those, and then call `send_full`.
  SLUICE_DETAIL_HOT void add(const TableKeys& keys, std::span<const std::uint8_t> rows, void** states) {
    Box* const boxes = boxes_.data();
    const std::size_t count = boxes_.size();
    const std::size_t stride = stride_;
    for (const std::uint8_t row : rows) {
      PackedKey key = keys.packed[row];
      char*& end = boxes[scale_hash(key.hash(), count)].end;
      if (key.is_long()) [[unlikely]]
        key = long_keys_.keep(key, keys.long_bytes[row]);
      char* const slot = std::exchange(end, end + stride);
      store(slot, key);
      states[row] = slot + sizeof(PackedKey);
    }
  }

  // These two return how many of the states that they sent were passed on, and not merged.

  std::size_t send_full(const SharedStates::Caller& caller) {
    if (long_keys_.size() > kLongKeyBytes) return send_all(caller);
    std::size_t passed_on = 0;
    for (std::size_t i = 0; i < boxes_.size(); ++i) {
      if (boxes_[i].end >= start_of(i) + sent_at_ * stride_) passed_on += send(i, caller);
    }
    return passed_on;
  }

  std::size_t send_all(const SharedStates::Caller& caller) {
    std::size_t passed_on = 0;
    for (std::size_t i = 0; i < boxes_.size(); ++i) passed_on += send(i, caller);
    long_keys_.clear(2 * kLongKeyBytes);
    return passed_on;
  }

 private:
  static constexpr std::size_t kLongKeyBytes = 256 * kKiB;

  struct Box {
    char* end = nullptr;
  };

  /// A whole batch may be for one partition.
  std::size_t box_bytes() const { return (sent_at_ + kBatchRows) * stride_; }
  char* start_of(std::size_t box) const { return slots_.data() + box * box_bytes(); }

  SLUICE_DETAIL_HOT std::size_t send(std::size_t box, const SharedStates::Caller& caller) {
    const char* at = start_of(box);
    const char* const end = std::exchange(boxes_[box].end, start_of(box));
    std::size_t passed_on = 0;
    while (at != end) {
      // Two like halves are quicker than a batch and a few more.
      const std::size_t left = static_cast<std::size_t>(end - at) / stride_;
      const std::size_t count = left > kBatchRows ? left / 2 : left;
      for (std::size_t i = 0; i < count; ++i, at += stride_)
        arrivals_.set(i, load<PackedKey>(at), long_keys_, at + sizeof(PackedKey));
      arrivals_.keys.size = count;
      arrivals_.partition = box;
      arrivals_.keys_before.reset();
      passed_on += count - shared_.deliver(arrivals_, caller);
    }
    return passed_on;
  }

  SharedStates& shared_;
  std::size_t stride_;
  /// A box is sent once it has this many.
  std::size_t sent_at_;
  std::vector<Box> boxes_;
  Pages slots_;
  LongKeys long_keys_;
  SharedStates::Arrivals arrivals_;
};

}  // namespace sluice::detail
