#pragma once

// Builds the rows of a Parquet file a batch at a time. A column of short single values is read for the whole
// batch at once. Lists, nested records and long strings are read a row at a time, since only their size says
// where the batch must end.

#include <map>
#include <numeric>

#include "sluice/format/parquet/key_coder.hpp"
#include "sluice/format/parquet/projection.hpp"
#include "sluice/format/parquet/record_type.hpp"
#include "sluice/format/text/rejects.hpp"

namespace sluice::detail {

/// Lives for one task.
class ParquetBatchReader {
 public:
  ParquetBatchReader(const ParquetRecordType& type, const ReadOptions& options, const ScanPushdown& pushdown,
                     BadRows& bad_rows, Worker& worker, Operator& next)
      : type_(type),
        options_(options),
        filter_(pushdown.filter),
        bad_rows_(bad_rows),
        worker_(worker),
        next_(next),
        filler_(options.rules, worker),
        capacity_(std::clamp<std::size_t>(kBatchBytes / type.row_size, 1, kBatchRows)),
        rows_(type.make_rows(capacity_)),
        coder_(worker.task) {
    std::iota(every_row_.begin(), every_row_.end(), std::uint8_t{0});
    for (std::size_t row = 0; row < capacity_; ++row) pointers_[row] = slot(row);
    const KeyColumns* key = can_code(next.key_columns()) ? next.key_columns() : nullptr;
    sends_codes_ = key != nullptr;
    for (const ParquetField& field : type.fields) {
      const bool is_key = key != nullptr && overlaps(key->key, field);
      if (is_key) key_fields_.push_back(&field);
      if (!options.rejects.empty() || (filter_ != nullptr && overlaps(pushdown.filter_columns, field))) {
        first_fields_.push_back(&field);
      } else if (is_key && !overlaps(key->others, field)) {
        last_fields_.push_back(&field);
      } else if (overlaps(pushdown.columns, field)) {
        (filter_ != nullptr ? later_fields_ : first_fields_).push_back(&field);
      }
    }
  }

  void read(const ParquetFile& file, std::span<const RowGroup> groups) {
    ParquetProjection projection(file, *type_.columns, options_.allow_missing);
    Input input{.file = file, .root = projection.root()};
    std::vector<const ParquetColumn*> key;
    for (const ParquetField* field : key_fields_) key.push_back(&input.column_of(*field));
    for (const RowGroup& group : groups) {
      if (!may_have_wanted_rows(input, group)) {
        ++worker_.totals.row_groups_skipped;
        continue;
      }
      projection.start(group);
      coder_.start_group(key);
      input.group = group;
      input.shown.reset();
      for (input.batch_start = 0; input.batch_start < group.rows;) {
        worker_.run.stop.check();
        input.batch_start += static_cast<std::int64_t>(read_batch(input));
      }
      expect_rows(input, first_fields_);
      if (filter_ == nullptr) expect_rows(input, last_fields_);
    }
  }

 private:
  /// Places in the batch, in rising order.
  using Rows = std::span<const std::uint8_t>;
  using Fields = std::vector<const ParquetField*>;

  /// A batch's rows may keep this much memory each for the next batch.
  static constexpr std::size_t kKeptBytes = 4 * kKiB;
  /// A column with longer strings is read a row at a time.
  static constexpr std::size_t kLongText = 512;

  struct Input {
    const ParquetFile& file;
    const ParquetColumn& root;
    RowGroup group{};
    /// The row of the group that is the batch's first.
    std::int64_t batch_start = 0;
    /// Cursors of its own, which read a bad row again to show it.
    std::optional<ParquetProjection> shown{};

    const ParquetColumn& column_of(const ParquetField& field) const {
      return field.column ? root.children[*field.column] : root;
    }
    std::int64_t row_in_group(std::size_t row) const { return batch_start + static_cast<std::int64_t>(row); }
    std::int64_t number_in_file(std::size_t row) const { return group.first_row + row_in_group(row) + 1; }
  };

  struct Fault {
    const ParquetField* field;
    std::string column;
    std::string reason;
  };
  /// By the row's place in the batch.
  using Faults = std::map<std::size_t, Fault>;

  static bool overlaps(const ColumnMask& mask, const ParquetField& field) {
    return std::any_of(mask.flags() + field.offset, mask.flags() + field.offset + field.size,
                       std::identity());
  }
  char* slot(std::size_t row) const { return static_cast<char*>(rows_.get()) + row * type_.row_size; }

  static void expect_rows(const Input& input, const Fields& fields) {
    for (const ParquetField* field : fields) {
      for (ColumnChunkReader* leaf : input.column_of(*field).leaves) leaf->expect_rows(input.group.rows);
    }
  }

  /// Whether the key is made of single values from the file, and no row has to be built whole.
  bool can_code(const KeyColumns* columns) const {
    const auto is_uncoded_key = [&](const ParquetField& field) {
      return field.read_column == nullptr && overlaps(columns->key, field);
    };
    return columns != nullptr && !type_.origin && options_.rejects.empty() &&
           std::ranges::none_of(type_.fields, is_uncoded_key);
  }

  /// Asks the filter about the group's statistics. The first two rows of the batch take the bounds, which are
  /// converted as any values are.
  bool may_have_wanted_rows(const Input& input, const RowGroup& group) {
    if (filter_ == nullptr || !filter_->uses_bounds() || !options_.rejects.empty() || capacity_ < 2)
      return true;
    RowBounds bounds{.least = slot(0), .greatest = slot(1)};
    for (const ParquetField* field : first_fields_) {
      const ParquetColumn& column = input.column_of(*field);
      if (field->bounded_as == RowBounds::Kind::unknown || field->bounded_as != column.bounded_as()) continue;
      // A null becomes an empty string, which the statistics do not count.
      const bool allow_nulls = field->is_optional || field->bounded_as != RowBounds::Kind::text;
      const FieldSlots slots{
          .first = slot(0) + field->offset, .stride = type_.row_size, .rows = Rows(every_row_).first(2)};
      if (column.leaves[0]->load_bounds(group, allow_nulls) && field->read_column(filler_, column, slots))
        bounds.known.push_back({.offset = field->offset, .size = field->size, .kind = field->bounded_as});
    }
    return filter_->may_select(bounds);
  }

  /// Returns how many rows it took.
  std::size_t read_batch(Input& input) {
    const auto left = static_cast<std::size_t>(input.group.rows - input.batch_start);
    Faults faults;
    const Rows rows = build(input, first_fields_, Rows(every_row_).first(std::min(left, capacity_)), faults);
    if (type_.origin) set_origins(input, rows);
    std::size_t start = 0;
    for (const auto& [row, fault] : faults) {
      // The rows before it go first: a `limit` may need no more.
      filter_and_push(input, start, row);
      reject(input, row, fault);
      start = row + 1;
    }
    filter_and_push(input, start, rows.size());
    release_rows(rows.back());
    return rows.size();
  }

  void filter_and_push(Input& input, std::size_t start, std::size_t end) {
    if (start == end) return;
    if (filter_ == nullptr) return push(input, Rows(every_row_).subspan(start, end - start));
    std::array<std::uint8_t, kBatchRows> places{};
    const std::span kept(places.data(), filter_->select(&pointers_[start], end - start, places.data()));
    for (std::uint8_t& row : kept) row = static_cast<std::uint8_t>(row + start);
    build_and_send(input, later_fields_, kept, [&](Rows rows) { push(input, rows); });
  }

  /// Completes the rows with these fields, and calls `send` with as many at a time as suit one batch.
  template <class Send>
  void build_and_send(Input& input, const Fields& fields, Rows left, const Send& send) {
    while (!left.empty()) {
      Faults faults;
      const Rows rows = build(input, fields, left, faults);
      // No field is left for later in a source that has rejects, so a fault here ends the task.
      const std::size_t first_bad = faults.empty() ? kBatchRows : faults.begin()->first;
      if (first_bad != rows[0]) send(Rows(rows.begin(), std::ranges::lower_bound(rows, first_bad)));
      if (!faults.empty()) reject(input, first_bad, faults.begin()->second);
      release_rows(rows.back());
      left = left.subspan(rows.size());
    }
  }

  /// Builds the key only in a batch that has one whose code is new to the next step.
  void push(Input& input, Rows rows) {
    const bool are_neighbours = rows.back() - rows[0] + std::size_t{1} == rows.size();
    std::array<const void*, kBatchRows> chosen;
    if (!are_neighbours)
      std::ranges::transform(rows, chosen.begin(), [&](std::size_t row) { return pointers_[row]; });
    const Batch batch{.rows = are_neighbours ? &pointers_[rows[0]] : chosen.data(),
                      .tags = nullptr,
                      .size = rows.size(),
                      .key_codes = sends_codes_ ? coder_.encode(input.batch_start, rows) : KeyCodes()};
    if (batch.key_codes.codes != nullptr && next_.push_without_keys(batch)) return;
    if (last_fields_.empty()) return next_.push(batch);
    build_and_send(input, last_fields_, rows, [&](Rows some) {
      next_.push(batch.slice(static_cast<std::size_t>(some.data() - rows.data()), some.size()));
    });
  }

  /// Builds the fields in the first of the rows and as many more as suit one batch. Returns those rows.
  Rows build(const Input& input, const Fields& fields, Rows rows, Faults& faults) {
    by_column_.clear();
    by_row_.clear();
    std::size_t end = kBatchRows;
    std::size_t bytes_per_row = 0;
    for (const ParquetField* field : fields) {
      const ParquetColumn& column = input.column_of(*field);
      std::size_t longest = 0;
      if (field->read_column != nullptr && !column.leaves.empty()) {
        ColumnChunkReader& leaf = *column.leaves[0];
        leaf.seek(input.row_in_group(rows[0]));
        const std::size_t entry = leaf.entry();
        end = std::min(end, rows[0] + leaf.block_size() - entry);
        leaf.look_up();
        longest = leaf.values().longest;
      }
      const bool by_column = field->read_column != nullptr && longest <= kLongText;
      (by_column ? by_column_ : by_row_).push_back(field);
      if (by_column) bytes_per_row += longest;
    }
    rows = {rows.begin(), std::ranges::lower_bound(rows, end)};
    rows = rows.first(std::min(rows.size(), rows_at_a_time(bytes_per_row)));
    if (!by_row_.empty()) rows = build_by_row(input, rows, faults);
    for (const ParquetField* field : by_column_) build_column(input, *field, rows, faults);
    return rows;
  }

  Rows build_by_row(const Input& input, Rows rows, Faults& faults) {
    std::size_t count = 0;
    for (std::size_t weight = 0; count < rows.size() && weight <= kBatchBytes; weight += filler_.weight()) {
      const std::size_t row = rows[count++];
      filler_.start_row(input.file.path());
      for (const ParquetField* field : by_row_) build_field(input, *field, row, faults);
      if (filler_.weight() > kKeptBytes) heavy_rows_.push_back(row);
    }
    return rows.first(count);
  }

  void build_column(const Input& input, const ParquetField& field, Rows rows, Faults& faults) {
    const FieldSlots slots{.first = slot(0) + field.offset, .stride = type_.row_size, .rows = rows};
    filler_.start_row(input.file.path());
    if (field.read_column(filler_, input.column_of(field), slots)) return;
    for (const std::size_t row : rows) {
      filler_.start_row(input.file.path());
      build_field(input, field, row, faults);
    }
  }

  void build_field(const Input& input, const ParquetField& field, std::size_t row, Faults& faults) {
    const ParquetColumn& column = input.column_of(field);
    column.seek(input.row_in_group(row));
    try {
      field.read(filler_, column, slot(row) + field.offset);
    } catch (const BadRow& bad) {
      // A row's fault is that of its first bad field.
      if (const auto known = faults.find(row); known == faults.end() || &field < known->second.field)
        faults[row] = {.field = &field, .column = filler_.column()->name, .reason = bad.what()};
    }
  }

  void set_origins(const Input& input, Rows rows) const {
    for (const std::size_t row : rows) {
      *reinterpret_cast<std::string*>(slot(row) + type_.origin->file) = input.file.path();
      *reinterpret_cast<std::int64_t*>(slot(row) + type_.origin->line) = input.number_in_file(row);
    }
  }

  /// Reused rows keep their capacity, so without this every one could come to hold a large value.
  void release_rows(std::size_t last_done) {
    std::erase_if(heavy_rows_, [&](std::size_t row) {
      if (row <= last_done) type_.reset_row(slot(row));
      return row <= last_done;
    });
  }

  void reject(Input& input, std::size_t row, const Fault& fault) {
    if (!input.shown)
      input.shown.emplace(input.file, *type_.columns, options_.allow_missing).start(input.group);
    Buffer shown;
    input.shown->root().seek(input.row_in_group(row));
    input.shown->root().show(shown, worker_.run.limits.max_record);
    bad_rows_.add(input.file.path(), static_cast<std::uint64_t>(input.number_in_file(row)),
                  fault.column.empty() ? "" : text({"column ", fault.column}), fault.reason, shown.view());
  }

  const ParquetRecordType& type_;
  const ReadOptions& options_;
  RowFilter* filter_;
  BadRows& bad_rows_;
  Worker& worker_;
  Operator& next_;
  ParquetFiller filler_;
  /// Built in every row, only in those that the filter keeps, and only where a code will not do.
  Fields first_fields_;
  Fields later_fields_;
  Fields last_fields_;
  Fields key_fields_;
  bool sends_codes_ = false;

  std::size_t capacity_;
  std::shared_ptr<void> rows_;
  ParquetKeyCoder coder_;
  std::array<const void*, kBatchRows> pointers_{};
  std::array<std::uint8_t, kBatchRows> every_row_{};
  std::vector<std::size_t> heavy_rows_;
  /// Kept between calls of `build` only for their memory.
  Fields by_column_;
  Fields by_row_;
};

}  // namespace sluice::detail
