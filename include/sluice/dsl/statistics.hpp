#pragma once

// The aggregators variance, stddev, median, quantile and list. aggregators.hpp says what one consists of.
// It calls the compiler's built-in functions, since <cmath> would add 3% to the compile time of every
// program.

#include "sluice/dsl/aggregators.hpp"
#include "sluice/sort/select.hpp"

namespace sluice {
namespace detail {

template <class Value>
constexpr void require_number() {
  if constexpr (!Summing<Value>::kApplies) refuse<Value, void, Refusal::not_a_statistic>();
}

/// An exact sum of products of doubles.
class ProductSum {
 public:
  SLUICE_DETAIL_INLINE void add(double a, double b) {
    const double product = a * b;
    rounded_.add(product);
    errors_.add(__builtin_fma(a, b, -product));
  }
  /// Adds a product that is exact already.
  void add(double product) { rounded_.add(product); }
  void merge(const ProductSum& other) {
    rounded_.merge(other.rounded_);
    errors_.merge(other.errors_);
  }

  /// `count` times this, less the product of the two sums, rounded once. NaN if a product was not finite.
  double spread(std::int64_t count, const ExactSum& sum_a, const ExactSum& sum_b) const {
    if (__builtin_isfinite(rounded_.value()) == 0) return std::numeric_limits<double>::quiet_NaN();
    ProductSum result;
    for (const ExactSum* part : {&rounded_, &errors_}) {
      for (const double term : terms_of(*part)) result.add(static_cast<double>(count), term);
    }
    for (const double a : terms_of(sum_a)) {
      for (const double b : terms_of(sum_b)) result.add(-a, b);
    }
    result.rounded_.merge(result.errors_);
    return result.rounded_.value();
  }

  SLUICE_RECORD(rounded_, errors_)

 private:
  /// Doubles whose exact sum is `rest`.
  static std::vector<double> terms_of(ExactSum rest) {
    std::vector<double> terms;
    while (rest.value() != 0 && __builtin_isfinite(rest.value()) != 0)
      rest.add(-terms.emplace_back(rest.value()));
    return terms;
  }

  ExactSum rounded_;
  /// What rounding took from the products. They are far smaller, and would slow a sum that had both.
  ExactSum errors_;
};

/// The exact sums of some numbers and of their squares, from which the variance follows with no cancellation.
class Moments {
 public:
  SLUICE_DETAIL_INLINE void add(double value) {
    ++count_;
    sum_.add(value);
    squares_.add(value, value);
  }

  /// An integer that a double cannot hold is taken as the sum of three.
  SLUICE_DETAIL_INLINE void add(Int128 value) {
    constexpr Int128 part = Int128{1} << 50;
    if (value > -part && value < part) [[likely]]
      return add(static_cast<double>(static_cast<std::int64_t>(value)));
    const std::array parts{value % part, value % (part * part) - value % part, value - value % (part * part)};
    ++count_;
    for (const Int128 one : parts) {
      sum_.add(static_cast<double>(one));
      for (const Int128 other : parts) squares_.add(static_cast<double>(one), static_cast<double>(other));
    }
  }

  void merge(const Moments& other) {
    count_ += other.count_;
    sum_.merge(other.sum_);
    squares_.merge(other.squares_);
  }

  /// Of a sample. It is NaN if a value, or a square, was not finite.
  std::optional<double> variance() const {
    if (count_ < 2) return std::nullopt;
    const auto count = static_cast<double>(count_);
    return std::max(squares_.spread(count_, sum_, sum_), 0.0) / (count * (count - 1));
  }

  SLUICE_RECORD(count_, sum_, squares_)

 private:
  std::int64_t count_ = 0;
  ExactSum sum_;
  ProductSum squares_;
};

template <class Selector, bool Root>
struct VarianceOf : AggregatorMethods<VarianceOf<Selector, Root>> {
  Selector selector;

  template <class T, bool Keyed>
  struct On : OverValues<VarianceOf, T, Keyed> {
    using Value = typename OverValues<VarianceOf, T, Keyed>::Value;
    using State = Moments;
    using AddsNumbers = void;
    using Result = std::optional<double>;

    static State start() { return require_number<Value>(), State(); }
    SLUICE_DETAIL_INLINE void add(State& state, const T& row, Bytes /*position*/) const {
      this->with_value(row, [&]([[maybe_unused]] const Value& value) {
        if constexpr (std::floating_point<Value>) {
          state.add(static_cast<double>(value));
        } else if constexpr (kIsDecimal<Value>) {
          state.add(Int128{value.units()});
        } else if constexpr (Number<Value>) {
          state.add(static_cast<Int128>(value));
        }
      });
    }
    static void merge(State& state, State& other) { state.merge(other); }
    static Result finish(State& state, Finishing& /*finishing*/) {
      const Result in_units = state.variance();
      if (!in_units) return std::nullopt;
      const auto unit = static_cast<double>(kPowersOfTen[kScaleOf<Value>]);
      return Root ? __builtin_sqrt(*in_units) / unit : *in_units / (unit * unit);
    }
  };
};

/// Small integers are sorted as they are, since a shorter key sorts faster. Other numbers are as doubles.
template <class Value>
using QuantileKey = std::conditional_t<Integer<Value> && sizeof(Value) + std::is_unsigned_v<Value> <= 4,
                                       std::int32_t, double>;

/// The `ordered_bits` of a double, from the key of either kind of QuantileKey.
inline std::uint64_t real_bits(Bytes key) {
  if (key.size() == sizeof(double)) return swap_bytes(load<std::uint64_t>(key.data()));
  return ordered_bits<double>(from_ordered_bits<std::int32_t>(swap_bytes(load<std::uint32_t>(key.data()))));
}

/// Where a quantile lies among `count` values in order: at the one of index `below`, or on the way to the
/// next.
struct QuantilePlace {
  QuantilePlace(double quantile, std::uint64_t count) {
    const double place = quantile * static_cast<double>(count - 1);
    below = static_cast<std::uint64_t>(place);
    // A fused multiply-add here would give other bits on some machines.
    share = __builtin_fmod(place, 1.0);
  }

  bool needs_next() const { return share != 0; }
  /// Takes the values as `ordered_bits` gives them.
  double between(std::uint64_t low_bits, std::uint64_t high_bits) const {
    const auto low = from_ordered_bits<double>(low_bits);
    const auto high = from_ordered_bits<double>(high_bits);
    if (!needs_next() || low_bits == high_bits) return low;
    return __builtin_isfinite(high - low) ? __builtin_fma(high - low, share, low)
                                          : __builtin_fma(low, 1 - share, high * share);
  }

  std::uint64_t below;
  double share;
};

/// The quantile of a group's `count` values that are not null. Each has `size` bytes, and comes as
/// SortedValues says.
[[gnu::noinline]] inline double quantile_of(GroupCursor& values, std::uint64_t count, std::size_t size,
                                            double quantile, Finishing& finishing) {
  const auto next_entry = [&]() -> const Entry& {
    if (const Entry* entry = values.next()) return *entry;
    fail({"a function of ", finishing.label.title(), " gave two values for one row"});
  };
  const QuantilePlace place(quantile, count);
  if (values.is_sorted()) {
    const auto next = [&] {
      Bytes cell = next_entry().after_group();
      while (cell.size() < size) cell = next_entry().after_group();
      return real_bits(cell.substr(cell.size() - size));
    };
    for (std::uint64_t i = 0; i < place.below; ++i) next();
    const std::uint64_t low = next();
    return place.between(low, place.needs_next() ? next() : low);
  }
  // A hash exchange holds the whole group in memory, and has reserved a word more for each value.
  Buffer& scratch = finishing.scratch;
  if (scratch.capacity() < count * sizeof(std::uint64_t)) scratch = Buffer(count * sizeof(std::uint64_t));
  auto* const all = reinterpret_cast<std::uint64_t*>(scratch.data());
  for (std::uint64_t i = 0; i < count;) {
    for (Bytes pack = next_entry().value; !pack.empty() && i < count; pack.remove_prefix(size))
      all[i++] = real_bits({pack.data(), size});
  }
  std::uint64_t* const low = all + place.below;
  select_nth(all, low, all + count);
  return place.between(*low, place.needs_next() ? *std::min_element(low + 1, all + count) : *low);
}

/// Gives a selector's number as a QuantileKey, and null where it is null.
template <class Selector>
struct AsQuantileKey {
  Selector selector;

  template <class T>
  SLUICE_DETAIL_INLINE auto operator()(const T& row) const {
    using Given = Selected<Selector, T>;
    using Key =
        std::conditional_t<Optional<Given>, std::optional<QuantileKey<Plain<Given>>>, QuantileKey<Given>>;
    if constexpr (Summing<Plain<Given>>::kApplies) {
      return convert<Key>(select_from(selector, row));
    } else {
      return require_number<Plain<Given>>(), Key();
    }
  }
};

/// Its values go through a shuffle of their own, and its state only counts them.
template <class Selector>
struct QuantileOf : AggregatorMethods<QuantileOf<Selector>> {
  Selector selector;
  double quantile;

  template <class T, bool Keyed>
  struct On : OverValues<QuantileOf, T, Keyed> {
    static constexpr Sorting kSorting = Sorting::all_values;
    using State = std::int64_t;
    using Result = typename OverValues<QuantileOf, T, Keyed>::template OrNull<double>;

    AsQuantileKey<Selector> sorted_value() const { return {this->description->selector}; }
    static State start() { return 0; }
    SLUICE_DETAIL_INLINE void add(State& count, const T& row, Bytes /*position*/) const {
      this->with_value(row, [&](const auto& /*value*/) { ++count; });
    }
    static void merge(State& count, State& other) { count += other; }
    Result finish(State& count, Finishing& finishing) const {
      GroupCursor& values = finishing.take_sorted_values();
      if (count == 0) return {};
      return quantile_of(values, static_cast<std::uint64_t>(count),
                         sizeof(QuantileKey<Plain<Selected<Selector, T>>>), this->description->quantile,
                         finishing);
    }
  };
};

template <class Selector>
struct ListOf : AggregatorMethods<ListOf<Selector>> {
  Selector selector;

  template <class T, bool Keyed>
  struct On : Aggregating<ListOf> {
    static constexpr bool kUsesPositions = true;
    using Value = Selected<Selector, T>;
    /// With its position, in containers that double as they grow.
    static constexpr std::size_t kBytesPerRow = 2 * (sizeof(Value) + 8);
    using Result = std::vector<Value>;
    struct State {
      Result values;
      /// Each value's position, after its size.
      std::string positions;
      SLUICE_RECORD(values, positions)
    };

    static State start() { return {}; }
    void add(State& state, const T& row, Bytes position) const {
      state.values.push_back(convert<Value>(select_from(this->description->selector, row)));
      std::array<char, kMaxVarint + kPadding> size{};
      state.positions.append(size.data(), put_varint(size.data(), position.size())).append(position);
    }
    static void merge(State& state, State& other) {
      for (auto&& value : other.values) state.values.push_back(std::move(value));
      state.positions += other.positions;
    }
    static Result finish(State& state, Finishing& /*finishing*/) {
      std::vector<std::pair<Bytes, std::size_t>> order;
      order.reserve(state.values.size());
      for (Loader positions(state.positions); !positions.rest().empty();)
        order.emplace_back(positions.sized_bytes(), order.size());
      std::sort(order.begin(), order.end());
      Result values;
      values.reserve(order.size());
      for (const auto& [position, index] : order) values.push_back(std::move(state.values[index]));
      return values;
    }
  };
};

}  // namespace detail

namespace agg {

/// Of a sample, so null for fewer than two values. It has the same bits in any order.
template <std::copy_constructible Selector>
constexpr detail::VarianceOf<Selector, false> variance(Selector selector) {
  return {{}, std::move(selector)};
}

template <std::copy_constructible Selector>
constexpr detail::VarianceOf<Selector, true> stddev(Selector selector) {
  return {{}, std::move(selector)};
}

/// The value that this share of the way through the sorted values has, interpolated between two of them.
template <std::copy_constructible Selector>
constexpr detail::QuantileOf<Selector> quantile(Selector selector, double share) {
  if (!(share >= 0 && share <= 1)) detail::fail({"agg::quantile needs a share from 0 to 1"});
  return {{}, std::move(selector), share};
}

template <std::copy_constructible Selector>
constexpr detail::QuantileOf<Selector> median(Selector selector) {
  return agg::quantile(std::move(selector), 0.5);
}

/// A std::vector of the values, nulls too, in the order that `first` uses.
template <std::copy_constructible Selector>
constexpr detail::ListOf<Selector> list(Selector selector) {
  return {{}, std::move(selector)};
}

}  // namespace agg
}  // namespace sluice
