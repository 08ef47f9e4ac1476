#pragma once

#include "sluice/physical/stage.hpp"

namespace sluice::detail {

/// What the planner asks of an executor at one time.
struct StageRound {
  /// To be started, each once those that it waits for have ended. They come in the order of their indexes.
  std::vector<Stage*> stages{};
  /// The indexes of the stages that must end before the next round can be planned.
  std::vector<std::size_t> awaited{};
  bool is_last = false;
};

/// The open stages among these and all that they wait for, each after its predecessors.
inline std::vector<std::size_t> with_predecessors(const PhysicalPlan& plan,
                                                  const std::vector<std::size_t>& serials) {
  std::vector<std::size_t> order = dependency_order(serials, [&](std::size_t serial) {
    std::vector<std::size_t> earlier;
    for (const Stage* stage : plan.stages[serial]->after) {
      if (stage->is_open()) earlier.push_back(stage->serial);
    }
    return earlier;
  });
  std::erase_if(order, [&](std::size_t serial) { return !plan.stages[serial]->is_open(); });
  return order;
}

/// The open stages among these that are not held back, and wait for none that is. `is_held` has a flag for
/// each serial.
inline std::vector<std::size_t> free_to_start(const PhysicalPlan& plan,
                                              const std::vector<std::size_t>& serials, std::string is_held) {
  std::vector<std::size_t> free;
  for (const std::size_t serial : with_predecessors(plan, serials)) {
    for (const Stage* earlier : plan.stages[serial]->after) {
      if (earlier->is_open() && is_held[earlier->serial] != 0) is_held[serial] = 1;
    }
    if (is_held[serial] == 0) free.push_back(serial);
  }
  return free;
}

/// Closes those stages and their predecessors, and gives them their indexes.
inline void add_to_round(PhysicalPlan& plan, const std::vector<std::size_t>& serials, StageRound& round) {
  for (const std::size_t serial : with_predecessors(plan, serials)) {
    Stage& stage = *plan.stages[serial];
    for (const Stage* earlier : stage.after) stage.may_wait_outside |= earlier->may_wait_outside;
    stage.index = plan.scheduled.size();
    plan.scheduled.push_back(&stage);
    round.stages.push_back(&stage);
  }
}

}  // namespace sluice::detail
