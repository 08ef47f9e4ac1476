#include <atomic>
#include <barrier>
#include <deque>
#include <functional>
#include <random>
#include <thread>

#include "sluice/runtime/memory_pool.hpp"
#include "sluice/runtime/scheduler.hpp"
#include "sluice/runtime/task_queue.hpp"
#include "support/catch.hpp"

namespace {

using namespace sluice;
using namespace sluice::detail;

struct Mine {};

/// What it shares with other activities is in plain variables, so ThreadSanitizer sees a missing hand-off.
struct Scripted final : Activity {
  std::size_t next_phase() override {
    on_phase();
    return phase < widths.size() ? widths[phase++] : 0;
  }
  void work(std::size_t slot) override { on_work(slot); }

  /// The workers that each phase asks for.
  std::vector<std::size_t> widths;
  std::size_t phase = 0;
  std::function<void()> on_phase = [] {};
  std::function<void(std::size_t)> on_work = [](std::size_t /*slot*/) {};
};

struct Borrowed final : Activity {
  explicit Borrowed(Scripted& given) : script(given) {
    after = given.after;
    may_hold_locks = given.may_hold_locks;
  }
  std::size_t next_phase() override { return script.next_phase(); }
  void work(std::size_t slot) override { script.work(slot); }

  Scripted& script;
};

struct Graph {
  Scripted& add(std::vector<std::size_t> widths, std::vector<std::size_t> after = {}) {
    Scripted& added = activities.emplace_back();
    added.widths = std::move(widths);
    added.after = std::move(after);
    return added;
  }
  void run(std::size_t threads, std::size_t spare_slots = 0) {
    const auto all_at_once = [&](std::size_t /*component*/) {
      ActivityRound round{.is_last = true};
      for (Scripted& activity : activities) round.added.push_back(std::make_unique<Borrowed>(activity));
      return round;
    };
    run_activities({1, all_at_once, threads, threads + spare_slots}, stop);
  }
  void wait_for_stop() const {
    while (!stop.raised()) std::this_thread::yield();
  }

  std::deque<Scripted> activities;
  StopFlag stop;
};

}  // namespace

TEST_CASE_METHOD(Graph, "In random graphs each phase follows all before it, and no slot is shared") {
  const unsigned seed = GENERATE(range(0U, 100U));
  std::mt19937 random(seed);
  const std::size_t threads = 1 + random() % 8;
  const std::size_t size = random() % 20;
  std::vector<std::size_t> by_slot(threads);
  std::vector<std::atomic<bool>> seated(threads);
  std::vector<std::atomic<std::size_t>> finished_work(size);
  std::vector<std::size_t> asked_work(size);
  std::vector<int> ended(size);
  std::atomic<int> faults{0};

  for (std::size_t index = 0; index < size; ++index) {
    Scripted& activity = add({});
    while (random() % 4 != 0) activity.widths.push_back(1 + random() % 10);
    while (index != 0 && random() % 3 != 0) activity.after.push_back(random() % index);
    activity.on_phase = [&, index] {
      const Scripted& self = activities[index];
      for (const std::size_t earlier : self.after) faults += ended[earlier] == 1 ? 0 : 1;
      faults += finished_work[index] == asked_work[index] ? 0 : 1;
      if (self.phase == self.widths.size()) {
        ++ended[index];
      } else {
        asked_work[index] += std::min(self.widths[self.phase], threads);
      }
    };
    activity.on_work = [&, index](std::size_t slot) {
      faults += seated.at(slot).exchange(true, std::memory_order_relaxed) ? 1 : 0;
      ++by_slot[slot];
      std::this_thread::yield();
      seated[slot].store(false, std::memory_order_relaxed);
      finished_work[index].fetch_add(1, std::memory_order_relaxed);
    };
  }
  run(threads);
  CAPTURE(seed);
  CHECK(faults == 0);
  CHECK(ended == std::vector(size, 1));
}

TEST_CASE_METHOD(Graph, "Independent activities, and the workers of each, run at the same time") {
  std::barrier everyone(6);
  std::atomic<int> met{0};
  for (const std::size_t workers : {1, 2, 3}) {
    add({workers}).on_work = [&](std::size_t /*slot*/) {
      everyone.arrive_and_wait();
      ++met;
    };
  }
  run(6);
  CHECK(met == 6);
}

TEST_CASE_METHOD(Graph, "With one thread, all work is done on the caller's") {
  std::vector<std::thread::id> threads;
  add({4, 4}).on_work = [&](std::size_t /*slot*/) { threads.push_back(std::this_thread::get_id()); };
  run(1);
  CHECK(threads == std::vector(2, std::this_thread::get_id()));
}

TEST_CASE_METHOD(Graph, "The first exception stops the rest, and comes out once every worker has returned") {
  std::barrier everyone(4);
  std::atomic<int> returned{0};
  add({3, 1}).on_work = [&](std::size_t /*slot*/) {
    everyone.arrive_and_wait();
    wait_for_stop();
    ++returned;
    throw std::runtime_error("a later failure");
  };
  const auto fail = [&] {
    everyone.arrive_and_wait();
    throw Mine{};
  };
  Scripted& failing = add({1});
  SECTION("from a worker") {
    failing.on_work = [&](std::size_t /*slot*/) { fail(); };
  }
  SECTION("from the start of a phase") { failing.on_phase = fail; }
  const Scripted& later = add({1}, {0, 1});

  CHECK_THROWS_AS(run(4), Mine);
  CHECK(returned == 3);
  CHECK(activities[0].phase == 1);
  CHECK(later.phase == 0);
}

TEST_CASE_METHOD(Graph, "A stop from outside ends the run with Cancelled") {
  add({1, 1}).on_work = [&](std::size_t /*slot*/) { std::jthread([&] { stop.raise(); }).join(); };
  CHECK_THROWS_AS(run(2), Cancelled);
  CHECK(activities[0].phase == 1);
}

TEST_CASE_METHOD(Graph, "Tasks that wait for their turn get it in order, unless the run stops") {
  constexpr std::size_t tasks = 500;
  TaskQueue queue(0, tasks);
  const std::size_t failing = GENERATE(std::size_t{100}, std::size_t{tasks});
  std::vector<std::size_t> order;
  add({4}).on_work = [&](std::size_t /*slot*/) {
    while (const auto task = queue.claim()) {
      queue.wait_until_earliest(*task, stop);
      if (*task == failing) throw Mine{};
      order.push_back(*task);
      queue.complete(*task);
    }
  };
  const std::size_t spare_slots = GENERATE(0, 4);
  if (failing == tasks) {
    run(4, spare_slots);
  } else {
    CHECK_THROWS_AS(run(4, spare_slots), Mine);
  }
  CHECK(order.size() == failing);
  CHECK(std::is_sorted(order.begin(), order.end()));
}

TEST_CASE_METHOD(Graph, "However tasks are suspended and displaced, no more compute than there are cores") {
  const unsigned seed = GENERATE(range(0U, 20U));
  const std::size_t cores = 1 + seed % 3;
  std::atomic<std::size_t> computing{0};
  std::atomic<int> faults{0};
  std::atomic<unsigned> workers{0};
  for (std::size_t index = 0; index < 6; ++index) {
    add({5, 2}, index < 4 ? std::vector<std::size_t>() : std::vector{index - 4}).on_work =
        [&](std::size_t slot) {
          std::mt19937 random(seed * 1000 + workers++);
          faults += slot < cores + 3 ? 0 : 1;
          for (int step = 0; step < 20; ++step) {
            faults += ++computing > cores ? 1 : 0;
            std::this_thread::yield();
            --computing;
            Core::current()->yield_if_wanted();
            const Suspension suspension(random() % 2 == 0 ? Wait::for_pipe : Wait::for_store_on_demand);
            std::this_thread::sleep_for(std::chrono::microseconds(random() % 50));
          }
        };
  }
  run(cores, 3);
  CAPTURE(seed);
  CHECK(faults == 0);
  CHECK(std::ranges::all_of(activities, [](const Scripted& each) { return each.phase == 2; }));
}

TEST_CASE_METHOD(Graph, "No worker starts on the core of a pinned task that waits") {
  const Wait cause = GENERATE(Wait::for_pipe, Wait::for_task);
  std::atomic<bool> other_has_run{false};
  bool saw_it_run = true;
  add({1}).on_work = [&](std::size_t /*slot*/) {
    const CorePin pin;
    const Suspension suspension(cause);
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    saw_it_run = other_has_run;
  };
  add({1}).on_work = [&](std::size_t /*slot*/) { other_has_run = true; };
  run(1, 1);
  CHECK(other_has_run);
  CHECK_FALSE(saw_it_run);
}

TEST_CASE_METHOD(Graph, "A pinned task that waits lends its core to one that has woken") {
  const Wait cause = GENERATE(Wait::for_pipe, Wait::for_task, Wait::for_store);
  std::atomic<bool> is_waiting{false};
  std::atomic<bool> has_resumed{false};
  add({1}).on_work = [&](std::size_t /*slot*/) {
    {
      const Suspension suspension(Wait::for_store);
      is_waiting.wait(false);
    }
    has_resumed = true;
    has_resumed.notify_all();
  };
  add({1}).on_work = [&](std::size_t /*slot*/) {
    const CorePin pin;
    is_waiting = true;
    is_waiting.notify_all();
    const Suspension suspension(cause);
    has_resumed.wait(false);
  };
  run(1, 1);
  CHECK(has_resumed);
}

TEST_CASE_METHOD(Graph, "While a worker may hold a lock, it is not suspended and every other has a core") {
  const unsigned seed = GENERATE(range(0U, 30U));
  const std::size_t cores = 1 + seed % 3;
  std::mutex users_lock;
  std::atomic<std::size_t> workers{0};
  std::atomic<int> faults{0};
  for (std::size_t index = 0; index < 6; ++index) {
    Scripted& activity = add({4, 2});
    activity.may_hold_locks = hash_words(seed, index) % 3 == 0;
    activity.on_work = [&, holds = activity.may_hold_locks](std::size_t /*slot*/) {
      ++workers;
      for (int step = 0; step < 5; ++step) {
        std::unique_lock lock(users_lock);
        if (!holds) lock.unlock();
        const Suspension suspension(step % 2 == 0 ? Wait::for_task : Wait::for_store_on_demand);
        std::this_thread::sleep_for(std::chrono::microseconds(50));
        faults += holds && workers > cores ? 1 : 0;
      }
      --workers;
    };
  }
  run(cores, 3);
  CAPTURE(seed);
  CHECK(faults == 0);
}

TEST_CASE_METHOD(Graph, "Workers that race for a pool never hold more than it has") {
  MemoryPool pool(100);
  std::atomic<int> holders{0};
  std::atomic<int> excess{0};
  add({4}).on_work = [&](std::size_t /*slot*/) {
    for (int i = 0; i < 2000; ++i) {
      Reservation reservation;
      if (!pool.try_grow(reservation, 40)) continue;
      excess += ++holders > 2 ? 1 : 0;
      std::this_thread::yield();
      --holders;
    }
  };
  run(4);
  CHECK(excess == 0);
  CHECK(pool.available() == 100);
}
