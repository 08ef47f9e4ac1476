#pragma once

// What each kind of node in a logical plan is told. Every step of the DSL is one of these, given typed
// kernels. A spec is immutable data: it says what the step does, and nothing about how.

#include "sluice/format/file_destination.hpp"
#include "sluice/format/sink.hpp"
#include "sluice/format/source.hpp"
#include "sluice/logical/condition.hpp"

namespace sluice::detail {

enum class NodeKind : std::uint8_t {
  scan,
  filter,
  map,
  concat,
  partition,
  sort,
  limit,
  cache,
  group,
  window,
  join,
  write,
  collect
};

struct Node;
using NodePtr = std::shared_ptr<const Node>;
struct RangeOperators;

/// Names each selector of a key or an order, so that equal names mean equal values on the same rows. A
/// descending one starts with `-`.
using KeyIds = std::vector<std::string>;
inline constexpr const char* kWholeRecordId = "*";

struct ScanSpec {
  std::shared_ptr<const Source> source;
  /// The size of the record, if the source can be asked for only some of its columns; else 0.
  std::size_t row_size = 0;
  /// The record's fields, under the names that files know them by.
  std::vector<ColumnRef> (*fields)() = nullptr;
  bool new_files_only = false;
};

struct FilterSpec {
  /// A row must meet all, and they are tried in turn.
  std::vector<Condition> conditions;
  /// It is a user's function, which may be counting its rows, so no rule may change which rows it sees.
  bool opaque = false;
};

/// Makes any number of rows of each row: map, map_with, flat_map, select, with and as.
struct MapSpec {
  KernelPtr<Operator> kernel{};
  ColumnSet reads = ColumnSet::all();
  /// As in FilterSpec.
  bool opaque = true;
  /// It keeps a state from row to row.
  bool sees_order = false;
  bool may_add_rows = false;
  /// Its input comes part by part, and no two tasks may share one.
  bool takes_whole_parts = false;
  std::vector<CopiedColumn> copies{};
  /// The id of each selector whose value is a column of the results, and then that column's id.
  std::vector<std::pair<std::string, std::string>> renamed_ids{};
  /// For `with`, whose results start with the input's row: the size of that, and whether none of its columns
  /// is replaced.
  std::size_t passed_bytes = 0;
  bool keeps_columns = false;
};

struct ConcatSpec {
  RecordCodec codec;
};

/// How rows are divided into parts.
struct PartitionSpec {
  enum class Kind : std::uint8_t { by_value, by_hash, by_number };
  Kind kind = Kind::by_value;
  /// Gives the value, the key to hash, or the number as a std::int64_t.
  KeyCodecPtr key;
  /// For numbered parts.
  std::int64_t count = 0;
  /// For parts by value: the levels of folders, and the type of the values.
  std::vector<PartLevel> levels{};
  const void* type = nullptr;
  ColumnSet reads = ColumnSet::all();
};

struct SortSpec {
  KeyCodecPtr key;
  KeyIds ids;
  RecordCodec codec;
  ColumnSet reads = ColumnSet::all();
};

/// The first rows of each part.
struct LimitSpec {
  std::uint64_t count = 0;
  /// Its key is null for the logical order.
  SortSpec order;
};

struct LogicalPlan;
struct PhysicalPlan;

/// What makes a cache a checkpoint.
struct CheckpointSpec {
  std::string folder;
  /// Stands for the program, if there is one.
  std::optional<std::string> label{};
  /// Describes the record, as a `binary` file would.
  std::string schema{};
  /// As in StepValues, for the steps behind it. `values` has their code too, unless there is a label.
  std::uint64_t values = 0;
  std::string uncomparable{};
  std::vector<std::string> command_words{};
  /// Gives all of a plan's checkpoints their rows. It is a pointer so that only a program with one compiles
  /// it.
  void (*resolve)(LogicalPlan& logical, PhysicalPlan& physical) = nullptr;
};

class CacheContents;

struct CacheSpec {
  RecordCodec codec;
  std::shared_ptr<CacheContents> contents;
  /// A checkpoint keeps its input, since each run asks anew whether the stored rows still hold.
  std::shared_ptr<const CheckpointSpec> checkpoint{};
};

struct GroupInput {
  /// Null for one group of all rows.
  KeyCodecPtr key;
  /// The order of a group's rows, ahead of the logical order.
  std::vector<EncoderPtr> order{};
  EncoderPtr value{};
};

/// What a group step needs of the logical order of its input.
enum class Sequence : std::uint8_t { any, rows_in_order, positions };

/// Keys of values that an aggregate needs of each group, beside its states. The group's cursor has an entry
/// for each row, whose key ends in the value. If it is not sorted it has packs instead, as entries' values.
struct SortedValues {
  EncoderPtr key;
  /// The cursor has counts instead, as varints, which add up to the number of different values that are not
  /// null.
  bool distinct = false;
  bool nullable = false;
  /// Unless they are `distinct`, the bytes of each value: 4 or 8.
  std::size_t size = 0;
};

struct GroupSpec {
  /// Says what an aggregate reads of rows of this size, for its key and for its arguments.
  void set_reads(const ColumnSet& key, const ColumnSet& arguments, std::size_t row_size);

  std::vector<GroupInput> inputs;
  KeyIds ids{};
  KernelPtr<GroupFunction> function;
  Sequence sequence = Sequence::rows_in_order;
  /// The function reads no more of a group than this.
  std::uint64_t keep = kKeepAll;
  /// If set it is also the input's `value`, and the function's entries are partial states.
  std::shared_ptr<const Combiner> combiner{};
  std::vector<SortedValues> sorted_values{};
  /// The combiner's states are empty, and all that counts is in the `sorted_values`.
  bool only_counts_distinct = false;
  /// The selectors that give the group's key on the step's results, if there are any.
  std::optional<KeyIds> result_ids{};
  bool one_result_per_key = false;
  /// The results start with the parts of the key, all rising.
  bool key_leads_results = false;
  /// Without parts, the function runs once even if there are no rows.
  bool runs_without_rows = false;
  /// Of each input.
  ColumnSet reads = ColumnSet::all();
  /// As in FilterSpec.
  bool opaque = true;
  /// For an aggregate whose columns are all known.
  std::shared_ptr<const KeyColumns> key_columns{};
  /// The parts of the key that are columns of both the input and the results.
  std::vector<CopiedColumn> copies{};
};

enum class JoinKind : std::uint8_t { inner, left, right, full, semi, anti, asof, range };

/// An index of a join's inputs.
enum Side : std::uint8_t { kLeftSide, kRightSide };
inline Side other_side(Side side) { return side == kLeftSide ? kRightSide : kLeftSide; }
inline const char* name_of(Side side) { return side == kLeftSide ? "left" : "right"; }

/// One part of a join's key on one side. Without `read_values`, no runtime filter can test it.
struct KeyColumn {
  ColumnRef column{};
  KeyValueReader read_values = nullptr;
};

struct JoinInput {
  KeyCodecPtr key{};
  std::vector<KeyColumn> key_columns{};
  /// For an as-of join. In a range join it is the left's value, and the right's low bound.
  EncoderPtr time{};
  /// For the right side of a range join.
  EncoderPtr high{};
  /// What the key and the time read.
  ColumnSet reads{};
  /// It has a decoder only on the left of a semi or anti join, whose right side has no encoder.
  RecordCodec codec{};
  /// Where this side's record lies in a result, if the results have it.
  std::optional<ColumnRef> place{};
};

struct JoinSpec {
  /// Whether rows of this side that match nothing are among the results.
  bool keeps_unmatched(Side side) const {
    if (side == kRightSide) return kind == JoinKind::right || kind == JoinKind::full;
    return kind != JoinKind::inner && kind != JoinKind::right && kind != JoinKind::semi &&
           kind != JoinKind::range;
  }
  bool only_filters() const { return kind == JoinKind::semi || kind == JoinKind::anti; }
  /// Whether a row of this side is a result by itself, given whether it has a match.
  bool gives_alone(Side side, bool matched) const {
    return matched ? side == kLeftSide && kind == JoinKind::semi : keeps_unmatched(side);
  }
  /// Whether a table of this side's rows must remember which of them have met a match.
  bool needs_marks(Side side) const { return gives_alone(side, true) || gives_alone(side, false); }
  bool can_match(Bytes key) const { return !nullable_key || key.back() == 0; }

  JoinKind kind = JoinKind::inner;
  Join strategy = Join::automatic;
  std::array<JoinInput, 2> sides{};
  /// For each part of the key: moves past it in a key, and returns it as a KeyValueReader would.
  std::vector<std::int64_t (*)(const char*& at)> key_parts{};
  /// Keys end in a byte that is 1 if some part is null.
  bool nullable_key = false;
  bool nullable_time = false;
  std::shared_ptr<const Tolerance> tolerance{};
  /// Null unless it is a range join.
  const RangeOperators* ranges = nullptr;
  /// Null for a semi or anti join.
  KernelPtr<JoinDecoder> (*decoder)(const JoinColumns& columns) = nullptr;
  KeyIds result_ids{};
  /// Neither side's record is itself an optional, so the joined type says which rows each side has.
  bool has_plain_sides = false;
};

/// Where the encoded rows of one output go in one run.
class Target : public Interface {
 public:
  /// Callable from any thread.
  virtual std::unique_ptr<FileWriter> open(const OutputFileKey& key) = 0;
  /// The bytes that have reached the files since the last call.
  virtual std::uint64_t take_bytes_written() { return 0; }
};

struct WriteSpec {
  EncoderPtr encoder;
  /// One of these is set: a sink of files, or what `stream` reads from.
  std::shared_ptr<const Sink> sink{};
  Target* stream = nullptr;
  bool one_file = false;
  /// Its reader may go away before the last row.
  bool may_close = false;
  TableOptions table{};
  /// As in an OutputSpec.
  std::function<bool(Bytes folder)> replace_where{};
};

/// Copies of the rows of one task.
class RowChunk : public Interface {
 public:
  virtual void append(const Batch& batch) = 0;
};

struct CollectedRows;

/// Ends `collect`, `one` or `count`.
struct CollectSpec {
  /// Null to only count.
  std::unique_ptr<RowChunk> (*new_chunk)() = nullptr;
  RecordCodec codec{};
  /// Fails unless there is exactly one row.
  bool only_one = false;
  CollectedRows* results = nullptr;
};

}  // namespace sluice::detail
