// The edges of a pipeline: ranges in, selectors and rows, parts, counters, and results out.

#include <list>
#include <map>

#include <range/v3/view/iota.hpp>
#include <range/v3/view/split.hpp>
#include <range/v3/view/transform.hpp>

#include "dsl/support.hpp"

namespace sluice::test {
namespace {

struct Person {
  int id = 0;
  std::string name;
  std::optional<std::string> city;
  SLUICE_RECORD(id, name, city)
  std::size_t length() const { return name.size(); }
};

struct Label {
  std::string name;
  long id = 0;
  SLUICE_RECORD(name, id)
};

SLUICE_FIELDS(id, name, city, count, rows, total, value, date);

auto people() { return from(std::vector<Person>{{2, "Bea", "Oslo"}, {1, "Al", {}}, {3, "Cy", "Oslo"}}); }

Generator<int> count_down(int start) {
  if (start < 0) throw std::domain_error("negative");
  while (start > 0) co_yield start--;
}

Strings files_in(const std::string& folder) {
  Strings names;
  for (const auto& entry : std::filesystem::directory_iterator(folder))
    names.push_back(entry.path().filename());
  return sorted(names);
}

}  // namespace

TEST_CASE("from takes any range") {
  const Config config = GENERATE(each_config());
  const std::vector expected{3, 2, 1};
  CHECK(from(std::list{3, 2, 1}).collect(config) == expected);
  CHECK(from(std::array{3, 2, 1}).collect(config) == expected);
  CHECK(from(std::views::iota(1, 4) | std::views::reverse).collect(config) == expected);
  CHECK(from(expected | std::views::filter([](int n) { return n != 2; })).collect(config) ==
        std::vector{3, 1});
  CHECK(from(ranges::views::iota(1, 4) | ranges::views::transform([](int n) { return 4 - n; }))
            .collect(config) == expected);
  CHECK(from(count_down(3)).collect(config) == expected);
  CHECK(from(std::views::iota(3)).limit(2).collect(config) == std::vector{3, 4});
  CHECK(from(std::vector{true, false}).collect(config) == std::vector{true, false});
  CHECK(from(std::map<std::string, int>{{"b", 1}, {"a", 2}}).sort().collect(config) ==
        std::vector<std::pair<std::string, int>>{{"a", 2}, {"b", 1}});
  CHECK(from(people().map(id).stream(config)).collect(config) == std::vector{2, 1, 3});
}

TEST_CASE("from owns a container and borrows a view") {
  std::vector numbers{1, 2};
  const auto owned = from(numbers);
  const auto borrowed = from(std::views::all(numbers));
  numbers[0] = 9;
  CHECK(owned.collect() == std::vector{1, 2});
  CHECK(borrowed.collect() == std::vector{9, 2});
}

TEST_CASE("a range that can be read only once says so the second time") {
  const auto once = from(count_down(3));
  CHECK(once.count() == 3);
  CHECK_THROWS_AS(once.count(), Error);
}

TEST_CASE("flat_map takes views into its row, and generators") {
  const auto text =
      from(Strings{"a long line that is kept on the heap", "", "b c"}).filter([](const std::string& line) {
        return !line.empty();
      });
  const Strings words{"a", "long", "line", "that", "is", "kept", "on", "the", "heap", "b", "c"};
  CHECK(text.flat_map([](const std::string& line) { return line | std::views::split(' '); }).collect() ==
        words);
  CHECK(text.flat_map([](const std::string& line) { return line | ranges::views::split(' '); }).collect() ==
        words);
  CHECK(text.map([](std::string_view line) { return line.substr(2); }).sort().collect().front() == "c");
  CHECK(text.flat_map<std::string>([](std::string_view line, auto&& emit) {
              emit(line.substr(0, 1));
              emit("!");
            })
            .collect() == Strings{"a", "!", "b", "!"});
  CHECK(from(std::vector{2, 0, 1}).flat_map(count_down).collect() == std::vector{2, 1, 1});
  CHECK_THROWS_AS(from(std::vector{2, -1}).flat_map(count_down).count(), std::domain_error);
}

TEST_CASE("names, member pointers and callables are all selectors") {
  CHECK(name(Person{1, "Al", {}}) == "Al");
  CHECK(people().sort(&Person::id).map(name).collect() == Strings{"Al", "Bea", "Cy"});
  CHECK(people().sort(&Person::length, desc(&Person::name)).map(&Person::name).collect() ==
        Strings{"Cy", "Al", "Bea"});
  CHECK(people().sort([](const auto& row) { return -row.id; }).map(id).collect() == std::vector{3, 2, 1});
  CHECK(people().key(city).key().sort().map(id).collect() == std::vector{1, 2, 3});
}

TEST_CASE("a selected row has members, positions, bindings and headers") {
  const auto twice = [](const Person& person) { return person.id * 2; };
  const auto selected = people().select(name, total = twice, &Person::length);
  const auto row = selected.limit(1).one();
  const auto& [who, doubled, letters] = row;
  CHECK((row.name == "Bea" && row.total == 4));
  CHECK((get<0>(row) == "Bea" && get<2>(row) == 3));
  CHECK((who == "Bea" && doubled == 4 && letters == 3));
  CHECK(csv_lines(selected.sort(desc(total))) == Strings{"name,total,_3", "Cy,6,2", "Bea,4,3", "Al,2,2"});
  CHECK(csv_lines(people().limit(1).select(count = id, rows = id, value = id, date = name)) ==
        Strings{"count,rows,value,date", "2,2,2,Bea"});
}

TEST_CASE("as converts by field name") {
  CHECK(csv_lines(people().as<Label>()) == Strings{"name,id", "Bea,2", "Al,1", "Cy,3"});
  const auto joined = people().key(id).join(people().select(id, total = id));
  CHECK(csv_set(joined.as<Label>()) == Strings{"name,id", "Al,1", "Bea,2", "Cy,3"});
}

TEST_CASE("map_with gives each task a state of its own, which need not be copyable") {
  const Counter states("states");
  const auto make = [states] {
    states.add(1);
    return std::make_unique<int>(-1);
  };
  const auto rises = [](std::unique_ptr<int>& last, int number) {
    return std::exchange(*last, number) < number;
  };
  CHECK(from(numbers_below(20000)).map_with(make, rises).distinct().collect(spilling()) == std::vector{true});
  CHECK((states.value() >= 1 && states.value() < 1000));
}

TEST_CASE("partition(n) writes exactly n parts, and a key's part never changes") {
  const TempDir dir;
  const auto parted =
      from(numbers_below(900)).map([](int n) { return n % 300; }).key(std::identity{}).partition(4);
  parted.sort().write(csv(dir.path("a"))).run({.threads = 1});
  parted.sort().write(csv(dir.path("b"))).run(spilling());
  REQUIRE(files_in(dir.path("a")) ==
          Strings{"_SUCCESS", "part-r-00000", "part-r-00001", "part-r-00002", "part-r-00003"});
  CHECK(read_parts(dir.path("a")) == read_parts(dir.path("b")));
  CHECK(split_lines(read_file(dir.path("a/part-r-00003"))).size() > 100);
  CHECK(parted.distinct().count() == 300);
}

TEST_CASE("partition(n, f) writes empty parts too, and refuses a number out of range") {
  const TempDir dir;
  people().partition(5, id).map(name).write(lines(dir.path("out"))).run();
  CHECK(files_in(dir.path("out")).size() == 6);
  CHECK(read_file(dir.path("out/part-r-00000")).empty());
  CHECK(read_file(dir.path("out/part-r-00002")) == "Bea\n");
  CHECK_THROWS_AS(people().partition(3, id).write(csv(dir.path("high"))).run(), Error);
  CHECK_THROWS_AS(people().partition(3, [](const Person&) { return -1; }).write(csv(dir.path("low"))).run(),
                  Error);
  CHECK_THROWS_AS(people().key(id).partition(0).write(csv(dir.path("none"))).run(), Error);
  CHECK(files_in(dir.path()) == Strings{"out"});
}

TEST_CASE("one wants exactly one row") {
  CHECK(people().limit(1).one().name == "Bea");
  CHECK_THROWS_AS(people().one(), Error);
  CHECK_THROWS_AS(people().limit(0).one(), Error);
}

TEST_CASE("a counter counts each row once, and only in runs that succeed") {
  const Config config = GENERATE(each_config());
  const TempDir dir;
  const Counter odd("odd");
  const auto counted = from(numbers_below(5000)).filter([odd](int number) {
    odd.add(number % 2);
    return true;
  });
  const auto keyed = counted.key(std::identity{});
  CHECK(keyed.join(keyed).sort().write(csv(dir.path("out"))).run(config).counters.at("odd") == 2500);
  CHECK(odd.value() == 2500);

  const auto failing =
      counted.map([](int number) { return number < 4999 ? number : throw std::domain_error("last"); });
  CHECK_THROWS_AS(failing.count(config), std::domain_error);
  CHECK(odd.value() == 2500);
  CHECK(counted.count(config) == 5000);
  CHECK(odd.value() == 5000);
}

TEST_CASE("an exception reaches the reader of a stream as it was thrown") {
  auto stream = from(std::vector{1, -1}).flat_map(count_down).stream();
  STATIC_REQUIRE(std::ranges::input_range<decltype(stream)>);
  CHECK_THROWS_AS(std::ranges::distance(stream), std::domain_error);
}

}  // namespace sluice::test
