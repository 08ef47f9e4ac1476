#pragma once

#include "sluice/plan/execution.hpp"
#include "sluice/plan/results.hpp"
#include "sluice/plan/sorting.hpp"

namespace sluice::detail {

/// What `count`, `collect` and `one` have been given so far.
struct Collected {
  Label label;
  /// Null to only count.
  const CollectSpec* spec = nullptr;
  std::atomic<std::int64_t> rows{0};
  std::mutex mutex{};
  /// By lane and task.
  std::map<std::pair<std::uint64_t, std::size_t>, std::unique_ptr<RowChunk>> chunks{};
};

class Collector final : public Operator {
 public:
  Collector(Collected& all, Worker& worker, std::uint64_t lane) : all_(all), worker_(worker), lane_(lane) {}

  void push(const Batch& batch) override {
    rows_ += static_cast<std::int64_t>(batch.size);
    if (all_.spec == nullptr) return;
    if (all_.spec->only_one && (all_.rows += std::exchange(rows_, 0)) > 1)
      fail({all_.label.title(), " found more than one row"});
    if (!chunk_) chunk_ = all_.spec->new_chunk();
    chunk_->append(batch);
  }

  void end_task() override {
    all_.rows += std::exchange(rows_, 0);
    const std::lock_guard lock(all_.mutex);
    if (chunk_) all_.chunks[{lane_, worker_.task}] = std::move(chunk_);
  }

 private:
  Collected& all_;
  Worker& worker_;
  std::uint64_t lane_;
  std::int64_t rows_ = 0;
  std::unique_ptr<RowChunk> chunk_;
};

class CollectNode final : public Node {
 public:
  CollectNode(const NodePtr& input, Collected& all) : Node(all.label, {input}, input->shape), all_(all) {}

  SLUICE_DETAIL_COLD Flow lower(Planner& planner, Use& use) const override {
    Flow flow = planner.lower(use.inputs[0]);
    if (all_.spec != nullptr && shape.parts && !flow.by_part)
      flow = gather(planner, flow, shape, label, all_.spec->codec);
    if (all_.spec != nullptr && all_.spec->only_one) {
      planner.plan.finishers.emplace_back([&all = all_](Totals& /*totals*/) {
        if (all.rows == 0) fail({all.label.title(), " found no row"});
      });
    }
    return Planner::attach(flow,
                           {label, [&all = all_](Worker& worker, Operator& /*next*/, std::uint64_t lane) {
                              return std::unique_ptr<Operator>(new Collector(all, worker, lane));
                            }});
  }

 private:
  Collected& all_;
};

SLUICE_DETAIL_COLD SLUICE_DETAIL_API std::int64_t count_rows(Where where, const NodePtr& input,
                                                             const Config& config) {
  Collected all{{"count", where}};
  Execution({share<Node>(new CollectNode(input, all))}, config, false).run();
  return all.rows;
}

SLUICE_DETAIL_COLD SLUICE_DETAIL_API RowChunks collect_rows(const Label& label, const NodePtr& input,
                                                            const CollectSpec& spec, const Config& config) {
  Collected all{label, &spec};
  Execution({share<Node>(new CollectNode(input, all))}, config, false).run();
  RowChunks chunks;
  for (auto& [place, chunk] : all.chunks) chunks.push_back(std::move(chunk));
  return chunks;
}

}  // namespace sluice::detail
