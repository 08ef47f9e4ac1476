#pragma once

// The kinds of node in a logical plan. Every step of the DSL is one of these, given typed kernels.

#include "sluice/format/sink.hpp"
#include "sluice/format/source.hpp"
#include "sluice/plan/kernel.hpp"
#include "sluice/plan/label.hpp"

namespace sluice::detail {

class Node;
using NodePtr = std::shared_ptr<const Node>;

/// Names each selector of a key or an order, so that equal names mean equal values on the same rows. A
/// descending one starts with `-`.
using KeyIds = std::vector<std::string>;
inline constexpr const char* kWholeRecordId = "*";

NodePtr source_node(Where where, std::shared_ptr<const Source> source);

/// Whether a per-record step passes on some of its rows as they are, or makes new ones.
enum class Rows : std::uint8_t { same, changed };
NodePtr record_node(Label label, const NodePtr& input, KernelPtr<Operator> kernel, Rows rows);

NodePtr concat_node(Where where, std::vector<NodePtr> inputs);

/// How rows are divided into parts.
struct Parts {
  enum class Kind : std::uint8_t { by_value, by_hash, by_number };
  Kind kind = Kind::by_value;
  /// Gives the value, the key to hash, or the number as a std::int64_t.
  KeyCodecPtr key;
  /// For numbered parts.
  std::int64_t count = 0;
  /// For parts by value: a name for each level of folders, and the type of the values.
  std::vector<std::string> names{};
  const void* type = nullptr;
};
NodePtr partition_node(Where where, NodePtr input, Parts parts);

struct SortSpec {
  KeyCodecPtr key;
  KeyIds ids;
  RecordCodec codec;
};
NodePtr sort_node(Where where, const NodePtr& input, SortSpec spec);
NodePtr limit_node(Where where, const NodePtr& input, std::uint64_t count, RecordCodec codec);
NodePtr cache_node(Where where, const NodePtr& input, RecordCodec codec);

struct GroupInput {
  NodePtr node;
  /// Null for one group of all rows.
  KeyCodecPtr key;
  /// The order of a group's rows, ahead of the logical order.
  std::vector<EncoderPtr> order;
  EncoderPtr value;
};

/// What a group step needs of the logical order of its input.
enum class Sequence : std::uint8_t { any, rows_in_order, positions };

struct GroupSpec {
  std::vector<GroupInput> inputs;
  KeyIds ids;
  KernelPtr<GroupFunction> function;
  Sequence sequence = Sequence::rows_in_order;
  /// The function reads no more of a group than this.
  std::uint64_t keep = kKeepAll;
  /// If set it is also the input's `value`, and the function's entries are partial states.
  std::shared_ptr<const Combiner> combiner{};
  /// Keys of values whose different ones are counted in each group.
  std::vector<EncoderPtr> distinct_values{};
  /// The selectors that give the group's key on the step's results, if there are any.
  std::optional<KeyIds> result_ids{};
  bool one_result_per_key = false;
  /// Without parts, the function runs once even if there are no rows.
  bool runs_without_rows = false;
};
NodePtr group_node(Label label, GroupSpec spec);

/// A group function that passes on the first `count` rows.
KernelPtr<GroupFunction> first_rows(std::uint64_t count, KernelPtr<Decoder> decoder);
/// How many different values a group has in one of its `distinct_values`, without the null.
std::int64_t count_different(GroupCursor& values, Bytes key, bool nullable);

enum class JoinKind : std::uint8_t { inner, left, right, full, semi, anti, asof };

struct JoinSpec {
  JoinKind kind = JoinKind::inner;
  Join strategy = Join::automatic;
  /// An as-of join has each side's time as its order. A semi or anti join has no right value.
  GroupInput left;
  GroupInput right;
  /// Keys end in a byte that is 1 if some part is null.
  bool nullable_key = false;
  bool nullable_time = false;
  std::shared_ptr<const Tolerance> tolerance{};
  /// For a semi or anti join, `left_decoder` takes its place.
  KernelPtr<JoinDecoder> decoder{};
  KernelPtr<Decoder> left_decoder{};
  KeyIds result_ids{};
  /// Neither side's record is itself an optional, so the joined type says which rows each side has.
  bool has_plain_sides = false;
};
NodePtr join_node(Label label, JoinSpec spec);

NodePtr write_node(Where where, const NodePtr& input, std::shared_ptr<const Sink> sink);

}  // namespace sluice::detail
