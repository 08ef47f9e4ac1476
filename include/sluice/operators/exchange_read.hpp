#pragma once

// The reading half of a hash exchange. Each partition is indexed and finished by itself, in the cache. If one
// would not fit a worker's memory, as with a hot key, the runs are sorted after all, and merged as a
// shuffle's.

#include "sluice/hash/group_index.hpp"
#include "sluice/operators/shuffle_read.hpp"
#include "sluice/sort/run_builder.hpp"
#include "sluice/spill/partition_reader.hpp"

namespace sluice::detail {

/// One partition of each input of an exchange. All are in the index, but for one that may be streamed.
class Partition {
 public:
  virtual ~Partition() = default;

  virtual const GroupIndex& index() const = 0;
  /// Calls `use` with each block of entries of the streamed input.
  virtual void stream(const std::function<void(Bytes entries)>& use) = 0;

  /// For each input, the number after that of its last entry in the index.
  std::vector<GroupIndex::Number> ends;
  std::optional<std::size_t> streamed;
};

/// One worker's use of the partitions.
class PartitionReducer : public Interface {
 public:
  virtual void reduce(Partition& partition) = 0;
  /// Passes on all that it still holds.
  virtual void end_task() = 0;
};

struct ExchangeSpec {
  /// The caller owns what it makes.
  std::function<PartitionReducer*(const OperatorContext& context)> make{};
  /// The largest of this many leading inputs is streamed past the others, and so need not fit in memory.
  std::size_t streamable_inputs = 0;
  /// So few entries are sorted all the same. That costs next to nothing, and gives a small result in key
  /// order.
  std::uint64_t most_sorted = 0;
};

class ExchangeRead : public ShuffleRead {
 public:
  ExchangeRead(MergeSpec merge, ExchangeSpec exchange)
      : ShuffleRead(std::move(merge)), exchange_(std::move(exchange)) {}

  SLUICE_DETAIL_COLD void open(const StageContext& context, Totals& totals) override {
    context_ = &context;
    for (const ShufflePtr& input : spec_.inputs) runs_.push_back(input->runs());
    by_partition_ = can_go_by_partition(totals);
    for (std::size_t input = 0; input < runs_.size(); ++input) {
      if (by_partition_) {
        spec_.inputs[input]->replace({});
        context.store.pin(runs_[input]);
      } else {
        set_aside_unsorted(input);
      }
    }
    if (by_partition_) return report_hot_keys(find_hot_partitions);
    runs_.clear();
    if (unsorted_.empty()) ShuffleRead::open(context, totals);
  }

  SLUICE_DETAIL_COLD std::size_t plan_preparation() override {
    if (by_partition_) return 0;
    if (!unsorted_.empty()) {
      if (!std::exchange(sorting_, true)) return unsorted_.size();
      unsorted_.clear();
      sorting_ = false;
      Totals spilled;
      ShuffleRead::open(*context_, spilled);
      context_->trace.with([&](TraceData& data) { add_totals(data.stages[context_->index], spilled); });
    }
    return ShuffleRead::plan_preparation();
  }

  SLUICE_DETAIL_COLD void prepare(Worker& worker) override {
    sorting_ ? sort_run(worker) : ShuffleRead::prepare(worker);
  }

  SLUICE_DETAIL_COLD std::size_t plan_tasks() override {
    if (!by_partition_) return ShuffleRead::plan_tasks();
    const std::uint64_t total = bytes();
    const std::uint64_t share = total / merge_task_count(total, 1, context_->run) + 1;
    starts_ = {0};
    std::uint64_t taken = 0;
    for (std::size_t partition = 0; partition < kPartitions; ++partition) {
      taken += sizes_[partition].bytes;
      if (taken < share && partition + 1 != kPartitions) continue;
      if (taken != 0) starts_.push_back(partition + 1);
      taken = 0;
    }
    return starts_.size() - 1;
  }

  SLUICE_DETAIL_COLD std::unique_ptr<TaskReader> start(Worker& worker, Operator& next) override {
    if (!by_partition_) return ShuffleRead::start(worker, next);
    return std::make_unique<Reader>(*this, worker, next);
  }

 private:
  struct Size {
    std::uint64_t bytes = 0;
    /// Of the inputs that are indexed: their bytes, their entries, and those of the leading ones.
    std::uint64_t held_bytes = 0;
    std::uint64_t entries = 0;
    std::uint64_t opening = 0;
    /// A reducer may keep a word for each entry, or for each value of a pack.
    std::uint64_t words = 0;
  };

  struct Unsorted {
    std::shared_ptr<SortedRun> run;
    Shuffle* shuffle;
  };

  class Reader final : public TaskReader, private Partition {
   public:
    Reader(const ExchangeRead& source, Worker& worker, Operator& next)
        : source_(source),
          worker_(worker),
          index_(source.largest_.entries, source.largest_.opening, worker.run),
          held_(source.largest_.held_bytes, Pages::Use::arena),
          window_(source.largest_streamed_block_),
          reducer_(source.exchange_.make({worker, source.context_->store, next, 0})),
          pin_(source.bytes_for_a_worker()) {
      source.context_->store.memory.require(reservation_, source.bytes_for_a_worker(), worker.totals);
      streamed = source.streamed_;
    }

    SLUICE_DETAIL_COLD std::uint64_t read() override {
      for (number_ = source_.starts_[worker_.task]; number_ < source_.starts_[worker_.task + 1]; ++number_) {
        if (source_.sizes_[number_].bytes == 0) continue;
        build_index();
        reducer_->reduce(*this);
        bytes_ += source_.sizes_[number_].bytes;
      }
      reducer_->end_task();
      return std::exchange(bytes_, 0);
    }

    std::uint64_t bytes_under_way() const override { return bytes_; }

   private:
    void build_index() {
      index_.reset(source_.sizes_[number_].opening);
      ends.clear();
      char* room = held_.data();
      for (std::size_t input = 0; input < source_.runs_.size(); ++input) {
        for (const auto& run : source_.runs_[input]) {
          if (input == streamed) break;
          worker_.run.stop.check();
          index_.add(read_partition(*run, number_, room), input < source_.spec_.leading_inputs);
          if (run->file) room += run->partition_bytes(number_);
        }
        ends.push_back(index_.size());
      }
    }

    const GroupIndex& index() const override { return index_; }

    void stream(const std::function<void(Bytes entries)>& use) override {
      for (const auto& run : source_.runs_[*streamed]) {
        worker_.run.stop.check();
        use(read_partition(*run, number_, window_.data()));
      }
    }

    const ExchangeRead& source_;
    Worker& worker_;
    Reservation reservation_;
    GroupIndex index_;
    /// The blocks of the indexed inputs that come from disk.
    Pages held_;
    Pages window_;
    std::unique_ptr<PartitionReducer> reducer_;
    PinIfLarge pin_;
    std::size_t number_ = 0;
    std::uint64_t bytes_ = 0;
  };

  bool can_go_by_partition(Totals& totals) {
    std::uint64_t entries = 0;
    for (const ShufflePtr& input : spec_.inputs)
      entries += std::max<std::uint64_t>(input->rows(), input->packed_values);
    for (const Runs& runs : runs_) {
      if (!std::ranges::all_of(runs, &SortedRun::is_partitioned)) return false;
    }
    const RunContext& run = context_->run;
    // Tests that make tasks tiny are to reach the partitions with their few rows.
    if (runs_of_first(spec_.leading_inputs).empty() ||
        (entries <= exchange_.most_sorted && run.config.internals.split_bytes == 0))
      return false;
    measure_partitions();
    const std::uint64_t needed = bytes_for_a_worker();
    if (largest_.entries >= GroupIndex::kNone ||
        needed > (kMemoryShares + spec_.memory_shares) * context_->allowance)
      return false;
    // Runs that are being read cannot move to disk, so it first leaves room for the stage's operators.
    MemoryPool& pool = context_->store.memory;
    pool.make_room(context_->working_bytes + run.limits.threads * needed, totals);
    return pool.available() >= run.limits.threads * needed;
  }

  void measure_partitions() {
    for (std::size_t input = 0; input < exchange_.streamable_inputs; ++input) {
      if (!streamed_ || total_bytes(runs_[input]) > total_bytes(runs_[*streamed_])) streamed_ = input;
    }
    sizes_.resize(kPartitions);
    for (std::size_t input = 0; input < runs_.size(); ++input) {
      const std::size_t packed_size = spec_.inputs[input]->packed_size;
      for (const auto& run : runs_[input]) {
        if (input == streamed_)
          largest_streamed_block_ = std::max(largest_streamed_block_, run->largest_block);
        for (std::size_t partition = 0; partition < kPartitions; ++partition) {
          Size& size = sizes_[partition];
          size.bytes += run->partition_bytes(partition);
          if (input == streamed_) continue;
          size.held_bytes += run->partition_bytes(partition);
          size.entries += run->partitions[partition].entries;
          size.opening += input < spec_.leading_inputs ? run->partitions[partition].entries : 0;
          size.words += packed_size == 0 ? run->partitions[partition].entries
                                         : run->partition_bytes(partition) / packed_size;
        }
      }
    }
    for (const Size& size : sizes_) {
      for (const auto member : {&Size::held_bytes, &Size::entries, &Size::opening, &Size::words})
        largest_.*member = std::max(largest_.*member, size.*member);
    }
  }

  std::uint64_t bytes_for_a_worker() const {
    return GroupIndex::size_for(largest_.entries, largest_.opening) + largest_.words * sizeof(std::uint64_t) +
           largest_.held_bytes + largest_streamed_block_;
  }

  void set_aside_unsorted(std::size_t input) {
    Runs sorted;
    for (const auto& run : runs_[input]) {
      if (run->is_partitioned()) {
        unsorted_.push_back({run, spec_.inputs[input].get()});
      } else {
        sorted.push_back(run);
      }
    }
    spec_.inputs[input]->replace(std::move(sorted));
  }

  /// The sorted runs take its place in the order of origins, and equal keys stay as they were.
  SLUICE_DETAIL_HOT void sort_run(Worker& worker) {
    const auto [run, shuffle] = std::move(unsorted_[worker.task]);
    RunStore& store = context_->store;
    store.pin({run});
    Reservation reservation;
    store.memory.require(reservation, run->file ? run->largest_block : 0, worker.totals);
    const std::string title = "a shuffle";
    RunBuilder builder(
        {store, *shuffle, worker, run->origin.branch, title, run->origin.task, run->origin.sequence},
        kMemoryShares * worker.allowance);
    Pages window;
    const bool is_packed = shuffle->packed_size != 0;
    visit_entries(*run, window, worker.run.stop, [&](const Entry& entry) {
      if (is_packed) return builder.add_unpacked(entry.key, entry.value);
      char* const at = builder.add(entry.key.size(), entry.value.size(), entry.group_size, entry.part_size);
      copy_padded(at, {entry.key.data(), entry.key.size() + entry.value.size()});
    });
    builder.flush();
  }

  ExchangeSpec exchange_;
  bool by_partition_ = false;
  std::optional<std::size_t> streamed_;
  std::vector<Size> sizes_;
  Size largest_;
  std::size_t largest_streamed_block_ = 0;
  /// Each task's first partition, and then the end of the last task's.
  std::vector<std::size_t> starts_;
  std::vector<Unsorted> unsorted_;
  bool sorting_ = false;
};

}  // namespace sluice::detail
