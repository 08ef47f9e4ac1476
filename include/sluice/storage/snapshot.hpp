#pragma once

// A store as it will be once the commits that have been published are finished. It changes nothing, so a
// reader with no right to write still gets a whole table after a job has died halfway through its commit.

#include <map>

#include "sluice/storage/journal.hpp"

namespace sluice::detail {

/// A path as the user spells it, and resolved.
struct Place {
  Place child(Bytes name) const { return {join_path(path, name), join_path(resolved, name)}; }

  std::string path;
  std::string resolved;
};

class Snapshot {
 public:
  explicit Snapshot(Store& store) : store_(store) {}

  Store& store() const { return store_; }
  bool has_journals() const { return !journals_.empty(); }

  /// Follows any journal among the entries of a resolved folder. `list` does so by itself.
  SLUICE_DETAIL_COLD void follow_journals(const std::string& folder, const StoreEntries& entries) {
    for (const StoreEntry& entry : entries) {
      const std::string path = SideFiles::is_journal(entry.name) ? join_path(folder, entry.name) : "";
      if (path.empty() || !journals_.insert(path).second) continue;
      const std::optional<Journal> journal = Journal::load(store_, path);
      if (!journal) continue;
      for (const std::size_t step : journal->steps_left(store_))
        moved_[journal->steps[step].to] = journal->steps[step].from;
      removed_.insert(journal->removed.begin(), journal->removed.end());
    }
  }

  SLUICE_DETAIL_COLD std::optional<FileInfo> info(const Place& place) const {
    if (const std::string staged = staged_at(place.resolved); !staged.empty()) return store_.info(staged);
    std::optional<FileInfo> found =
        removed_.contains(place.resolved) ? std::nullopt : store_.info(place.path);
    return found || moved_names(place.resolved).empty() ? found : FileInfo{FileInfo::Kind::folder};
  }

  InputFile file(const Place& place, const FileInfo& info) const {
    InputFile found = input_file(place.path, info);
    found.staged_at = staged_at(place.resolved);
    return found;
  }

  /// Says that all under the folder is about to be listed.
  SLUICE_DETAIL_COLD void prefetch(const Place& folder) {
    if (prefetched_.contains(folder.resolved)) return;
    std::optional<StoreEntries> tree = store_.list_tree(folder.path);
    if (!tree) return;
    prefetched_[folder.resolved];
    for (StoreEntry& entry : *tree) {
      if (text({"/", entry.name, "/"}).find("//") == Bytes::npos) {
        add_prefetched(join_path(folder.resolved, entry.name), *entry.info);
      } else if (!entry.info->is_folder() && !is_hidden_at_any_depth(entry.name)) {
        // A path cannot name it, since there two slashes count as one.
        throw StoreError(
            "list", folder.path,
            text({"the key ", folder.resolved, "/", entry.name, " has a doubled slash; rename it"}), EINVAL);
      }
    }
  }

  /// In name order.
  SLUICE_DETAIL_COLD StoreEntries list(const Place& folder) {
    StoreEntries entries;
    if (const std::string staged = staged_at(folder.resolved); !staged.empty()) {
      entries = store_.list(staged, "");
    } else if (auto known = prefetched_.extract(folder.resolved)) {
      entries = std::move(known.mapped());
    } else {
      entries = store_.list(folder.path.empty() ? "." : folder.path, "");
    }
    follow_journals(folder.resolved, entries);
    if (has_journals()) {
      const std::set<std::string> arriving = moved_names(folder.resolved);
      std::erase_if(entries, [&](const StoreEntry& entry) {
        return arriving.contains(entry.name) || removed_.contains(join_path(folder.resolved, entry.name));
      });
      for (const std::string& name : arriving) entries.push_back({name});
    }
    std::ranges::sort(entries, {}, &StoreEntry::name);
    return entries;
  }

 private:
  /// Empty unless a step that is left moves the path, or a folder above it.
  SLUICE_DETAIL_COLD std::string staged_at(const std::string& resolved) const {
    if (moved_.empty()) return {};
    for (std::string at = resolved; !is_root(at); at = folder_of(at)) {
      if (const auto step = moved_.find(at); step != moved_.end())
        return join_path(step->second, relative_to(at, resolved));
    }
    return {};
  }

  /// The entries of a folder that such steps lead to.
  SLUICE_DETAIL_COLD std::set<std::string> moved_names(const std::string& folder) const {
    std::set<std::string> names;
    const std::string start = folder.ends_with('/') ? folder : folder + "/";
    for (auto step = moved_.lower_bound(start); step != moved_.end() && step->first.starts_with(start);
         ++step) {
      Bytes rest = relative_to(start, step->first);
      names.emplace(take_name(rest));
    }
    return names;
  }

  static bool is_hidden_at_any_depth(Bytes rest) {
    while (!rest.empty()) {
      if (const Bytes name = take_name(rest); !name.empty() && is_hidden_name(name)) return true;
    }
    return false;
  }

  void add_prefetched(const std::string& path, const FileInfo& info) {
    if (info.is_folder() && !prefetched_.try_emplace(path).second) return;
    const std::string parent = folder_of(path);
    add_prefetched(parent, {FileInfo::Kind::folder});
    prefetched_[parent].push_back({std::string(name_of(path)), info});
  }

  Store& store_;
  // All by resolved paths.
  std::set<std::string> journals_;
  /// To where the file or folder still is.
  std::map<std::string, std::string> moved_;
  std::set<std::string> removed_;
  std::map<std::string, StoreEntries> prefetched_;
};

}  // namespace sluice::detail
