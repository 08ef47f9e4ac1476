#pragma once

#include "sluice/runtime/context.hpp"

namespace sluice::detail {

/// The machine's memory, or the limit of the process's cgroup if that is less.
std::size_t machine_memory();

/// Shares out the budget, or refuses one that is too small to work in.
Limits plan_limits(const Config& config, bool may_broadcast);

}  // namespace sluice::detail
