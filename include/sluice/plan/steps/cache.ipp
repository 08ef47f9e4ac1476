#pragma once

#include "sluice/plan/sorting.hpp"

namespace sluice::detail {

/// What the copies of a cached pipeline share. Once it has its rows it lets go of the steps that made them,
/// and so of any earlier cache.
struct CacheState {
  SLUICE_DETAIL_COLD void publish(const ShufflePtr& stored) {
    NodePtr dropped;
    const std::lock_guard lock(mutex);
    dropped.swap(input);
    if (dropped) rows = stored;
  }

  std::mutex mutex;
  NodePtr input;
  ShufflePtr rows;
};

/// Merges the runs until they can be read at once, and keeps them. It has no tasks of its own. Without
/// a state, it leaves publishing them to someone else.
class CacheRoot final : public MergeRoot {
 public:
  CacheRoot(MergeSpec spec, ShufflePtr stored, std::shared_ptr<CacheState> state)
      : MergeRoot(std::move(spec)), stored_(std::move(stored)), state_(std::move(state)) {}

  SLUICE_DETAIL_COLD RootFacts facts() const override {
    return {.inputs = spec_.inputs, .cache = stored_.get()};
  }
  SLUICE_DETAIL_COLD void open(const StageContext& context) override {
    context_ = &context;
    take_runs(*spec_.inputs[0], false);
  }
  std::size_t plan_tasks() override { return 0; }

  SLUICE_DETAIL_COLD std::size_t finish() override {
    for (const auto& run : runs_[0]) run->cache_lease = *cached_memory().try_take(run->memory.size());
    stored_->exchange.replace(std::move(runs_[0]));
    if (state_) state_->publish(stored_);
    return 0;
  }

 private:
  ShufflePtr stored_;
  std::shared_ptr<CacheState> state_;
};

class CacheNode final : public Node {
 public:
  CacheNode(Where where, const NodePtr& input, RecordCodec codec)
      : Node({"cache", where}, {}, {true, input->shape.parts, input->shape.unique_by}),
        codec_(std::move(codec)) {
    state_->input = input;
  }

  SLUICE_DETAIL_COLD std::vector<NodePtr> inputs() const override {
    const std::lock_guard lock(state_->mutex);
    return state_->input ? std::vector{state_->input} : std::vector<NodePtr>();
  }
  bool observes_order(std::size_t /*input*/, bool /*observed*/) const override { return true; }

  /// Each consumer reads the rows in a stage of its own. That also waits for the latest cache to be filled,
  /// so that the rounds of a loop do not all start, and take their memory, at once.
  SLUICE_DETAIL_COLD Flow lower(Planner& planner, Use& use) const override {
    if (!use.stored) store(planner, use);
    Flow flow = read_sorted(planner, {"read cache", label.where}, use.stored, codec_.decoder);
    for (Stage* earlier : {use.storing, planner.last_storing}) {
      if (earlier != nullptr) flow.lanes[0].stage->after.push_back(earlier);
    }
    return flow;
  }

 private:
  SLUICE_DETAIL_COLD void store(Planner& planner, Use& use) const {
    if (use.inputs.empty()) {
      const std::lock_guard lock(state_->mutex);
      use.stored = state_->rows;
      return;
    }
    const InletSpec inlet{.value = codec_.encoder, .part_in_key = shape.parts != nullptr, .in_order = true};
    const ShufflePtr rows = shuffle_rows(planner, planner.lower(use.inputs[0]), label, inlet, "store for ");
    use.stored.reset(new Shuffle{{}, {}, true});
    // If the run fails its rejects are lost, so the next must read the rows again.
    const bool waits_for_commit = planner.plan.has_rejects;
    if (waits_for_commit)
      planner.plan.after_commit.emplace_back(
          [state = state_, stored = use.stored] { state->publish(stored); });
    const Flow fill = start_merge<CacheRoot>(planner, {"fill cache", label.where}, {{rows}, {}}, use.stored,
                                             waits_for_commit ? nullptr : state_);
    planner.last_storing = use.storing = fill.lanes[0].stage;
  }

  RecordCodec codec_;
  std::shared_ptr<CacheState> state_ = std::make_shared<CacheState>();
};

SLUICE_DETAIL_COLD SLUICE_DETAIL_API NodePtr cache_node(Where where, const NodePtr& input,
                                                        RecordCodec codec) {
  return share<Node>(new CacheNode(where, input, std::move(codec)));
}

}  // namespace sluice::detail
