#pragma once

// Puts the values of Parquet columns into fields of any type.

#include "sluice/format/parquet/column.hpp"
#include "sluice/record/assign.hpp"

namespace sluice::detail {

/// One field in some rows of a batch. The rows of the batch are those of the file, one after another.
struct FieldSlots {
  /// The field in the batch's first row, and the distance to it in the next.
  char* first = nullptr;
  std::size_t stride = 0;
  /// In rising order.
  std::span<const std::uint8_t> rows;

  template <class Field>
  SLUICE_DETAIL_INLINE Field& at(std::size_t row) const {
    return *reinterpret_cast<Field*>(first + row * stride);
  }
};

class ParquetFiller {
 public:
  ParquetFiller(const TextRules& rules, Worker& worker) : rules_(rules), worker_(worker) {}

  void start_row(const std::string& file) {
    file_ = &file;
    weight_ = 0;
  }
  /// About the heap memory that was given to the row since then.
  std::size_t weight() const { return weight_; }
  /// The column that was read last.
  const ParquetColumn* column() const { return column_; }

  /// Reads the column's current value and moves past it, or throws BadRow.
  template <class Value>
  void read(const ParquetColumn& column, Value& value) {
    column_ = &column;
    if (column.is_null()) {
      read_null(value);
      column.skip();
    } else if constexpr (Optional<Value>) {
      if (!value) value.emplace();
      read(column, *value);
    } else if constexpr (TextCell<Value>) {
      read_cell(column, value);
      column.skip();
    } else if constexpr (Composite<Value>) {
      read_fields(column, value);
    } else if constexpr (Array<Value> || Container<Value>) {
      read_elements(column, value);
    }
  }

  /// The same for a whole row. An optional record is null where all of its columns are.
  template <class T>
  void read_row(const ParquetColumn& root, T& record) {
    if constexpr (Optional<T>) {
      if (std::ranges::all_of(root.children, &ParquetColumn::is_null)) return record.reset();
    }
    read(root, record);
  }

  /// Reads a column of single values into several rows. The first is the column's current row, and all are in
  /// its current block. Returns false if some value needs `read`, which then has to be given every row.
  template <class Field>
  bool read_column(const ParquetColumn& column, FieldSlots slots) {
    if (column.id() == Type::NA) return read_constant<Field>(column, slots);
    ColumnChunkReader& leaf = *column.leaves[0];
    const std::size_t first_entry = leaf.entry() - slots.rows[0];
    std::array<std::uint8_t, kBatchRows> with_values;
    if (leaf.block_has_nulls()) {
      // Nulls fall at random, so the rows are parted with no branch.
      std::array<std::uint8_t, kBatchRows> with_nulls;
      std::size_t values = 0;
      std::size_t nulls = 0;
      for (const std::uint8_t row : slots.rows) {
        with_values[values] = with_nulls[nulls] = row;
        const auto has_value = static_cast<std::size_t>(leaf.has_value(first_entry + row));
        values += has_value;
        nulls += 1 - has_value;
      }
      for (const std::size_t row : std::span(with_nulls).first(nulls)) {
        if (!make_null(slots.at<Field>(row))) return false;
      }
      slots.rows = std::span(with_values).first(values);
    }
    return with_converter<Plain<Field>>(column, [slots, first_entry](auto convert) {
      for (const std::size_t row : slots.rows) {
        auto& field = slots.at<Field>(row);
        if constexpr (Optional<Field> && std::is_trivially_copyable_v<Field>) field.emplace();
        if (!convert(first_entry + row, engaged(field))) return false;
      }
      return true;
    });
  }

 private:
  using Type = ::arrow::Type;

  template <class Record>
  void read_fields(const ParquetColumn& column, Record& record) {
    std::size_t index = 0;
    load_fields(record, [&](const char* /*name*/, auto& field) {
      if (index == column.children.size())
        fail({"a record that is read from Parquet must serialize the same fields every time"});
      read(column.children[index++], field);
    });
    while (index < column.children.size()) column.children[index++].skip();
    if (column.lacks_all_fields) column.skip();
  }

  template <class Value>
  SLUICE_DETAIL_INLINE static bool make_null(Value& value) {
    if constexpr (Optional<Value>) {
      value.reset();
    } else if constexpr (!UserCell<Value> && (String<Value> || Container<Value>)) {
      value.clear();
    } else {
      return false;
    }
    return true;
  }

  template <class Value>
  static void read_null(Value& value) {
    if (!make_null(value)) throw BadRow("the value is null, but the field is not a std::optional");
  }

  template <class Value>
  void read_elements(const ParquetColumn& list, Value& elements) {
    if constexpr (Array<Value>) {
      std::size_t count = 0;
      list.for_each_element([&](const ParquetColumn& column) {
        count < std::size(elements) ? read(column, elements[count]) : column.skip();
        ++count;
      });
      column_ = &list;
      if (count != std::size(elements))
        throw BadRow(text({"the list has ", count, " elements, but the field has ", std::size(elements)}));
    } else {
      elements.clear();
      list.for_each_element([&](const ParquetColumn& column) {
        admit(sizeof(Element<Value>));
        Element<Value> element{};
        read(column, element);
        elements.insert(elements.end(), std::move(element));
      });
    }
  }

  /// Any conversion that has no converter is the one that a CSV file of the same values would get.
  template <class Value>
  void read_cell(const ParquetColumn& column, Value& value) {
    if (column.folder == nullptr && !column.is_text()) {
      const std::size_t entry = column.leaves[0]->entry();
      if (with_converter<Value>(column, [&](auto convert) { return convert(entry, value); })) return;
      if (column.is_unknown_instant(entry)) {
        throw BadRow(
            "Spark wrote this timestamp in its legacy calendar, where one before 1900 depends on the time "
            "zone; "
            "have Spark write the file again with its rebase modes set to CORRECTED");
      }
    }
    const Bytes cell = column.as_text(space_);
    admit(cell.size());
    parse_or_quote(cell, value,
                   column.id() == Type::STRING || column.folder != nullptr ? rules_ : plain_rules_);
  }

  /// A folder's value, or a null.
  template <class Field>
  bool read_constant(const ParquetColumn& column, FieldSlots slots) {
    auto& first = slots.at<Field>(slots.rows[0]);
    try {
      read(column, first);
    } catch (const BadRow&) {
      return false;
    }
    for (const std::size_t row : slots.rows.subspan(1)) copy_record(first, slots.at<Field>(row));
    return true;
  }

  /// Calls `use(convert)` if the column has the field's kind of value, and else returns false.
  /// `convert(entry, value)` returns false for a value that does not fit.
  template <class Value, class Use>
  bool with_converter(const ParquetColumn& column, Use use) const {
    if constexpr (UserCell<Value>) {
      return false;
    } else {
      if (column.id() != Type::STRING && !(String<Value> && column.is_text()))
        return with_number_converter<Value>(column, use);
      return plain_applies<Value>(rules_) &&
             use([texts = column.values().texts.data()](std::size_t entry, Value& value) {
               return (String<Value> || !texts[entry].empty()) && parse_plain(texts[entry], value);
             });
    }
  }

  template <class Value, class Use>
  static bool with_number_converter(const ParquetColumn& column, Use use) {
    [[maybe_unused]] const Type::type id = column.id();
    [[maybe_unused]] const std::int64_t* const numbers = column.values().numbers.data();
    if constexpr (FreeText<Value>) {
      return false;
    } else if constexpr (std::same_as<Value, bool>) {
      return id == Type::BOOL && use([numbers](std::size_t entry, bool& value) {
               value = numbers[entry] != 0;
               return true;
             });
    } else if constexpr (std::is_enum_v<Value> || Integer<Value>) {
      using Whole = typename std::conditional_t<Integer<Value>, std::type_identity<Value>,
                                                std::underlying_type<Value>>::type;
      // A UINT64 from 2^63 up is held as a negative number.
      const std::int64_t least =
          std::numeric_limits<Whole>::is_signed != (id == Type::UINT64) ? INT64_MIN : 0;
      return column.is_integer() && use([numbers, least](std::size_t entry, Value& value) {
               const std::int64_t number = numbers[entry];
               value = static_cast<Value>(static_cast<Whole>(number));
               return static_cast<std::int64_t>(static_cast<Whole>(number)) == number && number >= least;
             });
    } else if constexpr (Real<Value>) {
      if (std::same_as<Value, double> && id == Type::DECIMAL128 && column.scale() <= kExactPlaces) {
        // While the digits and the power of ten are both exact, one division rounds as the text would.
        const auto one = static_cast<double>(kPowersOfTen.at(static_cast<std::size_t>(column.scale())));
        return use([&column, one](std::size_t entry, Value& value) {
          const Int128 units = column.decimal_units(entry);
          value = static_cast<Value>(static_cast<double>(static_cast<std::int64_t>(units)) / one);
          return magnitude_of(units) >> std::numeric_limits<double>::digits == 0;
        });
      }
      return (id == Type::FLOAT || (id == Type::DOUBLE && std::same_as<Value, double>)) &&
             use([numbers](std::size_t entry, Value& value) {
               value = static_cast<Value>(std::bit_cast<double>(numbers[entry]));
               return true;
             });
    } else if constexpr (kIsDecimal<Value>) {
      if (id != Type::DECIMAL128 || column.scale() != Value::scale) return false;
      if (column.values().texts.empty()) {
        return use([numbers](std::size_t entry, Value& value) {
          value = Value::from_units(numbers[entry]);
          return true;
        });
      }
      return use([&column](std::size_t entry, Value& value) {
        const Int128 units = column.decimal_units(entry);
        if (magnitude_of(units) >= magnitude_of(kPowersOfTen[kMaxDigits])) return false;
        value = Value::from_units(units);
        return true;
      });
    } else if constexpr (std::same_as<Value, Date>) {
      return id == Type::DATE32 && use([&column](std::size_t entry, Date& value) {
               const std::int64_t day = column.day(entry);
               if (day < kFirstDay || day > kLastDay) return false;
               value = Date::from_days(day);
               return true;
             });
    } else {
      return id == Type::TIMESTAMP && use([&column](std::size_t entry, Timestamp& value) {
               const Int128 time = column.microseconds(entry);
               if (!fits_word(time) || !in_calendar(static_cast<std::int64_t>(time))) return false;
               value = Timestamp::from_microseconds(static_cast<std::int64_t>(time));
               return !column.is_unknown_instant(entry);
             });
    }
  }

  /// Called before the record takes this much more memory.
  void admit(std::size_t bytes) {
    weight_ += bytes;
    if (weight_ > worker_.run.limits.max_record) [[unlikely]]
      fail_too_large(text({"a row of ", *file_}), worker_.run.limits);
    // Once for each step of that size, since a list grows by small pieces.
    if (weight_ / kUsualRecord != (weight_ - bytes) / kUsualRecord) [[unlikely]]
      worker_.admit_large_record(weight_);
  }

  /// The highest power of ten that a double holds exactly.
  static constexpr int kExactPlaces = 22;

  const TextRules& rules_;
  /// The options describe the file's strings, not its numbers.
  const TextRules plain_rules_{.decimal = '.'};
  Worker& worker_;
  const std::string* file_ = nullptr;
  const ParquetColumn* column_ = nullptr;
  std::size_t weight_ = 0;
  std::string space_;
};

}  // namespace sluice::detail
