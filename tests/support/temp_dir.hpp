#pragma once
// Scratch files for tests.

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace sluice::test {

/// A new, empty directory that is removed with everything in it.
class TempDir {
 public:
  TempDir() : root_((std::filesystem::temp_directory_path() / "sluice-test-XXXXXX").string()) {
    if (::mkdtemp(root_.data()) == nullptr) throw std::system_error(errno, std::generic_category(), root_);
  }
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir() {
    std::error_code ignored;
    std::filesystem::remove_all(root_, ignored);
  }

  const std::string& path() const { return root_; }
  std::string path(std::string_view name) const { return root_ + "/" + std::string(name); }

  /// Writes a file, making the folders in `name`, and returns its path.
  std::string write(std::string_view name, std::string_view bytes) const {
    std::string file = path(name);
    std::filesystem::create_directories(std::filesystem::path(file).parent_path());
    std::ofstream out(file, std::ios::binary);
    if (!(out << bytes << std::flush)) throw std::runtime_error("cannot write " + file);
    return file;
  }

 private:
  std::string root_;
};

inline std::string read_file(const std::string& path) {
  const std::ifstream in(path, std::ios::binary);
  if (!in) throw std::runtime_error("cannot read " + path);
  std::ostringstream bytes;
  bytes << in.rdbuf();
  return bytes.str();
}

/// The `part-*` files under an output directory, at any depth, in name order as one string.
inline std::string read_parts(const std::string& directory) {
  std::vector<std::filesystem::path> parts;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(directory)) {
    if (entry.is_regular_file() && entry.path().filename().string().starts_with("part-")) {
      parts.push_back(entry.path());
    }
  }
  std::sort(parts.begin(), parts.end());
  std::string bytes;
  for (const auto& part : parts) bytes += read_file(part.string());
  return bytes;
}

}  // namespace sluice::test
