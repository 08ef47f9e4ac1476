#pragma once

#include "sluice/plan/steps/group.ipp"
#include "sluice/plan/steps/sort.ipp"

namespace sluice::detail {

/// The first rows of each part: in the logical order, or in that of a sort which it stands in for.
class LimitNode final : public Node {
 public:
  LimitNode(Label step, const NodePtr& input, std::uint64_t count, SortSpec order, bool has_ties)
      : Node(std::move(step), {input}, {true, input->shape.parts, input->shape.unique_by}),
        count_(count),
        order_(std::move(order)),
        has_ties_(has_ties) {}

  bool observes_order(std::size_t /*input*/, bool /*observed*/) const override { return has_ties_; }

  SLUICE_DETAIL_COLD Flow lower(Planner& planner, Use& use) const override {
    const InletSpec inlet{.order = {order_.key},
                          .value = order_.codec.encoder,
                          .part_in_key = shape.parts != nullptr,
                          .in_order = has_ties_,
                          .keep = count_};
    const ShufflePtr rows =
        shuffle_rows(planner, planner.lower(use.inputs[0]), label, inlet, "keep the first rows for ");
    Flow flow = start_merge(
        planner, label,
        {{rows}, group_reducer({}, first_rows(count_, order_.codec.decoder)), nullptr, Unit::group});
    flow.by_part = flow.sorted = true;
    if (order_.key) flow.grouped_by = order_.ids;
    return flow;
  }

 private:
  std::uint64_t count_;
  SortSpec order_;
  bool has_ties_;
};

SLUICE_DETAIL_COLD SLUICE_DETAIL_API NodePtr limit_node(Where where, const NodePtr& input,
                                                        std::uint64_t count, RecordCodec codec) {
  if (const auto* sort = dynamic_cast<const SortNode*>(input.get())) {
    return share<Node>(new LimitNode({text({"sort and limit ", count}), where}, sort->inputs()[0], count,
                                     sort->spec, sort->has_ties));
  }
  return share<Node>(
      new LimitNode({text({"limit ", count}), where}, input, count, {nullptr, {}, std::move(codec)}, true));
}

}  // namespace sluice::detail
