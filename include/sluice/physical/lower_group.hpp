#pragma once

// Lowers a group step: through a shuffle, unless its rows already come grouped. For an aggregate and for
// `distinct` that is a hash exchange, unless a later step can use the order of the keys.

#include "sluice/operators/distinct.hpp"
#include "sluice/operators/group.hpp"
#include "sluice/operators/hash_aggregate.hpp"
#include "sluice/operators/pack_values.hpp"
#include "sluice/physical/stage_builder.hpp"

namespace sluice::detail {

inline ReducerFactory group_reducer(GroupLayout layout, const KernelPtr<GroupFunction>& function) {
  return [layout, function](const OperatorContext& context) -> Reducer* {
    return new GroupReducer(layout, function->start(context.worker, context.next), context.worker.run.stop);
  };
}

inline bool comes_grouped(const GroupSpec& group, const Flow& input) {
  return group.inputs.size() == 1 && !group.ids.empty() && input.grouped_by == group.ids &&
         group.inputs[0].order.empty() && group.sorted_values.empty();
}

inline Flow lower_streaming_group(const LogicalNode& node, const Flow& input) {
  const auto* group = &node.as<GroupSpec>();
  input.require_whole(Unit::group);
  const auto make = [group](const OperatorContext& context) -> Operator* {
    return new StreamingGroup(*group, context);
  };
  const bool positioned = node.order_observed || group->sequence == Sequence::positions;
  Flow flow =
      attach(positioned ? with_positions(input) : input,
             {.label = label_for(node.label, "", ", already grouped"), .make = make, .memory_shares = 1});
  flow.note_locks(group->function->may_hold_locks());
  flow.grouped_by = group->result_ids;
  return flow;
}

/// What one input of a group step is shuffled into. GroupLayout says what each is for.
struct GroupShuffles {
  ShufflePtr rows{};
  std::vector<ShufflePtr> sorted_values{};
  ShufflePtr first_positions{};
};

class GroupLowering {
 public:
  GroupLowering(StageBuilder& builder, const LogicalNode& node)
      : builder_(builder),
        node_(node),
        group_(node.as<GroupSpec>()),
        by_part_(node.parts != nullptr),
        combiner_(keeps_only_keys(group_) ? share<Combiner>(new KeysOnly) : group_.combiner),
        by_hash_(combiner_ && builder.can_exchange() && !by_part_ && !node.key_order_used) {}

  /// `rows` is a guess of the input's number.
  GroupShuffles shuffle_input(std::size_t index, const Flow& flow, double rows) const {
    const GroupInput& input = group_.inputs[index];
    const Flow positioned = group_.sequence == Sequence::positions ? with_positions(flow) : flow;
    GroupShuffles shuffles;
    if (needs_no_rows()) {
      shuffles.rows = builder_.open_shuffle(flow, node_.label, {})->shuffle;
    } else if (combiner_) {
      shuffles.rows = combine(positioned, {input.key}, by_hash_,
                              {.shuffle = {},
                               .combiner = combiner_,
                               .key_columns = group_.key_columns,
                               .keeps_positions = node_.order_observed,
                               .expected_rows = rows},
                              "combine and shuffle for ");
    } else {
      const Ties ties = group_.sequence == Sequence::rows_in_order ? Ties::by_position : Ties::any;
      shuffles.rows = builder_.shuffle(positioned, node_.label,
                                       {.key = {input.key},
                                        .order = input.order,
                                        .value = {input.value},
                                        .by_part = by_part_,
                                        .ties = ties,
                                        .keep = group_.keep});
    }
    for (const SortedValues& values : group_.sorted_values) {
      shuffles.sorted_values.push_back(values.distinct ? count_distinct(flow, input.key, values, rows)
                                                       : shuffle_values(flow, input.key, values));
    }
    if (node_.order_observed && !combiner_) {
      shuffles.first_positions =
          builder_.shuffle(with_positions(flow), node_.label,
                           {.key = {input.key}, .by_part = by_part_, .ties = Ties::by_position, .keep = 1},
                           "shuffle first positions for ");
    }
    return shuffles;
  }

  Flow finish(const std::vector<GroupShuffles>& inputs) const {
    const GroupLayout layout{.sides = inputs.size(),
                             .has_positions = inputs[0].first_positions != nullptr,
                             .keys_have_positions = node_.order_observed && combiner_,
                             .runs_without_rows = group_.runs_without_rows && !by_part_};
    std::vector<ShufflePtr> shuffles;
    for (const GroupShuffles& input : inputs) shuffles.push_back(input.rows);
    for (const ShufflePtr& values : inputs[0].sorted_values) shuffles.push_back(values);
    for (const GroupShuffles& input : inputs) {
      if (input.first_positions) shuffles.push_back(input.first_positions);
    }
    Flow flow = read_groups(node_.label, std::move(shuffles), layout, group_.function, group_.inputs[0].key);
    flow.note_locks(group_.function->may_hold_locks());
    if (by_hash_) return flow;
    flow.by_part = flow.sorted = true;
    flow.grouped_by = group_.result_ids;
    return flow;
  }

 private:
  /// Sorting this many entries takes about a millisecond.
  static constexpr std::uint64_t kFewEntries = 32'768;

  static bool keeps_only_keys(const GroupSpec& group) {
    return group.keep == 1 && group.sequence == Sequence::any && !group.inputs[0].value;
  }

  /// The one group is there even with no rows. The stage may then feed a single table, which can use key
  /// codes.
  bool needs_no_rows() const {
    return group_.only_counts_distinct && group_.runs_without_rows && by_hash_ && !node_.order_observed;
  }

  ShufflePtr combine(const Flow& flow, std::vector<EncoderPtr> key, bool by_hash, AggregateState state,
                     Bytes action) const {
    const RunContext& run = builder_.plan.run;
    state.shuffle = builder_.open_shuffle(flow, node_.label,
                                          {.key = std::move(key), .by_part = by_part_, .by_hash = by_hash});
    // A cluster's task sees a small and unknown share of the rows.
    state.expected_rows =
        run.target.is_cluster()
            ? 0
            : state.expected_rows / static_cast<double>(run.limits.threads * flow.branches.size());
    const auto make =
        [state = std::make_shared<AggregateState>(state)](const OperatorContext& context) -> Operator* {
      return new HashAggregate(*state, context);
    };
    attach(flow, {.label = label_for(node_.label, action),
                  .make = make,
                  .memory_shares = HashAggregate::kMemoryShares});
    return state.shuffle->shuffle;
  }

  ShufflePtr shuffle_values(const Flow& flow, const EncoderPtr& key, const SortedValues& values) const {
    constexpr Bytes action = "shuffle values for ";
    const ShuffleSpec spec{.key = {key}, .order = {values.key}, .by_part = by_part_, .by_hash = by_hash_};
    if (!by_hash_) return builder_.shuffle(flow, node_.label, spec, action);
    const auto state = builder_.open_shuffle(flow, node_.label, spec);
    state->shuffle->packed_size = values.size;
    const auto make = [state](const OperatorContext& context) -> Operator* {
      return new PackValues(*state, context);
    };
    attach(
        flow,
        {.label = label_for(node_.label, action), .make = make, .memory_shares = PackValues::kMemoryShares});
    return state->shuffle;
  }

  /// For a table whose keys are the aggregate's arguments.
  std::shared_ptr<const KeyColumns> columns_of_values() const {
    if (!group_.key_columns) return nullptr;
    return std::make_shared<KeyColumns>(
        KeyColumns{.key = group_.key_columns->others, .others = group_.key_columns->key});
  }

  /// Gives a shuffle of counts for each key.
  ShufflePtr count_distinct(const Flow& flow, const EncoderPtr& key, const SortedValues& values,
                            double rows) const {
    const std::vector pair = key ? std::vector{key, values.key} : std::vector{values.key};
    const ShufflePtr pairs = combine(flow, pair, builder_.can_exchange() && !by_part_,
                                     {.shuffle = {},
                                      .combiner = share<Combiner>(new KeysOnly),
                                      .key_columns = needs_no_rows() ? columns_of_values() : nullptr,
                                      .has_pairs = key != nullptr,
                                      .expected_rows = rows},
                                     "shuffle distinct values for ");
    const Flow keys = read_groups(
        label_for(node_.label, "find the distinct values for "), {pairs}, {},
        make_kernel<GroupFunction, KeyOfPair>(KeyOfPair::Setup{key != nullptr, values.nullable}), nullptr);
    return combine(keys, {key ? share<Encoder>(new BytesEncoder) : nullptr}, by_hash_,
                   {.shuffle = {}, .combiner = share<Combiner>(new RowCounter), .expected_rows = rows},
                   "count them for ");
  }

  Flow read_groups(const Label& label, std::vector<ShufflePtr> inputs, GroupLayout layout,
                   const KernelPtr<GroupFunction>& function, KeyCodecPtr key) const {
    const auto make = [layout, count = inputs.size(),
                       function](const OperatorContext& context) -> PartitionReducer* {
      return new GroupPartitionReducer(layout, count, function->start(context.worker, context.next),
                                       context.worker.run.stop);
    };
    const MergeSpec merge{.inputs = std::move(inputs),
                          .make = group_reducer(layout, function),
                          .key = std::move(key),
                          .unit = Unit::group,
                          .leading_inputs = layout.sides,
                          .runs_without_rows = layout.runs_without_rows};
    return builder_.start_merge(label, merge,
                                new ExchangeRead(merge, {.make = make, .most_sorted = kFewEntries}));
  }

  StageBuilder& builder_;
  const LogicalNode& node_;
  const GroupSpec& group_;
  bool by_part_;
  /// Null for a step that needs each group's rows.
  std::shared_ptr<const Combiner> combiner_;
  bool by_hash_;
};

}  // namespace sluice::detail
