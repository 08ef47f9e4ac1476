#pragma once

// Turns the encoded values of a column's pages into two plain forms, with the library's decoders.

#include <span>
#include <vector>

#include <parquet/column_page.h>
#include <parquet/encoding.h>
#include <parquet/schema.h>

#include "sluice/base/buffer.hpp"

namespace sluice::detail {

/// Some values of one column. Only one of the vectors is in use.
struct ParquetValues {
  /// Integers and booleans, the bits of a floating-point number as a double, or an INT96 in microseconds.
  std::vector<std::int64_t> numbers;
  /// Byte arrays, padded. They point into a page or a dictionary, so a repeated string takes its memory once.
  std::vector<Bytes> texts;
  /// No text is longer.
  std::size_t longest = 0;
};

/// Throws ParquetException for damaged data.
class ValueDecoder {
 public:
  explicit ValueDecoder(const ::parquet::ColumnDescriptor& column) : column_(column) {}

  void make_room(std::size_t count, ParquetValues& values) const {
    const bool is_text = column_.physical_type() == Physical::BYTE_ARRAY ||
                         column_.physical_type() == Physical::FIXED_LEN_BYTE_ARRAY;
    is_text ? values.texts.resize(count) : values.numbers.resize(count);
  }

  void drop_dictionary() {
    make_room(0, dictionary_);
    code_count_ = 0;
  }

  void set_dictionary(const ::parquet::DictionaryPage& page) {
    if (page.num_values() < 0 || page.num_values() > page.size() || code_count_ != 0) fail_damaged();
    const auto count = static_cast<std::size_t>(page.num_values());
    dictionary_page_.clear();
    dictionary_page_.append(
        {reinterpret_cast<const char*>(page.data()), static_cast<std::size_t>(page.size())});
    start_page(Encoding::PLAIN, page.num_values(), dictionary_page_.view());
    readable_ = {dictionary_page_.data(), dictionary_page_.size() + kPadding};
    code_count_ = count + 1;
    make_room(code_count_, dictionary_);
    if (count != 0) decode(count, dictionary_);
  }

  /// The page has at most `count` values, and must last until they have been used.
  void start_page(::parquet::Encoding::type encoding, int count, Bytes page) {
    const auto* data = reinterpret_cast<const std::uint8_t*>(page.data());
    const auto size = static_cast<int>(page.size());
    readable_ = page;
    most_at_once_ = SIZE_MAX;
    is_coded_ = encoding == Encoding::RLE_DICTIONARY || encoding == Encoding::PLAIN_DICTIONARY;
    if (is_coded_) return code_decoder_->SetData(count, data, size);
    if (!decoder_ || decoder_->encoding() != encoding)
      decoder_ = ::parquet::MakeDecoder(column_.physical_type(), encoding, &column_);
    decoder_->SetData(count, data, size);
    if (encoding == Encoding::DELTA_BYTE_ARRAY && size != 0)
      most_at_once_ = std::max<std::size_t>(256 * kKiB / (longest_prefix(count, data, size) + 1), 1);
  }

  /// How many of this page's values can be decoded together in little more memory than the page takes.
  std::size_t most_at_once() const { return most_at_once_; }

  /// Whether the page holds places in the dictionary, and not values.
  bool is_coded() const { return is_coded_; }
  /// One for each value in the dictionary, and a last one to stand for null.
  std::size_t code_count() const { return code_count_; }

  /// Puts the page's next codes at the start of `codes`, and zeros after them.
  template <std::size_t Size>
  void decode_codes(std::size_t count, std::array<std::int32_t, Size>& codes) {
    if (count == 0) return;
    const auto wanted = static_cast<int>(count);
    if (code_count_ == 0 || code_decoder_->DecodeIndices(wanted, codes.data()) != wanted) fail_damaged();
    std::fill(codes.begin() + wanted, codes.end(), 0);
    // A loop of fixed length is vectorized.
    const auto last = static_cast<std::int32_t>(code_count_ - 1);
    std::int32_t outside = 0;
    for (const std::int32_t code : codes) outside |= -static_cast<std::int32_t>(code >= last) | code;
    if (outside < 0) fail_damaged();
  }

  /// Puts the values that the codes stand for at the start of `values`.
  void look_up(std::span<const std::int32_t> codes, ParquetValues& values) const {
    const auto gather = [codes](const auto* dictionary, auto* to) {
      for (const std::int32_t code : codes) *to++ = dictionary[code];
    };
    if (values.texts.empty()) return gather(dictionary_.numbers.data(), values.numbers.data());
    gather(dictionary_.texts.data(), values.texts.data());
    values.longest = dictionary_.longest;
  }

  /// Puts the next values of a page that is not coded at the start of `values`. They last until the next
  /// call.
  void decode(std::size_t count, ParquetValues& values) {
    std::int64_t* const numbers = values.numbers.data();
    const auto widen = [](std::int64_t number) { return number; };
    const auto bits_of = [](double number) { return std::bit_cast<std::int64_t>(number); };
    switch (column_.physical_type()) {
      case Physical::BOOLEAN:
        return decode_as<::parquet::BooleanType>(count, numbers, widen);
      case Physical::INT32:
        if (column_.sort_order() != ::parquet::SortOrder::UNSIGNED)
          return decode_as<::parquet::Int32Type>(count, numbers, widen);
        return decode_as<::parquet::Int32Type>(count, numbers, [](std::uint32_t number) { return number; });
      case Physical::INT64:
        return decode_as<::parquet::Int64Type>(count, numbers, widen);
      case Physical::INT96:
        return decode_as<::parquet::Int96Type>(count, numbers, ::parquet::Int96GetMicroSeconds);
      case Physical::FLOAT:
        return decode_as<::parquet::FloatType>(count, numbers, bits_of);
      case Physical::DOUBLE:
        return decode_as<::parquet::DoubleType>(count, numbers, bits_of);
      case Physical::BYTE_ARRAY:
        decode_as<::parquet::ByteArrayType>(count, values.texts.data(), [](::parquet::ByteArray value) {
          return Bytes(reinterpret_cast<const char*>(value.ptr), value.len);
        });
        return pad_texts(count, values);
      default:
        const auto size = static_cast<std::size_t>(column_.type_length());
        decode_as<::parquet::FLBAType>(count, values.texts.data(), [size](::parquet::FLBA value) {
          return Bytes(reinterpret_cast<const char*>(value.ptr), size);
        });
        return pad_texts(count, values);
    }
  }

  [[noreturn]] static void fail_damaged() { throw ::parquet::ParquetException("a page is damaged"); }

 private:
  using Physical = ::parquet::Type;
  using Encoding = ::parquet::Encoding;

  template <class T>
  T* scratch_for(std::size_t count) {
    return reinterpret_cast<T*>(scratch_.room(count * sizeof(T)));
  }

  template <class Stored, class Value, class Convert>
  void decode_as(std::size_t count, Value* to, Convert convert) {
    auto* const stored = scratch_for<typename Stored::c_type>(count);
    const auto wanted = static_cast<int>(count);
    if (dynamic_cast<::parquet::TypedDecoder<Stored>&>(*decoder_).Decode(stored, wanted) != wanted)
      fail_damaged();
    std::transform(stored, stored + count, to, convert);
  }

  /// Copies the few texts that lie at the end of the page, or all that lie in the decoder's own memory.
  void pad_texts(std::size_t count, ParquetValues& values) {
    const std::span texts(values.texts.data(), count);
    const auto is_padded = [start = reinterpret_cast<std::uintptr_t>(readable_.data()),
                            size = readable_.size()](Bytes text) {
      const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(text.data()) - start;
      return offset <= size && text.size() + kPadding <= size - offset;
    };
    std::size_t longest = 0;
    std::size_t room = 0;
    for (const Bytes text : texts) {
      longest = std::max(longest, text.size());
      if (!is_padded(text)) room += text.size() + 1;
    }
    values.longest = longest;
    if (room == 0) return;
    copies_.clear();
    copies_.reserve(room);
    for (Bytes& text : texts) {
      if (is_padded(text)) continue;
      const char* const copy = copies_.end();
      copies_.append(text);
      text = {copy, text.size()};
    }
  }

  /// A DELTA_BYTE_ARRAY page starts with how many bytes each value shares with the one before it.
  static std::size_t longest_prefix(int count, const std::uint8_t* data, int size) {
    const auto lengths = ::parquet::MakeTypedDecoder<::parquet::Int32Type>(Encoding::DELTA_BINARY_PACKED);
    lengths->SetData(count, data, size);
    std::array<std::int32_t, 256> some{};
    std::int32_t longest = 0;
    while (count > 0) {
      const int decoded = lengths->Decode(some.data(), static_cast<int>(some.size()));
      if (decoded == 0) break;
      longest = std::max(longest, *std::max_element(some.begin(), some.begin() + decoded));
      count -= decoded;
    }
    return static_cast<std::size_t>(longest);
  }

  const ::parquet::ColumnDescriptor& column_;
  std::unique_ptr<::parquet::Decoder> decoder_;
  /// Decodes the places in a dictionary of any type.
  std::unique_ptr<::parquet::DictDecoder<::parquet::Int32Type>> code_decoder_ =
      ::parquet::MakeDictDecoder<::parquet::Int32Type>();
  bool is_coded_ = false;
  /// 0 without a dictionary.
  std::size_t code_count_ = 0;
  std::size_t most_at_once_ = SIZE_MAX;
  /// The page's values, and any padding that they have.
  Bytes readable_;
  Buffer dictionary_page_;
  ParquetValues dictionary_;
  Buffer scratch_;
  Buffer copies_;
};

}  // namespace sluice::detail
