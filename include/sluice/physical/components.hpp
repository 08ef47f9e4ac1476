#pragma once

#include <algorithm>
#include <numeric>

#include "sluice/logical/plan.hpp"

namespace sluice::detail {

/// Divides the nodes into at most `most` sets with no edge between them, each in order. A set is worth having
/// only for its joins, so what is connected to none goes into the first.
inline std::vector<std::vector<NodeId>> connected_components(const LogicalPlan& plan, std::size_t most) {
  std::vector<NodeId> parents(plan.size());
  std::iota(parents.begin(), parents.end(), 0);
  const auto root_of = [&](NodeId id) {
    while (parents[id] != id) id = parents[id] = parents[parents[id]];
    return id;
  };
  for (NodeId id = 0; id < plan.size(); ++id) {
    for (const NodeId input : plan[id].inputs) parents[root_of(input)] = id;
  }
  // By root, and counted from 1.
  std::vector<std::size_t> numbers(plan.size());
  std::size_t count = 0;
  for (NodeId id = 0; id < plan.size(); ++id) {
    if (plan[id].kind == NodeKind::join && numbers[root_of(id)] == 0) numbers[root_of(id)] = ++count;
  }
  std::vector<std::vector<NodeId>> components(std::clamp<std::size_t>(count, 1, most));
  for (NodeId id = 0; id < plan.size(); ++id)
    components[(std::max<std::size_t>(numbers[root_of(id)], 1) - 1) % most].push_back(id);
  return components;
}

}  // namespace sluice::detail
