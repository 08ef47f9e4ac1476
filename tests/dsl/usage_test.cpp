// The many ways in which C++ lets a user say the same thing, and names that users want for themselves.

#include <set>

#include <range/v3/view/cartesian_product.hpp>
#include <range/v3/view/enumerate.hpp>
#include <range/v3/view/iota.hpp>

#include "dsl/support.hpp"

namespace {
using namespace sluice;
using test::csv_lines;
using test::csv_set;
using test::Strings;

// With the using-directive above, none of these could be used if the library had the same name.
struct Group {
  int id = 0;
  std::string name;
  std::optional<bool> active;
  SLUICE_RECORD(id, name, active)
};
struct Totals {
  std::string name;
  int total = 0;
  SLUICE_RECORD(name, total)
};
struct Joined {
  std::string name, name_right;
  SLUICE_RECORD(name, name_right)
};
template <class Time>
struct Stream {
  int id = 0;
  Time date;
  SLUICE_RECORD(id, date)
};

/// It has more fields than the list that it inherits.
struct Graded : Group {
  int total = 0;
  template <class Archive>
  void serialize(Archive& archive) {
    archive(cereal::base_class<Group>(this), CEREAL_NVP(total));
  }
};

SLUICE_FIELDS(id, name, active, total, date, key, value);

auto groups() { return from(std::vector<Group>{{2, "b", true}, {1, "b", false}, {3, "a", {}}}); }

Generator<std::string> halves(std::string_view text) {
  co_yield text.substr(0, text.size() / 2);
  co_yield text.substr(text.size() / 2);
}

TEST_CASE("a selector may return std::tie") {
  const auto tied = [](const Group& group) { return std::tie(group.name, group.id); };
  CHECK(groups().sort(tied).map(id).collect() == std::vector{3, 1, 2});
  CHECK(groups().key(tied).semi_join(groups().limit(1)).map(tied).one() == std::tuple("b", 2));
}

TEST_CASE("filter drops an optional that is null or false") {
  CHECK(groups().filter(active).map(id).collect() == std::vector{2});
}

TEST_CASE("sort_within may come before the key") {
  const auto first_id = [](const std::string& /*name*/, auto rows) { return rows.front().id; };
  CHECK(groups().sort_within(id).key(name).map_groups(first_id).sort().collect() == std::vector{1, 3});
}

TEST_CASE("the functions of fold may return the state, and merge may take the other by rvalue") {
  const auto add = [](std::int64_t sum, const Group& group) { return sum + group.id; };
  const auto insert = [](std::set<int>& ids, const Group& group) { ids.insert(group.id); };
  const auto merge = [](std::set<int>& ids, std::set<int>&& others) { ids.merge(others); };
  const auto row = groups()
                       .aggregate(total = agg::fold(0, add, std::plus<>()),
                                  value = agg::fold(std::set<int>(), insert, merge))
                       .one(test::spilling());
  CHECK(row.total == 6);
  CHECK(row.value == std::set{1, 2, 3});
}

TEST_CASE("as finds fields that only a run can name, and reports those that it misses") {
  const auto pairs = groups().key(key = id).join(groups()).sort(id).limit(1);
  CHECK(csv_lines(pairs).front() == "id,name,active,name_right,active_right");
  CHECK(pairs.as<Joined>().one().name_right == "b");
  CHECK(from(std::vector<Graded>{{{1, "a", {}}, 7}}).as<Totals>().one().total == 7);
  CHECK_THROWS_WITH(groups().as<Graded>(), test::ContainsSubstring("no field total"));
}

TEST_CASE("a Date joins a Timestamp as its first moment") {
  const auto events = from(std::vector<Stream<Timestamp>>{{1, {2024, 3, 2, 9}}, {1, {2024, 3, 5, 9}}});
  const auto rates = from(std::vector<Stream<Date>>{{1, {2024, 3, 2}}});
  CHECK(csv_set(events.key(id).asof_join(rates, date, date, std::chrono::days(1))) ==
        Strings{"id,date,date_right", "1,2024-03-02T09:00:00Z,2024-03-02", "1,2024-03-05T09:00:00Z,"});
}

TEST_CASE("a generator yields anything that its type can be made from") {
  CHECK(from({"abcd"}).flat_map(halves).collect() == Strings{"ab", "cd"});
}

TEST_CASE("range-v3 views of pairs and tuples give records") {
  const Strings letters{"x", "y"};
  CHECK(csv_lines(from(ranges::views::enumerate(letters))) == Strings{"_1,_2", "0,x", "1,y"});
  CHECK(csv_lines(from(ranges::views::cartesian_product(letters, ranges::views::iota(0, 2)))) ==
        Strings{"_1,_2", "x,0", "x,1", "y,0", "y,1"});
}

TEST_CASE("a range-v3 view that is no standard range is a source and a result of flat_map") {
  const auto below = [](std::int64_t end) { return ranges::views::iota(std::int64_t{0}, end); };
  CHECK(from(below(4)).flat_map(below).collect() == std::vector<std::int64_t>{0, 0, 1, 0, 1, 2});
  const auto total_of = from(below(5000)).aggregate(total = agg::sum(std::identity{}));
  CHECK(total_of.one(test::spilling()).total == 4999 * 2500);
  const auto endless = from(ranges::views::iota(std::int64_t{7})).limit(2);
  CHECK(endless.count() == 2);
  CHECK(endless.collect() == std::vector<std::int64_t>{7, 8});
}

TEST_CASE("a step takes more than eight selectors") {
  CHECK(groups().sort(name, name, name, name, name, name, name, name, id).map(id).collect() ==
        std::vector{3, 1, 2});
}

}  // namespace
