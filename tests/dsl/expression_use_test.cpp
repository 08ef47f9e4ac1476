// What a plan can learn of an expression, and expressions in each kind of step.

#include <set>

#include "dsl/expression_rows.hpp"
#include "sluice/dsl/expression/can_fail.hpp"
#include "sluice/dsl/expression/selector_text.hpp"

namespace sluice::test {
namespace {

using namespace expression_rows;
using namespace std::chrono_literals;
using detail::identity_of;
using detail::selector_text;

TEST_CASE("an expression can be rebuilt with other leaves") {
  const auto cheap = price < 20;
  const auto rebuilt =
      detail::make_expression(cheap.op, [](int row) { return row * 10; }, std::get<1>(cheap.operands));
  CHECK((rebuilt(1) && !rebuilt(2)));
}

template <class Selector>
constexpr bool can_fail(const Selector& /*selector*/) {
  return detail::kCanFail<Selector, Sale>;
}

TEST_CASE("only checked arithmetic and a user's code can fail") {
  const auto function = label = [](const Sale& sale) { return sale.id; };
  CHECK_FALSE(can_fail(shipped.year() == 2024 && mode.in("A", "B") && !note.like("%a").is_null()));
  CHECK_FALSE(can_fail(id.in({1, 2}) || mode.substr(1).contains("a") || price.between(0.5, id)));
  CHECK_FALSE(can_fail(desc(revenue = -price / id * 0.5)));
  CHECK_FALSE(can_fail((id > 0).then(price, quantity.value_or(0))));
  CHECK(can_fail(id + 1 > 0));
  CHECK(can_fail(id > 0 && (id % 2).is_null()));
  CHECK(can_fail(price * discount));
  CHECK(can_fail(shipped + 1h));
  CHECK(can_fail((id > 0).then(price, Decimal<3>())));
  CHECK(can_fail(quantity.value_or(kMostUnsigned)));
  CHECK(can_fail(id.transform(std::identity())));
  CHECK(can_fail(function == 1));
  using Row = detail::Joined<Sale, std::optional<Customer>>;
  static_assert(!detail::kCanFail<decltype(left(id) < right(id)), Row>);
  static_assert(detail::kCanFail<decltype(right(-id)), Row>);
}

TEST_CASE("a selector's text reads as it was written") {
  CHECK(selector_text(shipped.year() == 2024 && mode.in("MAIL", "SHIP")) ==
        R"(shipped.year() == 2024 && mode.in("MAIL", "SHIP"))");
  CHECK(selector_text(desc(revenue = price * (1 - discount))) == "desc(revenue = price * (1 - discount))");
  CHECK(selector_text(!(a || b) && a - b - (b - c) < 0.5) == "!(a || b) && a - b - (b - c) < 0.5");
  CHECK(selector_text((left(a) > Date(2024, 1, 2) + 0h).then(a + std::chrono::days(3), nullopt)) ==
        "(left(a) > 2024-01-02T00:00:00Z).then(a + 3 days, null)");
  CHECK(selector_text(a.like("x%") || b.in({2, 1}) || c.in(numbers_below(20))) ==
        R"(a.like("x%") || b.in(1, 2) || c.in(<20 values>))");
  CHECK(selector_text(a.transform(b, std::plus())) == "a.transform(b, <function>)");
}

TEST_CASE("selectors have the same identity only if they give the same values") {
  const auto times = [](int factor) { return [factor](int value) { return value * factor; }; };
  const auto identities = [] {
    return Strings{identity_of(a),
                   identity_of(left(a)),
                   identity_of(right(a)),
                   identity_of(left(right(a))),
                   identity_of(-a),
                   identity_of(a - b),
                   identity_of(b - a),
                   identity_of(a + b),
                   identity_of(a + 1),
                   identity_of(a + 2),
                   identity_of(a + 1U),
                   identity_of(a + 1.0),
                   identity_of(a / 0.0),
                   identity_of(a / -0.0),
                   identity_of(a + Money::from_units(1)),
                   identity_of(a + Decimal<3>::from_units(1)),
                   identity_of(a + 1h),
                   identity_of(a + 1min),
                   identity_of(a == b),
                   identity_of(a == "b"),
                   identity_of(a.in("b", "c")),
                   identity_of(a.in("b> <text 1:c")),
                   identity_of(a.like("b")),
                   identity_of(a.like("c")),
                   identity_of(a.year()),
                   identity_of(a.month()),
                   identity_of(a.transform(std::negate())),
                   identity_of(a.transform(std::identity())),
                   identity_of(&Sale::price),
                   identity_of(&Sale::discount)};
  };
  Strings all = identities();
  CHECK(all == identities());
  all.insert(all.end(), {identity_of(a.transform(times(2))), identity_of(a.transform(times(3))),
                         identity_of(a.in({1})), identity_of(a.in({2}))});
  CHECK(std::set(all.begin(), all.end()).size() == all.size());
  CHECK(identity_of(desc(label = a + 1)) == identity_of(a + 1));
}

template <class A, class B>
concept Addable = requires(A first, B second) { first + second; };

TEST_CASE("the operators match only where an operand is a selector") {
  using Field = std::decay_t<decltype(a)>;
  static_assert(Addable<Field, int> && !Addable<std::tuple<Field>, int> && !Addable<decltype(desc(a)), int>);
  static_assert(!std::equality_comparable<Field> && std::is_empty_v<Field>);
  static_assert(std::same_as<decltype(a = b), detail::Named<SluiceName_a, std::decay_t<decltype(b)>>>);
  constexpr auto twice = a * 2;
  CHECK(twice(Values{4}) == 8);
}

TEST_CASE("expressions go wherever a selector does") {
  const auto sales = from(std::vector<Sale>{
      {1, "MAIL", "a", money("10"), money("0.10"), 1, {2024, 1, 5}},
      {2, "SHIP", "b", money("20"), money("0.50"), nullopt, {2024, 2, 5}},
      {2, "MAIL", nullopt, money("40"), money("0"), 3, {2024, 3, 5}},
      {3, "RAIL", "c", money("80"), money("0"), 4, {2024, 4, 5}},
      {4, "MAIL", "d", money("160"), money("0"), 5, {2023, 5, 5}},
  });
  const auto customers = from(std::vector<Customer>{{10, "NZ north"}, {20, "AU east"}, {30, "NZ south"}});
  const auto joined = sales.key(id * 10).left_join(customers.key(id));
  const Config config = GENERATE(Config(), spilling());

  CHECK(csv_lines(joined.filter(shipped.year() == 2024 && mode.in("MAIL", "SHIP") && country != "XX")
                      .key(label = country.substr(0, 2))
                      .aggregate(revenue = agg::sum(price * (1 - discount)), agg::max(mode.substr(1)),
                                 agg::count_distinct(note.value_or("b")))
                      .sort(desc(revenue * 2)),
                  config) == Strings{"label,revenue,_3,_4", "AU,50.0000,HIP,1", "NZ,9.0000,AIL,1"});

  const TempDir dir;
  const auto labels = sales.filter(quantity < 5)
                          .partition(mode = mode.substr(0, 1))
                          .select(label = (price > 10).then("dear", "cheap"), a = note.substr(0, 1));
  static_assert(std::same_as<decltype(decltype(labels)::Record::label), std::string>);
  labels.write(csv(dir.path("out"))).run(config);
  CHECK(read_file(dir.path("out/mode=M/part-r-00000")) == "cheap,a\ndear,\n");
  CHECK(read_file(dir.path("out/mode=R/part-r-00000")) == "dear,c\n");
}

TEST_CASE("a join keeps its key, so a grand total after it needs key()") {
  const auto customers = from(std::vector<Customer>{{1, "NZ"}, {1, "NZ"}, {2, "AU"}});
  const auto joined = customers.key(id).join(customers);
  CHECK(csv_set(joined.aggregate(a = agg::count())) == Strings{"id,a", "1,4", "2,1"});
  CHECK(joined.key().aggregate(a = agg::count()).one().a == 5);
}

}  // namespace
}  // namespace sluice::test
