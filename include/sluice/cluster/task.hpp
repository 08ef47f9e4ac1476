#pragma once

// One task of one stage, in a process of its own on an executor.

#include "sluice/cli/watcher.hpp"
#include "sluice/cluster/kept_pieces.hpp"
#include "sluice/cluster/pieces.hpp"
#include "sluice/cluster/remote_storage.hpp"
#include "sluice/physical/execution.hpp"

namespace sluice::detail {

/// The same on every machine, as far as their clocks agree.
inline std::uint64_t wall_microseconds() {
  using std::chrono::microseconds;
  return static_cast<std::uint64_t>(
      std::chrono::duration_cast<microseconds>(std::chrono::system_clock::now().time_since_epoch()).count());
}

/// The coordinator and each task plan the job for themselves. This differs, as a rule, if they built other
/// jobs.
inline std::uint64_t job_fingerprint(const Execution& execution) {
  return hash_words(execution.fingerprint(), ClusterCounters::all().states.size());
}

/// One of a program's runs, as a process takes part in it.
struct ClusterRun {
  Link& link;
  std::uint64_t number;
  Execution& execution;
  RemoteStorage& storage;
  /// Null unless it is a run of `count`, `one` or `collect`.
  CollectedRows* results;
};

/// What Spark tells a task, and then the orders of Coordinator::orders_for.
struct Assignment {
  explicit Assignment(Link& link) {
    Fields fields = link.ask(Request::assignment);
    task = fields.number();
    for (std::optional<Boundary>& end : ends) {
      if (fields.number() != 0) end = Boundary{std::string(fields.bytes()), fields.number(), fields.number()};
    }
    Fields orders(fields.bytes());
    run = orders.number();
    fingerprint = orders.number();
    stage = orders.number();
    for (std::uint64_t left = orders.number(); left != 0; --left) decisions.push_back(orders.number());
    surveying = orders.number() != 0;
    while (!orders.done()) surveys.emplace_back(orders.bytes());
  }

  TaskRange range() const { return {ends[0] ? &*ends[0] : nullptr, ends[1] ? &*ends[1] : nullptr}; }

  std::size_t task = 0;
  std::array<std::optional<Boundary>, 2> ends;
  std::uint64_t run = 0;
  std::uint64_t fingerprint = 0;
  std::size_t stage = 0;
  std::vector<std::uint64_t> decisions;
  bool surveying = false;
  std::vector<std::string> surveys;
};

class ClusterTask final : public Worker {
 public:
  /// The execution replays the assignment's decisions.
  explicit ClusterTask(const ClusterRun& part)
      : Worker(part.execution.state().plan.run),
        link_(part.link),
        run_number_(part.number),
        execution_(part.execution),
        storage_(part.storage),
        results_(part.results),
        plan_(execution_.state().plan) {
    allowance = run.limits.worker_bytes;
  }

  void wait_for_turn() override {}

  /// Coordinator::take_result reads the result.
  void perform(const Assignment& assignment) {
    task = assignment.task;
    if (assignment.run != run_number_ || assignment.fingerprint != job_fingerprint(execution_)) {
      fail(
          {"a task has built a different job from the driver's; what a program builds may depend only on its "
           "arguments and its side files"});
    }
    while (plan_.scheduled.size() <= assignment.stage && !execution_.next_round(0).is_last) {
    }
    Stage& stage = *plan_.scheduled.at(assignment.stage);
    if (assignment.surveying) {
      result_.bytes(stage.scan->survey(*this));
    } else {
      if (!assignment.surveys.empty()) stage.scan->accept_surveys(assignment.surveys);
      execution_.guard([&] { run_stage(stage, assignment.range()); });
    }
    link_.ask(Request::result, Message().number(digest_).bytes(result_.view()));
  }

 private:
  void run_stage(Stage& stage, TaskRange range) {
    const std::uint64_t started = wall_microseconds();
    const RunState& state = execution_.state();
    load_pieces(stage, range);
    CounterTally tally;
    for (const std::size_t earlier : predecessors(stage)) {
      Stage& table = *plan_.scheduled[earlier];
      if (table.kind == Stage::Kind::build_table) StageRun(state, table, {&tally, 1}).run_alone(0);
    }
    StageRun(state, stage, {&tally, 1}).run_alone(task);
    state.stop.check();
    if (stage.has_one_task) {
      storage_.begin_finishing();
      for (const auto& finisher : plan_.finishers) finisher(totals);
      totals.bytes_written -= storage_.bytes_thrown_away();
    }
    for (const PlannedShuffle& planned : plan_.shuffles) {
      if (const ShufflePtr shuffle = planned.shuffle.lock()) send_runs(*shuffle);
    }
    result_.number(UINT64_MAX).bytes(storage_.written_files());
    if (results_ != nullptr) report_results();
    report_counters(tally);
    state.trace.with([&](TraceData& data) { report_figures(data.stages[stage.index]); });
    result_.number(started).number(wall_microseconds()).number(process_memory("VmHWM:"));
  }

  /// Those for the stage's own source are cut to the range, and those for tables come whole.
  SLUICE_DETAIL_COLD void load_pieces(const Stage& stage, TaskRange range) {
    PieceLoader loader(plan_.store, *this);
    for (Fields piece = link_.ask(Request::next_piece); !piece.done();
         piece = link_.ask(Request::next_piece)) {
      const ShufflePtr shuffle = shuffle_numbered(piece.number(), stage);
      if (!shuffle) fail({"a piece from Spark's shuffle is damaged: it is for no step"});
      const bool is_own = std::find(stage.inputs.begin(), stage.inputs.end(), shuffle) != stage.inputs.end();
      loader.add(piece, *shuffle, is_own ? range : TaskRange{});
    }
    loader.flush();
  }

  /// One of this run's, or a cache of an earlier run that the stage reads. Null for any other.
  SLUICE_DETAIL_COLD ShufflePtr shuffle_numbered(std::uint64_t number, const Stage& stage) const {
    for (const ShufflePtr& input : stage.inputs) {
      if (input->number == number) return input;
    }
    const std::uint64_t own = number - program_wide(run_number_, 0);
    return own < plan_.shuffles.size() ? plan_.shuffles[own].shuffle.lock() : nullptr;
  }

  SLUICE_DETAIL_COLD void send_runs(Shuffle& shuffle) {
    const Runs runs = shuffle.runs();
    shuffle.replace({});
    plan_.store.pin(runs);
    for (std::size_t first = 0, last = 0; first < runs.size(); first = last) {
      Runs branch;
      for (; last < runs.size() && runs[last]->origin.branch == runs[first]->origin.branch; ++last)
        branch.push_back(runs[last]);
      send_branch(shuffle.number, branch);
    }
  }

  SLUICE_DETAIL_COLD void send_branch(std::size_t shuffle, Runs& runs) {
    const std::size_t memory = allowance / 2;
    for (std::vector<MergeGroup> pass; !(pass = plan_merge_pass(runs, memory, 1)).empty();
         std::erase(runs, nullptr)) {
      for (const MergeGroup& group : pass) {
        merge_runs({runs.data() + group.first, runs.data() + group.last}, plan_.store, *this, memory);
      }
    }
    const std::uint64_t branch = runs[0]->origin.branch;
    Pages windows;
    Merger merger(runs, {}, memory, windows, run.stop);
    PieceWriter writer(link_, program_wide(run_number_, shuffle), {branch, task});
    SortedRun outline;
    // Enough samples for the tasks that these bytes alone will make.
    writer.send(merger, std::min<std::uint64_t>(total_bytes(runs), run.target.task_bytes) / 64 + 1, outline);
    digest_ = hash_words(digest_, writer.digest());
    result_.number(shuffle)
        .number(branch)
        .number(outline.entries)
        .number(outline.plain_bytes)
        .bytes(outline.mark_keys);
    result_.bytes({reinterpret_cast<const char*>(outline.marks.data()), outline.marks.size() * sizeof(Mark)});
  }

  SLUICE_DETAIL_COLD void report_results() {
    result_.number(static_cast<std::uint64_t>(results_->count)).number(results_->encoded.size());
    for (const auto& [place, rows] : results_->encoded) result_.number(place.first).bytes(rows);
  }

  SLUICE_DETAIL_COLD void report_counters(CounterTally& tally) {
    const auto& states = ClusterCounters::all().states;
    for (const auto& state : states) state->committed = 0;
    std::map<std::string, std::int64_t> by_name;
    tally.commit(by_name);
    for (const auto& state : states) result_.number(static_cast<std::uint64_t>(state->committed));
    result_.number(by_name.size());
    for (const auto& [name, amount] : by_name) result_.bytes(name).number(static_cast<std::uint64_t>(amount));
  }

  SLUICE_DETAIL_COLD void report_figures(const StageTrace& stage) {
    for_each_total(
        [&](const char* /*name*/, auto member) { result_.number(stage.*member + totals.*member); });
    for (const StepTrace& step : stage.steps) result_.number(step.rows_out);
    result_.number(stage.merge_passes).number(stage.bytes_in).number(stage.rows_in);
  }

  Link& link_;
  std::uint64_t run_number_;
  Execution& execution_;
  RemoteStorage& storage_;
  CollectedRows* results_;
  PhysicalPlan& plan_;
  Message result_;
  std::uint64_t digest_ = 0;
};

}  // namespace sluice::detail
