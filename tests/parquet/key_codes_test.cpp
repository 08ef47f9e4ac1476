// Aggregates that find their groups by dictionary codes. Each is compared with itself on rows from memory.

#include <random>

#include "sales.hpp"
#include "support/temp_dir.hpp"

namespace {

using namespace sluice;

struct Trip {
  int id = 0;
  std::optional<std::string> city;
  int zone = 0;
  std::string driver;
  std::optional<int> tip;
  int day = 0;
  SLUICE_RECORD(id, city, zone, driver, tip, day)
};
SLUICE_FIELDS(id, city, zone, driver, tip, day);

/// A table with a folder for each day, whose many row groups all number their values differently.
struct Trips : test::TempDir {
  Trips() {
    std::mt19937 random(1);
    const auto below = [&](int limit) { return static_cast<int>(random() % static_cast<unsigned>(limit)); };
    for (int number = 0; number < 40'000; ++number) {
      // New cities keep coming, and the last days have too many drivers for codes, and no tips.
      const int town = below(3 + number / 700);
      const bool is_late = number >= 24'000;
      rows.push_back({.id = number,
                      .city = town == 0 ? std::nullopt : std::optional(std::string(town % 30, 'c')),
                      .zone = below(7) - 3,
                      .driver = std::to_string(below(is_late ? 1'000'000 : 200)),
                      .tip = is_late || below(2) == 0 ? std::nullopt : std::optional(below(5)),
                      .day = number / 8000});
    }
    from(rows).partition(day).write(parquet(path("trips"))).run({.internals = {.split_bytes = 64 * 1024}});
  }

  template <class Totals>
  void check(const Totals& totals_of) const {
    auto expected = totals_of(Dataset<Trip>(from(rows))).collect();
    std::ranges::sort(expected);
    REQUIRE(expected.size() > 1);
    const auto totals = totals_of(Dataset<Trip>(read(parquet<Trip>(path("trips")))));
    // With little memory the table's states move, and it overflows.
    for (const Config& config :
         {Config{.threads = 1}, Config{.threads = 3, .internals = {.split_bytes = 9000}},
          Config{.threads = 2, .internals = {.operator_bytes = 16 * 1024}}}) {
      auto found = totals.collect(config);
      std::ranges::sort(found);
      CHECK((found == expected));
    }
  }

  std::vector<Trip> rows;
};

}  // namespace

TEST_CASE_METHOD(Trips, "parquet: keys with codes give the groups that their values do") {
  check([](auto trips) { return trips.key(city).aggregate(agg::sum(id)); });
  check([](auto trips) { return trips.key(driver).aggregate(agg::sum(id)); });
  check([](auto trips) { return trips.key(tip, city, day).aggregate(agg::sum(id)); });
  // The key is computed, and one of its columns is an argument too.
  check([](auto trips) { return trips.key(zone * zone, tip).aggregate(agg::sum(zone)); });
}

TEST_CASE_METHOD(Trips, "parquet: a distinct count of a column with codes is that of its values") {
  const auto cities = read(parquet<Trip>(path("trips"))).aggregate(agg::count_distinct(city));
  CHECK(get<0>(cities.one({.threads = 3})) == 30);
}

TEST_CASE_METHOD(Trips, "parquet: codes follow the rows that a filter keeps") {
  check([](auto trips) { return trips.filter(zone > 0).key(city).aggregate(agg::sum(id)); });
  check([](auto trips) { return trips.filter(city > "cc").key(city).aggregate(agg::sum(id)); });
  check([](auto trips) { return trips.filter(id % 500 == 0).key(city).aggregate(agg::sum(id)); });
}
