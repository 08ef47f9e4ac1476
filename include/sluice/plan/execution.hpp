#pragma once

// One run, from the logical plan to the commit.

#include "sluice/plan/program_scope.hpp"
#include "sluice/plan/stage_run.hpp"
#include "sluice/runtime/limits.hpp"

namespace sluice::detail {

SLUICE_DETAIL_COLD inline std::vector<NodePtr> nodes_of(const std::vector<Job>& jobs) {
  std::vector<NodePtr> nodes;
  nodes.reserve(jobs.size());
  for (const Job& job : jobs) nodes.push_back(Access::node(job));
  return nodes;
}

class Execution {
 public:
  /// Plans, which lists the inputs and refuses outputs that could not be committed. `cluster` stands in for
  /// the local disk.
  SLUICE_DETAIL_COLD Execution(const std::vector<NodePtr>& sinks, const Config& config, bool explaining,
                               Storage* cluster = nullptr)
      : config_(ProgramScope::complete(config)),
        trace_(config.internals.trace ? config.internals.trace : std::make_shared<Trace>()),
        relay_(config_.stop, RaiseStop{stop_}),
        storage_(make_local_storage({config_.temp_dir, config_.overwrite, config_.sync,
                                     config_.internals.file_system, machine_memory()},
                                    stop_)),
        context_{config_, limits_, cluster != nullptr ? *cluster : *storage_, stop_} {
    if (cluster == nullptr && is_building_for_cluster()) {
      fail(
          {"collect(), count(), one(), stream() and run() cannot be used while a job is being built for a "
           "cluster, since every task builds it again; write those rows with a job of their own"});
    }
    Uses uses(sinks, config_);
    limits_ = plan_limits(config_, uses.may_broadcast());
    Planner(plan_.emplace(context_), uses, explaining).lower_all(sinks);
  }

  std::string explain() const { return plan_text(*plan_); }
  Trace& trace() const { return *trace_; }

  /// Runs every stage on this machine's threads.
  SLUICE_DETAIL_COLD Report run() {
    begin();
    std::vector<CounterTally> tallies(limits_.threads);
    std::vector<std::unique_ptr<Activity>> stages;
    std::vector<Activity*> graph;
    for (const auto& stage : plan_->stages) {
      graph.push_back(stages.emplace_back(new StageRun(*plan_, *stage, *trace_, tallies)).get());
    }
    run_activities(graph, limits_.threads, stop_);
    return commit(tallies);
  }

  // Another executor runs the stages of the plan between these two calls.
  SLUICE_DETAIL_COLD Plan& begin() {
    trace_->with([&](TraceData& data) {
      data = {limits_.threads, limits_.memory, std::vector<StageTrace>(plan_->stages.size()), {}, {}};
    });
    return *plan_;
  }
  SLUICE_DETAIL_COLD Report commit(std::span<CounterTally> tallies) {
    Report report;
    for (const auto& finisher : plan_->finishers) finisher(report);
    stop_.check();
    context_.storage.commit();
    for (const auto& action : plan_->after_commit) action();
    for (CounterTally& tally : tallies) tally.commit(report.counters);
    trace_->with([&](TraceData& data) { summarize(data, report); });
    return report;
  }

 private:
  struct RaiseStop {
    StopFlag& stop;
    void operator()() const { stop.raise(); }
  };

  /// Also drops from the trace the stages that were switched off.
  SLUICE_DETAIL_COLD void summarize(TraceData& data, Report& report) const {
    const std::vector<std::size_t> numbers = stage_numbers(*plan_);
    std::vector<StageTrace> active;
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      if (!plan_->stages[i]->active()) continue;
      add_totals(report, data.stages[i]);
      report.stages.push_back(data.stages[i]);
      active.push_back(std::move(data.stages[i]));
    }
    data.stages.swap(active);
    for (TaskTrace& task : data.tasks) task.stage = numbers[task.stage];
    for (EdgeTrace& edge : data.edges) edge = {numbers[edge.from], numbers[edge.to], edge.rows, edge.bytes};
    report.plan = explain();
    report.threads = limits_.threads;
    report.memory = limits_.memory;
    report.seconds = trace_->now();
  }

  Config config_;
  std::shared_ptr<Trace> trace_;
  StopFlag stop_;
  std::stop_callback<RaiseStop> relay_;
  Limits limits_;
  std::unique_ptr<Storage> storage_;
  RunContext context_;
  std::optional<Plan> plan_;
};

}  // namespace sluice::detail
