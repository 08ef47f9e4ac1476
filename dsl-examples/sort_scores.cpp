// A sort on several fields in mixed directions, and a secondary sort within groups.

#include <sluice/sluice.hpp>
using namespace sluice;

struct Score {
  std::string name;
  int month, points;
  SLUICE_RECORD(name, month, points)
};

SLUICE_FIELDS(name, month, points);

// The sort is stable and drops nothing: ties stay in the order of their files and lines.
Job ranking(const Args& args) {
  return read(csv<Score>(args[0]).delimiter(' ')).sort(month, desc(points)).write(tsv(args[1]));
}

Job history(const Args& args) {
  const auto list_points = [](const std::string& student, auto&& scores) {
    std::string line = student + ":";
    for (const Score& score : scores) line += " " + std::to_string(score.points);
    return line;
  };
  return read(csv<Score>(args[0]).delimiter(' '))
      .key(name)
      .sort_within(month)
      .map_groups(list_points)
      .write(lines(args[1]));
}

int main(int argc, char** argv) {
  return run_main(argc, argv,
                  {
                      Command{"ranking", "SCORES OUT", "All scores by month, the best first", ranking},
                      Command{"history", "SCORES OUT", "Each student's points, month by month", history},
                  });
}
