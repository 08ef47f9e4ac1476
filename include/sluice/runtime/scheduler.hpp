#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "sluice/base/interface.hpp"
#include "sluice/base/stop_flag.hpp"

namespace sluice::detail {

/// A vertex of the graph that the scheduler runs: a series of phases, each done by several workers at once.
class Activity : public Interface {
 public:
  /// Sets up the next phase, and returns how many workers it could keep busy, or 0 when there are no more.
  virtual std::size_t next_phase() = 0;
  /// One worker's part of the phase. `slot` stands for its share of the memory, and no other worker has it
  /// meanwhile.
  virtual void work(std::size_t slot) = 0;

  /// The activities that must end before this one starts, by index. They count from 0 as they are planned.
  std::vector<std::size_t> after;
  /// Its workers may wait while they hold a user's lock, so they keep their cores.
  bool may_hold_locks = false;
};

/// One step in the planning of a graph that grows as it runs.
struct ActivityRound {
  std::vector<std::unique_ptr<Activity>> added{};
  /// Those that must end before the next step. The others go on meanwhile.
  std::vector<std::size_t> awaited{};
  bool is_last = false;
};

struct SchedulerWork {
  /// Each is planned in rounds of its own, and waits for no other's.
  std::size_t components = 1;
  /// It is called on any of the threads, and for one component at a time.
  std::function<ActivityRound(std::size_t component)> next_round;
  std::size_t cores = 1;
  /// At least as many. The rest are for the workers that start while others are suspended.
  std::size_t slots = 1;
};

/// Runs it all on one pool of threads, the caller's among them. The first exception raises `stop`, and is
/// thrown again once every worker has returned.
void run_activities(const SchedulerWork& work, StopFlag& stop);

}  // namespace sluice::detail
