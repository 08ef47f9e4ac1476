#pragma once

// What follows from a plan's shape: the order of each node's rows, and who can tell.

#include "sluice/logical/plan.hpp"
#include "sluice/logical/window_spec.hpp"

namespace sluice::detail {

inline Bytes rising_id(Bytes id) { return id.substr(id.starts_with('-') ? 1 : 0); }

/// The same key on a map's results, if they have all of its parts.
inline std::optional<KeyIds> ids_after(const MapSpec& map, std::optional<KeyIds> ids) {
  if (!ids || ids->empty()) return map.renamed_ids.empty() ? std::nullopt : ids;
  for (std::string& id : *ids) {
    const auto* renamed = map.renamed_ids.data();
    const auto* end = renamed + map.renamed_ids.size();
    while (renamed != end && renamed->first != rising_id(id)) ++renamed;
    if (renamed == end) return std::nullopt;
    id = text({id.starts_with('-') ? "-" : "", renamed->second});
  }
  return ids;
}

/// Whether two different rows of `input` can be equal in the sort's order.
inline bool can_tie(const LogicalNode& input, const SortSpec& sort) {
  if (!sort.key) return true;
  if (sort.codec.encoder == nullptr) return false;
  if (!input.unique_by) return true;
  for (const std::string& unique : *input.unique_by) {
    bool is_sorted_on = false;
    for (const std::string& id : sort.ids) is_sorted_on |= rising_id(id) == rising_id(unique);
    if (!is_sorted_on) return true;
  }
  return false;
}

/// Whether a window node needs only each row's index among all rows, which any number of tasks can give.
inline bool numbers_all_rows(const LogicalNode& node) {
  const auto& window = node.as<WindowSpec>();
  return !window.kernel || (window.only_counts && !window.key && !node.parts);
}

/// Whether an earlier window has left the rows in the groups and the order that this one needs.
inline bool follows_like_window(const LogicalPlan& plan, const LogicalNode& node) {
  const LogicalNode* earlier = &plan[node.inputs[0]];
  while (earlier->kind == NodeKind::filter ||
         (earlier->kind == NodeKind::map && earlier->as<MapSpec>().keeps_columns))
    earlier = &plan[earlier->inputs[0]];
  if (earlier->kind != NodeKind::window || numbers_all_rows(*earlier) || numbers_all_rows(node)) return false;
  const auto& first = earlier->as<WindowSpec>();
  const auto& second = node.as<WindowSpec>();
  return first.keeps_columns && first.ids == second.ids &&
         (first.order == second.order || (!first.order_ids.empty() && first.order_ids == second.order_ids));
}

/// Whether a node can tell the logical order of an input, given whether its own is observed.
inline bool observes_order(const LogicalPlan& plan, const LogicalNode& node, std::size_t input,
                           bool observed) {
  switch (node.kind) {
    case NodeKind::sort:
      return can_tie(plan[node.inputs[0]], node.as<SortSpec>());
    case NodeKind::limit:
      return can_tie(plan[node.inputs[0]], node.as<LimitSpec>().order);
    case NodeKind::cache:
      return true;
    case NodeKind::group:
      return observed || node.as<GroupSpec>().sequence != Sequence::any;
    case NodeKind::window:
      return observed || !follows_like_window(plan, node);
    case NodeKind::join: {
      const auto& join = node.as<JoinSpec>();
      return input == kLeftSide ? observed
                                : join.kind == JoinKind::asof || (observed && !join.only_filters());
    }
    default:
      return observed;
  }
}

inline void derive_from_inputs(const LogicalPlan& plan, LogicalNode& node) {
  node.ordered = true;
  for (const NodeId input : node.inputs) node.ordered &= plan[input].ordered;
  node.unique_by = node.inputs.empty() ? std::nullopt : plan[node.inputs[0]].unique_by;
  if (node.kind == NodeKind::sort || node.kind == NodeKind::limit || node.kind == NodeKind::cache) {
    node.ordered = true;
  } else if (node.kind == NodeKind::map) {
    node.unique_by = ids_after(node.as<MapSpec>(), node.unique_by);
  } else if (node.kind == NodeKind::concat) {
    node.unique_by.reset();
  } else if (node.kind == NodeKind::group) {
    const auto& group = node.as<GroupSpec>();
    node.ordered = false;
    node.unique_by = group.one_result_per_key ? group.result_ids : std::nullopt;
  } else if (node.kind == NodeKind::window) {
    node.ordered &= !node.as<WindowSpec>().kernel;
    if (!node.as<WindowSpec>().keeps_columns) node.unique_by.reset();
  } else if (node.kind == NodeKind::join) {
    node.ordered = false;
    if (!node.as<JoinSpec>().only_filters()) node.unique_by.reset();
  }
}

/// The selectors by which a node needs its input's rows to come together, if that would spare it a sort.
inline const KeyIds* useful_grouping(const LogicalNode& node) {
  if (node.kind == NodeKind::sort) return &node.as<SortSpec>().ids;
  if (node.kind == NodeKind::window && !node.as<WindowSpec>().order) return &node.as<WindowSpec>().ids;
  if (node.kind != NodeKind::group) return nullptr;
  const auto& group = node.as<GroupSpec>();
  return !group.combiner && group.inputs.size() == 1 && group.inputs[0].order.empty() ? &group.ids : nullptr;
}

inline void derive_used_key_orders(LogicalPlan& plan) {
  // The group step or join whose order each node's rows would keep, and its key on those rows.
  struct Grouping {
    NodeId source = 0;
    std::optional<KeyIds> ids{};
  };
  std::vector<Grouping> groupings(plan.size());
  for (NodeId id = 0; id < plan.size(); ++id) {
    LogicalNode& node = plan[id];
    node.key_order_used = false;
    if (node.inputs.empty()) continue;
    const Grouping& input = groupings[node.inputs[0]];
    if (const KeyIds* ids = useful_grouping(node); ids != nullptr && !ids->empty() && input.ids == *ids) {
      // A join's results are grouped, but not sorted.
      plan[input.source].key_order_used |=
          node.kind != NodeKind::sort || plan[input.source].kind == NodeKind::group;
    }
    if (node.kind == NodeKind::filter) groupings[id] = input;
    if (node.kind == NodeKind::map) groupings[id] = {input.source, ids_after(node.as<MapSpec>(), input.ids)};
    if (node.kind == NodeKind::group) groupings[id] = {id, node.as<GroupSpec>().result_ids};
    if (node.kind == NodeKind::join) groupings[id] = {id, node.as<JoinSpec>().result_ids};
  }
}

inline void derive_properties(LogicalPlan& plan) {
  derive_used_key_orders(plan);
  for (LogicalNode& node : plan.nodes) {
    derive_from_inputs(plan, node);
    node.consumers = 0;
    node.order_observed = false;
  }
  for (NodeId id = plan.size(); id-- > 0;) {
    const LogicalNode& node = plan[id];
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      LogicalNode& input = plan[node.inputs[i]];
      ++input.consumers;
      input.order_observed |= observes_order(plan, node, i, node.order_observed);
    }
  }
}

/// A group step reads all of its input before its first result, unless the rows already come grouped.
enum class GroupSteps : std::uint8_t { may_stream, read_all };

/// For each node, whether its consumers may have had enough before its last row.
inline std::string may_be_cut_short(const LogicalPlan& plan, GroupSteps groups) {
  std::string cut_short(plan.size(), 0);
  for (NodeId id = plan.size(); id-- > 0;) {
    const LogicalNode& node = plan[id];
    const bool is_limit = node.kind == NodeKind::limit;
    const bool reads_all = node.kind == NodeKind::cache || node.kind == NodeKind::sort ||
                           (is_limit && node.as<LimitSpec>().order.key) ||
                           (node.kind == NodeKind::group && groups == GroupSteps::read_all);
    const bool stops =
        is_limit || cut_short[id] != 0 || (node.kind == NodeKind::write && node.as<WriteSpec>().may_close);
    for (const NodeId input : node.inputs) cut_short[input] |= stops && !reads_all ? 1 : 0;
  }
  return cut_short;
}

/// Tidies a plan whose edges have changed: drops the nodes that are removed or unused, puts each after its
/// inputs, and derives the properties again.
inline void normalize(LogicalPlan& plan) {
  std::vector<NodeId> new_ids(plan.size());
  std::deque<LogicalNode> kept;
  for (const NodeId id : ancestors_of(plan, plan.sinks)) {
    LogicalNode& node = plan[id];
    for (NodeId& input : node.inputs) input = new_ids[input];
    new_ids[id] = node.removed ? node.inputs[0] : kept.size();
    if (!node.removed) kept.push_back(std::move(node));
  }
  for (NodeId& sink : plan.sinks) sink = new_ids[sink];
  plan.nodes.swap(kept);
  derive_properties(plan);
}

}  // namespace sluice::detail
