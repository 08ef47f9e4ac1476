#pragma once

#include <algorithm>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/experimental/concurrent_channel.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/use_awaitable.hpp>

#include "sluice/base/core.hpp"
#include "sluice/base/macros.hpp"
#include "sluice/runtime/core_queue.hpp"
#include "sluice/runtime/scheduler.hpp"

namespace sluice::detail {

/// One coroutine for each component's planning, one for each activity and one for each of its workers. They
/// suspend on channels, for one another and for a core. Every channel has room for all that is ever sent to
/// it and none is closed, which keeps clear of Asio 1.81's faults in both.
class Scheduler {
 public:
  Scheduler(const SchedulerWork& work, StopFlag& stop)
      : work_(work), stop_(stop), cores_(work.cores, work.slots) {
    send(turn_to_plan_);
  }

  SLUICE_DETAIL_COLD void run() {
    for (std::size_t component = 0; component < work_.components; ++component)
      spawn(plan_rounds(component, planners_.emplace_back(context_.get_executor(), SIZE_MAX)));
    guarded([&] { add_threads(0); });
    context_.run();
    for (std::thread& thread : threads_) thread.join();
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  // A concrete executor compiles in much less time than Asio's type-erased default.
  using Executor = boost::asio::io_context::executor_type;
  using Coroutine = boost::asio::awaitable<void, Executor>;
  using Channel =
      boost::asio::experimental::concurrent_channel<Executor, void(boost::system::error_code, std::size_t)>;

  struct Vertex {
    Vertex(std::unique_ptr<Activity> given, const Executor& executor)
        : activity(std::move(given)), inbox(executor, SIZE_MAX), slots(executor, SIZE_MAX) {}

    std::unique_ptr<Activity> activity;
    Channel inbox;
    Channel slots;
    /// The workers that its phase could still use, and those that have not returned.
    std::atomic<std::ptrdiff_t> wanted = 0;
    std::atomic<std::size_t> working = 0;
    /// These two are guarded by `mutex_`.
    std::vector<Channel*> followers;
    bool has_ended = false;
  };

  class HeldCore final : public Core {
   public:
    HeldCore(Scheduler& scheduler, Vertex& vertex)
        : Core(scheduler.cores_.woken()), scheduler_(scheduler), vertex_(vertex) {
      if (scheduler.work_.slots > scheduler.work_.cores && !vertex.activity->may_hold_locks) current() = this;
    }
    ~HeldCore() override { current() = nullptr; }

    void suspend(Wait cause) override {
      scheduler_.add_threads(1);
      if (scheduler_.cores_.release(pins != 0) && cause == Wait::for_store_on_demand)
        scheduler_.add_worker(vertex_);
    }
    void resume() override {
      scheduler_.cores_.reacquire(pins != 0);
      --scheduler_.parked_;
    }

   private:
    // This thread takes the place of the woken one among those that are parked.
    void yield() override {
      ++scheduler_.parked_;
      scheduler_.cores_.yield();
      --scheduler_.parked_;
    }

    Scheduler& scheduler_;
    Vertex& vertex_;
  };

  static void send(Channel& channel, std::size_t value = 0) {
    channel.try_send(boost::system::error_code(), value);
  }
  static boost::asio::awaitable<std::size_t, Executor> receive(Channel& channel) {
    return channel.async_receive(boost::asio::use_awaitable_t<Executor>());
  }
  void request_core(CoreQueue::Claim claim, Channel& channel, bool may_hold_locks = false) {
    cores_.request(claim, [&channel](std::size_t slot) { send(channel, slot); }, may_hold_locks);
  }

  SLUICE_DETAIL_COLD void spawn(Coroutine coroutine) {
    boost::asio::co_spawn(context_.get_executor(), std::move(coroutine),
                          [this](const std::exception_ptr& error) {
                            if (error) record(error);
                          });
  }

  Coroutine plan_rounds(std::size_t component, Channel& inbox) {
    for (bool is_last = false; !is_last;) {
      co_await receive(turn_to_plan_);
      request_core(CoreQueue::planning, inbox);
      co_await receive(inbox);
      std::size_t awaited = 0;
      is_last = plan_round(component, inbox, awaited);
      cores_.release();
      send(turn_to_plan_);
      for (; awaited != 0; --awaited) co_await receive(inbox);
    }
  }

  Coroutine run_activity(Vertex& vertex, std::size_t awaited) {
    for (; awaited != 0; --awaited) co_await receive(vertex.inbox);
    while (true) {
      request_core(CoreQueue::planning, vertex.inbox);
      co_await receive(vertex.inbox);
      const bool has_phase = start_phase(vertex);
      cores_.release();
      if (!has_phase) break;
      co_await receive(vertex.inbox);
    }
    end(vertex);
  }

  Coroutine run_worker(Vertex& vertex) {
    const std::size_t slot = co_await receive(vertex.slots);
    work(vertex, slot);
    cores_.release_with(slot, vertex.activity->may_hold_locks);
    leave(vertex);
  }

  /// Returns whether it was the last, as it is after a failure.
  SLUICE_DETAIL_COLD bool plan_round(std::size_t component, Channel& inbox, std::size_t& awaited) {
    ActivityRound round{.is_last = true};
    guarded([&] { round = work_.next_round(component); });
    for (std::unique_ptr<Activity>& activity : round.added) {
      Vertex& vertex = vertices_.emplace_back(std::move(activity), context_.get_executor());
      spawn(run_activity(vertex, follow(vertex.activity->after, vertex.inbox)));
    }
    awaited = follow(round.awaited, inbox);
    return round.is_last;
  }

  /// Has each of these that has not ended send to the inbox when it does, and returns their number.
  std::size_t follow(const std::vector<std::size_t>& indexes, Channel& inbox) {
    const std::lock_guard lock(mutex_);
    std::size_t running = 0;
    for (const std::size_t index : indexes) {
      if (vertices_[index].has_ended) continue;
      vertices_[index].followers.push_back(&inbox);
      ++running;
    }
    return running;
  }

  SLUICE_DETAIL_COLD void end(Vertex& vertex) {
    const std::lock_guard lock(mutex_);
    vertex.has_ended = true;
    for (Channel* inbox : vertex.followers) send(*inbox);
  }

  SLUICE_DETAIL_COLD bool start_phase(Vertex& vertex) {
    std::size_t wanted = 0;
    guarded([&] { wanted = std::min(vertex.activity->next_phase(), work_.slots); });
    if (wanted == 0) return false;
    vertex.wanted = static_cast<std::ptrdiff_t>(wanted);
    // The phase must not end before all its first workers have begun.
    ++vertex.working;
    for (std::size_t i = 0; i < std::min(wanted, work_.cores); ++i) add_worker(vertex);
    leave(vertex);
    return true;
  }

  SLUICE_DETAIL_COLD void add_worker(Vertex& vertex) {
    if (vertex.wanted-- <= 0) return;
    ++vertex.working;
    spawn(run_worker(vertex));
    request_core(CoreQueue::new_worker, vertex.slots, vertex.activity->may_hold_locks);
  }

  static void leave(Vertex& vertex) {
    if (--vertex.working == 0) send(vertex.inbox);
  }

  void work(Vertex& vertex, std::size_t slot) {
    const HeldCore core(*this, vertex);
    guarded([&] { vertex.activity->work(slot); });
  }

  /// Keeps a thread for each core, besides those that are parked and about to be.
  SLUICE_DETAIL_COLD void add_threads(std::size_t parking) {
    const std::lock_guard lock(mutex_);
    const std::size_t wanted = std::min(work_.cores + parked_ + parking, work_.cores + work_.slots);
    while (threads_.size() + 1 < wanted) threads_.emplace_back([this] { context_.run(); });
    parked_ += parking;
  }

  template <class Action>
  void guarded(Action action) {
    try {
      stop_.check();
      action();
    } catch (...) {
      record(std::current_exception());
    }
  }

  SLUICE_DETAIL_COLD void record(const std::exception_ptr& error) {
    const std::lock_guard lock(mutex_);
    if (!failure_) failure_ = error;
    stop_.raise();
  }

  const SchedulerWork& work_;
  StopFlag& stop_;
  CoreQueue cores_;
  boost::asio::io_context context_;
  Channel turn_to_plan_{context_.get_executor(), 1};
  /// An inbox for each component.
  std::deque<Channel> planners_;
  /// By index. Only the coroutine whose turn it is to plan uses the container itself.
  std::deque<Vertex> vertices_;
  std::mutex mutex_;
  std::vector<std::thread> threads_;
  std::atomic<std::size_t> parked_ = 0;
  std::exception_ptr failure_;
};

SLUICE_DETAIL_API void run_activities(const SchedulerWork& work, StopFlag& stop) {
  Scheduler(work, stop).run();
}

}  // namespace sluice::detail
