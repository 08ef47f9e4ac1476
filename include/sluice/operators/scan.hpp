#pragma once

#include "sluice/format/source.hpp"
#include "sluice/operators/filter.hpp"
#include "sluice/operators/read_ahead.hpp"

namespace sluice::detail {

/// Starts a stage from a user's source, which it can ask for only some columns and only the rows that pass a
/// filter.
class ScanSource final : public StageSource {
 public:
  ScanSource(const ScanSpec& spec, const RunContext& run) : spec_(spec), scan_(spec.source->open(run)) {}

  Scan& scan() const { return *scan_; }
  bool accepts_pushdown() const { return spec_.row_size != 0 && scan_->accepts_pushdown(); }
  /// Those that are read after the filter.
  void set_columns(ColumnSet columns) { columns_ = std::move(columns); }
  void set_filter(std::shared_ptr<const FilterState> filter) { filter_ = std::move(filter); }
  /// For a top k that is all that reads the rows.
  void set_top_k(const LimitSpec& top) {
    if (accepts_pushdown() && top.order.key)
      scan_->push_top_k({top.count, top.order.key, top.order.reads.mask(spec_.row_size)});
  }

  void open(const StageContext& context, Totals& /*totals*/) override {
    read_ahead_.emplace(*scan_, context.run, context.store.memory, context.fetchers);
  }
  std::size_t plan_tasks() override { return scan_->tasks(); }
  std::uint64_t bytes() const override { return scan_->bytes().value_or(0); }
  std::unique_ptr<TaskReader> start(Worker& worker, Operator& next) override {
    return std::unique_ptr<TaskReader>(new Reader(*this, worker, next));
  }
  std::size_t finish() override {
    read_ahead_.reset();
    // Closing the rejects may wait for a pipe, and only a task can be suspended.
    if (scan_->keeps_rejects()) return 1;
    scan_->finish();
    return 0;
  }
  void release(std::size_t /*task*/) override { scan_->finish(); }

 private:
  class Reader final : public TaskReader {
   public:
    Reader(ScanSource& source, Worker& worker, Operator& next)
        : scan_(*source.scan_),
          read_ahead_(*source.read_ahead_),
          worker_(worker),
          next_(next),
          filter_(*source.filter_, source.spec_.row_size, worker),
          prunes_(!source.columns_.is_all() || !filter_.tester.empty()),
          columns_(source.columns_.mask(source.spec_.row_size)),
          filter_columns_(filter_.tester.reads().mask(source.spec_.row_size)) {}

    std::uint64_t read() override {
      ReadAhead::Task inputs(read_ahead_, worker_);
      if (prunes_) {
        scan_.read_pruned({columns_, filter_.tester.empty() ? nullptr : &filter_, filter_columns_}, worker_,
                          next_);
      } else {
        scan_.read(worker_, next_);
      }
      filter_.tester.end_task();
      return 0;
    }

   private:
    struct PushedFilter final : RowFilter {
      PushedFilter(const FilterState& state, std::size_t size, Worker& own_worker)
          : tester(state, own_worker), row_size(size), worker(own_worker) {}

      std::size_t select(const void* const* rows, std::size_t count, std::uint8_t* kept) override {
        Selection selection;
        tester.select(rows, count, selection);
        std::memcpy(kept, selection.rows.data(), selection.size);
        worker.count_filtered(count - selection.size);
        return selection.size;
      }

      SLUICE_DETAIL_COLD std::vector<FilterTerm> terms() const override {
        std::vector<FilterTerm> all;
        for (const Condition* condition : tester.conditions()) {
          const bool is_runtime = condition->kind == Condition::Kind::runtime_filter;
          all.push_back({.columns = columns_read(*condition).mask(row_size),
                         .is_movable = condition->movable,
                         .is_pure = condition->movable && !is_runtime,
                         .required_text = condition->required_text});
        }
        return all;
      }
      void keep(std::size_t term, const void* const* rows, Selection& selection) override {
        tester.keep(term, rows, selection);
      }

      bool uses_bounds() const override { return tester.skips_row_groups(); }
      bool may_select(const RowBounds& bounds) const override { return tester.may_select(bounds); }

      ConditionTester tester;
      std::size_t row_size;
      Worker& worker;
    };

    Scan& scan_;
    ReadAhead& read_ahead_;
    Worker& worker_;
    Operator& next_;
    PushedFilter filter_;
    bool prunes_;
    ColumnMask columns_;
    ColumnMask filter_columns_;
  };

  ScanSpec spec_;
  std::unique_ptr<Scan> scan_;
  std::optional<ReadAhead> read_ahead_;
  ColumnSet columns_ = ColumnSet::all();
  std::shared_ptr<const FilterState> filter_ = share<FilterState>(new FilterState);
};

}  // namespace sluice::detail
