#pragma once

#include "sluice/plan/execution.hpp"
#include "sluice/plan/job.hpp"

namespace sluice {

SLUICE_DETAIL_COLD SLUICE_DETAIL_API Report run(const std::vector<Job>& jobs, const Config& config) {
  if (!detail::ProgramScope::admits(jobs, config)) return {};
  return detail::Execution(detail::nodes_of(jobs), config, false).run();
}

SLUICE_DETAIL_COLD SLUICE_DETAIL_API std::string explain(const std::vector<Job>& jobs, const Config& config) {
  return detail::Execution(detail::nodes_of(jobs), config, true).explain();
}

}  // namespace sluice
