#pragma once

// A run has as many cores as it was given threads, and a worker computes only while it holds one. A task that
// waits is suspended: its core goes to other work, and its stack stays where it is, on a parked thread.
// Fibers would save those threads, but tasks would then share the `thread_local` variables of users'
// functions, and a store's client blocks its thread anyway.

#include <atomic>
#include <chrono>
#include <cstdint>
#include <utility>

#include "sluice/base/interface.hpp"

namespace sluice::detail {

enum class Wait : std::uint8_t {
  /// For another task, which may itself be suspended and need the core.
  for_task,
  /// For whatever is at the other end of a pipe or a stream.
  for_pipe,
  /// For a read of a slow store.
  for_store,
  /// The same, where later tasks' reads cannot be started without those tasks. If the core has no other use,
  /// the stage starts one more worker.
  for_store_on_demand,
};

/// A shorter wait keeps its core, since other work would take it for about this long.
inline constexpr std::chrono::milliseconds kBriefWait{10};

/// One worker's hold on a core.
class Core : public Interface {
 public:
  /// Null outside a worker, in one that may hold a user's lock, and where the budget has no room for more
  /// workers than cores. It is thread-local because the files and pipes that wait know nothing of workers.
  static Core*& current() {
    static thread_local Core* core = nullptr;
    return core;
  }

  virtual void suspend(Wait cause) = 0;
  virtual void resume() = 0;

  /// Call often. If a suspended task has woken and no core is free, that task runs first.
  void yield_if_wanted() {
    if (woken_.load(std::memory_order_relaxed) != 0) [[unlikely]]
      yield();
  }

  std::size_t pins = 0;

 protected:
  explicit Core(const std::atomic<std::size_t>& woken) : woken_(woken) {}

 private:
  virtual void yield() = 0;

  const std::atomic<std::size_t>& woken_;
};

/// While it lives, nothing suspends the task. It is for a job that a user's function runs, perhaps under a
/// lock.
class NoSuspension {
 public:
  NoSuspension() = default;
  NoSuspension(const NoSuspension&) = delete;
  NoSuspension& operator=(const NoSuspension&) = delete;
  ~NoSuspension() { Core::current() = core_; }

 private:
  Core* const core_ = std::exchange(Core::current(), nullptr);
};

/// While it lives, no new worker starts on the task's core. It is for a task that has more memory than the
/// budget allows a worker beyond the threads. Tasks that have begun may still borrow the core.
class CorePin {
 public:
  CorePin() {
    if (core_ != nullptr) ++core_->pins;
  }
  CorePin(const CorePin&) = delete;
  CorePin& operator=(const CorePin&) = delete;
  ~CorePin() {
    if (core_ != nullptr) --core_->pins;
  }

 private:
  Core* const core_ = Core::current();
};

/// While it lives, the task is suspended, and may do nothing but wait. Hold no lock at its start or its end.
class Suspension {
 public:
  explicit Suspension(Wait cause) {
    if (core_ != nullptr) core_->suspend(cause);
  }
  Suspension(const Suspension&) = delete;
  Suspension& operator=(const Suspension&) = delete;
  ~Suspension() {
    if (core_ != nullptr) core_->resume();
  }

 private:
  Core* const core_ = Core::current();
};

}  // namespace sluice::detail
