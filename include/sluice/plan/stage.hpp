#pragma once

// The physical plan. A stage is a root, which makes rows a task at a time, and a tree of operators that those
// rows are pushed through. Stages pass rows to each other only as sorted runs.

#include <functional>

#include "sluice/plan/label.hpp"
#include "sluice/runtime/batch.hpp"
#include "sluice/runtime/trace.hpp"
#include "sluice/shuffle/exchange.hpp"
#include "sluice/shuffle/merge_plan.hpp"

namespace sluice::detail {

class Scan;
struct Stage;

/// Switches part of a plan on or off by a flag that an earlier stage may change.
struct Condition {
  std::shared_ptr<const bool> flag;
  bool wanted = true;

  bool holds() const { return !flag || *flag == wanted; }
};

/// Makes one worker's operator. `lane` is the place of the operator's rows among all that its step takes.
using OperatorMaker =
    std::function<std::unique_ptr<Operator>(Worker& worker, Operator& next, std::uint64_t lane)>;

/// One operator in a stage's tree.
struct Port {
  /// Without a name it is left out of plans and reports.
  Label label;
  OperatorMaker make{};
  /// How many allowances of memory it takes.
  std::size_t appetite = 0;
  Condition condition{};
  std::uint64_t lane = 0;
  std::vector<Port*> next{};
};

/// The runs for one input of a step.
struct Shuffle {
  Exchange exchange;
  /// The stage that writes each lane.
  std::vector<Stage*> writers;
  /// The runs are a cache's, and reading them does not use them up.
  bool kept = false;
};
using ShufflePtr = std::shared_ptr<Shuffle>;

/// What a root is told when its stage starts.
struct StageContext {
  const RunContext& run;
  RunStore& store;
  Trace& trace;
  const Stage& stage;
  std::size_t allowance;
};

/// One worker's reading of a root.
class TaskReader : public Interface {
 public:
  /// Pushes all the rows of the worker's task, and returns the bytes of sorted runs that it consumed.
  virtual std::uint64_t read() = 0;
  /// Those bytes so far, while `read` has not returned.
  virtual std::uint64_t bytes_under_way() const { return 0; }
};

/// What an executor must know of a root to run its tasks in other processes.
struct RootFacts {
  /// For a root that reads a source.
  Scan* scan = nullptr;
  /// For one that merges runs, as in MergeSpec.
  std::vector<ShufflePtr> inputs{};
  std::size_t leading_inputs = 0;
  bool runs_without_rows = false;
  /// For one that builds a table for other stages: whether there was room for it.
  bool* table_fits = nullptr;
  /// For one that fills a cache: where later stages find its input.
  Shuffle* cache = nullptr;
};

/// The calls come in the order of their declarations. Those that take a Worker come on many threads.
class Root : public Interface {
 public:
  virtual RootFacts facts() const = 0;
  virtual void open(const StageContext& /*context*/) {}
  /// The number of tasks in the next round of preparation, or 0 when there is none.
  virtual std::size_t plan_preparation() { return 0; }
  virtual void prepare(Worker& /*worker*/) {}
  virtual std::size_t plan_tasks() = 0;
  /// What all tasks will consume; 0 when unknown.
  virtual std::uint64_t bytes() const = 0;
  virtual std::unique_ptr<TaskReader> start(Worker& worker, Operator& next) = 0;
  /// Returns the number of tasks for `release`.
  virtual std::size_t finish() = 0;
  /// Frees a share of what the root holds, which for gigabytes is worth doing in parallel.
  virtual void release(std::size_t /*task*/) {}
};

struct Stage {
  /// Dropped when the stage ends, as are the makers of its ports.
  std::unique_ptr<Root> root;
  /// The first stands for the root, and its condition is the whole stage's.
  std::vector<std::unique_ptr<Port>> ports;
  std::vector<Stage*> after;
  /// Its rows come from a source.
  bool reads_input = false;
  /// What no two of its tasks may share.
  Unit unit = Unit::entry;
  /// On a cluster: it writes a single file, which only one process can.
  bool has_one_task = false;
  /// Why the planner, or later the run, made a choice.
  std::shared_ptr<const std::string> note;
  /// Its place in the plan, which is after all that it waits for.
  std::size_t index = 0;

  Port& top() const { return *ports.front(); }
  bool active() const { return top().condition.holds(); }
};

/// The ports whose conditions hold, each before those that it feeds.
SLUICE_DETAIL_COLD inline std::vector<const Port*> active_ports(const Stage& stage) {
  std::vector<const Port*> ports;
  std::vector<const Port*> pending{&stage.top()};
  while (!pending.empty()) {
    const Port* port = pending.back();
    pending.pop_back();
    if (!port->condition.holds()) continue;
    ports.push_back(port);
    pending.insert(pending.end(), port->next.rbegin(), port->next.rend());
  }
  return ports;
}

}  // namespace sluice::detail
