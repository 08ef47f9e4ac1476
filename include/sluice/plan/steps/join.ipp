#pragma once

// The right side always goes to sorted runs. Where a broadcast is possible, the plan has both joins, and the
// real size of those runs switches one of them on before any left row is read.

#include "sluice/plan/encoded_rows.hpp"
#include "sluice/plan/positions.hpp"
#include "sluice/plan/steps/broadcast_join.hpp"

namespace sluice::detail {

class JoinNode final : public Node {
 public:
  JoinNode(Label step, std::vector<NodePtr> inputs, Shape result, JoinSpec spec)
      : Node(std::move(step), std::move(inputs), std::move(result)), plan_{std::move(spec)} {}

  bool observes_order(std::size_t input, bool observed) const override {
    return input == 0 ? observed : plan_.spec.kind == JoinKind::asof || (observed && !plan_.only_filters());
  }
  bool may_broadcast(const Config& config) const override {
    return fixed_reason_to_shuffle(config) == nullptr;
  }

  Flow lower(Planner& planner, Use& use) const override { return lower_as(planner, use, plan_.spec); }

  /// Each side is encoded once, as its half of the output, and no joined record is ever made.
  SLUICE_DETAIL_COLD std::optional<Flow> lower_encoded(Planner& planner, Use& use,
                                                       const EncoderPtr& encoder) const override {
    if (!plan_.spec.has_plain_sides || shape.parts) return std::nullopt;
    const JoinHalves halves = encoder->halves();
    if (!halves.left) return std::nullopt;
    JoinSpec spec = plan_.spec;
    spec.left.value = halves.left;
    spec.right.value = halves.right;
    spec.decoder = make_kernel<JoinDecoder, HalvesJoiner>(halves);
    return lower_as(planner, use, std::move(spec));
  }

 private:
  SLUICE_DETAIL_COLD Flow lower_as(Planner& planner, const Use& use, JoinSpec spec) const {
    const Flow right = planner.lower(use.inputs[1]);
    Flow left = planner.lower(use.inputs[0]);
    const auto join = share<JoinPlan>(new JoinPlan{std::move(spec), use.order_observed || shape.parts,
                                                   use.order_observed && plan_.keeps_lone_right()});
    std::string reason = reason_to_shuffle(planner, left, right);
    const ShufflePtr right_runs = store_right(planner, use, *join, right, reason.empty());
    if (!reason.empty()) {
      Flow flow = merge_join(planner, use, join, left, right_runs);
      flow.lanes[0].stage->note = share<std::string>(new std::string(text({"shuffle, as ", reason})));
      if (!shape.parts && plan_.spec.kind != JoinKind::asof) flow.grouped_by = plan_.spec.result_ids;
      return flow;
    }

    const auto outcome =
        std::make_shared<BroadcastOutcome>(BroadcastOutcome{true, reason_to_broadcast(planner, right)});
    const auto table = std::make_shared<std::optional<BroadcastTable>>();
    Stage* build =
        start_merge<TableRoot>(planner, {text({"build the table for ", label.name}), label.where},
                               {{right_runs}, {}, nullptr, Unit::group}, &planner.plan.tables, table, outcome)
            .lanes[0]
            .stage;
    build->note = {outcome, &outcome->reason};
    for (const Lane& lane : left.lanes) lane.stage->after.push_back(build);

    left.condition = {{outcome, &outcome->fits}, true};
    const auto make = [join, table](Worker& worker, Operator& next, std::uint64_t /*lane*/) {
      return std::unique_ptr<Operator>(new Prober(*join, **table, worker, next));
    };
    Flow both{Planner::attach(left, {{text({label.name, " by broadcast"}), label.where}, make}).lanes};
    left.condition.wanted = false;
    both.lanes.push_back(merge_join(planner, use, join, left, right_runs).lanes[0]);
    both.lanes.back().stage->after.push_back(build);
    return both;
  }

  Join strategy(const Config& config) const {
    return plan_.spec.strategy == Join::automatic ? config.internals.join : plan_.spec.strategy;
  }

  const char* fixed_reason_to_shuffle(const Config& config) const {
    if (strategy(config) == Join::shuffle) return "it was asked for";
    if (plan_.keeps_lone_right()) return "right rows that match nothing are kept";
    return plan_.spec.kind == JoinKind::asof ? "both sides must be in order of time" : nullptr;
  }

  /// Empty if a broadcast is worth trying.
  SLUICE_DETAIL_COLD std::string reason_to_shuffle(const Planner& planner, const Flow& left,
                                                   const Flow& right) const {
    const RunContext& run = planner.plan.run;
    if (const char* reason = fixed_reason_to_shuffle(run.config)) return reason;
    std::vector<Stage*> right_stages;
    for (const Lane& lane : right.lanes) right_stages.push_back(lane.stage);
    if (planner.depends_on(right_stages, left))
      return "the right side is complete only once the left has been read";
    const bool too_large =
        right.input_bytes.value_or(0) > run.limits.broadcast_bytes && !plan_.only_filters();
    if (!too_large || strategy(run.config) == Join::broadcast) return {};
    return text({"the right side has ", size_text(*right.input_bytes), " of input and tables have ",
                 size_text(run.limits.broadcast_bytes)});
  }

  SLUICE_DETAIL_COLD std::string reason_to_broadcast(const Planner& planner, const Flow& right) const {
    const RunContext& run = planner.plan.run;
    const std::string cause = strategy(run.config) == Join::broadcast ? "it was asked for"
                              : right.input_bytes
                                  ? text({"the right side has ", size_text(*right.input_bytes), " of input"})
                                  : "the right side may be small";
    return text({"broadcast, as ", cause, "; a shuffle takes over if its table passes ",
                 size_text(run.limits.broadcast_bytes)});
  }

  SLUICE_DETAIL_COLD ShufflePtr store_right(Planner& planner, const Use& use, const JoinPlan& join,
                                            const Flow& right, bool for_table) const {
    const GroupInput& side = join.spec.right;
    const InletSpec inlet{.key = {side.key},
                          .order = side.order,
                          .value = side.value,
                          .in_order = observes_order(1, use.order_observed),
                          .ignores_positions = use.inputs[1]->shape.ordered,
                          .tag_in_value = join.right_tags,
                          .keep = join.only_filters() ? 1 : kKeepAll};
    return shuffle_rows(planner, join.right_tags ? with_positions(right) : right, label, inlet,
                        for_table ? "store the right side of " : "shuffle the right side of ");
  }

  SLUICE_DETAIL_COLD Flow merge_join(Planner& planner, const Use& use,
                                     const std::shared_ptr<const JoinPlan>& join, const Flow& left,
                                     const ShufflePtr& right_runs) const {
    const GroupInput& side = join->spec.left;
    const InletSpec inlet{.key = {side.key},
                          .order = side.order,
                          .value = side.value,
                          .in_order = use.order_observed && join->spec.kind != JoinKind::asof,
                          .ignores_positions = use.inputs[0]->shape.ordered,
                          .tag_in_value = join->left_tags};
    const ShufflePtr left_runs = shuffle_rows(planner, use.order_observed ? with_positions(left) : left,
                                              label, inlet, "shuffle the left side of ");
    const auto make = [join, &store = planner.plan.store](Worker& worker, Operator& next) {
      return std::unique_ptr<Reducer>(new MergeJoin(*join, store, worker, next));
    };
    return start_merge(planner, {text({label.name, " by merge"}), label.where},
                       {{left_runs, right_runs}, make, side.key, Unit::group, 2, 1, false, left.condition});
  }

  /// Without its nodes, which the plan must not keep alive.
  JoinPlan plan_;
};

SLUICE_DETAIL_COLD SLUICE_DETAIL_API NodePtr join_node(Label label, JoinSpec spec) {
  std::vector<NodePtr> inputs{std::move(spec.left.node), std::move(spec.right.node)};
  const Shape& left = inputs[0]->shape;
  if (left.parts && (spec.kind == JoinKind::right || spec.kind == JoinKind::full)) {
    fail({label.title(), " cannot follow partition, since a right row that matches nothing has no part"});
  }
  Shape shape{false, left.parts, spec.left_decoder ? left.unique_by : std::nullopt};
  return share<Node>(new JoinNode(std::move(label), std::move(inputs), std::move(shape), std::move(spec)));
}

}  // namespace sluice::detail
