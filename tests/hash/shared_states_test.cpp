// The states that an aggregate's workers share, with the order of their calls under the test's control.

#include <future>
#include <map>
#include <unordered_map>

#include <sluice/sluice.hpp>

#include "sluice/operators/shared_states.hpp"
#include "support/catch.hpp"
#include "support/temp_dir.hpp"

namespace {

using namespace sluice;
using namespace sluice::detail;

using Counts = std::map<std::string, std::int64_t>;

struct Sharing {
  /// Counts each key in [first, last) once, and returns how many of them were merged. Every third key is too
  /// long for its slot.
  std::size_t absorb(int first, int last) {
    KeyTable table(counting.state_type(), 4 * kMiB, run);
    const void* row = &first;
    EncodedBatch cells;
    TableKeys keys;
    Lookup found;
    for (int number = first; number < last; ++number) {
      const std::string key = std::string(number % 3 == 0 ? 20 : 1, 'k') + std::to_string(number);
      cells.clear();
      cells.buffer().append(key);
      cells.end_row();
      if (!table.has_room()) table.grow();
      keys.assign(cells);
      table.find_or_add(keys, found);
      counting.create(found.states.data(), found.fresh_rows());
      counting.add({&row, nullptr, 1}, found.states.data());
      const std::lock_guard lock(mutex);
      ++expected[key];
    }
    LoneWorker worker(run);
    return shared.absorb(table, caller(worker));
  }

  void drain() {
    LoneWorker worker(run);
    shared.drain(caller(worker));
  }

  SharedStates::Caller caller(Worker& worker) {
    return {.worker = worker, .pool = pool, .limit = limit, .pass_on = [this](Bytes key, const void* state) {
              const std::lock_guard lock(mutex);
              passed_on[std::string(key)] += load<std::int64_t>(static_cast<const char*>(state));
              ++passes;
            }};
  }

  const Aggregation<int, true, std::index_sequence<0>, decltype(agg::count())> counting{{agg::count()}};
  const Config config{};
  Limits limits;
  StopFlag stop;
  std::unique_ptr<Storage> storage = make_local_storage({}, stop);
  RunContext run{config, limits, *storage, stop};
  MemoryPool pool{64 * kMiB};
  std::size_t limit = 64 * kMiB;
  SharedStates shared{counting, 4};
  std::mutex mutex;
  Counts expected;
  Counts passed_on;
  std::size_t passes = 0;
};

}  // namespace

TEST_CASE_METHOD(Sharing, "Shared states hold each key once, however many tables have it") {
  CHECK(absorb(0, 10'000) == 10'000);
  CHECK(absorb(0, 0) == 0);
  const std::size_t after_one = pool.used();
  for (int table = 0; table < 4; ++table) CHECK(absorb(0, 10'000) == 10'000);
  CHECK(pool.used() < 2 * after_one);
  drain();
  CHECK(passed_on == expected);
  CHECK(passes == 10'000);
  CHECK(pool.used() == 0);
}

TEST_CASE_METHOD(Sharing, "States that come after the drain are passed on at once") {
  absorb(0, 1000);
  drain();
  CHECK(absorb(500, 1500) == 0);
  CHECK(passed_on == expected);
  CHECK(pool.used() == 0);
}

TEST_CASE_METHOD(Sharing, "Partitions that do not fit pass their states on, and the others keep theirs") {
  limit = 768 * kKiB;
  for (int table = 0; table < 5; ++table) {
    absorb(0, 15'000);
    CHECK(pool.used() <= limit);
  }
  CHECK(passes > 0);
  drain();
  CHECK(passed_on == expected);
  CHECK(passes < 60'000);
}

TEST_CASE_METHOD(Sharing, "Threads share states while one of them drains") {
  limit = GENERATE(128 * kKiB, 64 * kMiB);
  std::vector<std::future<void>> workers;
  for (const int tables : {2, 4, 4}) {
    workers.push_back(std::async(std::launch::async, [this, tables] {
      for (int table = 0; table < tables; ++table) absorb(1000 * table, 1000 * table + 3000);
      drain();
    }));
  }
  for (auto& worker : workers) worker.get();
  CHECK(passed_on == expected);
}

TEST_CASE("An aggregate of more keys than a worker's table holds is right on any threads") {
  constexpr std::int64_t keys = 60'000;
  const std::size_t threads = GENERATE(1, 4);
  const auto key_of = [](std::int64_t row) { return static_cast<std::int64_t>(hash_words(row, 0) % keys); };
  std::map<std::int64_t, std::int64_t> expected;
  for (std::int64_t row = 0; row < 8 * keys; ++row) expected[key_of(row)] += row;
  const auto sums =
      from(std::views::iota(std::int64_t{0}, 8 * keys)).key(key_of).aggregate(agg::sum(std::identity()));
  // A worker's own table has room for half of the keys.
  const Config config{.threads = threads, .internals = {.operator_bytes = 512 * kKiB}};
  std::map<std::int64_t, std::int64_t> found;
  for (const auto& [key, sum] : sums.collect(config)) found[key] = sum;
  CHECK(found == expected);
  const test::TempDir dir;
  // Each worker also shuffles what its own table has at the end.
  if (threads > 1) CHECK(sums.write(csv(dir.path("out"))).run(config).rows_shuffled < 5 * keys);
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
  const auto sums =
      from(std::views::iota(std::int64_t{0}, 4 * stretch)).key(key_of).aggregate(agg::sum(std::identity()));
  for (const auto& [threads, bytes] : {std::pair(1U, 64 * kKiB), {3U, 256 * kKiB}, {2U, kMiB}}) {
    CAPTURE(threads, bytes);
    const auto found = sums.collect({.threads = threads, .internals = {.operator_bytes = bytes}});
    CHECK(found.size() == expected.size());
    CHECK(
        std::ranges::all_of(found, [&](const auto& row) { return expected.at(get<0>(row)) == get<1>(row); }));
  }
}
