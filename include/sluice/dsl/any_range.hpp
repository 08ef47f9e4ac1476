#pragma once

// What `from` and `flat_map` need of a range. The standard's concepts will not do: range-v3 measures some
// views, such as an iota of 64-bit numbers, with an integer class of its own, and so they are not standard
// ranges.

#include <iterator>

#include "sluice/record/traits.hpp"

namespace sluice::detail {

template <class Range>
auto begin_of(Range& range) -> decltype(std::ranges::begin(range)) {
  return std::ranges::begin(range);
}
template <class Range>
  requires(!std::ranges::range<Range>)
auto begin_of(Range& range) -> decltype(range.begin()) {
  return range.begin();
}

template <class Range>
using IteratorOf = decltype(detail::begin_of(std::declval<Range&>()));

template <class Range>
concept AnyRange = requires { typename std::iter_value_t<IteratorOf<Range>>; };

/// The record that a range's elements become.
template <AnyRange Range>
using RecordOf = Owned<std::iter_value_t<IteratorOf<Range>>>;

/// A range that can be read more than once.
template <class Range>
concept Rereadable =
    std::ranges::forward_range<Range> || (!std::ranges::range<Range> && requires(IteratorOf<Range> at) {
      { at++ } -> std::same_as<IteratorOf<Range>>;
      at == at;
    });

/// A range that tasks can share out by index.
template <class Range>
concept Divisible = Rereadable<const Range> && requires(const Range& range, std::ptrdiff_t index) {
  static_cast<std::size_t>(std::size(range));
  detail::begin_of(range) + index;
};

}  // namespace sluice::detail
