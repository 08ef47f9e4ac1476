#pragma once

// The logical plan: an immutable graph that pipelines share. Each node knows how to lower itself to stages.

#include "sluice/plan/stage.hpp"
#include "sluice/plan/steps.hpp"

namespace sluice::detail {

/// What is true of a node's rows however they are run.
struct Shape {
  /// Rows flow in their logical order, and so carry no positions.
  bool ordered = true;
  /// Null without `partition`.
  std::shared_ptr<const Parts> parts{};
  /// No two rows of a part agree on all of these selectors.
  std::optional<KeyIds> unique_by{};
};

/// The place where some of a node's rows appear in the physical plan.
struct Lane {
  Stage* stage;
  Port* port;
};

/// A lowered node. The logical order of its rows is by position, then lane, then task, then arrival.
struct Flow {
  std::vector<Lane> lanes;
  /// For the next operator to be attached.
  Condition condition{};
  /// The size of the files, while the rows are all of theirs.
  std::optional<std::uint64_t> input_bytes{};

  // These describe a flow of one lane that comes out of a merge.
  /// Parts come whole and in order.
  bool by_part = false;
  /// Inside a part, rows that agree on these selectors come together, in their logical order.
  std::optional<KeyIds> grouped_by{};
  /// Those groups come in the order of their keys.
  bool sorted = false;

  /// Keeps tasks from dividing the unit.
  void require_whole(Unit unit) const {
    for (const Lane& lane : lanes) lane.stage->unit = std::max(lane.stage->unit, unit);
  }
};

class Planner;

/// What one run asks of a node.
struct Use {
  std::vector<NodePtr> inputs;
  /// Some later step can tell the logical order of the node's rows.
  bool order_observed = false;
  std::size_t consumers = 0;
  std::optional<Flow> flow;
  /// For a node that stores its rows: where, and the stage that does it if this run has to.
  ShufflePtr stored;
  Stage* storing = nullptr;
};

class Node : public Interface {
 public:
  Node(Label node_label, std::vector<NodePtr> inputs, Shape node_shape)
      : label(std::move(node_label)), shape(std::move(node_shape)), inputs_(std::move(inputs)) {}

  /// A run asks once, and keeps the answer in `Use::inputs`.
  virtual std::vector<NodePtr> inputs() const { return inputs_; }
  /// Whether it can tell the order of an input, given whether its own is observed.
  virtual bool observes_order(std::size_t /*input*/, bool observed) const { return observed; }
  virtual bool may_broadcast(const Config& /*config*/) const { return false; }

  /// Adds the node's operators and stages to the plan. Those must not refer to the node, which may die first.
  /// It is called once, or for each consumer if it sets `Use::stored`.
  virtual Flow lower(Planner& planner, Use& use) const = 0;
  /// In place of `lower`, gives a flow of EncodedRows, if that saves work.
  virtual std::optional<Flow> lower_encoded(Planner& /*planner*/, Use& /*use*/,
                                            const EncoderPtr& /*encoder*/) const {
    return std::nullopt;
  }

  const Label label;
  const Shape shape;

 private:
  std::vector<NodePtr> inputs_;
};

}  // namespace sluice::detail
