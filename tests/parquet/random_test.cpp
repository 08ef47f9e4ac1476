// The random pipelines, on files whose statistics and dictionary codes a plan may use.

#include <sluice/parquet.hpp>

#include "random/check.hpp"
#include "support/catch.hpp"

namespace sluice::test {
namespace {

Data parquet_files(const Items& items, const TempDir& dir, const std::string& folder, Dice& dice) {
  const std::size_t files = 1 + dice.below(6);
  for (std::size_t file = 0; file < files; ++file) {
    const auto start_of = [&](std::size_t number) {
      return items.begin() + static_cast<std::ptrdiff_t>(items.size() * number / files);
    };
    const std::string path = dir.path(folder + "/" + std::to_string(file) + ".parquet");
    from(Items(start_of(file), start_of(file + 1))).write(parquet(path).single_file()).run();
  }
  return read(parquet<Item>(dir.path(folder)));
}

}  // namespace

TEST_CASE("parquet: random pipelines match the model") { check_random_pipelines(parquet_files); }

}  // namespace sluice::test
