#pragma once

#include "sluice/base/interface.hpp"
#include "sluice/base/macros.hpp"
#include "sluice/logical/job.hpp"

namespace sluice::detail {

/// While it lives, the runs that this thread starts belong to a program, and follow its command line.
/// It is thread-local because a program's own `collect()` or `run()` passes nothing that could carry it.
class ProgramScope : public Interface {
 public:
  explicit ProgramScope(const Config& flags) : flags_(flags), outer_(std::exchange(current(), this)) {}
  ~ProgramScope() override { current() = outer_; }

  /// The config, with the program's flags for all that it leaves at the default.
  SLUICE_DETAIL_COLD static Config complete(Config config) {
    if (current() == nullptr) return config;
    const Config& flags = current()->flags_;
    if (config.threads == 0) config.threads = flags.threads;
    if (config.memory == 0) config.memory = flags.memory;
    if (config.temp_dir.empty()) config.temp_dir = flags.temp_dir;
    if (config.max_spill == 0) config.max_spill = flags.max_spill;
    if (config.max_record == 0) config.max_record = flags.max_record;
    if (!config.stop.stop_possible()) config.stop = flags.stop;
    config.overwrite |= flags.overwrite;
    config.sync |= flags.sync;
    config.optimize &= flags.optimize;
    config.internals.disabled_rules |= flags.internals.disabled_rules;
    config.internals.left_side_first |= flags.internals.left_side_first;
    if (!config.internals.program) config.internals.program = flags.internals.program;
    if (!config.internals.failure) config.internals.failure = flags.internals.failure;
    return config;
  }

  /// Whether jobs that were asked to run should.
  static bool admits(const std::vector<Job>& jobs, const Config& config) {
    return current() == nullptr || current()->admit(jobs, config);
  }

  /// Tells the program of a run that has succeeded.
  static void note(const Report& report) {
    if (current() != nullptr) current()->take_note(report);
  }

 private:
  virtual void take_note(const Report& /*report*/) const {}
  virtual bool admit(const std::vector<Job>& /*jobs*/, const Config& /*config*/) const { return true; }

  static const ProgramScope*& current() {
    static thread_local const ProgramScope* scope = nullptr;
    return scope;
  }

  const Config& flags_;
  const ProgramScope* outer_;
};

}  // namespace sluice::detail
