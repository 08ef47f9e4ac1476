// How one file of JSON Lines is read.

#include <map>

#include "reading.hpp"

namespace {

using namespace sluice;
using namespace test::reading;
using test::MemoryScan;

struct Order {
  Note head;
  std::optional<Note> extra;
  std::vector<int> sizes;
  std::map<std::string, Date> days;
  SLUICE_RECORD(head, extra, sizes, days)
};

TEST_CASE("JSON Lines binds nested records by name") {
  const auto source = jsonl<Order>("in");
  const std::string full =
      R"({"head":{"id":1,"note":"é\n\"\u0001"},"extra":{"id":2,"note":""},"sizes":[1,2],"days":{"a":"2024-02-29"}})"
      "\n";
  const std::string bare = R"({"head":{"id":3,"note":"7"},"extra":null,"sizes":[],"days":{}})"
                           "\n";
  CHECK(shown(source, full + bare) == full + bare);
  CHECK(shown(source, "\xef\xbb\xbf" + full + "\r\n  \n" +
                          R"( {"days":null,"x":[{"sizes":1}],"Sizes":[],"head":{"note":7,"id":"3"}} )") ==
        full + bare);
  CHECK(shown(jsonl<Item>("in"), R"({"id":9007199254740993,"item_name":"\u00e9","price":-Infinity})") ==
        R"({"id":9007199254740993,"item_name":"é","price":"-Infinity"})"
        "\n");

  check_mentions(shown(source, full + R"({"head":{"id":1.5}})"), {"in, line 2", "field \"head.id\"", "1.5"});
  check_mentions(shown(source, R"({"head":{"id":1}})"), {"field \"head\"", "no key \"note\""});
  check_mentions(shown(source, R"({"head":3})"), {"expected an object"});
  check_mentions(shown(source, "{\n\"head\": 1\n}"), {"line 1", "whole"});
  check_mentions(shown(source, "{} x"), {"column 4"});
  check_mentions(shown(source, std::string("{}\0 ", 4)), {"column 3"});
  check_mentions(shown(source, std::string(100'000, '[')), {"256 deep"});
}

TEST_CASE("a line of JSON may not grow past the limit on a record") {
  std::string line = "[{}";
  for (int i = 0; i < 1000; ++i) line += ",{}";
  MemoryScan scan(line + "]");
  CHECK(rows_of(jsonl<std::vector<Three>>("in"), scan).at(0).size() == 1001);
  scan.limits.max_record = 10'000;
  check_mentions(shown(jsonl<std::vector<Three>>("in"), scan), {"line 1", "limit"});
}

TEST_CASE("a JSON error names the array or the path") {
  for (const char* content : {"[{\"id\":1}]", "[\n  {\"id\": 1}\n]\n"})
    check_mentions(shown(jsonl<Note>("in"), content), {"line 1", "JSON array"});
  const std::string head = R"({"head":{"id":1,"note":""},)";
  check_mentions(shown(jsonl<Order>("in"), head + R"("sizes":[1,"x"]})"), {"\"sizes[1]\""});
  check_mentions(shown(jsonl<Order>("in"), head + R"("sizes":[],"days":{"a":"2024-01-01","b":1}})"),
                 {"\"days.b\""});
  check_mentions(shown(jsonl<std::vector<Three>>("in"), R"([{"a":"x"},{"b":[]}])"), {"\"[1].b\""});
}

}  // namespace
