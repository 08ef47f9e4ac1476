#pragma once

#include "sluice/plan/positions.hpp"

namespace sluice::detail {

class ConcatNode final : public Node {
 public:
  using Node::Node;

  SLUICE_DETAIL_COLD Flow lower(Planner& planner, Use& use) const override {
    Flow all;
    for (std::size_t i = 0; i < use.inputs.size(); ++i) {
      Flow flow = planner.lower(use.inputs[i]);
      // Positions count before lanes, so where there are any they must tell the inputs apart.
      if (use.order_observed && !shape.ordered) flow = change_positions(flow, i);
      all.lanes.insert(all.lanes.end(), flow.lanes.begin(), flow.lanes.end());
    }
    return all;
  }
};

inline bool are_same_parts(const Parts* a, const Parts* b) {
  if (a == nullptr || b == nullptr) return a == b;
  return a->count == b->count && a->names == b->names && a->type == b->type;
}

SLUICE_DETAIL_COLD SLUICE_DETAIL_API NodePtr concat_node(Where where, std::vector<NodePtr> inputs) {
  const Label label{"concat", where};
  Shape shape{true, inputs.empty() ? nullptr : inputs.front()->shape.parts};
  for (const NodePtr& input : inputs) {
    shape.ordered &= input->shape.ordered;
    if (are_same_parts(shape.parts.get(), input->shape.parts.get())) continue;
    fail({"the inputs of ", label.title(), " are not partitioned alike; partition after the concat"});
  }
  return share<Node>(new ConcatNode(label, std::move(inputs), shape));
}

}  // namespace sluice::detail
