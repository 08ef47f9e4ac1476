// Work that goes on while other work waits. In each test one part of a job can end only if another runs
// meanwhile.

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <condition_variable>
#include <fstream>
#include <future>
#include <ranges>
#include <set>

#include <sluice/sluice.hpp>

#include "support/catch.hpp"
#include "support/temp_dir.hpp"

namespace {

using namespace sluice;
using namespace sluice::test;
using namespace std::chrono_literals;

/// Opened by one user function, for another.
class Gate {
 public:
  auto opener() {
    return [this](const auto& /*row*/) {
      const std::lock_guard lock(mutex_);
      is_open_ = true;
      opened_.notify_all();
      return true;
    };
  }
  /// A filter that drops its rows if it has waited in vain.
  auto passage() {
    return [this](const auto& /*row*/) { return wait(); };
  }
  bool wait() {
    std::unique_lock lock(mutex_);
    return opened_.wait_until(lock, deadline_, [&] { return is_open_; });
  }

 private:
  std::mutex mutex_;
  std::condition_variable opened_;
  bool is_open_ = false;
  std::chrono::steady_clock::time_point deadline_ = std::chrono::steady_clock::now() + 20s;
};

struct Overlap : TempDir {
  static Dataset<int> numbers(int count = 3) { return from(std::views::iota(0, count)); }
  static Dataset<int> joined(const Dataset<int>& left, const Dataset<int>& right) {
    const auto itself = [](int number) { return number; };
    return left.key(itself).semi_join(right.key(itself));
  }

  std::string fifo(const std::string& name) const {
    REQUIRE(::mkfifo(path(name).c_str(), 0600) == 0);
    return path(name);
  }

  Gate gate;
  Config config{.threads = 2, .memory = 1024 << 20};
};

}  // namespace

TEST_CASE_METHOD(Overlap, "A join runs to its end while another pipeline's join waits for its side") {
  std::vector<Job> jobs{
      joined(numbers(), numbers().filter(gate.passage())).write(csv(path("held"))),
      joined(joined(numbers(), numbers()), numbers()).filter(gate.opener()).write(csv(path("free")))};
  if (GENERATE(false, true)) std::swap(jobs[0], jobs[1]);
  CHECK(run(jobs, config).rows_written == 6);
}

TEST_CASE_METHOD(Overlap, "A pipeline with no join does not wait for another's") {
  const auto sorted = numbers().sort([](int number) { return -number; });
  const Report report = run({joined(numbers(), numbers().filter(gate.passage())).write(csv(path("held"))),
                             sorted.limit(3).filter(gate.opener()).write(csv(path("free")))},
                            config);
  CHECK(report.rows_written == 6);
}

TEST_CASE_METHOD(Overlap, "The stages before one side of a join run while its other side is read") {
  const auto first = numbers(100'000).filter(gate.opener()).limit(50'000);
  CHECK(joined(first, numbers().filter(gate.passage())).count(config) == 3);
}

TEST_CASE_METHOD(Overlap, "One pool of threads runs all the rounds") {
  std::mutex mutex;
  std::set<pid_t> threads;
  const auto note = [&](int /*number*/) {
    const std::lock_guard lock(mutex);
    threads.insert(::gettid());
    return true;
  };
  Dataset<int> rows = numbers(1000);
  for (int round = 0; round < 20; ++round) rows = joined(numbers(100'000), rows.filter(note));
  CHECK(rows.count(config) == 1000);
  CHECK(threads.size() <= 2);
}

TEST_CASE_METHOD(Overlap, "A task that waits for a pipe leaves the only core to other work") {
  config.threads = 1;
  const std::string pipe = fifo("pipe");
  const Job other = numbers().filter(gate.opener()).write(csv(path("other")));
  SECTION("to be written to") {
    auto producer =
        std::async(std::launch::async, [&] { std::ofstream(pipe) << (gate.wait() ? "a\nb\n" : ""); });
    CHECK(run({read(lines(pipe)).write(lines(path("out"))), other}, config).rows_written == 5);
  }
  SECTION("to be read") {
    auto consumer = std::async(std::launch::async, [&] {
      std::ifstream in(pipe);
      const bool was_opened = gate.wait();
      return std::string(std::istreambuf_iterator<char>(in), {}).size() > 1'000'000 && was_opened;
    });
    run({numbers(300'000).write(csv(pipe).single_file()), other}, config);
    CHECK(consumer.get());
  }
}

TEST_CASE_METHOD(Overlap, "A task whose pipe has rows again takes the core from a long task") {
  config.threads = 1;
  const std::string pipe = fifo("pipe");
  std::atomic<bool> has_rows{false};
  auto producer = std::async(std::launch::async, [&] { std::ofstream(pipe) << (gate.wait() ? "a\n" : ""); });
  const auto note = [&](const std::string& /*line*/) { return has_rows = true; };
  const auto is_before_the_pipe = [&](int /*number*/) {
    if (!has_rows) std::this_thread::sleep_for(1ms);
    return !has_rows;
  };
  config.internals.split_bytes = 1 << 30;
  const Report report =
      run({read(lines(pipe)).filter(note).write(lines(path("out"))),
           numbers(20'000).filter(gate.opener()).filter(is_before_the_pipe).write(csv(path("long")))},
          config);
  CHECK(has_rows);
  CHECK(report.rows_written < 20'000);
}

TEST_CASE_METHOD(Overlap, "Tasks that wait to write to a pipe do not keep a pipe's reader from its rows") {
  const std::string in = fifo("in");
  const std::string out = fifo("out");
  auto partner = std::async(std::launch::async, [&] {
    std::ofstream input(in);
    std::ifstream output(out);
    std::this_thread::sleep_for(50ms);
    input << std::string(500'000, '\n');
    input.close();
    return std::count(std::istreambuf_iterator<char>(output), {}, '\n');
  });
  const auto unordered = numbers(200'000).distinct();
  run({read(lines(in)).write(lines(path("copy"))), unordered.write(csv(out).single_file())}, config);
  CHECK(partner.get() == 200'000);
}

TEST_CASE_METHOD(Overlap, "A function that holds a lock as it emits is never suspended") {
  config.threads = 1;
  const std::string pipe = fifo("pipe");
  auto consumer = std::async(std::launch::async, [&] {
    std::ifstream in(pipe);
    std::this_thread::sleep_for(100ms);
    return std::string(std::istreambuf_iterator<char>(in), {}).size();
  });
  std::atomic<bool> is_locked{false};
  std::atomic<int> clashes{0};
  const auto emit_many = [&](int /*number*/, Emit<int>& emit) {
    clashes += is_locked.exchange(true) ? 1 : 0;
    for (int i = 0; i < 300'000; ++i) emit(7);
    is_locked = false;
  };
  run({numbers().flat_map<int>(emit_many).write(csv(pipe).single_file()),
       numbers().flat_map<int>(emit_many).write(csv(path("other")))},
      config);
  CHECK(consumer.get() == 1'800'000);
  CHECK(clashes == 0);
}

TEST_CASE_METHOD(Overlap, "Two pipes that one program fills in turn are read to their ends on one core") {
  config.threads = 1;
  const std::string first = fifo("first");
  const std::string second = fifo("second");
  auto producer = std::async(std::launch::async, [&] {
    std::ofstream out(first);
    std::this_thread::sleep_for(50ms);
    out << std::string(500'000, '\n');
    out.close();
    std::ofstream(second) << "a\n";
  });
  const auto twice = [](const std::string& line) { return std::array{line, line}; };
  const auto doubled = read(lines(second)).flat_map(twice);
  SECTION("by pipelines of their own") {
    const Report report =
        run({read(lines(first)).write(lines(path("a"))), doubled.write(lines(path("b")))}, config);
    CHECK(report.rows_written == 500'002);
  }
  SECTION("as the sides of a join, of which the first waits for a join of its own") {
    const auto size = [](const std::string& line) { return static_cast<int>(line.size()); };
    const auto right = joined(read(lines(first)).map(size), numbers());
    const auto left = doubled.map(size).distinct();
    CHECK(left.key(std::identity()).anti_join(right.key(std::identity()), Join::broadcast).count(config) ==
          1);
  }
}

TEST_CASE_METHOD(Overlap, "Rejects that wait for their pipe's reader leave the only core to another pipe") {
  config.threads = 1;
  const std::string in = fifo("in");
  const std::string rejects = fifo("rejects");
  std::ofstream(path("clean")) << "1\n";
  auto partner = std::async(std::launch::async, [&] {
    std::ofstream input(in);
    std::this_thread::sleep_for(100ms);
    input << std::string(500'000, '\n');
    input.close();
    std::ifstream output(rejects);
    return std::string(std::istreambuf_iterator<char>(output), {});
  });
  run({read(lines(in)).write(lines(path("a"))),
       read(csv<int>(path("clean")).rejects(rejects)).write(csv(path("b")))},
      config);
  CHECK(partner.get() == "file,line,reason,text\n");
}

TEST_CASE_METHOD(Overlap, "No more programs run at once than there are threads, though one's rows wait") {
  config.threads = 1;
  const std::string pipe = fifo("pipe");
  auto consumer = std::async(std::launch::async, [&] {
    std::ifstream in(pipe);
    std::this_thread::sleep_for(200ms);
    return std::count(std::istreambuf_iterator<char>(in), {}, '\n');
  });
  const auto alone = [&](const std::string& command) {
    return numbers(1).pipe({"sh", "-c", "mkdir \"$0\" && " + command + " && rmdir \"$0\"", path("lock")});
  };
  run({alone("seq 1000000").write(lines(pipe).single_file()), alone("true").write(lines(path("other")))},
      config);
  CHECK(consumer.get() == 1'000'000);
}

TEST_CASE_METHOD(Overlap, "A job that a function runs does not suspend the function's task") {
  config.threads = 1;
  const std::string pipe = fifo("pipe");
  auto consumer = std::async(std::launch::async, [&] {
    std::this_thread::sleep_for(100ms);
    std::ifstream in(pipe);
    return in.get();
  });
  std::atomic<bool> is_inside{false};
  const auto run_job = [&](int /*number*/) {
    is_inside = true;
    numbers(0).write(csv(pipe).single_file()).run(config);
    return is_inside.exchange(false);
  };
  const auto is_alone = [&](int /*number*/) { return !is_inside; };
  const Report report = run(
      {numbers(1).filter(run_job).write(csv(path("a"))), numbers(1).filter(is_alone).write(csv(path("b")))},
      config);
  CHECK(report.rows_written == 2);
  CHECK(consumer.get() == EOF);
}

TEST_CASE_METHOD(Overlap,
                 "A task sleeps through its wait for a program, though that has closed its outputs") {
  config.threads = 1;
  const auto switches = [] {
    rusage usage{};
    ::getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
  };
  const auto before = switches();
  CHECK(numbers().pipe({"sh", "-c", "exec >&- 2>&-; sleep 0.5"}).count(config) == 0);
  CHECK(switches() - before < 100);
}
