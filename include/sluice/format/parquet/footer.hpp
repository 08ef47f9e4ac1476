#pragma once

// What the end of a file says about it. A footer grows with the row groups times the columns, so only the
// place of each row group's part is kept, and that part is parsed when the group is read.

#include <map>

#include "sluice/format/parquet/schema.hpp"

namespace sluice::detail {

inline constexpr Bytes kParquetMagic = "PAR1";

enum class ParquetCodec : std::uint8_t { none, snappy, gzip, lzo, brotli, hadoop_lz4, zstd, lz4 };

/// The least and the greatest of some values, in the PLAIN encoding but with no length before a text.
struct ParquetBounds {
  static constexpr std::size_t kLongest = 4 * kKiB;

  std::optional<std::string> least{};
  std::optional<std::string> greatest{};
  std::optional<std::int64_t> nulls{};
};

struct FileSpan {
  std::uint64_t end() const { return offset + size; }

  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

/// One leaf's pages in one row group.
struct ColumnChunk {
  ParquetCodec codec = ParquetCodec::none;
  std::int64_t entries = 0;
  FileSpan pages{};
  ParquetBounds bounds{};
  /// The two halves of the page index, which are empty if it has none.
  FileSpan offset_index{};
  FileSpan column_index{};
};

/// The keys and values of a footer.
using ParquetNotes = std::map<std::string, std::string, std::less<>>;

/// Tasks that read the same file share one.
class ParquetFooter {
 public:
  static constexpr std::size_t kMostGroups = 500'000;

  struct Group {
    /// How many of the file's rows come before it.
    std::int64_t first_row = 0;
    std::int64_t rows = 0;
    /// Where its metadata starts in the footer.
    std::uint32_t position = 0;
  };

  ParquetFooter(RandomAccessFile& file, std::uint64_t file_size) {
    const ByteRange whole{.file = &file, .size = file_size};
    // A footer is seldom over a thousandth of its file, so one read usually has all of it.
    const auto guess = std::clamp<std::uint64_t>(file_size / 1024, 16 * kKiB, kKeptBytes);
    keep(whole.after(file_size - std::min(file_size, guess)));
    const Bytes tail(kept_.data(), kept_.size());
    if (tail.ends_with("PARE")) fail_parquet({"it is encrypted"});
    if (file_size < 12 || !tail.ends_with(kParquetMagic))
      fail_parquet({"it does not end with PAR1, so it is of another format or is cut short"});
    const std::uint64_t size = load<std::uint32_t>(tail.data() + tail.size() - 8);
    if (size > file_size - 12) fail_damaged("the size of its footer");
    span_ = {file_size - 8 - size, size};
    if (size + 8 > tail.size()) size <= kKeptBytes ? keep(whole.after(span_.offset)) : void(kept_ = Pages());
    ByteCursor in = cursor(file);
    parse(in);
  }

  std::int64_t rows() const { return groups.empty() ? 0 : groups.back().first_row + groups.back().rows; }

  ByteCursor cursor(RandomAccessFile& file) const {
    if (kept_.data() == nullptr)
      return {{.file = &file, .offset = span_.offset, .size = span_.size}, 256 * kKiB};
    return {ByteRange::of({kept_.data() + kept_.size() - 8 - span_.size, span_.size}), 0};
  }

  /// Reads from a `cursor` the chunks of a group for which `place_of(leaf)` gives an address.
  template <class PlaceOf>
  void read_chunks(ByteCursor& in, const Group& group, PlaceOf place_of) const {
    in.seek(group.position);
    std::size_t count = 0;
    ThriftValue(in, ThriftType::record).fields([&](int id, ThriftValue& value) {
      if (id != 1) return;
      value.elements([&](std::size_t leaf, ThriftValue& stored) {
        if (++count > schema.leaves.size()) fail_damaged("its footer");
        ColumnChunk* const place = place_of(leaf);
        // The first is always checked, since a count reads no column that could show the footer wrong.
        if (place == nullptr && leaf != 0) return;
        ColumnChunk chunk = read_chunk(stored, leaf);
        if (schema.leaves[leaf].most_repeated == 0 ? chunk.entries != group.rows : chunk.entries < group.rows)
          fail_row_count();
        if (place != nullptr) *place = std::move(chunk);
      });
    });
    if (count != schema.leaves.size() || count == 0) fail_damaged("its footer");
  }

  /// Whether the file says that the leaf's bounds are in the order of its type.
  bool has_typed_order(std::size_t leaf) const { return leaf < typed_orders_.size() && typed_orders_[leaf]; }

  [[noreturn]] static void fail_row_count() { fail_parquet({"its counts of rows do not agree"}); }

  ParquetSchema schema;
  /// Those that have rows.
  std::vector<Group> groups;
  /// Only those of Spark, Arrow and pandas.
  ParquetNotes notes;

 private:
  static constexpr std::size_t kKeptBytes = kMiB;
  static constexpr std::size_t kMostNameBytes = 2 * kMiB;

  void keep(const ByteRange& tail) {
    kept_ = Pages(tail.size, Pages::Use::buffer);
    tail.copy_to(kept_.data());
  }

  void parse(ByteCursor& in) {
    std::vector<SchemaElement> elements;
    std::size_t name_bytes = 0;
    std::int64_t stated_rows = 0;
    std::string writer;
    const auto add_element = [&](std::size_t /*index*/, ThriftValue& stored) {
      const SchemaElement& element = elements.emplace_back(read_schema_element(stored, in));
      name_bytes += element.name.size() + element.stored_logical.size();
      if (elements.size() > ParquetSchema::kMostElements || name_bytes > kMostNameBytes) {
        fail_parquet({"its schema is past the limit of ", ParquetSchema::kMostElements, " fields or ",
                      size_text(kMostNameBytes), " of names"});
      }
    };
    ThriftValue(in, ThriftType::record).fields([&](int id, ThriftValue& value) {
      if (id == 2) value.elements(add_element);
      if (id == 3) stated_rows = value.integer();
      if (id == 4)
        value.elements([&](std::size_t /*index*/, ThriftValue& group) { add_group(group, in.position()); });
      if (id == 5) value.elements([&](std::size_t /*index*/, ThriftValue& note) { add_note(note); });
      if (id == 6) writer = value.binary(256).value_or("");
      if (id == 7) value.elements([&](std::size_t /*index*/, ThriftValue& order) { add_order(order); });
    });
    schema = ParquetSchema(std::move(elements));
    is_by_polars_ = writer.starts_with("Polars");
    if (is_by_polars_ || writer.starts_with("parquet-cpp version")) distrust_decimal_bounds();
    // Some old writers leave the file's count at 0, and fill in only those of its row groups.
    if (stated_rows != 0 && stated_rows != rows()) fail_row_count();
  }

  /// Polars, and Apache's C++ library before version 4, have compared a decimal's bytes in the wrong order.
  void distrust_decimal_bounds() {
    for (std::size_t leaf = 0; leaf < std::min(typed_orders_.size(), schema.leaves.size()); ++leaf) {
      const ParquetLeaf& type = schema.leaves[leaf];
      if (type.kind == StoredKind::decimal && type.has_texts()) typed_orders_[leaf] = false;
    }
  }

  void add_group(ThriftValue& stored, std::uint64_t position) {
    Group group{.first_row = rows(), .rows = -1, .position = static_cast<std::uint32_t>(position)};
    stored.fields([&](int id, ThriftValue& value) {
      if (id == 3) group.rows = value.integer();
    });
    if (group.rows < 0 || group.rows > INT64_MAX / 2 - group.first_row) fail_row_count();
    if (group.rows != 0) groups.push_back(group);
    if (groups.size() > kMostGroups)
      fail_parquet({"it has more than the limit of ", kMostGroups, " row groups"});
  }

  void add_note(ThriftValue& stored) {
    constexpr std::array keys{"org.apache.spark.version",
                              "org.apache.spark.timeZone",
                              "org.apache.spark.legacyINT96",
                              "org.apache.spark.legacyDateTime",
                              "org.apache.spark.sql.parquet.row.metadata",
                              "ARROW:schema",
                              "pandas"};
    std::string* place = nullptr;
    stored.fields([&](int id, ThriftValue& value) {
      if (id == 1) {
        const std::string key = value.binary(64).value_or("");
        if (std::ranges::find(keys, key) != keys.end()) place = &notes[key];
      }
      if (id == 2 && place != nullptr) *place = value.binary(kKeptBytes / 2).value_or("");
    });
  }

  void add_order(ThriftValue& stored) {
    typed_orders_.push_back(false);
    stored.fields([&](int id, ThriftValue& /*nothing*/) { typed_orders_.back() = id == 1; });
  }

  ColumnChunk read_chunk(ThriftValue& stored, std::size_t leaf) const {
    ColumnChunk chunk;
    stored.fields([&](int id, ThriftValue& value) {
      if (id == 1 && value.binary(0) != "") fail_parquet({"its pages are in other files"});
      if (id == 3) read_chunk_metadata(value, leaf, chunk);
      if (id == 4) chunk.offset_index.offset = static_cast<std::uint64_t>(value.integer());
      if (id == 5) chunk.offset_index.size = static_cast<std::uint64_t>(value.integer());
      if (id == 6) chunk.column_index.offset = static_cast<std::uint64_t>(value.integer());
      if (id == 7) chunk.column_index.size = static_cast<std::uint64_t>(value.integer());
      if (id == 8) fail_parquet({"a column is encrypted"});
    });
    return chunk;
  }

  void read_chunk_metadata(ThriftValue& stored, std::size_t leaf, ColumnChunk& chunk) const {
    std::int64_t first_data = 0;
    std::int64_t dictionary = 0;
    stored.fields([&](int id, ThriftValue& value) {
      if (id == 4) {
        const int codec = value.natural();
        if (codec > static_cast<int>(ParquetCodec::lz4)) fail_parquet({"it uses the unknown codec ", codec});
        chunk.codec = static_cast<ParquetCodec>(codec);
      }
      if (id == 5) chunk.entries = value.integer();
      if (id == 7) chunk.pages.size = static_cast<std::uint64_t>(value.integer());
      if (id == 9) first_data = value.integer();
      if (id == 11) dictionary = value.integer();
      if (id == 12) chunk.bounds = read_bounds(value, leaf);
    });
    chunk.pages.offset =
        static_cast<std::uint64_t>(dictionary > 0 && dictionary < first_data ? dictionary : first_data);
    if (chunk.pages.offset > span_.offset || chunk.pages.size > span_.offset - chunk.pages.offset)
      fail_damaged("the place of a column");
    // parquet-mr before 1.2.9 left the header of a dictionary out of the size.
    chunk.pages.size = std::min(chunk.pages.size + 100, span_.offset - chunk.pages.offset);
  }

  ParquetBounds read_bounds(ThriftValue& stored, std::size_t leaf) const {
    // The deprecated pair is in signed order, also for bytes and for unsigned numbers.
    const ParquetLeaf& type = schema.leaves[leaf];
    const bool is_signed = !type.has_texts() && type.logical.is_signed;
    // Polars' pages have the right bounds. To merge them, it has taken unsigned numbers for signed ones, and
    // text for equal to its own start.
    if (is_by_polars_ && (type.has_texts() || (!type.logical.is_signed && type.logical.bits >= 32)))
      return {};
    ParquetBounds deprecated;
    ParquetBounds bounds;
    stored.fields([&](int id, ThriftValue& value) {
      if (id == 1 && is_signed) deprecated.greatest = value.binary(ParquetBounds::kLongest);
      if (id == 2 && is_signed) deprecated.least = value.binary(ParquetBounds::kLongest);
      if (id == 3) bounds.nulls = deprecated.nulls = value.integer();
      if (id == 5 && has_typed_order(leaf)) bounds.greatest = value.binary(ParquetBounds::kLongest);
      if (id == 6 && has_typed_order(leaf)) bounds.least = value.binary(ParquetBounds::kLongest);
    });
    return bounds.least && bounds.greatest ? bounds : deprecated;
  }

  FileSpan span_;
  /// The end of the file, if that has all of the footer.
  Pages kept_;
  std::vector<bool> typed_orders_;
  bool is_by_polars_ = false;
};

}  // namespace sluice::detail
