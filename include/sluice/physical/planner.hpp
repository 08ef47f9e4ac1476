#pragma once

// Lowers a logical plan to stages, in rounds. Each round lowers every node that it can. What is left waits
// for a join to know the size of a side, so the round ends by storing such sides, and the next is planned
// when they are there. Every other stage that is complete starts too, and no round waits for it. Pipelines
// that share nothing have rounds of their own.

#include <set>

#include "sluice/physical/components.hpp"
#include "sluice/physical/folder_filter.hpp"
#include "sluice/physical/join_planner.hpp"
#include "sluice/physical/lower_rows.hpp"
#include "sluice/physical/lower_window.hpp"
#include "sluice/physical/lower_write.hpp"
#include "sluice/physical/new_files.hpp"
#include "sluice/physical/round.hpp"

namespace sluice::detail {

class Planner {
 public:
  /// Lists the inputs, and unless it is only `explaining` claims the outputs.
  Planner(LogicalPlan logical, PhysicalPlan& plan, Decisions& decisions, bool explaining)
      : logical_(std::move(logical)),
        plan_(plan),
        builder_(plan),
        joins_(builder_, logical_, decisions, explaining),
        nodes_(logical_.size()),
        explaining_(explaining) {
    bool has_rejects = false;
    for (NodeId id = 0; id < logical_.size(); ++id) {
      const LogicalNode& node = logical_[id];
      nodes_[id].consumers_left = node.consumers;
      if (node.kind == NodeKind::cache && node.inputs.empty())
        nodes_[id].readings = node.as<CacheSpec>().contents->readings();
      if (node.kind == NodeKind::scan) has_rejects |= open_scan(id, explaining);
      if (node.kind == NodeKind::write)
        nodes_[id].output =
            &open_output(plan, logical_, node, std::move(nodes_[id].loaded), readings_behind(id), explaining);
      nodes_[id].follows_rejects = has_rejects;
      may_write_pipe_ |= has_rejects || (node.kind == NodeKind::write && node.as<WriteSpec>().one_file);
    }
    for (std::vector<NodeId>& nodes : connected_components(logical_, overlaps() ? kMostComponents : 1)) {
      Component& component = components_.emplace_back(Component{std::move(nodes)});
      for (const NodeId id : component.nodes) {
        if (nodes_[id].scan != nullptr) component.stages.push_back(nodes_[id].flow.branches[0].stage->serial);
      }
    }
  }

  std::size_t components() const { return components_.size(); }

  /// Ask again, unless it is the last, once the stages that it awaits have ended.
  StageRound next_round(std::size_t number) {
    Component& component = *(current_ = &components_[number]);
    const std::size_t first_new = plan_.stages.size();
    StageRound round;
    std::vector<std::size_t> wanted = joins_.measure(std::exchange(component.unmeasured, {}));
    joins_.estimates.update(component.nodes);
    if (wanted.empty() && must_wait_for_room()) {
      for (const Stage* stage : plan_.scheduled) {
        if (!stage->may_wait_outside) round.awaited.push_back(stage->index);
      }
      return round;
    }
    if (wanted.empty()) round.is_last = lower_what_is_ready(wanted);
    for (std::size_t serial = first_new; serial < plan_.stages.size(); ++serial)
      component.stages.push_back(serial);
    add_to_round(plan_, round.is_last ? component.stages : wanted, round);
    for (const Stage* stage : round.stages) round.awaited.push_back(stage->index);
    if (overlaps()) add_to_round(plan_, complete_stages(), round);
    return round;
  }

 private:
  /// A group step ends a stage of this many operators, so that no chain of them outgrows a thread's stack.
  static constexpr std::size_t kLongStage = 1000;

  /// Each round looks at the whole plan, so more pipelines than this share their rounds.
  static constexpr std::size_t kMostComponents = 16;

  /// Nodes that are connected to no others.
  struct Component {
    std::vector<NodeId> nodes;
    /// By serial.
    std::vector<std::size_t> stages{};
    std::vector<JoinSide> unmeasured{};
    Stage* latest_fill = nullptr;
    bool has_waited_for_room = false;
  };

  /// What has become of a logical node.
  struct Progress {
    bool lowered = false;
    std::size_t consumers_left = 0;
    Flow flow;
    /// For a filter: where it runs.
    Flow filtered;
    ScanSource* scan = nullptr;
    WriteState* output = nullptr;
    /// For a sink: the lines that the scans before it add to its ledger.
    std::vector<std::string> loaded;
    /// A scan's own, or those that a filled cache was made from.
    TableReadings readings;
    CachedRows cache;
    /// A scan that may be among its ancestors sets bad rows aside.
    bool follows_rejects = false;
    /// By input, for the nodes that may take one input before another is there.
    std::vector<GroupShuffles> group_inputs;
    std::vector<std::optional<Flow>> concat_inputs;
  };

  /// A cluster runs one stage at a time. And the other end of one pipe may not go on until another has ended.
  bool overlaps() const {
    return !plan_.run.target.is_cluster() && pipes_read_ + (may_write_pipe_ ? 1 : 0) < 2;
  }

  /// A join is not to lose its table to stages that only happen to be running.
  bool must_wait_for_room() {
    bool& has_waited = current_->has_waited_for_room;
    return has_waited = !has_waited && overlaps() && !explaining_ && joins_.is_short_of_room(current_->nodes);
  }

  /// Adds the stages that the next round needs to `wanted`, by serial. Returns whether all is lowered.
  bool lower_what_is_ready(std::vector<std::size_t>& wanted) {
    for (const NodeId id : current_->nodes) {
      if (!nodes_[id].lowered) logical_[id].lower(*this, id);
    }
    const std::vector<JoinSide> ready = waiting_join_sides();
    if (ready.empty()) return true;
    joins_.estimates.update(current_->nodes);
    for (const JoinSide at : joins_.choose_next(ready)) store(at, wanted);
    while (store_what_cannot_wait(wanted)) {
    }
    return false;
  }

  /// The open stages to which no step or key will be added, nor to any that they wait for.
  std::vector<std::size_t> complete_stages() const {
    std::string is_held(plan_.stages.size(), 0);
    const auto hold = [&](const Flow& flow) {
      for (const Branch& branch : flow.branches) is_held[branch.stage->serial] = 1;
    };
    for (const NodeId id : current_->nodes) {
      hold(nodes_[id].flow);
      for (const std::optional<Flow>& input : nodes_[id].concat_inputs) hold(input.value_or(Flow()));
      if (logical_[id].kind == NodeKind::filter && joins_.awaits_keys(logical_[id].as<FilterSpec>()))
        hold(nodes_[id].filtered);
    }
    return free_to_start(plan_, current_->stages, std::move(is_held));
  }

  TableReadings readings_behind(NodeId last) const {
    std::set<std::shared_ptr<TableReading>> all;
    for (const NodeId id : ancestors_of(logical_, {last}))
      all.insert(nodes_[id].readings.begin(), nodes_[id].readings.end());
    return {all.begin(), all.end()};
  }

  /// Returns whether it sets bad rows aside.
  bool open_scan(NodeId id, bool explaining) {
    const LogicalNode& node = logical_[id];
    RunContext run = plan_.run;
    const auto listing = std::move(logical_[id].listing);
    run.chosen_files = listing.get();
    std::optional<std::vector<InputFile>> files;
    if (node.as<ScanSpec>().new_files_only) {
      const NodeId output = only_output_of(logical_, id);
      run.chosen_files =
          &files.emplace(list_new_files(node, logical_[output], plan_.run, nodes_[output].loaded));
    } else {
      run.reading = nodes_[id].readings.emplace_back(std::make_shared<TableReading>()).get();
    }
    std::optional<FolderFilter> filter;
    if (!node.folder_conditions.empty()) {
      run.file_filter = &filter.emplace(node, run);
      if (auto kept = filter->list()) run.chosen_files = &*(files = std::move(kept));
      plan_.totals.folders_skipped += filter->skipped();
    }
    auto* source = new ScanSource(node.as<ScanSpec>(), run);
    Progress& progress = nodes_[id];
    progress.flow = builder_.start(node.label, std::unique_ptr<StageSource>(source));
    progress.scan = source;
    progress.lowered = true;
    Scan& scan = source->scan();
    Stage& stage = *progress.flow.branches[0].stage;
    stage.start_with(scan);
    if (filter && filter->skipped() != 0)
      stage.note = text({"skips ", filter->skipped(), " of the folders, whose names fail the filter"});
    if (filter && filter->skipped_files != 0)
      stage.note = text({"skips ", filter->skipped_files, " of the table's files, which its log rules out"});
    if (source->accepts_pushdown()) source->set_columns(node.columns);
    const std::optional<std::uint64_t> rows = scan.estimated_rows();
    joins_.estimates.set_source_rows(id, rows ? static_cast<double>(*rows) : kUnknownRows);
    pipes_read_ += !scan.bytes() && !rows ? 1 : 0;
    if (scan.keeps_rejects() && !explaining) scan.open_rejects(plan_.run.storage);
    return scan.keeps_rejects();
  }

  bool has_input(NodeId id, std::size_t input) const { return nodes_[logical_[id].inputs[input]].lowered; }

  /// Call once for each edge.
  Flow take_input(NodeId id, std::size_t input) {
    const NodeId from = logical_[id].inputs[input];
    Progress& progress = nodes_[from];
    Flow flow = logical_[from].kind == NodeKind::cache ? read_cache(from) : progress.flow;
    if (--progress.consumers_left == 0) {
      progress.flow = {};
      progress.cache = {};
    }
    return flow;
  }

  /// Each consumer reads a cache in a stage of its own. That also waits for the latest cache to be filled, so
  /// that the rounds of a loop do not all start, and take their memory, at once.
  Flow read_cache(NodeId id) {
    const CachedRows& cache = nodes_[id].cache;
    Flow flow = builder_.read_sorted(label_for(logical_[id].label, "read "), cache.rows, cache.decoder);
    std::vector<Stage*>& after = flow.branches[0].stage->after;
    after.clear();
    for (Stage* fill : {cache.fill, current_->latest_fill}) {
      if (fill != nullptr) after.push_back(fill);
    }
    return flow;
  }

  template <class StepSpec>
  friend void lower_step(Planner& planner, NodeId id);

  /// Nothing if the node has to wait.
  template <class StepSpec>
  std::optional<Flow> try_to_lower(NodeId id) {
    if constexpr (std::same_as<StepSpec, JoinSpec>) {
      return try_join(id);
    } else if constexpr (std::same_as<StepSpec, ConcatSpec>) {
      return try_concat(id);
    } else if constexpr (std::same_as<StepSpec, GroupSpec>) {
      return try_group(id);
    } else {
      if (!logical_[id].inputs.empty() && !has_input(id, 0)) return std::nullopt;
      if constexpr (std::same_as<StepSpec, CacheSpec>) return lower_cache(id);
      return lower_single_input<StepSpec>(id);
    }
  }

  template <class StepSpec>
  Flow lower_single_input(NodeId id) {
    const LogicalNode& node = logical_[id];
    const LogicalNode& source = logical_[node.inputs[0]];
    const Flow input = take_input(id, 0);
    if constexpr (std::same_as<StepSpec, FilterSpec>) {
      ScanSource* scan = source.consumers == 1 ? nodes_[node.inputs[0]].scan : nullptr;
      nodes_[id].filtered = input;
      return lower_filter(node, input, joins_.runtime_filters, scan);
    }
    if constexpr (std::same_as<StepSpec, MapSpec>) return lower_map(node, input);
    if constexpr (std::same_as<StepSpec, PartitionSpec>) return lower_partition(node, input);
    if constexpr (std::same_as<StepSpec, SortSpec>) return lower_sort(builder_, node, source, input);
    if constexpr (std::same_as<StepSpec, LimitSpec>) {
      if (ScanSource* scan = scan_read_only_by(node)) scan->set_top_k(node.as<LimitSpec>());
      return lower_limit(builder_, node, source, input);
    }
    if constexpr (std::same_as<StepSpec, WindowSpec>)
      return WindowLowering::lower(builder_, logical_, node, input);
    if constexpr (std::same_as<StepSpec, WriteSpec>) lower_write(builder_, node, input, *nodes_[id].output);
    if constexpr (std::same_as<StepSpec, CollectSpec>) lower_collect(builder_, node, input);
    return {};
  }

  /// The scan whose rows go straight to this node and to no other, but for a filter that it runs itself.
  ScanSource* scan_read_only_by(const LogicalNode& node) const {
    NodeId from = node.inputs[0];
    if (logical_[from].kind == NodeKind::filter && logical_[from].consumers == 1 &&
        !logical_[from].as<FilterSpec>().opaque)
      from = logical_[from].inputs[0];
    return logical_[from].consumers == 1 ? nodes_[from].scan : nullptr;
  }

  Flow lower_cache(NodeId id) {
    LogicalNode& node = logical_[id];
    CachedRows& cache = nodes_[id].cache;
    if (node.inputs.empty()) {
      cache = filled_cache(node);
      joins_.estimates.set_source_rows(id, static_cast<double>(cache.rows->rows()));
    } else {
      cache = fill_cache(builder_, node, take_input(id, 0), readings_behind(id), nodes_[id].follows_rejects);
      current_->latest_fill = cache.fill;
    }
    // In a loop, a round's rows are to be freed once the next round has read them.
    std::get<CacheSpec>(node.spec).contents.reset();
    return {};
  }

  std::optional<Flow> try_group(NodeId id) {
    const LogicalNode& node = logical_[id];
    std::vector<GroupShuffles>& inputs = nodes_[id].group_inputs;
    inputs.resize(node.inputs.size());
    bool complete = true;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      complete &= has_input(id, i);
      if (inputs[i].rows || !has_input(id, i)) continue;
      const Flow input = take_input(id, i);
      if (comes_grouped(node.as<GroupSpec>(), input) &&
          input.branches[0].stage->operators.size() < kLongStage)
        return lower_streaming_group(node, input);
      inputs[i] = GroupLowering(builder_, node).shuffle_input(i, input, joins_.estimates.of(node.inputs[i]));
    }
    if (!complete) return std::nullopt;
    return GroupLowering(builder_, node).finish(std::exchange(inputs, {}));
  }

  std::optional<Flow> try_concat(NodeId id) {
    std::vector<std::optional<Flow>>& taken = nodes_[id].concat_inputs;
    taken.resize(logical_[id].inputs.size());
    bool complete = true;
    for (std::size_t i = 0; i < taken.size(); ++i) {
      if (!taken[i] && has_input(id, i)) taken[i] = take_input(id, i);
      complete &= taken[i].has_value();
    }
    if (!complete) return std::nullopt;
    std::vector<Flow> inputs;
    for (std::optional<Flow>& input : std::exchange(taken, {})) inputs.push_back(std::move(*input));
    return lower_concat(builder_, logical_[id], inputs);
  }

  std::optional<Flow> try_join(NodeId id) {
    for (const Side first : {kRightSide, kLeftSide}) {
      const Side second = other_side(first);
      if (!joins_.is_stored({id, first}) || !has_input(id, second)) continue;
      if (joins_.is_stored({id, second})) return joins_.finish({id, first}, std::nullopt);
      return joins_.finish({id, first}, take_input(id, second));
    }
    return std::nullopt;
  }

  /// Those whose rows are there to be read.
  std::vector<JoinSide> waiting_join_sides() const {
    std::vector<JoinSide> sides;
    for (const NodeId id : current_->nodes) {
      if (logical_[id].kind != NodeKind::join || nodes_[id].lowered) continue;
      for (const Side side : {kRightSide, kLeftSide}) {
        if (has_input(id, side) && !joins_.is_stored({id, side})) sides.push_back({id, side});
      }
    }
    return sides;
  }

  /// Adds the stages that write it to `wanted`.
  void store(JoinSide at, std::vector<std::size_t>& wanted) {
    const Shuffle& rows = joins_.store(at, take_input(at.join, at.side));
    current_->unmeasured.push_back(at);
    for (const Stage* writer : plan_.shuffles[rows.number].writers) wanted.push_back(writer->serial);
  }

  /// A stage runs once, so the rows that it has for a node that is not ready for them must be stored. Returns
  /// whether that has added to the stages that are wanted.
  bool store_what_cannot_wait(std::vector<std::size_t>& wanted) {
    std::string will_run(plan_.stages.size(), 0);
    for (const std::size_t serial : with_predecessors(plan_, wanted)) will_run[serial] = 1;
    const auto cannot_wait = [&](const Flow& flow) {
      return std::any_of(flow.branches.begin(), flow.branches.end(), [&](const Branch& branch) {
        return branch.stage->serial < will_run.size() && will_run[branch.stage->serial] != 0;
      });
    };
    const std::size_t before = wanted.size();
    for (const JoinSide at : waiting_join_sides()) {
      if (cannot_wait(nodes_[logical_[at.join].inputs[at.side]].flow)) store(at, wanted);
    }
    for (const NodeId id : current_->nodes) {
      for (std::optional<Flow>& input : nodes_[id].concat_inputs) {
        if (input && cannot_wait(*input)) input = builder_.materialize(*input, logical_[id]);
      }
    }
    return wanted.size() != before;
  }

  LogicalPlan logical_;
  PhysicalPlan& plan_;
  StageBuilder builder_;
  JoinPlanner joins_;
  std::vector<Progress> nodes_;
  bool explaining_;
  std::size_t pipes_read_ = 0;
  bool may_write_pipe_ = false;
  std::vector<Component> components_;
  /// The one whose round is being planned.
  Component* current_ = nullptr;
};

template <class StepSpec>
SLUICE_DETAIL_COLD void lower_step(Planner& planner, NodeId id) {
  std::optional<Flow> flow = planner.try_to_lower<StepSpec>(id);
  if (!flow) return;
  planner.nodes_[id].flow = std::move(*flow);
  planner.nodes_[id].lowered = true;
}

}  // namespace sluice::detail
