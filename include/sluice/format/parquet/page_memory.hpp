#pragma once

// Where one worker keeps the pages that it is reading. They are as large as their writer made them, and a
// table may have any number of columns, so a page that the budget has no room for goes to a scratch file.

#include "sluice/format/parquet/byte_cursor.hpp"
#include "sluice/runtime/context.hpp"
#include "sluice/runtime/memory_pool.hpp"

namespace sluice::detail {

[[noreturn]] inline void fail_value_too_large(const Limits& limits) {
  try {
    fail_too_large("a value", limits);
  } catch (const Error& error) {
    throw BadParquet(error.what());
  }
}

/// It lasts from one task to the next, since fresh memory costs more than the decoding that fills it.
class PageMemory {
 public:
  /// A dictionary is read at random, so it suffers most on disk, and may take memory that a page may not.
  enum class Use : std::uint8_t { page, dictionary };

  void begin_task(Worker& worker) { worker_ = &worker; }
  void end_task() { scratch_.reset(); }
  Worker& worker() const { return *worker_; }

  /// Gives the buffer at least this size, and not its old contents. If there is no room, it takes the buffer
  /// back and returns false.
  bool fit(Pages& buffer, std::size_t size, Use use = Use::page) {
    if (buffer.data() != nullptr && buffer.size() >= size) return true;
    take_back(buffer);
    const auto spare = std::ranges::lower_bound(spares_, size, {}, &Pages::size);
    if (spare != spares_.end() && spare->size() <= 2 * size + 64 * kKiB) {
      buffer = std::move(*spare);
      spares_.erase(spare);
      return true;
    }
    // The next page of a column is often a little larger.
    const std::size_t ample = size + size / 8;
    while (!may_hold(held_ + ample, use)) {
      if (spares_.empty()) return false;
      held_ -= spares_.back().size();
      spares_.pop_back();
    }
    buffer = Pages(ample, Pages::Use::buffer);
    held_ += ample;
    return true;
  }

  void take_back(Pages& buffer) {
    if (buffer.data() == nullptr) return;
    const auto place = std::ranges::lower_bound(spares_, buffer.size(), {}, &Pages::size);
    spares_.insert(place, std::exchange(buffer, {}));
  }

  /// Gives `place` room for this many bytes in the scratch file, unless it has that.
  void fit_on_disk(ByteRange& place, std::uint64_t size) {
    const RunContext& run = worker_->run;
    worker_->totals.bytes_spilled += size;
    if (place.file != nullptr && place.size >= size) return;
    if (!scratch_) scratch_ = run.storage.create_scratch();
    place = {.file = scratch_.get(), .offset = scratch_bytes_, .size = size + size / 4};
    scratch_bytes_ += place.size;
    if (run.config.max_spill != 0 && scratch_bytes_ > run.config.max_spill) {
      fail({"Parquet pages that do not fit in memory need more than the limit of ",
            size_text(run.config.max_spill),
            " of spill; raise the memory budget or Config::max_spill (--max-spill)"});
    }
  }
  ScratchFile& scratch() const { return *scratch_; }
  /// Call when no place in the scratch file is in use.
  void reuse_disk() { scratch_bytes_ = 0; }

  /// For the compressed bytes of the page that is being unpacked.
  Pages packed;

 private:
  /// Each thread has this much outside the pool, for its buffers.
  static constexpr std::size_t kUnreserved = 3 * kMiB;

  bool may_hold(std::size_t bytes, Use use) {
    const RunContext& run = worker_->run;
    if (const std::size_t tiny = run.config.internals.operator_bytes; tiny != 0) return bytes <= tiny;
    if (bytes <= kUnreserved) return true;
    const std::size_t more = bytes - kUnreserved;
    if (more > run.limits.worker_bytes / 4 * (use == Use::dictionary ? 3 : 2)) return false;
    return run.memory == nullptr || run.memory->grow(reservation_, more, worker_->totals);
  }

  Worker* worker_ = nullptr;
  /// By size.
  std::vector<Pages> spares_;
  /// The spares and the buffers that are out.
  std::size_t held_ = 0;
  Reservation reservation_;
  std::unique_ptr<ScratchFile> scratch_;
  std::uint64_t scratch_bytes_ = 0;
};

/// The room for one page after another.
struct PageSlot {
  explicit PageSlot(PageMemory& owner) : memory(owner) {}
  PageSlot(const PageSlot&) = delete;
  PageSlot& operator=(const PageSlot&) = delete;
  ~PageSlot() { memory.take_back(buffer); }

  PageMemory& memory;
  Pages buffer;
  ByteRange on_disk;
};

}  // namespace sluice::detail
