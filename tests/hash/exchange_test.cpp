// The hash exchange on inputs that are large enough to fill its tables and its runs. The random pipelines
// try it on small ones.

#include <map>
#include <numeric>
#include <set>
#include <unordered_map>

#include <sluice/sluice.hpp>

#include "support/catch.hpp"
#include "support/temp_dir.hpp"

namespace {

using namespace sluice;
using namespace sluice::detail;

struct Measure {
  int high = 0;
  std::uint16_t low = 0;
  SLUICE_RECORD(high, low)
};
SLUICE_FIELDS(high, low);

auto numbers_below(std::int64_t count) { return from(std::views::iota(std::int64_t{0}, count)); }

/// Spreads the rows over so many keys, but gives key 0 one row in `hot_every` too.
struct Scatter {
  std::int64_t operator()(std::int64_t row) const {
    return row % hot_every == 0 ? 0 : static_cast<std::int64_t>(hash_words(row, 0) % keys);
  }

  std::int64_t keys;
  std::int64_t hot_every = INT64_MAX;
};

/// With ample memory; with runs on disk; and with too little for the partition of a hot key.
std::vector<Config> memories() {
  return {{.threads = 3},
          {.threads = 2, .internals = {.operator_bytes = 512 * kKiB}},
          {.threads = 1, .internals = {.operator_bytes = 32 * kKiB}}};
}

}  // namespace

TEST_CASE("Sums, medians and distinct counts of many keys are right, with a hot key or none") {
  constexpr std::int64_t rows = 100'000;
  const Scatter key_of{40'000, GENERATE(INT64_MAX, 4)};
  const Scatter value_of{5000};
  std::map<std::int64_t, std::vector<std::int64_t>> groups;
  for (std::int64_t row = 0; row < rows; ++row) groups[key_of(row)].push_back(value_of(row));
  std::map<std::int64_t, std::tuple<std::int64_t, double, std::int64_t>> expected;
  for (auto& [key, values] : groups) {
    std::ranges::sort(values);
    expected[key] = {std::accumulate(values.begin(), values.end(), std::int64_t{0}),
                     static_cast<double>(values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2,
                     std::ssize(std::set(values.begin(), values.end()))};
  }
  const auto results = numbers_below(rows).key(key_of).aggregate(agg::sum(value_of), agg::median(value_of),
                                                                 agg::count_distinct(value_of));
  for (const Config& config : memories()) {
    CAPTURE(key_of.hot_every, config.threads);
    const auto found = results.collect(config);
    CHECK(found.size() == expected.size());
    CHECK(std::ranges::all_of(found, [&](const auto& row) {
      return expected.at(get<0>(row)) == std::tuple(get<1>(row), get<2>(row), get<3>(row));
    }));
  }
}

TEST_CASE("Quantiles of narrow and wide values with nulls are right, as their keys repeat or do not") {
  constexpr std::int64_t rows = 150'000;
  // The keys are few, then all new, and then few again. Every fifth is too long for its slot.
  const auto key_of = [](std::int64_t row) {
    const std::int64_t number = row / 50'000 == 1 ? row : Scatter{700}(row);
    return std::to_string(number) + (number % 5 == 0 ? " has a long name" : "");
  };
  const auto narrow = [](std::int64_t row) {
    return row % 7 == 0 ? std::nullopt : std::optional(static_cast<int>(Scatter{9000}(row + 1)) - 4500);
  };
  const auto wide = [&](std::int64_t row) {
    return narrow(row) ? std::optional(*narrow(row) / 8.0) : std::nullopt;
  };
  std::map<std::string, std::vector<int>> groups;
  for (std::int64_t row = 0; row < rows; ++row) {
    std::vector<int>& values = groups[key_of(row)];
    if (const auto value = narrow(row)) values.push_back(*value);
  }
  std::map<std::string, std::pair<std::optional<double>, std::optional<double>>> expected;
  for (auto& [key, values] : groups) {
    std::ranges::sort(values);
    auto& [middle, greatest] = expected[key];
    if (values.empty()) continue;
    middle = (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2.0;
    greatest = values.back() / 8.0;
  }
  const auto results = numbers_below(rows).key(key_of).aggregate(agg::median(narrow), agg::quantile(wide, 1));
  for (const Config& config : memories()) {
    CAPTURE(config.threads);
    const auto found = results.collect(config);
    CHECK(found.size() == expected.size());
    CHECK(std::ranges::all_of(found, [&](const auto& row) {
      return expected.at(get<0>(row)) == std::pair(get<1>(row), get<2>(row));
    }));
  }
}

TEST_CASE("A median sends many of a key's values in one entry") {
  const test::TempDir dir;
  const auto medians = numbers_below(200'000).key(Scatter{1000}).aggregate(agg::median(std::identity()));
  CHECK(medians.write(csv(dir.path("out"))).run({.threads = 1}).rows_shuffled < 20'000);
}

TEST_CASE("A shuffled join of many keys keeps the logical order, with a hot key or none") {
  constexpr std::int64_t lefts = 30'000;
  constexpr std::int64_t rights = 40'000;
  const Scatter left_key{60'000};
  const Scatter right_key{50'000, GENERATE(INT64_MAX, 3)};
  std::multimap<std::int64_t, std::int64_t> table;
  for (std::int64_t row = 0; row < rights; ++row) table.emplace(right_key(row), row);
  std::vector<std::int64_t> expected;
  for (std::int64_t row = 0; row < lefts; ++row) {
    const auto [first, last] = table.equal_range(left_key(row));
    if (first == last) expected.push_back(row * rights - 1);
    for (auto match = first; match != last; ++match) expected.push_back(row * rights + match->second);
  }
  const auto pairs = numbers_below(lefts)
                         .key(left_key)
                         .left_join(numbers_below(rights).key(right_key), Join::shuffle)
                         .map([](const auto& row) { return row.left * rights + row.right.value_or(-1); });
  for (const Config& config : memories()) {
    CAPTURE(right_key.hot_every, config.threads);
    CHECK((pairs.limit(INT64_MAX).collect(config) == expected));
  }
}

TEST_CASE("An aggregate is right as its keys change from one kind of crowd to another") {
  constexpr std::int64_t stretch = 150'000;
  // The keys are skewed, then clustered, then all new, and then few. Every fifth is too long for its slot.
  const auto key_of = [](std::int64_t row) {
    const std::uint64_t random = hash_words(row, 1);
    const auto place = static_cast<std::uint64_t>(row);
    const std::array numbers{random % 100'000 >> random / 100'000 % 16, place / 4 + random % 8,
                             1'000'000 + place, random % 50};
    const std::uint64_t number = numbers[row / stretch];
    return std::to_string(number * 7919 % 10'000'019) + (number % 5 == 0 ? " has a long name" : "");
  };
  std::unordered_map<std::string, std::int64_t> expected;
  for (std::int64_t row = 0; row < 4 * stretch; ++row) expected[key_of(row)] += row;
  const auto sums = numbers_below(4 * stretch).key(key_of).aggregate(agg::sum(std::identity()));
  for (const auto& [threads, bytes] : {std::pair(1U, 64 * kKiB), {3U, 256 * kKiB}, {2U, kMiB}}) {
    CAPTURE(threads, bytes);
    const auto found = sums.collect({.threads = threads, .internals = {.operator_bytes = bytes}});
    CHECK(found.size() == expected.size());
    CHECK(
        std::ranges::all_of(found, [&](const auto& row) { return expected.at(get<0>(row)) == get<1>(row); }));
  }
}

/// What an aggregate of a million rows sends to its exchange.
template <class Key>
std::uint64_t rows_shuffled_by(Key key_of) {
  const test::TempDir dir;
  const auto counts = numbers_below(1'000'000).key(key_of).aggregate(agg::count());
  return counts.write(csv(dir.path("out"))).run({.threads = 1}).rows_shuffled;
}

TEST_CASE("An aggregate combines keys that share a long prefix, and keys that come round in a cycle") {
  const auto url = [](std::int64_t row) {
    return std::string(70, 'w') + std::to_string(Scatter{20'000}(row));
  };
  CHECK(rows_shuffled_by(url) < 100'000);
  CHECK(rows_shuffled_by([](std::int64_t row) { return row % 50'000; }) < 500'000);
}

TEST_CASE("The medians of few keys in their order are shared among tasks") {
  const test::TempDir dir;
  std::vector<Measure> rows(400'000);
  for (int i = 0; i < 400'000; ++i) rows[i] = {i, static_cast<std::uint16_t>(i % 100)};
  const auto medians = from(rows).key(low).aggregate(high = agg::median(high)).sort(low);
  CHECK(medians.write(csv(dir.path("out"))).run({.threads = 2}).stages.at(1).tasks > 1);
}

TEST_CASE("An aggregate with no key is right in a table that has room for hardly more than its state") {
  const auto sum = numbers_below(5000).aggregate(agg::sum(std::identity()));
  for (const std::size_t bytes : {256U, 1024U, 8192U})
    CHECK(get<0>(sum.one({.threads = 2, .internals = {.operator_bytes = bytes}})) == 4999 * 2500);
}

TEST_CASE("An aggregate with no key sums columns with constants added, and counts distinct values") {
  std::vector<Measure> rows(1000);
  for (int i = 0; i < 1000; ++i) rows[i] = {INT32_MAX - i, static_cast<std::uint16_t>(i % 300)};
  constexpr std::int64_t highs = 1000 * std::int64_t{INT32_MAX} - 999 * 500;
  constexpr std::int64_t lows = 3 * 299 * 150 + 99 * 50;
  const auto measures = from(rows);
  const auto [more, less, other, mean] =
      measures.aggregate(agg::sum(high + 5), agg::sum(high - INT32_MIN), agg::sum(low - 1), agg::mean(low))
          .one();
  CHECK(more == highs + 5000);
  CHECK(less == highs - 1000 * std::int64_t{INT32_MIN});
  CHECK(other == lows - 1000);
  CHECK(mean == lows / 1000.0);
  for (const Config& config : memories())
    CHECK(get<0>(measures.aggregate(agg::count_distinct(low)).one(config)) == 300);
}
