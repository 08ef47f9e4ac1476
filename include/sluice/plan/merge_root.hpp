#pragma once

// The reduce side of a shuffle: merges each input's runs, cut at the same keys, one range to a task.

#include "sluice/plan/hot_keys.hpp"
#include "sluice/plan/planner.hpp"

namespace sluice::detail {

/// One worker's use of the merged entries.
class Reducer : public Interface {
 public:
  /// Takes one task's range of each input, and passes on all that it makes of them.
  virtual void reduce(std::span<Merger> inputs) = 0;
};
using ReducerMaker = std::function<std::unique_ptr<Reducer>(Worker& worker, Operator& next)>;

struct MergeSpec {
  std::vector<ShufflePtr> inputs;
  ReducerMaker make;
  /// Shows the keys of the leading inputs' groups, if it is set.
  KeyCodecPtr key{};
  Unit unit = Unit::entry;
  /// The tasks are cut to even out this many of the inputs. The groups of the others may be finer.
  std::size_t leading_inputs = 1;
  /// The allowances that the reducer takes.
  std::size_t appetite = 0;
  bool runs_without_rows = false;
  Condition condition{};
};

class MergeRoot : public Root {
 public:
  /// The allowances for reading runs.
  static constexpr std::size_t kAppetite = 2;

  explicit MergeRoot(MergeSpec spec) : spec_(std::move(spec)) {}

  SLUICE_DETAIL_COLD RootFacts facts() const override {
    return {nullptr, spec_.inputs, spec_.leading_inputs, spec_.runs_without_rows};
  }

  SLUICE_DETAIL_COLD void open(const StageContext& context) override {
    context_ = &context;
    for (std::size_t i = 0; i < spec_.inputs.size(); ++i) take_runs(*spec_.inputs[i], !spec_.inputs[i]->kept);
    if (!spec_.key || !context.run.config.internals.trace) return;
    std::vector<HotKey> hot = find_hot_keys(leading_runs(), *spec_.key);
    context.trace.with([&](TraceData& data) { data.stages[context.stage.index].hot_keys.swap(hot); });
  }

  SLUICE_DETAIL_COLD std::size_t plan_preparation() override {
    pass_.clear();
    for (Runs& runs : runs_) {
      std::erase(runs, nullptr);
      for (const MergeGroup& group : plan_merge_pass(runs, reading_memory(), context_->run.limits.threads)) {
        pass_.emplace_back(runs.data() + group.first, runs.data() + group.last);
      }
    }
    return pass_.size();
  }

  SLUICE_DETAIL_COLD void prepare(Worker& worker) override {
    merge_runs(pass_[worker.task], context_->store, worker, reading_memory());
  }

  SLUICE_DETAIL_COLD std::size_t plan_tasks() override {
    const Runs leading = leading_runs();
    if (leading.empty()) return spec_.runs_without_rows ? 1 : 0;
    cuts_ = choose_cuts(leading, merge_task_count(total_bytes(leading), leading.size(), context_->run),
                        context_->stage.unit);
    return cuts_.size() + 1;
  }

  std::uint64_t bytes() const override {
    std::uint64_t bytes = 0;
    for (const Runs& runs : runs_) bytes += total_bytes(runs);
    return bytes;
  }

  SLUICE_DETAIL_COLD std::unique_ptr<TaskReader> start(Worker& worker, Operator& next) override {
    return std::unique_ptr<TaskReader>(new Reader(*this, worker, spec_.make(worker, next)));
  }

  /// Each seat's runs are in a file of their own, which closes with the last of them.
  SLUICE_DETAIL_COLD std::size_t finish() override {
    if (bytes() < 16 * kMiB) return 0;
    std::vector<Runs> by_seat(context_->run.limits.threads);
    for (const Runs& runs : runs_) {
      for (const auto& run : runs) by_seat[run->seat % by_seat.size()].push_back(run);
    }
    runs_.swap(by_seat);
    return runs_.size();
  }
  SLUICE_DETAIL_COLD void release(std::size_t task) override { runs_[task].clear(); }

 protected:
  /// Adds an input, and shows it in the trace. `shuffled` counts its rows as such.
  SLUICE_DETAIL_COLD void take_runs(Shuffle& shuffle, bool shuffled) {
    const Runs& runs = runs_.emplace_back(shuffle.exchange.runs());
    if (shuffle.kept) return;
    uses_up_runs_ = true;
    shuffle.exchange.replace({});
    std::vector<EdgeTrace> edges(shuffle.writers.size());
    for (const auto& run : runs) {
      edges[run->origin.lane].rows += run->entries;
      edges[run->origin.lane].bytes += run->bytes;
    }
    context_->trace.with([&](TraceData& data) {
      for (std::size_t lane = 0; lane < edges.size(); ++lane) {
        if (!shuffle.writers[lane]->active()) continue;
        const std::size_t from = shuffle.writers[lane]->index;
        data.edges.push_back({from, context_->stage.index, edges[lane].rows, edges[lane].bytes});
        data.stages[from].rows_shuffled += shuffled ? edges[lane].rows : 0;
        data.stages[from].bytes_shuffled += shuffled ? edges[lane].bytes : 0;
      }
    });
  }

  MergeSpec spec_;
  const StageContext* context_ = nullptr;
  /// For each input.
  std::vector<Runs> runs_;

 private:
  class Reader final : public TaskReader {
   public:
    Reader(const MergeRoot& root, Worker& worker, std::unique_ptr<Reducer> reducer)
        : root_(root), worker_(worker), reducer_(std::move(reducer)), windows_(root.runs_.size()) {}

    SLUICE_DETAIL_COLD std::uint64_t read() override {
      // On a cluster a task is sent only its own range, and so has no cuts.
      const std::size_t task = root_.cuts_.empty() ? 0 : worker_.task;
      const KeyRange range{task == 0 ? nullptr : &root_.cuts_[task - 1],
                           task == root_.cuts_.size() ? nullptr : &root_.cuts_[task]};
      mergers_.clear();
      mergers_.reserve(root_.runs_.size());
      for (const Runs& runs : root_.runs_) {
        if (has_unusual_records(runs)) worker_.wait_for_turn();
        mergers_.emplace_back(runs, range, root_.reading_memory(), windows_[mergers_.size()],
                              worker_.run.stop);
      }
      reducer_->reduce(mergers_);
      if (range.last != nullptr && root_.uses_up_runs_ && worker_.has_turn())
        root_.discard_before(*range.last);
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
    const MergeRoot& root_;
    Worker& worker_;
    std::unique_ptr<Reducer> reducer_;
    std::vector<Pages> windows_;
    std::vector<Merger> mergers_;
  };

  SLUICE_DETAIL_COLD Runs leading_runs() const {
    Runs leading;
    for (std::size_t i = 0; i < std::min(spec_.leading_inputs, runs_.size()); ++i) {
      leading.insert(leading.end(), runs_[i].begin(), runs_[i].end());
    }
    return leading;
  }

  std::size_t reading_memory() const { return kAppetite * context_->allowance / runs_.size(); }

  /// For the earliest running task, once it has read up to the cut.
  SLUICE_DETAIL_COLD void discard_before(const Cut& cut) const {
    for (const Runs& runs : runs_) {
      for (std::size_t i = 0; i < runs.size(); ++i) runs[i]->discard_before(cut.reading_starts(*runs[i], i));
    }
  }

  bool uses_up_runs_ = false;
  /// The runs that each task of the current pass merges into one.
  std::vector<std::span<std::shared_ptr<Run>>> pass_;
  std::vector<Cut> cuts_;
};

/// Starts a stage with a `Kind(spec, more...)` for its root.
template <class Kind = MergeRoot, class... More>
SLUICE_DETAIL_COLD Flow start_merge(Planner& planner, Label label, MergeSpec spec, More... more) {
  std::vector<Stage*> writers;
  for (const ShufflePtr& input : spec.inputs)
    writers.insert(writers.end(), input->writers.begin(), input->writers.end());
  Port top{std::move(label), {}, MergeRoot::kAppetite + spec.appetite, spec.condition};
  const Unit unit = spec.unit;
  Flow flow =
      planner.start(std::move(top), std::unique_ptr<Root>(new Kind(std::move(spec), std::move(more)...)),
                    std::move(writers));
  flow.require_whole(unit);
  return flow;
}

}  // namespace sluice::detail
