#pragma once

#include "sluice/runtime/context.hpp"

namespace sluice::detail {

/// Shares out the budget, or refuses one that is too small to work in.
Limits plan_limits(const Config& config, bool may_broadcast);

}  // namespace sluice::detail
