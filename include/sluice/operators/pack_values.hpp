#pragma once

#include "sluice/hash/key_table.hpp"
#include "sluice/operators/shuffle_write.hpp"

namespace sluice::detail {

/// The map side of a quantile in a hash exchange. It gathers each key's values in a table, and sends them a
/// pack at a time, so that the exchange stores and looks up a key once for many. Nulls are left out. Where
/// keys hardly repeat, each value is sent as a pack of its own.
class PackValues final : public Operator {
 public:
  /// One is for its shuffle, and one for its table.
  static constexpr std::size_t kMemoryShares = 2;

  /// The spec's `order` gives cells that end in the values, and a shorter one for a null.
  PackValues(const ShuffleWriteState& state, const OperatorContext& context)
      : shuffle_(*state.shuffle),
        worker_(context.worker),
        pool_(context.store.memory),
        keys_(state.spec.key, false),
        values_(state.spec.order),
        writer_({context.store, shuffle_, worker_, context.branch, state.title}, true, worker_.allowance),
        table_(state_type_of<Pack>(), std::min(worker_.allowance, kLargestTable), worker_.run,
               shuffle_.number,
               [this](std::size_t bytes) { return pool_.grow(reservation_, bytes, worker_.totals); }) {}

  void push(const Batch& batch) override {
    for (std::size_t first = 0; first < batch.size;) {
      const Batch slice = batch.slice(first, table_.batch_rows());
      if (rows_to_pass_ == 0 && !table_.has_room()) make_room();
      if (rows_to_pass_ != 0) {
        pass(slice);
      } else if (shuffle_.packed_size == sizeof(std::uint32_t)) {
        gather<std::uint32_t>(slice);
      } else {
        gather<std::uint64_t>(slice);
      }
      writer_.end_batch();
      first += slice.size;
    }
  }

  void finish() override {
    table_.drain(PackSender{*this});
    writer_.flush();
    shuffle_.packed_values += bytes_sent_ / shuffle_.packed_size;
  }

 private:
  /// With its key it fills two cache lines.
  struct Pack {
    std::size_t size;
    std::array<char, 104> values;
  };

  struct PackSender {
    PackValues& self;
    void operator()(Bytes key, void* state) const { self.send(key, *static_cast<Pack*>(state)); }
  };

  /// For about 180,000 keys. It bounds the cost of a table that proves useless, and has not been tuned.
  static constexpr std::size_t kLargestTable = 48 * kMiB;
  /// A table of this many keys shows how many there are in all.
  static constexpr std::size_t kFairSample = 8192;
  /// The data may change, so the table is tried again after this many times the rows that it took.
  static constexpr std::uint64_t kRestFactor = 64;

  template <class Word>
  SLUICE_DETAIL_HOT void gather(const Batch& batch) {
    const TableKeys& keys = keys_.encode(batch);
    table_.find_or_add(keys, found_);
    for (const std::uint8_t i : found_.fresh_rows()) (::new (found_.states[i]) Pack)->size = 0;
    const EncodedBatch& cells = values_.encode(batch);
    for (std::size_t i = 0, count = batch.size; i < count; ++i) {
      const Bytes cell = cells[i];
      if (cell.size() < sizeof(Word)) continue;
      Pack& pack = *static_cast<Pack*>(found_.states[i]);
      const std::size_t size = pack.size;
      store(pack.values.data() + size, load<Word>(cell.data() + cell.size() - sizeof(Word)));
      pack.size = size + sizeof(Word);
      if (size + sizeof(Word) == pack.values.size()) send(keys[i], pack);
    }
    rows_ += batch.size;
  }

  SLUICE_DETAIL_HOT void pass(const Batch& batch) {
    rows_to_pass_ -= std::min<std::uint64_t>(rows_to_pass_, batch.size);
    const EncodedBatch& keys = keys_.bytes(batch);
    const EncodedBatch& cells = values_.encode(batch);
    const std::size_t size = shuffle_.packed_size;
    for (std::size_t i = 0, count = batch.size; i < count; ++i) {
      const Bytes cell = cells[i];
      if (cell.size() >= size) send(keys[i], {cell.data() + cell.size() - size, size});
    }
  }

  /// Lets the table take a batch, or has the next many rows pass it by.
  SLUICE_DETAIL_COLD void make_room() {
    const std::size_t size = table_.size();
    if ((size <= kFairSample || table_.estimate_keys(rows_) <= table_.max_size()) && table_.grow()) return;
    if (2 * size > rows_) rows_to_pass_ = kRestFactor * rows_;
    table_.for_each(PackSender{*this});
    table_.reset();
    rows_ = 0;
    if (rows_to_pass_ != 0) table_.clear();
    if (!table_.has_room()) table_.grow();
  }

  SLUICE_DETAIL_INLINE void send(Bytes key, Pack& pack) {
    if (pack.size != 0) send(key, {pack.values.data(), std::exchange(pack.size, 0)});
  }
  SLUICE_DETAIL_INLINE void send(Bytes key, Bytes values) {
    writer_.add_pack(key, values);
    bytes_sent_ += values.size();
  }

  Shuffle& shuffle_;
  Worker& worker_;
  MemoryPool& pool_;
  Reservation reservation_;
  TableKeyEncoder keys_;
  EncoderChain values_;
  ExchangeWriter writer_;
  KeyTable table_;
  Lookup found_;
  /// Rows gathered since the table was empty.
  std::uint64_t rows_ = 0;
  std::uint64_t rows_to_pass_ = 0;
  std::uint64_t bytes_sent_ = 0;
};

}  // namespace sluice::detail
