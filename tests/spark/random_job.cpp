// A random pipeline as a program, for random_test.py to run through the cluster's executor.

#include <iostream>

#include "random/graph.hpp"
#include "sluice/optimizer/optimizer.hpp"
#include "sluice/physical/program_scope.hpp"

using namespace sluice;
using namespace sluice::test;

namespace {

Graph graph_of(std::uint64_t seed) { return {seed, all_steps()[seed % all_steps().size()]}; }

/// In turn: every rule, none, and one alone.
Config optimizer_settings(std::uint64_t seed) {
  Config config;
  config.optimize = seed % 3 != 1;
  config.internals.disabled_rules = seed % 3 == 2 ? ~(1U << seed / 3 % detail::kRules.size()) : 0;
  config.internals.left_side_first = seed % 2 == 0;
  return config;
}

/// Whether the rows are ordered, and then the rows, part by part.
void print_model(const Model& model) {
  std::cout << (model.ordered() ? "ordered\n" : "unordered\n");
  for (const auto& [part, items] : model.parts()) {
    for (const Item& item : items) std::cout << csv_line(item) << '\n';
  }
}

}  // namespace

/// With no argument it prints the number of steps, with SEED the model's rows, and with SEED OUT it runs the
/// job.
int main(int argc, char** argv) {
  if (argc == 1) {
    std::cout << all_steps().size() << '\n';
    return 0;
  }
  const std::uint64_t seed = std::stoull(argv[1]);
  const Graph graph = graph_of(seed);
  if (argc == 2) {
    print_model(graph.last().ideal);
    return 0;
  }
  const Config settings = optimizer_settings(seed);
  const detail::ProgramScope scope(settings);
  return run_main(argc, argv, "SEED OUT",
                  [&](const Args& args) { return graph.last().real.write(csv(args[1])); });
}
