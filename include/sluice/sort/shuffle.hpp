#pragma once

#include <mutex>

#include "sluice/spill/sorted_run.hpp"

namespace sluice::detail {

/// The runs that the workers of earlier stages write for one input of a step.
class Shuffle {
 public:
  /// Keeps the indexes of all runs within about `index_bytes`, by making them coarser as the runs pile up.
  SLUICE_DETAIL_COLD void add(std::shared_ptr<SortedRun> run, std::size_t index_bytes) {
    const std::lock_guard lock(mutex_);
    for (int i = 0; i < thinnings_; ++i) run->thin_marks();
    index_bytes_ += run->index_bytes();
    marks_ += run->marks.size();
    runs_.push_back(std::move(run));
    if (index_bytes_ <= index_bytes || marks_ < 2 * runs_.size()) return;
    ++thinnings_;
    index_bytes_ = marks_ = 0;
    for (const auto& each : runs_) {
      each->thin_marks();
      index_bytes_ += each->index_bytes();
      marks_ += each->marks.size();
    }
  }

  /// Call once the writers have ended.
  SLUICE_DETAIL_COLD Runs runs() const {
    Runs runs = runs_;
    std::sort(runs.begin(), runs.end(), [](const auto& a, const auto& b) { return a->origin < b->origin; });
    return runs;
  }
  void replace(Runs runs) { runs_ = std::move(runs); }

  /// Call once the writers have ended.
  std::uint64_t rows() const {
    std::uint64_t rows = 0;
    for (const auto& run : runs_) rows += run->entries;
    return rows;
  }

  /// Its place among the shuffles of the plan that writes it.
  std::size_t number = 0;
  /// The runs are a cache's, and reading them does not use them up.
  std::atomic<bool> kept = false;

  /// For a hash exchange: what its writers have partitioned so far, and whether they are to sort the rest.
  std::atomic<std::uint64_t> partitioned_bytes = 0;
  std::atomic<std::uint64_t> partitioned_runs = 0;
  std::atomic<bool> outgrown = false;

  /// Unless it is 0, each entry of a partitioned run is a pack: a group, and values of this size end to end.
  /// A sorted run has an entry for each value instead, whose key ends in it.
  std::size_t packed_size = 0;
  std::atomic<std::uint64_t> packed_values = 0;

 private:
  std::mutex mutex_;
  Runs runs_;
  std::size_t index_bytes_ = 0;
  std::size_t marks_ = 0;
  int thinnings_ = 0;
};
using ShufflePtr = std::shared_ptr<Shuffle>;

}  // namespace sluice::detail
