#pragma once

#include "sluice/record/fields.hpp"

namespace sluice::detail {

/// A row of a join. An outer side is a std::optional. The remaining parameters name
/// the key fields that both sides share.
template <class Left, class Right, class... SharedKeys>
struct Joined {
  Left left{};
  Right right{};
  SLUICE_RECORD(left, right)

  friend bool operator==(const Joined&, const Joined&) = default;
};

template <class T>
concept JoinedRow = kIsA<T, Joined>;

}  // namespace sluice::detail
