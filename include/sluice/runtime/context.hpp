#pragma once

// What the code inside a run may ask of the run, and of the worker that it is on.

#include "sluice/base/message.hpp"
#include "sluice/runtime/batch.hpp"
#include "sluice/runtime/config.hpp"
#include "sluice/runtime/execution_target.hpp"
#include "sluice/runtime/report.hpp"
#include "sluice/storage/table_reading.hpp"

namespace sluice::detail {

/// What one run may use. docs/tuning.md gives the reasons.
struct Limits {
  std::size_t memory = 0;
  std::size_t threads = 0;
  /// The most workers at one time. Those past `threads` start only while others are suspended.
  std::size_t workers = 0;
  /// The capacity of the run's MemoryPool.
  std::size_t pool_bytes = 0;
  /// The most of that which one worker's operators may reserve.
  std::size_t worker_bytes = 0;
  /// The most of it which hash joins may reserve for their tables, all together.
  std::size_t table_bytes = 0;
  /// The most freed memory that is kept to be used again. It is outside the pool.
  std::size_t spare_bytes = 0;
  std::size_t max_record = 0;
  /// The most reads that may be under way ahead of the workers.
  std::size_t fetchers = 0;
};

/// `what` says which record or state, and where.
[[noreturn]] SLUICE_DETAIL_COLD inline void fail_too_large(Bytes what, const Limits& limits) {
  fail({what, " is larger than the limit of ", size_text(limits.max_record),
        "; raise the memory budget or Config::max_record (--max-record)"});
}

class FileFilter;
class MemoryPool;

struct RunContext {
  /// The files that a source is to read for its path.
  std::vector<InputFile> input_files(const std::string& path) const {
    std::vector<InputFile> files = chosen_files != nullptr ? *chosen_files : storage.list(path);
    if (reading != nullptr && reading->path.empty()) reading->note_files(path, files);
    return files;
  }
  /// How many files of a path to look at together, while a job is planned.
  std::size_t requests_at_once(Bytes path) const {
    constexpr std::size_t most = 32;
    return path.starts_with("s3://") ? std::min(most, limits.memory / (4 * kMiB)) : limits.threads;
  }

  const Config& config;
  const Limits& limits;
  Storage& storage;
  const StopFlag& stop;
  ExecutionTarget target{};
  /// Set while a source is opened whose files the planner has listed already.
  const std::vector<InputFile>* chosen_files = nullptr;
  /// What a format reserves its large buffers from. Null outside a job.
  MemoryPool* memory = nullptr;
  /// Set while a source is opened that a filter follows.
  FileFilter* file_filter = nullptr;
  /// Set while a source is opened, to take what it finds.
  TableReading* reading = nullptr;
};

/// Some bytes of an input file.
struct InputRange {
  const InputFile* file = nullptr;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

/// Stands between one task and the storage, to read ahead. Its files are for that task's thread alone.
class InputOpener : public Interface {
 public:
  virtual std::unique_ptr<RandomAccessFile> open(const InputFile& file) = 0;
  /// Whether `RandomAccessFile::will_read` now starts a read.
  virtual bool reads_ahead() = 0;
};

/// Keeps a worker on its core if it needs more memory than a worker beyond the threads has, since the pool
/// may have been overdrawn for it.
class PinIfLarge {
 public:
  explicit PinIfLarge(std::size_t required_bytes) {
    if (required_bytes > 8 * kMiB) pin_.emplace();
  }

 private:
  std::optional<CorePin> pin_;
};

/// One thread at work on one stage.
class Worker : public Interface {
 public:
  explicit Worker(const RunContext& context) : run(context) {}

  /// For an input of the current task, which the file must not outlive.
  std::unique_ptr<RandomAccessFile> open(const InputFile& file) const {
    return inputs != nullptr ? inputs->open(file) : run.storage.open(file);
  }
  std::unique_ptr<ByteSource> open_stream(const InputFile& file) const {
    if (inputs == nullptr || file.is_stream) return run.storage.open_stream(file);
    return std::make_unique<FileStream>(open(file), file.size);
  }

  /// Waits until every earlier task of the stage has ended, so that this one may write in order. The
  /// earliest running task never waits.
  virtual void wait_for_turn() = 0;
  /// Call before holding a record of more than kUsualRecord. It reserves room for the record's copies until
  /// the task ends, and waits for its turn if there is none.
  virtual void admit_large_record(std::size_t /*bytes*/) {}
  /// Whether `wait_for_turn` would return at once.
  virtual bool has_turn() { return true; }
  /// Unwinds the task if earlier ones have given a `limit` all that it needs.
  virtual void end_if_unneeded() {}
  /// Call inside a `catch` that throws again. Says which input the exception came from, such as a file and a
  /// line, for `run_main` to print beside it. The exception itself reaches the caller unchanged.
  virtual void note_failure(const std::string& /*context*/) {}
  /// Call inside a `catch` that throws again, where a user's function could catch the exception next. The run
  /// then fails with it anyway.
  virtual void fail_run() {}
  /// Counts rows that a scan has read, and that a filter pushed down into it has dropped.
  virtual void count_filtered(std::size_t /*rows*/) {}

  const RunContext& run;
  /// Its slot, which is below `Limits::workers`.
  std::size_t index = 0;
  /// The current task of the stage.
  std::size_t task = 0;
  /// The most that an operator with a large buffer or table may reserve, for each share that it has.
  std::size_t allowance = 0;
  /// Added to without a lock. The executor collects it.
  Totals totals;
  /// Set during a task of a scan.
  InputOpener* inputs = nullptr;
};

/// For work that is done between stages, on the thread that runs the job.
class LoneWorker final : public Worker {
 public:
  using Worker::Worker;
  void wait_for_turn() override {}
};

}  // namespace sluice::detail
