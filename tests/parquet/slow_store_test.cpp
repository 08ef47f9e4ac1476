// Parquet on a store that takes 10 ms over each read.

#include <sluice/parquet.hpp>

#include "support/catch.hpp"
#include "support/slow_disk.hpp"
#include "support/temp_dir.hpp"

namespace sluice::test {
namespace {

using Cells =
    std::tuple<std::uint64_t, std::uint64_t, std::uint64_t, std::uint64_t, std::uint64_t, std::uint64_t>;
using Flanked = std::tuple<bool, std::uint64_t, bool>;

struct SlowTable : TempDir {
  /// 48 bytes each, which do not compress.
  static Dataset<Cells> rows(std::uint64_t count) {
    return from(std::views::iota(std::uint64_t{0}, count)).map([](std::uint64_t row) {
      const auto cell = [row](std::uint64_t column) { return detail::hash_words(row, column); };
      return Cells{row, cell(1), cell(2), cell(3), cell(4), cell(5)};
    });
  }

  Config slowly(std::size_t split_bytes) const {
    return {
        .threads = 1, .memory = 1024 << 20, .internals = {.split_bytes = split_bytes, .file_system = disk}};
  }

  bool reads_back(std::uint64_t count, std::size_t split_bytes) const {
    return read(parquet<Cells>(path("table"))).collect(slowly(split_bytes)) == rows(count).collect();
  }

  std::shared_ptr<SlowDisk> disk = std::make_shared<SlowDisk>();
};

TEST_CASE_METHOD(SlowTable, "parquet: a task fetches its chunks from a slow store at once, in few requests") {
  rows(200'000).write(parquet(path("table")).single_file()).run();
  CHECK(reads_back(200'000, 1 << 30));
  CHECK(disk->most_at_once > 2);
  CHECK(disk->reads <= 15);
}

TEST_CASE_METHOD(SlowTable, "parquet: a large chunk between two small ones is fetched ahead too") {
  const auto table =
      rows(500'000).map([](const Cells& cells) { return Flanked{true, get<1>(cells), false}; });
  table.write(parquet(path("table")).single_file()).run();
  CHECK(read(parquet<Flanked>(path("table"))).collect(slowly(1 << 30)) == table.collect());
  CHECK(disk->reads <= 10);
}

TEST_CASE_METHOD(SlowTable, "parquet: one thread has many tasks waiting for a slow store") {
  rows(4000).write(parquet(path("table"))).run({.internals = {.split_bytes = 1600}});
  CHECK(reads_back(4000, 5000));
  CHECK(disk->most_at_once > 3);
}

}  // namespace
}  // namespace sluice::test
