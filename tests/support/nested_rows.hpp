#pragma once

// A record with every kind of nesting that JSON Lines and Parquet hold, and seeded rows of it.

#include <map>
#include <set>

#include "support/every_cell.hpp"

namespace sluice::test {

struct Point {
  std::int16_t x = 0;
  std::optional<std::string> label;
  SLUICE_RECORD(x, label)
  friend bool operator==(const Point&, const Point&) = default;
};

struct EveryNesting {
  EveryCell cells;
  std::optional<Point> place;
  std::vector<std::optional<Point>> path;
  std::optional<std::vector<std::vector<bool>>> grid;
  std::set<Date> days;
  std::array<Decimal<9>, 2> bounds{};
  std::map<std::string, std::optional<int>> scores;
  std::multimap<int, std::string> repeats;
  std::tuple<bool, detail::Int128> pair;
  SLUICE_RECORD(cells, place, path, grid, days, bounds, scores, repeats, pair)
  friend bool operator==(const EveryNesting&, const EveryNesting&) = default;
};

inline std::vector<EveryNesting> random_nestings(std::size_t count, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<EveryNesting> rows;
  for (const EveryCell& cells : random_cells(count, seed)) {
    EveryNesting& row = rows.emplace_back();
    const auto point = [&] {
      return random() % 3 == 0 ? std::nullopt : std::optional(Point{cells.tiny, cells.maybe_text});
    };
    row.cells = cells;
    row.place = point();
    row.bounds = {cells.count, Decimal<9>::from_units(cells.id)};
    row.pair = {cells.flag, cells.price.units()};
    if (random() % 3 != 0) row.grid.emplace();
    for (std::uint64_t left = random() % 4; left != 0; --left) {
      row.path.push_back(point());
      if (row.grid) row.grid->emplace_back(random() % 3, random() % 2 == 0);
      row.days.insert(cells.day + std::chrono::days(random() % 9));
      row.scores[random_text(random)] = cells.maybe_number;
      row.repeats.emplace(random() % 2, random_text(random));
    }
  }
  return rows;
}

}  // namespace sluice::test
