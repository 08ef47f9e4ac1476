#pragma once

#include "sluice/hash/code_cache.hpp"
#include "sluice/logical/specs.hpp"
#include "sluice/operators/shuffle_write.hpp"
#include "sluice/operators/state_outbox.hpp"

namespace sluice::detail {

/// The map side of an aggregate. It folds rows into a small table of its own, which needs no lock. Keys that
/// do not fit there go to the states that all workers share. Where neither makes the rows fewer, it shuffles
/// each row as a state of its own. States that own memory are not shared, since merged ones could outgrow a
/// record.
class HashAggregate final : public Operator {
 public:
  /// One is for its shuffle, and the rest for its table and its part of the shared ones.
  static constexpr std::size_t kMemoryShares = 5;

  /// All workers of the branch share `shared`.
  HashAggregate(const ShuffleWriteState& state, const GroupSpec& group, SharedStates& shared,
                const OperatorContext& context)
      : combiner_(*group.combiner),
        key_columns_(group.key_columns.get()),
        shared_(shared),
        parted_(state.spec.by_part),
        states_own_memory_(combiner_.state_type().destroy != nullptr),
        memory_((kMemoryShares - 1) * context.worker.allowance),
        own_bytes_(std::min(memory_ / 2,
                            std::max(kOwnTablesBytes / context.worker.run.limits.threads, kLeastOwnBytes))),
        caller_{.worker = context.worker,
                .pool = context.store.memory,
                .limit = context.worker.run.limits.threads * (memory_ - own_bytes_),
                .pass_on = Shuffler{*this}},
        keys_(state.spec.key, parted_),
        shuffle_(state, context),
        table_(make_table(context)),
        slice_rows_(states_own_memory_ ? 1 : table_->batch_rows()) {}

  void push(const Batch& batch) override {
    for (std::size_t first = 0; first < batch.size;) {
      const Batch slice = batch.slice(first, slice_rows_);
      fold(slice);
      first += slice.size;
    }
  }

  const KeyColumns* key_columns() const override {
    return parted_ || states_own_memory_ ? nullptr : key_columns_;
  }
  bool push_without_keys(const Batch& batch) override {
    if (!states_by_code_.find(batch, found_.states.data())) return false;
    combiner_.add(batch, found_.states.data());
    rows_ += batch.size;
    return true;
  }

  void finish() override {
    if (outbox_) outbox_->send_all(caller_);
    flush_table();
    shared_.drain(caller_);
    shuffle_.finish();
  }

 private:
  /// What the workers' own tables may take in all, so that memory does not grow with the threads.
  static constexpr std::size_t kOwnTablesBytes = 32 * kMiB;
  static constexpr std::size_t kLeastOwnBytes = kMiB;
  /// A table of this many keys still fits the cache, and shows whether a larger one would find many repeats.
  static constexpr std::size_t kFairSample = 8192;

  /// Where rows go once their keys have proved too many for the table.
  enum class Route : std::uint8_t {
    /// To the table, as a cache, or else to the outbox.
    table_or_outbox,
    outbox,
    shuffle
  };

  /// A stretch of rows that take one of those routes. The data may change, so it ends.
  struct Overflow {
    std::uint64_t rows_left = 0;
    Route route = Route::shuffle;
    /// The share of the rows whose keys were new while the table filled.
    double new_keys = 1;
    /// Of the latest rows: how many there were, went to the outbox, and were passed on from there.
    std::size_t rows = 0;
    std::size_t missed = 0;
    std::size_t passed_on = 0;
  };

  struct Shuffler {
    HashAggregate& self;
    void operator()(Bytes group, const void* state) const { self.shuffle_state(group, state); }
  };

  /// The growth of states that own memory is only estimated, so their room is reserved at the start.
  KeyTable* make_table(const OperatorContext& context) {
    MemoryPool& memory = context.store.memory;
    Totals& totals = context.worker.totals;
    if (!states_own_memory_) {
      return new KeyTable(
          combiner_.state_type(), own_bytes_, context.worker.run,
          [this, &memory, &totals](std::size_t bytes) { return memory.grow(reservation_, bytes, totals); });
    }
    memory.require(reservation_, std::min(memory_, 2 * kMiB), totals);
    memory_ = memory.grow_toward(reservation_, memory_, totals);
    return new KeyTable(combiner_.state_type(), memory_ / 2, context.worker.run);
  }

  void fold(const Batch& batch) {
    if (overflow_.rows_left == 0 && !table_->has_room()) make_room();
    if (overflow_.rows_left != 0) return fold_overflow(batch);
    const TableKeys& keys = keys_.encode(batch);
    watch_order(keys[batch.size - 1]);
    table_->find_or_add(keys, found_);
    try {
      combiner_.create(found_.states.data(), found_.fresh_rows());
    } catch (...) {
      table_->abandon_states();
      throw;
    }
    if (batch.key_codes.codes != nullptr) states_by_code_.remember(batch, found_.states.data());
    if (states_own_memory_ && rows_ == 0) fresh_bytes_ = combiner_.heap_bytes_of(found_.states[0]);
    const std::size_t weight = combiner_.add(batch, found_.states.data());
    rows_ += batch.size;
    if (states_own_memory_) watch_states(batch.size, weight + found_.fresh_count * fresh_bytes_);
  }

  SLUICE_DETAIL_HOT void fold_overflow(const Batch& batch) {
    overflow_.rows_left -= std::min<std::uint64_t>(overflow_.rows_left, batch.size);
    if (overflow_.route == Route::shuffle) {
      shuffle_.push(batch);
    } else {
      const TableKeys& keys = keys_.encode(batch);
      Selection missed = Selection::first(batch.size);
      if (overflow_.route == Route::table_or_outbox) {
        table_->find_or_claim(keys, found_, missed);
        combiner_.create(found_.states.data(), found_.fresh_rows());
      }
      outbox_->add(keys, {missed.rows.data(), missed.size}, found_.states.data());
      combiner_.create(found_.states.data(), {missed.rows.data(), missed.size});
      combiner_.add(batch, found_.states.data());
      overflow_.passed_on += outbox_->send_full(caller_);
      overflow_.missed += missed.size;
      if ((overflow_.rows += batch.size) >= kFairSample) review_overflow();
    }
    if (overflow_.rows_left == 0) empty_table();
  }

  SLUICE_DETAIL_COLD void review_overflow() {
    const auto rows = static_cast<double>(overflow_.rows);
    const double found = 1 - static_cast<double>(overflow_.missed) / rows;
    // Where a key's rows come close together, a table does well only while it takes new keys.
    if (overflow_.route == Route::table_or_outbox && 2 * found < 1 - overflow_.new_keys)
      overflow_.rows_left = 0;
    if (static_cast<double>(overflow_.passed_on) > rows * 7 / 8) overflow_.route = Route::shuffle;
    overflow_.rows = overflow_.missed = overflow_.passed_on = 0;
  }

  /// Whether the keys of the last many batches have risen, as in a file that is sorted by them.
  void watch_order(Bytes last_key) {
    rising_batches_ = last_key_.view() < last_key ? rising_batches_ + 1 : 0;
    last_key_.assign_padded(last_key.substr(0, 32));
  }

  /// Lets the table take a batch, or starts an overflow.
  SLUICE_DETAIL_COLD void make_room() {
    states_by_code_.forget();
    // Keys that come in order do not come again, so a table that fits the cache does as well as a larger one.
    if (rising_batches_ > 32 && table_->size() > 2048) return start_table_again();
    const std::size_t keys = table_->estimate_keys(rows_);
    const bool is_fair = table_->size() > (states_own_memory_ ? KeyTable::kFairSample : kFairSample);
    // Even a full table would miss most rows.
    const bool hopeless = keys > 2 * table_->max_size();
    if (!(hopeless && is_fair) && table_->grow(is_fair ? keys : 0)) return;
    const std::uint64_t rows = rows_;
    const double new_keys = static_cast<double>(table_->size()) / static_cast<double>(rows);
    const bool was_shared = empty_table();
    if (open_outbox()) {
      const Route route = new_keys > 0.875 ? Route::outbox : Route::table_or_outbox;
      overflow_ = {.rows_left = 32 * rows, .route = route, .new_keys = new_keys};
    } else if (hopeless && !was_shared) {
      overflow_ = {.rows_left = 32 * rows, .route = Route::shuffle};
    }
  }

  /// Shuffles its states, and leaves room for about as many.
  void start_table_again() {
    const std::size_t size = table_->size();
    if (states_own_memory_) {
      flush_table();
    } else {
      table_->for_each(Shuffler{*this});
      table_->reset();
      rows_ = 0;
    }
    if (!table_->has_room()) table_->grow(size);
  }

  bool open_outbox() {
    if (outbox_) return true;
    const StateType type = combiner_.state_type();
    if (states_own_memory_ || type.size > StateOutbox::kMaxStateSize) return false;
    outbox_ = std::make_unique<StateOutbox>(shared_, type);
    caller_.pool.require(outbox_reservation_, outbox_->bytes(), caller_.worker.totals);
    return true;
  }

  /// Leaves room for a batch, and returns whether the shared tables kept a fair part of the states.
  SLUICE_DETAIL_COLD bool empty_table() {
    bool kept = false;
    if (states_own_memory_) {
      flush_table();
    } else {
      kept = shared_.absorb(*table_, caller_) > table_->size() / 8;
      table_->reset();
      rows_ = 0;
    }
    if (!table_->has_room()) table_->grow();
    return kept;
  }

  /// Measuring the states takes a walk over all of them, so between walks their growth is estimated.
  void watch_states(std::size_t rows, std::size_t weight) {
    estimate_ += weight + rows * growth_per_row_;
    if (estimate_ <= memory_ / 2 && rows_ < 2 * rows_at_walk_) return;
    std::size_t held = 0;
    table_->for_each([&](Bytes /*key*/, const void* state) { held += combiner_.heap_bytes_of(state); });
    growth_per_row_ = 2 * (held - std::min(held, held_at_walk_)) / (rows_ - rows_at_walk_) + 8;
    slice_rows_ = std::min(rows_at_a_time(std::max(growth_per_row_, fresh_bytes_)), table_->batch_rows());
    estimate_ = held_at_walk_ = held;
    rows_at_walk_ = rows_;
    if (held > memory_ / 4) flush_table();
  }

  SLUICE_DETAIL_HOT void shuffle_state(Bytes group, const void* state) {
    std::size_t part_size = 0;
    if (parted_) {
      group.remove_suffix(sizeof(std::uint32_t));
      part_size = load<std::uint32_t>(group.data() + group.size());
    }
    saved_.clear();
    combiner_.save(state, saved_);
    char* at = shuffle_.builder().add(group.size(), saved_.size(), group.size(), part_size);
    copy_padded(copy_padded(at, group), saved_.view());
  }

  SLUICE_DETAIL_HOT void flush_table() {
    table_->drain(Shuffler{*this});
    saved_.reset(kBatchBytes);
    rows_ = rows_at_walk_ = estimate_ = held_at_walk_ = 0;
  }

  const Combiner& combiner_;
  const KeyColumns* key_columns_;
  SharedStates& shared_;
  bool parted_;
  bool states_own_memory_;
  std::size_t memory_;
  /// The most that its table takes, if the states are shared.
  std::size_t own_bytes_;
  SharedStates::Caller caller_;
  Reservation reservation_;
  Reservation outbox_reservation_;
  TableKeyEncoder keys_;
  ShuffleWrite shuffle_;
  std::unique_ptr<KeyTable> table_;
  /// A state may be far larger than its row, so that a whole batch of them would not fit.
  std::size_t slice_rows_;
  /// What a state owns before its first row.
  std::size_t fresh_bytes_ = 0;
  CodeCache states_by_code_;
  std::unique_ptr<StateOutbox> outbox_;
  Overflow overflow_;
  Lookup found_;
  Buffer saved_;
  Buffer last_key_;
  std::size_t rising_batches_ = 0;
  /// Rows folded into the table since it was empty.
  std::uint64_t rows_ = 0;
  std::uint64_t rows_at_walk_ = 0;
  std::size_t held_at_walk_ = 0;
  std::size_t estimate_ = 0;
  std::size_t growth_per_row_ = 0;
};

}  // namespace sluice::detail
