#pragma once

// Regular files on the local disk, as inputs and as scratch space.

#include "sluice/io/disk.hpp"
#include "sluice/io/storage.hpp"

namespace sluice::detail {

class LocalInput final : public RandomAccessFile {
 public:
  SLUICE_DETAIL_COLD LocalInput(const Disk& disk, const InputFile& input) : file_(disk.system(), input.path) {
    file_.open(input.path, O_RDONLY);
  }
  void read_at(std::uint64_t offset, char* to, std::size_t size) override { file_.read_at(offset, to, size); }

 private:
  Descriptor file_;
};

/// A file from its start to the size that it was listed with.
class LocalInputStream final : public ByteSource {
 public:
  SLUICE_DETAIL_COLD LocalInputStream(const Disk& disk, const InputFile& input)
      : file_(disk, input), size_(input.size) {}

  std::size_t read(char* to, std::size_t size) override {
    const std::size_t count = std::min<std::uint64_t>(size, size_ - offset_);
    file_.read_at(offset_, to, count);
    offset_ += count;
    return count;
  }

 private:
  LocalInput file_;
  std::uint64_t size_;
  std::uint64_t offset_ = 0;
};

class LocalScratch final : public ScratchFile {
 public:
  SLUICE_DETAIL_COLD LocalScratch(const Disk& disk, const std::string& folder)
      : file_(disk.system(), text({"a spill file in ", folder})) {
    int cause = file_.try_open(folder, O_TMPFILE | O_RDWR | O_EXCL, 0600);
    if (is_unsupported(cause) || cause == EISDIR) {
      // Here the file must have a name for an instant, while it is still empty.
      const std::string path = join_path(folder, text({".sluice-spill-", unique_name()}));
      cause = file_.try_open(path, O_CREAT | O_RDWR | O_EXCL, 0600);
      if (cause == 0 && disk.remove(path) != 0) cause = disk.remove(path);
    }
    check_io(cause, "create", file_.label());
  }

  void read_at(std::uint64_t offset, char* to, std::size_t size) override { file_.read_at(offset, to, size); }
  void write_at(std::uint64_t offset, Bytes bytes) override { file_.write_at(offset, bytes); }
  void discard(std::uint64_t offset, std::uint64_t size) noexcept override {
    ::fallocate(file_.fd(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
                static_cast<off_t>(size));
  }

 private:
  Descriptor file_;
};

}  // namespace sluice::detail
