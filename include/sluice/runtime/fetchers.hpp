#pragma once

#include <deque>
#include <thread>

#include "sluice/base/pages.hpp"
#include "sluice/runtime/context.hpp"
#include "sluice/runtime/memory_pool.hpp"

namespace sluice::detail {

/// A run's threads that only wait for a store, so that many reads are under way while the workers compute.
class Fetchers {
 public:
  /// One read. It is given up if nobody holds it by the time that its turn comes.
  struct Fetch {
    /// A copy, since the read may outlast its scan.
    InputFile file;
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
    /// What its bytes count against, for as long as they exist.
    std::shared_ptr<Reservation> reservation;
    Pages bytes{};
    std::exception_ptr error{};
    bool is_done = false;
  };

  /// It starts no thread until it is asked for something.
  explicit Fetchers(const RunContext& run) : run_(run) {}
  Fetchers(const Fetchers&) = delete;
  Fetchers& operator=(const Fetchers&) = delete;

  SLUICE_DETAIL_COLD ~Fetchers() {
    std::unique_lock lock(mutex_);
    closing_ = true;
    lock.unlock();
    asked_.notify_all();
    for (std::thread& thread : threads_) thread.join();
  }

  SLUICE_DETAIL_COLD void start(const std::shared_ptr<Fetch>& fetch) {
    const std::lock_guard lock(mutex_);
    queue_.push_back(fetch);
    if (queue_.size() > idle_ && threads_.size() < run_.limits.fetchers)
      threads_.emplace_back([this] { serve(); });
    asked_.notify_one();
  }

  /// Throws what the read threw.
  const char* wait_for(const Fetch& fetch, Wait cause) {
    run_.stop.wait(cause, {}, mutex_, done_, [&] { return fetch.is_done; });
    if (fetch.error) std::rethrow_exception(fetch.error);
    return fetch.bytes.data();
  }

 private:
  SLUICE_DETAIL_COLD void serve() {
    std::unique_lock lock(mutex_);
    while (true) {
      ++idle_;
      asked_.wait(lock, [&] { return closing_ || !queue_.empty(); });
      --idle_;
      if (closing_) return;
      const std::shared_ptr<Fetch> fetch = queue_.front().lock();
      queue_.pop_front();
      if (!fetch) continue;
      lock.unlock();
      read(*fetch);
      lock.lock();
      fetch->is_done = true;
      done_.notify_all();
    }
  }

  void read(Fetch& fetch) const {
    try {
      run_.stop.check();
      fetch.bytes = Pages(fetch.end - fetch.begin, Pages::Use::buffer);
      run_.storage.open(fetch.file)->read_at(fetch.begin, fetch.bytes.data(), fetch.bytes.size());
    } catch (...) {
      fetch.error = std::current_exception();
    }
  }

  const RunContext& run_;
  std::mutex mutex_;
  std::condition_variable asked_;
  std::condition_variable_any done_;
  std::deque<std::weak_ptr<Fetch>> queue_;
  std::size_t idle_ = 0;
  bool closing_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace sluice::detail
