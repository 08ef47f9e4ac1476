#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <numeric>
#include <vector>

#include "sluice/base/macros.hpp"

namespace sluice::detail {

/// Hands out a run's cores, and the slots that stand for its workers' shares of the memory. There may be more
/// slots than cores, for use while tasks are suspended.
///
/// A worker that may hold a user's lock is never suspended, since those that block on the lock could take
/// every core. So that it starves no task that it may be waiting for, there are no more workers than cores
/// meanwhile.
class CoreQueue {
 public:
  /// In order of priority. Only a new worker takes a slot too.
  enum Claim : std::uint8_t { woken_task, planning, displaced_task, new_worker, kinds_of_claim };
  /// Called under the queue's lock.
  using Grant = std::function<void(std::size_t slot)>;

  CoreQueue(std::size_t cores, std::size_t slots)
      : free_cores_(cores), spare_slots_(slots - cores), free_slots_(slots) {
    std::iota(free_slots_.rbegin(), free_slots_.rend(), 0);
  }

  /// How many woken tasks wait for a core.
  const std::atomic<std::size_t>& woken() const { return woken_; }

  SLUICE_DETAIL_COLD void request(Claim claim, Grant grant, bool may_hold_locks = false) {
    const std::lock_guard lock(mutex_);
    claims_[claim].push_back({std::move(grant), may_hold_locks});
    grant_free_cores();
  }

  /// A core that is only `lent` goes to no new worker. Returns whether one more could start at once.
  SLUICE_DETAIL_COLD bool release(bool lent = false) {
    const std::lock_guard lock(mutex_);
    ++free_cores_;
    lent_cores_ += lent ? 1 : 0;
    grant_free_cores();
    return claims_[new_worker].empty() && admits_worker(false);
  }

  SLUICE_DETAIL_COLD void release_with(std::size_t slot, bool may_hold_locks) {
    const std::lock_guard lock(mutex_);
    lock_holders_ -= may_hold_locks ? 1 : 0;
    free_slots_.push_back(slot);
    ++free_cores_;
    grant_free_cores();
  }

  /// Blocks a task whose wait is over until it has a core again.
  void reacquire(bool lent) {
    std::unique_lock lock(mutex_);
    lent_cores_ -= lent ? 1 : 0;
    park(woken_task, lock);
  }

  /// Gives the caller's core to a woken task, if there still is one, and blocks until it has another.
  void yield() {
    std::unique_lock lock(mutex_);
    if (woken_ == 0) return;
    ++free_cores_;
    park(displaced_task, lock);
  }

 private:
  struct Request {
    Grant grant;
    bool may_hold_locks = false;
  };

  SLUICE_DETAIL_COLD void park(Claim claim, std::unique_lock<std::mutex>& lock) {
    std::condition_variable granted;
    bool has_core = false;
    claims_[claim].push_back({[&](std::size_t /*slot*/) {
      has_core = true;
      granted.notify_one();
    }});
    grant_free_cores();
    granted.wait(lock, [&] { return has_core; });
  }

  SLUICE_DETAIL_COLD void grant_free_cores() {
    for (std::size_t claim = 0; claim < kinds_of_claim; ++claim) {
      std::deque<Request>& waiting = claims_[claim];
      for (; free_cores_ != 0 && !waiting.empty(); waiting.pop_front(), --free_cores_) {
        const Request& first = waiting.front();
        if (claim == new_worker && !admits_worker(first.may_hold_locks)) break;
        lock_holders_ += first.may_hold_locks ? 1 : 0;
        first.grant(claim == new_worker ? take_slot() : 0);
      }
    }
    woken_ = claims_[woken_task].size();
  }

  bool admits_worker(bool may_hold_locks) const {
    const std::size_t barred_slots = may_hold_locks || lock_holders_ != 0 ? spare_slots_ : 0;
    return free_cores_ > lent_cores_ && free_slots_.size() > barred_slots;
  }

  std::size_t take_slot() {
    const std::size_t slot = free_slots_.back();
    free_slots_.pop_back();
    return slot;
  }

  std::mutex mutex_;
  std::size_t free_cores_;
  std::size_t lent_cores_ = 0;
  std::size_t lock_holders_ = 0;
  std::size_t spare_slots_;
  /// The last to be freed is the next to be taken, so the spare ones stay unused until they are needed.
  std::vector<std::size_t> free_slots_;
  std::array<std::deque<Request>, kinds_of_claim> claims_;
  alignas(64) std::atomic<std::size_t> woken_ = 0;
};

}  // namespace sluice::detail
