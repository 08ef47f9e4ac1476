#pragma once

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <functional>
#include <system_error>
#include <thread>
#include <vector>

#include "sluice/base/bytes.hpp"
#include "sluice/base/interface.hpp"
#include "sluice/base/message.hpp"
#include "sluice/base/wake_event.hpp"

namespace sluice::detail {

/// A program whose three standard streams are pipes. Whenever it is waited for, its outputs are read, so
/// neither side can block the other. It has a process group of its own, which ends with this object. A task
/// that waits for it keeps its core, which the program is using.
class ChildProcess : public Interface {
 public:
  using Receiver = std::function<void(Bytes bytes)>;

  /// The program is looked for on PATH, and each `NAME=value` of the settings joins its environment. Throws
  /// std::system_error if it cannot be started.
  ChildProcess(const std::vector<std::string>& words, const std::vector<std::string>& settings,
               Receiver on_output, Receiver on_error, const StopFlag& stop)
      : receivers_{nullptr, std::move(on_output), std::move(on_error)}, stop_(stop) {
    std::array<Pipe, 3> theirs;
    for (std::size_t stream = 0; stream < 3; ++stream) {
      std::array<int, 2> ends{};
      if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category());
      theirs[stream].fd = ends[stream == 0 ? 0 : 1];
      ours_[stream].fd = ends[stream == 0 ? 1 : 0];
      ::fcntl(ours_[stream].fd, F_SETFL, O_NONBLOCK);
    }
    if (const int cause = spawn(words, settings, theirs); cause != 0)
      throw std::system_error(cause, std::generic_category());
    try {
      watcher_ = std::thread([this] { watch_for_end(); });
    } catch (...) {
      reap();
      throw;
    }
  }
  ~ChildProcess() override { reap(); }

  /// What a program has stopped reading is dropped. Its status tells whether that is a fault.
  void write(Bytes bytes) {
    while (!bytes.empty() && ours_[0].fd >= 0) exchange(bytes);
  }

  /// Ends its input and waits for it. Returns its status as `waitpid` does.
  int finish() {
    ours_[0].close();
    for (Bytes nothing; exchange(nothing);) {
    }
    return reap();
  }

 private:
  struct Pipe : Interface {
    ~Pipe() override { close(); }
    void close() {
      if (fd >= 0) ::close(std::exchange(fd, -1));
    }
    int fd = -1;
  };

  int spawn(const std::vector<std::string>& words, const std::vector<std::string>& settings,
            const std::array<Pipe, 3>& streams) {
    std::vector<char*> environment;
    for (char** each = environ; *each != nullptr; ++each) {
      const Bytes name = Bytes(*each).substr(0, Bytes(*each).find('=') + 1);
      const auto replaces = [&](const std::string& setting) { return setting.starts_with(name); };
      if (std::ranges::none_of(settings, replaces)) environment.push_back(*each);
    }
    for (const std::string& setting : settings) environment.push_back(const_cast<char*>(setting.c_str()));
    environment.push_back(nullptr);
    std::vector<char*> arguments(words.size() + 1);
    for (std::size_t i = 0; i < words.size(); ++i) arguments[i] = const_cast<char*>(words[i].c_str());
    posix_spawn_file_actions_t actions;
    ::posix_spawn_file_actions_init(&actions);
    for (int stream = 0; stream < 3; ++stream)
      ::posix_spawn_file_actions_adddup2(&actions, streams[stream].fd, stream);
    posix_spawnattr_t attributes;
    ::posix_spawnattr_init(&attributes);
    sigset_t signals;
    ::sigemptyset(&signals);
    ::posix_spawnattr_setsigmask(&attributes, &signals);
    ::sigfillset(&signals);
    ::posix_spawnattr_setsigdefault(&attributes, &signals);
    ::posix_spawnattr_setflags(&attributes,
                               POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    const int cause =
        ::posix_spawnp(&id_, arguments[0], &actions, &attributes, arguments.data(), environment.data());
    ::posix_spawnattr_destroy(&attributes);
    ::posix_spawn_file_actions_destroy(&actions);
    return cause;
  }

  /// Kernels before 5.3 have no descriptor for the end of a process.
  void watch_for_end() {
    siginfo_t info{};
    while (::waitid(P_PID, static_cast<id_t>(id_), &info, WEXITED | WNOWAIT) != 0 && errno == EINTR) {
    }
    ended_.request_stop();
  }

  int reap() {
    int status = -1;
    if (id_ == 0) return status;
    ::kill(-id_, SIGKILL);
    if (watcher_.joinable()) watcher_.join();
    while (::waitpid(id_, &status, 0) < 0 && errno == EINTR) {
    }
    id_ = 0;
    return status;
  }

  /// Waits for the pipes, and moves what they are ready for. Returns false once the program has ended and
  /// they have fallen silent, since what it has started may hold them open for ever.
  bool exchange(Bytes& input) {
    constexpr int silence_milliseconds = 100;
    stop_.check();
    const bool had_ended = ended_.stop_requested();
    std::array<pollfd, 4> ready{
        {{ours_[0].fd, POLLOUT, 0}, {ours_[1].fd, POLLIN, 0}, {ours_[2].fd, POLLIN, 0}, {-1, 0, 0}}};
    const bool is_open = ours_[0].fd >= 0 || ours_[1].fd >= 0 || ours_[2].fd >= 0;
    if (!is_open || ::poll(ready.data(), ready.size(), silence_milliseconds) == 0) {
      if (had_ended) {
        ours_[0].close();
        return false;
      }
      // Descriptors may be few, so this one is held only for a long wait.
      const WakeEvent wake(stop_);
      const std::stop_callback on_end(ended_.get_token(), [&wake] { wake.raise(); });
      ready[3] = {wake.fd(), POLLIN, 0};
      ::poll(ready.data(), ready.size(), -1);
    }
    if (ready[0].revents != 0) send(input);
    for (const std::size_t stream : {1U, 2U}) {
      if (ready[stream].revents == 0) continue;
      const ssize_t count = ::read(ours_[stream].fd, chunk_.data(), chunk_.size());
      if (count > 0) receivers_[stream]({chunk_.data(), static_cast<std::size_t>(count)});
      if (count == 0) ours_[stream].close();
    }
    return true;
  }

  /// A write to a closed pipe raises SIGPIPE, which must not reach the user's program.
  void send(Bytes& input) {
    sigset_t broken;
    sigset_t before;
    ::sigemptyset(&broken);
    ::sigaddset(&broken, SIGPIPE);
    ::pthread_sigmask(SIG_BLOCK, &broken, &before);
    const ssize_t count = ::write(ours_[0].fd, input.data(), input.size());
    if (count < 0 && errno == EPIPE) ours_[0].close();
    const timespec at_once{};
    ::sigtimedwait(&broken, nullptr, &at_once);
    ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
    if (count > 0) input.remove_prefix(static_cast<std::size_t>(count));
  }

  std::array<Receiver, 3> receivers_;
  const StopFlag& stop_;
  std::array<Pipe, 3> ours_;
  pid_t id_ = 0;
  StopSource ended_;
  std::thread watcher_;
  std::string chunk_ = std::string(64 * kKiB, '\0');
};

}  // namespace sluice::detail
