#pragma once

// One run, from the pipelines to the commit.

#include "sluice/logical/build_plan.hpp"
#include "sluice/optimizer/optimizer.hpp"
#include "sluice/physical/executor.hpp"
#include "sluice/physical/planner.hpp"
#include "sluice/physical/program_scope.hpp"
#include "sluice/runtime/limits.hpp"

namespace sluice::detail {

inline std::vector<NodePtr> nodes_of(const std::vector<Job>& jobs) {
  std::vector<NodePtr> nodes;
  nodes.reserve(jobs.size());
  for (const Job& job : jobs) nodes.push_back(Access::node(job));
  return nodes;
}

/// Each step of a stage calls the next, so a chain of them must fit a thread's stack.
inline void refuse_long_chains(const LogicalPlan& plan) {
  constexpr std::size_t most_steps = 16'000;
  std::vector<std::size_t> lengths(plan.size());
  for (NodeId id = 0; id < plan.size(); ++id) {
    const LogicalNode& node = plan[id];
    if (node.kind == NodeKind::cache || node.kind == NodeKind::limit || node.kind == NodeKind::group)
      continue;
    for (const NodeId input : node.inputs) lengths[id] = std::max(lengths[id], lengths[input] + 1);
    if (lengths[id] <= most_steps) continue;
    fail({node.label.title(), " comes after the limit of ", most_steps,
          " steps in a row; put a cache() between them, or do more in each step"});
  }
}

inline const CheckpointSpec* checkpoint_of(const LogicalNode& node) {
  return node.kind == NodeKind::cache ? node.as<CacheSpec>().checkpoint.get() : nullptr;
}

inline const CheckpointSpec* first_checkpoint(const LogicalPlan& plan) {
  for (const LogicalNode& node : plan.nodes) {
    if (const CheckpointSpec* checkpoint = checkpoint_of(node)) return checkpoint;
  }
  return nullptr;
}

struct ExecutionOptions {
  /// No row will be read and no output touched.
  bool explaining = false;
  /// Stands in for the local disk.
  Storage* storage = nullptr;
  ExecutionTarget target{};
  Decisions decisions{};
};

class Execution {
 public:
  /// Optimizes the plan, lists the inputs and refuses outputs that could not be committed.
  Execution(const std::vector<NodePtr>& sinks, const Config& config, ExecutionOptions options = {})
      : Execution(build_plan(sinks), config, std::move(options)) {}

  Execution(LogicalPlan logical, const Config& config, ExecutionOptions options)
      : config_(ProgramScope::complete(config)),
        trace_(config.internals.trace ? config.internals.trace : std::make_shared<Trace>()),
        relay_(config_.stop, RaiseStop{stop_}),
        limits_(plan_limits(config_, options.target)),
        spare_pages_(limits_.spare_bytes),
        storage_(make_local_storage({config_.temp_dir, config_.overwrite, config_.sync,
                                     config_.internals.file_system, machine_memory(), limits_.memory},
                                    stop_)),
        context_{config_, limits_, options.storage != nullptr ? *options.storage : *storage_, stop_,
                 options.target},
        decisions_(std::move(options.decisions)),
        plan_(context_),
        state_{plan_, *trace_, stop_, failures_} {
    context_.memory = &plan_.store.memory;
    if (options.storage == nullptr && is_building_for_cluster()) {
      fail(
          {"stream() and run() cannot be used while a job is being built for a cluster, since every task "
           "builds it "
           "again, and nothing can be run before run_main; write those rows with a job of their own"});
    }
    refuse_long_chains(logical);
    if (const CheckpointSpec* checkpoint = first_checkpoint(logical);
        checkpoint != nullptr && !options.explaining)
      checkpoint->resolve(logical, plan_);
    logical = optimize(std::move(logical), config_, options.target, &context_.storage);
    rewrites_.swap(logical.rewrites);
    logical_size_ = logical.size();
    planner_.emplace(std::move(logical), plan_, decisions_, options.explaining);
    awaited_.resize(plan_.unfinished = planner_->components());
    trace_->with([&](TraceData& data) { data = {limits_.threads, limits_.memory, {}, {}, {}}; });
  }

  const RunState& state() const { return state_; }
  const Decisions& decisions() const { return decisions_; }

  /// Differs, as a rule, for another job or other inputs. Ask before any stage has run.
  std::uint64_t fingerprint() const {
    std::uint64_t hash = logical_size_;
    for (const auto& stage : plan_.stages) hash = hash_words(hash, stage->scan->tasks());
    return hash;
  }

  /// As Planner::next_round.
  StageRound next_round(std::size_t component) {
    StageRound round = planner_->next_round(component);
    plan_.unfinished += round.stages.size();
    plan_.unfinished -= round.is_last ? 1 : 0;
    trace_->with([&](TraceData& data) {
      data.stages.resize(plan_.scheduled.size());
      for (const Stage* stage : round.stages) {
        data.stages[stage->index].round = rounds_;
        data.stages[stage->index].after = predecessors(*stage);
      }
      if (round.stages.empty()) return;
      for (const std::size_t index : std::exchange(awaited_[component], round.awaited))
        data.stages[index].awaited_by = rounds_;
      ++rounds_;
    });
    return round;
  }

  std::string explain() {
    for (std::size_t component = 0; component < awaited_.size(); ++component) {
      while (!next_round(component).is_last) {
      }
    }
    return plan_text(plan_, rewrites_);
  }

  Report run(Executor& executor) {
    guard([&] {
      executor.run(awaited_.size(), [this](std::size_t component) { return next_round(component); });
      stop_.check();
    });
    return commit(executor);
  }

  /// Calls something that runs stages. If a step has failed it throws that step's exception, since what has
  /// come this far may only be the stop that followed.
  void guard(const std::function<void()>& action) const {
    try {
      action();
    } catch (...) {
      const Failure failure = failures_.first();
      if (!failure.error) throw;
      if (config_.internals.failure) *config_.internals.failure = failure;
      std::rethrow_exception(failure.error);
    }
  }

 private:
  struct RaiseStop {
    StopFlag& stop;
    void operator()() const { stop.raise(); }
  };

  Report commit(Executor& executor) {
    Report report;
    report.counters = plan_.counters;
    for (const auto& finisher : plan_.finishers) finisher(report);
    stop_.check();
    context_.storage.commit();
    for (const auto& action : plan_.after_commit) action();
    add_totals(report, plan_.totals);
    trace_->with([&](const TraceData& data) {
      for (const StageTrace& stage : data.stages) {
        add_totals(report, stage);
        report.stages.push_back(stage);
      }
    });
    report.plan = plan_text(plan_, rewrites_);
    report.threads = limits_.threads;
    report.memory = limits_.memory;
    report.seconds = trace_->now();
    executor.commit_counters(report);
    return report;
  }

  NoSuspension of_the_caller_;
  Config config_;
  std::shared_ptr<Trace> trace_;
  StopFlag stop_;
  std::stop_callback<RaiseStop> relay_;
  Limits limits_;
  SparePages::Allowance spare_pages_;
  std::unique_ptr<Storage> storage_;
  RunContext context_;
  FailureLog failures_;
  Decisions decisions_;
  std::vector<Rewrite> rewrites_;
  std::size_t logical_size_ = 0;
  PhysicalPlan plan_;
  RunState state_;
  std::optional<Planner> planner_;
  /// For the trace: the rounds so far, and what the last of each component awaited.
  std::size_t rounds_ = 0;
  std::vector<std::vector<std::size_t>> awaited_;
};

/// Has a cluster run what `count`, `one` and `collect` ask for, while a program builds its jobs for one.
class ResultRunner : public Interface {
 public:
  static ResultRunner*& current() {
    static ResultRunner* runner = nullptr;
    return runner;
  }

  /// Fills the results of `spec`, which is the sink's.
  virtual void collect(const NodePtr& sink, const CollectSpec& spec, const Config& config) = 0;
};

/// Runs the sinks on this machine's threads.
inline Report run_here(const std::vector<NodePtr>& sinks, const Config& config) {
  Execution execution(sinks, config);
  LocalExecutor executor(execution.state());
  Report report = execution.run(executor);
  ProgramScope::note(report);
  return report;
}

}  // namespace sluice::detail
