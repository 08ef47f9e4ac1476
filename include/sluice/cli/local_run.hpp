#pragma once

// The second half of a program: running its jobs on this machine, and reporting on them.

#include "sluice/cli/invocation.hpp"
#include "sluice/cli/report_page.hpp"
#include "sluice/storage/disk.hpp"
#include "sluice/storage/storage.hpp"

namespace sluice::detail {

/// Replaces the file whole. With no contents, only checks that it could.
SLUICE_DETAIL_COLD inline void write_report_file(const std::string& path, std::optional<Bytes> contents,
                                                 const std::stop_token& token) {
  StopFlag stop;
  const std::stop_callback relay(token, [&stop] { stop.raise(); });
  LocalStorageOptions options;
  options.overwrite = true;
  const auto storage = make_local_storage(options, stop);
  Output& output = storage->add_output({path, true, "", ""});
  if (!contents) return;
  try {
    const auto file = output.create({});
    file->write(*contents);
    file->close();
  } catch (const OutputClosed&) {
    return;
  }
  storage->commit();
}

/// Refuses, before hours of work, a report that could not be written or that would replace the job's own
/// data.
SLUICE_DETAIL_COLD inline void check_report_files(const Invocation& call) {
  const Flags& flags = call.flags();
  const Disk disk(std::make_shared<FileSystem>());
  for (const std::string* path : {&flags.stats, &flags.report}) {
    if (path->empty() || *path == "-" || *path == "/dev/null") continue;
    write_report_file(*path, std::nullopt, flags.config.stop);
    const std::string target = disk.resolve(*path);
    if (path == &flags.report && !flags.stats.empty() && disk.resolve(flags.stats) == target) {
      fail_usage({"--stats and --report both name ", *path});
    }
    FileStatus report{};
    const bool exists = disk.status(*path, report) == 0;
    for (const std::string& argument : call.arguments()) {
      FileStatus other{};
      if (argument == *path || (exists && disk.status(argument, other) == 0 && is_same_file(report, other))) {
        fail_usage({path == &flags.stats ? "--stats" : "--report", " would replace the argument ", argument});
      }
    }
  }
}

SLUICE_DETAIL_COLD inline Progress::Style progress_style(const Invocation& call) {
  if (call.flags().quiet) return Progress::Style::none;
  const char* terminal = std::getenv("TERM");
  if (::isatty(STDERR_FILENO) != 1 || (terminal != nullptr && Bytes(terminal) == "dumb"))
    return Progress::Style::log;
  for (const std::string& argument : call.arguments()) {
    // A redraw would erase rows that are printed to the same screen.
    if (argument == "-" && ::isatty(STDOUT_FILENO) == 1) return Progress::Style::log;
  }
  return Progress::Style::terminal;
}

/// Prints the summary, and writes the files that the flags ask for.
SLUICE_DETAIL_COLD inline void report_run(const Invocation& call, const Report& report, Trace& trace,
                                          const std::vector<MemorySample>& samples,
                                          std::uint64_t peak_memory) {
  const Flags& flags = call.flags();
  const bool cut_short = trace.with([](const TraceData& data) { return data.output_closed; });
  if (!flags.quiet && !cut_short) print(stderr, summary_text(report, peak_memory));
  if (!flags.stats.empty())
    write_report_file(flags.stats, stats_json(report, peak_memory, call.earlier_runs()), flags.config.stop);
  if (flags.report.empty()) return;
  const std::string page = trace.with([&](const TraceData& data) {
    return ReportPage(report, data).render(call.program(), call.as_typed(), samples, peak_memory);
  });
  write_report_file(flags.report, page, flags.config.stop);
}

SLUICE_DETAIL_COLD inline void run_locally(const Invocation& call, const std::vector<Job>& jobs) {
  const Flags& flags = call.flags();
  check_report_files(call);
  Config config = flags.config;
  const auto trace = std::make_shared<Trace>();
  config.internals.trace = trace;
  Watcher watcher(*trace, progress_style(call), !flags.report.empty());
  const Report report = run(jobs, config);
  watcher.finish();
  report_run(call, report, *trace, watcher.samples(), process_memory("VmHWM:"));
}

}  // namespace sluice::detail
