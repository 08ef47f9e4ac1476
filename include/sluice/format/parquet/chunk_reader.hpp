#pragma once

// Parquet stores each leaf of a schema as a column of entries. An entry has a definition level, which counts
// the optional and repeated fields above it that are present, and a repetition level, which says at what
// depth it continues a list, or is 0 at the start of a row. Only an entry at the highest definition level has
// a value.

#include <parquet/statistics.h>

#include "sluice/format/parquet/file.hpp"
#include "sluice/format/parquet/value_decoder.hpp"

namespace sluice::detail {

/// A cursor over the entries of one leaf in one row group. It decodes a block of them at a time, and reads
/// nothing until an entry is asked for.
class ColumnChunkReader {
 public:
  ColumnChunkReader(const ParquetFile& file, int column)
      : file_(file),
        column_(column),
        descriptor_(*file.footer()->metadata->schema()->Column(column)),
        most_defined_(descriptor_.max_definition_level()),
        most_repeated_(descriptor_.max_repetition_level()) {}
  // The library's page reader holds its address.
  ColumnChunkReader(const ColumnChunkReader&) = delete;
  ColumnChunkReader& operator=(const ColumnChunkReader&) = delete;

  void start(const RowGroup& group) {
    group_ = group.index;
    page_.reset();
    pages_.reset();
    left_in_page_ = size_ = position_ = 0;
    entries_before_ = rows_begun_ = wanted_entry_ = 0;
  }

  /// Moves to the first entry of a row of the group. Outside any list, that may be an earlier row of the
  /// block.
  void seek(std::int64_t row) {
    if (most_repeated_ != 0) {
      while (!at_end() && (rows_begun_ < row || repetitions_[position_] != 0)) next();
      if (rows_begun_ != row) file_.fail_row_count();
      return;
    }
    wanted_entry_ = row;
    while (row > entries_before_ + static_cast<std::int64_t>(size_)) {
      if (!read_block() && row != entries_before_) file_.fail_row_count();
    }
    position_ = static_cast<std::size_t>(row - entries_before_);
  }

  /// Makes the block two entries: the least and the greatest value in a group, by its statistics. Returns
  /// false if those are not known.
  bool load_bounds(const RowGroup& group, bool allow_nulls) try {
    start(group);
    const auto statistics = file_.footer()->metadata->RowGroup(group_)->ColumnChunk(column_)->statistics();
    if (!statistics || !statistics->HasMinMax()) return false;
    if (!allow_nulls && most_defined_ != 0 && !(statistics->HasNullCount() && statistics->null_count() == 0))
      return false;
    bounds_.clear();
    for (const std::string& value : {statistics->EncodeMin(), statistics->EncodeMax()}) {
      if (descriptor_.physical_type() == ::parquet::Type::BYTE_ARRAY)
        bounds_.put(static_cast<std::uint32_t>(value.size()));
      bounds_.append(value);
    }
    prepare_decoder();
    decoder_->start_page(::parquet::Encoding::PLAIN, 2, bounds_.view());
    decoder_->decode(size_ = 2, values_);
    has_nulls_ = awaits_look_up_ = false;
    return true;
  } catch (const ::parquet::ParquetException&) {
    return false;  // The rows may still be sound.
  }

  /// From now on a block that has codes has its `values` only after `look_up`.
  void defer_look_up() { defers_look_up_ = true; }
  void look_up() {
    if (std::exchange(awaits_look_up_, false)) decoder_->look_up({codes_.data(), size_}, values_);
  }

  /// Fails unless the column has just this many rows.
  void expect_rows(std::int64_t rows) {
    seek(rows);
    if (!at_end()) file_.fail_row_count();
  }

  /// The current entry's index in the block.
  std::size_t entry() {
    if (at_end()) file_.fail_row_count();
    return position_;
  }
  int definition() { return definitions_[entry()]; }
  /// 0 after the last entry, as at the start of a row.
  int repetition() { return most_repeated_ == 0 || at_end() ? 0 : repetitions_[position_]; }
  void next() {
    const std::size_t index = entry();
    if (most_repeated_ != 0 && repetitions_[index] == 0) ++rows_begun_;
    ++position_;
  }

  // The current block, by the index of an entry.
  std::size_t block_size() const { return size_; }
  bool block_has_nulls() const { return has_nulls_; }
  bool has_value(std::size_t index) const { return definitions_[index] == most_defined_; }
  const ParquetValues& values() const { return values_; }
  /// As in ValueDecoder, or 0 if the block has no codes.
  std::size_t code_count() const { return code_count_; }
  /// A batch of them can be read from any entry on.
  const std::int32_t* codes() const { return codes_.data(); }

 private:
  static constexpr std::size_t kBlockEntries = 1024;

  bool at_end() { return position_ == size_ && !read_block(); }

  [[gnu::noinline]] bool read_block() {
    entries_before_ += static_cast<std::int64_t>(size_);
    size_ = position_ = 0;
    file_.call_library([&] {
      if (!pages_) open_pages();
      while (left_in_page_ == 0) {
        if (!read_page()) return;
      }
      decode_block();
    });
    return size_ != 0;
  }

  void prepare_decoder() {
    if (decoder_) return;
    decoder_.emplace(descriptor_);
    decoder_->make_room(kBlockEntries, values_);
    definitions_.resize(kBlockEntries);
    repetitions_.resize(most_repeated_ != 0 ? kBlockEntries : 0);
  }

  void open_pages() {
    prepare_decoder();
    decoder_->drop_dictionary();
    pages_ = file_.reader().RowGroup(group_)->GetColumnPageReader(column_);
    // A page that a seek passes over is not even decompressed.
    pages_->set_data_page_filter([this](const ::parquet::DataPageStats& page) {
      if (entries_before_ + page.num_values > wanted_entry_) return false;
      entries_before_ += page.num_values;
      return true;
    });
  }

  bool read_page() {
    page_ = pages_->NextPage();
    if (!page_) return false;
    if (page_->type() == ::parquet::PageType::DICTIONARY_PAGE) {
      decoder_->set_dictionary(static_cast<const ::parquet::DictionaryPage&>(*page_));
      return true;
    }
    const auto& page = static_cast<const ::parquet::DataPage&>(*page_);
    const std::int64_t levels = page.type() == ::parquet::PageType::DATA_PAGE
                                    ? start_levels(static_cast<const ::parquet::DataPageV1&>(page))
                                    : start_levels(static_cast<const ::parquet::DataPageV2&>(page));
    if (page.num_values() < 0 || levels > page.size()) ValueDecoder::fail_damaged();
    const Bytes bytes(reinterpret_cast<const char*>(page.data()), static_cast<std::size_t>(page.size()));
    decoder_->start_page(page.encoding(), page.num_values(), bytes.substr(static_cast<std::size_t>(levels)));
    left_in_page_ = static_cast<std::size_t>(page.num_values());
    return true;
  }

  // These two return how many bytes the levels take at the start of the page.
  std::int64_t start_levels(const ::parquet::DataPageV1& page) {
    int used = 0;
    if (most_repeated_ != 0) {
      used = repetition_decoder_.SetData(page.repetition_level_encoding(), most_repeated_, page.num_values(),
                                         page.data(), page.size());
    }
    if (most_defined_ != 0) {
      used += definition_decoder_.SetData(page.definition_level_encoding(), most_defined_, page.num_values(),
                                          page.data() + used, page.size() - used);
    }
    return used;
  }
  std::int64_t start_levels(const ::parquet::DataPageV2& page) {
    const std::int32_t repetitions = page.repetition_levels_byte_length();
    const std::int32_t definitions = page.definition_levels_byte_length();
    if (repetitions < 0 || definitions < 0 || definitions > page.size() - repetitions)
      ValueDecoder::fail_damaged();
    if (most_repeated_ != 0)
      repetition_decoder_.SetDataV2(repetitions, most_repeated_, page.num_values(), page.data());
    if (most_defined_ != 0)
      definition_decoder_.SetDataV2(definitions, most_defined_, page.num_values(), page.data() + repetitions);
    return repetitions + definitions;
  }

  void decode_block() {
    const std::size_t size = std::min({left_in_page_, kBlockEntries, decoder_->most_at_once()});
    const auto wanted = static_cast<int>(size);
    std::int16_t* const levels = definitions_.data();
    if ((most_repeated_ != 0 && repetition_decoder_.Decode(wanted, repetitions_.data()) != wanted) ||
        (most_defined_ != 0 && definition_decoder_.Decode(wanted, levels) != wanted))
      ValueDecoder::fail_damaged();
    has_nulls_ = levels[0] != most_defined_ || !std::equal(levels + 1, levels + size, levels);
    const std::size_t count =
        has_nulls_ ? static_cast<std::size_t>(std::count(levels, levels + size, most_defined_)) : size;
    // A page of nulls needs no dictionary, though it may be marked as coded.
    code_count_ = decoder_->is_coded() ? decoder_->code_count() : 0;
    if (decoder_->is_coded()) {
      decoder_->decode_codes(count, codes_);
    } else if (count != 0) {
      decoder_->decode(count, values_);
    }
    left_in_page_ -= size;
    size_ = size;
    awaits_look_up_ = code_count_ != 0;
    if (has_nulls_ && code_count_ != 0) {
      spread(codes_.data(), count, static_cast<std::int32_t>(code_count_ - 1));
    } else if (has_nulls_) {
      values_.texts.empty() ? spread(values_.numbers.data(), count, {})
                            : spread(values_.texts.data(), count, {});
    }
    if (!defers_look_up_) look_up();
  }

  /// Moves the first `count` values to the places of their entries.
  template <class Value>
  void spread(Value* values, std::size_t count, Value null) const {
    for (std::size_t index = size_; index-- > 0;) {
      const bool is_there = has_value(index);
      count -= is_there ? 1 : 0;
      // A choice between addresses takes no branch.
      const std::array<const Value*, 2> sources{&null, values + count};
      values[index] = *sources[is_there ? 1 : 0];
    }
  }

  const ParquetFile& file_;
  int column_;
  const ::parquet::ColumnDescriptor& descriptor_;
  std::int16_t most_defined_;
  std::int16_t most_repeated_;

  int group_ = 0;
  std::unique_ptr<::parquet::PageReader> pages_;
  std::shared_ptr<::parquet::Page> page_;
  std::size_t left_in_page_ = 0;
  ::parquet::LevelDecoder repetition_decoder_;
  ::parquet::LevelDecoder definition_decoder_;
  std::optional<ValueDecoder> decoder_;

  std::vector<std::int16_t> repetitions_;
  std::vector<std::int16_t> definitions_;
  ParquetValues values_;
  Buffer bounds_;
  std::array<std::int32_t, kBlockEntries + kBatchRows> codes_{};
  std::size_t code_count_ = 0;
  bool defers_look_up_ = false;
  bool awaits_look_up_ = false;
  bool has_nulls_ = false;
  std::size_t size_ = 0;
  std::size_t position_ = 0;
  /// In the row group, before this block.
  std::int64_t entries_before_ = 0;
  /// No entry before this one is needed.
  std::int64_t wanted_entry_ = 0;
  /// Counted only inside a list. Outside, each entry is a row.
  std::int64_t rows_begun_ = 0;
};

}  // namespace sluice::detail
