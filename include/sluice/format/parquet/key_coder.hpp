#pragma once

// Makes KeyCodes of the places that a key's columns have in their dictionaries.

#include "sluice/format/parquet/column.hpp"

namespace sluice::detail {

/// Lives for one task.
class ParquetKeyCoder {
 public:
  explicit ParquetKeyCoder(std::uint64_t task) : dictionary_(task << 32) {}

  /// Each row group has dictionaries of its own.
  void start_group(const std::vector<const ParquetColumn*>& key) {
    ++dictionary_;
    leaves_.clear();
    // A folder's value has no leaf, and is the same in all of the group.
    for (const ParquetColumn* column : key)
      leaves_.insert(leaves_.end(), column->leaves.begin(), column->leaves.end());
    for (ColumnChunkReader* leaf : leaves_) leaf->defer_look_up();
  }

  /// For some rows, in rising order, of a batch that starts at `batch_start` in its group. There are none if
  /// a column has no dictionary there, if its block ends among the rows, or if there could be too many keys.
  KeyCodes encode(std::int64_t batch_start, std::span<const std::uint8_t> rows) {
    const std::size_t span = rows.back() - rows[0] + std::size_t{1};
    // Coding a whole batch takes a few vector instructions, whatever the rows are.
    std::array<std::uint16_t, kBatchRows> codes{};
    std::size_t combinations = 1;
    for (ColumnChunkReader* leaf : leaves_) {
      leaf->seek(batch_start + rows[0]);
      const std::size_t entry = leaf->entry();
      const auto weight = static_cast<std::uint16_t>(combinations);
      combinations *= leaf->code_count();
      if (combinations == 0 || combinations > KeyCodes::kLimit || entry + span > leaf->block_size())
        return {};
      const std::int32_t* const places = leaf->codes() + entry;
      for (std::size_t i = 0; i < kBatchRows; ++i)
        codes[i] += static_cast<std::uint16_t>(weight * static_cast<std::uint16_t>(places[i]));
    }
    codes_ = codes;
    for (std::size_t i = 0; span != rows.size() && i < rows.size(); ++i) codes_[i] = codes[rows[i] - rows[0]];
    return {.codes = codes_.data(), .dictionary = dictionary_};
  }

 private:
  std::vector<ColumnChunkReader*> leaves_;
  std::uint64_t dictionary_;
  std::array<std::uint16_t, kBatchRows> codes_{};
};

}  // namespace sluice::detail
