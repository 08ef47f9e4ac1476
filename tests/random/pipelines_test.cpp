#include "random/check.hpp"
#include "support/catch.hpp"

namespace sluice::test {
namespace {

Data csv_files(const Items& items, const TempDir& dir, const std::string& folder, Dice& dice) {
  std::vector<std::string> files(1 + dice.below(3));
  for (std::size_t i = 0; i < items.size(); ++i)
    files[i * files.size() / items.size()] += csv_line(items[i]) + "\n";
  for (std::size_t i = 0; i < files.size(); ++i) dir.write(folder + "/" + std::to_string(i), files[i]);
  return read(csv<Item>(dir.path(folder)));
}

}  // namespace

TEST_CASE("random pipelines match the model") { check_random_pipelines(csv_files); }

}  // namespace sluice::test
