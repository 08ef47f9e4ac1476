#pragma once

// Guesses how many rows each node will give. Filters are opaque and files have no statistics, so a guess only
// says what to read next, and gives way to a count as soon as there is one.

#include <limits>

#include "sluice/physical/stage.hpp"

namespace sluice::detail {

/// For a pipe, a generator or a `flat_map`.
inline constexpr double kUnknownRows = std::numeric_limits<double>::infinity();

class RowEstimates {
 public:
  RowEstimates(const LogicalPlan& logical, const PhysicalPlan& physical)
      : logical_(logical),
        physical_(physical),
        rows_(logical.size()),
        histories_(logical.size()),
        counted_(2 * logical.size(), kNotCounted) {}

  /// For a node with no input.
  void set_source_rows(NodeId id, double rows) { rows_[id] = rows; }
  void set_counted_rows(NodeId join, Side side, double rows) { counted_[2 * join + side] = rows; }

  /// Call with a component's nodes, after anything has been learnt of them.
  void update(std::span<const NodeId> nodes) {
    for (const NodeId id : nodes) {
      if (logical_[id].inputs.empty()) continue;
      rows_[id] = estimate(id);
      histories_[id] = history_of(logical_[id]);
    }
  }

  double of(NodeId id) const { return rows_[id]; }
  double of_side(NodeId join, Side side) const {
    const double counted = counted_[2 * join + side];
    return counted != kNotCounted ? counted : rows_[logical_[join].inputs[side]];
  }

  /// The rows that an aggregate would fold for this side, if the keys of a filtered other side could spare it
  /// many of them. Otherwise 0.
  double folded_for(NodeId join, Side side) const {
    const LogicalNode& node = logical_[join];
    const bool is_sent_keys =
        std::ranges::count(node.runtime_filters, other_side(side), &RuntimeFilterPlan::source) != 0;
    if (!is_sent_keys || counted_[2 * join + side] != kNotCounted) return 0;
    return histories_[node.inputs[other_side(side)]].is_filtered ? histories_[node.inputs[side]].folded_rows
                                                                 : 0;
  }

 private:
  /// How a node's rows came about.
  struct History {
    /// They have passed a filter of the user's.
    bool is_filtered = false;
    /// What went into the aggregate that made them, if a filter on its key can move below it.
    double folded_rows = 0;
  };

  static constexpr double kNotCounted = -1;
  static constexpr double kFilterKeeps = 0.25;
  static constexpr double kGroupsPerRow = 0.1;

  double estimate(NodeId id) const {
    const LogicalNode& node = logical_[id];
    double rows = 0;
    for (const NodeId input : node.inputs) rows += rows_[input];
    switch (node.kind) {
      case NodeKind::filter:
        return rows * selectivity(node.as<FilterSpec>());
      case NodeKind::map:
        return node.as<MapSpec>().may_add_rows ? kUnknownRows : rows;
      case NodeKind::limit:
        return node.parts ? rows : std::min(rows, static_cast<double>(node.as<LimitSpec>().count));
      case NodeKind::group:
        return node.as<GroupSpec>().runs_without_rows && !node.parts ? 1 : rows * kGroupsPerRow;
      case NodeKind::join:
        // As a rule one side's keys are unique, and runtime filters account for rows with no match.
        if (node.as<JoinSpec>().only_filters()) return of_side(id, kLeftSide);
        return std::max(of_side(id, kLeftSide), of_side(id, kRightSide));
      default:
        return rows;
    }
  }

  History history_of(const LogicalNode& node) const {
    History history;
    for (const NodeId input : node.inputs) history.is_filtered |= histories_[input].is_filtered;
    if (node.kind == NodeKind::filter) {
      for (const Condition& condition : node.as<FilterSpec>().conditions)
        history.is_filtered |= condition.kind != Condition::Kind::runtime_filter;
    }
    if (node.consumers != 1) return history;
    if (node.kind == NodeKind::group && !node.as<GroupSpec>().copies.empty()) {
      history.folded_rows = rows_[node.inputs[0]];
    } else if ((node.kind == NodeKind::filter && !node.as<FilterSpec>().opaque) ||
               (node.kind == NodeKind::map && !node.as<MapSpec>().opaque)) {
      history.folded_rows = histories_[node.inputs[0]].folded_rows;
    }
    return history;
  }

  double selectivity(const FilterSpec& filter) const {
    double by_tests = 1;
    double by_keys = 1;
    for (const Condition& condition : filter.conditions) {
      if (condition.kind == Condition::Kind::runtime_filter) {
        by_keys *= physical_.runtime_filters[condition.filter_number].selectivity;
      } else {
        by_tests = kFilterKeeps;
      }
    }
    return by_tests * by_keys;
  }

  const LogicalPlan& logical_;
  const PhysicalPlan& physical_;
  std::vector<double> rows_;
  std::vector<History> histories_;
  /// Two for each join.
  std::vector<double> counted_;
};

}  // namespace sluice::detail
