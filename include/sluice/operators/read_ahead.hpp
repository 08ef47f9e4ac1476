#pragma once

// Hides the delay of a slow store from a scan. Reads are timed, and once all have proved slow, the bytes of
// the running tasks and of the next few are fetched in pieces, many at once. A local disk never gets that
// far. Where a task's bytes are not known until it starts, other tasks start while it is suspended.

#include <chrono>
#include <map>

#include "sluice/format/source.hpp"
#include "sluice/runtime/fetchers.hpp"

namespace sluice::detail {

/// The pieces that one task will read. It holds a window of them, which for most tasks is all.
class TaskPieces {
 public:
  /// It holds at most `room` bytes.
  TaskPieces(Fetchers& fetchers, std::size_t room) : fetchers_(fetchers), room_(room) {}

  std::size_t reserved() const { return reservation_->size(); }
  bool has_room_for(std::uint64_t bytes) const { return bytes_ + bytes <= room_; }

  /// Whether it has every byte. Neighbouring ranges may overlap a little, so the ends alone do not tell.
  bool has(const InputRange& wanted) const {
    for (std::uint64_t offset = wanted.begin; offset < wanted.end;) {
      const auto found = std::ranges::find_if(pieces_, [&](const Piece& piece) {
        return piece.range.file == wanted.file && piece.range.begin <= offset && offset < piece.range.end;
      });
      if (found == pieces_.end()) return false;
      offset = found->range.end;
    }
    return true;
  }

  /// Starts to fetch as many as its window takes. Returns false, with none added, if memory is short.
  SLUICE_DETAIL_COLD bool add(std::span<const InputRange> ranges, MemoryPool& pool, Totals& totals) {
    std::uint64_t bytes = bytes_;
    for (const InputRange& range : ranges) bytes += range.end - range.begin;
    if (!pool.grow(*reservation_, std::min<std::uint64_t>(bytes, room_), totals)) return false;
    bytes_ = bytes;
    const std::size_t size = std::min(Pages::kHugePage, room_ / 4 + 1);
    for (const InputRange& range : ranges) {
      for (std::uint64_t begin = range.begin; begin < range.end; begin += size)
        pieces_.push_back({{range.file, begin, std::min(begin + size, range.end)}});
    }
    fill_window();
    return true;
  }

  /// What to wait for a piece counts as.
  Wait cause = Wait::for_store_on_demand;

  /// Copies what one piece has from `offset` on, and returns how much that is.
  std::size_t copy(const InputFile& file, std::uint64_t offset, char* to, std::size_t size) {
    for (std::size_t tried = 0; tried < pieces_.size(); ++tried) {
      const std::size_t index = (current_ + tried) % pieces_.size();
      const InputRange& range = pieces_[index].range;
      if (range.file != &file || offset < range.begin || offset >= range.end) continue;
      // A look far ahead does not move the window.
      if (index > last_) return 0;
      move_to(index);
      size = std::min<std::uint64_t>(size, range.end - offset);
      std::memcpy(to, fetchers_.wait_for(*pieces_[index].fetch, cause) + (offset - range.begin), size);
      return size;
    }
    return 0;
  }

 private:
  struct Piece {
    std::size_t size() const { return range.end - range.begin; }

    InputRange range;
    std::shared_ptr<Fetchers::Fetch> fetch{};
  };

  void move_to(std::size_t index) {
    current_ = index;
    if (bytes_ <= room_) return;
    const std::size_t kept = index < first_ ? last_ : index;
    for (; first_ < kept; ++first_) {
      held_ -= pieces_[first_].size();
      pieces_[first_].fetch.reset();
    }
    if (index < first_) first_ = last_ = index;
    fill_window();
  }

  void fill_window() {
    for (; last_ < pieces_.size() && held_ + pieces_[last_].size() <= room_; ++last_) {
      Piece& piece = pieces_[last_];
      held_ += piece.size();
      piece.fetch = std::make_shared<Fetchers::Fetch>(
          Fetchers::Fetch{*piece.range.file, piece.range.begin, piece.range.end, reservation_});
      fetchers_.start(piece.fetch);
    }
  }

  Fetchers& fetchers_;
  std::size_t room_;
  std::shared_ptr<Reservation> reservation_ = std::make_shared<Reservation>();
  std::vector<Piece> pieces_;
  std::uint64_t bytes_ = 0;
  /// The window is the pieces [first_, last_).
  std::size_t first_ = 0;
  std::size_t last_ = 0;
  std::size_t held_ = 0;
  std::size_t current_ = 0;
};

/// What the tasks of one scan share.
class ReadAhead {
 public:
  ReadAhead(const Scan& scan, const RunContext& run, MemoryPool& pool, Fetchers& fetchers)
      : scan_(scan),
        run_(run),
        pool_(pool),
        room_(std::min(run.limits.memory / 4, (run.limits.threads + 1) * kBytesForAThread)),
        fetchers_(fetchers) {}

  /// Opens the inputs of the worker's task, for as long as it lives.
  class Task final : public InputOpener {
   public:
    Task(ReadAhead& shared, Worker& worker) : shared_(shared), worker_(worker) { worker.inputs = this; }
    ~Task() override {
      worker_.inputs = nullptr;
      const std::lock_guard lock(shared_.mutex_);
      shared_.planned_.erase(worker_.task);
      shared_.next_task_ = std::max(shared_.next_task_, worker_.task + 1);
    }

    std::unique_ptr<RandomAccessFile> open(const InputFile& file) override {
      return std::make_unique<File>(*this, file);
    }
    bool reads_ahead() override {
      if (!pieces_ && shared_.is_slow()) pieces_ = shared_.take_pieces(worker_);
      return pieces_ != nullptr;
    }

   private:
    class File final : public RandomAccessFile {
     public:
      File(Task& task, const InputFile& input)
          : task_(task), input_(input), file_(task.worker_.run.storage.open(input)) {}

      void read_at(std::uint64_t offset, char* to, std::size_t size) override {
        while (size != 0 && task_.reads_ahead()) {
          const std::size_t copied = task_.pieces_->copy(input_, offset, to, size);
          if (copied == 0) break;
          offset += copied;
          to += copied;
          size -= copied;
        }
        if (size == 0) return;
        std::optional<Suspension> suspension;
        if (task_.shared_.will_be_slow(input_))
          suspension.emplace(task_.pieces_ ? task_.pieces_->cause : Wait::for_store);
        const auto start = std::chrono::steady_clock::now();
        file_->read_at(offset, to, size);
        task_.shared_.note_read(std::chrono::steady_clock::now() - start);
      }

      void will_read(std::uint64_t begin, std::uint64_t end) override {
        const InputRange range{&input_, begin, std::min(end, input_.size)};
        if (!task_.reads_ahead()) return file_->will_read(begin, end);
        if (range.begin < range.end && !task_.pieces_->has(range) && task_.pieces_->has_room_for(end - begin))
          task_.pieces_->add({&range, 1}, task_.shared_.pool_, task_.worker_.totals);
      }
      void done_with(std::uint64_t begin, std::uint64_t end) override { file_->done_with(begin, end); }

     private:
      Task& task_;
      const InputFile& input_;
      std::unique_ptr<RandomAccessFile> file_;
    };

    ReadAhead& shared_;
    Worker& worker_;
    std::unique_ptr<TaskPieces> pieces_;
  };

 private:
  /// A thread parses up to 1 GB a second, so this much covers a delay of 50 ms.
  static constexpr std::size_t kBytesForAThread = 64 * kMiB;
  /// Far more than a read from the kernel's cache or an SSD, and less than a request to an object store.
  static constexpr std::chrono::milliseconds kSlowRead{5};

  void note_read(std::chrono::nanoseconds time) {
    if (has_fast_read_.load(std::memory_order_relaxed)) return;
    if (time < kSlowRead) has_fast_read_ = true;
    ++reads_;
  }
  /// One slow read may only be a thread that lost its core.
  bool is_slow() const { return !has_fast_read_ && reads_ >= 2 && run_.limits.fetchers != 0; }
  /// A small table on a store is read before any verdict.
  bool will_be_slow(const InputFile& file) const {
    return is_slow() || (!has_fast_read_ && file.path.find("://") != Bytes::npos);
  }

  /// Starts the later tasks' reads too, with the room that running tasks do not need.
  SLUICE_DETAIL_COLD std::unique_ptr<TaskPieces> take_pieces(Worker& worker) {
    std::unique_lock lock(mutex_);
    std::unique_ptr<TaskPieces> own = std::move(planned_[worker.task]);
    planned_.erase(worker.task);
    next_task_ = std::max(next_task_, worker.task + 1);
    lock.unlock();
    if (!own) own = plan(worker.task, worker.totals);
    lock.lock();
    // The lock is not held while a task is planned, since that may spill.
    while (next_task_ < scan_.tasks() && planned_bytes() < room_ / 2) {
      const std::size_t task = next_task_++;
      planned_[task] = nullptr;
      lock.unlock();
      std::unique_ptr<TaskPieces> later = plan(task, worker.totals);
      const bool is_empty = later->reserved() == 0;
      lock.lock();
      if (const auto place = planned_.find(task); place != planned_.end()) place->second = std::move(later);
      if (is_empty) break;
    }
    return own;
  }

  std::unique_ptr<TaskPieces> plan(std::size_t task, Totals& totals) {
    auto pieces = std::make_unique<TaskPieces>(fetchers_, room_of_a_task());
    pieces->add(scan_.ranges_to_read(task), pool_, totals);
    if (pieces->reserved() != 0) pieces->cause = Wait::for_store;
    return pieces;
  }

  std::size_t room_of_a_task() const { return room_ / (2 * run_.limits.threads); }
  std::size_t planned_bytes() const {
    std::size_t bytes = 0;
    for (const auto& [task, pieces] : planned_) bytes += pieces ? pieces->reserved() : room_of_a_task();
    return bytes;
  }

  const Scan& scan_;
  const RunContext& run_;
  MemoryPool& pool_;
  /// Half is for the running tasks, and half for later ones.
  std::size_t room_;
  Fetchers& fetchers_;
  std::atomic<bool> has_fast_read_ = false;
  std::atomic<std::size_t> reads_ = 0;
  std::mutex mutex_;
  /// For tasks that have not started. One that is null is being planned.
  std::map<std::size_t, std::unique_ptr<TaskPieces>> planned_;
  std::size_t next_task_ = 0;
};

}  // namespace sluice::detail
