#pragma once
// Seeded random pipelines must give the model's rows however they are run. For a long run, or to repeat one:
//   SLUICE_SEEDS=10000 SLUICE_FIRST_SEED=1 random_tests

#include "random/graph.hpp"

namespace sluice::test {

void check_random_pipelines(MakeFiles make_files);

}  // namespace sluice::test
