#pragma once

// The choices about joins that wait for the job to run: which side to read first, whether its keys are worth
// a runtime filter, and whether it becomes a hash table.

#include "sluice/operators/key_collector.hpp"
#include "sluice/optimizer/choose_build_side.hpp"
#include "sluice/physical/decisions.hpp"
#include "sluice/physical/estimates.hpp"
#include "sluice/physical/lower_join.hpp"

namespace sluice::detail {

struct JoinSide {
  NodeId join;
  Side side;
};

class JoinPlanner {
 public:
  /// When `explaining` no stage runs, and estimates stand in for counts.
  JoinPlanner(StageBuilder& builder, const LogicalPlan& logical, Decisions& decisions, bool explaining)
      : estimates(logical, builder.plan),
        builder_(builder),
        plan_(builder.plan),
        logical_(logical),
        decisions_(decisions),
        explaining_(explaining),
        joins_(logical.size()) {
    while (runtime_filters.size() < logical.runtime_filter_count) {
      runtime_filters.emplace_back(std::make_shared<RuntimeFilter>())->dropped =
          &plan_.runtime_filters.emplace_back().dropped;
    }
    senders_.resize(runtime_filters.size());
    for (NodeId id = 0; id < logical.size(); ++id) {
      for (const RuntimeFilterPlan& filter : logical[id].runtime_filters) senders_[filter.number] = id;
    }
  }

  bool is_stored(JoinSide at) const { return joins_[at.join] && joins_[at.join]->stored(at.side); }

  /// Of the sides that could be read now, those to read next: the smallest that its join prefers, and any
  /// that would gain nothing by waiting for it. There is one if some join has both.
  std::vector<JoinSide> choose_next(const std::vector<JoinSide>& ready) {
    std::vector<std::size_t> preferred;
    for (std::size_t i = 0; i < ready.size(); ++i) {
      if (ready[i].side == preferred_side(ready[i].join)) preferred.push_back(i);
    }
    std::ranges::sort(preferred, {}, [&](std::size_t i) { return std::pair(cost_of(ready[i]), i); });
    std::vector<JoinSide> chosen{ready.at(decisions_.make(preferred.empty() ? ready.size() : preferred[0]))};
    // A cluster runs one stage at a time.
    if (plan_.run.target.is_cluster()) return chosen;
    const std::vector<NodeId> awaited = awaited_joins();
    const auto is_settled = [&](JoinSide at) {
      const NodeId join = awaited[logical_[at.join].inputs[at.side]];
      return join == kNoJoin || join == at.join;
    };
    for (std::size_t rank = 1; rank < preferred.size(); ++rank) {
      const JoinSide at = ready[preferred[rank]];
      const bool stays_first =
          !logical_[at.join].chooses_build_side || cost_of(at) <= kFewRows || is_settled(other(at));
      if ((is_settled(at) && stays_first) || rank + kMostRounds < preferred.size()) chosen.push_back(at);
    }
    return chosen;
  }

  /// Ends a side's flow in a shuffle. Call `measure` once its stages have run.
  const Shuffle& store(JoinSide at, const Flow& flow) {
    if (!joins_[at.join]) joins_[at.join].reset(new JoinLowering(builder_, logical_, logical_[at.join]));
    joins_[at.join]->store(at.side, flow, reason_to_merge(at) != nullptr ? "shuffle" : "store");
    return *joins_[at.join]->stored(at.side);
  }

  /// Takes in the sizes of the sides that have just been stored, and sends their keys to their other sides.
  /// Returns the stages that must run for that, by serial.
  std::vector<std::size_t> measure(const std::vector<JoinSide>& stored) {
    std::vector<std::size_t> collectors;
    for (const JoinSide at : stored) {
      if (explaining_ || decisions_.replaying()) continue;
      const ShufflePtr& rows = joins_[at.join]->stored(at.side);
      estimates.set_counted_rows(at.join, at.side, static_cast<double>(rows->rows()));
      if (!is_stored(other(at))) send_keys(at, rows, collectors);
    }
    return collectors;
  }

  /// Whether a filter may still be sent keys, so that its rows should not be read yet.
  bool awaits_keys(const FilterSpec& filter) const {
    return std::ranges::any_of(filter.conditions, [&](const Condition& condition) {
      return condition.kind == Condition::Kind::runtime_filter && runtime_filters[condition.filter_number];
    });
  }

  /// Whether the tables of these joins' stored sides might fit once other stages have ended, but do not now.
  bool is_short_of_room(std::span<const NodeId> nodes) {
    std::uint64_t bytes = 0;
    for (const NodeId id : nodes) {
      for (const Side side : {kLeftSide, kRightSide}) {
        const std::uint64_t size =
            is_stored({id, side}) ? table_size({id, side}, *joins_[id]->stored(side)) : 0;
        bytes += size <= plan_.run.limits.table_bytes ? size : 0;
      }
    }
    return bytes > std::min(table_room(), plan_.store.memory.available());
  }

  /// Lowers a join of which one side has been measured. `flow` is the other side's. If both are stored it is
  /// empty, and `first` is the right.
  Flow finish(JoinSide first, const std::optional<Flow>& flow) {
    const std::unique_ptr<JoinLowering> join = std::move(joins_[first.join]);
    for (const RuntimeFilterPlan& filter : logical_[first.join].runtime_filters)
      runtime_filters[filter.number].reset();
    const char* reason = reason_to_merge(first);
    if (!flow && reason == nullptr) reason = "one side could not wait until the other had been read";
    if (reason == nullptr && logical_[first.join].as<JoinSpec>().needs_marks(first.side) &&
        flow->branches.size() > kMostBranches)
      reason = "the other side comes from many stages";
    std::string why = reason != nullptr ? text({"shuffle, as ", reason}) : "";
    if (reason == nullptr) {
      if (const auto table = plan_table(first, join->stored(first.side), why))
        return join->hash_join(first.side, table, *flow, why);
    }
    if (flow) join->store(other_side(first.side), *flow, "shuffle");
    return join->shuffle_join(why);
  }

  RowEstimates estimates;
  /// By number, until their joins are lowered.
  std::vector<RuntimeFilterPtr> runtime_filters;

 private:
  /// A side this small costs next to nothing, whichever it is.
  static constexpr double kFewRows = 16'000;
  /// Stands in for a row's size in a table where nothing has been read.
  static constexpr double kGuessedRowBytes = 100;

  /// A left side is read first if it looks this many times smaller, since guesses are rough.
  static constexpr double kClearlySmaller = 2;
  /// A table of a side that has proved this many times the larger costs more than shuffling both.
  static constexpr double kFarLarger = 4;
  /// A side that has kept this share of the rows read for it will match most rows of the other.
  static constexpr double kHardlyFiltered = 0.75;
  /// Such a side still sends its keys if it is this many times the smaller, as that costs 3% at most.
  static constexpr double kNegligible = 32;
  /// Each round looks at the whole plan, so no more sides than this wait for one another's keys.
  static constexpr std::size_t kMostRounds = 16;
  /// Rows that a table gives by itself are one more branch, to which each later step is copied.
  static constexpr std::size_t kMostBranches = 16;
  static constexpr NodeId kNoJoin = SIZE_MAX;
  static constexpr NodeId kSeveralJoins = SIZE_MAX - 1;

  /// For each node, the join that may still send keys to filter its rows.
  std::vector<NodeId> awaited_joins() const {
    std::vector<NodeId> awaited(logical_.size(), kNoJoin);
    for (NodeId id = 0; id < logical_.size(); ++id) {
      const auto await = [&own = awaited[id]](NodeId join) {
        if (join != kNoJoin) own = own == kNoJoin || own == join ? join : kSeveralJoins;
      };
      for (const NodeId input : logical_[id].inputs) await(awaited[input]);
      if (logical_[id].kind != NodeKind::filter) continue;
      for (const Condition& condition : logical_[id].as<FilterSpec>().conditions) {
        if (condition.kind != Condition::Kind::runtime_filter || !runtime_filters[condition.filter_number])
          continue;
        if (const NodeId join = senders_[condition.filter_number]; !joins_[join]) await(join);
      }
    }
    return awaited;
  }

  static JoinSide other(JoinSide at) { return {at.join, other_side(at.side)}; }
  double rows_of(JoinSide at) const { return estimates.of_side(at.join, at.side); }
  /// A right side of unknown size is taken to be small, since that is where users put a small one.
  double cost_of(JoinSide at) const {
    return rows_of(at) == kUnknownRows ? 0 : std::max(rows_of(at), folded_for(at));
  }
  double folded_for(JoinSide at) const { return estimates.folded_for(at.join, at.side); }

  Side preferred_side(NodeId join) const {
    if (!logical_[join].chooses_build_side) return kRightSide;
    const double right = cost_of({join, kRightSide});
    const bool left_is_smaller = right > kFewRows && kClearlySmaller * rows_of({join, kLeftSide}) < right;
    return left_is_smaller || plan_.run.config.internals.left_side_first ? kLeftSide : kRightSide;
  }

  /// Null if this side could become a hash table.
  const char* reason_to_merge(JoinSide at) const {
    const auto& join = logical_[at.join].as<JoinSpec>();
    if (join.kind == JoinKind::asof) return "both sides must be in order of time";
    if (join.kind == JoinKind::range && at.side == kLeftSide)
      return "the left side could not wait for the ranges";
    if (strategy_of(join, plan_.run.config) == Join::shuffle) return "it was asked for";
    if (join.needs_marks(at.side) && plan_.run.target.is_cluster())
      return "no task would know which rows of a table have met a match";
    return nullptr;
  }

  std::uint64_t table_size(JoinSide at, const Shuffle& rows) const {
    if (explaining_) return static_cast<std::uint64_t>(cost_of(at) * kGuessedRowBytes);
    const RangeOperators* ranges = logical_[at.join].as<JoinSpec>().ranges;
    return ranges != nullptr ? ranges->table_size(rows) : SharedJoinTable::size_for(rows.runs(), plan_.run);
  }

  /// Reserves a table of a stored side, or returns null. Either way it says why.
  std::shared_ptr<SharedJoinTable> plan_table(JoinSide at, const ShufflePtr& rows, std::string& why) {
    std::shared_ptr<SharedJoinTable> table(new SharedJoinTable{rows});
    const std::uint64_t size = table_size(at, *rows);
    const std::size_t room = table_room();

    const bool is_larger = logical_[at.join].chooses_build_side &&
                           cost_of(at) > kFarLarger * std::max(kFewRows, rows_of(other(at)));
    const bool fits = decisions_.make(!decisions_.replaying() && !is_larger && size <= room &&
                                      plan_.store.memory.grow(table->reservation, size, plan_.totals)) != 0;
    const char* takes = explaining_ ? " side may take " : fits ? " side takes " : " side would take ";
    why = text({fits ? "broadcast" : "shuffle", ", as the ", name_of(at.side), takes, size_text(size)});
    if (explaining_ && rows_of(at) == kUnknownRows)
      why = text({"broadcast, as the ", name_of(at.side), " side may be small"});
    why += is_larger ? " and the other looks smaller" : text({" and tables have ", size_text(room)});
    if (!fits) return nullptr;
    tables_.emplace_back(table, table->reservation.size());
    return table;
  }

  std::size_t table_room() {
    std::erase_if(tables_, [](const auto& table) { return table.first.expired(); });
    std::size_t room = plan_.run.limits.table_bytes;
    for (const auto& table : tables_) room -= std::min(room, table.second);
    return room;
  }

  /// Where each row of one table has a match in the other, as is usual, a filter drops nothing. So it is made
  /// only if this side has lost rows on the way, or is so much the smaller that it costs little.
  void send_keys(JoinSide at, const ShufflePtr& stored, std::vector<std::size_t>& collectors) {
    double read = 1;
    for (const Stage* writer : plan_.shuffles[stored->number].writers)
      read += static_cast<double>(writer->source_rows);
    const double rows = rows_of(at);
    const double selectivity = std::min((rows + 1) / read, 1.0);
    const double other_rows = std::max(rows_of(other(at)), folded_for(other(at)));
    const bool is_hardly_filtered = selectivity > kHardlyFiltered && folded_for(other(at)) == 0;
    if (rows > kFewRows &&
        (is_hardly_filtered ? kNegligible * rows > other_rows : rows > kClearlySmaller * other_rows))
      return;
    const LogicalNode& node = logical_[at.join];
    for (const RuntimeFilterPlan& planned : node.runtime_filters) {
      if (planned.source != at.side) continue;
      RuntimeFilterOutcome& outcome = plan_.runtime_filters[planned.number];
      const auto on_filled = [&outcome, &planned, &node, selectivity] {
        outcome.selectivity = selectivity;
        outcome.description =
            text({planned.column, ", from the ", name_of(planned.source), " side of ", node.label.title()});
      };
      auto collector = std::make_unique<KeyCollector>(stored, node.as<JoinSpec>(), planned.key_part,
                                                      runtime_filters[planned.number], on_filled);
      if (rows <= kFewRows) {
        collector->run_alone(plan_.store, plan_.run, plan_.totals);
        continue;
      }
      Stage& stage = *builder_.start(label_for(node.label, "collect the keys for "), std::move(collector))
                          .branches[0]
                          .stage;
      stage.after = plan_.shuffles[stored->number].writers;
      collectors.push_back(stage.serial);
    }
  }

  StageBuilder& builder_;
  PhysicalPlan& plan_;
  const LogicalPlan& logical_;
  Decisions& decisions_;
  bool explaining_;
  /// By node, from when a side is stored until the join is lowered.
  std::vector<std::unique_ptr<JoinLowering>> joins_;
  /// The join of each runtime filter.
  std::vector<NodeId> senders_;
  /// With the bytes that were reserved for each.
  std::vector<std::pair<std::weak_ptr<SharedJoinTable>, std::size_t>> tables_;
};

}  // namespace sluice::detail
