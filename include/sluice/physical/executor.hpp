#pragma once

#include "sluice/physical/round.hpp"
#include "sluice/physical/stage_run.hpp"

namespace sluice::detail {

/// Runs stages: on this machine's threads, or as the tasks of a cluster.
class Executor : public Interface {
 public:
  using RoundSource = std::function<StageRound(std::size_t component)>;

  /// Runs each component's rounds, and returns when all their stages have ended.
  virtual void run(std::size_t components, const RoundSource& next_round) = 0;
  /// Call once, after the outputs have appeared.
  virtual void commit_counters(Report& report) = 0;
};

class LocalExecutor final : public Executor {
 public:
  explicit LocalExecutor(const RunState& run) : run_(run), tallies_(run.plan.run.limits.workers) {}

  void run(std::size_t components, const RoundSource& next_round) override {
    const auto next_activities = [&](std::size_t component) {
      StageRound round = next_round(component);
      ActivityRound activities{.awaited = std::move(round.awaited), .is_last = round.is_last};
      for (Stage* stage : round.stages)
        activities.added.emplace_back(new StageRun(run_, *stage, tallies_))->after = predecessors(*stage);
      return activities;
    };
    const Limits& limits = run_.plan.run.limits;
    run_activities({components, next_activities, limits.threads, limits.workers}, run_.stop);
  }

  void commit_counters(Report& report) override {
    for (CounterTally& tally : tallies_) tally.commit(report.counters);
  }

  std::span<const CounterTally> tallies() const { return tallies_; }

 private:
  const RunState& run_;
  /// One for each slot.
  std::vector<CounterTally> tallies_;
};

}  // namespace sluice::detail
