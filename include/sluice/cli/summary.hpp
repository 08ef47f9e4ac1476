#pragma once

// A finished run's figures, for people and for programs.

#include "sluice/cli/display.hpp"
#include "sluice/format/json/document.hpp"
#include "sluice/runtime/report.hpp"

namespace sluice::detail {

/// `rows_read` as `Rows read`.
SLUICE_DETAIL_COLD inline std::string total_label(Bytes name) {
  std::string label(name);
  label[0] = static_cast<char>(label[0] - 'a' + 'A');
  for (char& letter : label) letter = letter == '_' ? ' ' : letter;
  return label;
}

SLUICE_DETAIL_COLD inline std::string total_text(Bytes name, std::uint64_t value) {
  return name.starts_with("bytes") ? size_text(value) : grouped(value);
}

SLUICE_DETAIL_COLD inline void append_summary_row(std::string& out, Bytes label, Bytes value) {
  append(out, {"    ", padded_to(escaped(label, Medium::line), 18), value, "\n"});
}

SLUICE_DETAIL_COLD inline std::string summary_text(const Report& report, std::uint64_t peak_memory) {
  std::string out = text({"Finished in ", duration_text(report.seconds), "\n  Job\n"});
  append_summary_row(out, "Stages", grouped(report.stages.size()));
  append_summary_row(out, "Threads", grouped(report.threads));
  append_summary_row(out, "Memory budget", size_text(report.memory));
  append_summary_row(out, "Peak memory", size_text(peak_memory));
  out += "  Data\n";
  for_each_total([&](const char* name, auto member) {
    append_summary_row(out, total_label(name), total_text(name, report.*member));
  });
  if (!report.counters.empty()) out += "  Counters\n";
  for (const auto& [name, value] : report.counters) append_summary_row(out, name, grouped(value));
  return out;
}

SLUICE_DETAIL_COLD inline std::string stats_string(Bytes raw) {
  Buffer out;
  write_json_string(escaped(raw, Medium::json), out);
  return std::string(out.view());
}

SLUICE_DETAIL_COLD inline void append_json_totals(std::string& out, const Totals& totals, Bytes separator) {
  for_each_total([&](const char* name, auto member) {
    append(out, {",", separator, "\"", name, "\": ", totals.*member});
  });
}

SLUICE_DETAIL_COLD inline void append_json_schedule(std::string& out, const StageReport& stage) {
  const auto append_seconds = [&](const std::vector<float>& all) {
    const char* comma = "";
    for (const float seconds : all)
      append(out, {std::exchange(comma, ", "), fixed_text(std::max(seconds, 0.0F), 6)});
  };
  append(out, {", \"round\": ", stage.round, ", \"awaited_by\": ", stage.awaited_by, ", \"after\": ["});
  const char* comma = "";
  for (const std::size_t earlier : stage.after) append(out, {std::exchange(comma, ", "), earlier});
  out += "], \"phases\": [";
  comma = "";
  for (const StageReport::Phase& phase : stage.phases) {
    append(out, {std::exchange(comma, ", "), "{\"serial\": ", fixed_text(phase.serial, 6),
                 ", \"blocked\": ", fixed_text(phase.blocked, 6), ", \"tasks\": ["});
    append_seconds(phase.tasks);
    out += "], \"workers\": [";
    append_seconds(phase.workers);
    out += "]}";
  }
  out += "]";
}

SLUICE_DETAIL_COLD inline std::string report_members(const Report& report) {
  std::string out = text({"\n  \"seconds\": ", fixed_text(report.seconds, 6),
                          ",\n  \"threads\": ", report.threads, ",\n  \"memory\": ", report.memory});
  append_json_totals(out, report, "\n  ");
  out += ",\n  \"counters\": {";
  const char* comma = "";
  for (const auto& [name, value] : report.counters) {
    append(out, {comma, stats_string(name), ": ", value});
    comma = ", ";
  }
  out += "},\n  \"stages\": [";
  comma = "";
  for (const StageReport& stage : report.stages) {
    append(out, {comma, "\n    {\"name\": ", stats_string(stage.name),
                 ", \"seconds\": ", fixed_text(stage.seconds, 6), ", \"tasks\": ", stage.tasks,
                 ", \"merge_passes\": ", stage.merge_passes});
    append_json_totals(out, stage, " ");
    append_json_schedule(out, stage);
    out += "}";
    comma = ",";
  }
  append(out, {"\n  ],\n  \"plan\": ", stats_string(report.plan)});
  return out;
}

SLUICE_DETAIL_COLD inline std::string stats_json(const Report& report, std::uint64_t peak_memory,
                                                 const std::vector<Report>& earlier_runs) {
  std::string out =
      text({"{", report_members(report), ",\n  \"peak_memory\": ", peak_memory, ",\n  \"earlier_runs\": ["});
  const char* comma = "";
  for (const Report& earlier : earlier_runs)
    append(out, {std::exchange(comma, ", "), "{", report_members(earlier), "}"});
  return out + "]\n}\n";
}

}  // namespace sluice::detail
