#pragma once

#include <condition_variable>
#include <thread>

#include "sluice/base/stop_source.hpp"
#include "sluice/physical/execution.hpp"
#include "sluice/physical/results.hpp"

namespace sluice::detail {

/// The run writes to it as to one file, and it holds one chunk for its reader.
class ThreadFeed final : public RowFeed {
 public:
  SLUICE_DETAIL_COLD ThreadFeed(Where where, const NodePtr& input, EncoderPtr encoder, Config config)
      : config_(ProgramScope::complete(std::move(config))),
        relay_(std::exchange(config_.stop, stop_.get_token()), RequestStop{stop_}) {
    thread_ = std::thread(&ThreadFeed::run, this, stream_node(where, input, std::move(encoder), target_));
  }
  ~ThreadFeed() override {
    stop_.request_stop();
    thread_.join();
  }

  std::size_t next(Buffer& rows) override {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return count_ != 0 || ended_; });
    if (failure_ && count_ == 0) std::rethrow_exception(failure_);
    std::swap(rows, rows_);
    changed_.notify_all();
    return std::exchange(count_, 0);
  }

 private:
  struct RequestStop {
    std::stop_source& source;
    void operator()() const { source.request_stop(); }
  };

  struct Writer final : FileWriter {
    Writer(ThreadFeed& owner, const StopFlag& flag) : feed(owner), stop(flag) {}
    void write(Bytes rows, std::size_t count) override { feed.put(rows, count, stop); }
    void close() override {}
    ThreadFeed& feed;
    const StopFlag& stop;
  };

  struct FeedTarget final : Target {
    explicit FeedTarget(ThreadFeed& owner) : feed(owner) {}
    std::unique_ptr<FileWriter> open(const OutputFileKey& /*key*/) override {
      return std::make_unique<Writer>(feed, *stop);
    }
    ThreadFeed& feed;
    /// The run's.
    const StopFlag* stop = nullptr;
  };

  SLUICE_DETAIL_COLD void run(const NodePtr& node) {
    std::exception_ptr failure;
    try {
      Execution execution({node}, config_);
      target_.stop = &execution.state().stop;
      LocalExecutor executor(execution.state());
      execution.run(executor);
    } catch (...) {
      failure = std::current_exception();
    }
    const std::lock_guard lock(mutex_);
    failure_ = std::move(failure);
    ended_ = true;
    changed_.notify_all();
  }

  void put(Bytes rows, std::size_t count, const StopFlag& stop) {
    stop.wait(Wait::for_pipe, kBriefWait, mutex_, changed_, [&] { return count_ == 0; });
    const std::lock_guard lock(mutex_);
    rows_.reset(2 * kWriteBytes);
    rows_.append(rows);
    count_ = count;
    changed_.notify_all();
  }

  StopSource stop_;
  Config config_;
  std::stop_callback<RequestStop> relay_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  Buffer rows_;
  std::size_t count_ = 0;
  bool ended_ = false;
  std::exception_ptr failure_;
  FeedTarget target_{*this};
  std::thread thread_;
};

SLUICE_DETAIL_COLD SLUICE_DETAIL_API std::unique_ptr<RowFeed> feed_rows(Where where, const NodePtr& input,
                                                                        EncoderPtr encoder, Config config) {
  return std::make_unique<ThreadFeed>(where, input, std::move(encoder), std::move(config));
}

}  // namespace sluice::detail
