#pragma once

// The type in which two sides' keys are compared.

#include "sluice/dsl/mistakes.hpp"
#include "sluice/record/assign.hpp"
#include "sluice/record/decimal.hpp"
#include "sluice/record/key.hpp"
#include "sluice/record/timestamp.hpp"

namespace sluice::detail {

/// The narrowest signed integer that holds every value of both.
template <class Signed, class Unsigned>
using SignedCover = std::conditional_t<(sizeof(Signed) > sizeof(Unsigned)), Signed,
                                       std::conditional_t<(sizeof(Unsigned) < 8), std::int64_t, Int128>>;

template <class A, class B>
constexpr auto common_plain_key() {
  if constexpr (std::same_as<A, B> || std::same_as<B, Mistake>) {
    return std::type_identity<A>();
  } else if constexpr (std::same_as<A, Mistake>) {
    return std::type_identity<B>();
  } else if constexpr (Integer<A> && Integer<B>) {
    if constexpr (std::is_unsigned_v<A> == std::is_unsigned_v<B>) {
      return std::type_identity<std::conditional_t<(sizeof(A) >= sizeof(B)), A, B>>();
    } else {
      return std::type_identity<
          std::conditional_t<std::is_unsigned_v<B>, SignedCover<A, B>, SignedCover<B, A>>>();
    }
  } else if constexpr (DecimalOperands<A, B>) {
    return std::type_identity<WiderDecimal<A, B>>();
  } else if constexpr ((std::same_as<A, Date> && std::same_as<B, Timestamp>) ||
                       (std::same_as<A, Timestamp> && std::same_as<B, Date>)) {
    return std::type_identity<Timestamp>();
  } else if constexpr ((std::floating_point<A> && std::floating_point<B>) ||
                       (ChronoDuration<A> && ChronoDuration<B>) || (TimePoint<A> && TimePoint<B>)) {
    return std::common_type<A, B>();
  } else {
    refuse<A, B, Refusal::key_types>();
    return std::type_identity<Mistake>();
  }
}

template <class A, class B>
using CommonPlainKey = typename decltype(common_plain_key<Plain<A>, Plain<B>>())::type;

/// Holds every value of both, and is optional if either is.
template <class A, class B>
using CommonKey =
    std::conditional_t<Optional<A> || Optional<B>, std::optional<CommonPlainKey<A, B>>, CommonPlainKey<A, B>>;

template <class T, class Value>
SLUICE_DETAIL_INLINE T convert(Value&& value) {
  using Source = std::decay_t<Value>;
  if constexpr (std::same_as<T, Source>) {
    return std::forward<Value>(value);
  } else {
    T result{};
    if constexpr (!std::same_as<Plain<T>, Mistake> && !std::same_as<Plain<Source>, Mistake>)
      assign(result, std::forward<Value>(value));
    return result;
  }
}

}  // namespace sluice::detail
