#pragma once

// A plan as text. It shows only what is switched on, so after a run it is the plan as it ran.

#include "sluice/plan/planner.hpp"

namespace sluice::detail {

SLUICE_DETAIL_COLD inline std::string stage_name(const Stage& stage) {
  std::string name;
  for (const Port* port : active_ports(stage)) {
    if (!port->label.name.empty()) name += text({name.empty() ? "" : " > ", port->label.name});
  }
  return name;
}

/// Each stage's number among the active ones, from 0.
SLUICE_DETAIL_COLD inline std::vector<std::size_t> stage_numbers(const Plan& plan) {
  std::vector<std::size_t> numbers;
  std::size_t next = 0;
  for (const auto& stage : plan.stages) numbers.push_back(stage->active() ? next++ : SIZE_MAX);
  return numbers;
}

/// One line for each step. Where rows go several ways, each way starts with a dash.
SLUICE_DETAIL_COLD inline void append_steps(const Port& port, std::string lead, std::string& out) {
  if (!port.label.name.empty()) {
    const std::string place = port.label.place();
    out += text({lead, port.label.name, place.empty() ? "" : "  (", place, place.empty() ? "\n" : ")\n"});
    lead.assign(lead.size(), ' ');
  }
  const auto is_active = [](const Port* next) { return next->condition.holds(); };
  if (std::ranges::count_if(port.next, is_active) > 1) lead += "- ";
  for (const Port* next : port.next) {
    if (is_active(next)) append_steps(*next, lead, out);
  }
}

SLUICE_DETAIL_COLD inline std::string plan_text(const Plan& plan) {
  const Limits& limits = plan.run.limits;
  std::string out = text({"Plan for ", limits.threads, limits.threads == 1 ? " thread in " : " threads in ",
                          size_text(limits.memory), "\n"});
  const std::vector<std::size_t> numbers = stage_numbers(plan);
  for (const auto& stage : plan.stages) {
    if (!stage->active()) continue;
    const bool reduces = !stage->reads_input;
    out += text({"Stage ", numbers[stage->index] + 1, reduces ? ": reduce" : ": map"});
    std::vector<char> awaited(numbers.size());
    for (const Stage* earlier : stage->after) awaited[earlier->index] = earlier->active() ? 1 : 0;
    const char* separator = ", after ";
    for (std::size_t i = 0; i < stage->index; ++i) {
      if (awaited[i] != 0) out += text({std::exchange(separator, ", "), numbers[i] + 1});
    }
    out += "\n";
    append_steps(stage->top(), "  ", out);
    if (stage->note) out += text({"  why: ", *stage->note, "\n"});
  }
  return out;
}

}  // namespace sluice::detail
