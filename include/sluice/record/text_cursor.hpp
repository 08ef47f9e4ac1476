#pragma once

#include "sluice/base/bytes.hpp"
#include "sluice/base/message.hpp"

namespace sluice::detail {

[[noreturn, gnu::noinline]] SLUICE_DETAIL_COLD inline void fail_cell(std::initializer_list<Phrase> reason) {
  throw BadRow(text(reason));
}

/// Takes text from the front of a cell, for the lenient parsers. Nothing here depends on the locale.
class TextCursor {
 public:
  explicit TextCursor(Bytes cell) : rest_(cell) {}

  Bytes rest() const { return rest_; }
  bool done() const { return rest_.empty(); }

  /// Takes `word`, which is in lower case, if it comes next in any case.
  bool take(Bytes word) {
    if (rest_.size() < word.size()) return false;
    for (std::size_t i = 0; i < word.size(); ++i) {
      const char c = rest_[i];
      if (c != word[i] && (c < 'A' || c > 'Z' || c - 'A' + 'a' != word[i])) return false;
    }
    rest_.remove_prefix(word.size());
    return true;
  }
  /// Takes the first of the words that comes next.
  bool take_any(std::initializer_list<Bytes> words) {
    for (const Bytes word : words) {
      if (take(word)) return true;
    }
    return false;
  }
  Bytes take_digits(std::size_t most = Bytes::npos) {
    std::size_t count = 0;
    while (count < most && count < rest_.size() && rest_[count] >= '0' && rest_[count] <= '9') ++count;
    const Bytes digits = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return digits;
  }
  /// Takes a plus, a hyphen or a true minus sign, if there is one. Returns whether it was a minus.
  bool take_minus() { return !take("+") && take_any({"-", "\xe2\x88\x92"}); }
  /// Takes a space, a no-break space or a narrow no-break space.
  bool take_space() { return take_any({" ", "\xc2\xa0", "\xe2\x80\xaf"}); }

 private:
  Bytes rest_;
};

/// The value of some digits, or 10^17 if that is less.
inline std::int64_t capped_value(Bytes digits) {
  constexpr std::int64_t cap = 100'000'000'000'000'000;
  std::int64_t value = 0;
  for (const char digit : digits) value = value >= cap / 10 ? cap : value * 10 + (digit - '0');
  return value;
}

}  // namespace sluice::detail
