#pragma once

// Hadoop Streaming: rows go to another program as lines, and its lines are the results.

#include <charconv>

#include "sluice/logical/node.ipp"
#include "sluice/record/key.hpp"
#include "sluice/runtime/batch_builder.hpp"
#include "sluice/runtime/child_process.hpp"
#include "sluice/runtime/counter.hpp"

namespace sluice::detail {

struct PipeSetup {
  std::vector<std::string> words;
  EncoderPtr encoder;
  std::string title;
  bool has_numbered_parts;
};

/// Starts a process for each task that has rows, and within it for each part.
class PipeOperator final : public Operator {
 public:
  /// The user's program runs while its rows go on.
  static constexpr bool kMayHoldLocks = true;

  PipeOperator(const PipeSetup& setup, Worker& worker, Operator& next)
      : setup_(setup), run_(worker.run), out_(next) {}

  void push(const Batch& batch) override {
    setup_.encoder->encode(batch, lines_);
    for (std::size_t i = 0; i < batch.size; ++i) {
      if (child_ && batch.tag(i).part != part_.view()) end_task();
      if (!child_) start(batch.tag(i));
      input_.append_padded(lines_[i]);
      if (input_.size() >= 64 * kKiB) send_input();
    }
  }

  void begin_task() override {
    // A task that a limit has cut short leaves its process running.
    child_.reset();
    input_.clear();
    output_.clear();
  }

  void end_task() override {
    if (!child_) return;
    send_input();
    const int status = child_->finish();
    child_.reset();
    if (status != 0) fail_with(status);
    if (!output_.empty()) take_output("\n");
  }

 private:
  void start(const Tag& tag) {
    part_.assign_padded(tag.part);
    position_.assign_padded(tag.position);
    if (!tag.part.empty() || !tag.position.empty()) out_.borrow_tag({part_.view(), position_.view()});
    errors_.clear();
    last_errors_.clear();
    std::vector<std::string> settings;
    if (const char* part = part_.data(); setup_.has_numbered_parts)
      settings.push_back(text({"mapreduce_task_partition=", KeyReader(part).take<std::uint32_t>()}));
    try {
      child_.emplace(
          setup_.words, settings, [this](Bytes bytes) { take_output(bytes); },
          [this](Bytes bytes) { take_errors(bytes); }, run_.stop);
    } catch (const std::system_error& error) {
      fail({setup_.title, " cannot start ", excerpt(setup_.words[0]), ": ", error.code().message()});
    }
  }

  void send_input() {
    child_->write(input_.view());
    input_.reset(4 * kBatchBytes);
  }

  void take_output(Bytes bytes) {
    for (std::size_t end = 0; (end = bytes.find('\n')) != Bytes::npos; bytes.remove_prefix(end + 1)) {
      std::string& line = out_.slot();
      line.assign(output_).append(bytes.substr(0, end));
      output_.clear();
      if (line.ends_with('\r')) line.pop_back();
      out_.commit();
    }
    out_.flush();
    if ((output_ += bytes).size() > run_.limits.max_record)
      fail_too_large(text({"a line from ", setup_.title}), run_.limits);
  }

  void take_errors(Bytes bytes) {
    for (const char c : bytes) {
      if (c == '\n') {
        take_error_line(std::exchange(errors_, {}));
      } else if (errors_.size() < kLongestError) {
        errors_ += c;
      }
    }
  }

  /// `reporter:counter:GROUP,NAME,AMOUNT` adds to the counter GROUP.NAME.
  void take_error_line(const std::string& line) {
    constexpr Bytes prefix = "reporter:counter:";
    const std::size_t first = line.find(',');
    const std::size_t last = line.rfind(',');
    std::int64_t amount = 0;
    if (line.starts_with(prefix) && first != last &&
        std::from_chars(&line[last + 1], line.data() + line.size(), amount).ec == std::errc()) {
      const Bytes whole = line;
      Counter(text({whole.substr(prefix.size(), first - prefix.size()), ".",
                    whole.substr(first + 1, last - first - 1)}))
          .add(amount);
    } else if (!line.starts_with("reporter:status:")) {
      if (last_errors_.size() == kErrorLines) last_errors_.erase(last_errors_.begin());
      last_errors_.push_back(line);
    }
  }

  [[noreturn]] void fail_with(int status) {
    if (!errors_.empty()) take_errors("\n");
    std::string message = text({"the program ", excerpt(setup_.words[0]), " of ", setup_.title,
                                WIFEXITED(status) ? " ended with status " : " was ended by signal ",
                                WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status),
                                last_errors_.empty() ? "" : "; its standard error ends with:"});
    for (const std::string& line : last_errors_) {
      const std::string shown = excerpt(line, kLongestError);
      append(message, {"\n  ", Bytes(shown).substr(1, shown.size() - 2)});
    }
    throw Error(message);
  }

  static constexpr std::size_t kErrorLines = 12;
  static constexpr std::size_t kLongestError = 500;

  const PipeSetup& setup_;
  const RunContext& run_;
  BatchBuilder<std::string> out_;
  EncodedBatch lines_;
  Buffer part_;
  Buffer position_;
  Buffer input_;
  /// The lines of its two outputs that have not ended yet.
  std::string output_;
  std::string errors_;
  std::vector<std::string> last_errors_;
  std::optional<ChildProcess> child_;
};

SLUICE_DETAIL_API NodePtr pipe_node(Where where, NodePtr input, std::vector<std::string> words,
                                    EncoderPtr lines, RecordCodec codec) {
  if (words.empty()) fail({Label{"pipe", where}.title(), " names no program"});
  for (const std::string& word : words) {
    if (word.find('\0') != Bytes::npos) fail({"the argument ", excerpt(word), " holds a zero byte"});
  }
  Label label{"pipe", where};
  for (const std::string& word : words) append(label.name, {" ", excerpt(word, 40)});
  // A limit that keeps everything brings each part together, in order.
  if (input->parts && input->kind != NodeKind::sort) {
    const LimitSpec all{kKeepAll, {.key = nullptr, .ids = {}, .codec = codec, .reads = {}}};
    input = make_node({"gather the parts for pipe", where}, all, {input});
  }
  // Without parts, all the rows of a sort are one, as they are for Hadoop's one reducer.
  MapSpec spec{
      .sees_order = true, .may_add_rows = true, .takes_whole_parts = input->parts || input->is_sorted};
  const bool has_numbered_parts = input->parts && input->parts->count != 0;
  spec.kernel = make_kernel<Operator, PipeOperator>(
      PipeSetup{std::move(words), std::move(lines), label.title(), has_numbered_parts});
  return map_node(label, input, std::move(spec));
}

}  // namespace sluice::detail
