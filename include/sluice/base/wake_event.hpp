#pragma once

#include <sys/eventfd.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "sluice/base/message.hpp"
#include "sluice/base/stop_flag.hpp"

namespace sluice::detail {

/// A descriptor to wait on beside others. It is readable once it has been raised or the run is stopped.
class WakeEvent {
 public:
  explicit WakeEvent(const StopFlag& stop) : on_stop_(stop.token(), Raise{event_.fd}) {}

  int fd() const { return event_.fd; }
  void raise() const { Raise{event_.fd}(); }

 private:
  struct Event : Interface {
    Event() {
      if (fd < 0) fail({"cannot wait for a pipe: ", std::generic_category().message(errno)});
    }
    ~Event() override { ::close(fd); }
    int fd = ::eventfd(0, EFD_CLOEXEC);
  };
  struct Raise {
    int fd;
    void operator()() const { ::eventfd_write(fd, 1); }
  };

  Event event_;
  std::stop_callback<Raise> on_stop_;
};

}  // namespace sluice::detail
