#pragma once

// Lowers the steps that stay in their input's stages: filter, map, partition and concat.

#include "sluice/logical/properties.hpp"
#include "sluice/operators/partition.hpp"
#include "sluice/operators/scan.hpp"
#include "sluice/physical/stage_builder.hpp"

namespace sluice::detail {

/// `scan` is the source of the input's only stage, if this filter is all that reads it.
inline Flow lower_filter(const LogicalNode& node, const Flow& input,
                         const std::vector<RuntimeFilterPtr>& runtime_filters, ScanSource* scan) {
  const auto& spec = node.as<FilterSpec>();
  FilterState state{
      .conditions = spec.conditions, .runtime_filters = {}, .skips_row_groups = node.skips_row_groups};
  for (const Condition& condition : spec.conditions) {
    const bool is_runtime = condition.kind == Condition::Kind::runtime_filter;
    state.runtime_filters.push_back(is_runtime ? runtime_filters[condition.filter_number] : nullptr);
  }
  const auto filter = share<FilterState>(new FilterState(std::move(state)));
  if (scan != nullptr && scan->accepts_pushdown() && !spec.opaque) {
    scan->set_columns(node.columns);
    scan->set_filter(filter);
    return node.label.name.empty() ? input : attach(input, {label_for(node.label, "", ", in the scan")});
  }
  const auto make = [filter](const OperatorContext& context) -> Operator* {
    return new Filter(*filter, context);
  };
  return attach(input, {.label = node.label, .make = make});
}

inline Flow lower_map(const LogicalNode& node, const Flow& input) {
  const auto& spec = node.as<MapSpec>();
  if (spec.takes_whole_parts) input.require_whole(Unit::part);
  const auto make = [kernel = spec.kernel](const OperatorContext& context) {
    return kernel->start(context.worker, context.next).release();
  };
  Flow flow = attach(input, {.label = node.label, .make = make});
  flow.note_locks(spec.kernel->may_hold_locks());
  flow.grouped_by = ids_after(spec, flow.grouped_by);
  return flow;
}

inline Flow lower_partition(const LogicalNode& node, const Flow& input) {
  const auto make = [parts = node.parts,
                     title = node.label.title()](const OperatorContext& context) -> Operator* {
    return new Partitioner(*parts, title, context.next);
  };
  return attach(input, {.label = node.label, .make = make}).rearranged();
}

/// Each later step is copied to every branch. Where a pipeline is used twice and joined again, round after
/// round, the branches double, so past some point the rows are stored and go on as one.
inline bool has_too_many_branches(const Flow& flow, std::size_t inputs, std::size_t stage_count) {
  std::string seen(stage_count, 0);
  std::size_t stages = 0;
  for (const Branch& branch : flow.branches)
    stages += std::exchange(seen[branch.stage->serial], 1) == 0 ? 1 : 0;
  const std::size_t most = 64 + 8 * std::max(stages, inputs);
  return flow.copies > most || flow.branches.size() > 8 * most;
}

inline Flow lower_concat(StageBuilder& builder, const LogicalNode& node, const std::vector<Flow>& inputs) {
  Flow all;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    // Positions count before branches, so where there are any they must tell the inputs apart.
    const Flow flow = node.order_observed && !node.ordered ? change_positions(inputs[i], {}, i) : inputs[i];
    all.branches.insert(all.branches.end(), flow.branches.begin(), flow.branches.end());
    all.copies += flow.copies;
  }
  return has_too_many_branches(all, inputs.size(), builder.plan.stages.size())
             ? builder.materialize(all, node)
             : all;
}

}  // namespace sluice::detail
