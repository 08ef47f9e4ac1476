#pragma once

#include "sluice/format/text/masks.hpp"
#include "sluice/format/text/spec.hpp"

namespace sluice::detail {

/// How the rows of one file are read, as its head and the options tell.
struct Layout {
  Syntax syntax;
  /// Of the first row after the header.
  std::uint64_t data_offset = 0;
  /// The lines before that row, and the rows that they make.
  std::uint64_t head_lines = 0;
  std::uint64_t head_rows = 0;
  /// For each field, the cell that it is read from, or kNoColumn if `folders` has its value.
  std::vector<std::uint32_t> columns;
  FolderValues folders;
  /// The cells of a good row, which may have one more if that is empty.
  std::size_t least_cells = 1;
  std::size_t most_cells = SIZE_MAX;
  bool has_header = false;
  /// A space after each delimiter is no part of the cell.
  bool spaced = false;
  /// A row of only delimiters, with the right number of cells, is a record.
  bool keeps_blank_rows = false;
  bool checks_utf8 = false;

  bool fits(std::size_t cells, bool last_is_empty) const {
    return cells >= least_cells && cells - (last_is_empty ? 1 : 0) <= most_cells;
  }
  /// No cell past this many is ever read.
  std::size_t cells_needed() const { return most_cells == SIZE_MAX ? least_cells : most_cells; }
};

}  // namespace sluice::detail
