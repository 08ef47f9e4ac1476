#pragma once

// Lowers a graph of nodes to stages: one pass from the sinks to learn what is asked of each node, then one
// from the sources to build.

#include <map>

#include "sluice/plan/node.hpp"

namespace sluice::detail {

class Uses {
 public:
  SLUICE_DETAIL_COLD Uses(const std::vector<NodePtr>& sinks, const Config& config) {
    for (const NodePtr& sink : sinks) visit(*sink, false, true);
    for (const auto& [node, use] : uses_) may_broadcast_ |= node->may_broadcast(config);
  }

  Use& of(const Node& node) { return uses_[&node]; }
  bool may_broadcast() const { return may_broadcast_; }

 private:
  SLUICE_DETAIL_COLD void visit(const Node& node, bool observed, bool new_consumer) {
    Use& use = of(node);
    const bool first = new_consumer && use.consumers++ == 0;
    if (!first && (use.order_observed || !observed)) return;
    if (first) use.inputs = node.inputs();
    use.order_observed = observed;
    for (std::size_t i = 0; i < use.inputs.size(); ++i)
      visit(*use.inputs[i], node.observes_order(i, observed), first);
  }

  std::map<const Node*, Use> uses_;
  bool may_broadcast_ = false;
};

struct Plan {
  explicit Plan(const RunContext& context)
      : run(context), store(context), tables(context.limits.broadcast_bytes) {}

  const RunContext& run;
  RunStore store;
  MemoryPool tables;
  std::vector<std::unique_ptr<Stage>> stages;
  /// Called in turn after the last stage, and before the commit.
  std::vector<std::function<void(Totals&)>> finishers;
  /// Called once the outputs have appeared.
  std::vector<std::function<void()>> after_commit;
  /// Some source planned so far sets bad rows aside.
  bool has_rejects = false;
};

class Planner {
 public:
  Planner(Plan& built, Uses& uses, bool dry) : plan(built), explaining(dry), uses_(uses) {}

  SLUICE_DETAIL_COLD void lower_all(const std::vector<NodePtr>& sinks) {
    for (const NodePtr& sink : sinks) lower(sink);
    std::vector<std::unique_ptr<Stage>> ordered;
    for (std::size_t i = 0; i < plan.stages.size(); ++i) place(i, ordered);
    plan.stages.swap(ordered);
    for (std::size_t i = 0; i < plan.stages.size(); ++i) plan.stages[i]->index = i;
  }

  SLUICE_DETAIL_COLD Flow lower(const NodePtr& node) {
    Use& use = uses_.of(*node);
    if (!use.flow || use.stored) use.flow = node->lower(*this, use);
    return *use.flow;
  }

  /// For a sink that is the node's only consumer.
  SLUICE_DETAIL_COLD std::optional<Flow> lower_encoded(const NodePtr& node, const EncoderPtr& encoder) {
    Use& use = uses_.of(*node);
    return use.consumers == 1 ? node->lower_encoded(*this, use, encoder) : std::nullopt;
  }

  /// Begins a stage. The port gives its root's label, appetite and condition.
  SLUICE_DETAIL_COLD Flow start(Port top, std::unique_ptr<Root> root, std::vector<Stage*> after) {
    Stage& stage = *plan.stages.emplace_back(new Stage);
    stage.index = plan.stages.size() - 1;
    stage.root = std::move(root);
    stage.after = std::move(after);
    stage.ports.emplace_back(new Port(std::move(top)));
    return {{{&stage, &stage.top()}}};
  }

  /// Puts a copy of the port on each lane. The result is described as the input was.
  SLUICE_DETAIL_COLD static Flow attach(Flow flow, Port port) {
    port.condition = std::exchange(flow.condition, {});
    for (Lane& lane : flow.lanes) {
      Port* added = lane.stage->ports.emplace_back(new Port(port)).get();
      std::exchange(lane.port, added)->next.push_back(added);
      ++port.lane;
    }
    return flow;
  }

  /// Whether any of the stages has rows of the flow in it, or waits for one that has.
  SLUICE_DETAIL_COLD bool depends_on(std::vector<Stage*> stages, const Flow& flow) const {
    std::vector<char> reached(plan.stages.size());
    while (!stages.empty()) {
      const Stage* stage = stages.back();
      stages.pop_back();
      if (std::exchange(reached[stage->index], 1) == 0)
        stages.insert(stages.end(), stage->after.begin(), stage->after.end());
    }
    return std::ranges::any_of(flow.lanes, [&](const Lane& lane) { return reached[lane.stage->index] != 0; });
  }

  Plan& plan;
  /// Nothing will run, so no output is to be touched.
  const bool explaining;
  /// The latest stage that fills a cache.
  Stage* last_storing = nullptr;

 private:
  SLUICE_DETAIL_COLD void place(std::size_t index, std::vector<std::unique_ptr<Stage>>& ordered) {
    std::unique_ptr<Stage> stage = std::move(plan.stages[index]);
    if (!stage) return;
    for (const Stage* earlier : stage->after) place(earlier->index, ordered);
    ordered.push_back(std::move(stage));
  }

  Uses& uses_;
};

}  // namespace sluice::detail
