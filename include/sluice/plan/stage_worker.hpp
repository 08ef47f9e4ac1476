#pragma once

// One thread's part in a stage: its own copy of the operator tree, fed with the tasks that it claims.

#include "sluice/plan/stage.hpp"
#include "sluice/runtime/task_queue.hpp"

namespace sluice::detail {

class StageWorker final : public Worker {
 public:
  /// `ports` are the stage's active ones.
  StageWorker(const StageContext& context, const std::vector<const Port*>& ports, TaskQueue& queue,
              std::size_t seat)
      : Worker(context.run), context_(context), ports_(ports), queue_(queue) {
    index = seat;
    allowance = context.allowance;
  }

  void wait_for_turn() override { queue_.wait_until_earliest(task, run.stop); }
  bool has_turn() override { return queue_.is_earliest(task); }

  void end_if_unneeded() override {
    if (satisfied(task)) throw Satisfied();  // NOLINT(hicpp-exception-baseclass)
  }

  SLUICE_DETAIL_COLD void prepare(Root& root) {
    while (claim()) {
      root.prepare(*this);
      complete(true);
    }
  }

  SLUICE_DETAIL_COLD void run_tasks(Root& root) {
    if (queue_.empty()) return;
    build_operators();
    reader_ = root.start(*this, *taps_.front());
    // A claimed task is always started, since a later one may wait for what it finds out.
    while (!satisfied(queue_.peek()) && claim()) {
      try {
        for (const auto& each : operators_) each->begin_task();
        merged_bytes_ += reader_->read();
        for (const auto& each : operators_) each->end_task();
      } catch (const Satisfied&) {
        for (Operator* end : ends_) end->end_task();
      }
      complete(false);
    }
    for (Operator* end : ends_) end->finish();
    publish();
  }

 private:
  /// Unwinds a task whose remaining rows nobody wants. It is no std::exception, so that users do not catch
  /// it.
  struct Satisfied {};

  /// Counts the rows of one port, and hands them to each operator that follows it.
  class Tap final : public Operator {
   public:
    explicit Tap(StageWorker& worker) : worker_(worker) {}
    void push(const Batch& batch) override {
      rows += batch.size;
      for (Operator* each : next) each->push(batch);
      worker_.after_batch();
    }

    std::vector<Operator*> next;
    std::uint64_t rows = 0;
    /// Whose rows the trace shows. For the end of a chain they are those that went in.
    const Tap* shown = this;

   private:
    StageWorker& worker_;
  };

  SLUICE_DETAIL_COLD void build_operators() {
    for (std::size_t i = 0; i < ports_.size(); ++i) taps_.emplace_back(new Tap(*this));
    std::size_t built = 0;
    build_after(built);
  }

  /// Builds all that follows the port with index `built`, and leaves that at the last of them.
  SLUICE_DETAIL_COLD void build_after(std::size_t& built) {
    Tap& tap = *taps_[built];
    for (const Port* port : ports_[built]->next) {
      if (!port->condition.holds()) continue;
      Operator* made = operators_.emplace_back(port->make(*this, *taps_[++built], port->lane)).get();
      tap.next.push_back(made);
      if (port->next.empty()) {
        ends_.push_back(made);
        taps_[built]->shown = &tap;
      }
      build_after(built);
    }
  }

  bool satisfied(std::size_t from_task) const {
    for (const Operator* end : ends_) {
      if (!end->satisfied(from_task)) return false;
    }
    return !ends_.empty();
  }

  void after_batch() {
    run.stop.check();
    end_if_unneeded();
    if (context_.trace.requests() != requests_seen_) publish();
  }

  bool claim() {
    run.stop.check();
    const std::optional<std::size_t> claimed = queue_.claim();
    task = claimed.value_or(task);
    started_ = context_.trace.now();
    task_rows_ = 0;
    return claimed.has_value();
  }

  SLUICE_DETAIL_COLD void complete(bool preparing) {
    queue_.complete(task);
    publish();
    const TaskTrace done{context_.stage.index, index, preparing, started_, context_.trace.now(), task_rows_};
    context_.trace.with([&](TraceData& data) {
      if (data.tasks.size() < TraceData::kMaxTasks) data.tasks.push_back(done);
      data.stages[done.stage].tasks_done += preparing ? 0 : 1;
    });
  }

  /// Moves this worker's counts to the trace.
  [[gnu::noinline]] SLUICE_DETAIL_COLD void publish() {
    requests_seen_ = context_.trace.requests();
    const std::uint64_t rows = taps_.empty() ? 0 : taps_.front()->rows;
    const std::uint64_t merged = merged_bytes_ + (reader_ ? reader_->bytes_under_way() : 0);
    task_rows_ += rows;
    if (context_.stage.reads_input) totals.rows_read += rows;
    context_.trace.with([&](TraceData& data) {
      StageTrace& stage = data.stages[context_.stage.index];
      stage.rows_in += rows;
      stage.bytes_in += totals.bytes_read + merged - std::exchange(published_bytes_, merged);
      add_totals(stage, std::exchange(totals, {}));
      for (std::size_t i = 0, step = 0; i < taps_.size(); ++i) {
        if (!ports_[i]->label.name.empty()) stage.steps[step++].rows_out += taps_[i]->shown->rows;
      }
    });
    for (const auto& tap : taps_) tap->rows = 0;
  }

  const StageContext& context_;
  const std::vector<const Port*>& ports_;
  TaskQueue& queue_;
  /// One for each port.
  std::vector<std::unique_ptr<Tap>> taps_;
  /// One for each port but the root's.
  std::vector<std::unique_ptr<Operator>> operators_;
  std::vector<Operator*> ends_;
  std::unique_ptr<TaskReader> reader_;
  std::uint32_t requests_seen_ = 0;
  std::uint64_t merged_bytes_ = 0;
  std::uint64_t published_bytes_ = 0;
  std::uint64_t task_rows_ = 0;
  double started_ = 0;
};

}  // namespace sluice::detail
