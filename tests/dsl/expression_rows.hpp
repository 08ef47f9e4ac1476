#pragma once

// The names and rows that the tests of expressions share.

#include <limits>

#include "dsl/support.hpp"

namespace sluice::test::expression_rows {

using Money = Decimal<2>;
using Truth = std::optional<bool>;
using std::nullopt;

SLUICE_FIELDS(a, b, c, id, mode, note, price, discount, quantity, shipped, country, revenue, label);

template <class A, class B = int, class C = int>
struct Values {
  A a{};
  B b{};
  C c{};
};
template <class A>
Values(A) -> Values<A>;
template <class A, class B>
Values(A, B) -> Values<A, B>;
template <class A, class B, class C>
Values(A, B, C) -> Values<A, B, C>;

using Texts = Values<std::string, std::string>;
using Longs = Values<std::int64_t, std::int64_t>;

struct Sale {
  int id = 0;
  std::string mode;
  std::optional<std::string> note;
  Money price, discount;
  std::optional<int> quantity;
  Date shipped;
  SLUICE_RECORD(id, mode, note, price, discount, quantity, shipped)
};

struct Customer {
  int id = 0;
  std::string country;
  SLUICE_RECORD(id, country)
};

inline Money money(const char* text) { return Money::parse(text); }

inline const Sale kSale{7, "MAIL", nullopt, money("12.50"), money("0.10"), nullopt, {2024, 2, 29}};
inline constexpr auto kMostUnsigned = std::numeric_limits<std::uint64_t>::max();

}  // namespace sluice::test::expression_rows
