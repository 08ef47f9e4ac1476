#pragma once

// Pipes, terminals and the standard streams. Each wait on one ends when the run is stopped.

#include <poll.h>

#include <csignal>

#include "sluice/base/wake_event.hpp"
#include "sluice/storage/disk.hpp"
#include "sluice/storage/storage.hpp"
#include "sluice/storage/stream_claim.hpp"

namespace sluice::detail {

/// Waits until a descriptor is ready or the run is stopped, whichever comes first.
class DescriptorWait {
 public:
  explicit DescriptorWait(const StopFlag& stop) : stopped_(stop) {}

  /// Returns once the descriptor is ready, or has an error for the next call to report.
  void until_ready(const Descriptor& file, short event) const {
    if (is_ready(file, event, kBriefWait.count())) return;
    const Suspension suspension(Wait::for_pipe);
    while (!is_ready(file, event, -1)) {
    }
  }

 private:
  bool is_ready(const Descriptor& file, short event, int milliseconds) const {
    std::array<pollfd, 2> requests{{{file.fd(), event, 0}, {stopped_.fd(), POLLIN, 0}}};
    const int count = ::poll(requests.data(), requests.size(), milliseconds);
    if (count < 0 && errno != EINTR) fail_io("wait for", file.label(), errno);
    if (requests[1].revents != 0) throw Cancelled();
    return count > 0;
  }

  WakeEvent stopped_;
};

class PipeSource final : public ByteSource {
 public:
  /// `read_by_run` holds the pipes that the run has opened so far.
  PipeSource(const Disk& disk, const std::string& path, const StopFlag& stop, StreamSet& read_by_run)
      : file_(disk.system(), text({path == "-" ? Bytes("standard input") : path})) {
    const int inherited = path == "-" ? STDIN_FILENO : descriptor_named(path);
    if (inherited >= 0) {
      file_.borrow(inherited);
    } else {
      file_.open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    }
    const mode_t mode = file_.status().st_mode;
    if (S_ISFIFO(mode) || S_ISSOCK(mode) || ::isatty(file_.fd()) == 1) {
      claim_.emplace(file_, inherited >= 0, read_by_run);
    } else if (inherited >= 0 && S_ISREG(mode)) {
      offset_ = ::lseek(inherited, 0, SEEK_CUR);
    }
    wait_.emplace(stop);
  }

  std::size_t read(char* to, std::size_t size) override {
    while (size != 0 && !ended_) {
      // The wait comes first, since a FIFO that has had no writer yet reads as ended.
      wait_->until_ready(file_, POLLIN);
      const ssize_t count = file_.system().read(file_.fd(), to, size, offset_);
      if (count < 0 && errno != EINTR && errno != EAGAIN) fail_io("read", file_.label(), errno);
      if (count < 0) continue;
      if (claim_) claim_->note_read(static_cast<std::size_t>(count));
      if (offset_ != FileSystem::kNext) offset_ += count;
      ended_ = count == 0;
      return static_cast<std::size_t>(count);
    }
    return 0;
  }

 private:
  Descriptor file_;
  std::optional<StreamClaim> claim_;
  /// Made last, or it could take the number of a standard stream that is closed.
  std::optional<DescriptorWait> wait_;
  /// A file on standard input is read without moving its position, so that every reader gets all of it.
  off_t offset_ = FileSystem::kNext;
  bool ended_ = false;
};

/// While it lives, this thread's writes to a closed pipe fail and raise no signal.
class PipeSignalBlock : public Interface {
 public:
  PipeSignalBlock() {
    ::sigemptyset(&pipe_);
    ::sigaddset(&pipe_, SIGPIPE);
    ::pthread_sigmask(SIG_BLOCK, &pipe_, &before_);
  }
  ~PipeSignalBlock() override {
    if (::sigismember(&before_, SIGPIPE) == 1) return;
    const timespec no_wait{};
    ::sigtimedwait(&pipe_, nullptr, &no_wait);
    ::pthread_sigmask(SIG_SETMASK, &before_, nullptr);
  }

 private:
  sigset_t pipe_{};
  sigset_t before_{};
};

class PipeSink final : public ByteSink {
 public:
  SLUICE_DETAIL_COLD PipeSink(const Disk& disk, const std::string& path, const StopFlag& stop)
      : file_(disk.system(), text({path == "-" ? Bytes("standard output") : path})) {
    const int inherited = path == "-" ? STDOUT_FILENO : descriptor_named(path);
    if (inherited >= 0) {
      inherit(inherited);
    } else {
      open(disk, path, stop);
    }
    wait_.emplace(stop);
  }

  void write(Bytes bytes) override {
    const PipeSignalBlock block;
    while (!bytes.empty()) {
      wait_->until_ready(file_, POLLOUT);
      const ssize_t count = file_.system().write(file_.fd(), bytes.substr(0, most_), FileSystem::kNext);
      if (count >= 0) {
        bytes.remove_prefix(static_cast<std::size_t>(count));
      } else if (errno == EPIPE || errno == ECONNRESET) {
        throw OutputClosed();
      } else if (errno != EINTR && errno != EAGAIN) {
        fail_io("write", file_.label(), errno);
      }
    }
  }
  void close() override { file_.close(); }

 private:
  static constexpr int kFlags = O_WRONLY | O_NONBLOCK | O_NOCTTY;

  /// The system has no event for a FIFO's first reader, so it tries again until there is one.
  SLUICE_DETAIL_COLD void open(const Disk& disk, const std::string& path, const StopFlag& stop) {
    constexpr int pause_milliseconds = 10;
    int cause = file_.try_open(path, kFlags);
    FileStatus status{};
    std::optional<Suspension> suspension;
    while (cause == ENXIO && disk.find(path, status) && S_ISFIFO(status.st_mode)) {
      stop.check();
      if (!suspension) suspension.emplace(Wait::for_pipe);
      ::poll(nullptr, 0, pause_milliseconds);
      cause = file_.try_open(path, kFlags);
    }
    check_io(cause, "open", file_.label());
  }

  // Other processes share an inherited descriptor's flags, so it cannot be made non-blocking. A pipe is
  // opened anew; anything else that can stall gets writes too small to block.
  SLUICE_DETAIL_COLD void inherit(int fd) {
    if (fd == STDOUT_FILENO) {
      const PipeSignalBlock block;
      static_cast<void>(std::fflush(stdout));  // What the program printed earlier comes first.
    }
    FileStatus status{};
    if (::fstat(fd, &status) != 0) fail_io("write", file_.label(), errno);
    if ((::fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY) fail_io("write", file_.label(), EBADF);
    if (S_ISFIFO(status.st_mode) && file_.try_open(text({"/proc/self/fd/", fd}), kFlags) == 0) return;
    file_.borrow(fd);
    if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) || ::isatty(fd) == 1) most_ = PIPE_BUF;
  }

  Descriptor file_;
  /// Made last, as in PipeSource.
  std::optional<DescriptorWait> wait_;
  std::size_t most_ = Bytes::npos;
};

/// An output that cannot be staged, so its bytes go out as they come.
class StreamedOutput final : public Output {
 public:
  StreamedOutput(const Disk& disk, std::string path, const StopFlag& stop)
      : disk_(disk), path_(std::move(path)), stop_(stop) {}

  std::unique_ptr<ByteSink> create(const OutputFileKey& /*key*/) override {
    return std::unique_ptr<ByteSink>(new PipeSink(disk_, path_, stop_));
  }

 private:
  const Disk& disk_;
  std::string path_;
  const StopFlag& stop_;
};

}  // namespace sluice::detail
