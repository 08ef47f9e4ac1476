#pragma once

// One thread's part in a stage: its own copy of the operator tree, fed with the tasks that it claims.

#include "sluice/physical/stage.hpp"
#include "sluice/runtime/failure.hpp"
#include "sluice/runtime/limits.hpp"
#include "sluice/runtime/task_queue.hpp"

namespace sluice::detail {

/// What the stages of one run share.
struct RunState {
  PhysicalPlan& plan;
  Trace& trace;
  StopFlag& stop;
  FailureLog& failures;
};

/// What the workers of one phase of a stage share.
struct StagePhase {
  const RunState& run;
  const Stage& stage;
  const StageContext& context;
  /// The operator that each step of the stage's trace stands for.
  const std::vector<std::size_t>& shown_operators;
  TaskQueue& queue;
};

class StageWorker final : public Worker {
 public:
  StageWorker(const StagePhase& phase, std::size_t slot)
      : Worker(phase.context.run),
        phase_(phase),
        nodes_(phase.stage.operators),
        trace_(phase.run.trace),
        queue_(phase.queue) {
    index = slot;
    allowance = phase.context.allowance;
  }

  void wait_for_turn() override { queue_.wait_until_earliest(task, run.stop); }
  void admit_large_record(std::size_t bytes) override {
    // It is held as it was read, parsed, joined, encoded, sorted and written.
    constexpr std::size_t copies = 6;
    if (large_record_.size() == 0 && std::max(run.limits.threads, index + 1) > 2)
      stop_malloc_keeping_large_blocks();
    MemoryPool& pool = phase_.context.store.memory;
    if (pool.grow(large_record_, copies * bytes, totals)) return;
    wait_for_turn();
    pool.require(large_record_, copies * bytes, totals);
  }
  bool has_turn() override { return queue_.is_earliest(task); }
  void end_if_unneeded() override {
    if (satisfied(task)) throw Satisfied();  // NOLINT(hicpp-exception-baseclass)
  }
  void note_failure(const std::string& context) override { failed_input_ = context; }
  void fail_run() override { record_failure(current_); }
  void count_filtered(std::size_t rows) override {
    outputs_[0]->rows += rows;
    after_batch();
  }

  double seconds_in_tasks() const { return seconds_in_tasks_; }

  void prepare(StageSource& source) {
    while (claim()) {
      source.prepare(*this);
      complete(true);
    }
  }

  void run_tasks(StageSource& source) {
    if (queue_.empty()) return;
    try {
      build_operators();
      reader_ = source.start(*this, *outputs_[0]);
      // A claimed task is always started, since a later one may wait for what it finds out.
      while (!satisfied(queue_.peek()) && claim()) {
        run_task();
        complete(false);
      }
      call_each(ends_, &Operator::finish);
    } catch (...) {
      record_failure(current_);
      throw;
    }
    publish();
  }

 private:
  /// Unwinds a task whose remaining rows nobody wants. It is no std::exception, so that users do not catch
  /// it.
  struct Satisfied {};

  /// The output of one operator. It counts the rows, and hands them to each consumer.
  class Fanout final : public Operator {
   public:
    explicit Fanout(StageWorker& worker) : worker_(worker) {}

    void push(const Batch& batch) override {
      rows += batch.size;
      for (const std::size_t consumer : consumers) call(consumer, [&](Operator& next) { next.push(batch); });
      worker_.after_batch();
    }

    std::size_t write_bytes() const override { return worker_.entrances_[consumers[0]]->write_bytes(); }
    const KeyColumns* key_columns() const override {
      return consumers.size() == 1 ? worker_.entrances_[consumers[0]]->key_columns() : nullptr;
    }
    bool push_without_keys(const Batch& batch, KeyBuilder& builder) override {
      bool taken = false;
      call(consumers[0], [&](Operator& next) { taken = next.push_without_keys(batch, builder); });
      rows += taken ? batch.size : 0;
      worker_.after_batch();
      return taken;
    }

    void expect_large_record(std::size_t bytes) override { worker_.admit_large_record(bytes); }

    std::vector<std::size_t> consumers;
    std::uint64_t rows = 0;

   private:
    /// The caller may be a user's `emit` inside a `try`, so a failure is recorded before it gets there.
    template <class Call>
    SLUICE_DETAIL_INLINE void call(std::size_t consumer, const Call& use) {
      const std::size_t producer = std::exchange(worker_.current_, consumer);
      try {
        use(*worker_.entrances_[consumer]);
      } catch (const Satisfied&) {
        throw;
      } catch (...) {
        worker_.fail_run();
        throw;
      }
      worker_.current_ = producer;
    }

    StageWorker& worker_;
  };

  void build_operators() {
    // Whether an operator follows one that says for it when it has had enough.
    std::string spoken_for(nodes_.size(), 0);
    for (std::size_t i = 0; i < nodes_.size(); ++i) {
      const OperatorNode& node = nodes_[i];
      Fanout& output = *outputs_.emplace_back(new Fanout(*this));
      operators_.emplace_back(node.make ? node.make({*this, phase_.context.store, output, node.branch})
                                        : nullptr);
      entrances_.push_back(node.make ? operators_[i].get() : &output);
      if (i == 0) continue;
      outputs_[node.input]->consumers.push_back(i);
      all_.push_back(i);
      if (node.consumers == 0) ends_.push_back(i);
      spoken_for[i] = spoken_for[node.input] != 0 || nodes_[node.input].stops_early ? 1 : 0;
      if (spoken_for[i] == 0 && (node.stops_early || node.consumers == 0)) stoppers_.push_back(entrances_[i]);
    }
  }

  void run_task() {
    try {
      call_each(all_, &Operator::begin_task);
      merged_bytes_ += reader_->read();
      call_each(all_, &Operator::end_task);
    } catch (const Satisfied&) {
      call_each(ends_, &Operator::end_task);
    }
  }

  void call_each(const std::vector<std::size_t>& operators, void (Operator::*hook)()) {
    for (const std::size_t each : operators) (entrances_[current_ = each]->*hook)();
    current_ = 0;
  }

  void record_failure(std::size_t operator_index) {
    const Label& label = nodes_[operator_index].label;
    phase_.run.failures.record({label.name.empty() ? "a step" : label.name, label.where}, failed_input_,
                               phase_.run.stop);
  }

  bool satisfied(std::size_t from_task) const {
    for (const Operator* stopper : stoppers_) {
      if (!stopper->satisfied(from_task)) return false;
    }
    return !stoppers_.empty();
  }

  void after_batch() {
    run.stop.check();
    end_if_unneeded();
    if (trace_.requests() != requests_seen_) publish();
    if (core_ != nullptr) core_->yield_if_wanted();
  }

  bool claim() {
    run.stop.check();
    if (core_ != nullptr) core_->yield_if_wanted();
    const std::optional<std::size_t> claimed = queue_.claim();
    task = claimed.value_or(task);
    started_ = trace_.now();
    seconds_at_start_ = thread_seconds();
    task_rows_ = 0;
    return claimed.has_value();
  }

  void complete(bool preparing) {
    large_record_ = Reservation();
    queue_.complete(task);
    publish();
    const TaskTrace done{phase_.stage.index, index, preparing, started_, trace_.now(), task_rows_};
    const double seconds = thread_seconds() - seconds_at_start_;
    trace_.with([&](TraceData& data) {
      if (data.tasks.size() < TraceData::kMaxTasks) {
        data.tasks.push_back(done);
        data.stages[done.stage].phases.back().tasks.push_back(static_cast<float>(seconds));
        seconds_in_tasks_ += seconds;
      }
      data.stages[done.stage].tasks_done += preparing ? 0 : 1;
    });
  }

  /// Moves this worker's counts to the trace.
  [[gnu::noinline]] void publish() {
    requests_seen_ = trace_.requests();
    const std::uint64_t rows = outputs_.empty() ? 0 : outputs_[0]->rows;
    const std::uint64_t merged = merged_bytes_ + (reader_ ? reader_->bytes_under_way() : 0);
    task_rows_ += rows;
    if (phase_.stage.kind == Stage::Kind::scan) totals.rows_read += rows;
    trace_.with([&](TraceData& data) {
      StageTrace& stage = data.stages[phase_.stage.index];
      stage.rows_in += rows;
      stage.bytes_in += totals.bytes_read + merged - std::exchange(published_bytes_, merged);
      add_totals(stage, std::exchange(totals, {}));
      for (std::size_t step = 0; !outputs_.empty() && step < stage.steps.size(); ++step) {
        // The end of a chain shows the rows that went in.
        const std::size_t shown = phase_.shown_operators[step];
        stage.steps[step].rows_out +=
            outputs_[nodes_[shown].consumers == 0 ? nodes_[shown].input : shown]->rows;
      }
    });
    for (const auto& output : outputs_) output->rows = 0;
  }

  const StagePhase& phase_;
  const std::vector<OperatorNode>& nodes_;
  Trace& trace_;
  TaskQueue& queue_;
  Core* const core_ = Core::current();
  /// These three have one for each node. A node that has no operator passes its rows straight to its output.
  std::vector<std::unique_ptr<Fanout>> outputs_;
  std::vector<std::unique_ptr<Operator>> operators_;
  std::vector<Operator*> entrances_;
  /// The nodes after the source, and those among them that end a chain.
  std::vector<std::size_t> all_;
  std::vector<std::size_t> ends_;
  /// The task is over when all of these are satisfied.
  std::vector<const Operator*> stoppers_;
  std::unique_ptr<TaskReader> reader_;
  Reservation large_record_;
  /// The node whose code is running.
  std::size_t current_ = 0;
  std::string failed_input_;
  std::uint32_t requests_seen_ = 0;
  std::uint64_t merged_bytes_ = 0;
  std::uint64_t published_bytes_ = 0;
  std::uint64_t task_rows_ = 0;
  double started_ = 0;
  double seconds_at_start_ = 0;
  double seconds_in_tasks_ = 0;
};

}  // namespace sluice::detail
