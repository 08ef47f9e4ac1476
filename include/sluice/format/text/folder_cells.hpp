#pragma once

#include "sluice/format/text/cell_writer.hpp"
#include "sluice/format/text/layout.hpp"

namespace sluice::detail {

/// Binds rows whose folders hold some of their fields. It copies each row with those cells added, so that
/// other files pay nothing for them.
class FolderCells final : public RowBinder {
 public:
  SLUICE_DETAIL_COLD FolderCells(const Schema& schema, const Layout& layout, RowBinder& next)
      : next_(next), cells_(schema.fields.size()) {
    for (std::uint32_t field = 0; field < cells_.size(); ++field) {
      columns_.push_back(field);
      if (layout.columns[field] != kNoColumn) continue;
      const std::optional<std::string>& value = layout.folders.find(schema.fields[field].name)->value;
      if (!value) continue;
      text_.clear();
      CellWriter({}).write_text(*value, text_);
      cells_[field] = text_.view().substr(0, text_.size() - 1);
    }
  }

  std::size_t bind(const TextRows& rows, std::size_t row, std::size_t stop, RowFault& fault) override {
    for (; row < stop; ++row) {
      if (next_.bind(completed(rows, row), 0, 1, fault) == 0) break;
    }
    return row;
  }
  void flush() override { next_.flush(); }

 private:
  TextRows completed(const TextRows& rows, std::size_t row) {
    text_.reset(kBatchBytes);
    separators_.assign(1, UINT32_MAX);
    const std::uint32_t* bounds = rows.bounds(row);
    for (std::size_t field = 0; field < cells_.size(); ++field) {
      const std::uint32_t column = rows.columns[field];
      text_.append(column == kNoColumn ? Bytes(cells_[field])
                                       : TextRows::between(rows.data, bounds[column], bounds[column + 1]));
      separators_.push_back(static_cast<std::uint32_t>(text_.size()));
      text_.put(',');
    }
    starts_[1] = static_cast<std::uint32_t>(cells_.size());
    return {.data = text_.data(),
            .separators = separators_.data(),
            .starts = starts_.data(),
            .size = 1,
            .has_escapes = true,
            .columns = columns_.data(),
            .file = rows.file,
            .lines = rows.lines != nullptr ? rows.lines + row : nullptr};
  }

  RowBinder& next_;
  /// For each field that a folder holds, its text as a cell.
  std::vector<std::string> cells_;
  std::vector<std::uint32_t> columns_;
  Buffer text_;
  std::vector<std::uint32_t> separators_;
  std::array<std::uint32_t, 2> starts_{};
};

}  // namespace sluice::detail
