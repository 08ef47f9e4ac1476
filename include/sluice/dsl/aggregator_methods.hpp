#pragma once

// What every aggregator has: `where`, and for windows `running`, `rows` and `range`.

#include "sluice/dsl/key.hpp"

namespace sluice::detail {

template <class Description>
const auto& without_name(const Description& description) {
  if constexpr (kIsA<Description, Named>) {
    return without_name(description.inner);
  } else {
    return description;
  }
}
template <class Description>
using WithoutName = std::remove_cvref_t<decltype(without_name(std::declval<const Description&>()))>;

/// What an aggregator reads of a row: its selectors, or else the row itself.
template <class Description>
auto selector_of(const Description& description) {
  if constexpr (requires { without_name(description).selector; }) {
    return without_name(description).selector;
  } else if constexpr (requires { without_name(description).selectors(); }) {
    return without_name(description).selectors();
  } else {
    return WholeRecord();
  }
}

template <class On, class Description>
SLUICE_DETAIL_INLINE On aggregator_on(const Description& description) {
  On aggregator{};
  aggregator.description = &description;
  return aggregator;
}

/// Which values of a group an aggregator needs in order, beside its state.
enum class Sorting : std::uint8_t { none, distinct_values, all_values };

/// A selector's value where a condition holds, and else null.
template <class Selector, class Condition>
struct OnlyWhere {
  Selector selector;
  Condition condition;

  template <class T>
  SLUICE_DETAIL_INLINE auto operator()(const T& row) const {
    using Value = Nullable<Selected<Selector, T>>;
    return detail::holds(condition, row) ? convert<Value>(select_from(selector, row)) : Value();
  }
};

template <class Selector, class Condition, class T>
struct ColumnFinder<OnlyWhere<Selector, Condition>, T> {
  static constexpr Sight kSight = std::min({Sight::columns, kSightOf<Selector, T>, kSightOf<Condition, T>});
  static void find(const OnlyWhere<Selector, Condition>& both, std::size_t origin,
                   std::vector<ColumnRef>& found) {
    find_columns<T>(both.selector, origin, found);
    find_columns<T>(both.condition, origin, found);
  }
};

/// A number of rows to look back or ahead, which may come as any integer.
template <std::integral Count>
constexpr std::uint64_t distance_of(Count rows, const char* name) {
  if (std::cmp_less(rows, 0)) fail({name, " needs a count of 0 or more, not ", rows});
  return static_cast<std::uint64_t>(rows);
}
inline constexpr std::uint64_t kWholeGroup = UINT64_MAX;

struct RowNumberOf;

/// The base of what only `window` takes. Its members are there to be refused.
struct WindowOnly {
  template <class T>
  Mistake operator()(const T& /*row*/) const {
    return refuse<WindowOnly, T, Refusal::window_only>();
  }
  template <class Condition>
  auto where(const Condition& /*condition*/) const {
    return refused<Condition>();
  }
  template <class Nothing = void>
  auto running() const {
    return refused<Nothing>();
  }
  template <class Count>
  auto rows(Count /*before*/, std::int64_t /*after*/) const {
    return refused<Count>();
  }
  template <class Before, class After>
  auto range(const Before& /*before*/, const After& /*after*/) const {
    return refused<Before>();
  }

 private:
  template <class What>
  static auto refused() {
    refuse<What, void, Refusal::not_framed>();
    return std::conditional_t<kNever<What>, What, RowNumberOf>();
  }
};

template <class Description>
concept ForWindowOnly = std::derived_from<WithoutName<Description>, WindowOnly>;

template <class Inner>
struct RunningOf : WindowOnly {
  static constexpr std::uint64_t before = kWholeGroup;
  static constexpr std::uint64_t after = 0;
  Inner inner;
  auto selectors() const { return selector_of(inner); }
};

template <class Inner>
struct FrameOf : WindowOnly {
  Inner inner;
  std::uint64_t before;
  std::uint64_t after;
  auto selectors() const { return selector_of(inner); }
};

template <class Inner>
struct RangeOf : WindowOnly {
  Inner inner;
  Distance before;
  Distance after;
  auto selectors() const { return selector_of(inner); }
};

template <class Inner, class Condition>
struct FilteredOf;

/// The base of every aggregator's description.
template <class Self>
struct AggregatorMethods {
  /// Over only the rows that meet the condition, as `filter` takes it.
  template <std::copy_constructible Condition>
  constexpr FilteredOf<Self, Condition> where(Condition condition) const {
    return {{}, self(), std::move(condition)};
  }
  /// In `window`: from the group's first row to this one.
  constexpr auto running() const { return RunningOf<Self>{{}, self()}; }
  /// In `window`: over this row and so many before and after it.
  template <std::integral Before, std::integral After>
  constexpr FrameOf<Self> rows(Before before, After after) const {
    return {{}, self(), distance_of(before, "rows"), distance_of(after, "rows")};
  }
  /// In `window`: over the rows whose one `sort_within` value is within these distances of this row's.
  template <std::copy_constructible Before, std::copy_constructible After>
  RangeOf<Self> range(const Before& before, const After& after) const {
    return {{}, self(), Distance::of(before), Distance::of(after)};
  }

 private:
  constexpr const Self& self() const { return static_cast<const Self&>(*this); }
};

template <class Inner, class Condition>
struct FilteredOf : AggregatorMethods<FilteredOf<Inner, Condition>> {
  Inner inner;
  Condition condition;

  auto selectors() const {
    return OnlyWhere<decltype(selector_of(inner)), Condition>{selector_of(inner), condition};
  }

  template <class T, bool Keyed>
  struct On {
    // As without a key, there may be no values.
    using Part = typename Inner::template On<T, false>;
    using State = typename Part::State;
    using Result = typename Part::Result;
    static constexpr bool kUsesPositions = Part::kUsesPositions;
    static constexpr Sorting kSorting = Part::kSorting;
    static constexpr std::size_t kBytesPerRow = Part::kBytesPerRow;

    auto sorted_value() const {
      return OnlyWhere<decltype(part().sorted_value()), Condition>{part().sorted_value(),
                                                                   description->condition};
    }
    State start() const { return part().start(); }
    SLUICE_DETAIL_INLINE void add(State& state, const T& row, Bytes position) const {
      if (detail::holds(description->condition, row)) part().add(state, row, position);
    }
    void merge(State& state, State& other) const { part().merge(state, other); }
    template <class Finishing>
    Result finish(State& state, Finishing& finishing) const {
      return part().finish(state, finishing);
    }

    SLUICE_DETAIL_INLINE Part part() const { return aggregator_on<Part>(description->inner); }
    const FilteredOf* description;
  };
};

}  // namespace sluice::detail
