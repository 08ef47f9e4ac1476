#pragma once

// The aggregators. Each is a description with a member template `On<T, Keyed>`, which for rows of type T has:
//
//   State                        a record, stored when it is shuffled
//   Result
//   State start()                the state of no rows
//   void add(State&, const T& row, Bytes position)
//   void merge(State&, State& other)
//   Result finish(State&, Finishing&)
//
// One whose `kSorting` is not `none` also has `sorted_value()`, a selector whose values reach it as
// SortedValues says. One that keeps nothing of its rows but sums has a type `AddsNumbers`, and may have
// `add_batch(State&, BatchSums&)`.
//
// A keyed group always has a row, so there a result is optional only if the values are.

#include "sluice/dsl/aggregator_methods.hpp"
#include "sluice/dsl/batch_sums.hpp"
#include "sluice/dsl/summing.hpp"

namespace sluice {
namespace detail {

/// What an aggregator may use when it gives its result.
struct Finishing {
  Bytes key;
  /// The cursors of the sorted values that no aggregator has taken yet.
  std::span<GroupCursor* const> sorted_values;
  const Label& label;
  /// Null without a key.
  const KeyCodec* codec;
  Buffer& scratch;

  GroupCursor& take_sorted_values() {
    return *std::exchange(sorted_values, sorted_values.subspan(1)).front();
  }

  [[noreturn]] SLUICE_DETAIL_COLD void fail_overflow() const {
    fail({"a sum of ", label.title(), " overflows", codec != nullptr ? " for the key " : "",
          codec != nullptr ? excerpt(codec->describe(key)) : ""});
  }
};

/// The base of every `On`.
template <class Description>
struct Aggregating {
  static constexpr bool kUsesPositions = false;
  static constexpr Sorting kSorting = Sorting::none;
  /// The most that a row adds to a state, besides the memory that the row itself owns.
  static constexpr std::size_t kBytesPerRow = 0;
  const Description* description;
};

/// The base of an aggregator of the values of a selector that are not null.
template <class Description, class T, bool Keyed>
struct OverValues : Aggregating<Description> {
  using Given = Selected<decltype(Description::selector), T>;
  using Value = Plain<Given>;
  static constexpr bool kMayBeEmpty = Optional<Given> || !Keyed;
  template <class Result>
  using OrNull = std::conditional_t<kMayBeEmpty, std::optional<Result>, Result>;

  template <class Use>
  SLUICE_DETAIL_INLINE void with_value(const T& row, Use use) const {
    const auto& selected = select_from(this->description->selector, row);
    if (const auto* value = present(selected)) use(*value);
  }

  static OrNull<Value> release(std::optional<Value>& held) {
    if constexpr (kMayBeEmpty) {
      return std::move(held);
    } else {
      return std::move(*held);
    }
  }
};

template <class Selector>
struct CountOf : AggregatorMethods<CountOf<Selector>> {
  Selector selector;

  template <class T, bool Keyed>
  struct On : OverValues<CountOf, T, Keyed> {
    using State = std::int64_t;
    using Result = std::int64_t;
    static State start() { return 0; }
    SLUICE_DETAIL_INLINE void add(State& count, const T& row, Bytes /*position*/) const {
      this->with_value(row, [&](const auto& /*value*/) { ++count; });
    }
    static void merge(State& count, State& other) { count += other; }
    static Result finish(State& count, Finishing& /*finishing*/) { return count; }
  };
};

struct EveryRow {
  template <class T>
  bool operator()(const T& /*row*/) const {
    return true;
  }
};

template <class Selector>
struct SumOf : AggregatorMethods<SumOf<Selector>> {
  Selector selector;

  template <class T, bool Keyed>
  struct On : OverValues<SumOf, T, Keyed> {
    using Base = OverValues<SumOf, T, Keyed>;
    using Rules = Summing<typename Base::Value>;
    using AddsNumbers = void;
    using State = typename Base::template OrNull<typename Rules::Sum>;
    using Result = typename Base::template OrNull<typename Rules::Total>;

    static State start() { return {}; }
    SLUICE_DETAIL_INLINE void add(State& state, const T& row, Bytes /*position*/) const {
      this->with_value(row, [&](const auto& value) { Rules::add(engaged(state), value); });
    }
    SLUICE_DETAIL_INLINE void add_batch(State& state, BatchSums& sums) const
      requires SumsByBatch<Selector, T>
    {
      engaged(state).add(sums.of<T>(this->description->selector));
    }
    static void merge(State& state, State& other) {
      if (const auto* more = present(other)) engaged(state).merge(*more);
    }
    static Result finish(State& state, Finishing& finishing) {
      const auto* sum = present(state);
      if (sum == nullptr) return {};
      const auto total = Rules::total(*sum);
      if (!total) finishing.fail_overflow();
      return *total;
    }
  };
};

template <class Selector>
struct MeanOf : AggregatorMethods<MeanOf<Selector>> {
  Selector selector;

  template <class T, bool Keyed>
  struct On : OverValues<MeanOf, T, Keyed> {
    using Base = OverValues<MeanOf, T, Keyed>;
    using Rules = Summing<typename Base::Value>;
    using AddsNumbers = void;
    struct State {
      typename Rules::Sum sum;
      std::int64_t count = 0;
      SLUICE_RECORD(sum, count)
    };
    using Result = typename Base::template OrNull<double>;

    static State start() { return {}; }
    SLUICE_DETAIL_INLINE void add(State& state, const T& row, Bytes /*position*/) const {
      this->with_value(row, [&](const auto& value) {
        Rules::add(state.sum, value);
        ++state.count;
      });
    }
    SLUICE_DETAIL_INLINE void add_batch(State& state, BatchSums& sums) const
      requires SumsByBatch<Selector, T>
    {
      state.sum.add(sums.of<T>(this->description->selector));
      state.count += sums.rows();
    }
    static void merge(State& state, State& other) {
      state.sum.merge(other.sum);
      state.count += other.count;
    }
    static Result finish(State& state, Finishing& /*finishing*/) {
      return state.count != 0 ? Result(Rules::mean(state.sum, state.count)) : Result();
    }
  };
};

/// The order of keys, made total: of the reals that are one key, the one with the lower bits comes first.
template <class A, class B>
SLUICE_DETAIL_INLINE bool comes_before(const A& a, const B& b) {
  if constexpr (std::floating_point<A>) {
    return std::pair(ordered_bits(a), std::bit_cast<BitsOf<A>>(a)) <
           std::pair(ordered_bits(b), std::bit_cast<BitsOf<B>>(b));
  } else if constexpr (requires { a < b; }) {
    return a < b;
  } else {
    return refuse<A, B, Refusal::not_ordered>() != Mistake{};
  }
}

template <class Selector, bool Greatest>
struct ExtremeOf : AggregatorMethods<ExtremeOf<Selector, Greatest>> {
  Selector selector;

  template <class T, bool Keyed>
  struct On : OverValues<ExtremeOf, T, Keyed> {
    using Base = OverValues<ExtremeOf, T, Keyed>;
    using State = std::optional<typename Base::Value>;
    using Result = typename Base::template OrNull<typename Base::Value>;

    static State start() { return {}; }
    SLUICE_DETAIL_INLINE void add(State& best, const T& row, Bytes /*position*/) const {
      this->with_value(row, [&](const auto& value) { offer(best, value); });
    }
    static void merge(State& best, State& other) {
      if (other) offer(best, *other);
    }
    static Result finish(State& best, Finishing& /*finishing*/) { return Base::release(best); }

    template <class Value>
    SLUICE_DETAIL_INLINE static void offer(State& best, const Value& value) {
      if (!best || (Greatest ? comes_before(*best, value) : comes_before(value, *best)))
        assign(engaged(best), value);
    }
  };
};

template <class Selector, bool Last>
struct EndOf : AggregatorMethods<EndOf<Selector, Last>> {
  Selector selector;

  template <class T, bool Keyed>
  struct On : OverValues<EndOf, T, Keyed> {
    using Base = OverValues<EndOf, T, Keyed>;
    static constexpr bool kUsesPositions = true;
    struct State {
      std::optional<typename Base::Value> value;
      std::string position;
      SLUICE_RECORD(value, position)
    };
    using Result = typename Base::template OrNull<typename Base::Value>;

    static State start() { return {}; }
    SLUICE_DETAIL_INLINE void add(State& state, const T& row, Bytes position) const {
      if (!wins(position, state)) return;
      this->with_value(row, [&](const auto& value) {
        assign(engaged(state.value), value);
        assign_padded(state.position, position);
      });
    }
    static void merge(State& state, State& other) {
      if (other.value && wins(other.position, state)) std::swap(state, other);
    }
    static Result finish(State& state, Finishing& /*finishing*/) { return Base::release(state.value); }

    static bool wins(Bytes position, const State& state) {
      return !state.value || (position > state.position) == Last;
    }
  };
};

/// Its values go through a shuffle of their own, so one key may have more of them than fit in memory.
template <class Selector>
struct DistinctCountOf : AggregatorMethods<DistinctCountOf<Selector>> {
  Selector selector;

  template <class T, bool Keyed>
  struct On : OverValues<DistinctCountOf, T, Keyed> {
    static constexpr Sorting kSorting = Sorting::distinct_values;
    using State = std::tuple<>;
    using Result = std::int64_t;

    Selector sorted_value() const { return this->description->selector; }
    static State start() { return {}; }
    static void add(State& /*state*/, const T& /*row*/, Bytes /*position*/) {}
    static void merge(State& /*state*/, State& /*other*/) {}
    static Result finish(State& /*state*/, Finishing& finishing) {
      GroupCursor& counts = finishing.take_sorted_values();
      std::uint64_t count = 0;
      while (const Entry* entry = counts.next()) count += Loader(entry->value).varint();
      return static_cast<std::int64_t>(count);
    }
  };
};

/// Whether what a function of `fold` returns is the new state.
template <class Result, class State>
concept NewState =
    std::same_as<Result, State> ||
    (std::is_arithmetic_v<State> && std::is_arithmetic_v<Result> && !std::same_as<Result, bool>);

/// The `finish` of a fold that has none.
struct StateItself {
  template <class State>
  State operator()(State& state) const {
    return std::move(state);
  }
};

template <class Initial, class Add, class Merge, class Finish>
struct FoldOf : AggregatorMethods<FoldOf<Initial, Add, Merge, Finish>> {
  Initial initial;
  Add add;
  Merge merge;
  Finish finish;

  template <class T, bool Keyed>
  struct On : Aggregating<FoldOf> {
    using State = Initial;
    /// A function that takes only an rvalue is given the state to keep.
    using Given = std::conditional_t<std::invocable<const Finish&, State&>, State&, State&&>;
    using Result = Owned<std::invoke_result_t<const Finish&, Given>>;
    State start() const { return this->description->initial; }
    SLUICE_DETAIL_INLINE void add(State& state, const T& row, Bytes /*position*/) const {
      update(this->description->add, state, row);
    }
    void merge(State& state, State& other) const { update(this->description->merge, state, other); }
    Result finish(State& state, Finishing& /*finishing*/) const {
      return convert<Result>(std::invoke(this->description->finish, static_cast<Given>(state)));
    }

    /// A function that cannot change the state gives the new one.
    template <class Function, class More>
    SLUICE_DETAIL_INLINE static void update(const Function& function, State& state, More& more) {
      if constexpr (!std::invocable<const Function&, State&, More&> && !std::is_const_v<More>) {
        function(state, std::move(more));
      } else if constexpr (NewState<std::invoke_result_t<const Function&, State&, More&>, State>) {
        state = static_cast<State>(function(state, more));
      } else {
        function(state, more);
      }
    }
  };
};

}  // namespace detail

/// The arguments of `aggregate`. Those that take a selector skip its nulls.
namespace agg {

/// The number of rows.
constexpr detail::CountOf<detail::EveryRow> count() { return {}; }

template <std::copy_constructible Selector>
constexpr detail::CountOf<Selector> count(Selector selector) {
  return {{}, std::move(selector)};
}

template <std::copy_constructible Selector>
constexpr detail::DistinctCountOf<Selector> count_distinct(Selector selector) {
  return {{}, std::move(selector)};
}

/// Integers give a 64-bit total, and fail only if that overflows. Reals are added exactly and rounded once.
template <std::copy_constructible Selector>
constexpr detail::SumOf<Selector> sum(Selector selector) {
  return {{}, std::move(selector)};
}

template <std::copy_constructible Selector>
constexpr detail::MeanOf<Selector> mean(Selector selector) {
  return {{}, std::move(selector)};
}

template <std::copy_constructible Selector>
constexpr detail::ExtremeOf<Selector, false> min(Selector selector) {
  return {{}, std::move(selector)};
}

template <std::copy_constructible Selector>
constexpr detail::ExtremeOf<Selector, true> max(Selector selector) {
  return {{}, std::move(selector)};
}

/// The first value in the logical order, or in that of `sort_within`.
template <std::copy_constructible Selector>
constexpr detail::EndOf<Selector, false> first(Selector selector) {
  return {{}, std::move(selector)};
}

template <std::copy_constructible Selector>
constexpr detail::EndOf<Selector, true> last(Selector selector) {
  return {{}, std::move(selector)};
}

/// A user's aggregator: `add(state&, row)` and `merge(state&, other)`. Many states may start from `initial`,
/// so merging it into one must change nothing. The state is a record, and the result is `finish(state)`.
template <std::copy_constructible State, std::copy_constructible Add, std::copy_constructible Merge,
          std::copy_constructible Finish = detail::StateItself>
constexpr detail::FoldOf<State, Add, Merge, Finish> fold(State initial, Add add, Merge merge,
                                                         Finish finish = {}) {
  return {{}, std::move(initial), std::move(add), std::move(merge), std::move(finish)};
}

}  // namespace agg
}  // namespace sluice
