#pragma once

#include "sluice/plan/combine_inlet.hpp"
#include "sluice/plan/steps/group_operators.hpp"
#include "sluice/record/key.hpp"

namespace sluice::detail {

class GroupNode final : public Node {
 public:
  GroupNode(Label step, std::vector<NodePtr> inputs, Shape result, GroupSpec spec)
      : Node(std::move(step), std::move(inputs), std::move(result)),
        spec_(share<GroupSpec>(new GroupSpec(std::move(spec)))) {}

  bool observes_order(std::size_t /*input*/, bool observed) const override {
    return observed || spec_->sequence != Sequence::any;
  }

  SLUICE_DETAIL_COLD Flow lower(Planner& planner, Use& use) const override {
    std::vector<Flow> inputs;
    for (const NodePtr& input : use.inputs) inputs.push_back(planner.lower(input));
    const bool comes_grouped = inputs.size() == 1 && !spec_->ids.empty() &&
                               inputs[0].grouped_by == spec_->ids && spec_->inputs[0].order.empty() &&
                               spec_->distinct_values.empty();
    Flow flow =
        comes_grouped ? without_shuffle(planner, use, inputs[0]) : through_shuffle(planner, use, inputs);
    flow.grouped_by = spec_->result_ids;
    return flow;
  }

 private:
  SLUICE_DETAIL_COLD Flow without_shuffle(Planner& planner, const Use& use, const Flow& input) const {
    input.require_whole(Unit::group);
    const auto make = [spec = spec_, &store = planner.plan.store](Worker& worker, Operator& next,
                                                                  std::uint64_t /*lane*/) {
      return std::unique_ptr<Operator>(new GroupedOperator(*spec, store, worker, next));
    };
    const bool positioned = use.order_observed || spec_->sequence == Sequence::positions;
    return Planner::attach(positioned ? with_positions(input) : input,
                           {{text({label.name, ", already grouped"}), label.where}, make, 1});
  }

  SLUICE_DETAIL_COLD Flow through_shuffle(Planner& planner, const Use& use,
                                          const std::vector<Flow>& inputs) const {
    const GroupSpec& spec = *spec_;
    const bool parted = shape.parts != nullptr;
    const GroupLayout layout{inputs.size(), use.order_observed, spec.runs_without_rows && !parted};
    MergeSpec merge{{}, group_reducer(layout, spec.function), spec.inputs[0].key, Unit::group, layout.sides};
    merge.runs_without_rows = layout.runs_without_rows;

    for (std::size_t side = 0; side < layout.sides; ++side) {
      const GroupInput& input = spec.inputs[side];
      const InletSpec inlet{.key = {input.key},
                            .order = input.order,
                            .value = input.value,
                            .part_in_key = parted,
                            .in_order = spec.sequence == Sequence::rows_in_order,
                            .keep = spec.keep};
      const Flow rows = spec.sequence == Sequence::positions ? with_positions(inputs[side]) : inputs[side];
      merge.inputs.push_back(spec.combiner ? combine_rows(planner, rows, label, inlet, spec.combiner)
                                           : shuffle_rows(planner, rows, label, inlet));
    }
    for (const EncoderPtr& value : spec.distinct_values) {
      const InletSpec inlet{.key = {spec.inputs[0].key, value}, .part_in_key = parted, .keep = 1};
      merge.inputs.push_back(shuffle_rows(planner, inputs[0], label, inlet, "shuffle distinct values for "));
    }
    for (std::size_t side = 0; layout.has_positions && side < layout.sides; ++side) {
      const InletSpec inlet{
          .key = {spec.inputs[side].key}, .part_in_key = parted, .in_order = true, .keep = 1};
      merge.inputs.push_back(
          shuffle_rows(planner, with_positions(inputs[side]), label, inlet, "shuffle first positions for "));
    }

    Flow flow = start_merge(planner, label, std::move(merge));
    flow.by_part = flow.sorted = true;
    return flow;
  }

  /// Without its nodes, which the plan must not keep alive.
  std::shared_ptr<const GroupSpec> spec_;
};

SLUICE_DETAIL_COLD SLUICE_DETAIL_API NodePtr group_node(Label label, GroupSpec spec) {
  std::vector<NodePtr> inputs;
  for (GroupInput& input : spec.inputs) inputs.push_back(std::move(input.node));
  Shape shape{false, inputs[0]->shape.parts, spec.one_result_per_key ? spec.result_ids : std::nullopt};
  if (shape.parts && inputs.size() > 1)
    fail({label.title(), " cannot follow partition; partition its results"});
  return share<Node>(new GroupNode(std::move(label), std::move(inputs), std::move(shape), std::move(spec)));
}

SLUICE_DETAIL_COLD SLUICE_DETAIL_API KernelPtr<GroupFunction> first_rows(std::uint64_t count,
                                                                         KernelPtr<Decoder> decoder) {
  return make_kernel<GroupFunction, FirstRows>(FirstRows::Setup{count, std::move(decoder)});
}

SLUICE_DETAIL_API std::int64_t count_different(GroupCursor& values, Bytes key, bool nullable) {
  static thread_local Buffer last;
  last.reset(kBatchBytes);
  std::int64_t count = 0;
  while (const Entry* entry = values.next()) {
    const Bytes value = entry->key.substr(entry->part_size + key.size());
    if ((nullable && value[0] == kKeyNull) || (count != 0 && equal_padded(value, last.view()))) continue;
    last.assign_padded(value);
    ++count;
  }
  return count;
}

}  // namespace sluice::detail
