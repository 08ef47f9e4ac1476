#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <mutex>
#include <vector>

#include "sluice/base/bytes.hpp"
#include "sluice/base/interface.hpp"

namespace sluice::detail {

/// Mappings that have been freed, kept for the next stage or task. A fresh page costs several times as much
/// as filling it, and each worker of each stage would otherwise pay for its buffers again.
class SparePages {
 public:
  /// Anything smaller comes from malloc.
  static constexpr std::size_t kLeastMapping = 128 * kKiB;

  /// While it lives, this many more bytes may be kept. With none alive, none are.
  class Allowance : public Interface {
   public:
    explicit Allowance(std::size_t bytes) : bytes_(bytes) {
      const std::lock_guard lock(all().mutex_);
      all().allowed_ += bytes;
    }
    ~Allowance() override { all().withdraw(bytes_); }

   private:
    std::size_t bytes_;
  };

  /// It is never destroyed, since a cache may be freed as the process exits.
  static SparePages& all() {
    static SparePages& spares = *new SparePages;
    return spares;
  }

  /// Cuts whole pages from the smallest mapping that has enough, or returns null.
  [[gnu::noinline]] char* take(std::size_t bytes) {
    std::unique_lock lock(mutex_);
    const auto found = std::ranges::lower_bound(by_size_, bytes, {}, &Mapping::bytes);
    if (found == by_size_.end()) return nullptr;
    const Mapping whole = *found;
    by_size_.erase(found);
    held_ -= whole.bytes;
    lock.unlock();
    if (whole.bytes != bytes) keep_or_unmap(whole.data + bytes, whole.bytes - bytes);
    return whole.data;
  }

  [[gnu::noinline]] void keep_or_unmap(char* data, std::size_t bytes) {
    std::unique_lock lock(mutex_);
    if (bytes >= kLeastMapping && held_ + bytes <= allowed_ && by_size_.size() < kMostMappings) {
      by_size_.insert(std::ranges::lower_bound(by_size_, bytes, {}, &Mapping::bytes), {data, bytes});
      held_ += bytes;
      return;
    }
    lock.unlock();
    ::munmap(data, bytes);
  }

  std::size_t held() {
    const std::lock_guard lock(mutex_);
    return held_;
  }

  void free_about(std::size_t bytes) { free_down_to(std::max(held(), bytes) - bytes); }

  /// Threads that call it at once share the work.
  SLUICE_DETAIL_COLD void free_down_to(std::size_t bytes) {
    for (std::unique_lock lock(mutex_); held_ > bytes; lock.lock()) {
      const Mapping largest = by_size_.back();
      by_size_.pop_back();
      held_ -= largest.bytes;
      lock.unlock();
      // Unlike `munmap`, this takes no lock on the whole address space.
      ::madvise(largest.data, largest.bytes, MADV_DONTNEED);
      ::munmap(largest.data, largest.bytes);
    }
  }

 private:
  struct Mapping {
    char* data;
    std::size_t bytes;
  };

  /// Room for these is made at the start, so that to free memory never needs any.
  static constexpr std::size_t kMostMappings = 2048;

  SparePages() { by_size_.reserve(kMostMappings); }

  SLUICE_DETAIL_COLD void withdraw(std::size_t allowance) {
    std::unique_lock lock(mutex_);
    const std::size_t allowed = allowed_ -= allowance;
    lock.unlock();
    free_down_to(allowed);
  }

  std::mutex mutex_;
  std::vector<Mapping> by_size_;
  std::size_t held_ = 0;
  std::size_t allowed_ = 0;
};

}  // namespace sluice::detail
