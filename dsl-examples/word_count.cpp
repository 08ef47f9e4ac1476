// How often each word occurs, the most frequent first. The counts are combined on the map side.

#include <sluice/sluice.hpp>
using namespace sluice;

SLUICE_FIELDS(word, count);

Generator<std::string> words_of(std::string_view line) {
  constexpr std::string_view blanks = " \t";
  for (auto start = line.find_first_not_of(blanks); start != std::string_view::npos;) {
    const auto end = line.find_first_of(blanks, start);
    co_yield std::string(line.substr(start, end - start));
    start = line.find_first_not_of(blanks, end);
  }
}

int main(int argc, char** argv) {
  return run_main(argc, argv, "TEXT OUT", [](const Args& args) {
    return read(lines(args[0]))
        .flat_map(words_of)
        .key(word = std::identity{})
        .aggregate(count = agg::count())
        .sort(desc(count), word)
        .write(tsv(args[1]));
  });
}
