#pragma once
// A disk that waits before each read, as an object store does.

#include <atomic>
#include <chrono>
#include <thread>

#include "sluice/storage/file_system.hpp"

namespace sluice::test {

class SlowDisk final : public detail::FileSystem {
 public:
  ssize_t read(int fd, char* to, std::size_t size, off_t offset) override {
    ++reads;
    const int now = ++under_way_;
    for (int most = most_at_once; most < now && !most_at_once.compare_exchange_weak(most, now);) {
    }
    std::this_thread::sleep_for(delay);
    --under_way_;
    if (offset <= bad_byte && bad_byte - offset < static_cast<off_t>(size)) {
      errno = EIO;
      return -1;
    }
    return FileSystem::read(fd, to, size, offset);
  }

  std::chrono::milliseconds delay{10};
  off_t bad_byte = -1;
  std::atomic<int> reads = 0;
  std::atomic<int> most_at_once = 0;

 private:
  std::atomic<int> under_way_ = 0;
};

}  // namespace sluice::test
