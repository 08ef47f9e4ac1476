#pragma once

#include <atomic>

#include "sluice/base/error.hpp"

namespace sluice::detail {

/// Tells every worker of one run to give up. Anything that can take long checks it several times a second.
class StopFlag {
 public:
  void raise() { raised_.store(true, std::memory_order_relaxed); }
  bool raised() const { return raised_.load(std::memory_order_relaxed); }
  void check() const {
    if (raised()) [[unlikely]]
      throw Cancelled();
  }

 private:
  std::atomic<bool> raised_{false};
};

}  // namespace sluice::detail
