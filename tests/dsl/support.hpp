#pragma once
// What the tests of the steps share.

#include <algorithm>
#include <numeric>
#include <string>
#include <vector>

#include <sluice/sluice.hpp>

#include "support/catch.hpp"
#include "support/temp_dir.hpp"

namespace sluice::test {

using Strings = std::vector<std::string>;
using Catch::Matchers::ContainsSubstring;

/// Many small tasks, and buffers so small that every shuffle spills.
inline Config spilling(Join join = Join::shuffle) {
  return {.threads = 3, .internals = {.split_bytes = 4096, .operator_bytes = 8192, .join = join}};
}

/// For GENERATE: the ways of running that must not change a result.
inline auto each_config() {
  return Catch::Generators::values({Config{}, Config{.threads = 8, .internals = {.join = Join::shuffle}},
                                    spilling(), spilling(Join::broadcast)});
}

inline std::vector<int> numbers_below(int count) {
  std::vector<int> numbers(static_cast<std::size_t>(count));
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

template <class T>
std::vector<T> sorted(std::vector<T> values) {
  std::sort(values.begin(), values.end());
  return values;
}

inline Strings split_lines(const std::string& text) {
  Strings result;
  std::istringstream in(text);
  for (std::string line; std::getline(in, line);) result.push_back(line);
  return result;
}

/// The lines of a pipeline's CSV, with the header first.
template <class Rows>
Strings csv_lines(const Rows& rows, const Config& config = {}) {
  const TempDir dir;
  rows.write(csv(dir.path("out.csv")).header().single_file()).run(config);
  return split_lines(read_file(dir.path("out.csv")));
}

/// The same for an output whose order is unspecified: the lines after the header are sorted.
template <class Rows>
Strings csv_set(const Rows& rows, const Config& config = {}) {
  Strings result = csv_lines(rows, config);
  if (!result.empty()) std::sort(result.begin() + 1, result.end());
  return result;
}

}  // namespace sluice::test
