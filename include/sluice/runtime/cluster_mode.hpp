#pragma once

#include <cstdlib>

namespace sluice::detail {

/// sluice-submit sets this in each process that it starts, and `run_main` removes it once the jobs are built.
inline constexpr const char* kClusterVariable = "SLUICE_CLUSTER";

inline bool is_building_for_cluster() { return std::getenv(kClusterVariable) != nullptr; }

}  // namespace sluice::detail
