#pragma once

#include "sluice/physical/stage.hpp"

namespace sluice::detail {

/// One place where a node's rows appear in the physical plan: the output of an operator of a stage.
struct Branch {
  Stage* stage;
  std::size_t operator_index;
};

/// A logical node's rows in the physical plan. They have several branches after a concat. Their logical order
/// is by position, then branch, then task, then arrival.
struct Flow {
  /// Keeps tasks from dividing the unit.
  void require_whole(Unit unit) const {
    for (const Branch& branch : branches) branch.stage->unit = std::max(branch.stage->unit, unit);
  }
  /// Notes what Kernel::may_hold_locks says of the step that makes these rows.
  void note_locks(bool may_hold_locks) const {
    for (const Branch& branch : branches) branch.stage->may_hold_locks |= may_hold_locks;
  }
  /// The same rows, of whose arrangement nothing is known any more.
  Flow rearranged() const { return {.branches = branches, .copies = copies}; }

  std::vector<Branch> branches;
  /// How many operators on the way here are copies, made since the rows had several branches.
  std::size_t copies = 0;
  /// The rows are EncodedRows.
  bool encoded = false;

  // These describe a flow of one branch that comes out of a merge.

  /// Parts come whole and in order.
  bool by_part = false;
  /// Inside a part, rows that agree on these selectors come together, in their logical order.
  std::optional<KeyIds> grouped_by{};
  /// Those groups come in the order of their keys.
  bool sorted = false;
};

}  // namespace sluice::detail
