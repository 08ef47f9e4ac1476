#pragma once

// The reduce side of a shuffle: merges each input's runs, cut at the same keys, one range to a task.

#include "sluice/operators/hot_keys.hpp"
#include "sluice/operators/stage_source.hpp"
#include "sluice/sort/shuffle.hpp"

namespace sluice::detail {

/// One worker's use of the merged entries.
class Reducer : public Interface {
 public:
  /// Takes one task's range of each input, and passes on all that it makes of them.
  virtual void reduce(std::span<Merger> inputs) = 0;
};
/// The caller owns what it makes.
using ReducerFactory = std::function<Reducer*(const OperatorContext& context)>;

struct MergeSpec {
  std::vector<ShufflePtr> inputs;
  ReducerFactory make{};
  /// Shows the keys of the leading inputs' groups, if it is set.
  KeyCodecPtr key{};
  /// What no two tasks may share.
  Unit unit = Unit::entry;
  /// So many of the inputs make the groups. The others only add to those.
  std::size_t leading_inputs = 1;
  /// The reducer's own.
  std::size_t memory_shares = 0;
  bool runs_without_rows = false;
};

class ShuffleRead : public StageSource {
 public:
  /// For the windows onto runs on disk.
  static constexpr std::size_t kMemoryShares = 2;

  explicit ShuffleRead(MergeSpec spec) : spec_(std::move(spec)) {}

  /// Runs that are being read cannot move to disk, so it first leaves room for the stage's operators.
  void open(const StageContext& context, Totals& totals) override {
    take_runs(context);
    const std::size_t threads = context.run.limits.threads;
    window_memory_ = kMemoryShares * context.allowance;
    context.store.memory.make_room(context.working_bytes + threads * worker_bytes(), totals);
    // Hash tables and caches may hold the rest of the pool. With smaller windows there are more passes.
    if (const std::size_t free = context.store.memory.available() / threads; free < worker_bytes())
      window_memory_ = std::min(window_memory_, std::max(free, kLeastWindowMemory));
    for (const Runs& runs : runs_) context.store.pin(runs);
    report_hot_keys(find_hot_keys);
  }

  SLUICE_DETAIL_COLD std::size_t plan_preparation() override {
    pass_.clear();
    for (Runs& runs : runs_) {
      std::erase(runs, nullptr);
      for (const MergeGroup& group : plan_merge_pass(runs, reading_memory(), context_->run.limits.threads)) {
        pass_.emplace_back(runs.data() + group.first, runs.data() + group.last);
      }
    }
    if (!pass_.empty())
      context_->trace.with([&](TraceData& data) { ++data.stages[context_->index].merge_passes; });
    return pass_.size();
  }

  SLUICE_DETAIL_COLD void prepare(Worker& worker) override {
    merge_runs(pass_[worker.task], context_->store, worker, reading_memory());
  }

  SLUICE_DETAIL_COLD std::size_t plan_tasks() override {
    if (runs_of_first(spec_.leading_inputs).empty()) return spec_.runs_without_rows ? 1 : 0;
    // Large records that pass through many steps leave room for only one worker.
    if (context_->run.limits.threads * worker_bytes() > context_->store.memory.capacity()) return 1;
    const Runs all = runs_of_first(runs_.size());
    cuts_ = choose_cuts(all, merge_task_count(total_bytes(all), all.size(), context_->run), context_->unit);
    return cuts_.size() + 1;
  }

  std::uint64_t bytes() const override {
    std::uint64_t bytes = 0;
    for (const Runs& runs : runs_) bytes += total_bytes(runs);
    return bytes;
  }

  SLUICE_DETAIL_COLD std::unique_ptr<TaskReader> start(Worker& worker, Operator& next) override {
    return std::unique_ptr<TaskReader>(
        new Reader(*this, worker, std::unique_ptr<Reducer>(spec_.make({worker, context_->store, next, 0}))));
  }

  /// Each slot's runs are in a file of their own, which closes with the last of them.
  SLUICE_DETAIL_COLD std::size_t finish() override {
    if (bytes() < 16 * kMiB) return 0;
    std::vector<Runs> by_slot(context_->run.limits.threads);
    for (const Runs& runs : runs_) {
      for (const auto& run : runs) by_slot[run->slot % by_slot.size()].push_back(run);
    }
    runs_.swap(by_slot);
    return runs_.size();
  }
  SLUICE_DETAIL_COLD void release(std::size_t task) override { runs_[task].clear(); }

 protected:
  void take_runs(const StageContext& context) {
    context_ = &context;
    for (const ShufflePtr& input : spec_.inputs) {
      runs_.push_back(input->runs());
      if (input->kept) continue;
      uses_up_runs_ = true;
      input->replace({});
    }
  }

  SLUICE_DETAIL_COLD Runs runs_of_first(std::size_t inputs) const {
    Runs found;
    for (std::size_t i = 0; i < std::min(inputs, runs_.size()); ++i)
      found.insert(found.end(), runs_[i].begin(), runs_[i].end());
    return found;
  }

  void report_hot_keys(std::vector<HotKey> (*find)(const Runs&, const KeyCodec&)) const {
    if (!spec_.key || !context_->run.config.internals.trace) return;
    std::vector<HotKey> hot = find(runs_of_first(spec_.leading_inputs), *spec_.key);
    context_->trace.with([&](TraceData& data) { data.stages[context_->index].hot_keys.swap(hot); });
  }

  MergeSpec spec_;
  const StageContext* context_ = nullptr;
  /// For each input.
  std::vector<Runs> runs_;

 private:
  static constexpr std::size_t kLeastWindowMemory = 2 * kMiB;

  class Reader final : public TaskReader {
   public:
    Reader(const ShuffleRead& source, Worker& worker, std::unique_ptr<Reducer> reducer)
        : source_(source),
          worker_(worker),
          reducer_(std::move(reducer)),
          windows_(source.runs_.size()),
          pin_(source.worker_bytes()) {
      source.context_->store.memory.require(reservation_, source.worker_bytes(), worker.totals);
    }

    SLUICE_DETAIL_COLD std::uint64_t read() override {
      // On a cluster a task is sent only its own range, and so has no cuts.
      const std::size_t task = source_.cuts_.empty() ? 0 : worker_.task;
      const KeyRange range{task == 0 ? nullptr : &source_.cuts_[task - 1],
                           task == source_.cuts_.size() ? nullptr : &source_.cuts_[task]};
      mergers_.clear();
      mergers_.reserve(source_.runs_.size());
      for (const Runs& runs : source_.runs_) {
        if (has_unusual_records(runs)) worker_.wait_for_turn();
        mergers_.emplace_back(runs, range, source_.reading_memory(), windows_[mergers_.size()],
                              worker_.run.stop);
      }
      reducer_->reduce(mergers_);
      if (range.last != nullptr && source_.uses_up_runs_ && worker_.has_turn())
        source_.discard_before(*range.last);
      const std::uint64_t bytes = bytes_under_way();
      mergers_.clear();
      return bytes;
    }

    SLUICE_DETAIL_COLD std::uint64_t bytes_under_way() const override {
      std::uint64_t bytes = 0;
      for (const Merger& merger : mergers_) bytes += merger.bytes_read();
      return bytes;
    }

   private:
    const ShuffleRead& source_;
    Worker& worker_;
    std::unique_ptr<Reducer> reducer_;
    Reservation reservation_;
    std::vector<Pages> windows_;
    PinIfLarge pin_;
    std::vector<Merger> mergers_;
  };

  std::size_t reading_memory() const { return window_memory_ / runs_.size(); }

  /// The most that one worker holds in its windows, and in the copies of large records that operators make.
  std::size_t worker_bytes() const {
    std::size_t bytes = 0;
    for (const Runs& runs : runs_) {
      std::size_t largest = 0;
      for (const auto& run : runs) largest = std::max(largest, run->largest_block);
      bytes += window_bytes(runs, reading_memory()) +
               (largest > 4 * kBlockBytes ? context_->operators * largest : 0);
    }
    return bytes;
  }

  /// For the earliest running task, once it has read up to the cut.
  SLUICE_DETAIL_COLD void discard_before(const Cut& cut) const {
    for (const Runs& runs : runs_) {
      for (std::size_t i = 0; i < runs.size(); ++i) runs[i]->discard_before(cut.reading_starts(*runs[i], i));
    }
  }

  /// For each worker.
  std::size_t window_memory_ = 0;
  bool uses_up_runs_ = false;
  /// The runs that each task of the current pass merges into one.
  std::vector<std::span<std::shared_ptr<SortedRun>>> pass_;
  std::vector<Cut> cuts_;
};

}  // namespace sluice::detail
