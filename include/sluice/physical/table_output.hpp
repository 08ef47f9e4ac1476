#pragma once

// Settles what a sink writes, and where, before any stage runs.

#include "sluice/logical/plan.hpp"
#include "sluice/physical/table_survey.hpp"

namespace sluice::detail {

struct PlannedOutput {
  std::shared_ptr<const Sink> sink;
  OutputSpec spec;
};

/// Whether a step's results have a column of this name with the value that its first input's has.
inline bool keeps_column(const LogicalNode& node, const std::string& name) {
  if (node.kind == NodeKind::map)
    return std::ranges::count(node.as<MapSpec>().renamed_ids, std::pair(name, name)) != 0;
  if (node.kind == NodeKind::group) {
    const auto& group = node.as<GroupSpec>();
    const auto part = static_cast<std::size_t>(std::ranges::find(group.ids, name) - group.ids.begin());
    return group.key_leads_results && part < group.ids.size() && (*group.result_ids)[part] == name;
  }
  return node.kind == NodeKind::filter || node.kind == NodeKind::sort || node.kind == NodeKind::limit ||
         node.kind == NodeKind::join || (node.kind == NodeKind::cache && !node.inputs.empty());
}

/// Whether a column reaches a sink as it was when the rows were partitioned.
inline bool is_unchanged_since_partition(const LogicalPlan& plan, const LogicalNode& sink,
                                         const std::string& column) {
  const LogicalNode* node = &plan[sink.inputs[0]];
  while (keeps_column(*node, column)) node = &plan[node->inputs[0]];
  return node->kind == NodeKind::partition;
}

inline PlannedOutput plan_output(const LogicalPlan& plan, const LogicalNode& node, const RunContext& run,
                                 TableReadings readings = {}) {
  const auto& write = node.as<WriteSpec>();
  PlannedOutput output{write.sink, write.sink->output()};
  OutputSpec& spec = output.spec;
  spec.single_file = write.one_file;
  spec.readings = std::move(readings);
  if (write.one_file) {
    if (auto sink = write.sink->for_new_table({}, run)) output.sink = std::move(sink);
    return output;
  }
  spec.append = write.table.append;
  spec.file_size = write.table.file_size;
  spec.replace_where = write.replace_where;
  spec.replace_parts |= spec.append || spec.replace_where;
  if (node.parts) spec.levels = node.parts->levels;
  std::vector<std::string> folder_columns;
  for (PartLevel& level : spec.levels) {
    level.is_column =
        level.is_column && write.sink->keeps_values() && is_unchanged_since_partition(plan, node, level.name);
    if (level.is_column) folder_columns.push_back(level.name);
  }
  if (auto sink = write.sink->for_logged_table(spec, run)) return {std::move(sink), std::move(spec)};
  const auto layout = spec.replace_parts ? TableSurvey(*write.sink, spec, run).layout() : std::nullopt;
  if (spec.replace_parts) {
    spec.check_replaced = [sink = write.sink, table = spec, &run, layout](const InputFile& old) {
      TableSurvey(*sink, table, run).check_replaced(old, layout);
    };
  }
  if (layout) {
    if (auto sink = write.sink->laid_out(*layout)) output.sink = std::move(sink);
    const OutputSpec own = output.sink->output();
    spec.suffix = own.suffix.starts_with(layout->extension) ? own.suffix : layout->extension + own.suffix;
    spec.marker = layout->is_marked ? own.marker : "";
    spec.keeps_success_empty &= !layout->is_marked;
    folder_columns = layout->folder_columns;
  } else if (auto sink = write.sink->for_new_table(spec.levels, run)) {
    output.sink = std::move(sink);
  }
  if (spec.keeps_success_empty || (layout && !layout->is_marked)) return output;
  if (spec.marker.empty()) spec.marker = kMarkerSignature;
  for (const std::string& name : folder_columns) spec.marker += folder_column_line(name);
  return output;
}

}  // namespace sluice::detail
