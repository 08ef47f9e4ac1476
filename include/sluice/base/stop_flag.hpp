#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>

#include "sluice/base/core.hpp"
#include "sluice/base/error.hpp"
#include "sluice/base/stop_source.hpp"

namespace sluice::detail {

/// Tells every worker of one run to give up. Anything that can take long checks it several times a second.
class StopFlag {
 public:
  void raise() {
    raised_.store(true, std::memory_order_relaxed);
    waiters_.request_stop();
  }
  bool raised() const { return raised_.load(std::memory_order_relaxed); }
  void check() const {
    if (raised()) [[unlikely]]
      throw Cancelled();
  }

  /// Returns once `ready()`, which must then stay true, or throws as soon as the flag is raised. The task is
  /// suspended if that takes longer than `patience`. `mutex` guards what `ready` reads, and must not be held.
  SLUICE_DETAIL_COLD void wait(Wait cause, std::chrono::milliseconds patience, std::mutex& mutex,
                               std::condition_variable_any& changed,
                               const std::function<bool()>& ready) const {
    if (std::unique_lock lock(mutex); changed.wait_for(lock, token(), patience, ready)) return;
    check();
    const Suspension suspension(cause);
    if (std::unique_lock lock(mutex); !changed.wait(lock, token(), ready)) throw Cancelled();
  }

  std::stop_token token() const { return waiters_.get_token(); }

 private:
  StopSource waiters_;
  std::atomic<bool> raised_{false};
};

}  // namespace sluice::detail
