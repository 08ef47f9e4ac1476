#include <sys/stat.h>

#include <thread>

#include <arrow/array/builder_dict.h>
#include <arrow/io/memory.h>
#include <arrow/table.h>

#include <sluice/parquet.hpp>

#include "support/catch.hpp"
#include "support/memory_scan.hpp"
#include "support/memory_sink.hpp"
#include "support/nested_rows.hpp"
#include "support/temp_dir.hpp"

namespace {

using namespace sluice;
using Catch::Matchers::ContainsSubstring;
using test::EveryNesting;
using test::Point;

struct Sale {
  std::int64_t id = 0;
  std::optional<std::string> item_name;
  Decimal<2> price;
  Date day;
  std::vector<Point> stops;
  SLUICE_RECORD(id, item_name, price, day, stops)
};

struct Label {
  std::string label;
  SLUICE_RECORD(label)
  bool operator==(const Label&) const = default;
};

/// Some of a Sale's columns, in another order, spelling and type.
struct Receipt {
  std::vector<Label> stops;
  Timestamp day;
  double price = 0;
  std::int8_t id = 0;
  template <class Archive>
  void serialize(Archive& archive) {
    archive(CEREAL_NVP(stops), CEREAL_NVP(day), CEREAL_NVP(price), cereal::make_nvp("ID", id));
  }
  bool operator==(const Receipt&) const = default;
};

struct Tree {
  std::vector<Tree> children;
  SLUICE_RECORD(children)
};

struct Count {
  std::int64_t x = 0;
  int total = 0;
  SLUICE_RECORD(x, total)
};

SLUICE_FIELDS(x);

Sale sale(std::int64_t id, std::string name = "nut") {
  return {id, std::move(name), Decimal<2>::parse("19.99"), Date(1998, 9, 2), {{1, "Oslo"}, {2, {}}}};
}

/// Row groups are as small as splits.
template <class T>
std::string file_of(const std::vector<T>& rows, std::size_t group_bytes = 0) {
  return test::write_to_memory(parquet("out"), rows, {.internals = {.split_bytes = group_bytes}});
}

template <class Description>
auto rows_of(const Description& source, test::MemoryScan& scan) {
  std::vector<typename Description::Record> rows;
  scan.read(source, [&](const auto& row) { rows.push_back(row); });
  return rows;
}

template <class T>
std::vector<T> rows_of(const std::string& file, std::size_t split_bytes = 0) {
  test::MemoryScan scan(file);
  scan.config.internals.split_bytes = split_bytes;
  std::vector<T> rows = rows_of(parquet<T>("in"), scan);
  REQUIRE(scan.totals.bytes_read == file.size());
  return rows;
}

TEST_CASE("parquet: every field type reads back as it was written, at any group and split size") {
  for (const std::size_t count : {0, 1, 60}) {
    const auto rows = test::random_nestings(count, count);
    for (const std::size_t group_bytes : {0, 1, 5000}) {
      const std::string file = file_of(rows, group_bytes);
      CAPTURE(count, group_bytes);
      REQUIRE((rows_of<EveryNesting>(file) == rows));
      REQUIRE((rows_of<EveryNesting>(file, file.size() / 29) == rows));
    }
  }
  // More rows than one batch has.
  const auto rows = test::random_nestings(2500, 1);
  CHECK((rows_of<EveryNesting>(test::write_to_memory(parquet("out").zstd(), rows)) == rows));
}

TEST_CASE("parquet: a record may be one value or a tuple") {
  const std::vector<std::optional<double>> numbers{0.1, std::nullopt,
                                                   -std::numeric_limits<double>::infinity()};
  CHECK(rows_of<std::optional<double>>(file_of(numbers), 1) == numbers);
  using Pair = std::pair<int, std::string>;
  CHECK(rows_of<Pair>(file_of(std::vector<Point>{{1, "a"}, {2, {}}})) ==
        std::vector<Pair>{{1, "a"}, {2, ""}});
}

TEST_CASE("parquet: columns bind by name, and values convert") {
  const Receipt expected{{{"Oslo"}, {""}}, Timestamp(1998, 9, 2), 19.99, 7};
  CHECK((rows_of<Receipt>(file_of(std::vector{sale(7)})) == std::vector{expected}));

  test::MemoryScan scan(file_of(std::vector<Label>{{"a"}, {"b"}}));
  CHECK((rows_of(parquet<Point>("x=-3/in"), scan) == std::vector<Point>{{-3, "a"}, {-3, "b"}}));
  CHECK(rows_of(parquet<Label>("label=z/in"), scan).at(0).label == "a");
  test::MemoryScan sales(file_of(std::vector{sale(1), sale(2)}));
  CHECK((rows_of(parquet<Label>("label=N%2FA/in"), sales) == std::vector<Label>{{"N/A"}, {"N/A"}}));
}

TEST_CASE("parquet: only the record's columns are read") {
  std::string file = file_of(std::vector{sale(7, "a name that is stored once")});
  file[file.find("a name")] = 'b';
  CHECK_THROWS_WITH(rows_of<Sale>(file), ContainsSubstring("cannot read in as Parquet"));
  CHECK(rows_of<Receipt>(file).at(0).id == 7);
}

TEST_CASE("parquet: a bad row stops the job or goes to the rejects") {
  test::MemoryScan scan(file_of(std::vector{sale(1), sale(2), sale(3), sale(300), sale(5)}, 1));
  scan.config.internals.split_bytes = 100;
  CHECK_THROWS_WITH(rows_of(parquet<Receipt>("in"), scan),
                    ContainsSubstring("in, row 4, column ID: cannot read \"300\": out of range"));
  const auto rows = rows_of(parquet<Receipt>("in").rejects("bad").with_origin(), scan);
  REQUIRE(rows.size() == 4);
  CHECK((rows[3].file == "in" && rows[3].line == 5 && rows[3].row.id == 5));
  CHECK(scan.totals.rows_rejected == 1);
  CHECK_THAT(scan.rejects,
             ContainsSubstring("\nin,4,") && ContainsSubstring(R"([{""label"":""Oslo""},{""label"":null}])"));
  CHECK_THROWS_WITH(rows_of<int>(file_of(std::vector<std::optional<int>>{1, {}})),
                    ContainsSubstring("row 2") && ContainsSubstring("null"));
}

TEST_CASE("parquet: another schema or format is named") {
  const std::string file = file_of(std::vector{sale(1)});
  CHECK_THROWS_WITH(rows_of<Label>(file),
                    ContainsSubstring("in has no column \"label\"; it has \"id\", \"item_name\""));
  CHECK_THROWS_WITH(rows_of<int>(file_of(std::vector<std::vector<int>>{{1}})),
                    ContainsSubstring("is a list or a map"));
  for (const std::string& other :
       {std::string(), std::string("id,name\n1,nut\n"), file.substr(0, file.size() / 2)}) {
    CHECK_THROWS_WITH(rows_of<Sale>(other), ContainsSubstring("cannot read in as Parquet"));
  }
}

TEST_CASE("parquet: a record past a limit is refused") {
  CHECK_THROWS_WITH(file_of(std::vector<Tree>()), ContainsSubstring("holds its own type"));
  test::MemoryScan scan(file_of(std::vector{sale(1, std::string(5000, 'n'))}));
  scan.limits.max_record = 4096;
  CHECK_THROWS_WITH(rows_of(parquet<Sale>("in"), scan), ContainsSubstring("limit of 4 KiB"));
}

TEST_CASE("parquet: a damaged file gives an Error or rows") {
  const std::string file = file_of(std::vector{sale(1), sale(2)});
  int errors = 0;
  for (std::size_t at = 0; at < file.size(); ++at) {
    std::string damaged = file;
    damaged[at] = static_cast<char>(damaged[at] ^ 1 << at % 8);
    try {
      test::MemoryScan scan(damaged);
      rows_of(parquet<Sale>("in"), scan);
    } catch (const Error&) {
      ++errors;
    }
  }
  CHECK(errors > 100);
}

TEST_CASE_METHOD(test::TempDir, "parquet: joined rows are flat, through a sort that spills") {
  std::vector<Count> counts;
  for (int i = 999; i >= 0; --i) counts.push_back({i, 2 * i});
  const auto join_with = [&](const std::vector<Count>& right) {
    const auto joined = from(std::vector<Point>{{1, "one"}}).key(x).full_join(from(right)).sort(x);
    return joined.write(parquet(path("out"))).run({.overwrite = true, .internals = {.operator_bytes = 8192}});
  };
  CHECK(join_with(counts).bytes_spilled > 0);
  using Row = std::tuple<int, std::string, int>;
  const auto rows = read(parquet<Row>(path("out"))).collect();
  REQUIRE(rows.size() == 1000);
  CHECK((rows[1] == Row{1, "one", 2} && rows[999] == Row{999, "", 1998}));
  CHECK_THROWS_WITH(join_with({{70'000, 0}}), ContainsSubstring("column \"x\" of type int16"));
}

TEST_CASE_METHOD(test::TempDir, "parquet: a pipe is a sink and a source") {
  REQUIRE(::mkfifo(path("pipe").c_str(), 0600) == 0);
  const std::vector<Label> rows(1000, {"a"});
  const Config config{.threads = 2, .internals = {.split_bytes = 1000}};
  const std::jthread writer([&] { from(rows).write(parquet(path("pipe")).single_file()).run(config); });
  CHECK((read(parquet<Label>(path("pipe"))).collect(config) == rows));
}

#undef parquet

TEST_CASE("parquet: an Arrow program's layouts and Spark's timestamps are read") {
  using detail::check_arrow;
  using detail::value_of;
  arrow::LargeStringBuilder large;
  arrow::StringDictionaryBuilder category;
  arrow::TimestampBuilder time(arrow::timestamp(arrow::TimeUnit::MICRO), arrow::default_memory_pool());
  const Timestamp moment(9999, 12, 31);
  check_arrow(large.Append("a") & category.Append("b") & time.Append(moment.microseconds()));
  const auto schema = arrow::schema({{"a", large.type()}, {"b", category.type()}, {"c", time.type()}});
  const auto table = arrow::Table::Make(
      schema, {value_of(large.Finish()), value_of(category.Finish()), value_of(time.Finish())});
  const auto file = value_of(arrow::io::BufferOutputStream::Create());
  const auto layout = ::parquet::ArrowWriterProperties::Builder()
                          .store_schema()
                          ->enable_deprecated_int96_timestamps()
                          ->build();
  check_arrow(::parquet::arrow::WriteTable(*table, arrow::default_memory_pool(), file, 1,
                                           ::parquet::default_writer_properties(), layout));

  using Row = std::tuple<std::string, std::string, Timestamp>;
  test::MemoryScan scan(value_of(file->Finish())->ToString());
  CHECK((rows_of(sluice::parquet<Row>("in"), scan) == std::vector<Row>{{"a", "b", moment}}));
}

}  // namespace
