// Joins: nulls, repeated keys, mixed key types, and how a joined row is selected from and written.

#include "dsl/support.hpp"

namespace sluice::test {
namespace {

template <class Key>
struct Named {
  Key k{};
  std::string name;
  SLUICE_RECORD(k, name)
};

template <class Key>
auto named(std::vector<Named<Key>> rows) {
  return from(std::move(rows));
}

struct Reading {
  int k;
  int at;
  int level;
  SLUICE_RECORD(k, at, level)
};

struct Place {
  int code;
  std::string city;
  SLUICE_RECORD(code, city)
};

SLUICE_FIELDS(k, name, at, level, code, city, other);

using MaybeInt = std::optional<int>;

}  // namespace

TEST_CASE("a null key matches nothing, and forms one group") {
  const Config config = GENERATE(each_config());
  const auto a = named<MaybeInt>({{1, "a"}, {{}, "b"}, {{}, "c"}}).key(k);
  const auto b = named<MaybeInt>({{1, "x"}, {{}, "y"}});
  CHECK(csv_set(a.join(b), config) == Strings{"k,name,name_right", "1,a,x"});
  CHECK(csv_set(a.left_join(b), config) == Strings{"k,name,name_right", ",b,", ",c,", "1,a,x"});
  CHECK(csv_set(a.right_join(b), config) == Strings{"k,name,name_right", ",,y", "1,a,x"});
  CHECK(csv_set(a.full_join(b), config) == Strings{"k,name,name_right", ",,y", ",b,", ",c,", "1,a,x"});
  CHECK(csv_set(a.semi_join(b), config) == Strings{"k,name", "1,a"});
  CHECK(csv_set(a.anti_join(b), config) == Strings{"k,name", ",b", ",c"});
  CHECK(csv_set(a.aggregate(other = agg::count()), config) == Strings{"k,other", ",2", "1,1"});
}

TEST_CASE("two rows of a key on each side give four, and both clashing names are written") {
  const Config config = GENERATE(each_config());
  const auto joined = named<int>({{7, "a"}, {7, "b"}}).key(k).join(named<int>({{7, "x"}, {7, "y"}}));
  CHECK(csv_lines(joined.sort(), config) == Strings{"k,name,name_right", "7,a,x", "7,a,y", "7,b,x", "7,b,y"});
}

TEST_CASE("keys match by value, whatever their width, sign or optionality") {
  const Config config = GENERATE(each_config());
  const auto narrow = named<int>({{-1, "minus"}, {5, "five"}, {0, "zero"}}).key(k);
  const auto wide = named<long>({{-1, "x"}, {5, "y"}, {1L << 32, "wraps to 0"}});
  const auto nullable = named<MaybeInt>({{-1, "x"}, {5, "y"}, {{}, "null"}});
  const auto positive = named<std::uint64_t>({{~std::uint64_t{0}, "wraps to -1"}, {5, "y"}});
  const Strings both{"k,name,name_right", "-1,minus,x", "5,five,y"};
  CHECK(csv_set(narrow.join(wide), config) == both);
  CHECK(csv_set(narrow.join(nullable), config) == both);
  CHECK(csv_set(narrow.join(positive), config) == Strings{"k,name,name_right", "5,five,y"});
  CHECK(csv_lines(narrow.full_join(wide).sort().select(k), config) ==
        Strings{"k", "-1", "0", "5", "4294967296"});
}

TEST_CASE("an as-of join takes the last right row at or before the left's time") {
  const Config config = GENERATE(each_config());
  const auto asked = from(std::vector<Reading>{{1, 5, 0}, {1, 1, 0}, {1, 9, 0}, {2, 9, 0}}).key(k);
  const auto known = from(std::vector<Reading>{{1, 9, 30}, {1, 2, 10}, {1, 4, 20}});
  const auto levels = [&](const auto& joined) {
    return csv_set(joined.select(k, left(at), right(level)), config);
  };
  CHECK(levels(asked.asof_join(known, at, at)) == Strings{"k,at,level", "1,1,", "1,5,20", "1,9,30", "2,9,"});
  CHECK(levels(asked.asof_join(known, at, at, 1)) ==
        Strings{"k,at,level", "1,1,", "1,5,20", "1,9,30", "2,9,"});
  CHECK(levels(asked.asof_join(known, at, at, 0)) == Strings{"k,at,level", "1,1,", "1,5,", "1,9,30", "2,9,"});
}

TEST_CASE("fewer rows than threads join with themselves") {
  const int count = GENERATE(0, 1, 3);
  const Join strategy = GENERATE(Join::automatic, Join::broadcast, Join::shuffle);
  const auto parity = [](int number) { return number % 2; };
  const auto rows = from(numbers_below(count)).key(parity);
  std::vector<int> expected;
  for (int a = 0; a < count; ++a) {
    for (int b = a % 2; b < count; b += 2) expected.push_back(a * 10 + b);
  }
  const auto pairs = rows.join(rows, strategy).map([](const auto& row) { return row.left * 10 + row.right; });
  CHECK(sorted(pairs.collect({.threads = 8})) == expected);
}

TEST_CASE("a named selector looks through nested joins, and is optional on an outer side") {
  const Config config = GENERATE(each_config());
  const auto readings = from(std::vector<Reading>{{1, 10, 100}, {2, 20, 200}, {3, 10, 300}});
  const auto places = from(std::vector<Place>{{10, "Oslo"}});
  const auto joined =
      readings.key(k).join(named<int>({{1, "a"}, {2, "b"}})).key(at).left_join(places.key(code));
  CHECK(csv_set(joined, config) ==
        Strings{"k,at,level,name,code,city", "1,10,100,a,10,Oslo", "2,20,200,b,,"});

  const auto rows = joined.sort(desc(level)).select(k, name, city).collect(config);
  STATIC_REQUIRE(std::is_same_v<decltype(rows[0].name), std::string>);
  STATIC_REQUIRE(std::is_same_v<decltype(rows[0].city), std::optional<std::string>>);
  REQUIRE(rows.size() == 2);
  CHECK((rows[0].name == "b" && !rows[0].city));
  CHECK((rows[1].name == "a" && rows[1].city == "Oslo"));
}

TEST_CASE("left and right pick a side and keep the name; a full join's key comes from either") {
  const auto joined = named<int>({{1, "a"}, {2, "b"}}).key(k).full_join(named<int>({{2, "x"}, {3, "y"}}));
  CHECK(csv_set(joined.select(k, left(name), other = right(name))) ==
        Strings{"k,name,other", "1,a,", "2,b,x", "3,,y"});
  CHECK(csv_set(joined) == Strings{"k,name,name_right", "1,a,", "2,b,x", "3,,y"});
}

TEST_CASE("a join after partition sees the whole right side and keeps the left's part") {
  const Config config = GENERATE(each_config());
  const TempDir dir;
  const auto parted = named<int>({{1, "a"}, {1, "b"}, {2, "b"}}).partition(name).key(k);
  parted.join(from(std::vector<Place>{{1, "Oslo"}, {2, "Rome"}}).key(code))
      .sort()
      .select(city)
      .write(csv(dir.path("out")))
      .run(config);
  CHECK(read_parts(dir.path("out/name=a")) == "Oslo\n");
  CHECK(read_parts(dir.path("out/name=b")) == "Oslo\nRome\n");
}

}  // namespace sluice::test
