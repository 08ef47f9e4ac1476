#pragma once

// What kind of thing a type is, to the code that walks records.

#include <array>
#include <chrono>
#include <concepts>
#include <cstdint>
#include <functional>
#include <iterator>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include <range/v3/range_fwd.hpp>

#include "sluice/base/strings.hpp"

namespace sluice::detail {

template <class...>
inline constexpr bool kNever = false;

/// Its address stands for the type. It is not const, so that no linker folds two into one.
template <class T>
inline char type_token = 0;

template <class T, template <class...> class Template>
inline constexpr bool kIsA = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool kIsA<Template<Arguments...>, Template> = true;

template <class T>
concept ChronoDuration = kIsA<T, std::chrono::duration>;
template <class T>
concept TimePoint = kIsA<T, std::chrono::time_point>;

template <class T>
inline constexpr bool kIsArray = std::is_bounded_array_v<T>;
template <class T, std::size_t Size>
inline constexpr bool kIsArray<std::array<T, Size>> = true;

template <class T>
concept Integer = (std::integral<T> && !std::same_as<T, bool>) || std::same_as<T, Int128>;
template <class T>
concept Number = std::is_arithmetic_v<T> || std::is_enum_v<T> || std::same_as<T, Int128>;
template <class T>
concept String = std::same_as<T, std::string>;
template <class T>
concept Optional = kIsA<T, std::optional>;
template <class T>
concept Tuple = kIsA<T, std::tuple> || kIsA<T, std::pair>;
template <class T>
concept Array = kIsArray<T>;

/// A growable collection: a vector, list, set, map and so on.
template <class T>
concept Container = !String<T> && requires(T container, typename T::value_type element) {
  container.size();
  container.clear();
  container.insert(container.end(), std::move(element));
};
template <class T>
concept Map = Container<T> && requires { typename T::mapped_type; };

template <class T>
concept View = std::ranges::view<T> || (std::ranges::range<T> && std::derived_from<T, ranges::view_base>);

/// Refers to memory that it does not own, so it would dangle in a record.
template <class T>
concept Borrowed = std::is_pointer_v<T> || kIsA<T, std::reference_wrapper> || View<T>;

template <class T>
struct ElementOf {
  using type = std::ranges::range_value_t<T>;
};
template <Map T>
struct ElementOf<T> {
  using type = std::pair<typename T::key_type, typename T::mapped_type>;
};
/// The assignable form of a container's or array's element.
template <class T>
using Element = typename ElementOf<T>::type;

template <class T>
struct PlainOf {
  using type = T;
};
template <class T>
struct PlainOf<std::optional<T>> {
  using type = T;
};
/// T without its optional.
template <class T>
using Plain = typename PlainOf<T>::type;
/// T with exactly one optional.
template <class T>
using Nullable = std::optional<Plain<T>>;

/// The address of a value, or null for an empty optional.
template <class T>
SLUICE_DETAIL_INLINE const Plain<T>* present(const T& value) {
  if constexpr (Optional<T>) {
    return value ? &*value : nullptr;
  } else {
    return &value;
  }
}

/// The value itself, or that of an optional, which is given one if it has none.
template <class T>
SLUICE_DETAIL_INLINE Plain<T>& engaged(T& value) {
  if constexpr (Optional<T>) {
    return value ? *value : value.emplace(Plain<T>{});
  } else {
    return value;
  }
}

template <class T>
concept BorrowedText = std::same_as<T, const char*> || std::same_as<T, char*> ||
                       (View<T> && std::same_as<std::ranges::range_value_t<T>, char>);

template <class T>
struct OwnedOf {
  using type = T;
};
template <BorrowedText T>
struct OwnedOf<T> {
  using type = std::string;
};
template <class T>
struct OwnedOf<std::optional<T>> {
  using type = std::optional<typename OwnedOf<T>::type>;
};
template <class First, class Second>
struct OwnedOf<std::pair<First, Second>> {
  using type = std::pair<std::remove_cvref_t<First>, std::remove_cvref_t<Second>>;
};
template <class... Parts>
struct OwnedOf<std::tuple<Parts...>> {
  using type = std::tuple<std::remove_cvref_t<Parts>...>;
};
/// The type in which the result of a user's function is kept: a view of characters becomes a string, and what
/// std::tie gives a tuple of values.
template <class T>
using Owned = typename OwnedOf<std::decay_t<T>>::type;

}  // namespace sluice::detail
