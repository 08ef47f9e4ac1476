#pragma once

#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_decimal.h>
#include <arrow/array/builder_nested.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/array/builder_time.h>
#include <arrow/util/decimal.h>

#include "sluice/format/parquet/row_encoder.hpp"
#include "sluice/format/parquet/streams.hpp"

namespace sluice::detail {

/// Appends the values that a ParquetRowEncoder wrote to an Arrow builder and those inside it.
class ColumnBuilder {
 public:
  ColumnBuilder(const ::arrow::Field& field, ::arrow::ArrayBuilder& builder)
      : name_(field.name()), type_(field.type()), id_(type_->id()), builder_(builder) {
    for (int i = 0; i < type_->num_fields(); ++i) children_.emplace_back(*type_->field(i), child_builder(i));
  }

  void append(Loader& in) { append(next<ParquetToken>(in), in); }

 private:
  using Type = ::arrow::Type;

  template <class T>
  static T next(Loader& in) {
    T value{};
    in.load(value);
    return value;
  }
  template <class Builder>
  Builder& as() const {
    return static_cast<Builder&>(builder_);
  }

  ::arrow::ArrayBuilder& child_builder(int index) const {
    if (id_ == Type::MAP) return *as<::arrow::MapBuilder>().value_builder();
    return id_ == Type::LIST ? *as<::arrow::ListBuilder>().value_builder() : *builder_.child(index);
  }

  void append(ParquetToken token, Loader& in) {
    switch (token) {
      case ParquetToken::null:
        return check_arrow(builder_.AppendNull());
      case ParquetToken::open:
        return id_ == Type::STRUCT ? append_fields(in) : append_elements(in);
      case ParquetToken::boolean:
        return append_as<::arrow::BooleanBuilder>(Type::BOOL, next<bool>(in));
      case ParquetToken::integer:
        return append_integer(next<std::int64_t>(in));
      case ParquetToken::natural:
        return append_integer(next<std::uint64_t>(in));
      case ParquetToken::real:
        if (id_ == Type::FLOAT)
          return append_as<::arrow::FloatBuilder>(id_, static_cast<float>(next<double>(in)));
        return append_as<::arrow::DoubleBuilder>(Type::DOUBLE, next<double>(in));
      case ParquetToken::text:
        return append_as<::arrow::StringBuilder>(Type::STRING, in.sized_bytes());
      case ParquetToken::decimal:
        return append_decimal(in);
      case ParquetToken::date:
        return append_as<::arrow::Date32Builder>(Type::DATE32, next<std::int32_t>(in));
      case ParquetToken::timestamp:
        return append_as<::arrow::TimestampBuilder>(Type::TIMESTAMP, next<std::int64_t>(in));
      case ParquetToken::close:
        fail_other_fields();
    }
  }

  template <class Builder, class Value>
  void append_as(Type::type id, Value value) {
    if (id != id_) fail_other_type();
    check_arrow(as<Builder>().Append(value));
  }

  /// The key of an outer join may come from either side, in either side's width.
  void append_integer(Int128 value) {
    const auto append_if = [&]<class Arrow>(std::type_identity<Arrow> /*type*/) {
      if (id_ != Arrow::type_id) return false;
      const auto narrow = static_cast<typename Arrow::c_type>(value);
      if (narrow != value) fail_other_type();
      check_arrow(as<::arrow::NumericBuilder<Arrow>>().Append(narrow));
      return true;
    };
    const auto append_any = [&]<class... Arrow>(std::type_identity<std::tuple<Arrow...>> /*types*/) {
      return (append_if(std::type_identity<Arrow>()) || ...);
    };
    using Integers =
        std::tuple<::arrow::Int32Type, ::arrow::Int64Type, ::arrow::Int16Type, ::arrow::Int8Type,
                   ::arrow::UInt32Type, ::arrow::UInt64Type, ::arrow::UInt16Type, ::arrow::UInt8Type>;
    if (!append_any(std::type_identity<Integers>())) fail_other_type();
  }

  void append_decimal(Loader& in) {
    const auto [scale, units] = next<std::pair<std::uint8_t, Int128>>(in);
    if (id_ != Type::DECIMAL128 || scale != static_cast<const ::arrow::DecimalType&>(*type_).scale())
      fail_other_type();
    append_as<::arrow::Decimal128Builder>(
        id_, ::arrow::Decimal128(static_cast<std::int64_t>(units >> 64), static_cast<std::uint64_t>(units)));
  }

  void append_fields(Loader& in) {
    check_arrow(as<::arrow::StructBuilder>().Append());
    for (ColumnBuilder& child : children_) child.append(in);
    if (next<ParquetToken>(in) != ParquetToken::close) fail_other_fields();
  }

  void append_elements(Loader& in) {
    if (children_.empty()) fail_other_type();
    check_arrow(id_ == Type::MAP ? as<::arrow::MapBuilder>().Append() : as<::arrow::ListBuilder>().Append());
    for (auto token = next<ParquetToken>(in); token != ParquetToken::close; token = next<ParquetToken>(in)) {
      children_[0].append(token, in);
    }
  }

  [[noreturn]] SLUICE_DETAIL_COLD static void fail_other_fields() {
    fail({"a record that is written as Parquet must serialize the same fields every time"});
  }
  [[noreturn]] SLUICE_DETAIL_COLD void fail_other_type() const {
    fail({"a value does not fit the Parquet column ", excerpt(name_), " of type ", type_->ToString(),
          "; if it is the key of an outer join, give both sides one type"});
  }

  std::string name_;
  ArrowType type_;
  Type::type id_;
  ::arrow::ArrayBuilder& builder_;
  std::vector<ColumnBuilder> children_;
};

}  // namespace sluice::detail
