#pragma once

#include "sluice/plan/explain.hpp"
#include "sluice/plan/planner.hpp"
#include "sluice/plan/stage_worker.hpp"
#include "sluice/runtime/counter.hpp"
#include "sluice/runtime/scheduler.hpp"

namespace sluice::detail {

/// What each operator of a stage may hold, so that together they keep to a worker's share of the budget.
SLUICE_DETAIL_COLD inline std::size_t allowance_for(const std::vector<const Port*>& ports,
                                                    const RunContext& run) {
  if (run.config.internals.operator_bytes != 0) return run.config.internals.operator_bytes;
  std::size_t appetite = 0;
  for (const Port* port : ports) appetite += port->appetite;
  return std::max(run.limits.worker_bytes / std::max<std::size_t>(appetite, 1), 64 * kKiB);
}

/// A stage as the scheduler sees it: rounds of preparation, then its tasks, then the freeing of its input.
class StageRun final : public Activity {
 public:
  /// There is a tally for each seat.
  StageRun(Plan& plan, Stage& stage, Trace& trace, std::span<CounterTally> tallies)
      : stage_(stage), context_{plan.run, plan.store, trace, stage, 0}, tallies_(tallies) {
    for (const Stage* earlier : stage.after) after.push_back(earlier->index);
  }

  SLUICE_DETAIL_COLD std::size_t next_phase() override {
    while (phase_ != Phase::done) {
      const std::size_t tasks = advance();
      const std::size_t first = phase_ == Phase::running ? only_task_.value_or(0) : 0;
      queue_.emplace(first, first + tasks);
      if (tasks != 0) return tasks;
    }
    return 0;
  }

  SLUICE_DETAIL_COLD void work(std::size_t seat) override {
    // Its time leaves out the waits for a thread before its first worker and after its last.
    update([&](StageTrace& trace) {
      if (std::exchange(trace.state, StageTrace::State::running) == StageTrace::State::waiting)
        trace.started = context_.trace.now();
    });
    take_tasks(seat);
    update([&](StageTrace& trace) { trace.seconds = context_.trace.now() - trace.started; });
  }

  // An executor that has the tasks run in other processes calls these two in place of the phases.
  SLUICE_DETAIL_COLD void begin() {
    ports_ = active_ports(stage_);
    context_.allowance = allowance_for(ports_, context_.run);
    update([&](StageTrace& trace) {
      trace.name = stage_name(stage_);
      for (const Port* port : ports_) {
        if (!port->label.name.empty()) trace.steps.push_back({port->label.name, port->label.place()});
      }
    });
    stage_.root->open(context_);
  }

  SLUICE_DETAIL_COLD std::size_t end() {
    phase_ = Phase::done;
    stage_.root.reset();
    for (const auto& port : stage_.ports) port->make = nullptr;
    update([](StageTrace& trace) { trace.state = StageTrace::State::done; });
    return 0;
  }

  /// Goes through all phases on this thread, with one task only, for which the root has just its own input.
  SLUICE_DETAIL_COLD void run_alone(std::size_t task) {
    only_task_ = task;
    while (next_phase() != 0) work(0);
  }

 private:
  enum class Phase : std::uint8_t { waiting, preparing, running, releasing, done };

  SLUICE_DETAIL_COLD void take_tasks(std::size_t seat) {
    const CounterScope counting(tallies_[seat]);
    StageWorker worker(context_, ports_, *queue_, seat);
    if (phase_ == Phase::preparing) return worker.prepare(*stage_.root);
    if (phase_ == Phase::running) return worker.run_tasks(*stage_.root);
    while (const auto task = queue_->claim()) stage_.root->release(*task);
  }

  /// Moves on one phase, and returns its number of tasks.
  SLUICE_DETAIL_COLD std::size_t advance() {
    if (phase_ == Phase::releasing || !stage_.active()) return end();
    if (phase_ == Phase::running) {
      phase_ = Phase::releasing;
      return stage_.root->finish();
    }
    if (phase_ == Phase::waiting) begin();
    const std::size_t preparations = stage_.root->plan_preparation();
    const std::size_t tasks = preparations != 0 ? 0 : only_task_ ? 1 : stage_.root->plan_tasks();
    phase_ = preparations != 0 ? Phase::preparing : Phase::running;
    update([&](StageTrace& trace) {
      trace.merge_passes += preparations != 0 ? 1 : 0;
      trace.prepared = context_.trace.now();
      trace.tasks = tasks;
      trace.bytes_expected = stage_.root->bytes();
    });
    return preparations + tasks;
  }

  template <class Change>
  void update(Change change) {
    context_.trace.with([&](TraceData& data) { change(data.stages[stage_.index]); });
  }

  Stage& stage_;
  StageContext context_;
  std::span<CounterTally> tallies_;
  Phase phase_ = Phase::waiting;
  std::vector<const Port*> ports_;
  std::optional<TaskQueue> queue_;
  std::optional<std::size_t> only_task_;
};

}  // namespace sluice::detail
