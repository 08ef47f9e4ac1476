#pragma once

#include "sluice/format/parquet/file_reader.hpp"
#include "sluice/format/parquet/types.hpp"
#include "sluice/format/typed_scan.hpp"

namespace sluice::detail {

class ParquetScan final : public TypedFileScan {
 public:
  /// The request must outlive it. `lookup` is for the files of a table format.
  ParquetScan(const ParquetRequest& request, std::vector<InputFile> files, const RunContext& run,
              DataFileLookup lookup = {})
      : TypedFileScan(request.options, request.row.size, std::move(files), run, 32 * kMiB,
                      [](const InputFile& file) { return file.is_stream; }),
        request_(request),
        lookup_(std::move(lookup)),
        rows_(count_rows(run)) {}

  std::optional<std::uint64_t> estimated_rows() const override {
    return rows_ ? rows_ : Scan::estimated_rows();
  }

  void read_pruned(const ScanPushdown& pushdown, Worker& worker, Operator& next) override {
    BadRows bad_rows = bad_rows_for(worker);
    std::unique_ptr<PageLoader> loader = take_loader();
    loader->memory.begin_task(worker);
    ParquetTask task{request_, pushdown, *loader, bad_rows, worker, next};
    if (top_rows_ && is_worth_a_survey(pushdown)) survey_top_rows(task);
    bad_rows.keep_during([&] { read_ranges(worker.task, task); });
    loader->memory.end_task();
    const std::lock_guard lock(mutex_);
    idle_loaders_.push_back(std::move(loader));
  }

  void push_top_k(ScanTopK top) override {
    if (top.count != 0 && top.count <= TopRows::kMostRows && bytes() && !keeps_rejects() &&
        !request_.options.with_origin)
      top_rows_.emplace(std::move(top), tasks());
  }

  void finish() override {
    idle_loaders_.clear();
    last_footer_.reset();
    TypedFileScan::finish();
  }

 private:
  struct Piece {
    const ParquetFooter::Group* group;
    RowSpan rows;
  };

  /// A table's log says that each of its files has rows.
  bool is_placeholder(const InputFile& file) const { return !lookup_ && is_empty_among_others(file); }

  /// From the footers of a few files, which stand for the others by their size.
  std::optional<std::uint64_t> count_rows(const RunContext& run) {
    constexpr std::size_t samples = 3;
    if (!bytes()) return std::nullopt;
    double rows = 0;
    double sampled_bytes = 0;
    for (std::size_t index = 0; index < files_.size(); index += (files_.size() + samples - 1) / samples) {
      try {
        rows += static_cast<double>(open(files_[index], run).footer()->rows());
        sampled_bytes += static_cast<double>(files_[index].size);
      } catch (const Error&) {
        continue;  // The task that comes to this file reports it.
      }
    }
    if (sampled_bytes == 0) return std::nullopt;
    return static_cast<std::uint64_t>(std::min(rows * (static_cast<double>(*bytes()) / sampled_bytes), 1e18));
  }

  /// It must spare some column, and the filter must bear being run twice.
  bool is_worth_a_survey(const ScanPushdown& pushdown) const {
    if (pushdown.filter != nullptr && !std::ranges::all_of(pushdown.filter->terms(), &FilterTerm::is_movable))
      return false;
    return std::ranges::any_of(request_.row.parts, [&](const FieldType& field) {
      const auto is_in = [&](const ColumnMask& mask) { return overlaps(mask, field.offset, field.size); };
      return is_in(pushdown.columns) && !is_in(top_rows_->wanted.key_columns) &&
             (pushdown.filter == nullptr || !is_in(pushdown.filter_columns));
    });
  }

  /// The first tasks to start share the surveys of all. On a cluster each has only its own.
  void survey_top_rows(const ParquetTask& own) {
    const ScanPushdown keys{top_rows_->wanted.key_columns, own.pushdown.filter, own.pushdown.filter_columns};
    const auto survey_task = [&](std::size_t index) {
      TopRowSurvey survey(top_rows_->wanted, index, top_rows_->bound());
      ParquetTask task{request_, keys, own.loader, own.bad_rows, own.worker, own.next, &survey};
      try {
        read_ranges(index, task);
        top_rows_->add(index, std::move(survey.rows));
      } catch (const TopRowSurvey::GivesUp&) {
        top_rows_->add(index, std::nullopt);
      }
    };
    while (const auto other = own.worker.run.target.is_cluster() ? std::nullopt : top_rows_->claim())
      survey_task(*other);
    // To repeat a survey that is under way takes no longer than to wait for it.
    if (!top_rows_->has_surveyed(own.worker.task)) survey_task(own.worker.task);
  }

  void read_ranges(std::size_t index, ParquetTask& task) {
    for (const FileRange& range : ranges_of(index)) {
      if (task.survey != nullptr) task.survey->start_file(*range.file);
      if (!is_placeholder(*range.file)) reading_parquet(*range.file, [&] { read_range(range, task); });
    }
  }

  /// The rows are taken to be spread evenly over the file, and a piece of a row group belongs where its first
  /// row falls. A group is one piece unless it would make several tasks.
  void read_range(const FileRange& range, ParquetTask& task) {
    const RunContext& run = task.worker.run;
    const ParquetFile file = open(*range.file, run, task.worker.inputs);
    const ParquetFooter& footer = *file.footer();
    const auto row_at = [&](std::uint64_t offset) {
      return static_cast<std::int64_t>(
          (Int128{footer.rows()} * std::min(offset, file.size()) + file.size() - 1) / file.size());
    };
    const RowSpan own{row_at(range.begin), row_at(range.end)};
    // Each piece decodes the dictionaries again, and the pages at its ends.
    const std::int64_t least_piece = run.config.internals.split_bytes != 0 ? 1 : 250'000;
    const std::int64_t piece_rows = std::max(row_at(split_bytes()), least_piece);
    const auto ends_before = [&](const ParquetFooter::Group& group) {
      return group.first_row + group.rows <= own.begin;
    };
    const auto rows_in = [&](const ParquetFooter::Group& group) {
      const std::int64_t count =
          range.end == UINT64_MAX ? 1 : std::max<std::int64_t>(group.rows / piece_rows, 1);
      const std::int64_t size = (group.rows + count - 1) / count;
      const auto next_cut = [&](std::int64_t row) {
        return std::min((std::max<std::int64_t>(row - group.first_row, 0) + size - 1) / size * size,
                        group.rows);
      };
      return RowSpan{next_cut(own.begin), next_cut(std::min(own.end, group.first_row + group.rows))};
    };
    std::vector<Piece> pieces;
    for (auto group = std::ranges::partition_point(footer.groups, ends_before);
         group != footer.groups.end() && group->first_row < own.end; ++group) {
      if (const RowSpan rows = rows_in(*group); rows.begin < rows.end) pieces.push_back({&*group, rows});
    }
    // The first task checks the file's columns, even if it has no rows.
    if (!pieces.empty() || range.begin == 0) read_pieces(file, *range.file, pieces, task);
    if (task.survey == nullptr)
      task.worker.totals.bytes_read += std::min(range.end, file.size()) - range.begin;
  }

  void read_pieces(const ParquetFile& file, const InputFile& input, std::span<const Piece> pieces,
                   ParquetTask& task) {
    InputOpener* const inputs = task.worker.inputs;
    ParquetFileReader reader(file, task, lookup_ ? lookup_(input, task.worker.run) : DataFile());
    if (top_rows_ && task.survey == nullptr) reader.choose_rows(top_rows_->rows_of(task.worker.task, input));
    bool has_announced = false;
    for (; !pieces.empty(); pieces = pieces.subspan(1)) {
      if (inputs != nullptr && inputs->reads_ahead() && !std::exchange(has_announced, true)) {
        for (const auto& [group, rows] : pieces) {
          if (rows.begin == 0 && rows.end == group->rows) reader.announce(*group);
        }
      }
      reader.read(*pieces[0].group, pieces[0].rows);
    }
  }

  /// A large file has both many tasks and a large footer, so the last one that was read is kept.
  ParquetFile open(const InputFile& file, const RunContext& run, InputOpener* inputs = nullptr) {
    std::unique_lock lock(mutex_);
    std::shared_ptr<const ParquetFooter> known = &file == last_file_ ? last_footer_ : nullptr;
    lock.unlock();
    ParquetFile opened(file, std::move(known), run, inputs);
    lock.lock();
    last_file_ = &file;
    last_footer_ = opened.footer();
    return opened;
  }

  std::unique_ptr<PageLoader> take_loader() {
    const std::lock_guard lock(mutex_);
    if (idle_loaders_.empty()) return std::make_unique<PageLoader>();
    std::unique_ptr<PageLoader> loader = std::move(idle_loaders_.back());
    idle_loaders_.pop_back();
    return loader;
  }

  const ParquetRequest& request_;
  DataFileLookup lookup_;
  std::optional<TopRows> top_rows_;
  std::mutex mutex_;
  const InputFile* last_file_ = nullptr;
  std::shared_ptr<const ParquetFooter> last_footer_;
  std::vector<std::unique_ptr<PageLoader>> idle_loaders_;
  std::optional<std::uint64_t> rows_;
};

/// `row` is a type whose fields can be set. With `options.with_origin` it is a WithOrigin.
inline ParquetRequest parquet_request(ReadOptions options, FieldType row, bool shows_nested = false) {
  FieldType columns = options.with_origin ? row.parts.back() : row;
  // A record that is one value is one column.
  if (columns.kind != FieldKind::record) {
    columns.name.clear();
    columns = {.parts = {columns}, .has_offsets = true};
  }
  check_storable(columns);
  return {std::move(row), std::move(columns), std::move(options), shows_nested};
}

class ParquetFileSource final : public Source {
 public:
  explicit ParquetFileSource(ParquetRequest request) : request_(std::move(request)) {}

  std::string describe() const override { return text({"parquet ", request_.options.path}); }
  std::unique_ptr<Scan> open(const RunContext& run) const override {
    return std::make_unique<ParquetScan>(request_, run.input_files(request_.options.path), run);
  }
  SourceFiles files() const override {
    return {.path = request_.options.path,
            .rejects = request_.options.rejects,
            .rules = request_.options.rules,
            .rereading = Rereading::reads_wanted_columns};
  }
  FieldOrigin origin_of(Bytes field, const InputFile& file, const RunContext& run) const override {
    if (request_.options.with_origin) return FieldOrigin::unknown;
    if (file.size == 0) return FieldOrigin::folder;
    const ParquetFile opened(file, nullptr, run);
    for (const ParquetNode& column : opened.schema().root.children) {
      if (is_loosely_named(column.name, field)) return FieldOrigin::column_of_its_name;
    }
    return FieldOrigin::folder;
  }

 private:
  ParquetRequest request_;
};

}  // namespace sluice::detail
