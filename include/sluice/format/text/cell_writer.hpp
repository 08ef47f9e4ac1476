#pragma once

// Writes records as rows of cells, for the csv, tsv and lines sinks.

#include "sluice/format/text/cell_reader.hpp"

namespace sluice::detail {

class CellWriter {
 public:
  explicit CellWriter(const WriteOptions& options);

  /// Appends one row, with its line break.
  template <class T>
  SLUICE_DETAIL_INLINE void write_row(const T& record, Buffer& out) const {
    const std::size_t start = out.size();
    for_each_column(&record, Column{*this, out});
    if (out.size() == start) [[unlikely]]
      out.put(delimiter_);
    out.end()[-1] = '\n';
  }

  /// Appends any text as one cell, with its delimiter.
  void write_text(Bytes cell, Buffer& out) const;

 private:
  using Vector [[gnu::vector_size(16)]] = char;

  struct Column {
    const CellWriter& writer;
    Buffer& out;

    template <class Value>
    SLUICE_DETAIL_INLINE void operator()(const char* /*name*/, const Value* value) const {
      if constexpr (Tabular<Value>) {
        for_each_column(value, *this);
      } else if constexpr (require_cell<Value>()) {
        if (value == nullptr) return out.put(writer.delimiter_);
        writer.write_value(*value, out);
      }
    }
  };

  template <class Value>
  SLUICE_DETAIL_INLINE void write_value(const Value& value, Buffer& out) const {
    if constexpr (String<Value>) {
      // An empty string wraps around, to take the long way.
      if (value.size() - 1 >= short_string_) return write_text(value, out);
      const auto bytes = load<Vector>(value.data());
      const std::size_t size = value.size();
      if (has_special(bytes, size)) [[unlikely]]
        return write_text(value, out);
      char* to = out.room(size + 1);
      store(to, bytes);
      to[size] = delimiter_;
      out.advance_to(to + size + 1);
    } else if constexpr (FreeText<Value>) {
      const std::size_t start = out.size();
      format_text(value, out);
      rewrite(start, true, out);
    } else {
      char* const start = out.room(kMaxValueText + 1);
      char* const end = put_text(start, value);
      if (delimiter_in_values_) [[unlikely]] {
        out.advance_to(end);
        return rewrite(static_cast<std::size_t>(start - out.data()), false, out);
      }
      *end = delimiter_;
      out.advance_to(end + 1);
    }
  }

  SLUICE_DETAIL_INLINE Vector specials_of(Vector bytes) const {
    return reinterpret_cast<Vector>((bytes == specials_[0]) | (bytes == specials_[1]) |
                                    (bytes == specials_[2]) | (bytes == '\n'));
  }
  SLUICE_DETAIL_INLINE static bool any(Vector flags) {
    const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(flags);
    return (halves[0] | halves[1]) != 0;
  }
  /// Looks at the first `size` bytes, up to 16.
  SLUICE_DETAIL_INLINE bool has_special(Vector bytes, std::size_t size) const {
    static constexpr Bytes ones{"\1\1\1\1\1\1\1\1\1\1\1\1\1\1\1\1\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0", 32};
    return any(specials_of(bytes) & load<Vector>(ones.data() + 16 - size));
  }
  bool has_special(Bytes cell) const;

  /// Makes a proper cell of the bare text that `out` holds from `start`.
  void rewrite(std::size_t start, bool free_text, Buffer& out) const;
  void write_unusual(Bytes cell, bool defuse, Buffer& out) const;

  /// With LF, the bytes that a bare cell cannot hold, each in every lane.
  Vector specials_[3];  // NOLINT(modernize-avoid-c-arrays): a template argument would lose the vector size.
  char delimiter_;
  bool quotes_;
  bool spreadsheet_safe_;
  /// The delimiter could occur in a number or a timestamp.
  bool delimiter_in_values_;
  /// Strings up to this size are written inline.
  std::size_t short_string_;
};

template <class T>
class CellEncoder final : public Encoder {
 public:
  explicit CellEncoder(const WriteOptions& options) : writer_(options) {}

  void encode(const Batch& batch, Cells& out) const override {
    out.clear();
    for (std::size_t i = 0; i < batch.size; ++i) {
      writer_.write_row(batch.row<T>(i), out.buffer());
      out.end_cell();
    }
  }

 private:
  CellWriter writer_;
};

/// Appends the header names of a record's cells, with nested records flattened.
template <class T>
SLUICE_DETAIL_COLD void add_cell_names(Bytes outer, std::vector<std::string>& names) {
  const std::vector<std::string> columns = column_names<T>();
  std::size_t index = 0;
  for_each_column<T>(nullptr, [&]<class Value>(const char* /*name*/, const Value* /*value*/) {
    if constexpr (Tabular<Value>) {
      add_cell_names<Value>(nested_name(outer, columns[index++]), names);
    } else {
      names.push_back(nested_name(outer, columns[index++]));
    }
  });
}

template <class T>
SLUICE_DETAIL_COLD std::shared_ptr<const Sink> make_cell_sink(const WriteOptions& options) {
  std::vector<std::string> names;
  add_cell_names<T>({}, names);
  return make_text_sink(options, names, std::unique_ptr<const Encoder>(new CellEncoder<T>(options)));
}

}  // namespace sluice::detail
