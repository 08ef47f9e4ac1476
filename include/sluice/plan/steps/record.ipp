#pragma once

#include "sluice/plan/planner.hpp"

namespace sluice::detail {

class RecordNode final : public Node {
 public:
  RecordNode(Label step, const NodePtr& input, KernelPtr<Operator> kernel, Rows rows)
      : Node(std::move(step), {input},
             rows == Rows::same ? input->shape : Shape{input->shape.ordered, input->shape.parts}),
        kernel_(std::move(kernel)),
        rows_(rows) {}

  SLUICE_DETAIL_COLD Flow lower(Planner& planner, Use& use) const override {
    const auto make = [kernel = kernel_](Worker& worker, Operator& next, std::uint64_t /*lane*/) {
      return kernel->start(worker, next);
    };
    Flow flow = Planner::attach(planner.lower(use.inputs[0]), {label, make});
    flow.input_bytes.reset();
    if (rows_ == Rows::changed) flow.grouped_by.reset();
    return flow;
  }

 private:
  KernelPtr<Operator> kernel_;
  Rows rows_;
};

SLUICE_DETAIL_COLD SLUICE_DETAIL_API NodePtr record_node(Label label, const NodePtr& input,
                                                         KernelPtr<Operator> kernel, Rows rows) {
  return share<Node>(new RecordNode(std::move(label), input, std::move(kernel), rows));
}

}  // namespace sluice::detail
