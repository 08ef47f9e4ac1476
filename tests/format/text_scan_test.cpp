// The fast parts of the delimited scan, each against a simpler way to the same result.

#include <random>

#include "sluice/format/csv/cells.hpp"
#include "sluice/format/csv/csv.hpp"
#include "sluice/format/text/masks.hpp"
#include "sluice/format/text/tokenizer.hpp"
#include "support/catch.hpp"
#include "support/memory_scan.hpp"

namespace {
enum class Digit : std::uint8_t {};
}  // namespace

template <>
struct sluice::TextCodec<Digit> {
  static Digit parse(std::string_view text) { return static_cast<Digit>(std::stoi(std::string(text))); }
  static std::string format(Digit digit) { return std::to_string(static_cast<int>(digit)); }
};

namespace {

using namespace sluice;
using namespace sluice::detail;

struct Place {
  std::string city;
  std::optional<int> floor;
  SLUICE_RECORD(city, floor)
};

struct Shipment {
  std::int64_t id = 0;
  std::uint8_t boxes = 0;
  Decimal<2> price;
  Date day;
  Place from;
  double weight = 0;
  SLUICE_RECORD(id, boxes, price, day, from, weight)
};

/// Having its own `serialize`, it is read a row at a time.
struct RowWise {
  Shipment row;
  template <class Archive>
  void serialize(Archive& archive) {
    row.serialize(archive);
  }
};

using Row = WithOrigin<Shipment>;

/// Rows with the ids from 0. About one in `bad_every` has bad cells.
std::string shipments(int count, unsigned bad_every) {
  const std::vector<std::vector<std::string>> good{
      {"7", "255", "\"3\"", " 4"},
      {"0.05", "12345.67", "17", "-3.5", "123456789.01"},
      {"1998-09-02", "2024-02-29", "1850-01-31", "2 Sep 1998"},
      {"Oslo", "", "\"a,\"\"b\"\"\nc\"", std::string(40, 'x'), std::string(70, 'y')},
      {"", "2", "-1"},
      {"1.5", "1e3"}};
  const std::vector<std::vector<std::string>> bad{
      {"256", "x", ""}, {"1.234", "1.2x", "1-23"}, {"1998-02-29", "1998-13-01", "1998-04-31", "1998-04-00"},
      {"\xff", "a,b"},  {"2.5", "3000000000"},     {"heavy"}};
  std::mt19937 random(bad_every);
  std::string content;
  for (int id = 0; id < count; ++id) {
    const bool is_bad = random() % bad_every == 0;
    content += std::to_string(id);
    for (std::size_t column = 0; column < good.size(); ++column) {
      const auto& cells = is_bad && random() % 3 == 0 ? bad[column] : good[column];
      // Stretches of only the first spellings make whole columns short.
      content += "," + cells[id % 600 < 300 && !is_bad ? 0 : random() % cells.size()];
    }
    content += "\n";
  }
  return content;
}

/// Keeps the ids that end in less than `percent`.
struct IdFilter final : RowFilter {
  explicit IdFilter(int share) : percent(share) {}
  bool keeps(std::int64_t id) const { return id % 100 < percent; }
  std::size_t select(const void* const* rows, std::size_t count, std::uint8_t* kept) override {
    std::size_t passed = 0;
    for (std::size_t i = 0; i < count; ++i) {
      seen.push_back(static_cast<const Row*>(rows[i])->row.id);
      if (keeps(seen.back())) kept[passed++] = static_cast<std::uint8_t>(i);
    }
    return passed;
  }
  int percent;
  std::vector<std::int64_t> seen;
};

std::string some_columns(std::int64_t line, const Shipment& row) {
  return text({line, " ", row.price.to_string(), " ", row.day.to_string(), " ", row.from.city, "\n"});
}

template <class Read>
std::string error_of(Read read) {
  try {
    read();
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

TEST_CASE("a pruned scan gives the rows, the rejects and the error of a whole one") {
  const Row blank;
  ColumnMask columns = ColumnMask::none(sizeof blank);
  ColumnMask filter_columns = columns;
  const auto want = [&](ColumnMask& mask, const auto&... fields) {
    (mask.add(offset_in(blank, fields), sizeof fields), ...);
  };
  want(columns, blank.line, blank.row.price, blank.row.day, blank.row.from.city);
  want(filter_columns, blank.row.id);

  const unsigned bad_every = GENERATE(1U, 9U, 300U);
  const int percent = GENERATE(0, 2, 60, 100);
  const bool has_filter = percent != 100;
  CAPTURE(bad_every, percent);
  const std::string content =
      "id,boxes,price,day,from.city,from.floor,weight\n" + shipments(bad_every == 1 ? 200 : 1500, bad_every);
  IdFilter filter(percent);

  test::MemoryScan whole(content);
  std::string expected;
  std::vector<std::int64_t> good_ids;
  whole.read(csv<RowWise>("in").with_origin().rejects("bad"), [&](const WithOrigin<RowWise>& found) {
    good_ids.push_back(found.row.row.id);
    if (filter.keeps(good_ids.back())) expected += some_columns(found.line, found.row.row);
  });
  REQUIRE((whole.totals.rows_rejected != 0 && !good_ids.empty()));

  const ScanPushdown pushdown{columns, has_filter ? &filter : nullptr, filter_columns};
  test::MemoryScan pruned(content);
  pruned.pushdown = &pushdown;
  pruned.config.internals.split_bytes = 30'000;
  std::string rows;
  pruned.read(csv<Shipment>("in").with_origin().rejects("bad"),
              [&](const Row& found) { rows += some_columns(found.line, found.row); });
  CHECK(rows == expected);
  CHECK(pruned.rejects == whole.rejects);
  if (has_filter) CHECK(filter.seen == good_ids);

  const auto ignore = [](const auto& /*row*/) {};
  CHECK(error_of([&] { pruned.read(csv<Shipment>("in").with_origin(), ignore); }) ==
        error_of([&] { whole.read(csv<RowWise>("in").with_origin(), ignore); }));
}

TEST_CASE("a pruned scan does not build the columns that nothing wants") {
  const Row blank;
  ColumnMask columns = ColumnMask::none(sizeof blank);
  columns.add(offset_in(blank, blank.row.id), sizeof blank.row.id);
  const ScanPushdown pushdown{columns, nullptr, columns};
  test::MemoryScan scan("5,7,0.05,1998-09-02,Oslo,2,1.5\n");
  scan.pushdown = &pushdown;
  Row found;
  scan.read(csv<Shipment>("in").with_origin(), [&](const Row& row) { found = row; });
  CHECK(found.row.id == 5);
  CHECK((found.file.empty() && found.row.from.city.empty() && found.row.day == Date() &&
         found.row.price == Decimal<2>()));
}

TEST_CASE("the first bad row wins, whichever column is read first") {
  const auto source = csv<std::pair<Digit, int>>("in").header(false);
  const auto ignore = [](const auto& /*row*/) {};
  test::MemoryScan thrown("1,1\n2,2\nx,3\n4,y\n");
  CHECK_THROWS_AS(thrown.read(source, ignore), std::invalid_argument);
  CHECK(thrown.failure == "in, line 3: the row is \"x,3\"");
  test::MemoryScan bad("1,1\n2,y\nx,3\n");
  CHECK(error_of([&] { bad.read(source, ignore); }).starts_with("in, line 2, column 2"));
}

/// Damages good cells at random. Each width must find the same short cells, with the lenient parser's values.
template <class T>
void compare_short_cells(const std::vector<std::string>& good) {
  constexpr Bytes alphabet = "00112389-+./: \"\xb0";
  constexpr ShortForm form = short_form_of<T>();
  std::mt19937 random(7);
  for (std::size_t round = 0; round < 300; ++round) {
    Buffer column;
    std::vector<std::uint32_t> separators{UINT32_MAX};
    std::vector<std::uint32_t> starts;
    std::vector<bool> damaged;
    for (std::uint32_t row = 0; row <= round % 40; ++row) {
      std::string cell = good[random() % good.size()];
      damaged.push_back(round % 3 != 0 && random() % (round % 3 == 1 ? 2 : 30) == 0);
      for (std::size_t edits = damaged.back() ? 1 + random() % 2 : 0; edits != 0; --edits)
        cell.replace(random() % (cell.size() + 1), random() % 3, random() % 3,
                     alphabet[random() % alphabet.size()]);
      column.append(cell);
      separators.push_back(static_cast<std::uint32_t>(column.size()));
      column.put('7');
      starts.push_back(row);
    }
    const ColumnCells cells{column.data(), separators.data(), starts.data(), starts.size()};
    std::vector<std::int64_t> values(cells.rows);
    std::vector<std::int64_t> wide_values(cells.rows);
    const bool all_short = parse_short_cells(cells, form, Simd::base, values.data());
    REQUIRE(all_short == (std::ranges::count(values, kNotShort) == 0));
    REQUIRE(parse_short_cells(cells, form, best_simd(), wide_values.data()) == all_short);
    REQUIRE(wide_values == values);
    for (const Simd simd : {Simd::base, best_simd()})
      REQUIRE(check_short_cells(cells, form, simd) == all_short);
    for (std::size_t row = 0; row < cells.rows; ++row) {
      if (damaged[row] && values[row] == kNotShort) continue;
      CAPTURE(cells[row]);
      T expected{};
      parse_text(cells[row], expected, {});
      REQUIRE((values[row] != kNotShort && from_short_value<T>(values[row]) == expected));
    }
  }
}

TEST_CASE("short cells are read as the lenient parsers read them") {
  compare_short_cells<int>({"0", "42", "1234567", "99999999"});
  compare_short_cells<Decimal<2>>({"0.05", "17", "99999999", "12345.67"});
  compare_short_cells<Decimal<6>>({"1.000001", "99999999"});
  std::vector<std::string> days;
  for (Date day(1901, 1, 1); day.year() < 2100; day += std::chrono::days(11)) {
    if (day.month() != 2 || day.day() != 29) days.push_back(day.to_string());
  }
  compare_short_cells<Date>(days);
  compare_short_cells<Date>(
      {"1901-01-01", "2099-12-31", "2000-02-28", "2000-03-01", "1999-04-30", "2010-11-30"});
}

using Cells = std::vector<std::vector<std::string>>;

/// The cells of each row that is no comment.
Cells tokenized(Bytes text, Syntax syntax, Simd simd) {
  Buffer padded;
  padded.append(text);
  Tokenizer tokenizer(simd);
  tokenizer.reset(syntax, text.size(), /*inside_quotes=*/false);
  TextRows rows;
  Cells cells;
  // The text comes in parts, so that the state between scans matters.
  for (std::size_t start = 0, end = 0; end < text.size(); start += tokenizer.drop_rows()) {
    end = std::min(end + 97, text.size());
    tokenizer.scan(padded.view().substr(start, end - start), rows);
    for (std::size_t row = 0; row < rows.size; ++row) {
      if (syntax.is_comment(rows.span(row))) continue;
      cells.emplace_back();
      const bool crlf = rows.span(row).ends_with('\r') && rows.data[*rows.bounds(row + 1)] == '\n';
      const std::uint32_t* last = rows.bounds(row + 1) - (crlf ? 1 : 0);
      for (const std::uint32_t* before = rows.bounds(row); before != last; ++before)
        cells.back().emplace_back(TextRows::between(rows.data, before[0], before[1]));
    }
  }
  return cells;
}

Cells split_by_hand(Bytes text, Syntax syntax) {
  Cells cells;
  while (!text.empty()) {
    const bool is_comment = syntax.is_comment(text);
    CellSplitter splitter(text, is_comment ? Syntax{.delimiter = ','} : syntax);
    std::vector<std::string> row;
    while (splitter.next()) row.emplace_back(splitter.cell());
    if (splitter.row_size() == 0) break;
    if (!is_comment) cells.push_back(row);
    text.remove_prefix(splitter.row_size());
  }
  return cells;
}

TEST_CASE("each tokenizer that this machine can run cuts any text as the plain splitter does") {
  const Syntax syntax = GENERATE(
      Syntax{.delimiter = ',', .quote = '"', .lone_cr = true}, Syntax{.delimiter = ',', .lone_cr = true},
      Syntax{.delimiter = ',', .quote = '"', .escape = '\\', .comment = '#', .lone_cr = true},
      Syntax{.delimiter = ',', .escape = '\\', .comment = '#', .lone_cr = true});
  constexpr std::array<Bytes, 4> alphabets{",\n\r\"\\#a", ",,,,,,,,\na", "\n\n\n,",
                                           "aaaaaaaaaaaaaaaa,,,,\n\n\""};
  std::mt19937 random(3);
  for (int round = 0; round < 200; ++round) {
    std::string content;
    for (unsigned part = 0; part < 4; ++part) {
      const Bytes alphabet = alphabets[random() % alphabets.size()];
      for (std::size_t size = random() % 100; size != 0; --size)
        content += alphabet[random() % alphabet.size()];
    }
    content += "a\n";
    const Cells expected = split_by_hand(content, syntax);
    for (const Simd simd : {Simd::base, Simd::avx2, Simd::avx512}) {
      CAPTURE(content, simd);
      if (simd <= best_simd()) REQUIRE((tokenized(content, syntax, simd) == expected));
    }
  }
#if defined(__x86_64__)
  if (best_simd() != Simd::avx512)
    test::skip_check("this processor lacks some of the tokenizer's instructions");
#endif
}

TEST_CASE("the base and the wide classifier agree with a plain loop") {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    std::string block(kMaskBytes, ' ');
    for (char& c : block) c = round % 2 == 0 && random() % 64 == 0 ? '\xe9' : ";\"\r\nab"[random() % 6];
    const auto mask_of = [&](char wanted) {
      std::uint64_t mask = 0;
      for (std::size_t i = 0; i < block.size(); ++i)
        mask |= static_cast<std::uint64_t>(block[i] == wanted) << i;
      return mask;
    };
    const auto check = [&](const ByteMasks& masks) {
      REQUIRE(std::tuple(masks.delimiter, masks.quote, masks.lf, masks.cr, masks.high != 0) ==
              std::tuple(mask_of(';'), mask_of('"'), mask_of('\n'), mask_of('\r'), mask_of('\xe9') != 0));
    };
    check(BaseClassifier::classify(block.data(), ';', '"'));
#if defined(__x86_64__)
    if (best_simd() >= Simd::avx2) check(Avx2Classifier::classify(block.data(), ';', '"'));
#endif
  }
}

}  // namespace
