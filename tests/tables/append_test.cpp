// append, replace_where, file_size and new_files_only, on plain tables.

#include "days.hpp"
#include "sluice/storage/local_store.hpp"
#include "support/load_suite.hpp"
#include "support/memory_store.hpp"

namespace sluice::test {
namespace {

using Catch::Matchers::ContainsSubstring;
namespace fs = std::filesystem;

struct CsvTable {
  static auto sink(const std::string& path) { return csv(path).header(); }
  static auto source(const std::string& path) { return csv<loads::Visit>(path); }
};

const Sales kFirst{{1, "a", 10}, {2, "a", 20}, {3, "b", 30}};

Job load(const std::string& input, const std::string& table) {
  return read(csv<Sale>(input).new_files_only()).write(csv(table).append());
}

TEST_CASE("append numbers its files on from the table's, and keeps their order and layout") {
  const TempDir dir;
  const std::string table = dir.path("table");
  from(Sales{{2, "b", 1}}).write(csv(table).header().delimiter(';').append()).run();
  from(Sales()).write(csv(table).append()).run();
  from(Sales{{1, "a", 2}}).write(csv(table).append()).run();
  CHECK(names_in(table) == Names{"_SUCCESS", "part-r-00000", "part-r-00001"});
  CHECK(read_parts(table) == "day;shop;amount\n2;b;1\nday;shop;amount\n1;a;2\n");
  CHECK(read(csv<Sale>(table)).collect() == Sales{{2, "b", 1}, {1, "a", 2}});

  const Tree before = tree_of(dir.path());
  CHECK_THROWS_WITH(from(kFirst).select(day, shop).write(csv(table).append()).run(),
                    ContainsSubstring("which these rows lack"));
  CHECK_THROWS_WITH(from(kFirst).partition(day).write(csv(table).append()).run(),
                    ContainsSubstring("not a table that is partitioned by day"));
  CHECK_THROWS_WITH(from(kFirst).write(jsonl(table).append()).run(),
                    ContainsSubstring("cannot change the table"));
  CHECK_THROWS_WITH(from(kFirst).write(csv(table).append().single_file()),
                    ContainsSubstring("needs a folder"));
  CHECK_THROWS_WITH(from(kFirst).partition(day).write(csv(table).append().replace_parts()),
                    ContainsSubstring("only one of"));
  CHECK(tree_of(dir.path()) == before);

  fs::remove(table + "/part-r-00001");
  CHECK_THROWS_WITH(from(kFirst).write(csv(table).append()).run(), ContainsSubstring("it is missing"));
}

TEST_CASE("append can fill a part again whose folder was removed") {
  const TempDir dir;
  const Job job = from(kFirst).partition(day).write(csv(dir.path("table")).append());
  job.run();
  job.run();
  fs::remove_all(dir.path("table/day=1"));
  job.run();
  CHECK(read(csv<Sale>(dir.path("table"))).count() == 7);
}

TEST_CASE("replace_where replaces the parts that pass, even those that now have no rows") {
  const TempDir dir;
  const std::string table = dir.path("table");
  const auto replace = [&](const Sales& rows, auto condition) {
    from(rows).partition(day, shop).write(csv(table).replace_where(condition).header()).run();
  };
  replace(kFirst, day > 0);
  replace({{2, "c", 21}}, day < 3 && shop != "b");
  CHECK(sorted_rows(csv<Sale>(table)) == Sales{{2, "c", 21}, {3, "b", 30}});
  CHECK(names_in(table) == Names{"_SUCCESS", "day=2", "day=3"});
  CHECK(names_in(table + "/day=2") == Names{"shop=c"});

  const Tree before = tree_of(dir.path());
  CHECK_THROWS_WITH(replace(kFirst, day > 1),
                    ContainsSubstring("day=1/shop=a\", which is outside its .replace_where"));
  CHECK_THROWS_WITH(replace(kFirst, amount > 1),
                    ContainsSubstring("reads one column of the partition, but it has amount > 1"));
  CHECK(tree_of(dir.path()) == before);

  const std::string notes = dir.write("table/day=3/shop=b/.notes", "mine");
  CHECK_THROWS_WITH(replace({}, day > 2), ContainsSubstring(".notes"));
  fs::remove(notes);
  replace({}, day > 0);
  CHECK(names_in(table) == Names{"_SUCCESS"});
}

TEST_CASE("file_size cuts and joins files, in the order of the rows") {
  const TempDir dir;
  Sales rows;
  for (int n = 0; n < 60'000; ++n) rows.push_back({n % 2, "a shop", n});
  const auto check_sizes = [](const std::string& folder, std::size_t least_files) {
    Tree files = tree_of(folder);
    files.erase("_SUCCESS");
    REQUIRE(files.size() >= least_files);
    files.erase(std::prev(files.end()));
    for (const auto& [name, bytes] : files)
      CHECK(static_cast<double>(bytes.size()) == Approx(100'000).epsilon(0.2));
  };
  const Config small_tasks{.threads = 4, .internals = {.split_bytes = 20'000}};
  from(rows).write(csv(dir.path("all")).file_size(100'000)).run(small_tasks);
  check_sizes(dir.path("all"), 8);
  CHECK(read(csv<Sale>(dir.path("all"))).collect() == rows);
  from(rows).partition(day).write(csv(dir.path("days")).file_size(100'000)).run(small_tasks);
  check_sizes(dir.path("days/day=1"), 4);
  std::ranges::sort(rows);
  CHECK(read(csv<Sale>(dir.path("days"))).collect() == rows);
  from(rows).sort(amount).write(csv(dir.path("sorted")).file_size(100'000)).run(small_tasks);
  check_sizes(dir.path("sorted"), 8);
  CHECK_THROWS_WITH(from(rows).partition(4).write(csv(dir.path("n")).file_size(1)),
                    ContainsSubstring("fixes the number of files"));
}

TEST_CASE("new_files_only loads each file once, whatever it is called later") {
  const TempDir dir;
  const std::string table = dir.path("table");
  dir.write("in/first %\n.csv", "1,a,10\n");
  load(dir.path("in"), table).run();
  dir.write("in/second.csv", "2,a,20\n");
  load(dir.path("table/../in/"), table).run();
  const Tree loaded = tree_of(table);
  fs::permissions(dir.path("in/second.csv"), fs::perms::owner_read);
  load(dir.path("in"), table).run();
  CHECK(tree_of(table) == loaded);

  // A compaction keeps the ledger.
  read(csv<Sale>(table)).write(csv(table)).run({.overwrite = true});
  dir.write("in/third.csv", "3,b,30\n");
  load(dir.path("in"), table).run();
  CHECK(read(csv<Sale>(table)).collect() == kFirst);

  dir.write("in/third.csv", "3,b,30\n4,b,40\n");
  CHECK_THROWS_WITH(load(dir.path("in"), table).run(), ContainsSubstring("third.csv has changed since"));
  fs::remove(dir.path("in/third.csv"));

  if (read_file(table + "/_LOADED").find(" 0 /") != std::string::npos)
    SKIP("this file system does not say when a file was made");
  fs::rename(dir.path("in"), dir.path("moved"));
  load(dir.path("moved"), table).run();
  CHECK(read(csv<Sale>(table)).collect() == kFirst);

  fs::rename(dir.write("moved/first %\n.csv", "1,a,10\n5,a,50\n"), dir.path("moved/finished.csv"));
  CHECK_THROWS_WITH(load(dir.path("moved"), table).run(),
                    ContainsSubstring("finished.csv has changed since"));
}

TEST_CASE("new_files_only needs one output that keeps its old rows") {
  const TempDir dir;
  const auto fresh = read(csv<Sale>(dir.write("in.csv", "1,a,10\n")).new_files_only());
  const auto refusal = ContainsSubstring("one sink that has .append() or .replace_parts()");
  CHECK_THROWS_WITH(fresh.count(), refusal);
  CHECK_THROWS_WITH(fresh.write(csv(dir.path("a"))).run(), refusal);
  CHECK_THROWS_WITH(fresh.cache().write(csv(dir.path("a")).append()).run(), refusal);
  CHECK_THROWS_WITH(run({fresh.write(csv(dir.path("a")).append()), fresh.write(csv(dir.path("b")).append())}),
                    refusal);
  CHECK(names_in(dir.path()) == Names{"in.csv"});
}

TEST_CASE("a job that rewrites a table deletes nothing that was committed after it read") {
  const TempDir dir;
  const std::string table = dir.path("table");
  from(kFirst).partition(day).write(csv(table)).run();
  const Job append = from(Sales{{2, "late", 21}}).partition(day).write(csv(table).append());
  const auto conflict = ContainsSubstring("another job has changed " + table + "/day=2 since");
  std::once_flag once;
  const auto racing = read(csv<Sale>(table + GENERATE("", "/day=*"))).filter([&](const Sale& /*sale*/) {
    std::call_once(once, [&] { append.run(); });
    return true;
  });
  SECTION("as a whole") {
    CHECK_THROWS_WITH(racing.partition(day).write(csv(table)).run({.overwrite = true}), conflict);
  }
  SECTION("in that part") {
    CHECK_THROWS_WITH(racing.partition(day).write(csv(table).replace_parts()).run(), conflict);
  }
  SECTION("in another part") {
    racing.filter(day == 1).partition(day).write(csv(table).replace_parts()).run();
  }
  SECTION("from a cache") {
    const auto cached = racing.cache();
    REQUIRE(cached.count() == 3);
    cached.filter(day == 1).partition(day).write(csv(table).replace_parts()).run();
    CHECK_THROWS_WITH(cached.partition(day).write(csv(table)).run({.overwrite = true}), conflict);
  }
  SECTION("from a checkpoint") {
    const auto kept = racing.checkpoint(dir.path("checkpoint"));
    CHECK_THROWS_WITH(kept.partition(day).write(csv(table)).run({.overwrite = true}), conflict);
  }
  CHECK(read(csv<Sale>(table)).count() == 4);
}

TEST_CASE("a rewrite also sees a commit to an empty table or a single file, and a load of any rows") {
  const TempDir dir;
  const std::string table = dir.path("table");
  std::once_flag once;
  const auto racing = [&](const Dataset<Sale>& rows, const Job& other) {
    return concat(rows, from(kFirst)).filter([&once, other](const Sale& /*sale*/) {
      std::call_once(once, [&] { other.run({.overwrite = true}); });
      return true;
    });
  };
  const Dataset<Sale> late = from(Sales{{2, "late", 21}});
  std::optional<Job> rewrite;
  SECTION("empty") {
    from(Sales()).partition(day).write(csv(table)).run();
    rewrite = racing(read(csv<Sale>(table)), late.partition(day).write(csv(table).append()))
                  .partition(day)
                  .write(csv(table));
  }
  SECTION("single") {
    from(kFirst).write(csv(table).single_file()).run();
    rewrite =
        racing(read(csv<Sale>(table)), late.write(csv(table).single_file())).write(csv(table).single_file());
  }
  SECTION("a load") {
    from(Sales()).write(csv(table)).run();
    dir.write("in/late.csv", "2,late,21\n");
    rewrite = racing(from(Sales()), load(dir.path("in"), table)).write(csv(table));
  }
  CHECK_THROWS_WITH(rewrite->run({.overwrite = true}), ContainsSubstring("another job has"));
  CHECK(read(csv<Sale>(table)).collect() == late.collect());
}

TEST_CASE("a loop may write its cached rows to the table that they came from, round after round") {
  const TempDir dir;
  from(kFirst).write(csv(dir.path("table"))).run();
  Dataset<Sale> rows = read(csv<Sale>(dir.path("table"))).cache();
  for (const int least : {2, 3}) {
    rows = rows.filter(day >= least).cache();
    rows.write(csv(dir.path("table"))).run({.overwrite = true});
  }
  CHECK(read(csv<Sale>(dir.path("table"))).collect() == Sales{{3, "b", 30}});
}

TEST_CASE("one part of a table whose _SUCCESS has its layout is not changed by itself") {
  const TempDir dir;
  from(kFirst).partition(day).write(csv(dir.path("table"))).run();
  const Tree before = tree_of(dir.path());
  CHECK_THROWS_WITH(from(kFirst).write(csv(dir.path("table/day=1")).append()).run(),
                    ContainsSubstring("is a part of"));
  CHECK(tree_of(dir.path()) == before);
}

TEST_CASE("a plain table is loaded exactly once under faults, kills and races") {
  using enum MemoryStore::Kind;
  using enum FaultyStore::Fault;
  for (const MemoryStore::Kind kind : {exchanges, renames, copies_objects, renames_objects}) {
    CAPTURE(kind);
    MemoryStore store(kind);
    loads::Suite<CsvTable> suite(store, "mem://bucket/work");
    suite.spoil_each_change({kill, refusal, lost_answer});
    suite.race(8);
  }
  const TempDir dir;
  detail::LocalStore disk(detail::Disk(std::make_shared<detail::FileSystem>()));
  loads::Suite<CsvTable> suite(disk, dir.path("work"));
  suite.spoil_each_call(loads::Suite<CsvTable>::Change::later_load, kill);
  suite.race(8);
}

}  // namespace
}  // namespace sluice::test
