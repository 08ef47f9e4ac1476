// How one file is read. text_job_test.cpp has what needs directories, threads or a sink.

#include <cstdlib>
#include <map>

#include "reading.hpp"
#include "sluice/format/csv/csv.hpp"
#include "sluice/format/lines/lines.hpp"
#include "support/temp_dir.hpp"

namespace {

using namespace sluice;
using namespace test::reading;
using test::MemoryScan;

struct Priced {
  std::string name;
  double price = 0;
  template <class Archive>
  void serialize(Archive& archive) {
    archive(CEREAL_NVP(name), cereal::make_nvp("Price (EUR)", price));
  }
};

TEST_CASE("a file as people save it reads as a clean one") {
  const std::string expected = R"({"id":1,"item_name":"nut","price":0.5})"
                               "\n"
                               R"({"id":2,"item_name":"bolt","price":null})"
                               "\n";
  for (const char* content :
       {"1,nut,0.5\n2,bolt,\n", "1,nut,0.5\r\n2,bolt,\r\n", "1,nut,0.5\r2,bolt,\r", "1,nut,0.5\r2,bolt,",
        "1,nut,0.5\r\r\n2,bolt,\n", "\xef\xbb\xbf\"id\",item_name,price\n1,nut,0.5\n2,bolt,",
        "\n1,nut,0.5\n\n,,\n,\n  \n\"\",\"\",\"\"\n2,bolt,\n\n", "1;nut;0.5\n2;bolt;\n",
        "1\tnut\t0.5\n2\tbolt\t\n", "1|nut|0.5\n2|bolt|\n", "sep=:\r\n1:nut:0.5\r\n2:bolt:\r\n",
        "1,nut,0.5,\r\n2,bolt,,\r\n",
        "Stock report\nMade by \"us\", today\n\nid;item_name;price\n1;nut;0.5\n2;bolt;\n",
        "Stock,,\n,,\nid,item_name,price,\n1,nut,0.5\n2,bolt,,\n",
        "Price, extra , ID ,Item Name\n0.5,x,1,nut\n,\"y,\nz\",2,bolt\n", " +1 ,nut,5e-1\n2.0,bolt, \n",
        "\"ID\",\"Item-Name\",price\n1,nut,0.5\n2,bolt,\n",
        "\"1\",\"nut\" ,\"0.5\"\n\"2\",\"bolt\",\"\"\n"}) {
    CAPTURE(content);
    CHECK(shown(csv<Item>("in"), content) == expected);
  }
  CHECK(shown(csv<Item>("in").decimal(','), "1;nut;0,5\n2;bolt;\n") == expected);
  CHECK(shown(csv<Item>("in").null("\\N"), "1,nut,0.5\n2,bolt,\\N\n") == expected);
  CHECK(shown(csv<Item>("in").skip(2), "9,\"x\n8,y,1\n1,nut,0.5\n2,bolt,\n") == expected);
  CHECK(shown(csv<Item>("in").header(true), "no,what,cost\n1,nut,0.5\n2,bolt,\n") == expected);
  CHECK(shown(csv<Item>("in").delimiter(' ').columns({2, 0, 3}), "nut x 1 0.5 y z\nbolt x 2 \n") == expected);
  CHECK(shown(tsv<Item>("in"), "1\tnut\t0.5\n2\tbolt\t\n") == expected);
  for (const char* empty : {"", "\n", "\xef\xbb\xbf", "id,item_name,price"})
    CHECK(shown(csv<Item>("in"), empty).empty());
}

TEST_CASE("quoted line breaks are exact at every split size") {
  for (const int count : {12, 5000}) {
    std::string content = "id,note\n";
    for (int i = 1; i <= count; ++i) content += std::to_string(i) + ",\"top\n7,fake\"\n";
    MemoryScan scan(content);
    for (std::size_t split = count == 12 ? 1 : 997; split <= content.size();
         split += count == 12 ? 1 : 2 * split) {
      scan.config.internals.split_bytes = split;
      int rows = 0;
      int sum = 0;
      int wrong = 0;
      const auto take = [&](const WithOrigin<Note>& found) {
        ++rows;
        sum += found.row.id;
        wrong += found.row.note != "top\n7,fake" || found.line != 2L * found.row.id ? 1 : 0;
      };
      scan.read(csv<Note>("in").with_origin(), take, split % 2 == 0);
      CAPTURE(split);
      REQUIRE(std::tuple(rows, sum, wrong) == std::tuple(count, count * (count + 1) / 2, 0));
      REQUIRE(scan.totals.rows_skipped == 1);
      REQUIRE(scan.totals.bytes_read == content.size());
    }
  }
}

TEST_CASE("long fields and quotes inside bare cells") {
  const std::string wide(800'000, 'w');
  MemoryScan scan("1," + wide + "\r\n2,\"" + wide + "\"\"\"\r\n3,x");
  const auto rows = rows_of(csv<Note>("in"), scan);
  REQUIRE(rows.size() == 3);
  CHECK((rows[0].note == wide && rows[1].note == wide + '"' && rows[2].note == "x"));

  CHECK(shown(csv<Note>("in"), "1,pipe 3\" wide\n2,nut\n3,rod 5\" long\n4,bolt") ==
        shown(csv<Note>("in"), "1,\"pipe 3\"\" wide\"\n2,nut\n3,\"rod 5\"\" long\"\n4,bolt"));
}

TEST_CASE("a space after each delimiter is dropped only where the header has it too") {
  CHECK(shown(csv<Three>("in"), "a, b, c\n x,  y, \n1, \"2\"\"\",\"3,\"\n") ==
        shown(csv<Three>("in"), " x, y,\n1,2\",\"3,\"\n"));
  const std::string kept = "{\"id\":1,\"note\":\" a\"}\n";
  CHECK(shown(csv<Note>("in"), "1, a\n") == kept);
  CHECK(shown(csv<Note>("in"), "id,note\n1, a\n") == kept);
  CHECK(shown(csv<Note>("in"), "id, note\n1, a\n2,b\n").starts_with(kept));
  check_mentions(shown(csv<Three>("in"), "a, b, c\n1, \"x, y\",\n"),
                 {"line 2, column 2", "before any space"});
}

TEST_CASE("nulls, empty strings and blank rows") {
  CHECK(shown(csv<Three>("in").null("-"), ",\"\",NA\n,,\n\n-,\"-\",--\n") == R"({"a":null,"b":"","c":"NA"}
{"a":null,"b":null,"c":null}
{"a":null,"b":"-","c":"--"}
)");
  CHECK(shown(csv<std::string>("in").columns({0}), "a,b\n,,,,,,,,,,,,,,,,,,\nc\n") == "\"a\"\n\"c\"\n");
  CHECK(shown(csv<std::optional<int>>("in"), "1\r\n\r\n2\r\n") == "1\nnull\n2\n");
  CHECK(shown(csv<std::string>("in"), "a;b\n\n\"\"\nc|d\n") == "\"a;b\"\n\"\"\n\"c|d\"\n");
  check_mentions(shown(csv<Note>("in"), "1,\n,x\n"), {"line 2", "column 1 (id)", "empty"});
}

TEST_CASE("numbers and dates") {
  CHECK(shown(csv<int>("in"), "007\n+8\n 9 \n") == "7\n8\n9\n");
  check_mentions(shown(csv<Item>("in"), "1,a,2\n12345678901234567890,b,2\n"),
                 {"in, line 2, column 1 (id)", "12345678901234567890", "range"});
  CHECK(shown(csv<Date>("in").date_format("%d-%m-%y"), "17-12-80\n20-2-81") ==
        "\"1980-12-17\"\n\"1981-02-20\"\n");
  CHECK(shown(csv<Date>("in").date_format("%d-%m-%y", 2000), "17-12-80") == "\"2080-12-17\"\n");
  CHECK(shown(csv<Priced>("in").decimal(','), "price (eur);name\n1.500;x\n") ==
        "{\"name\":\"x\",\"Price (EUR)\":1500}\n");
}

TEST_CASE("an ambiguous file is refused with the option that settles it") {
  check_mentions(shown(csv<Item>("in"), "id,title,price\n1,a,2\n"),
                 {"line 1", "no column \"item_name\"", "\"title\""});
  check_mentions(shown(csv<Three>("in"), "a,b,d\nx,y,z\n"), {"no column \"c\"", ".header(false)"});
  check_mentions(shown(csv<Note>("in"), "id,note,id\n1,a,2\n"), {"two columns", "\"id\""});
  check_mentions(shown(csv<Note>("in"), "2024,report\nid,note\n1,a\n"), {"line 1", ".skip(1)"});
  check_mentions(shown(csv<Priced>("in"), "nut;1,5\nbolt;2,5\n"), {"','", "';'", ".delimiter("});
  check_mentions(shown(csv<Item>("in"), "1;nut;0,5\n"), {"0,5", ".decimal("});
  check_mentions(shown(csv<Date>("in"), "01/02/2024\n"), {"01/02/2024", ".date_format("});
  check_mentions(shown(csv<Note>("in"), "1,caf\xc3\xa9\n2,caf\xe9\n"),
                 {"line 2, column 2", "0xE9", ".encoding("});
  check_mentions(shown(csv<Note>("in"), std::string("\xff\xfe"
                                                    "1\0,\0a\0",
                                                    8)),
                 {".encoding(\"UTF-16\")"});
  check_mentions(shown(csv<Note>("in"), "no,text\n1,a\n"), {"line 1", ".header(true)"});
  check_mentions(shown(csv<Note>("in"), "1 a\n"), {"line 1", ".delimiter(c)"});
  check_mentions(shown(csv<Item>("in"), "1,a,2\n2,b,N/A\n"), {"line 2", "N/A", ".null("});
  // Neither of these is ambiguous.
  CHECK(shown(csv<Note>("in"), "1,a;b\n") == "{\"id\":1,\"note\":\"a;b\"}\n");
  CHECK(shown(csv<Note>("in"), "1,note\n") == "{\"id\":1,\"note\":\"note\"}\n");
}

TEST_CASE("a bad row stops the job or goes to the rejects") {
  const auto source = csv<std::tuple<int, int, int>>("in");
  const std::string content = "1,2,3\n4,5,6,7\n8,9,10";
  check_mentions(shown(source, content), {"in, line 2", "expected 3 columns but found 4", "4,5,6,7"});
  check_mentions(shown(source, "1,2,3\r\n4,5\r\n"), {"line 2", "found 2"});
  check_mentions(shown(source, "1,2,3\n" + std::string(30'000, ',') + "4\n"), {"line 2", "found 30001"});
  check_mentions(shown(csv<Note>("in"), "id,note,x\n1,a,\"b\n2,c,\"d\"\n"),
                 {"line 2, column 3", "closing quote"});

  MemoryScan scan(content);
  CHECK(rows_of(source.rejects("bad"), scan).size() == 2);
  CHECK(scan.totals.rows_rejected == 1);
  CHECK(scan.rejects == "file,line,reason,text\nin,2,column 4: expected 3 columns but found 4,\"4,5,6,7\"\n");
  check_mentions(shown(source.rejects("bad", 2), "1,2,3\nx\ny\n4,5,6\nz\nw\n"),
                 {"line 5", "more than the 2"});
}

TEST_CASE("an open quote or a huge row is refused at its line") {
  check_mentions(shown(csv<Three>("in").rejects("bad"), "1,2,3\n\"x\ny\",\"open\n4,5,6\n"),
                 {"line 3, column 2", "never closed"});
  std::string rows;
  for (int i = 0; i < 20'000; ++i) rows += "3,row\n";
  MemoryScan open_quote("1,a\n2,\"b\n" + rows);
  MemoryScan long_line(rows + std::string(100'000, 'x') + "\n" + rows);
  for (MemoryScan* scan : {&open_quote, &long_line}) {
    scan->limits.max_record = 30'000;
    scan->config.internals.split_bytes = 20'000;
  }
  check_mentions(shown(csv<Note>("in"), open_quote), {"line 2", "quote", "limit"});
  check_mentions(shown(csv<Note>("in"), long_line), {"line 20001", "limit"});
  check_mentions(shown(lines("in"), long_line), {"line 20001", "limit"});
}

TEST_CASE("lines passes bytes through") {
  const auto lines_in = [](const std::string& content) {
    shown(lines("in").with_origin(), content);
    MemoryScan scan(content);
    return rows_of(lines("in"), scan);
  };
  CHECK(lines_in("\xef\xbb\xbf"
                 "a,\"b\r\n\r\n\xff\rc\n last") == Strings{"a,\"b", "", "\xff\rc", " last"});
  CHECK(lines_in("a\rb\r\rc") == Strings{"a", "b", "", "c"});
  CHECK(lines_in("\n") == Strings{""});
  CHECK(lines_in("\xef\xbb\xbf").empty());

  const auto sizes = lines("in").parse<int>([](std::string_view line) {
    if (line == "bad") throw BadRow{"no good"};
    return static_cast<int>(line.size());
  });
  CHECK(shown(sizes, "a\n\nbc\r\n") == "1\n2\n");
  check_mentions(shown(sizes, "a\n\nbc\nbad\n"), {"in, line 4", "no good", "\"bad\""});
  CHECK(shown(sizes.rejects("bad").with_origin(), "bad\nab\n") == "{\"file\":\"in\",\"line\":2,\"row\":2}\n");
}

TEST_CASE("a field that a file lacks comes from a partition folder") {
  const std::string path = "price=9/Item%20Name=a%2C%22b%/price=__HIVE_DEFAULT_PARTITION__/id=7.csv";
  const std::string expected = R"({"id":1,"item_name":"a,\"b%","price":null})"
                               "\n";
  CHECK(shown(csv<Item>(path), "x;id\n\"y\nz\";1\n") == expected);
  CHECK(shown(jsonl<Item>(path), R"({"id":1})") == expected);
  CHECK(shown(csv<Note>("note=folder/in"), "id,note\n1,file\n") == "{\"id\":1,\"note\":\"file\"}\n");
  check_mentions(shown(csv<Note>("id=x/in"), "note\na\n"), {"line 2", "folder id", "\"x\""});
  check_mentions(shown(jsonl<Note>("id=x/in"), R"({"note":"a"})"), {"line 1", "\"id\"", "\"x\""});
  check_mentions(shown(csv<Item>("price=1/in"), "id\n1\n"), {"no column \"item_name\";"});
}

/// What `shown` gives for these Notes.
std::string notes(std::initializer_list<Note> rows) {
  detail::Buffer out;
  for (const Note& row : rows) detail::JsonWriter(out).write_row(row);
  return std::string(out.view());
}

TEST_CASE("a spare cell is allowed only where every row has it") {
  const auto source = csv<Three>("in");
  check_mentions(shown(source, "a,b,c\n1,Elm St,ok\n2,Flat 4,Oak Rd,\n"), {"line 3", "found 4"});
  check_mentions(shown(source, "a,b,c\n2,Flat 4,Oak Rd,\n1,Elm St,\n"), {"line 2", "found 4"});
  check_mentions(shown(source, "1,Elm St,ok\r\n2,Flat 4,Oak Rd,\r\n"), {"line 2", "found 4"});
  check_mentions(shown(source, "a,b,c,\n1,Elm St,ok,\n2,Flat 4,Oak Rd,,\n"), {"line 3", "found 5"});
  check_mentions(shown(source, "1|x|y|\n2|x|y|\n3|x|\n"), {"line 3", "found 2"});
  check_mentions(shown(source, "1|x|y|\n2|x|y|\n3|x|y\n"), {"line 3", "does not end with a delimiter"});
  CHECK(shown(source, "a,b,c\n1,x,y,\n2,x,,\n") == shown(source, "1,x,y\n2,x,\n"));
}

TEST_CASE("R's row names are passed over with .columns") {
  CHECK(shown(csv<Note>("in").columns({1, 2}), "id\tnote\n1\t7\t\n2\t8\t\n") == notes({{7, ""}, {8, ""}}));
  check_mentions(shown(csv<Note>("in"), "id\tnote\n1\t7\tx\n"), {"line 2", "row names", ".columns({1, 2"});
}

TEST_CASE("a repeated header is skipped and counted") {
  for (const char* again : {"a,b,c\n", "\xef\xbb\xbf\"a\",\"b\",\"c\"\r\n", "A, B, C\n"}) {
    const std::string content = std::string("a,b,c\na,x,y\n") + again + "2,b,c\n";
    CHECK(shown(csv<Three>("in"), content) == shown(csv<Three>("in").header(false), "a,x,y\n2,b,c\n"));
    MemoryScan scan(content);
    rows_of(csv<Three>("in"), scan);
    CHECK(scan.totals.rows_skipped == 2);
  }
  CHECK(shown(csv<Note>("in"), "id,note\n1,a,\nid,note\n2,b,\n") == notes({{1, "a"}, {2, "b"}}));
  CHECK(shown(csv<Note>("in").header(true), "k,v\n1,a\nk,v\n2,b\n") == notes({{1, "a"}, {2, "b"}}));
  check_mentions(shown(csv<Three>("in").rejects("bad"), "a,b,c\n1,2,3\nb,a,c\n2,1,3\n"),
                 {"line 3", "another order"});
  check_mentions(shown(csv<std::string>("in").header(true), "word\nx\nword\n"),
                 {"line 3", "repeats the header"});
}

TEST_CASE("Hive's files are read") {
  CHECK(shown(csv<Note>("in"), "1\x01Lee, Ann\n2\x01Kay, Bo\n") == notes({{1, "Lee, Ann"}, {2, "Kay, Bo"}}));
  check_mentions(shown(csv<Three>("in"), "x,y,z\x01v\x01w\n"), {"','", "'\\x01'", ".delimiter("});
  CHECK(shown(csv<Note>("id=7/000000_0"), "Ann\nB;o\n") == notes({{7, "Ann"}, {7, "B;o"}}));
  CHECK(shown(csv<Note>("id=7/000000_0"), "8,Ann\n") == notes({{8, "Ann"}}));
  CHECK(shown(csv<Three>("b=Oslo/000000_0"), "x\x01y\n") == shown(csv<Three>("in"), "x,Oslo,y\n"));
}

TEST_CASE("other quotes, no quotes and escapes") {
  const auto source = csv<Note>("in");
  CHECK(shown(source.no_quotes(), "1\t\"Heroes\n2\tplain\n3\tvinyl 12\"\n") ==
        notes({{1, "\"Heroes"}, {2, "plain"}, {3, "vinyl 12\""}}));
  CHECK(shown(source.quote('\''), "'id','note'\n'1','it''s,\n\"x\"'\n2,\"y\n") ==
        notes({{1, "it's,\n\"x\""}, {2, "\"y"}}));
  const std::string spark = R"(1,"say \"hi\""
2,"a\\"
3,C:\dir\
4,"\",
5,\d"
)";
  CHECK(shown(source.escape('\\'), spark) ==
        notes({{1, "say \"hi\""}, {2, "a\\"}, {3, "C:\\dir\\"}, {4, "\",\n5,\\d"}}));
  CHECK(shown(source.escape('"'), "1,\"a\"\"b\"\n") == notes({{1, "a\"b"}}));
  CHECK(shown(source.no_quotes().escape('\\').null("\\N"), "1\ta\\\tb\\\nc\\n\n2\t\\N\n3\t\\\\N\n") ==
        notes({{1, "a\tb\nc\n"}, {2, ""}, {3, "\\N"}}));

  check_mentions(shown(source, spark), {"line 1", ".escape('\\\\')"});
  check_mentions(shown(source, "1,\"5\\\"\"\n"), {"never closed", ".escape('\\\\')"});
  check_mentions(shown(source, "1,\"Heroes\n"), {"never closed", ".no_quotes()"});
  check_mentions(shown(source, "1,\"Heroes\" live\n"), {"closing quote", ".no_quotes()"});
  check_mentions(shown(source, "1,'a,b'\n"), {".quote('\\'')"});
  check_mentions(shown(source.no_quotes().escape('\\'), "1,a\n2,b\\"), {"line 2", "ends with an escape"});
  check_mentions(shown(source.quote(';').delimiter(';'), "1;a\n"), {"cannot also be the quote"});
}

TEST_CASE("comments and several null markers") {
  std::string content;
  for (int line = 0; line < 50; ++line) content += "# made by,\"us\n";
  content += "\n#1,x\nid,note\n#,\"open \xff\n1,\"a\n#b\"\r\n#2,c\r\n3,#d\n#";
  CHECK(shown(csv<Note>("in").comment('#'), content) == notes({{1, "a\n#b"}, {3, "#d"}}));
  check_mentions(shown(csv<Note>("in"), "id,note\n# remark\n"), {"line 2", ".comment('#')"});
  CHECK(shown(lines("in").comment('#'), "#a\nb\n#c\n #d\n") == "\"b\"\n\" #d\"\n");
  CHECK(shown(jsonl<Note>("in").comment('#'), notes({{1, "a"}}) + "# end\n") == notes({{1, "a"}}));

  CHECK(shown(csv<Item>("in").null({"NA", "NULL"}), "1,NO,NA\n2,NULL,NULL\n3,\"NA\",5\n") ==
        shown(csv<Item>("in"), "1,NO,\n2,,\n3,NA,5\n"));
}

TEST_CASE("allow_missing makes an optional field null where its column or its cell is absent") {
  const auto source = csv<Item>("in");
  const std::string expected = shown(source, "1,a,\n2,b,\n");
  for (const char* content :
       {"item_name,id\na,1\nb,2\n", "id,item_name,price\r\n1,a\r\n\r\n2,b,\r\n", "1,a\n2,b"}) {
    CHECK(shown(source.allow_missing(), content) == expected);
    check_mentions(shown(source, content), {".allow_missing()"});
  }
  CHECK(shown(source.allow_missing(), "1;a\n2;b\n") == expected);
  check_mentions(shown(source.allow_missing(), "id,price\n1,2\n"), {"no column \"item_name\""});
  check_mentions(shown(source.allow_missing(), "id,item_name,price\n1\n"), {"line 2", "found 1"});
  CHECK(shown(csv<Three>("in").allow_missing(), "c\nx\n") == shown(csv<Three>("in"), ",,x\n"));
}

TEST_CASE("a parser's own exception passes unchanged, and its row is noted") {
  const auto numbers = lines("in").parse<int>([](const std::string& line) { return std::stoi(line); });
  for (const std::size_t split : {0, 3}) {
    MemoryScan scan("1\n2\n3\nfour\n");
    scan.config.internals.split_bytes = split;
    CHECK_THROWS_AS(rows_of(numbers, scan), std::invalid_argument);
    CHECK(scan.failure == "in, line 4: the row is \"four\"");
  }
}

TEST_CASE("counts since 1970, offsets with seconds and zone names") {
  const Timestamp millennium(2000, 1, 1);
  CHECK(Timestamp::parse_as("946684800", "%s") == millennium);
  CHECK(Timestamp::parse_as("946684800000", "epoch_ms") == millennium);
  CHECK(Timestamp::parse_as("946684800000000", "epoch_us") == millennium);
  CHECK(Timestamp::parse_as("946684800000000999", "epoch_ns") == millennium);
  CHECK(Timestamp::parse_as("-1", "epoch_ns").microseconds() == -1);
  CHECK(Timestamp::parse_as("1.5", "epoch_ms").microseconds() == 1500);
  CHECK(Timestamp::parse_as("253402300799", "%s") == Timestamp(9999, 12, 31, 23, 59, 59));
  CHECK(Date::parse_as("946684800000", "epoch_ms") == Date(2000, 1, 1));
  CHECK(Date::parse_as("02.09.1998", "%d.%m.%Y") == Date(1998, 9, 2));
  CHECK(Timestamp::parse("1890-01-01T00:00:00+00:53:28") == Timestamp(1889, 12, 31, 23, 6, 32));
  CHECK(Timestamp::parse("1890-01-01 00:00:00-005328") == Timestamp(1890, 1, 1, 0, 53, 28));

  using Catch::Matchers::ContainsSubstring;
  CHECK_THROWS_WITH(Timestamp::parse_as("946684800000", "%s"), ContainsSubstring("\"epoch_ms\""));
  CHECK_THROWS_WITH(Timestamp::parse_as("1700000000000", "%s"), ContainsSubstring("\"epoch_ms\""));
  CHECK_THROWS_WITH(Timestamp::parse_as("946684800000000", "epoch_ms"), ContainsSubstring("\"epoch_us\""));
  CHECK_THROWS_WITH(Timestamp::parse("1700000000000000000"), ContainsSubstring("\"epoch_ns\""));
  CHECK_THROWS_WITH(Timestamp::parse_as("10:11:12 EST", "%T %Z"), ContainsSubstring("zone names"));
  CHECK_THROWS_WITH(Timestamp::parse("2024-01-01 10:11:12 Europe/Oslo"), ContainsSubstring("zone names"));
}

/// A record whose fields are whatever `names` lists.
struct Spectrum {
  static inline Strings names;
  std::array<std::string, 5> cells;
  template <class Archive>
  void serialize(Archive& archive) {
    for (std::size_t i = 0; i < names.size(); ++i) archive(cereal::make_nvp(names[i].c_str(), cells[i]));
  }
};

TEST_CASE("csv-spectrum reads as its JSON says") {
  const char* data = std::getenv("SLUICE_SAMPLE_DATA");
  if (data == nullptr) SKIP("SLUICE_SAMPLE_DATA is not set");
  using Table = std::vector<std::map<std::string, std::string>>;
  const std::string root = std::string(data) + "/csv-spectrum/";
  int files = 0;
  for (const auto& entry : std::filesystem::directory_iterator(root + "csvs")) {
    std::string json = test::read_file(root + "json/" + entry.path().stem().string() + ".json");
    std::erase_if(json, [](char c) { return c == '\n' || c == '\r'; });
    MemoryScan json_scan(json);
    const Table expected = rows_of(jsonl<Table>("in"), json_scan).at(0);
    Spectrum::names.clear();
    for (const auto& [name, value] : expected.at(0)) Spectrum::names.push_back(name);
    CAPTURE(entry.path());
    detail::Buffer rows;
    for (const auto& row : expected) detail::JsonWriter(rows).write_row(row);
    CHECK(shown(csv<Spectrum>("in"), test::read_file(entry.path())) == rows.view());
    ++files;
  }
  CHECK(files > 0);
}

}  // namespace
