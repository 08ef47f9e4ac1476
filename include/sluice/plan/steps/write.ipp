#pragma once

#include "sluice/plan/steps/row_writers.hpp"

namespace sluice::detail {

/// Ends a pipeline in a Target.
class TargetNode : public Node {
 public:
  TargetNode(Label step, const NodePtr& input, EncoderPtr encoder)
      : Node(std::move(step), {input}, input->shape), encoder_(std::move(encoder)) {}

  SLUICE_DETAIL_COLD Flow lower(Planner& planner, Use& use) const final {
    const bool one_file = is_one_file();
    const bool one_task = one_file && planner.plan.run.config.internals.cluster_task_bytes != 0;
    std::optional<Flow> encoded = one_task ? std::nullopt : planner.lower_encoded(use.inputs[0], encoder_);
    Flow flow = encoded ? *encoded : planner.lower(use.inputs[0]);
    if (one_task || (shape.parts ? !flow.by_part : one_file && shape.ordered && flow.lanes.size() > 1)) {
      encoded = flow = gather(planner, flow, shape, label, {encoder_, nullptr});
    }
    if (one_task) flow.lanes[0].stage->has_one_task = true;
    const std::size_t numbered = shape.parts && !one_file ? static_cast<std::size_t>(shape.parts->count) : 0;
    if (numbered != 0) flow.require_whole(Unit::part);

    const std::shared_ptr<WriteState> state(new WriteState{
        planner.explaining ? nullptr : open(planner.plan.run), encoded ? nullptr : encoder_, shape});
    state->opened.resize(std::max<std::size_t>(numbered, 1));
    const auto make = [state, one_file](Worker& worker, Operator& /*next*/, std::uint64_t lane) {
      return std::unique_ptr<Operator>(one_file
                                           ? static_cast<Operator*>(new SharedFileWriter(
                                                 *state, worker, state->shape.ordered || state->shape.parts))
                                           : new DirectoryWriter(*state, worker, lane));
    };
    Trace* trace = planner.plan.run.config.internals.trace.get();
    planner.plan.finishers.emplace_back([state, one_file, trace](Totals& totals) {
      one_file ? close_only_file(*state) : add_empty_files(*state);
      totals.bytes_written += state->target->take_bytes_written();
      if (state->closed && trace != nullptr) trace->with([](TraceData& data) { data.output_closed = true; });
    });
    return Planner::attach(flow, {label, make, one_file ? 1U : 0U});
  }

 private:
  virtual bool is_one_file() const = 0;
  virtual std::unique_ptr<Target> open(const RunContext& run) const = 0;

  SLUICE_DETAIL_COLD static void close_only_file(WriteState& state) {
    if (state.closed) return;
    try {
      if (!state.only_file) state.only_file = state.target->open({});
      state.only_file->close();
    } catch (const OutputClosed&) {
      state.closed = true;
    }
  }

  /// Every numbered part has a file, and so has an output with neither parts nor rows.
  SLUICE_DETAIL_COLD static void add_empty_files(WriteState& state) {
    const Parts* parts = state.shape.parts.get();
    if (parts != nullptr && parts->count == 0) return;
    for (std::uint32_t number = 0; number < state.opened.size(); ++number) {
      if (state.opened[number] != 0) continue;
      state.target->open({{}, 0, 0, parts != nullptr ? std::optional(number) : std::nullopt})->close();
    }
  }

  EncoderPtr encoder_;
};

class FileTarget final : public Target {
 public:
  FileTarget(std::shared_ptr<const Sink> sink, const OutputSpec& spec, const RunContext& run)
      : sink_(std::move(sink)), run_(run), output_(run.storage.add_output(spec)) {}

  SLUICE_DETAIL_COLD std::unique_ptr<FileWriter> open(const OutputFileKey& key) override {
    run_.stop.check();
    return sink_->open(std::unique_ptr<ByteSink>(new CountingSink(output_.create(key), bytes_)), run_);
  }
  std::uint64_t take_bytes_written() override { return bytes_.exchange(0); }

 private:
  class CountingSink final : public ByteSink {
   public:
    CountingSink(std::unique_ptr<ByteSink> file, std::atomic<std::uint64_t>& bytes)
        : file_(std::move(file)), bytes_(bytes) {}
    void write(Bytes bytes) override {
      file_->write(bytes);
      bytes_ += bytes.size();
    }
    void close() override { file_->close(); }

   private:
    std::unique_ptr<ByteSink> file_;
    std::atomic<std::uint64_t>& bytes_;
  };

  std::shared_ptr<const Sink> sink_;
  const RunContext& run_;
  Output& output_;
  std::atomic<std::uint64_t> bytes_{0};
};

class WriteNode final : public TargetNode {
 public:
  WriteNode(Where where, const NodePtr& input, std::shared_ptr<const Sink> sink)
      : TargetNode({text({"write ", sink->describe()}), where}, input, {sink, &sink->encoder()}),
        sink_(std::move(sink)) {}

 private:
  SLUICE_DETAIL_COLD OutputSpec output() const {
    OutputSpec spec = sink_->output();
    spec.single_file |= spec.path == "-";
    return spec;
  }
  bool is_one_file() const override { return output().single_file; }
  SLUICE_DETAIL_COLD std::unique_ptr<Target> open(const RunContext& run) const override {
    return std::unique_ptr<Target>(new FileTarget(sink_, output(), run));
  }

  std::shared_ptr<const Sink> sink_;
};

SLUICE_DETAIL_COLD SLUICE_DETAIL_API NodePtr write_node(Where where, const NodePtr& input,
                                                        std::shared_ptr<const Sink> sink) {
  return share<Node>(new WriteNode(where, input, std::move(sink)));
}

}  // namespace sluice::detail
