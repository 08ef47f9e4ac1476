#pragma once

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <vector>

#include "sluice/base/stop_flag.hpp"

namespace sluice::detail {

/// Hands out the tasks [first, last) in order, and knows which of the running ones is the earliest.
class TaskQueue {
 public:
  TaskQueue(std::size_t first, std::size_t last) : next_(first), last_(last) {}

  std::optional<std::size_t> claim() {
    const std::lock_guard lock(mutex_);
    if (next_ == last_) return std::nullopt;
    running_.push_back(next_);
    return next_++;
  }

  /// No task that is claimed from now on comes before this one.
  std::size_t peek() {
    const std::lock_guard lock(mutex_);
    return next_;
  }
  bool empty() { return peek() == last_; }

  void complete(std::size_t task) {
    const std::lock_guard lock(mutex_);
    running_.erase(std::find(running_.begin(), running_.end(), task));
    completed_.notify_all();
  }

  bool is_earliest(std::size_t task) {
    const std::lock_guard lock(mutex_);
    return running_.front() == task;
  }

  void wait_until_earliest(std::size_t task, const StopFlag& stop) {
    if (is_earliest(task)) return;
    stop.wait(Wait::for_task, kBriefWait, mutex_, completed_, [&] { return running_.front() == task; });
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any completed_;
  std::vector<std::size_t> running_;
  std::size_t next_;
  std::size_t last_;
};

}  // namespace sluice::detail
