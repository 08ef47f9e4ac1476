#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace sluice {
namespace detail {

/// The rows and bytes that a stage or a whole run moved.
struct Totals {
  std::uint64_t rows_read = 0;
  std::uint64_t bytes_read = 0;
  /// Header, title and blank rows.
  std::uint64_t rows_skipped = 0;
  std::uint64_t rows_rejected = 0;
  /// What went into shuffles, after combining.
  std::uint64_t rows_shuffled = 0;
  std::uint64_t bytes_shuffled = 0;
  std::uint64_t bytes_spilled = 0;
  std::uint64_t rows_written = 0;
  std::uint64_t bytes_written = 0;
  /// Rows that runtime filters dropped, since a later join had no match for them.
  std::uint64_t rows_pruned = 0;
  /// Partition folders that a filter ruled out by their names, and that were never opened.
  std::uint64_t folders_skipped = 0;
  /// Row groups of Parquet files that a filter ruled out by their statistics.
  std::uint64_t row_groups_skipped = 0;
};

}  // namespace detail

struct StageReport : detail::Totals {
  /// Tasks that may run at once, after all those of the phase before. The figures are seconds of processor
  /// time.
  struct Phase {
    /// What one thread spent in planning it.
    double serial = 0;
    /// For the first 20,000 tasks of the run.
    std::vector<float> tasks{};
    /// What each worker spent besides those.
    std::vector<float> workers{};
    /// How long its workers slept, for locks, earlier tasks, pipes and disks. Only `run_main` measures it.
    double blocked = 0;
  };

  /// The stage's line in the plan.
  std::string name;
  std::uint64_t tasks = 0;
  /// Passes over the stage's input runs before the last merge.
  std::uint64_t merge_passes = 0;
  double seconds = 0;
  /// It started once this round had been planned, and the stages with these indexes had ended.
  std::size_t round = 0;
  std::vector<std::size_t> after;
  /// The round that could not be planned until it had ended, or 0 for none.
  std::size_t awaited_by = 0;
  /// Empty on a cluster.
  std::vector<Phase> phases;
};

/// What a finished run did.
struct Report : detail::Totals {
  /// The user's counters, by name.
  std::map<std::string, std::int64_t> counters;
  std::vector<StageReport> stages;
  /// The plan as it ran, with the rules that fired, each join's build side and what runtime filters dropped.
  std::string plan;
  std::size_t threads = 0;
  std::size_t memory = 0;
  double seconds = 0;
};

namespace detail {

/// Calls `visit(name, member pointer)` for each member of Totals.
template <class Visitor>
void for_each_total(Visitor visit) {
  visit("rows_read", &Totals::rows_read);
  visit("bytes_read", &Totals::bytes_read);
  visit("rows_skipped", &Totals::rows_skipped);
  visit("rows_rejected", &Totals::rows_rejected);
  visit("rows_shuffled", &Totals::rows_shuffled);
  visit("bytes_shuffled", &Totals::bytes_shuffled);
  visit("bytes_spilled", &Totals::bytes_spilled);
  visit("rows_written", &Totals::rows_written);
  visit("bytes_written", &Totals::bytes_written);
  visit("rows_pruned", &Totals::rows_pruned);
  visit("folders_skipped", &Totals::folders_skipped);
  visit("row_groups_skipped", &Totals::row_groups_skipped);
}

inline void add_totals(Totals& sum, const Totals& more) {
  for_each_total([&](const char* /*name*/, auto member) { sum.*member += more.*member; });
}

}  // namespace detail
}  // namespace sluice
