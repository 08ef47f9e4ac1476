#pragma once

// The job's process on the driver. It takes the plan's stages in turn, and has Spark run their tasks. It sees
// no row: its shuffles hold outlines, which are runs with their sizes and a sample of their keys but no
// entries, and those are all that the engine needs to choose joins and cuts.

#include "sluice/cluster/task.hpp"

namespace sluice::detail {

class Coordinator final : public Executor {
 public:
  Coordinator(const ClusterRun& part, KeptPieces& kept)
      : link_(part.link),
        run_number_(part.number),
        execution_(part.execution),
        storage_(part.storage),
        results_(part.results),
        kept_(kept),
        plan_(execution_.state().plan),
        trace_(execution_.state().trace),
        fingerprint_(job_fingerprint(execution_)) {
    link_.ask(Request::start, Message().number(plan_.run.limits.memory));
  }

  /// A cluster's plan is one component.
  void run(std::size_t /*components*/, const RoundSource& next_round) override {
    for (StageRound round; !round.is_last;) {
      round = next_round(0);
      for (Stage* stage : round.stages) run_and_trace(*stage);
    }
    storage_.begin_finishing();
  }

  void commit_counters(Report& report) override {
    report.bytes_written -= storage_.bytes_thrown_away();
    report.counters.swap(counters_);
    report.threads = slot_ends_.size();
    const auto& states = ClusterCounters::all().states;
    for (std::size_t i = 0; i < states.size(); ++i)
      states[i]->committed += static_cast<std::int64_t>(amounts_[i]);
  }

  /// Each is the most memory that a task of one stage took.
  std::vector<MemorySample> samples;

 private:
  /// Spark's driver holds the state of every task of a stage.
  static constexpr std::uint64_t kMostReducers = 200'000;

  void run_and_trace(Stage& stage) {
    plan_.run.stop.check();
    StageRun phases(execution_.state(), stage, {});
    peak_memory_ = 0;
    const double started = trace_.now();
    run_stage(stage, phases);
    trace_.with([&](TraceData& data) {
      data.stages[stage.index].started = started;
      data.stages[stage.index].seconds = trace_.now() - started;
    });
    if (peak_memory_ != 0) samples.push_back({trace_.now(), peak_memory_});
    phases.end();
    kept_.release_unread();
  }

  void run_stage(Stage& stage, StageRun& phases) {
    Scan* scan = stage.scan;
    Message cuts;
    const std::size_t tasks = scan != nullptr ? scan->tasks() : plan_reducers(stage, cuts);
    if (stage.kind == Stage::Kind::fill_cache) stage.inputs[0]->kept = true;
    phases.begin();
    if (stage.kind == Stage::Kind::fill_cache) static_cast<const CacheFill&>(*stage.source).publish();
    if (stage.kind == Stage::Kind::build_table || stage.kind == Stage::Kind::fill_cache) return;
    Message orders = orders_for(stage, false);
    if (scan != nullptr && scan->needs_survey()) {
      submit(stage, tasks, orders_for(stage, true), cuts, true);
      for (std::size_t task = 0; task < tasks; ++task) orders.bytes(link_.next_answer().bytes());
    }
    if (tasks != 0) submit(stage, tasks, orders, cuts, false);
    for (const std::size_t number : tasks != 0 ? shuffles_of(stage) : std::vector<std::size_t>())
      kept_.add(wide(stage.index), wide(number), plan_.shuffles[number].shuffle);
    std::uint64_t rejected = 0;
    for (std::size_t task = 0; task < tasks; ++task) rejected = take_result(stage, task, link_.next_answer());
    if (scan == nullptr) return;
    if (rejected > scan->most_rejects()) {
      fail({stage.label().title(), " found ", rejected, " bad rows. That is more than the ",
            scan->most_rejects(), " bad rows that .rejects allows"});
    }
    scan->finish();
  }

  /// Returns the number of tasks, and writes the boundaries between them.
  SLUICE_DETAIL_COLD std::size_t plan_reducers(const Stage& stage, Message& boundaries) {
    Runs all;
    for (std::size_t i = 0; i < stage.inputs.size(); ++i) {
      if (i == stage.leading_inputs && all.empty()) break;
      const Runs runs = stage.inputs[i]->runs();
      all.insert(all.end(), runs.begin(), runs.end());
    }
    if (all.empty()) return stage.runs_without_rows ? 1 : 0;
    const std::uint64_t wanted = total_bytes(all) / plan_.run.target.task_bytes + 1;
    std::size_t tasks = 1;
    Cut previous;
    for (Cut& cut : choose_cuts(all, stage.has_one_task ? 1 : std::min(wanted, kMostReducers), stage.unit)) {
      // Equal keys are divided only between the tasks that wrote them.
      cut.offset = 0;
      if (cut == previous) continue;
      const RunOrigin origin = cut.run == 0 ? RunOrigin() : all[cut.run]->origin;
      boundaries.bytes(cut.key).number(origin.branch).number(origin.task);
      previous = cut;
      ++tasks;
    }
    return tasks;
  }

  /// What every task of the stage is told. The surveys follow.
  SLUICE_DETAIL_COLD Message orders_for(const Stage& stage, bool surveying) const {
    Message orders;
    const std::vector<std::uint64_t>& decisions = execution_.decisions().log();
    orders.number(run_number_).number(fingerprint_).number(stage.index).number(decisions.size());
    for (const std::uint64_t decision : decisions) orders.number(decision);
    return std::move(orders.number(surveying));
  }

  SLUICE_DETAIL_COLD void submit(const Stage& stage, std::size_t tasks, const Message& orders,
                                 const Message& cuts, bool surveying) {
    Message tables;
    if (!surveying) describe_tables(stage, tables);
    Message inputs;
    describe_inputs(stage, inputs);

    Message request;
    request.number(wide(stage.index))
        .bytes(surveying ? text({"survey for ", stage.label().name}) : stage_name(stage));
    request.number(tasks).number(!surveying && !shuffles_of(stage).empty()).bytes(orders.view());
    request.bytes(tables.view()).bytes(inputs.view()).bytes(cuts.view());
    for (std::size_t task = 0; stage.scan != nullptr && task < tasks; ++task) {
      const InputRange range = stage.scan->first_range(task);
      request.bytes(range.file != nullptr ? range.file->location() : "")
          .number(range.begin)
          .number(range.end);
    }
    link_.send(Request::run_stage, request);
  }

  std::uint64_t wide(std::uint64_t number) const { return program_wide(run_number_, number); }

  /// A shuffle and a stage that writes it, for each such pair.
  SLUICE_DETAIL_COLD void describe_inputs(const Stage& stage, Message& pairs) const {
    for (const std::size_t number : stage.input_numbers) kept_.describe(wide(number), pairs);
  }

  void describe_tables(const Stage& stage, Message& pairs) const {
    for (const std::size_t earlier : predecessors(stage)) {
      const Stage& table = *plan_.scheduled[earlier];
      if (table.kind == Stage::Kind::build_table) describe_inputs(table, pairs);
    }
  }

  /// Those that it writes and that may still be read, to be merged or made a table of.
  std::vector<std::size_t> shuffles_of(const Stage& stage) const {
    std::vector<std::size_t> numbers;
    for (std::size_t number = 0; number < plan_.shuffles.size(); ++number) {
      const PlannedShuffle& each = plan_.shuffles[number];
      if (!each.shuffle.expired() && std::ranges::count(each.writers, &stage) != 0) numbers.push_back(number);
    }
    return numbers;
  }

  /// Returns the rows that the stage has rejected so far.
  SLUICE_DETAIL_COLD std::uint64_t take_result(const Stage& stage, std::size_t task, Fields result) {
    for (std::uint64_t shuffle = 0; (shuffle = result.number()) != UINT64_MAX;) {
      const auto outline = std::make_shared<SortedRun>();
      outline->origin = {result.number(), task};
      outline->entries = result.number();
      outline->bytes = outline->plain_bytes = result.number();
      outline->mark_keys = result.bytes();
      const Bytes marks = result.bytes();
      outline->marks.resize(marks.size() / sizeof(Mark));
      std::memcpy(outline->marks.data(), marks.data(), marks.size());
      plan_.shuffles.at(shuffle).shuffle.lock()->add(outline, 1024 * kMiB);
    }
    storage_.accept(Fields(result.bytes()));
    if (results_ != nullptr) {
      results_->count += static_cast<std::int64_t>(result.number());
      for (std::uint64_t left = result.number(); left != 0; --left) {
        const std::uint64_t branch = result.number();
        results_->encoded[{branch, task}] = result.bytes();
      }
    }
    for (std::uint64_t& amount : amounts_) amount += result.number();
    for (std::uint64_t left = result.number(); left != 0; --left) {
      std::int64_t& amount = counters_[std::string(result.bytes())];
      amount += static_cast<std::int64_t>(result.number());
    }
    return trace_.with([&](TraceData& data) {
      take_figures(data, stage.index, result);
      return data.stages[stage.index].rows_rejected;
    });
  }

  SLUICE_DETAIL_COLD void take_figures(TraceData& data, std::size_t index, Fields& result) {
    StageTrace& stage = data.stages[index];
    for_each_total([&](const char* /*name*/, auto member) { stage.*member += result.number(); });
    for (StepTrace& step : stage.steps) step.rows_out += result.number();
    stage.merge_passes = std::max(stage.merge_passes, result.number());
    stage.bytes_in += result.number();
    const std::uint64_t rows = result.number();
    stage.rows_in += rows;
    stage.tasks_done = ++stage.tasks;
    const double origin = static_cast<double>(wall_microseconds()) / 1e6 - trace_.now();
    const double started = static_cast<double>(result.number()) / 1e6 - origin;
    const double ended = static_cast<double>(result.number()) / 1e6 - origin;
    peak_memory_ = std::max(peak_memory_, result.number());
    if (data.tasks.size() < TraceData::kMaxTasks)
      data.tasks.push_back({index, slot_for(started, ended), false, started, ended, rows});
  }

  /// The timeline has a row for each task that ran at one time.
  SLUICE_DETAIL_COLD std::size_t slot_for(double started, double ended) {
    std::size_t slot = 0;
    while (slot < slot_ends_.size() && slot_ends_[slot] > started) ++slot;
    slot_ends_.resize(std::max(slot_ends_.size(), slot + 1));
    slot_ends_[slot] = ended;
    return slot;
  }

  Link& link_;
  std::uint64_t run_number_;
  Execution& execution_;
  RemoteStorage& storage_;
  CollectedRows* results_;
  KeptPieces& kept_;
  PhysicalPlan& plan_;
  Trace& trace_;
  std::uint64_t fingerprint_;
  std::map<std::string, std::int64_t> counters_;
  /// For each of the ClusterCounters.
  std::vector<std::uint64_t> amounts_ = std::vector<std::uint64_t>(ClusterCounters::all().states.size());
  std::vector<double> slot_ends_;
  std::uint64_t peak_memory_ = 0;
};

}  // namespace sluice::detail
