#pragma once

#include "sluice/record/fields.hpp"

namespace sluice {

/// A row of a join. An outer side is a std::optional. The remaining parameters are the library's: they name
/// the key fields that both sides share.
template <class Left, class Right, class... SharedKeys>
struct Joined {
  Left left{};
  Right right{};
  SLUICE_RECORD(left, right)

  friend bool operator==(const Joined&, const Joined&) = default;
};

namespace detail {

template <class T>
concept JoinedRow = kIsA<T, Joined>;

}  // namespace detail
}  // namespace sluice
