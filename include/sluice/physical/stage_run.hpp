#pragma once

#include "sluice/physical/explain.hpp"
#include "sluice/physical/stage_worker.hpp"
#include "sluice/runtime/counter.hpp"
#include "sluice/runtime/scheduler.hpp"

namespace sluice::detail {

/// A stage as the scheduler sees it: rounds of preparation, then its tasks, then the freeing of its input.
/// The last to end also frees the run's spare pages.
class StageRun final : public Activity {
 public:
  /// There is a tally for each slot.
  StageRun(const RunState& run, Stage& stage, std::span<CounterTally> tallies)
      : run_(run),
        stage_(stage),
        context_{run.plan.run, run.plan.store, run.plan.fetchers,     run.trace,
                 stage.index,  stage.unit,     stage.operators.size()},
        tallies_(tallies) {
    may_hold_locks = stage.may_hold_locks;
    // The plan may grow while the stage runs.
    for (const ShufflePtr& input : stage.inputs)
      writers_.push_back(input->kept ? std::vector<Stage*>() : run.plan.shuffles[input->number].writers);
  }

  SLUICE_DETAIL_COLD std::size_t next_phase() override {
    while (phase_ != Phase::done) {
      const double started = thread_seconds();
      const std::size_t tasks = advance();
      update([&](StageTrace& trace) { trace.phases.push_back({.serial = thread_seconds() - started}); });
      const std::size_t first = phase_ == Phase::running ? only_task_.value_or(0) : 0;
      queue_.emplace(first, first + tasks);
      measures_waits_ = tasks > 1 && context_.run.config.internals.trace;
      if (tasks != 0) return tasks;
    }
    return 0;
  }

  SLUICE_DETAIL_COLD void work(std::size_t slot) override {
    // Its time leaves out the waits for a thread before its first worker and after its last.
    update([&](StageTrace& trace) {
      if (std::exchange(trace.state, StageTrace::State::running) == StageTrace::State::waiting)
        trace.started = context_.trace.now();
    });
    const double started = thread_seconds();
    const double blocked_before = seconds_blocked();
    const double in_tasks = take_tasks(slot);
    const double blocked = std::max(seconds_blocked() - blocked_before, 0.0);
    const auto besides = static_cast<float>(thread_seconds() - started - in_tasks);
    update([&](StageTrace& trace) {
      trace.seconds = context_.trace.now() - trace.started;
      trace.phases.back().workers.push_back(besides);
      trace.phases.back().blocked += blocked;
    });
  }

  // An executor that has the tasks run in other processes calls these two in place of the phases.
  void begin() {
    share_memory();
    update([&](StageTrace& trace) {
      trace.name = stage_name(stage_);
      for (const std::size_t i : tree_order(stage_)) {
        const Label& label = stage_.operators[i].label;
        if (label.name.empty()) continue;
        trace.steps.push_back({label.name, label.place()});
        shown_operators_.push_back(i);
      }
    });
    for (std::size_t i = 0; i < writers_.size(); ++i) {
      if (!stage_.inputs[i]->kept) trace_input(*stage_.inputs[i], writers_[i]);
    }
    Totals spilled;
    stage_.source->open(context_, spilled);
    update([&](StageTrace& trace) { add_totals(trace, spilled); });
  }

  std::size_t end() {
    phase_ = Phase::done;
    stage_.source.reset();
    stage_.inputs.clear();
    for (OperatorNode& node : stage_.operators) node.make = nullptr;
    update([&](StageTrace& trace) {
      trace.state = StageTrace::State::done;
      stage_.source_rows = trace.rows_in;
    });
    return 0;
  }

  /// Goes through all phases on this thread, with one task only, for which the source has just its own input.
  SLUICE_DETAIL_COLD void run_alone(std::size_t task) {
    only_task_ = task;
    while (next_phase() != 0) work(0);
  }

 private:
  enum class Phase : std::uint8_t { waiting, preparing, running, releasing, tidying, done };

  /// A clock that goes only while this thread sleeps.
  double seconds_blocked() const {
    return measures_waits_ ? -seconds_waiting_for_a_core() + context_.trace.now() - thread_seconds() : 0;
  }

  /// Caps each operator at its share of a worker's memory, so that none starves the others.
  void share_memory() {
    constexpr std::size_t enough_for_a_share = 16 * kMiB;
    const Limits& limits = context_.run.limits;
    std::size_t shares = 0;
    for (const OperatorNode& node : stage_.operators) shares += node.memory_shares;
    context_.allowance = context_.run.config.internals.operator_bytes;
    if (context_.allowance == 0)
      context_.allowance = std::max(limits.worker_bytes / std::max<std::size_t>(shares, 1), 64 * kKiB);
    shares -= stage_.operators[0].memory_shares;
    context_.working_bytes = limits.threads * shares * std::min(context_.allowance, enough_for_a_share);
  }

  /// Shows where an input's rows came from. Only those that are merged count as shuffled.
  void trace_input(const Shuffle& input, const std::vector<Stage*>& writers) const {
    std::vector<EdgeTrace> edges;
    for (const Stage* writer : writers) edges.push_back({writer->index, stage_.index});
    for (const auto& run : input.runs()) {
      edges[run->origin.branch].rows += run->entries;
      edges[run->origin.branch].bytes += run->bytes;
    }
    run_.trace.with([&](TraceData& data) {
      for (const EdgeTrace& edge : edges) {
        data.edges.push_back(edge);
        if (stage_.kind != Stage::Kind::merge) continue;
        data.stages[edge.from].rows_shuffled += edge.rows;
        data.stages[edge.from].bytes_shuffled += edge.bytes;
      }
    });
  }

  /// Returns the processor time that the trace has for those tasks.
  double take_tasks(std::size_t slot) {
    const CounterScope counting(tallies_[slot]);
    const StagePhase phase{run_, stage_, context_, shown_operators_, *queue_};
    StageWorker worker(phase, slot);
    if (phase_ == Phase::preparing) {
      worker.prepare(*stage_.source);
    } else if (phase_ == Phase::running) {
      worker.run_tasks(*stage_.source);
    } else if (phase_ == Phase::releasing) {
      while (const auto task = queue_->claim()) stage_.source->release(*task);
    } else {
      SparePages::all().free_down_to(0);
    }
    return worker.seconds_in_tasks();
  }

  /// Moves on one phase, and returns its number of tasks.
  SLUICE_DETAIL_COLD std::size_t advance() {
    if (phase_ == Phase::tidying) return end();
    if (phase_ == Phase::releasing) {
      phase_ = Phase::tidying;
      return only_task_ || --run_.plan.unfinished != 0 ? 0 : SparePages::all().held() / (4 * kMiB);
    }
    if (phase_ == Phase::running) {
      phase_ = Phase::releasing;
      return stage_.source->finish();
    }
    if (phase_ == Phase::waiting) begin();
    const std::size_t preparations = stage_.source->plan_preparation();
    const std::size_t tasks = preparations != 0 ? 0 : only_task_ ? 1 : stage_.source->plan_tasks();
    phase_ = preparations != 0 ? Phase::preparing : Phase::running;
    update([&](StageTrace& trace) {
      trace.prepared = context_.trace.now();
      trace.tasks = tasks;
      trace.bytes_expected = stage_.source->bytes();
    });
    return preparations + tasks;
  }

  template <class Change>
  void update(Change change) {
    context_.trace.with([&](TraceData& data) { change(data.stages[stage_.index]); });
  }

  const RunState& run_;
  Stage& stage_;
  StageContext context_;
  std::span<CounterTally> tallies_;
  /// For each input.
  std::vector<std::vector<Stage*>> writers_;
  Phase phase_ = Phase::waiting;
  bool measures_waits_ = false;
  std::vector<std::size_t> shown_operators_;
  std::optional<TaskQueue> queue_;
  std::optional<std::size_t> only_task_;
};

}  // namespace sluice::detail
