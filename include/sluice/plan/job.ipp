#pragma once

#include "sluice/plan/execution.hpp"
#include "sluice/plan/job.hpp"

namespace sluice {
namespace detail {

SLUICE_DETAIL_COLD inline std::vector<NodePtr> nodes_of(const std::vector<Job>& jobs) {
  std::vector<NodePtr> nodes;
  nodes.reserve(jobs.size());
  for (const Job& job : jobs) nodes.push_back(Access::node(job));
  return nodes;
}

}  // namespace detail

SLUICE_DETAIL_COLD SLUICE_DETAIL_API Report run(const std::vector<Job>& jobs, const Config& config) {
  if (!detail::ProgramScope::admits(jobs, config)) return {};
  return detail::Execution(detail::nodes_of(jobs), config, false).run();
}

SLUICE_DETAIL_COLD SLUICE_DETAIL_API std::string explain(const std::vector<Job>& jobs, const Config& config) {
  return detail::Execution(detail::nodes_of(jobs), config, true).explain();
}

}  // namespace sluice
