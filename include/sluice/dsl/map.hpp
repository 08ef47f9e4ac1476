#pragma once

// The steps that take one record at a time: map, map_with, select, as and flat_map.

#include "sluice/dsl/any_range.hpp"
#include "sluice/dsl/emit.hpp"
#include "sluice/dsl/key.hpp"

namespace sluice::detail {

/// Runs `body(row, builder)` on each row. Each worker has its own Body, made from the Setup.
template <class T, class Out, class Body>
class RowOperator final : public Operator {
 public:
  static constexpr bool kMayHoldLocks = requires { requires Body::kMayHoldLocks; };

  template <class Setup>
  RowOperator(const Setup& setup, Worker& worker, Operator& next)
      : body_{setup}, stop_(worker.run.stop), out_(next) {}

  void push(const Batch& batch) override {
    for (std::size_t i = 0; i < batch.size; ++i) {
      stop_.check();
      if (batch.tags != nullptr) out_.borrow_tag(batch.tags[i]);
      body_(batch.row<T>(i), out_);
    }
    out_.flush();
  }

  void end_task() override {
    if constexpr (requires { body_.end_task(); }) body_.end_task();
  }

 private:
  Body body_;
  const StopFlag& stop_;
  BatchBuilder<Out> out_;
};

/// `spec` says what the optimizer may assume of the step, which by default is nothing.
template <class Out, class Body, class T, class K, bool P, class Setup>
auto row_step(const Pipeline<T, K, P>& input, Label label, Setup setup, MapSpec spec = {}) {
  if constexpr (!std::is_default_constructible_v<Out>) {
    refuse<Out, T, Refusal::not_a_record>();
    return unkeyed<Mistake, P>(Access::node(input));
  } else {
    spec.kernel = make_kernel<Operator, RowOperator<T, Out, Body>>(std::move(setup));
    return unkeyed<Out, P>(map_node(std::move(label), Access::node(input), std::move(spec)));
  }
}

template <class Function>
struct MapBody {
  const Function& function;

  template <class T, class Out>
  SLUICE_DETAIL_INLINE void operator()(const T& row, BatchBuilder<Out>& out) const {
    assign(out.slot(), select_from(function, row));
    out.commit();
  }
};

template <class T, class K, bool P, class Function>
auto map_step(const Pipeline<T, K, P>& input, Function function, Where where) {
  MapSpec spec{.reads = columns_read<T>(std::tuple<Function>(function)), .opaque = kAnyOpaque<T, Function>};
  return row_step<Selected<Function, T>, MapBody<Function>>(input, {"map", where}, std::move(function),
                                                            std::move(spec));
}

struct AsBody {
  explicit AsBody(const Conversion& conversion) : converter(conversion) {}

  template <class T, class Out>
  SLUICE_DETAIL_INLINE void operator()(const T& row, BatchBuilder<Out>& out) {
    converter.convert(row, out.slot());
    out.commit();
  }

  Converter converter;
};

template <class Out, Refusal IfMissing = Refusal::missing_for_as, class T, class K, bool P>
auto as_step(const Pipeline<T, K, P>& input, Where where) {
  require_fields<Out, T, IfMissing>();
  const Label label{"as", where};
  Conversion conversion = Conversion::of<T, Out>(label.title());
  MapSpec spec{.reads = conversion.reads, .opaque = false, .copies = conversion.copies};
  return row_step<Out, AsBody>(input, label, std::move(conversion), std::move(spec));
}

/// The parameter at this place of a lambda whose one `auto` parameter is given an `Other`.
template <class Function, class Other, std::size_t At>
using ParameterBeside =
    std::tuple_element_t<At, decltype(detail::parameters_of(
                                 std::declval<decltype(&Function::template operator()<Other>)>()))>;

/// Ask only of a lambda that cannot be called with a T.
template <class Function, class Other, std::size_t At, class T>
concept TakesNarrowBeside =
    Tabular<T> && Tabular<ParameterBeside<Function, Other, At>> &&
    !Tuple<ParameterBeside<Function, Other, At>> && !std::same_as<ParameterBeside<Function, Other, At>, T>;

/// The rows as the record that a function takes at this place, for one whose result may point into that.
template <class Function, std::size_t At, class T, class K, bool P>
auto narrowed_for(const Pipeline<T, K, P>& input, Where where) {
  return as_step<ParameterOf<Function, At>, Refusal::missing_for_function>(input, where);
}

template <class MakeState, class Function>
struct MapWithBody {
  using State = std::decay_t<std::invoke_result_t<const MakeState&>>;
  /// A state that has a destructor may hold a lock, or one of a few connections.
  static constexpr bool kMayHoldLocks = !std::is_trivially_destructible_v<State>;
  /// Lets a state that cannot be moved be made in place.
  struct Holder {
    State state;
  };

  const std::pair<MakeState, Function>& functions;
  std::unique_ptr<Holder> holder{};

  template <class T, class Out>
  SLUICE_DETAIL_INLINE void operator()(const T& row, BatchBuilder<Out>& out) {
    if (!holder) [[unlikely]]
      holder.reset(new Holder{functions.first()});
    assign(out.slot(), functions.second(holder->state, row));
    out.commit();
  }
  void end_task() { holder.reset(); }
};

template <class Function, class State, class T>
concept MapsNarrowWith =
    !std::invocable<const Function&, State&, const T&> && TakesNarrowBeside<Function, State, 1, T>;

template <class T, class K, bool P, class MakeState, class Function>
auto map_with_step(const Pipeline<T, K, P>& input, MakeState make_state, Function function, Where where) {
  using State = std::decay_t<std::invoke_result_t<const MakeState&>>;
  if constexpr (TakesNarrowRecord<Function, T, 1>) {
    return map_with_step(narrowed_for<Function, 1>(input, where), std::move(make_state), std::move(function),
                         where);
  } else if constexpr (MapsNarrowWith<Function, State, T>) {
    return map_with_step(
        as_step<ParameterBeside<Function, State, 1>, Refusal::missing_for_function>(input, where),
        std::move(make_state), std::move(function), where);
  } else {
    using Body = MapWithBody<MakeState, Function>;
    using Out = Owned<std::invoke_result_t<const Function&, State&, const T&>>;
    return row_step<Out, Body>(input, {"map_with", where},
                               std::pair(std::move(make_state), std::move(function)), {.sees_order = true});
  }
}

template <class... Selectors>
struct SelectBody {
  const std::tuple<Selectors...>& selectors;

  template <class T, class Out>
  SLUICE_DETAIL_INLINE void operator()(const T& row, BatchBuilder<Out>& out) const {
    fill(row, out.slot(), std::index_sequence_for<Selectors...>());
    out.commit();
  }

  template <class T, class Out, std::size_t... Index>
  SLUICE_DETAIL_INLINE void fill(const T& row, Out& slot, std::index_sequence<Index...> /*indices*/) const {
    (assign(detail::get<Index>(slot), select_from(std::get<Index>(selectors), row)), ...);
  }
};

/// Notes a column that `select` takes by name, so that an order or a grouping by it is still known.
template <class Selector>
void add_renamed_id([[maybe_unused]] MapSpec& spec) {
  if constexpr (kIsA<Selector, Field>) {
    spec.renamed_ids.emplace_back(NameOf<Selector>::text, NameOf<Selector>::text);
  } else if constexpr (kIsA<Selector, Named>) {
    if constexpr (kIsA<decltype(Selector::inner), Field>)
      spec.renamed_ids.emplace_back(NameOf<decltype(Selector::inner)>::text, NameOf<Selector>::text);
  }
}

template <class T, class K, bool P, class... Selectors>
auto select_step(const Pipeline<T, K, P>& input, std::tuple<Selectors...> selectors, Where where) {
  using Out = Row<Column<ResultName<T, Selectors, Selectors...>, Selected<Selectors, T>>...>;
  MapSpec spec{.reads = columns_computed_from<T>(selectors),
               .opaque = kAnyOpaque<T, Selectors...>,
               .copies = copied_columns<T, Out>(selectors)};
  (add_renamed_id<Selectors>(spec), ...);
  return row_step<Out, SelectBody<Selectors...>>(input, {"select", where}, std::move(selectors),
                                                 std::move(spec));
}

template <class Out, class T>
SLUICE_DETAIL_INLINE Emit<Out> emitter_for(const T& row, BatchBuilder<Out>& out) {
  if constexpr (String<T>) {
    return Emit<Out>(out, &row);
  } else {
    return Emit<Out>(out);
  }
}

template <class Function>
struct EmittingBody {
  /// The user's code is on the stack while its rows go on.
  static constexpr bool kMayHoldLocks = true;
  const Function& function;

  template <class T, class Out>
  SLUICE_DETAIL_INLINE void operator()(const T& row, BatchBuilder<Out>& out) const {
    Emit<Out> emit = emitter_for(row, out);
    function(row, emit);
  }
};

template <class Function>
struct FlatteningBody {
  /// The range may be a user's generator.
  static constexpr bool kMayHoldLocks = true;
  const Function& function;

  template <class T, class Out>
  SLUICE_DETAIL_INLINE void operator()(const T& row, BatchBuilder<Out>& out) const {
    const Emit<Out> emit = emitter_for(row, out);
    auto&& results = select_from(function, row);
    if constexpr (Optional<std::decay_t<decltype(results)>>) {
      if (results) emit(*std::forward<decltype(results)>(results));
    } else {
      for (auto&& result : results) emit(std::forward<decltype(result)>(result));
    }
  }
};

/// What the optional or the range that a function returns holds.
template <class Function, class T>
auto flattened_type() {
  if constexpr (!std::is_invocable_v<const Function&, const T&>) {
    refuse<Function, T, Refusal::not_a_range>();
    return std::type_identity<Mistake>();
  } else {
    using Result = decltype(select_from(std::declval<const Function&>(), std::declval<const T&>()));
    if constexpr (Optional<std::decay_t<Result>>) {
      return std::type_identity<Owned<Plain<std::decay_t<Result>>>>();
    } else if constexpr (AnyRange<std::remove_reference_t<Result>>) {
      return std::type_identity<RecordOf<std::remove_reference_t<Result>>>();
    } else {
      if constexpr (!std::same_as<Result, Mistake>) refuse<Function, T, Refusal::not_a_range>();
      return std::type_identity<Mistake>();
    }
  }
}

template <class Function, class T, class Out>
concept Emitting = !std::is_void_v<Out> && std::invocable<const Function&, const T&, Emit<Out>&>;

template <class Function, class T, class Out>
concept EmitsFromNarrow =
    !std::is_void_v<Out> && !Emitting<Function, T, Out> && !std::invocable<const Function&, const T&> &&
    TakesNarrowBeside<Function, Emit<Out>, 0, T>;

/// `Out` is void when the function's results say what it is.
template <class Out, class T, class K, bool P, class Function>
auto flat_map_step(const Pipeline<T, K, P>& input, Function function, Where where) {
  if constexpr (TakesNarrowRecord<Function, T>) {
    return flat_map_step<Out>(narrowed_for<Function, 0>(input, where), std::move(function), where);
  } else if constexpr (EmitsFromNarrow<Function, T, Out>) {
    return flat_map_step<Out>(
        as_step<ParameterBeside<Function, Emit<Out>, 0>, Refusal::missing_for_function>(input, where),
        std::move(function), where);
  } else if constexpr (Emitting<Function, T, Out>) {
    return row_step<Out, EmittingBody<Function>>(input, {"flat_map", where}, std::move(function),
                                                 {.may_add_rows = true});
  } else {
    using Flat = typename decltype(flattened_type<Function, T>())::type;
    if constexpr (std::same_as<Flat, Mistake>) {
      return unkeyed<Mistake, P>(Access::node(input));
    } else {
      MapSpec spec{.reads = columns_read<T>(std::tuple<Function>(function)), .may_add_rows = true};
      return row_step<std::conditional_t<std::is_void_v<Out>, Flat, Out>, FlatteningBody<Function>>(
          input, {"flat_map", where}, std::move(function), std::move(spec));
    }
  }
}

}  // namespace sluice::detail
