#pragma once

// What a scan has found at its path. A job that replaces the table which its rows are made from, as a
// compaction does, compares this with the table at its commit. Otherwise it would delete what other jobs have
// committed meanwhile.

#include <mutex>
#include <set>

#include "sluice/base/hash.hpp"
#include "sluice/storage/path.hpp"
#include "sluice/storage/storage.hpp"

namespace sluice::detail {

/// What jobs have done to a table with the rows that were read from it. The program means that, and may write
/// those rows again.
struct OwnChanges {
  /// Resolved.
  std::set<std::string> replaced_folders;
  /// For a table with a log.
  std::set<std::int64_t> versions;
};

struct TableReading {
  /// Takes the listing of plain files.
  SLUICE_DETAIL_COLD void note_files(const std::string& source_path, const std::vector<InputFile>& files) {
    path = source_path;
    // The end of a dead job's commit may copy them.
    compares_times = std::ranges::all_of(files, &std::string::empty, &InputFile::staged_at);
    folders = digests_of(files);
    if (files.empty()) folders[path] = 0;
  }

  /// The folders whose files differ in a later listing of the path.
  SLUICE_DETAIL_COLD std::vector<std::string> changed_folders(const std::vector<InputFile>& files) const {
    std::map<std::string, std::uint64_t> differences = digests_of(files);
    for (const auto& [folder, digest] : folders) differences[folder] -= digest;
    std::vector<std::string> changed;
    for (const auto& [folder, difference] : differences) {
      if (difference != 0) changed.push_back(folder);
    }
    return changed;
  }

  OwnChanges own_changes() const {
    const std::lock_guard lock(mutex_);
    return own_changes_;
  }
  SLUICE_DETAIL_COLD void add_own_changes(OwnChanges more) {
    const std::lock_guard lock(mutex_);
    own_changes_.replaced_folders.merge(more.replaced_folders);
    own_changes_.versions.merge(more.versions);
  }

  /// As the source has it, or for a table with a log, resolved. Empty if nothing has been noted.
  std::string path;
  /// For a table with a log.
  std::optional<std::int64_t> version;
  /// For plain files: a hash of those in each folder, or of the one that the path names.
  std::map<std::string, std::uint64_t> folders;
  bool compares_times = true;

 private:
  std::map<std::string, std::uint64_t> digests_of(const std::vector<InputFile>& files) const {
    std::map<std::string, std::uint64_t> digests;
    for (const InputFile& file : files) {
      if (file.is_stream) continue;
      std::string facts = text({file.path, "\n", file.size});
      // On a disk, `chmod` and a new link count as changes, so the time of birth is the better.
      const std::uint64_t time =
          file.identity.birth != 0 ? file.identity.birth : static_cast<std::uint64_t>(file.changed);
      if (compares_times) append(facts, {" ", time, " ", file.identity.inode, " ", file.version});
      digests[file.path == path ? path : folder_of(file.path)] += hash_bytes(facts);
    }
    return digests;
  }

  /// Runs that share a cache share its readings.
  mutable std::mutex mutex_;
  OwnChanges own_changes_;
};

}  // namespace sluice::detail
