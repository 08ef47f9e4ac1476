#pragma once

#include "sluice/plan/planner.hpp"

namespace sluice::detail {

class ScanRoot final : public Root {
 public:
  ScanRoot(std::shared_ptr<const Source> source, const RunContext& run)
      : source_(std::move(source)), scan_(source_->open(run)) {}

  Scan& scan() const { return *scan_; }

  RootFacts facts() const override { return {scan_.get()}; }
  std::size_t plan_tasks() override { return scan_->tasks(); }
  std::uint64_t bytes() const override { return scan_->bytes().value_or(0); }
  std::unique_ptr<TaskReader> start(Worker& worker, Operator& next) override {
    return std::unique_ptr<TaskReader>(new Reader(*scan_, worker, next));
  }
  std::size_t finish() override {
    scan_->finish();
    return 0;
  }

 private:
  class Reader final : public TaskReader {
   public:
    Reader(Scan& scan, Worker& worker, Operator& next) : scan_(scan), worker_(worker), next_(next) {}
    std::uint64_t read() override {
      scan_.read(worker_, next_);
      return 0;
    }

   private:
    Scan& scan_;
    Worker& worker_;
    Operator& next_;
  };

  std::shared_ptr<const Source> source_;
  std::unique_ptr<Scan> scan_;
};

class SourceNode final : public Node {
 public:
  SourceNode(Where where, std::shared_ptr<const Source> source)
      : Node({text({"read ", source->describe()}), where}, {}, {}), source_(std::move(source)) {}

  SLUICE_DETAIL_COLD Flow lower(Planner& planner, Use& /*use*/) const override {
    auto root = std::make_unique<ScanRoot>(source_, planner.plan.run);
    const std::optional<std::uint64_t> bytes = root->scan().bytes();
    if (root->scan().keeps_rejects()) {
      planner.plan.has_rejects = true;
      if (!planner.explaining) root->scan().open_rejects(planner.plan.run.storage);
    }
    Flow flow = planner.start({label}, std::move(root), {});
    flow.lanes[0].stage->reads_input = true;
    flow.input_bytes = bytes;
    return flow;
  }

 private:
  std::shared_ptr<const Source> source_;
};

SLUICE_DETAIL_COLD SLUICE_DETAIL_API NodePtr source_node(Where where, std::shared_ptr<const Source> source) {
  return share<Node>(new SourceNode(where, std::move(source)));
}

}  // namespace sluice::detail
