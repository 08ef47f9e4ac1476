#pragma once

// One run's copy of the graph, as plain data that rules can rewrite. The nodes are in one array, each after
// its inputs, so every walk is a loop and a pipeline that is used twice is one node.

#include <deque>
#include <functional>

#include "sluice/logical/graph.hpp"

namespace sluice::detail {

/// Sends the keys of one side of a join, once they are known, to conditions on the way to its other side.
struct RuntimeFilterPlan {
  /// That of those conditions.
  std::size_t number = 0;
  Side source = kRightSide;
  /// Which part of the key; nothing for all of it.
  std::optional<std::size_t> key_part;
  /// What the other side calls that, for plans.
  std::string column;
};

struct LogicalNode : Step {
  std::vector<NodeId> inputs;
  /// Null without `partition`.
  std::shared_ptr<const PartitionSpec> parts;

  // Rules set these.

  /// Its consumers are to read its first input instead.
  bool removed = false;
  /// The columns of its results that later steps read.
  ColumnSet columns = ColumnSet::all();
  /// For a sort or a join that may give its rows already encoded for the sink that follows.
  EncoderPtr output_encoder{};
  /// For a scan: conditions that its rows go on to be tested by, and that may rule out whole folders.
  std::vector<Condition> folder_conditions{};
  /// For a scan whose files have been listed already.
  std::shared_ptr<const std::vector<InputFile>> listing{};
  /// For a filter, if it comes to run in a scan.
  bool skips_row_groups = false;
  /// For a join that may start with either side.
  bool chooses_build_side = false;
  std::vector<RuntimeFilterPlan> runtime_filters{};

  // `derive_properties` sets these.

  /// One for each edge.
  std::size_t consumers = 0;
  /// Its rows flow in their logical order, and so carry no positions.
  bool ordered = true;
  /// No two rows of a part agree on all of these selectors.
  std::optional<KeyIds> unique_by{};
  /// Some later step can tell the logical order of its rows, which may then have to be carried.
  bool order_observed = false;
  /// For a group step or a join: a later step is spared a shuffle if its results come in the order of its
  /// key.
  bool key_order_used = false;
};

/// One thing that a rule did.
struct Rewrite {
  const char* rule;
  std::string what;
};

struct LogicalPlan {
  LogicalNode& operator[](NodeId id) { return nodes[id]; }
  const LogicalNode& operator[](NodeId id) const { return nodes[id]; }
  std::size_t size() const { return nodes.size(); }

  /// A node stays where it is while a rule adds others.
  std::deque<LogicalNode> nodes;
  std::vector<NodeId> sinks;
  std::vector<Rewrite> rewrites;
  std::size_t runtime_filter_count = 0;
};

/// The vertices that `roots` lead to, each after those that it leads to. `next(vertex)` lists those, by
/// index, and is called once for each. There may come to be more vertices meanwhile.
inline std::vector<std::size_t> dependency_order(
    const std::vector<std::size_t>& roots, const std::function<std::vector<std::size_t>(std::size_t)>& next) {
  struct Visit {
    std::size_t vertex;
    bool expanded;
  };
  std::vector<std::size_t> order;
  std::vector<Visit> stack;
  std::string seen;
  const auto push_all = [&](const std::vector<std::size_t>& vertices) {
    for (std::size_t i = vertices.size(); i-- > 0;) stack.push_back({vertices[i], false});
  };
  for (push_all(roots); !stack.empty();) {
    const Visit visit = stack.back();
    stack.pop_back();
    if (visit.vertex >= seen.size()) seen.resize(visit.vertex + 1);
    if (visit.expanded) {
      order.push_back(visit.vertex);
    } else if (std::exchange(seen[visit.vertex], 1) == 0) {
      stack.push_back({visit.vertex, true});
      push_all(next(visit.vertex));
    }
  }
  return order;
}

/// These nodes and all that they are made from, each after its inputs.
inline std::vector<NodeId> ancestors_of(const LogicalPlan& plan, const std::vector<NodeId>& ids) {
  return dependency_order(ids, [&](NodeId id) { return plan[id].inputs; });
}

}  // namespace sluice::detail
