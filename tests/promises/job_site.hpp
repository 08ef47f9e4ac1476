#pragma once
// Small jobs that spill, and a place to run them.

#include <sluice/sluice.hpp>

#include "support/catch.hpp"
#include "support/faulty_file_system.hpp"
#include "support/tree.hpp"

namespace sluice::test {

using Catch::Matchers::ContainsSubstring;
using Words = std::vector<std::string>;
namespace fs = std::filesystem;

struct Item {
  int id = 0;
  std::optional<std::string> group;
  SLUICE_RECORD(id, group)
};
SLUICE_FIELDS(id, group);

/// Ids from 0 up in the order of `step`, which shares no factor with `count`.
inline std::string items(int count, int groups, int step = 7919) {
  std::string rows;
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t number = i * step % count;
    rows += std::to_string(number) + ",g" + std::to_string(number % groups) + "\n";
  }
  return rows;
}

inline Job sort_job(const std::string& in, const std::string& out) {
  return read(csv<Item>(in)).sort(id).write(csv(out));
}
inline Job partition_job(const std::string& in, const std::string& out) {
  return read(csv<Item>(in)).partition(group).sort(id).write(csv(out));
}

/// Makes even a small input spill many runs.
inline Config spilling(Config config) {
  config.internals.operator_bytes = 4 << 10;
  config.internals.split_bytes = 2 << 10;
  return config;
}

/// An input, an old output, and a temp folder that holds a user's file.
struct Site {
  static constexpr int kRows = 600;

  Site() {
    dir.write("temp/mine", "keep");
    restore_old();
    config = spilling({.threads = 2, .temp_dir = temp, .overwrite = true});
  }
  void restore_old() const {
    fs::remove_all(out);
    for (const auto& [name, bytes] : old) dir.write("out/" + name, bytes);
  }
  Words command(Words words) const {
    words.insert(words.end(), {"--temp-dir=" + temp, "--overwrite", "--quiet", in, out});
    return words;
  }
  bool is_old() const { return tree_of(out) == old; }
  bool is_new() const { return fs::exists(out + "/_SUCCESS") && read_parts(out) == sorted; }
  void require_nothing_left() const {
    REQUIRE(names_in(dir.path()) == Names{"in", "out", "temp"});
    REQUIRE(tree_of(temp) == Tree{{"mine", "keep"}});
  }
  /// Expects the job to fail and to change nothing.
  void require_failure(const Job& job, const std::string& message) const {
    REQUIRE_THROWS_WITH(job.run(config), ContainsSubstring(message));
    REQUIRE(is_old());
    require_nothing_left();
  }
  FaultyFileSystem& rig() {
    const auto system = std::make_shared<FaultyFileSystem>();
    config.internals.file_system = system;
    return *system;
  }

  TempDir dir;
  std::string in = dir.write("in", items(kRows, 3));
  std::string out = dir.path("out");
  std::string temp = dir.path("temp");
  std::string sorted = items(kRows, 3, 1);
  Tree old{{"_SUCCESS", ""}, {"part-r-00000", "old\n"}, {"part-r-00777", "older\n"}};
  Config config;
};

}  // namespace sluice::test
