#pragma once

// Divides the files of a text source into tasks, and runs them.

#include "sluice/format/text/split_reader.hpp"

namespace sluice::detail {

class TextScan final : public Scan {
 public:
  SLUICE_DETAIL_COLD TextScan(const TextSource& source, const RunContext& run)
      : source_(source), options_(source.options), files_(run.input_files(options_.path)) {
    for (const InputFile& file : files_) {
      require_codec_of(file.path);
      bytes_ += file.size;
      has_pipe_ |= file.is_stream;
    }
    plan_tasks(split_bytes(run));
  }

  std::size_t tasks() const override { return tasks_.size(); }
  std::optional<std::uint64_t> bytes() const override {
    return has_pipe_ ? std::nullopt : std::optional(bytes_);
  }

  bool keeps_rejects() const override { return !options_.rejects.empty(); }
  void open_rejects(Storage& storage) override { rejects_.emplace(options_, storage); }

  void read(Worker& worker, Operator& next) override { read_task(worker, *source_.make_binder(next)); }

  bool accepts_pushdown() const override { return source_.accepts_pushdown(); }
  void read_pruned(const ScanPushdown& pushdown, Worker& worker, Operator& next) override {
    read_task(worker, *source_.make_pruned_binder(pushdown, next));
  }

  SLUICE_DETAIL_COLD void finish() override {
    spaces_.clear();
    if (rejects_) rejects_->close();
  }

  std::uint64_t most_rejects() const override { return options_.max_rejects; }
  InputRange first_range(std::size_t task) const override {
    const InputFile& file = files_[tasks_[task].first_file];
    return {&file, tasks_[task].begin, std::min(tasks_[task].end, file.size)};
  }
  /// Each task reads the head of its file, and the lines that cross its two ends.
  SLUICE_DETAIL_COLD std::vector<InputRange> ranges_to_read(std::size_t number) const override {
    constexpr std::uint64_t margin = 128 * kKiB;
    const Task& task = tasks_[number];
    std::vector<InputRange> ranges;
    for (const InputFile& file : std::span(files_).subspan(task.first_file, task.files)) {
      if (file.is_stream) continue;
      if (task.begin > margin) ranges.push_back({&file, 0, margin});
      ranges.push_back({&file, task.begin > margin ? task.begin - 1 : 0,
                        task.end == kEndOfFile ? file.size : std::min(task.end + margin, file.size)});
    }
    return ranges;
  }
  bool needs_survey() const override {
    return has_split_file_ && (is_delimited(options_.format) || options_.with_origin || keeps_rejects());
  }

  SLUICE_DETAIL_COLD std::string survey(Worker& worker) override {
    const Task& task = tasks_[worker.task];
    if (task.end == kEndOfFile) return Survey().to_text();
    ReadSpace space;
    Split split(source_, files_[task.first_file], task.begin, task.end, worker, space);
    return split.survey(worker.run.limits.max_record).to_text();
  }

  SLUICE_DETAIL_COLD void accept_surveys(const std::vector<std::string>& surveys) override {
    if (surveys.size() != tasks_.size()) fail({options_.path, " has changed since it was surveyed"});
    for (std::size_t task = 0; task < surveys.size(); ++task)
      chain_.publish(task, Survey::from_text(surveys[task]));
  }

 private:
  /// A range of one file, or several whole files.
  struct Task {
    std::size_t first_file;
    std::size_t files;
    std::uint64_t begin;
    std::uint64_t end;
  };

  void read_task(Worker& worker, RowBinder& binder) {
    std::unique_ptr<ReadSpace> space = take_space();
    BadRows bad_rows(options_, rejects_ ? &*rejects_ : nullptr, worker);
    const Task& task = tasks_[worker.task];
    bad_rows.keep_during([&] {
      for (std::size_t file = task.first_file; file < task.first_file + task.files; ++file) {
        Split split(source_, files_[file], task.begin, task.end, worker, *space);
        SplitReader(source_, split, worker, *space, binder, bad_rows).read(find_start(split, worker));
      }
      binder.flush();
    });
    space->text.reset(2 * TextWindow::kReadBytes);
    const std::lock_guard lock(mutex_);
    spaces_.push_back(std::move(space));
  }

  std::uint64_t split_bytes(const RunContext& run) const {
    constexpr std::uint64_t most_tasks = 4096;
    if (run.config.internals.split_bytes != 0) return run.config.internals.split_bytes;
    if (run.target.is_cluster()) return run.target.task_bytes;
    const auto even = std::clamp<std::uint64_t>(bytes_ / (8 * run.limits.threads), 256 * kKiB, 16 * kMiB);
    // A task ends a sorted run, and a large input is merged sooner from longer runs.
    const auto longer =
        std::min<std::uint64_t>(bytes_ / std::max<std::size_t>(8 * run.limits.threads, 192), 64 * kMiB);
    return std::max({even, longer, bytes_ / most_tasks});
  }

  SLUICE_DETAIL_COLD void plan_tasks(std::uint64_t split_size) {
    constexpr std::uint64_t cost_of_opening = 4 * kKiB;
    std::uint64_t room = 0;
    for (std::size_t index = 0; index < files_.size(); ++index) {
      const InputFile& file = files_[index];
      const std::uint64_t cost = file.is_stream ? split_size : file.size + cost_of_opening;
      if (file.size > split_size && !is_streamed(file, options_)) {
        const std::uint64_t count = (file.size + split_size - 1) / split_size;
        const std::uint64_t size = (file.size + count - 1) / count;
        for (std::uint64_t begin = 0; begin < file.size; begin += size) {
          add_task({index, 1, begin, begin + size < file.size ? begin + size : kEndOfFile});
        }
        has_split_file_ = true;
        room = 0;
      } else if (cost <= room) {
        ++tasks_.back().files;
        room -= cost;
      } else {
        add_task({index, 1, 0, kEndOfFile});
        room = split_size - std::min(split_size, cost);
      }
    }
  }

  void add_task(const Task& task) {
    tasks_.push_back(task);
    chain_.add(task.begin == 0);
  }

  std::optional<LineState> find_start(Split& split, Worker& worker) {
    if (!needs_survey()) return std::nullopt;
    if (split.end != kEndOfFile && !chain_.is_surveyed(worker.task)) {
      chain_.publish(worker.task, split.survey(worker.run.limits.max_record));
    }
    return chain_.wait_for_start(worker.task, worker.run.stop,
                                 worker.inputs != nullptr && worker.inputs->reads_ahead());
  }

  std::unique_ptr<ReadSpace> take_space() {
    const std::lock_guard lock(mutex_);
    if (spaces_.empty()) return std::make_unique<ReadSpace>();
    std::unique_ptr<ReadSpace> space = std::move(spaces_.back());
    spaces_.pop_back();
    return space;
  }

  const TextSource& source_;
  const ReadOptions& options_;
  std::vector<InputFile> files_;
  std::uint64_t bytes_ = 0;
  bool has_pipe_ = false;
  bool has_split_file_ = false;
  std::vector<Task> tasks_;
  SurveyChain chain_;
  std::optional<RejectFile> rejects_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<ReadSpace>> spaces_;
};

SLUICE_DETAIL_COLD SLUICE_DETAIL_API TextSource::TextSource(ReadOptions read_options, Schema record_schema)
    : options(std::move(read_options)), schema(std::move(record_schema)) {
  constexpr std::size_t most_columns = 64 * kKiB;
  if (is_delimited(options.format) && schema.fields.empty())
    fail({options.path, ": the record has no fields to read"});
  if (options.columns.empty()) return;
  if (options.columns.size() != schema.fields.size()) {
    fail({options.path, ": .columns lists ", options.columns.size(), " columns for a record of ",
          schema.fields.size(), " fields"});
  }
  if (std::ranges::max(options.columns) >= most_columns)
    fail({options.path, ": .columns takes positions below ", most_columns});
}

SLUICE_DETAIL_API TextSource::~TextSource() = default;

SLUICE_DETAIL_COLD SLUICE_DETAIL_API std::string TextSource::describe() const {
  return text({name_of(options.format), " ", options.path});
}

SLUICE_DETAIL_COLD SLUICE_DETAIL_API std::unique_ptr<Scan> TextSource::open(const RunContext& run) const {
  return std::unique_ptr<Scan>(new TextScan(*this, run));
}

SLUICE_DETAIL_API SourceFiles TextSource::files() const {
  // A user's parser is to see each row once, and a pattern or an encoding costs more than storing the rows.
  const bool may_repeat =
      accepts_pushdown() && options.format != TextFormat::lines && options.encoding.empty();
  return {.path = options.path,
          .rejects = options.rejects,
          .rules = options.rules,
          .nulls = options.nulls,
          .rereading = may_repeat ? Rereading::parses_every_row : Rereading::never};
}

SLUICE_DETAIL_COLD SLUICE_DETAIL_API FieldOrigin TextSource::origin_of(Bytes field, const InputFile& file,
                                                                       const RunContext& run) const {
  if (options.format == TextFormat::lines || options.with_origin) return FieldOrigin::unknown;
  // Any row of JSON may have the key.
  if (options.format == TextFormat::jsonl) return FieldOrigin::column_of_its_name;
  LoneWorker worker(run);
  Buffer buffer;
  TextWindow window(file, options, worker, buffer);
  const Layout layout = read_head(*this, file, window);
  const std::optional<Marker> marker =
      file.marker ? parse_marker(*file.marker, options.format) : std::nullopt;
  for (std::size_t i = 0; i < schema.fields.size(); ++i) {
    if (schema.fields[i].name != field) continue;
    const std::uint32_t column = layout.columns[i];
    if (column == kNoColumn) return FieldOrigin::folder;
    if (marker && column < marker->columns.size() && marker->columns[column] == field)
      return FieldOrigin::column_of_its_name;
  }
  return FieldOrigin::unknown;
}

}  // namespace sluice::detail
