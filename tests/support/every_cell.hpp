#pragma once

// A flat record with a field of every cell type, and seeded rows of it that reach each type's extremes.

#include <cmath>
#include <random>
#include <vector>

#include "sluice/record/decimal.hpp"
#include "sluice/record/timestamp.hpp"

namespace sluice::test {

enum class Level : std::int16_t { low = -1, high = 300 };

/// A user's type with a TextCodec.
struct Tagged {
  std::string word;
  SLUICE_RECORD(word)
  friend bool operator==(const Tagged&, const Tagged&) = default;
};

struct EveryCell {
  bool flag = false;
  char letter = ' ';
  std::int8_t tiny = 0;
  std::uint16_t port = 0;
  std::int32_t count = 0;
  std::uint32_t address = 0;
  std::int64_t id = 0;
  std::uint64_t hash = 0;
  Level level = Level::low;
  float ratio = 0;
  double weight = 0;
  std::string name;
  Decimal<2> price;
  Date day;
  Timestamp moment;
  Tagged tag;
  std::optional<int> maybe_number;
  std::optional<std::string> maybe_text;
  SLUICE_RECORD(flag, letter, tiny, port, count, address, id, hash, level, ratio, weight, name, price, day,
                moment, tag, maybe_number, maybe_text)
  friend bool operator==(const EveryCell&, const EveryCell&) = default;
};

inline std::string random_text(std::mt19937_64& random) {
  constexpr std::array pieces{"a", "Oslo", " ", ",", "\"", "\n", "\\", "\t", "é", "水", "7"};
  std::string text;
  for (std::uint64_t left = random() % (random() % 10 == 0 ? 200 : 6); left != 0; --left)
    text += pieces[random() % pieces.size()];
  return text;
}

inline std::vector<EveryCell> random_cells(std::size_t count, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto draw = [&random]<class T>(T& number) {
    const std::array<T, 3> choices{std::numeric_limits<T>::min(), std::numeric_limits<T>::max(),
                                   static_cast<T>(random())};
    number = choices[std::min<std::size_t>(random() % 10, 2)];
  };
  std::vector<EveryCell> rows(count);
  for (EveryCell& row : rows) {
    std::apply([&](auto&... numbers) { (draw(numbers), ...); },
               std::tie(row.tiny, row.port, row.count, row.address, row.id, row.hash));
    row.flag = random() % 2 == 0;
    row.letter = static_cast<char>('a' + random() % 26);
    row.level = random() % 2 == 0 ? Level::low : Level::high;
    row.ratio = std::ldexp(static_cast<float>(row.count), static_cast<int>(random() % 180) - 90);
    row.weight = std::ldexp(static_cast<double>(row.id), static_cast<int>(random() % 1800) - 900);
    row.name = random_text(random);
    row.price = Decimal<2>::from_units(detail::Int128{row.id} * (random() >> (2 + random() % 62)));
    row.day = Date(1000, 1, 1) + std::chrono::days(random() % 3'000'000);
    row.moment = row.day + std::chrono::microseconds(random() % detail::kDayMicroseconds);
    row.tag.word = std::to_string(random() % 100);
    if (random() % 3 != 0) draw(row.maybe_number.emplace());
    if (random() % 3 != 0) row.maybe_text = random_text(random);
  }
  return rows;
}

}  // namespace sluice::test

template <>
struct sluice::TextCodec<sluice::test::Tagged> {
  static test::Tagged parse(std::string_view text) {
    if (!text.starts_with('@')) throw BadRow("a tag starts with @");
    return {std::string(text.substr(1))};
  }
  static std::string format(const test::Tagged& tag) { return "@" + tag.word; }
};
