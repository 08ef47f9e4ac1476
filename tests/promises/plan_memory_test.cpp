// The budget under large states, many parts, many steps and large records in files.

#include "promises/peak_memory.hpp"
#include "support/tree.hpp"

namespace {

using namespace sluice;
using namespace sluice::test;
using Catch::Matchers::ContainsSubstring;

SLUICE_FIELDS(state);

using Bodies = std::vector<std::string>;

auto bodies_by_bucket(const Dataset<Wide>& rows) {
  const auto add = [](Bodies& all, const Wide& row) { all.push_back(row.body); };
  const auto merge = [](Bodies& all, const Bodies& more) { all.insert(all.end(), more.begin(), more.end()); };
  return rows.key(bucket).aggregate(state = agg::fold(Bodies(), add, merge));
}

/// Counts each bucket's rows in the first cell of a state that is large from the start.
template <class State>
bool counts_in(const State& initial, const Load& load) {
  const auto add = [](State& cells, const Wide& /*row*/) { ++cells[0]; };
  const auto merge = [](State& cells, const State& more) { cells[0] += more[0]; };
  const auto counts = [&](const auto& keyed) {
    return keyed.aggregate(state = agg::fold(initial, add, merge))
               .filter([&](const auto& row) { return row.state[0] == load.rows / load.buckets; })
               .count(load.config()) == load.buckets;
  };
  // Sorted rows are folded without a table.
  return counts(load.wide().key(bucket)) && counts(load.wide().key(bucket).sort());
}

template <class Sink, class Source>
bool round_trips(const Load& load, const Sink& sink, const Source& source) {
  load.wide().sort(serial).write(sink).run(load.config());
  return load.intact(read(source).sort(bucket)) == load.rows;
}

const std::vector<std::string> kStates = add_workloads({
    {"growing states",
     [](const Load& load) {
       const auto whole = [&](const auto& row) { return std::ssize(row.state) == load.rows / load.buckets; };
       return bodies_by_bucket(load.wide()).filter(whole).count(load.config()) == load.buckets;
     }},
    {"growing states, then a sort",
     [](const Load& load) {
       const auto unpack = [](const auto& row, auto& emit) {
         for (const std::string& text : row.state) emit(Wide{row.bucket, 0, text});
       };
       return load.intact(bodies_by_bucket(load.wide()).flat_map<Wide>(unpack).sort(bucket)) == load.rows;
     }},
    {"states that outgrow their rows",
     [](const Load& load) {
       const auto add = [](std::string& text, const Wide& /*row*/) { text.append(512 * kKiB, 'x'); };
       const auto merge = [](std::string& text, const std::string& more) { text += more; };
       const auto states = load.wide().key(bucket).aggregate(agg::fold(std::string(), add, merge));
       return states.count(load.config()) == load.buckets;
     }},
    {"long lists",
     [](const Load& load) {
       const auto whole = [&](const auto& row) { return std::ssize(row.state) == load.rows / load.buckets; };
       return load.wide()
                  .key(bucket)
                  .aggregate(state = agg::list(serial))
                  .filter(whole)
                  .count(load.config()) == load.buckets;
     }},
    {"lists that start late",
     [](const Load& load) {
       const auto wide_value = [](std::int64_t number) { return std::array<std::int64_t, 64>{number}; };
       const auto is_late = [&](std::int64_t number) { return number % (load.rows / 8) >= load.rows / 16; };
       const auto lists = from(std::views::iota(std::int64_t{0}, load.rows))
                              .key([&](std::int64_t number) { return number % load.buckets; })
                              .aggregate(state = agg::list(wide_value).where(is_late));
       return lists.count(load.config()) == load.buckets;
     }},
    {"large strings", [](const Load& load) { return counts_in(std::string(512 * kKiB, 0), load); }},
    {"large arrays", [](const Load& load) { return counts_in(std::array<std::int64_t, 16 * kKiB>(), load); }},
});

const std::vector<std::string> kPlans = add_workloads({
    {"parts by value",
     [](const Load& load) {
       const TempDir dir;
       load.wide().partition(bucket).sort(serial).write(csv(dir.path("out"))).run(load.config());
       return std::ssize(names_in(dir.path("out"))) == load.buckets + 1 &&
              load.intact(read(csv<Wide>(dir.path("out")))) == load.rows;
     }},
    {"numbered parts",
     [](const Load& load) {
       const TempDir dir;
       const Job job = load.wide().key(bucket).partition(load.buckets).write(csv(dir.path("out")));
       return std::cmp_equal(job.run(load.config()).rows_written, load.rows) &&
              std::ssize(names_in(dir.path("out"))) == load.buckets + 1;
     }},
    {"five tables",
     [](const Load& load) {
       Load side = load;
       side.rows /= 16;
       Dataset<Wide> rows = load.wide();
       for (int i = 0; i < 5; ++i) {
         rows = rows.key(serial).left_join(side.wide(), Join::broadcast).map([](const auto& joined) {
           return joined.left;
         });
       }
       return load.intact(rows) == load.rows;
     }},
    {"twenty sorts at once",
     [](const Load& load) {
       std::vector<Dataset<Wide>> sorted;
       const Dataset<Wide> rows = load.wide();
       while (sorted.size() < 20) sorted.emplace_back(rows.sort(serial));
       return load.intact(concat(sorted)) == 20 * load.rows;
     }},
    {"a source for each bucket",
     [](const Load& load) {
       const Load one{.rows = load.rows / load.buckets, .width = load.width, .buckets = 1};
       std::vector<Dataset<Wide>> sources;
       while (std::ssize(sources) < load.buckets) sources.push_back(one.wide());
       return load.intact(concat(sources).sort(serial)) == load.rows;
     }},
    {"an output for each bucket",
     [](const Load& load) {
       const TempDir dir;
       const Dataset<Wide> rows = load.wide();
       std::vector<Job> jobs;
       for (std::int64_t n = 0; n < load.buckets; ++n) {
         const auto is_mine = [n](const Wide& row) { return row.bucket == n; };
         jobs.push_back(rows.filter(is_mine).write(csv(dir.path(std::to_string(n)))));
       }
       run(jobs, load.config());
       return load.intact(read(csv<Wide>(dir.path("*")))) == load.rows;
     }},
    {"ten steps in a row",
     [](const Load& load) {
       Dataset<Wide> rows = load.wide().sort(serial);
       for (int i = 0; i < 10; ++i) rows = rows.map([](const Wide& row) { return row; });
       return load.intact(rows.sort(serial)) == load.rows;
     }},
    {"rounds that each use the last twice",
     [](const Load& load) {
       Dataset<Wide> rows = load.wide();
       const auto next = [](const Wide& row) { return Wide{row.bucket, row.serial + 1, row.body}; };
       for (int round = 0; round < 200; ++round)
         rows = concat(rows.filter(serial % 2 == 0).map(next), rows.filter(serial % 2 != 0));
       return load.intact(rows) == load.rows;
     }},
    {"full_join",
     [](const Load& load) {
       const auto both = [size = load.width](const auto& row) {
         return row.left->body.size() == size && row.right->body.size() == size;
       };
       return load.wide().key(serial).full_join(load.wide()).filter(both).count(load.config()) == load.rows;
     }},
    {"a loop of caches",
     [](const Load& load) {
       Dataset<Wide> rows = load.wide();
       bool right = true;
       for (int round = 0; round < 30; ++round) {
         rows = rows.cache();
         right &= load.intact(rows) == load.rows;
       }
       return right;
     }},
});

const std::vector<std::string> kFormats = add_workloads({
    {"csv",
     [](const Load& load) {
       const TempDir dir;
       return round_trips(load, csv(dir.path("out")).single_file(), csv<Wide>(dir.path("out")));
     }},
    {"jsonl",
     [](const Load& load) {
       const TempDir dir;
       return round_trips(load, jsonl(dir.path("out")), jsonl<Wide>(dir.path("out")));
     }},
    {"binary",
     [](const Load& load) {
       const TempDir dir;
       return round_trips(load, binary(dir.path("out")), binary<Wide>(dir.path("out")));
     }},
#ifdef SLUICE_WITH_ZSTD
    {"zstd",
     [](const Load& load) {
       const TempDir dir;
       return round_trips(load, csv(dir.path("out")).zstd(), csv<Wide>(dir.path("out")));
     }},
#endif
});

}  // namespace

TEST_CASE("Aggregate states keep to the budget, however many there are and however they grow", "[memory]") {
  check_within_budget("growing states", {.rows = 40'960, .width = 4 * kKiB, .buckets = 1024});
  check_within_budget("growing states, then a sort",
                      {.rows = 51'200, .width = 4 * kKiB, .buckets = 1280, .memory = 128 * kMiB}, 0);
  check_within_budget("states that outgrow their rows", {.rows = 256, .width = 8, .buckets = 256});
  check_within_budget("long lists", {.rows = 4'000'000, .width = 1, .buckets = 16, .memory = 128 * kMiB});
  check_within_budget("lists that start late", {.rows = 1'200'000, .buckets = 2000, .memory = 32 * kMiB});
  check_within_budget("large strings", {.rows = 256, .width = 8, .buckets = 128});
  check_within_budget("large arrays", {.rows = 256, .width = 8, .buckets = 128});
}

TEST_CASE("10,000 partitions keep to the budget", "[memory]") {
  for (const char* name : {"parts by value", "numbered parts"})
    check_within_budget(name, {.rows = 20'000, .width = 4 * kKiB, .buckets = 10'000});
}

TEST_CASE("The steps of a large plan share one budget", "[memory]") {
  check_within_budget("five tables", {.rows = 24'000, .width = 8 * kKiB, .buckets = 1, .memory = 64 * kMiB});
  check_within_budget("an output for each bucket", {.rows = 25'600, .width = 8 * kKiB, .buckets = 50});
  check_within_budget("a source for each bucket", {.rows = 16'000, .width = 8, .buckets = 2000});
  check_within_budget("ten steps in a row", {.rows = 32, .width = kMiB, .buckets = 1});
  check_within_budget("rounds that each use the last twice", {.rows = 100, .width = 8, .buckets = 1});
  check_within_budget("twenty sorts at once", {.rows = 2048, .width = 4 * kKiB, .buckets = 1});
  check_within_budget("a loop of caches",
                      {.rows = 1024, .width = 4 * kKiB, .buckets = 1, .memory = 64 * kMiB});
}

TEST_CASE("Records of 1 MiB are written and read within the budget", "[memory]") {
  for (const std::string& name : kFormats)
    check_within_budget(name, {.rows = 64, .width = kMiB, .buckets = 8});
#ifndef SLUICE_WITH_ZSTD
  skip_check("this build lacks zstd");
#endif
}

TEST_CASE("Records at the limit on their size keep to the budget", "[memory]") {
  for (const char* name : {"csv", "binary", "reduce", "cogroup", "asof_join", "full_join"})
    check_within_budget(name, {.rows = 32, .width = 2 * kMiB - kKiB, .buckets = 8});
  for (const char* name : {"csv", "binary"})
    check_within_budget(name, {.rows = 48, .width = 4 * kMiB - kKiB, .buckets = 8, .memory = 128 * kMiB}, 0);
}

TEST_CASE("A budget too small to work in is refused at the start, with the least that would do") {
  const TempDir dir;
  const Job job = Load{.rows = 1, .width = 1, .buckets = 1}.wide().write(csv(dir.path("out")));
  CHECK_THROWS_WITH(job.run({.memory = 16 * kMiB - 1}), ContainsSubstring("the least is 16 MiB"));
  CHECK_THROWS_WITH(job.run({.memory = 16 * kMiB, .max_record = 4 * kMiB}),
                    ContainsSubstring("the least is 128 MiB"));
  CHECK(names_in(dir.path()).empty());
  CHECK(job.run({.memory = 128 * kMiB, .max_record = 4 * kMiB}).rows_written == 1);
}

TEST_CASE("A record or a state past its share of the budget is an error that names the step and the limit") {
  const auto names_limit = Catch::Matchers::Matches(".* at plan_memory_test.cpp:.* limit of 2 MiB.*");
  const Load huge{.rows = 2, .width = 3 * kMiB, .buckets = 1};
  CHECK_THROWS_WITH(huge.intact(huge.wide().sort(serial)), names_limit);
  const Load hot{.rows = 2000, .width = 8 * kKiB, .buckets = 1};
  CHECK_THROWS_WITH(bodies_by_bucket(hot.wide()).count(hot.config()), names_limit);
}
