#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <optional>
#include <utility>

namespace sluice::detail {

/// A claim on part of a pool, given back on destruction. It may outlive the pool.
class Lease {
 public:
  Lease() = default;
  Lease(Lease&& other) noexcept = default;
  Lease& operator=(Lease&& other) noexcept {
    std::swap(used_, other.used_);
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~Lease() {
    if (used_) *used_ -= bytes_;
  }

 private:
  friend class MemoryPool;
  Lease(std::shared_ptr<std::atomic<std::size_t>> used, std::size_t bytes)
      : used_(std::move(used)), bytes_(bytes) {}

  std::shared_ptr<std::atomic<std::size_t>> used_;
  std::size_t bytes_ = 0;
};

/// One share of the budget, used by all workers. Nobody waits for it: who is refused uses the disk.
class MemoryPool {
 public:
  explicit MemoryPool(std::size_t capacity) : capacity_(capacity) {}

  std::size_t used() const { return *used_; }
  std::size_t available() const { return capacity_ - used(); }

  std::optional<Lease> try_take(std::size_t bytes) {
    std::size_t used = *used_;
    do {
      if (bytes > capacity_ - used) return std::nullopt;
    } while (!used_->compare_exchange_weak(used, used + bytes));
    return Lease(used_, bytes);
  }

 private:
  std::size_t capacity_;
  std::shared_ptr<std::atomic<std::size_t>> used_ = std::make_shared<std::atomic<std::size_t>>(0);
};

/// Counts what `cache()` keeps in memory between runs, which later runs take out of their budgets.
inline MemoryPool& cached_memory() {
  static MemoryPool pool(static_cast<std::size_t>(-1));
  return pool;
}

}  // namespace sluice::detail
