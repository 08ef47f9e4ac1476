#pragma once

#include "sluice/storage/local_files.hpp"
#include "sluice/storage/local_output.hpp"
#include "sluice/storage/store.hpp"

namespace sluice::detail {

/// This machine's file systems.
class LocalStore final : public Store {
 public:
  explicit LocalStore(Disk disk) : disk_(std::move(disk)) {}

  bool renames_folders(Path /*path*/) override { return true; }
  std::string resolve(Path path) override { return disk_.resolve(path); }

  SLUICE_DETAIL_COLD std::optional<FileInfo> info(Path path) override {
    FileStatus status{};
    if (!disk_.find(path, status, AT_SYMLINK_NOFOLLOW)) return std::nullopt;
    FileInfo found{.is_link = S_ISLNK(status.st_mode)};
    if (found.is_link && !disk_.find(path, status)) return FileInfo{FileInfo::Kind::broken_link, true};
    found.identity = {.device = status.st_dev, .inode = status.st_ino};
    if (S_ISDIR(status.st_mode)) {
      found.kind = FileInfo::Kind::folder;
    } else if (!S_ISREG(status.st_mode) || (status.st_size == 0 && has_bytes(path))) {
      found.kind = FileInfo::Kind::stream;
    } else {
      found.size = static_cast<std::uint64_t>(status.st_size);
      found.identity = disk_.identity(path, status);
      found.changed = nanoseconds_of(status.st_ctim);
      found.modified = nanoseconds_of(status.st_mtim);
    }
    return found;
  }

  SLUICE_DETAIL_COLD StoreEntries list(Path folder, Path prefix) override {
    std::vector<std::string> names;
    if (const int cause = disk_.list(folder, names); !is_absent(cause)) check_io(cause, "list", folder);
    StoreEntries entries;
    for (std::string& name : names) {
      if (name.starts_with(prefix)) entries.push_back({std::move(name)});
    }
    return entries;
  }

  std::unique_ptr<RandomAccessFile> open(const InputFile& file) override {
    return std::unique_ptr<RandomAccessFile>(new LocalInput(disk_, file));
  }
  std::unique_ptr<ByteSink> create(Path path, Path label, bool durable) override {
    return std::unique_ptr<ByteSink>(new LocalOutput(disk_, path, label, durable));
  }

  SLUICE_DETAIL_COLD void remove(std::span<const std::string> paths) override {
    for (const std::string& path : paths) {
      const int cause = disk_.remove(path);
      if (!is_absent(cause) && cause != ENOTEMPTY && cause != EEXIST) check_io(cause, "remove", path);
    }
  }
  void remove_tree(Path path) override { check_io(disk_.remove_tree(path), "remove", path); }

  SLUICE_DETAIL_COLD bool make_folder(Path path, bool is_private) override {
    const int cause = disk_.make_folder(path, is_private ? 0700 : 0777);
    if (cause != EEXIST) check_io(cause, "create", path);
    return cause == 0;
  }

  SLUICE_DETAIL_COLD bool rename(Path from, Path to) override {
    int cause = disk_.rename(from, to, RENAME_NOREPLACE);
    if (FileStatus status{}; is_unsupported(cause))
      cause = disk_.find(to, status, AT_SYMLINK_NOFOLLOW) ? EEXIST : disk_.rename(from, to);
    if (cause != EEXIST && cause != ENOTEMPTY) check_io(cause, "rename", from);
    return cause == 0;
  }

  /// NFS has no rename that spares its target, but a link does. Some other file systems have no links.
  SLUICE_DETAIL_COLD bool claim_name(Path from, Path to) override {
    int cause = disk_.rename(from, to, RENAME_NOREPLACE);
    if (is_unsupported(cause)) cause = disk_.link(from, to);
    if (is_unsupported(cause) || cause == EPERM) return rename(from, to);
    if (cause != EEXIST) check_io(cause, "rename", from);
    return cause == 0;
  }

  SLUICE_DETAIL_COLD bool exchange(Path first, Path second) override {
    const int cause = disk_.rename(first, second, RENAME_EXCHANGE);
    if (!is_unsupported(cause)) check_io(cause, "rename", first);
    return cause == 0;
  }

  /// Some file systems have no modes to set.
  SLUICE_DETAIL_COLD void copy_permissions(Path from, Path to) override {
    FileStatus old{};
    FileStatus fresh{};
    if (!disk_.find(from, old)) return;
    // The old group's rights must not pass to another.
    if (disk_.find(to, fresh) && fresh.st_gid != old.st_gid &&
        ::chown(to.c_str(), static_cast<uid_t>(-1), old.st_gid) != 0)
      old.st_mode &= ~static_cast<mode_t>(S_IRWXG) | (old.st_mode & S_IRWXO) << 3U;
    const int cause = disk_.set_mode(to, old.st_mode & (S_ISDIR(old.st_mode) ? 07777 : 0777));
    if (cause != EPERM && !is_unsupported(cause)) check_io(cause, "write", to);
  }

  void sync(Path path) override { disk_.sync(path, path); }

  SLUICE_DETAIL_COLD bool is_mount_point(Path path) override {
    FileStatus status{};
    return disk_.find(path, status) && disk_.is_mount_point(path, status);
  }

  SLUICE_DETAIL_COLD bool is_a_strangers(Path path) override {
    FileStatus file{};
    FileStatus folder{};
    return disk_.find(path, file, AT_SYMLINK_NOFOLLOW) && file.st_uid != ::geteuid() &&
           disk_.find(folder_of(path), folder) && (folder.st_mode & S_ISVTX) != 0 &&
           file.st_uid != folder.st_uid;
  }

 private:
  /// The files of /proc claim to be empty and are not.
  bool has_bytes(Path path) const {
    if (is_hidden_name(name_of(path))) return false;
    Descriptor file(disk_.system(), path);
    file.open(path, O_RDONLY | O_NONBLOCK);
    char first = 0;
    return file.read_some(&first, 1, 0) != 0;
  }

  Disk disk_;
};

}  // namespace sluice::detail
