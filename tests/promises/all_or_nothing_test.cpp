// Whole jobs that spill, under faults and races.

#include <future>

#include "promises/job_site.hpp"

namespace {

using namespace sluice;
using namespace sluice::test;

/// Flips a bit in what is read back from spill files, which alone have no name.
class DamagedSpills final : public detail::FileSystem {
 public:
  ssize_t read(int fd, char* to, std::size_t size, off_t offset) override {
    const ssize_t count = FileSystem::read(fd, to, size, offset);
    detail::FileStatus status{};
    if (count > 0 && ::fstat(fd, &status) == 0 && status.st_nlink == 0) to[count / 2] ^= 4;
    return count;
  }
};

}  // namespace

TEST_CASE_METHOD(Site, "Whichever file operation fails, a job succeeds or changes nothing") {
  const int cause = GENERATE(as<int>(), ENOSPC, EIO, EINTR, FaultyFileSystem::kShort);
  const bool harmless = cause == EINTR || cause == FaultyFileSystem::kShort;
  FaultyFileSystem& system = rig();
  system.modern = cause != EIO;
  int failures = 0;
  for (std::uint64_t nth = 1; system.calls + 1 >= nth; ++nth) {
    CAPTURE(cause, nth);
    system.calls = 0;
    system.fail_call(nth, cause);
    Report report;
    std::string message;
    try {
      report = sort_job(in, out).run(config);
    } catch (const Error& error) {
      message = error.what();
    }
    require_nothing_left();
    if (message.empty()) {
      REQUIRE(report.bytes_spilled > 0);
      REQUIRE(is_new());
      restore_old();
    } else {
      ++failures;
      REQUIRE_THAT(message, ContainsSubstring(dir.path()) &&
                                ContainsSubstring(std::generic_category().message(cause)));
      REQUIRE(is_old());
    }
  }
  CHECK((harmless ? failures == 0 : failures > 20));
}

TEST_CASE_METHOD(Site, "The same holds with a cache, a join, binary files, rejects and a second output") {
  const TempDir more;
  read(csv<Item>(more.write("left.csv", items(300, 3)))).write(binary(more.path("left"))).run();
  more.write("right.csv", items(300, 3) + "bad,row\n");
  const Tree before = tree_of(more.path());
  FaultyFileSystem& system = rig();
  config.threads = 1;
  int failures = 0;
  for (std::uint64_t nth = 1; system.calls + 1 >= nth; ++nth) {
    CAPTURE(nth);
    system.calls = 0;
    system.fail_call(nth, EIO);
    const auto right = read(csv<Item>(more.path("right.csv")).rejects(more.path("made/rejects"))).cache();
    const auto both = read(binary<Item>(more.path("left"))).key(id).semi_join(right, Join::shuffle).sort(id);
    try {
      run({both.write(csv(out)), right.write(binary(more.path("made/copy")).single_file())}, config);
      REQUIRE(read_parts(out) == items(300, 3, 1));
      REQUIRE(names_in(more.path("made")) == Names{"copy", "rejects"});
      fs::remove_all(more.path("made"));
      restore_old();
    } catch (const Error& error) {
      ++failures;
      REQUIRE_THAT(error.what(),
                   ContainsSubstring("/sluice-test-") && ContainsSubstring("Input/output error"));
      REQUIRE(is_old());
    }
    REQUIRE(tree_of(more.path()) == before);
    require_nothing_left();
  }
  CHECK(failures > 50);
}

TEST_CASE_METHOD(Site, "A disk that stays full costs no output") {
  std::atomic<int> writes{0};
  rig().fault = [&](std::string_view call, std::uint64_t /*number*/) {
    return call == "write" && ++writes > 2 ? ENOSPC : 0;
  };
  require_failure(sort_job(in, out), "No space left");
  config.internals.file_system = nullptr;
  require_failure(read(csv<Item>(in)).write(csv("/dev/full").single_file()), "/dev/full: No space left");
}

TEST_CASE_METHOD(Site, "A damaged spill block is caught") {
  config.internals.file_system = std::make_shared<DamagedSpills>();
  require_failure(sort_job(in, out), "damaged");
}

TEST_CASE_METHOD(Site, "An input that shrinks is an error") {
  rig().fault = [&](std::string_view call, std::uint64_t /*number*/) {
    if (call == "read") fs::resize_file(in, 2500);
    return 0;
  };
  require_failure(sort_job(in, out), in + ": the file shrank");
}

TEST_CASE_METHOD(Site, "Spill space can be capped, and a missing temp folder is named") {
  config.max_spill = 1000;
  require_failure(sort_job(in, out), "max-spill");
  config.max_spill = 0;
  config.temp_dir = dir.path("absent");
  require_failure(sort_job(in, out), config.temp_dir);
}

TEST_CASE_METHOD(Site, "A bad last row leaves the old output whole") {
  dir.write("in", items(299999, 3) + "last,g\n");
  config.internals = {.operator_bytes = 1 << 20};
  require_failure(sort_job(in, out), "300000");
}

TEST_CASE_METHOD(Site, "Of jobs that race to one output, each commits whole or fails") {
  config.overwrite = GENERATE(true, false);
  rig().modern = GENERATE(true, false);
  const TempDir inputs;
  for (int round = 0; round < 10; ++round) {
    fs::remove_all(out);
    std::map<std::string, std::future<Report>> racers;
    for (const int groups : {2, 3, 4, 5}) {
      const Job job = sort_job(inputs.write(std::to_string(groups), items(1000, groups)), out);
      racers[items(1000, groups, 1)] =
          std::async(std::launch::async, [this, job] { return job.run(config); });
    }
    std::set<std::string> winners;
    for (auto& [rows, racer] : racers) {
      try {
        racer.get();
        winners.insert(rows);
      } catch (const Error& error) {
        REQUIRE_THAT(error.what(), ContainsSubstring("already exists"));
      }
    }
    REQUIRE(winners.size() == (config.overwrite ? 4 : 1));
    REQUIRE(winners.contains(read_parts(out)));
    require_nothing_left();
  }
}

TEST_CASE_METHOD(Site, "A row that cannot be read is reported or kept, wherever the splits fall") {
  std::string text;
  for (int line = 1; line <= kRows; ++line) text += line % 100 == 0 ? "oops,g\n" : "1,g\n";
  dir.write("in", text);
  config.internals.split_bytes = GENERATE(37, 1000);
  REQUIRE_THROWS_WITH(sort_job(in, out).run(config), ContainsSubstring(in) && ContainsSubstring("\"oops\"") &&
                                                         ContainsSubstring("column 1"));
  CHECK(is_old());

  const TempDir aside;
  const Job keeping = read(csv<Item>(in).rejects(aside.path("bad"))).sort(id).write(csv(out));
  const Report report = keeping.run(config);
  CHECK(report.rows_rejected == 6);
  CHECK(report.rows_written == kRows - 6);
  CHECK(read(lines(aside.path("bad")))
            .filter([](const std::string& line) { return line.find("oops") != std::string::npos; })
            .count() == 6);
}

TEST_CASE_METHOD(Site, "Each awkward partition value has its own folder, and no row is lost") {
  const std::vector<std::optional<std::string>> values{"N/A",
                                                       "N%2FA",
                                                       "..",
                                                       "x=y",
                                                       "Oslo",
                                                       "OSLO",
                                                       "",
                                                       std::nullopt,
                                                       "__HIVE_DEFAULT_PARTITION__",
                                                       "NULL",
                                                       std::string(300, 'x'),
                                                       std::string(301, 'x')};
  std::vector<Item> rows(values.size());
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = {static_cast<int>(i), values[i]};
  from(rows).partition(group).sort(id).write(csv(out)).run(config);
  CHECK(names_in(out).size() == values.size() + 1);
  for (const auto& entry : tree_of(out))
    CHECK(std::ranges::count(entry.first, '/') == (entry.first == "_SUCCESS" ? 0 : 1));
  std::vector<std::optional<std::string>> found;
  for (const Item& item : read(csv<Item>(out)).sort(id).collect()) found.push_back(item.group);
  CHECK(found == values);
  require_nothing_left();
}

TEST_CASE_METHOD(Site, "An output is replaced only on request, and only if it is one") {
  config.overwrite = false;
  require_failure(partition_job(in, out), "already exists");
  config.overwrite = true;
  require_failure(partition_job(in, temp), "not a job's output");
  partition_job(in, out).run(config);
  CHECK(names_in(out) == Names{"_SUCCESS", "group=g0", "group=g1", "group=g2"});
  sort_job(in, out).run(config);
  CHECK(is_new());
}

TEST_CASE_METHOD(Site, "The output may be the input, directly or through a link") {
  fs::create_directory_symlink("out", dir.path("link"));
  for (const auto& [source, sink] : {std::pair{"out", "out"}, {"link", "out"}, {"out", "link"}}) {
    partition_job(in, out).run(config);
    sort_job(dir.path(source), dir.path(sink)).run(config);
    CHECK(is_new());
    CHECK(fs::is_symlink(dir.path("link")));
  }
  read(csv<Item>(in)).sort(id).write(csv(in).single_file()).run(config);
  CHECK(read_file(in) == sorted);
}
