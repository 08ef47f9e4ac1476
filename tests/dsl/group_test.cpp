// Keys, aggregators and groups, at their edges and when they spill.

#include <sys/resource.h>

#include <cmath>
#include <limits>
#include <map>

#include <range/v3/numeric/accumulate.hpp>
#include <range/v3/view/take.hpp>

#include "dsl/support.hpp"

namespace sluice::test {
namespace {

struct Sale {
  std::string shop;
  std::optional<int> units;
  Decimal<2> price;
  Date day;
  SLUICE_RECORD(shop, units, price, day)
};

struct Bag {
  int id = 0;
  std::map<std::string, int> counts;
  std::vector<int> list;
  std::optional<std::string> note;
  SLUICE_RECORD(id, counts, list, note)
  friend bool operator==(const Bag&, const Bag&) = default;
};

SLUICE_FIELDS(shop, units, price, day, id, count, total, first, second);

constexpr std::identity itself;

auto sales() {
  return from(std::vector<Sale>{{"b", {}, Decimal<2>::parse("0.10"), {2024, 3, 1}},
                                {"a", {}, Decimal<2>::parse("1.25"), {2024, 1, 5}},
                                {"a", 4, Decimal<2>::parse("0.10"), {2023, 12, 31}},
                                {"a", 1, Decimal<2>::parse("0.15"), {2024, 2, 29}},
                                {"a", {}, 0, {2024, 1, 1}}});
}

template <class T>
auto sum_of(std::vector<T> values, const Config& config) {
  return from(std::move(values)).aggregate(total = agg::sum(itself)).one(config).total;
}

/// Lowers the process's limit on open files while it lives.
class FewDescriptors {
 public:
  explicit FewDescriptors(rlim_t most) {
    REQUIRE(::getrlimit(RLIMIT_NOFILE, &before_) == 0);
    const rlimit lowered{most, before_.rlim_max};
    REQUIRE(::setrlimit(RLIMIT_NOFILE, &lowered) == 0);
  }
  FewDescriptors(const FewDescriptors&) = delete;
  FewDescriptors& operator=(const FewDescriptors&) = delete;
  ~FewDescriptors() { ::setrlimit(RLIMIT_NOFILE, &before_); }

 private:
  rlimit before_{};
};

}  // namespace

TEST_CASE("both zeros are one key, and all NaNs one that is above every number") {
  const Config config = GENERATE(each_config());
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const auto groups = from(std::vector{nan, -0.0, 0.0, -nan, infinity, 1.5})
                          .key(id = itself)
                          .aggregate(count = agg::count())
                          .sort(id)
                          .collect(config);
  REQUIRE(groups.size() == 4);
  CHECK((groups[0].id == 0 && !std::signbit(groups[0].id) && groups[0].count == 2));
  CHECK((groups[1].id == 1.5 && groups[1].count == 1));
  CHECK(groups[2].id == infinity);
  CHECK((std::isnan(groups[3].id) && groups[3].count == 2));
}

TEST_CASE("the parts of a key do not run together, and strings order by their bytes") {
  using namespace std::string_literals;
  using Pair = std::pair<std::string, std::string>;
  const Config config = GENERATE(each_config());
  const std::vector<Pair> pairs{{"ab", "c"},  {"a", "bc"},   {"a\0"s, "b"}, {"a", "\0b"s}, {"a\0\0"s, ""},
                                {"a\1", "b"}, {"a\xff", ""}, {"", "a"},     {"a", ""},     {"B", ""}};
  const auto keyed = from(pairs).key(first, second);
  CHECK(keyed.aggregate(agg::count()).count(config) == 10);
  CHECK(keyed.join(keyed).count(config) == 10);
  CHECK(keyed.sort().collect(config) == sorted(pairs));
  std::vector<Pair> falling = keyed.sort(desc(first), desc(second)).collect(config);
  std::ranges::reverse(falling);
  CHECK(falling == sorted(pairs));
}

TEST_CASE("an integer sum has 64 bits, and fails only if its total overflows") {
  const Config config = GENERATE(each_config());
  constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
  CHECK(sum_of<int>({2000000000, 2000000000}, config) == 4000000000);
  CHECK(sum_of<std::int64_t>({most, most, -most}, config) == most);
  CHECK_THROWS_AS(sum_of<std::int64_t>({most, 1}, config), Error);
  CHECK_THROWS_WITH(sum_of<std::int64_t>({-most, -2}, config), ContainsSubstring("overflow"));
}

TEST_CASE("a floating-point sum does not depend on the order") {
  const Config config = GENERATE(each_config());
  std::vector values{-1e16, 1.0, 1e16};
  do {
    CHECK(sum_of(values, config) == 1.0);
  } while (std::ranges::next_permutation(values).found);
}

TEST_CASE("aggregators skip nulls; over no values count is 0 and the others are null") {
  const Config config = GENERATE(each_config());
  const auto summarize = [&](const auto& rows) {
    return csv_set(rows.aggregate(count = agg::count(), agg::count(units), agg::count_distinct(units),
                                  agg::sum(units), agg::min(units), agg::max(units), agg::mean(units),
                                  agg::first(units), agg::last(units)),
                   config);
  };
  const Strings by_shop = summarize(sales().key(shop));
  CHECK(Strings(by_shop.begin() + 1, by_shop.end()) == Strings{"a,4,2,2,5,1,4,2.5,4,1", "b,1,0,0,,,,,,"});
  CHECK(summarize(sales().limit(0)).at(1) == "0,0,0,,,,,,");
  CHECK(sales().limit(0).key(shop).aggregate(agg::count()).count(config) == 0);
}

TEST_CASE("a keyed aggregate's result is optional only where its input is") {
  const auto rows = sales()
                        .key(shop)
                        .aggregate(units = agg::sum(units), total = agg::sum(price), price = agg::mean(price),
                                   day = agg::min(day))
                        .sort(shop)
                        .collect();
  STATIC_REQUIRE(std::is_same_v<decltype(rows[0].units), std::optional<std::int64_t>>);
  STATIC_REQUIRE(std::is_same_v<decltype(rows[0].total), Decimal<2>>);
  STATIC_REQUIRE(std::is_same_v<decltype(rows[0].price), double>);
  REQUIRE(rows.size() == 2);
  CHECK(rows[0].total == Decimal<2>::parse("1.50"));
  CHECK(rows[0].price == 0.375);
  CHECK(rows[0].day == Date{2023, 12, 31});
}

TEST_CASE("nulls sort last in both directions") {
  const Config config = GENERATE(each_config());
  CHECK(csv_lines(sales().sort(units).select(units, shop), config) ==
        Strings{"units,shop", "1,a", "4,a", ",b", ",a", ",a"});
  CHECK(csv_lines(sales().sort(desc(units)).select(units, shop), config) ==
        Strings{"units,shop", "4,a", "1,a", ",b", ",a", ",a"});
}

TEST_CASE("expect_unique names the key that repeats") {
  const Config config = GENERATE(each_config());
  const auto check = [&](Strings names) {
    return from(std::move(names)).key(itself).expect_unique().count(config);
  };
  CHECK(check({"Oslo", "Rome"}) == 2);
  CHECK_THROWS_WITH(check({"Oslo", "Rome", "Bern", "Rome"}), ContainsSubstring("Rome"));
}

TEST_CASE("a group is a range that range-v3 and std views accept") {
  const Config config = GENERATE(each_config());
  const auto keyed = from(numbers_below(3000)).key([](int number) { return number % 3; });
  const auto first_three = [](int /*key*/, auto&& rows) {
    return ranges::accumulate(rows | ranges::views::take(3), 0);
  };
  const auto evens = [](int /*key*/, auto&& rows) {
    return static_cast<int>(
        std::ranges::distance(rows | std::views::filter([](int n) { return n % 2 == 0; })));
  };
  const auto unread = [](int key, auto&& /*rows*/) { return key; };
  CHECK(sorted(keyed.map_groups(first_three).collect(config)) == std::vector{9, 12, 15});
  CHECK(keyed.map_groups(evens).collect(config) == std::vector{500, 500, 500});
  CHECK(sorted(keyed.map_groups(unread).collect(config)) == std::vector{0, 1, 2});
}

TEST_CASE("keys that all collide stay apart under a tiny budget") {
  const TempDir dir;
  Config config = spilling();
  config.internals.constant_hash = true;
  config.internals.split_bytes = 0;
  const Report report = from(std::views::iota(0, 700000))
                            .key([](int i) { return i % 1000; }, [](int i) { return i % 7; })
                            .aggregate(count = agg::count())
                            .key(count)
                            .aggregate(total = agg::count())
                            .write(csv(dir.path("out")))
                            .run(config);
  CHECK(read_parts(dir.path("out")) == "100,7000\n");
  CHECK(report.bytes_spilled > 0);
}

TEST_CASE("a spilled record with containers carries nothing over from the one before") {
  std::vector<Bag> bags;
  for (int i = 0; i < 3000; i += 3) {
    bags.push_back({i, {{"a", 1}}, {1, 2, 3}, "note"});
    bags.push_back({i + 1, {}, {}, {}});
    bags.push_back({i + 2, {{"b", 2}}, {4}, ""});
  }
  const TempDir dir;
  const auto rows = from(bags).key(id);
  CHECK(rows.sort().write(binary(dir.path("out"))).run(spilling()).bytes_spilled > 0);
  CHECK(read(binary<Bag>(dir.path("out"))).collect() == bags);
  CHECK(rows.cache().collect(spilling()) == bags);
  for (const Join join : {Join::shuffle, Join::broadcast}) {
    CHECK(rows.join(rows, join).sort().map([](const auto& row) { return row.right; }).collect(spilling()) ==
          bags);
  }
}

TEST_CASE("hundreds of runs merge in several passes with few file descriptors") {
  const TempDir dir;
  constexpr int count = 100000;
  const auto scattered = from(std::views::iota(0, count)).map([](int i) { return i * 7919 % count; });
  const Config config{.threads = 8, .internals = {.operator_bytes = 2048}};
  const Report report = [&] {
    const FewDescriptors limit(64);
    return scattered.sort().write(csv(dir.path("out"))).run(config);
  }();
  CHECK(report.bytes_spilled > 500 * config.internals.operator_bytes / 2);
  CHECK(std::ranges::max(report.stages, {}, &StageReport::merge_passes).merge_passes > 0);
  CHECK((read(csv<int>(dir.path("out"))).collect() == numbers_below(count)));
}

}  // namespace sluice::test
