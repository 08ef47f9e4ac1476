// Corners where a plan's shortcuts could change a result.

#include "dsl/support.hpp"

namespace sluice::test {
namespace {

struct Memo {
  int id = 0;
  std::string text;
  SLUICE_RECORD(id, text)
};

/// Inherits SLUICE_RECORD's marks, but loads by adding to a member, through a local.
struct Labelled : Memo {
  std::vector<std::string> tags;

  template <class Archive>
  void serialize(Archive& archive) {
    std::string tag = Archive::is_saving::value && !tags.empty() ? tags.back() : "";
    archive(CEREAL_NVP(id), CEREAL_NVP(tag));
    if (Archive::is_loading::value && !tag.empty()) tags.push_back(tag);
  }
};

SLUICE_FIELDS(id, text);

auto memos(std::vector<Memo> rows) { return from(std::move(rows)); }

}  // namespace

TEST_CASE("a right side's parts do not divide the groups of a full join") {
  const auto joined = memos({{1, "a"}}).key(id).full_join(memos({{2, "x"}, {2, "y"}}).partition(text));
  const auto size = [](int /*key*/, auto&& rows) { return static_cast<int>(std::ranges::distance(rows)); };
  CHECK(sorted(joined.map_groups(size).collect()) == std::vector{1, 2});
}

TEST_CASE("a left record that is null is not a missing side") {
  const auto lefts = from(std::vector<std::optional<int>>{1, {}}).key(std::identity{});
  CHECK(csv_set(lefts.left_join(from({1})).aggregate(agg::count())) == Strings{"_1,_2", ",1", "1,1"});
}

TEST_CASE("a hand-written serialize starts from a fresh record") {
  const TempDir dir;
  std::string content;
  for (int i = 0; i < 1000; ++i) content += std::to_string(i % 2) + (i % 3 == 0 ? ",tag\n" : ",\n");
  dir.write("in", content);
  const auto tags = [](const auto& row) { return row.left.tags.size(); };
  const auto joined = read(csv<Labelled>(dir.path("in"))).key(id).join(memos({{0, ""}, {1, ""}}));
  CHECK(get<0>(joined.key().aggregate(agg::sum(tags)).one(GENERATE(each_config()))) == 334U);
}

TEST_CASE("a join straight to a sink writes what its records would give") {
  const Config config = GENERATE(each_config());
  const auto lefts = memos({{1, "a,b"}, {2, ""}, {3, "no\nmatch"}}).key(id);
  const auto rights = memos({{1, "\"x\""}, {1, "y"}, {2, "z"}, {4, "no\nmatch"}});
  const auto every = [](const auto& /*row*/) { return true; };
  CHECK(csv_set(lefts.left_join(rights), config) == csv_set(lefts.left_join(rights).filter(every), config));

  const TempDir dir;
  CHECK(lefts.join(rights).write(lines(dir.path("out"))).run(config).rows_written == 3);
}

TEST_CASE("a bad row in a later task does not fail a limit that the first has filled") {
  const TempDir dir;
  std::string content;
  for (int i = 0; i < 400; ++i) content += i < 200 ? "1,a\n" : "?,a\n";
  dir.write("in", content);
  const Config config{.threads = GENERATE(1U, 8U), .internals = {.split_bytes = 400}};
  CHECK(read(csv<Memo>(dir.path("in"))).limit(5).count(config) == 5);
}

TEST_CASE("the rejects behind a cache are not lost with a run that fails") {
  const TempDir dir;
  dir.write("in", "1,a\n2,b\n?,c\n");
  const auto cached = read(csv<Memo>(dir.path("in")).rejects(dir.path("bad"))).cache();
  CHECK_THROWS_AS(cached.one(), Error);
  CHECK(cached.write(csv(dir.path("out"))).run().rows_rejected == 1);
  CHECK(cached.write(csv(dir.path("again"))).run().rows_read == 0);
}

TEST_CASE("a file with more columns than the record suggests .columns") {
  const TempDir dir;
  dir.write("in", "1,a,b,c\n");
  CHECK_THROWS_WITH(read(csv<Memo>(dir.path("in"))).count(), ContainsSubstring(".columns("));
}

}  // namespace sluice::test
