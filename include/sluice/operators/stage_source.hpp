#pragma once

// What starts a stage: it makes rows, a task at a time, for the stage's operators.

#include "sluice/runtime/batch.hpp"
#include "sluice/runtime/fetchers.hpp"
#include "sluice/runtime/trace.hpp"
#include "sluice/sort/merge_plan.hpp"

namespace sluice::detail {

/// What a source is told when its stage starts.
struct StageContext {
  const RunContext& run;
  RunStore& store;
  Fetchers& fetchers;
  Trace& trace;
  /// The stage's place in the trace.
  std::size_t index;
  /// What no two of its tasks may share.
  Unit unit;
  /// How many operators it has. Each holds a copy of the current rows.
  std::size_t operators;
  /// As in Worker.
  std::size_t allowance = 0;
  /// What its operators should be able to reserve on all workers together, to run well.
  std::size_t working_bytes = 0;
};

/// One worker's reading of a source.
class TaskReader : public Interface {
 public:
  /// Pushes all the rows of the worker's task, and returns the bytes of sorted runs that it consumed.
  virtual std::uint64_t read() = 0;
  /// Those bytes so far, while `read` has not returned.
  virtual std::uint64_t bytes_under_way() const { return 0; }
};

/// The calls come in the order of their declarations. Those that take a Worker come on many threads.
class StageSource : public Interface {
 public:
  /// What it spills is added to `totals`.
  virtual void open(const StageContext& /*context*/, Totals& /*totals*/) {}
  /// The number of tasks in the next round of preparation, or 0 when there is none.
  virtual std::size_t plan_preparation() { return 0; }
  virtual void prepare(Worker& /*worker*/) {}
  virtual std::size_t plan_tasks() = 0;
  /// What all tasks will consume; 0 when unknown.
  virtual std::uint64_t bytes() const = 0;
  virtual std::unique_ptr<TaskReader> start(Worker& worker, Operator& next) = 0;
  /// Returns the number of tasks for `release`.
  virtual std::size_t finish() = 0;
  /// Frees a share of what the source holds, which for gigabytes is worth doing in parallel.
  virtual void release(std::size_t /*task*/) {}
};

/// What one worker's copy of an operator is made with.
struct OperatorContext {
  Worker& worker;
  RunStore& store;
  Operator& next;
  /// The place of the operator's rows among all that its step takes. See Flow.
  std::uint64_t branch;
};

}  // namespace sluice::detail
