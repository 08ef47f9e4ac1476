#pragma once
// What a folder holds, for comparing before and after.

#include <map>
#include <set>

#include "temp_dir.hpp"

namespace sluice::test {

/// Each file's contents by its relative path, hidden ones too. An empty folder is a path that ends in a
/// slash.
using Tree = std::map<std::string, std::string>;

inline Tree tree_of(const std::string& folder) {
  Tree tree;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    const std::string name = entry.path().string().substr(folder.size() + 1);
    if (entry.is_symlink()) {
      tree[name] = "-> " + std::filesystem::read_symlink(entry.path()).string();
    } else if (!entry.is_directory()) {
      tree[name] = read_file(entry.path().string());
    } else if (std::filesystem::is_empty(entry.path())) {
      tree[name + "/"];
    }
  }
  return tree;
}

using Names = std::set<std::string>;

inline Names names_in(const std::string& folder) {
  Names names;
  for (const auto& entry : std::filesystem::directory_iterator(folder))
    names.insert(entry.path().filename().string());
  return names;
}

}  // namespace sluice::test
