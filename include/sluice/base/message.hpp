#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <cstdio>
#include <initializer_list>
#include <string>
#include <string_view>

#include "sluice/base/error.hpp"
#include "sluice/base/macros.hpp"

namespace sluice::detail {

/// One argument of `text` or `fail`. It borrows a string, so it lives only within the call.
class Phrase {
 public:
  // NOLINTBEGIN(google-explicit-constructor): the conversions are the point of this type.
  Phrase(std::string_view words) : words_(words) {}
  Phrase(const std::string& words) : words_(words) {}
  Phrase(const char* words) : words_(words) {}
  template <std::integral Number>
    requires(!std::same_as<Number, char>)
  Phrase(Number number) : number_(static_cast<std::uint64_t>(number)), kind_(kind_of<Number>) {}
  // NOLINTEND(google-explicit-constructor)

  void append_to(std::string& out) const {
    if (kind_ == Kind::words) {
      out += words_;
    } else {
      out += kind_ == Kind::natural ? std::to_string(number_)
                                    : std::to_string(static_cast<std::int64_t>(number_));
    }
  }

 private:
  enum class Kind : std::uint8_t { words, natural, integer };
  template <class Number>
  static constexpr Kind kind_of = std::signed_integral<Number> ? Kind::integer : Kind::natural;

  std::string_view words_;
  std::uint64_t number_ = 0;
  Kind kind_ = Kind::words;
};

[[gnu::noinline]] SLUICE_DETAIL_COLD inline void append(std::string& out,
                                                        std::initializer_list<Phrase> phrases) {
  for (const Phrase& phrase : phrases) phrase.append_to(out);
}

/// Joins strings and integers. It compiles to far less code than a chain of `+`.
[[gnu::noinline]] SLUICE_DETAIL_COLD inline std::string text(std::initializer_list<Phrase> phrases) {
  std::string out;
  append(out, phrases);
  return out;
}

[[noreturn, gnu::noinline]] SLUICE_DETAIL_COLD inline void fail(std::initializer_list<Phrase> phrases) {
  throw Error(text(phrases));
}

/// `1536` as `1.5 KiB`.
SLUICE_DETAIL_COLD inline std::string size_text(std::uint64_t bytes) {
  static constexpr std::array<const char*, 6> units{"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
  auto value = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; value >= 1024 && unit + 1 < units.size(); ++unit) value /= 1024;
  const auto tenths = static_cast<std::uint64_t>(value * 10);
  if (tenths % 10 == 0) return text({tenths / 10, " ", units[unit]});
  return text({tenths / 10, ".", tenths % 10, " ", units[unit]});
}

inline constexpr std::string_view kLowerHex = "0123456789abcdef";
inline constexpr std::string_view kUpperHex = "0123456789ABCDEF";

/// The last `width` hexadecimal digits of a number.
SLUICE_DETAIL_COLD inline std::string hex_text(std::uint64_t number, std::size_t width = 16,
                                               std::string_view digits = kLowerHex) {
  std::string out(width, '0');
  for (std::size_t at = width; at-- > 0; number >>= 4) out[at] = digits[number & 15];
  return out;
}

/// A user's text for a message: in quotes, cut short, and with no byte that a terminal would act on.
SLUICE_DETAIL_COLD inline std::string excerpt(std::string_view raw, std::size_t most = 80) {
  std::string out = "\"";
  for (const char c : raw.substr(0, most)) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte >= 0x20 && byte != 0x7f) {
      out += c;
    } else {
      append(out, {"\\x", hex_text(byte, 2)});
    }
  }
  return out + (raw.size() > most ? "...\"" : "\"");
}

}  // namespace sluice::detail
