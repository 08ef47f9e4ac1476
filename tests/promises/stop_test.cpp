// A stop takes effect within a second in every kind of step. A row here takes a millisecond once the stop has
// been asked for, so counting such rows tells the time with no clock.

#include <thread>

#include "promises/job_site.hpp"

namespace {

using namespace sluice;
using namespace sluice::test;

struct Mine {};

constexpr int kManyRows = 60'000;

/// Called for each row by the step under test.
class Trigger {
 public:
  explicit Trigger(bool by_token) : by_token_(by_token) {}

  int pull() {
    const int row = ++rows_;
    if (row == kLastQuick && !by_token_) throw Mine{};
    if (row == kLastQuick) source.request_stop();
    if (row > kLastQuick) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    return 0;
  }
  int milliseconds_late() const { return rows_ - kLastQuick; }

  std::stop_source source;

 private:
  static constexpr int kLastQuick = 10'000;
  bool by_token_;
  std::atomic<int> rows_{0};
};

std::map<std::string, Dataset<int>> slow_steps(const std::string& path, Trigger& trigger) {
  const auto slow = [&trigger](const auto& /*row*/) { return trigger.pull(); };
  const auto fast = [](int n) { return n; };
  const auto one_key = [](int /*n*/) { return 0; };
  const auto drain = [&trigger](int /*key*/, GroupView<int>& rows) {
    for ([[maybe_unused]] const int row : rows) trigger.pull();
    return 0;
  };
  const auto flood = [&trigger](int /*n*/, const Emit<int>& emit) {
    for (;;) emit(trigger.pull());
  };
  const Dataset<int> numbers = from(std::views::iota(0, kManyRows));
  return {
      {"a parser", read(lines(path).parse<int>(slow))},
      {"filter", numbers.filter(slow)},
      {"an endless flat_map", numbers.flat_map<int>(flood)},
      {"a sort's selector", numbers.sort(slow)},
      {"after a sort", numbers.sort(fast).map(slow)},
      {"reduce", numbers.key(one_key).reduce([slow](int a, int /*b*/) { return slow(a); })},
      {"one long group", numbers.key(one_key).map_groups(drain)},
      {"one long group that comes sorted", numbers.key(one_key).sort().map_groups(drain)},
      {"a broadcast join of one key", numbers.key(one_key).join(numbers, Join::broadcast).map(slow)},
      {"a merge join of one key", numbers.key(one_key).join(numbers, Join::shuffle).map(slow)},
  };
}

}  // namespace

TEST_CASE_METHOD(Site, "A token or a user's exception stops every worker within a second, and cleans up") {
  dir.write("in", items(kManyRows, 3));
  const bool by_token = GENERATE(true, false);
  Trigger unused(by_token);
  for (const auto& step : slow_steps(in, unused)) {
    CAPTURE(by_token, step.first);
    Trigger trigger(by_token);
    config = {.threads = 4, .temp_dir = temp, .overwrite = true, .stop = trigger.source.get_token()};
    const Job job = slow_steps(in, trigger).at(step.first).write(csv(out));
    if (by_token) {
      CHECK_THROWS_AS(job.run(config), Cancelled);
    } else {
      CHECK_THROWS_AS(job.run(config), Mine);
    }
    CHECK(trigger.milliseconds_late() < 1000);
    CHECK(is_old());
    require_nothing_left();
  }
}

TEST_CASE_METHOD(Site, "After a stop at any file operation, few more follow and the output is whole") {
  FaultyFileSystem& system = rig();
  config.threads = 1;
  sort_job(in, out).run(config);
  restore_old();
  const std::uint64_t calls = system.calls;
  for (std::uint64_t nth = 1; nth <= calls; ++nth) {
    CAPTURE(nth);
    std::stop_source source;
    config.stop = source.get_token();
    int late_transfers = 0;
    system.calls = 0;
    system.fault = [&](std::string_view call, std::uint64_t number) {
      late_transfers += number > nth && (call == "read" || call == "write") ? 1 : 0;
      if (number == nth) source.request_stop();
      return 0;
    };
    try {
      sort_job(in, out).run(config);
      REQUIRE(is_new());
      restore_old();
    } catch (const Cancelled&) {
      REQUIRE(is_old());
    }
    CHECK(late_transfers <= 3);
    require_nothing_left();
  }
}
