#include <set>

#include "random/check.hpp"
#include "sluice/optimizer/optimizer.hpp"
#include "support/catch.hpp"
#include "support/temp_dir.hpp"

namespace sluice::test {
namespace {

using Lines = std::vector<std::string>;

/// Fails with the first line that differs, since whole results are too long to read.
void require_same(Lines actual, Lines expected, bool ordered) {
  if (!ordered) {
    std::ranges::sort(actual);
    std::ranges::sort(expected);
  }
  CAPTURE(ordered, actual.size(), expected.size());
  actual.emplace_back("(the end)");
  expected.emplace_back("(the end)");
  const auto [got, wanted] =
      std::mismatch(actual.begin(), actual.end() - 1, expected.begin(), expected.end() - 1);
  CAPTURE(got - actual.begin());
  REQUIRE(*got == *wanted);
}

Lines lines_of(const Items& items) {
  Lines result;
  for (const Item& item : items) result.push_back(csv_line(item));
  return result;
}

/// The lines of an output by part, which is the number in `bucket=2/` or else in `part-r-00002`.
std::map<int, Lines> written_parts(const std::string& output, bool parted) {
  std::set<std::string> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(output)) {
    if (entry.path().filename().string().starts_with("part-")) files.insert(entry.path().string());
  }
  std::map<int, Lines> parts;
  for (const std::string& file : files) {
    const std::string name = file.substr(output.size() + 1);
    const int part = parted ? std::stoi(name.substr(name.find_first_of("0123456789"))) : 0;
    std::istringstream text(read_file(file));
    for (std::string line; std::getline(text, line);) parts[part].push_back(line);
  }
  return parts;
}

void require_written(const Node& node, const std::string& output) {
  std::map<int, Lines> written = written_parts(output, node.parted);
  const std::map<int, Items> expected = node.ideal.parts();
  for (const auto& [part, items] : expected) {
    CAPTURE(part);
    require_same(written[part], lines_of(items), node.ideal.ordered());
  }
  REQUIRE(written.size() == expected.size());
}

void require_rows(const Node& node, const Items& rows) {
  Items expected;
  for (const auto& [part, items] : node.ideal.parts())
    expected.insert(expected.end(), items.begin(), items.end());
  require_same(lines_of(rows), lines_of(expected), node.ideal.ordered());
}

/// Runs the graph in one of the ways that there are. Gives a report if that way has one.
Report run_and_compare(Graph& graph, std::size_t way, const Config& config) {
  const Node& last = graph.last();
  const TempDir dir;
  Report report;
  CAPTURE(way);
  if (way == 0) {
    require_rows(last, last.real.collect(config));
    REQUIRE(last.real.count(config) == static_cast<std::int64_t>(last.ideal.size()));
  } else if (way == 1) {
    Items rows;
    for (const Item& item : last.real.stream(config)) rows.push_back(item);
    require_rows(last, rows);
  } else if (way == 2) {
    const Node& second = graph.any();
    report = run({last.real.write(csv(dir.path("a"))), second.real.write(csv(dir.path("b")))}, config);
    require_written(last, dir.path("a"));
    require_written(second, dir.path("b"));
  } else {
    report = last.real.write(csv(dir.path("a"))).run(config);
    require_written(last, dir.path("a"));
  }
  return report;
}

/// The default, one with shuffle joins that spills, a random one, one with no optimizer, and one with one
/// rule.
std::vector<Config> configs_for(Dice& dice, std::uint64_t seed) {
  std::vector<Config> configs(5);
  configs[1].threads = dice.pick({1, 2, 7});
  configs[1].internals = {.split_bytes = dice.pick({200U, 2000U}),
                          .operator_bytes = dice.pick({1024U, 8192U}),
                          .join = Join::shuffle};
  configs[2].threads = dice.pick({1, 2, 3, 8});
  configs[2].memory = dice.pick({0U, 16U << 20});
  configs[2].internals = {.split_bytes = dice.pick({0U, 64U, 1000U}),
                          .operator_bytes = dice.pick({0U, 0U, 2048U}),
                          .broadcast_bytes = dice.pick({0U, 0U, 256U}),
                          .constant_hash = dice.one_in(2),
                          .join = dice.pick({Join::automatic, Join::broadcast, Join::shuffle})};
  configs[1].internals.left_side_first = dice.one_in(2);
  configs[2].internals.left_side_first = dice.one_in(2);
  configs[3].optimize = false;
  configs[4].internals.disabled_rules = ~(1U << seed % detail::kRules.size());
  configs[4].internals.left_side_first = true;
  return configs;
}

std::uint64_t setting(const char* name, std::uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoull(text) : otherwise;
}

}  // namespace

void check_random_pipelines(MakeFiles make_files) {
  const std::uint64_t first = setting("SLUICE_FIRST_SEED", 1);
  const std::uint64_t seeds = setting("SLUICE_SEEDS", all_steps().size());
  std::uint64_t spilled = 0;
  for (std::uint64_t seed = first; seed < first + seeds; ++seed) {
    Dice dice(~seed);
    for (const Config& config : configs_for(dice, seed)) {
      Graph graph(seed, all_steps()[seed % all_steps().size()], make_files);
      const detail::Internals& knobs = config.internals;
      INFO("seed " << seed << "\n" << graph.description());
      CAPTURE(config.threads, config.memory, knobs.split_bytes, knobs.operator_bytes, knobs.broadcast_bytes,
              knobs.constant_hash, knobs.join, knobs.left_side_first, knobs.disabled_rules, config.optimize);
      const Report report = run_and_compare(graph, dice.below(5), config);
      if (knobs.operator_bytes != 0 && report.bytes_shuffled > knobs.operator_bytes) {
        REQUIRE(report.bytes_spilled > 0);
        ++spilled;
      }
    }
  }
  CHECK(spilled >= seeds / 5);
}

}  // namespace sluice::test
