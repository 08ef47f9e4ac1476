#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <vector>

#include "sluice/runtime/context.hpp"

namespace sluice::detail {

/// A scratch file that holds many runs, each in a range of its own. It closes with the last of them.
class SpillFile {
 public:
  /// The kernel keeps an aligned write of this size as one large page, which costs less than many small ones.
  static constexpr std::uint64_t kAlignment = 256 * kKiB;
  using Usage = std::shared_ptr<std::atomic<std::uint64_t>>;

  SpillFile(std::unique_ptr<ScratchFile> file, Usage usage, std::string place)
      : file_(std::move(file)), usage_(std::move(usage)), place_(std::move(place)) {}

  ScratchFile& file() { return *file_; }
  [[noreturn]] SLUICE_DETAIL_COLD void fail_damaged() const {
    fail({"a spill file in ", place_, " is damaged: a block does not match its checksum"});
  }

  /// The start of a new range. What is never written of it takes no disk.
  std::uint64_t reserve(std::uint64_t bytes) {
    const std::uint64_t unit = bytes >= kAlignment ? kAlignment : 4 * kKiB;
    return (end_.fetch_add(bytes + unit) + unit - 1) / unit * unit;
  }

  /// Writes within a reserved range, unless the job's spills would then pass `cap`, where 0 is no cap.
  void write(std::uint64_t offset, Bytes bytes, std::uint64_t cap) {
    if ((*usage_ += bytes.size()) > cap && cap != 0) {
      fail({"the job needs more than its cap of ", size_text(cap), " of spill space in ", place_,
            "; raise Config::max_spill (--max-spill) or the memory budget"});
    }
    file_->write_at(offset, bytes);
  }

  SLUICE_DETAIL_COLD void abandon(std::uint64_t offset, std::uint64_t bytes) {
    const std::lock_guard lock(mutex_);
    *usage_ -= bytes;
    dead_.push_back({offset, bytes});
    dead_bytes_ += bytes;
  }

  /// Gives abandoned ranges back to the disk if there are enough. This is put off because punching holes can
  /// force dirty pages out to the disk, while closing the whole file just drops them.
  SLUICE_DETAIL_COLD void reclaim(std::uint64_t threshold) {
    std::vector<Range> dead;
    {
      const std::lock_guard lock(mutex_);
      if (dead_bytes_ <= threshold) return;
      dead.swap(dead_);
      dead_bytes_ = 0;
    }
    for (const Range& range : dead) file_->discard(range.offset, range.bytes);
  }

  /// Discards a range at once, unless that has proved slow, as it is where the kernel first writes the range
  /// out. Then the range only leaves the kernel's cache.
  SLUICE_DETAIL_COLD void discard_if_cheap(std::uint64_t offset, std::uint64_t bytes) {
    using std::chrono::steady_clock;
    if (spare_nanoseconds_ < 0) return file_->done_with(offset, offset + bytes);
    const auto start = steady_clock::now();
    file_->discard(offset, bytes);
    spare_nanoseconds_ +=
        static_cast<std::int64_t>(bytes / 2) - std::chrono::nanoseconds(steady_clock::now() - start).count();
  }

 private:
  struct Range {
    std::uint64_t offset;
    std::uint64_t bytes;
  };

  std::unique_ptr<ScratchFile> file_;
  Usage usage_;
  /// The folder, for messages.
  std::string place_;
  std::atomic<std::uint64_t> end_{0};
  std::atomic<std::int64_t> spare_nanoseconds_{30'000'000};
  std::mutex mutex_;
  std::vector<Range> dead_;
  std::uint64_t dead_bytes_ = 0;
};

/// One spill file for each thread, so that workers share no lock in the kernel and descriptors stay
/// few.
class SpillSpace : public Interface {
 public:
  explicit SpillSpace(const RunContext& run) : run_(run), files_(run.limits.threads) {}
  ~SpillSpace() override {
    for (const Slot& slot : files_) {
      if (const auto kept_by_a_cache = slot.file.lock()) kept_by_a_cache->reclaim(0);
    }
  }

  SLUICE_DETAIL_COLD std::shared_ptr<SpillFile> file_of(std::size_t worker) {
    Slot& slot = files_[worker % files_.size()];
    std::unique_lock lock(slot.mutex);
    auto file = slot.file.lock();
    if (!file) {
      const std::string& folder = run_.config.temp_dir;
      file = std::make_shared<SpillFile>(run_.storage.create_scratch(), usage_,
                                         folder.empty() ? "the temp folder" : folder);
      slot.file = file;
    }
    lock.unlock();
    file->reclaim(run_.config.max_spill != 0 ? 0 : 256 * kMiB);
    return file;
  }

 private:
  struct Slot {
    std::mutex mutex;
    std::weak_ptr<SpillFile> file;
  };

  const RunContext& run_;
  std::vector<Slot> files_;
  SpillFile::Usage usage_ = std::make_shared<std::atomic<std::uint64_t>>(0);
};

}  // namespace sluice::detail
