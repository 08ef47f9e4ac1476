#pragma once

// Runs jobs from inside an Asio program.

#include <thread>
#include <utility>

#include <boost/asio/awaitable.hpp>
#include <boost/asio/experimental/concurrent_channel.hpp>
#include <boost/asio/this_coro.hpp>
#include <boost/asio/use_awaitable.hpp>

#include "sluice/base/stop_source.hpp"
#include "sluice/sluice.hpp"

namespace sluice {
namespace detail {

/// A run on a thread of its own. Destroying it stops the run and waits for that.
class BackgroundRun {
 public:
  BackgroundRun(const boost::asio::any_io_executor& executor, std::vector<Job> jobs, Config config)
      : ended_(executor, 1),
        thread_([this, jobs = std::move(jobs), config = std::move(config)](const std::stop_token& abandoned) {
          work(jobs, config, abandoned);
        }) {}

  boost::asio::awaitable<bool> ended() { return ended_.async_receive(boost::asio::use_awaitable); }
  Report result() {
    thread_.join();
    if (failure_) std::rethrow_exception(failure_);
    return std::move(report_);
  }

 private:
  void work(const std::vector<Job>& jobs, Config config, const std::stop_token& abandoned) {
    try {
      StopSource either;
      const auto relay = [&either] { either.request_stop(); };
      const std::stop_callback on_abandon(abandoned, relay);
      const std::stop_callback on_request(std::exchange(config.stop, either.get_token()), relay);
      report_ = run(jobs, config);
    } catch (...) {
      failure_ = std::current_exception();
    }
    if (!abandoned.stop_requested()) ended_.try_send(boost::system::error_code(), true);
  }

  boost::asio::experimental::concurrent_channel<void(boost::system::error_code, bool)> ended_;
  Report report_;
  std::exception_ptr failure_;
  std::jthread thread_;
};

inline boost::asio::awaitable<Report> await_run(std::vector<Job> jobs, Config config) {
  const boost::asio::any_io_executor executor = co_await boost::asio::this_coro::executor;
  BackgroundRun background(executor, std::move(jobs), std::move(config));
  co_await background.ended();
  co_return background.result();
}

/// One job, a braced list of them or a vector. Inside a `co_await`, g++ 12 cannot compile a braced vector.
class JobList {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  template <std::same_as<Job>... Jobs>
  JobList(const Jobs&... each) : jobs{each...} {}
  JobList(std::vector<Job> all) : jobs(std::move(all)) {}
  // NOLINTEND(google-explicit-constructor)

  std::vector<Job> jobs;
};

}  // namespace detail

/// `co_await async_run(jobs, config)` is `run(jobs, config)` on the jobs' own threads, so the caller's stay
/// free. Cancelling or destroying the awaiting coroutine stops the run.
inline boost::asio::awaitable<Report> async_run(const detail::JobList& list, const Config& config) {
  return detail::await_run(list.jobs, config);
}

/// A Config that was made inside the `co_await` may own none of its members (see coroutine_fault.hpp). It is
/// then given empty ones, so that its destructor frees nothing.
inline boost::asio::awaitable<Report> async_run(const detail::JobList& list, Config&& config) {
  Config copy = config;
  if (SLUICE_DETAIL_DESTROYS_AWAITED_TWICE && config.internals.witness.saw_copy()) std::construct_at(&config);
  return detail::await_run(list.jobs, std::move(copy));
}

inline boost::asio::awaitable<Report> async_run(const detail::JobList& list) {
  return detail::await_run(list.jobs, {});
}

}  // namespace sluice
