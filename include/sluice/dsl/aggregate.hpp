#pragma once

// aggregate and reduce: rows are folded into states on the map side, and the states merged after the shuffle.

#include "sluice/dsl/aggregators.hpp"
#include "sluice/dsl/groups.hpp"
#include "sluice/dsl/key_values.hpp"

namespace sluice::detail {

template <class Description, class T, bool Keyed>
using AggregatorOn = typename WithoutName<Description>::template On<T, Keyed>;

template <class Description, class T>
concept Aggregator = requires { typename AggregatorOn<Description, T, true>; };

/// Whether an aggregator's state may grow by the memory that a row owns.
template <class On>
concept KeepsValues =
    !std::is_trivially_destructible_v<typename On::State> && !requires { typename On::AddsNumbers; };

template <class T, bool Keyed, class Indices, class... Descriptions>
class Aggregation;

/// Several aggregators as one.
template <class T, bool Keyed, std::size_t... Index, class... Descriptions>
class Aggregation<T, Keyed, std::index_sequence<Index...>, Descriptions...> final : public Combiner {
 public:
  using State = Row<Column<Unnamed, typename AggregatorOn<Descriptions, T, Keyed>::State>...>;
  static constexpr bool kUsesPositions = (AggregatorOn<Descriptions, T, Keyed>::kUsesPositions || ...);
  static constexpr bool kOnlyCountsDistinct =
      ((AggregatorOn<Descriptions, T, Keyed>::kSorting == Sorting::distinct_values) && ...);

  explicit Aggregation(std::tuple<Descriptions...> descriptions) : descriptions_(std::move(descriptions)) {}

  StateType state_type() const override { return state_type_of<State>(); }

  void create(void* const* states, std::span<const std::uint8_t> which) const override {
    for (const std::uint8_t index : which) start(*::new (states[index]) State);
  }

  std::size_t add(const Batch& batch, void* const* states) const override {
    // No store to a state can change this copy, so it stays in registers.
    const Batch rows = batch;
    if constexpr (!Keyed && std::is_trivially_copyable_v<State>) {
      // With no parts either there is one state, and each aggregator can keep its own in registers.
      if (rows.tags == nullptr) {
        [[maybe_unused]] BatchSums sums(rows);
        (add_all<Index>(*static_cast<State*>(states[0]), rows, sums), ...);
        return 0;
      }
    }
    std::size_t weight = rows.size * (AggregatorOn<Descriptions, T, Keyed>::kBytesPerRow + ... + 0);
    for (std::size_t i = 0; i < rows.size; ++i) {
      add_row(*static_cast<State*>(states[i]), rows, i);
      if constexpr ((KeepsValues<AggregatorOn<Descriptions, T, Keyed>> || ...))
        weight += heap_bytes(rows.row<T>(i));
    }
    return weight;
  }

  void encode(const Batch& batch, EncodedBatch& out) const override {
    out.clear();
    State state;
    for (std::size_t i = 0; i < batch.size; ++i) {
      start(state);
      add_row(state, batch, i);
      save_record(state, out.buffer());
      out.end_row();
    }
  }

  void save(const void* state, Buffer& out) const override {
    save_record(*static_cast<const State*>(state), out);
  }
  std::size_t heap_bytes_of(const void* state) const override {
    return heap_bytes(*static_cast<const State*>(state));
  }

  SLUICE_DETAIL_INLINE void start([[maybe_unused]] State& state) const {
    ((detail::get<Index>(state) = part<Index>().start()), ...);
  }
  SLUICE_DETAIL_INLINE void merge([[maybe_unused]] State& state, [[maybe_unused]] State& other) const {
    (part<Index>().merge(detail::get<Index>(state), detail::get<Index>(other)), ...);
  }
  /// Fills the columns of `out` from `First` on.
  template <std::size_t First, class Out>
  SLUICE_DETAIL_INLINE void finish([[maybe_unused]] State& state, [[maybe_unused]] Finishing& finishing,
                                   [[maybe_unused]] Out& out) const {
    ((detail::get<First + Index>(out) = part<Index>().finish(detail::get<Index>(state), finishing)), ...);
  }

  SLUICE_DETAIL_COLD std::vector<SortedValues> sorted_values() const {
    std::vector<SortedValues> encoders;
    [[maybe_unused]] const auto add_values = [&]<class Part>(const Part& aggregator) {
      if constexpr (Part::kSorting != Sorting::none) {
        using Value = Selected<decltype(aggregator.sorted_value()), T>;
        encoders.push_back({.key = key_codec<T>(std::make_tuple(aggregator.sorted_value())),
                            .distinct = Part::kSorting == Sorting::distinct_values,
                            .nullable = Optional<Value>,
                            .size = sizeof(Plain<Value>)});
      }
    };
    (add_values(part<Index>()), ...);
    return encoders;
  }

 private:
  template <std::size_t At>
  SLUICE_DETAIL_INLINE auto part() const {
    using Part = AggregatorOn<std::tuple_element_t<At, std::tuple<Descriptions...>>, T, Keyed>;
    return aggregator_on<Part>(without_name(std::get<At>(descriptions_)));
  }

  template <std::size_t At>
  SLUICE_DETAIL_INLINE void add_all(State& state, const Batch& batch,
                                    [[maybe_unused]] BatchSums& sums) const {
    if constexpr (requires { part<At>().add_batch(detail::get<At>(state), sums); }) {
      part<At>().add_batch(detail::get<At>(state), sums);
    } else {
      auto own = detail::get<At>(state);
      for (std::size_t i = 0; i < batch.size; ++i) part<At>().add(own, batch.row<T>(i), kNoBytes);
      detail::get<At>(state) = own;
    }
  }

  SLUICE_DETAIL_INLINE void add_row([[maybe_unused]] State& state, [[maybe_unused]] const Batch& batch,
                                    [[maybe_unused]] std::size_t row) const {
    (part<Index>().add(detail::get<Index>(state), batch.row<T>(row),
                       kUsesPositions ? batch.tags[row].position : kNoBytes),
     ...);
  }

  std::tuple<Descriptions...> descriptions_;
};

struct AggregateSetup {
  std::shared_ptr<const Combiner> combiner;
  KeyCodecPtr key;
  Label label;
};

/// Merges a key's states into one, and has `Finish` make a row of it.
template <class Combined, class Out, class Finish>
class AggregateFunction final : public Making<GroupFunction, Out> {
 public:
  AggregateFunction(const AggregateSetup& setup, Worker& worker, Operator& next)
      : Making<GroupFunction, Out>(next),
        setup_(setup),
        combined_(static_cast<const Combined&>(*setup.combiner)),
        worker_(worker) {}

  void run(Bytes key, std::span<GroupCursor* const> cursors) override {
    const Entry* entry = cursors[0]->next();
    if (entry == nullptr) {
      combined_.start(state_);
    } else {
      load_record(entry->value, state_);
    }
    while (entry != nullptr && (entry = cursors[0]->next()) != nullptr) {
      load_record(entry->value, other_);
      combined_.merge(state_, other_);
      if constexpr (!std::is_trivially_destructible_v<State>) watch_size(entry->value.size());
    }
    Finishing finishing{key, cursors.subspan(1), setup_.label, setup_.key.get(), scratch_};
    Finish::make_row(combined_, state_, finishing, this->out_.slot());
    this->out_.commit();
    if constexpr (!std::is_trivially_destructible_v<State>) {
      if (is_large_) free_states();
    }
  }

 private:
  using State = typename Combined::State;

  /// A state takes several times its stored size in memory, and measuring that takes a walk over it.
  void watch_size(std::size_t merged_bytes) {
    const Limits& limits = worker_.run.limits;
    if ((unmeasured_ += merged_bytes) < limits.max_record / 32) return;
    unmeasured_ = 0;
    const std::size_t bytes = heap_bytes(state_);
    if (bytes > 2 * limits.max_record)
      fail_too_large(text({"one key's state at ", setup_.label.title()}), limits);
    if (bytes <= kUsualRecord) return;
    is_large_ = true;
    worker_.admit_large_record(bytes);
  }

  /// A large state's room is reserved only until the task ends.
  SLUICE_DETAIL_COLD void free_states() {
    is_large_ = false;
    for (State* state : {&state_, &other_}) std::exchange(*state, State());
  }

  const AggregateSetup& setup_;
  const Combined& combined_;
  Worker& worker_;
  State state_;
  State other_;
  Buffer scratch_;
  std::size_t unmeasured_ = 0;
  bool is_large_ = false;
};

/// The rows that an aggregate takes: the pipeline's, in the order of its `sort_within` if it has one.
template <class T, class K, bool P>
SLUICE_DETAIL_COLD NodePtr rows_to_combine(const Pipeline<T, K, P>& input, Where where) {
  if (!Access::key(input).within) return Access::node(input);
  return Access::node(first_per_key_step(input, kKeepAll, std::tuple<>(), {"sort_within", where}));
}

template <class T>
struct ColumnFinder<EveryRow, T> {
  static constexpr Sight kSight = Sight::columns;
  static void find(EveryRow /*selector*/, std::size_t /*origin*/, std::vector<ColumnRef>& /*found*/) {}
};

/// The group step that all aggregates share.
template <class Out, class Finish, class T, class K, bool P, class... Descriptions>
SLUICE_DETAIL_COLD GroupSpec combined_rows(const Pipeline<T, K, P>& input,
                                           std::tuple<Descriptions...> descriptions, const Label& label) {
  using Combined = Aggregation<T, K::kSize != 0, std::index_sequence_for<Descriptions...>, Descriptions...>;
  const K& key = Access::key(input);
  const auto* combined = new Combined(std::move(descriptions));
  const AggregateSetup setup{share<Combiner>(combined), key_codec<T>(key.selectors()), label};
  return {.inputs = {{.key = setup.key, .value = setup.combiner}},
          .ids = key.ids,
          .function = make_kernel<GroupFunction, AggregateFunction<Combined, Out, Finish>>(setup),
          .sequence = Combined::kUsesPositions ? Sequence::positions : Sequence::any,
          .combiner = setup.combiner,
          .sorted_values = combined->sorted_values(),
          .only_counts_distinct = Combined::kOnlyCountsDistinct};
}

template <bool... IsDescending>
struct KeyAndResults {
  template <class Combined, class Out>
  SLUICE_DETAIL_INLINE static void make_row(const Combined& combined, typename Combined::State& state,
                                            Finishing& finishing, Out& out) {
    constexpr std::size_t key_size = sizeof...(IsDescending);
    read_key_columns<IsDescending...>(finishing.key.data(), out, std::make_index_sequence<key_size>());
    combined.template finish<key_size>(state, finishing, out);
  }
};

template <class T, class... Selectors, bool P, class... Descriptions>
auto aggregate_step(const Pipeline<T, KeyBy<Selectors...>, P>& input,
                    std::tuple<Descriptions...> descriptions, Where where) {
  if constexpr (!(Aggregator<Descriptions, T> && ...)) {
    refuse<std::tuple<Descriptions...>, T,
           (ForWindowOnly<Descriptions> || ...) ? Refusal::window_only : Refusal::not_an_aggregator>();
    return input;
  } else {
    constexpr bool keyed = sizeof...(Selectors) != 0;
    using Out = Row<Column<ResultName<T, Selectors, Selectors...>, Selected<Selectors, T>>...,
                    Column<NameOf<Descriptions>, typename AggregatorOn<Descriptions, T, keyed>::Result>...>;
    const Label label{"aggregate", where};
    const auto key = Access::key(input).selectors();
    const auto arguments =
        std::apply([](const auto&... each) { return std::make_tuple(selector_of(each)...); }, descriptions);
    GroupSpec spec =
        combined_rows<Out, KeyAndResults<kDescends<Selectors>...>>(input, std::move(descriptions), label);
    if constexpr (!kAnyOpaque<T, Selectors..., decltype(selector_of(std::declval<Descriptions>()))...>) {
      spec.opaque = false;
      spec.set_reads(columns_read<T>(key), columns_read<T>(arguments), sizeof(T));
      // Other keys may not come back as they went in, as -0.0 does not.
      if constexpr ((FilterableKey<Plain<Selected<Selectors, T>>> && ...))
        spec.copies = copied_columns<T, Out>(key);
    }
    spec.result_ids = KeyIds{directed<Selectors>(column_id<ResultName<T, Selectors, Selectors...>>())...};
    spec.key_leads_results = keyed && !(kDescends<Selectors> || ...);
    spec.one_result_per_key = true;
    spec.runs_without_rows = !keyed;
    // An order whose column has been dropped since does not matter to aggregators that cannot see one.
    const bool skips_order =
        order_of(Access::key(input)).ids.empty() && !spec.opaque && spec.sequence == Sequence::any;
    const NodePtr rows = skips_order ? Access::node(input) : rows_to_combine(input, where);
    return unkeyed<Out, P>(group_node(label, {rows}, std::move(spec)));
  }
}

template <class Function>
struct ReduceOf {
  Function function;

  template <class T, bool Keyed>
  struct On : Aggregating<ReduceOf> {
    using State = std::optional<T>;
    static State start() { return {}; }
    SLUICE_DETAIL_INLINE void add(State& state, const T& row, Bytes /*position*/) const {
      if (!state) {
        state = row;
      } else if constexpr (std::invocable<const Function&, T&&, const T&>) {
        *state = T(this->description->function(std::move(*state), row));
      } else {
        *state = T(this->description->function(*state, row));
      }
    }
    void merge(State& state, State& other) const { add(state, *other, {}); }
  };
};

struct ReducedRecord {
  template <class Combined, class Out>
  static void make_row(const Combined& /*combined*/, typename Combined::State& state,
                       Finishing& /*finishing*/, Out& out) {
    std::swap(out, *detail::get<0>(state));
  }
};

template <class T, class K, bool P, class Function>
auto reduce_step(const Pipeline<T, K, P>& input, Function function, Where where) {
  const Label label{"reduce", where};
  GroupSpec spec =
      combined_rows<T, ReducedRecord>(input, std::tuple(ReduceOf<Function>{std::move(function)}), label);
  return Access::make<Pipeline<T, K, P>>(group_node(label, {rows_to_combine(input, where)}, std::move(spec)),
                                         Access::key(input).without_order());
}

}  // namespace sluice::detail
