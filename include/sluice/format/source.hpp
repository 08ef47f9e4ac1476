#pragma once

// What a format implements so that `read` can use it.

#include <concepts>
#include <memory>

#include "sluice/record/text_rules.hpp"
#include "sluice/runtime/batch.hpp"
#include "sluice/runtime/column_mask.hpp"
#include "sluice/runtime/context.hpp"
#include "sluice/runtime/row_bounds.hpp"

namespace sluice::detail {

/// One of the conditions that a row must all pass.
struct FilterTerm {
  ColumnMask columns;
  /// It cannot fail, so it may be tried out of turn.
  bool is_movable = false;
  /// It may also be tried on values that are in no row, such as a dictionary's.
  bool is_pure = false;
  /// It keeps no row whose one column lacks this text.
  std::string required_text{};
};

/// Tests rows of which only some columns have been built. It belongs to one worker.
class RowFilter : public Interface {
 public:
  /// Takes up to kBatchRows rows. Writes the indices of those that pass to `kept`, in rising order, and
  /// returns their number. It counts the others as read, and may throw as a push does.
  virtual std::size_t select(const void* const* rows, std::size_t count, std::uint8_t* kept) = 0;

  // In place of `select`, a scan may run the terms one by one, and build the columns of each just before it.
  virtual std::vector<FilterTerm> terms() const { return {}; }
  /// Takes out of the selection the rows that fail one of them. The scan gives their number to
  /// `Worker::count_filtered`.
  virtual void keep(std::size_t /*term*/, const void* const* /*rows*/, Selection& /*selection*/) {}

  /// Whether `may_select` is worth asking.
  virtual bool uses_bounds() const { return false; }
  /// False if no row within the bounds can pass, and nothing needs to see them, so they may go unread.
  virtual bool may_select(const RowBounds& /*bounds*/) const { return true; }
};

/// The work that a scan can save, given what later steps do with its rows. A mask lacks a column only if the
/// source's record has FixedFields, and its offsets are within that record: with `with_origin`, the
/// WithOrigin. A field that is not built may hold any valid value.
struct ScanPushdown {
  /// What must be built in each row that is pushed.
  const ColumnMask& columns;
  /// Null for none. Only the rows that it keeps are pushed, and it sees every good row exactly once,
  /// but for those that `may_select` rules out.
  RowFilter* filter;
  /// What must be built in each row that the filter sees.
  const ColumnMask& filter_columns;
};

/// Says that only the first few of a scan's rows in some order are of use, of those that pass its filter.
struct ScanTopK {
  std::size_t count = 0;
  /// Gives keys that order as bytes. Rows with equal keys are in their logical order.
  EncoderPtr key;
  ColumnMask key_columns;
};

/// One run's reading of a source, divided into tasks whose rows, in task order, are in logical order.
class Scan : public Interface {
 public:
  virtual std::size_t tasks() const = 0;
  /// About how many bytes there are to read, or nothing for a pipe.
  virtual std::optional<std::uint64_t> bytes() const = 0;
  /// A guess, from which the planner chooses the side of a join to read first. Nothing if there is no
  /// telling.
  virtual std::optional<std::uint64_t> estimated_rows() const {
    constexpr std::uint64_t usual_row_bytes = 64;
    return bytes() ? std::optional(*bytes() / usual_row_bytes + 1) : std::nullopt;
  }

  /// Pushes the rows of `worker.task`, and adds to the worker's bytes read and rows skipped and rejected.
  /// Tasks start in increasing order, so one may wait for an earlier one. The push may throw at any time, to
  /// stop.
  virtual void read(Worker& worker, Operator& next) = 0;
  /// Whether `read` pushes from within a user's code, which may hold a lock.
  virtual bool may_hold_locks() const { return false; }
  /// Whether `read_pruned` saves work. If not, the engine calls `read` and applies the filter itself.
  virtual bool accepts_pushdown() const { return false; }
  /// As `read`, with the pushdown. That is the same for all of a run's tasks.
  virtual void read_pruned(const ScanPushdown& /*pushdown*/, Worker& worker, Operator& next) {
    read(worker, next);
  }
  /// What a task will read through `Worker::open`, in order, as far as that is known before it starts. From a
  /// slow store these bytes are fetched early.
  virtual std::vector<InputRange> ranges_to_read(std::size_t /*task*/) const { return {}; }
  /// Before the first task. `read_pruned` may then leave out other rows, and counts them as filtered.
  virtual void push_top_k(ScanTopK /*top*/) {}
  /// Whether it sets bad rows aside in an output of its own.
  virtual bool keeps_rejects() const { return false; }
  /// Adds that output. A run that only explains its plan does not call this.
  virtual void open_rejects(Storage& /*storage*/) {}
  /// Once, after the last task.
  virtual void finish() {}

  // Where tasks run in separate processes, what one task learns from earlier ones is found out beforehand.
  /// What a task reads first, so that it can run on a node that holds those bytes. It may have no file.
  virtual InputRange first_range(std::size_t /*task*/) const { return {}; }
  /// Whether `survey` has to run.
  virtual bool needs_survey() const { return false; }
  /// What later tasks need to know of this task's bytes.
  virtual std::string survey(Worker& /*worker*/) { return {}; }
  /// Takes every task's survey. After this no task waits for another.
  virtual void accept_surveys(const std::vector<std::string>& /*surveys*/) {}
  /// The cap on the rows that all tasks together may reject.
  virtual std::uint64_t most_rejects() const { return UINT64_MAX; }
};

/// Where a source finds a field in one file, whose folder has the field's name.
enum class FieldOrigin : std::uint8_t { unknown, folder, column_of_its_name };

/// What it takes to scan the same listing of a source's files a second time.
enum class Rereading : std::uint8_t { never, parses_every_row, reads_wanted_columns };

/// What a source reads and writes.
struct SourceFiles {
  /// Empty if its rows are not in files.
  std::string path{};
  std::string rejects{};
  /// How it parses a folder's value, and the values that it takes for a null.
  TextRules rules{};
  std::vector<std::string> nulls{};
  /// The path is that of a table's log, from which the source itself finds its files.
  bool is_log = false;
  Rereading rereading = Rereading::never;
};

/// Where rows come from. Immutable, and shared by runs.
class Source : public Interface {
 public:
  /// For the plan, as in `csv emp.txt`.
  virtual std::string describe() const = 0;
  /// Lists the input and plans the tasks. They depend only on the listing, the limits and the config. The
  /// result must not refer to `run`.
  virtual std::unique_ptr<Scan> open(const RunContext& run) const = 0;

  virtual SourceFiles files() const { return {}; }
  virtual FieldOrigin origin_of(Bytes /*field*/, const InputFile& /*file*/, const RunContext& /*run*/) const {
    return FieldOrigin::unknown;
  }
  /// For rows that are not in files: differs, as a rule, if they do.
  virtual std::uint64_t fingerprint() const { return 0; }
};

/// A value such as `csv<T>(path)`.
template <class Description>
concept SourceDescription = requires(const Description& description) {
  typename Description::Record;
  { make_source(description) } -> std::convertible_to<std::shared_ptr<const Source>>;
};

}  // namespace sluice::detail
