#pragma once

// Gives one side of a join a scan of its own, if the other side is made from the same one. With a shared
// scan, both sides would have to be stored, and neither could send the scan its filter or its keys.
//
//     join                        join
//       read emp #1                 read emp #2
//       aggregate          =>       aggregate
//         read emp #1                 read emp #1
//
// Both scans read one listing of the files, so they see the same rows.

#include "sluice/optimizer/choose_build_side.hpp"
#include "sluice/storage/codec.hpp"

namespace sluice::detail {

/// The steps from a scan to a node, if each works on one row and none is a user's function.
struct ScanChain {
  NodeId scan = 0;
  /// The last comes first.
  std::vector<NodeId> steps;
  bool has_filter = false;
};

inline std::optional<ScanChain> chain_to(const LogicalPlan& plan, NodeId last) {
  ScanChain chain;
  for (chain.scan = last; plan[chain.scan].kind != NodeKind::scan; chain.scan = plan[chain.scan].inputs[0]) {
    const LogicalNode& node = plan[chain.scan];
    const auto* filter = std::get_if<FilterSpec>(&node.spec);
    const auto* map = std::get_if<MapSpec>(&node.spec);
    if (filter != nullptr ? filter->opaque : map == nullptr || map->opaque || map->sees_order)
      return std::nullopt;
    chain.has_filter |= filter != nullptr;
    chain.steps.push_back(chain.scan);
  }
  return chain;
}

inline bool is_made_from(const LogicalPlan& plan, NodeId last, NodeId scan) {
  return std::ranges::count(ancestors_of(plan, {last}), scan) != 0;
}

/// Lists the scan's files, unless it has a listing. Little is saved on less than one task's input.
inline bool has_large_plain_files(const RuleContext& context, LogicalNode& scan) {
  if (!scan.listing) {
    scan.listing = std::make_shared<const std::vector<InputFile>>(
        context.storage->list(scan.as<ScanSpec>().source->files().path));
  }
  std::uint64_t bytes = 0;
  for (const InputFile& file : *scan.listing) {
    if (file.is_stream || codec_of_path(file.path) != Codec::none) return false;
    bytes += file.size;
  }
  const std::size_t task_bytes = context.config.internals.split_bytes;
  return bytes > (task_bytes != 0 ? task_bytes : 16 * kMiB);
}

inline bool ends_in_totals(const LogicalPlan& plan, NodeId last) {
  while (plan[last].kind == NodeKind::filter || plan[last].kind == NodeKind::map) last = plan[last].inputs[0];
  return plan[last].kind == NodeKind::group && plan[last].as<GroupSpec>().one_result_per_key;
}

inline bool is_worth_reading_again(const RuleContext& context, const ScanChain& chain, const JoinSpec& join,
                                   NodeId other_side) {
  LogicalPlan& plan = context.plan;
  const auto& spec = plan[chain.scan].as<ScanSpec>();
  const SourceFiles files = spec.source->files();
  if (files.rereading == Rereading::never || !files.rejects.empty() || spec.new_files_only) return false;
  // To parse again pays only if every row would have been stored, and can now stream past a table.
  if (files.rereading == Rereading::parses_every_row &&
      (chain.has_filter || strategy_of(join, context.config) == Join::shuffle ||
       !ends_in_totals(plan, other_side)))
    return false;
  return is_made_from(plan, other_side, chain.scan) && has_large_plain_files(context, plan[chain.scan]);
}

/// Returns the copy of its last step.
inline NodeId copy_chain(LogicalPlan& plan, const ScanChain& chain) {
  plan.nodes.push_back(plan[chain.scan]);
  for (std::size_t i = chain.steps.size(); i-- > 0;) {
    plan.nodes.push_back(plan[chain.steps[i]]);
    plan.nodes.back().inputs = {plan.size() - 2};
  }
  return plan.size() - 1;
}

inline void read_again(const RuleContext& context) {
  if (context.storage == nullptr) return;
  LogicalPlan& plan = context.plan;
  // A shared scan goes on until all of its consumers have had enough, so its rows are all seen and checked.
  const std::string cut_short = may_be_cut_short(plan, GroupSteps::may_stream);
  for (NodeId id = 0, count = plan.size(); id < count; ++id) {
    if (plan[id].kind != NodeKind::join) continue;
    for (const Side side : {kLeftSide, kRightSide}) {
      const std::optional<ScanChain> chain = chain_to(plan, plan[id].inputs[side]);
      if (!chain || cut_short[chain->scan] != 0) continue;
      if (!is_worth_reading_again(context, *chain, plan[id].as<JoinSpec>(),
                                  plan[id].inputs[other_side(side)]))
        continue;
      context.fired({"the ", name_of(side), " side of ", plan[id].label.title(), " has its own ",
                     plan[chain->scan].label.title()});
      plan[id].inputs[side] = copy_chain(plan, *chain);
    }
  }
}

}  // namespace sluice::detail
