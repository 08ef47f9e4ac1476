#pragma once

// The physical plan. A stage is a source, which makes rows a task at a time, and a tree of operators that
// those rows are pushed through. Stages pass rows to each other only through shuffles.

#include <deque>
#include <functional>

#include "sluice/format/source.hpp"
#include "sluice/logical/plan.hpp"
#include "sluice/operators/stage_source.hpp"
#include "sluice/sort/shuffle.hpp"

namespace sluice::detail {

/// Makes one worker's copy of an operator.
using OperatorFactory = std::function<Operator*(const OperatorContext& context)>;

/// One operator in a stage's tree.
struct OperatorNode {
  /// Without a name it is left out of plans and reports.
  Label label;
  /// Null for one that only shows in plans, since its work is done elsewhere. The caller owns what it makes.
  OperatorFactory make{};
  /// A worker's memory is divided among the operators of a stage by these.
  std::size_t memory_shares = 0;
  /// It says for all that follows it whether more rows are wanted.
  bool stops_early = false;
  std::uint64_t branch = 0;
  /// The operator that feeds it, which comes earlier in the stage.
  std::size_t input = 0;
  /// How many it feeds.
  std::size_t consumers = 0;
};

struct Stage {
  enum class Kind : std::uint8_t { scan, merge, build_table, fill_cache };
  static constexpr std::size_t kOpen = SIZE_MAX;

  /// Operators can be added until it is handed to an executor.
  bool is_open() const { return index == kOpen; }
  const Label& label() const { return operators.front().label; }
  void start_with(Scan& its_scan) {
    kind = Kind::scan;
    scan = &its_scan;
    may_wait_outside = !its_scan.bytes();
    may_hold_locks = its_scan.may_hold_locks();
  }

  Kind kind = Kind::merge;
  /// Dropped when the stage ends, as are its inputs and the factories of its operators.
  std::unique_ptr<StageSource> source{};
  /// The first stands for the source.
  std::vector<OperatorNode> operators{};
  /// The stages that must end before it starts.
  std::vector<Stage*> after{};
  /// What no two of its tasks may share.
  Unit unit = Unit::entry;
  /// Why the planner made a choice.
  std::string note{};

  // What its source reads, for an executor that runs the tasks in other processes.
  Scan* scan = nullptr;
  std::vector<ShufflePtr> inputs{};
  /// Those of the inputs, which outlast them.
  std::vector<std::size_t> input_numbers{};
  std::size_t leading_inputs = 0;
  bool runs_without_rows = false;
  /// It writes a single file, which only one process can.
  bool has_one_task = false;
  /// It or an earlier stage may use a pipe, whose other end may be waiting for the rest of the job.
  bool may_wait_outside = false;
  /// As Kernel::may_hold_locks, of its source or any of its operators.
  bool may_hold_locks = false;

  /// Its place among the stages in the order of their making.
  std::size_t serial = 0;
  /// Its place in the order of running, which is after all that it waits for.
  std::size_t index = kOpen;
  /// Once it has run: the rows that its source made.
  std::uint64_t source_rows = 0;
};

/// The indexes of the stages that a scheduled one waits for, each once and in order.
inline std::vector<std::size_t> predecessors(const Stage& stage) {
  std::vector<std::size_t> indexes;
  for (const Stage* earlier : stage.after) {
    const auto place = std::lower_bound(indexes.begin(), indexes.end(), earlier->index);
    if (place == indexes.end() || *place != earlier->index) indexes.insert(place, earlier->index);
  }
  return indexes;
}

struct PlannedShuffle {
  /// It is gone once no stage will read it.
  std::weak_ptr<Shuffle> shuffle;
  /// The stage that writes each branch.
  std::vector<Stage*> writers;
};

/// What became of a runtime filter.
struct RuntimeFilterOutcome {
  /// Empty if it was sent no keys.
  std::string description{};
  /// About what share of the rows pass it.
  double selectivity = 1;
  std::atomic<std::uint64_t> dropped{0};
};

/// It grows as the job runs, since the planner looks at what earlier stages gave.
struct PhysicalPlan {
  explicit PhysicalPlan(const RunContext& context) : run(context), store(context), fetchers(context) {}

  const RunContext& run;
  RunStore store;
  Fetchers fetchers;
  /// By serial.
  std::vector<std::unique_ptr<Stage>> stages;
  /// Those that have been handed to the executor, by index.
  std::vector<Stage*> scheduled;
  /// Those of them that have not ended, and the components that have rounds left.
  std::atomic<std::size_t> unfinished = 0;
  /// By number.
  std::vector<PlannedShuffle> shuffles;
  std::deque<RuntimeFilterOutcome> runtime_filters;
  /// What was done outside the stages, such as spills to make room for tables.
  Totals totals;
  /// What the steps behind checkpoints have counted, and a line on each checkpoint.
  std::map<std::string, std::int64_t> counters;
  std::string checkpoint_notes;
  /// Called in turn after the last stage, and before the commit.
  std::vector<std::function<void(Totals&)>> finishers;
  /// Called once the outputs have appeared.
  std::vector<std::function<void()>> after_commit;
};

}  // namespace sluice::detail
