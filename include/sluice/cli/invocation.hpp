#pragma once

// The first half of a program: from its command line to its jobs. It leaves open how those are run.

#include "sluice/cli/help.hpp"
#include "sluice/runtime/failure.hpp"
#include "sluice/storage/disk.hpp"

namespace sluice::detail {

SLUICE_DETAIL_COLD inline void print_answer(Bytes answer) {
  if (!print(stdout, escaped(answer, Medium::lines)) && errno != EPIPE)
    fail_io("write", "standard output", errno);
}

class Invocation {
 public:
  /// `words` is `argv`. Both it and the commands must outlive this.
  SLUICE_DETAIL_COLD Invocation(std::span<const char* const> words, std::span<const Command> commands)
      : words_(words), commands_(commands), program_(words.empty() ? "job" : name_of(words[0])) {
    if (commands.size() == 1 && commands[0].name.empty()) command_ = commands.data();
  }

  /// Reads the standard flags and chooses the command.
  SLUICE_DETAIL_COLD void parse() {
    line_->read(words_.subspan(words_.empty() ? 0 : 1), flags_);
    if (command_ != nullptr) return;
    const std::vector<std::string>& words = line_->words();
    std::string names;
    for (const Command& command : commands_) {
      if (!words.empty() && command.name == words[0]) command_ = &command;
      append(names, {names.empty() ? "" : ", ", command.name});
    }
    if (command_ != nullptr) return line_->skip_command_name();
    if (flags_.help) return;
    if (words.empty()) fail_usage({"a command is missing; the commands are ", names});
    fail_usage({"unknown command ", excerpt(words[0]), "; the commands are ", names});
  }

  /// Calls the program's function, once the arguments are known to be right in number.
  SLUICE_DETAIL_COLD std::vector<Job> build_jobs(const std::stop_token& stop) {
    const ArgumentCounts signature(command_->arguments);
    line_->assign(signature,
                  line_->is_ambiguous(signature) ? options_of(*command_) : std::vector<OptionSpec>());
    flags_.config.stop = stop;
    flags_.config.internals.failure = failure_;
    line_->program.arguments = text({command_->name, " ", line_->identity()});
    if (!flags_.quiet)
      line_->program.tell = [](const std::string& line) {
        print(stderr, escaped(line, Medium::line) + "\n");
      };
    flags_.config.internals.program = {line_, &line_->program};
    args_.config = flags_.config;
    const Building building(*this);
    std::vector<Job> jobs = command_->build(args_);
    line_->check_all_declared();
    return jobs;
  }

  /// Lines that say where the exception that is being handled came from, if that was a step of a job
  /// which its message does not name.
  std::string failure_context(Bytes message) const {
    const std::string place = failure_->step.place();
    if (failure_->error != std::current_exception() || place.empty() || message.find(place) != Bytes::npos)
      return {};
    return text(
        {failure_->input.empty() ? "" : "\n  reading ", failure_->input, "\n  in ", failure_->step.title()});
  }

  const Flags& flags() const { return flags_; }
  /// With `--stats`: the runs that the program made as it built its jobs.
  const std::vector<Report>& earlier_runs() const { return earlier_runs_; }
  Bytes program() const { return program_; }
  const std::vector<std::string>& arguments() const { return line_->words(); }
  SLUICE_DETAIL_COLD std::string usage() const { return usage_line(program_, command_); }
  SLUICE_DETAIL_COLD std::string help() const { return help_text(program_, commands_, command_); }

  /// The command line, for showing.
  SLUICE_DETAIL_COLD std::string as_typed() const {
    std::string line;
    for (const char* word : words_) append(line, {line.empty() ? "" : " ", word});
    return line;
  }

 private:
  static constexpr std::size_t kMostEarlierRuns = 100;

  /// Jobs that the program runs by itself write nothing after a mistyped option, or under `--explain`.
  class Building final : public ProgramScope {
   public:
    explicit Building(Invocation& call) : ProgramScope(call.flags_.config), call_(call) {}

   private:
    SLUICE_DETAIL_COLD bool admit(const std::vector<Job>& jobs, const Config& config) const override {
      call_.line_->check_all_declared();
      if (call_.flags_.explain) print_answer(explain(jobs, config));
      return !call_.flags_.explain;
    }

    SLUICE_DETAIL_COLD void take_note(const Report& report) const override {
      if (!call_.flags_.stats.empty() && call_.earlier_runs_.size() < kMostEarlierRuns)
        call_.earlier_runs_.push_back(report);
    }

    Invocation& call_;
  };

  std::span<const char* const> words_;
  std::span<const Command> commands_;
  Bytes program_;
  const Command* command_ = nullptr;
  Flags flags_;
  std::vector<Report> earlier_runs_;
  std::shared_ptr<Failure> failure_ = std::make_shared<Failure>();
  std::shared_ptr<CommandLine> line_ = std::make_shared<CommandLine>();
  /// A job's functions may refer to it.
  Args args_{line_};
};

}  // namespace sluice::detail
