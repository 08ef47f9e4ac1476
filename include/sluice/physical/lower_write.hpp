#pragma once

// Lowers the sinks: write, stream, collect and count.

#include "sluice/operators/collect.hpp"
#include "sluice/operators/file_target.hpp"
#include "sluice/operators/write.hpp"
#include "sluice/physical/lower_sort.hpp"
#include "sluice/physical/table_output.hpp"

namespace sluice::detail {

inline void close_only_file(WriteState& state) {
  if (state.closed) return;
  try {
    if (!state.only_file) state.only_file = state.target->open({});
    state.only_file->close();
  } catch (const OutputClosed&) {
    state.closed = true;
  }
}

/// Every numbered part has a file, and so has an output with neither parts nor rows.
inline void add_empty_files(WriteState& state) {
  if (state.parts && state.parts->count == 0) return;
  for (std::uint32_t number = 0; number < state.opened.size(); ++number) {
    if (state.opened[number] != 0) continue;
    OutputFileKey key{};
    if (state.parts) key.number = number;
    state.target->open(key)->close();
  }
}

/// Claims an output before any stage runs, so that one which could not be committed is refused at once. The
/// plan owns the result.
inline WriteState& open_output(PhysicalPlan& plan, const LogicalPlan& logical, const LogicalNode& node,
                               std::vector<std::string> loaded, TableReadings readings, bool explaining) {
  const auto& write = node.as<WriteSpec>();
  const std::shared_ptr<WriteState> state(
      new WriteState{.target = write.stream, .parts = node.parts, .ordered = node.ordered});
  bool needs_files = true;
  if (write.sink && !explaining) {
    PlannedOutput output = plan_output(logical, node, plan.run, std::move(readings));
    output.spec.loaded = std::move(loaded);
    needs_files = !output.spec.append && !output.spec.log;
    // A file can end only between two writes.
    if (const std::uint64_t size = write.table.file_size; size != 0)
      state->write_bytes = std::min<std::uint64_t>(size / 8 + 1, kWriteBytes);
    auto* files = new FileTarget(output.sink, output.spec, plan.run);
    state->files.reset(state->target = files);
    state->writer_bytes = files->writer_bytes();
  }
  state->opened.resize(node.parts && !write.one_file ? std::max<std::size_t>(node.parts->count, 1) : 1);
  Trace* trace = plan.run.config.internals.trace.get();
  plan.finishers.emplace_back([state, one_file = write.one_file, needs_files, trace](Totals& totals) {
    if (one_file || state->only_file) {
      close_only_file(*state);
    } else if (needs_files) {
      add_empty_files(*state);
    }
    totals.bytes_written += state->target->take_bytes_written();
    if (state->closed && trace != nullptr) trace->with([](TraceData& data) { data.output_closed = true; });
  });
  return *state;
}

inline void lower_write(StageBuilder& builder, const LogicalNode& node, Flow flow, WriteState& state) {
  const auto& write = node.as<WriteSpec>();
  const bool one_file = write.one_file;
  const bool one_task = one_file && builder.plan.run.target.is_cluster();
  // Files of a given size need tasks to share them, or else a task for each whole part.
  const bool is_sized = write.table.file_size != 0;
  const bool is_shared = one_file || (is_sized && !node.parts && !builder.plan.run.target.is_cluster());
  if (one_task || (node.parts ? !flow.by_part : is_shared && node.ordered && flow.branches.size() > 1))
    flow = builder.gather(flow, node, write.encoder, nullptr);
  if (one_task) flow.branches[0].stage->has_one_task = true;
  if (node.parts && (node.parts->count != 0 || is_sized) && !one_file) flow.require_whole(Unit::part);
  for (const Branch& branch : flow.branches) branch.stage->may_wait_outside |= one_file;
  if (!flow.encoded) state.encoder = write.encoder;
  const auto make = [&state, is_shared](const OperatorContext& context) -> Operator* {
    if (is_shared) return new SharedFileWriter(state, context);
    return new DirectoryWriter(state, context);
  };
  attach(flow, {.label = node.label, .make = make, .memory_shares = is_shared ? 1U : 0U});
}

inline void lower_collect(StageBuilder& builder, const LogicalNode& node, Flow flow) {
  const auto& collect = node.as<CollectSpec>();
  if (collect.new_chunk != nullptr && node.parts && !flow.by_part) {
    flow = builder.gather(flow, node, encoder_of(collect.codec, ColumnSet::all()),
                          decoder_of(collect.codec, ColumnSet::all()));
  }
  if (collect.only_one) {
    builder.plan.finishers.emplace_back(
        [&all = *collect.results, title = node.label.title()](Totals& /*totals*/) {
          if (all.count == 0) fail({title, " found no row"});
        });
  }
  const auto make = [collect, label = node.label](const OperatorContext& context) -> Operator* {
    return new Collect(collect, label, context);
  };
  attach(flow, {.label = node.label, .make = make});
}

}  // namespace sluice::detail
