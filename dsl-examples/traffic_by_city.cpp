// The traffic totals with a partitioner: bj, sh and the rest go to part-r-00000, 00001 and 00002. The steps
// after partition work inside each part, so a phone that was used in two of them has a total in each.

#include <sluice/sluice.hpp>
using namespace sluice;

struct Flow {
  std::string phone, city, name;
  std::int64_t bytes;
  SLUICE_RECORD(phone, city, name, bytes)
};

SLUICE_FIELDS(phone, name, bytes, total);

int part_of(const Flow& flow) {
  if (flow.city == "bj") return 0;
  return flow.city == "sh" ? 1 : 2;
}

int main(int argc, char** argv) {
  return run_main(argc, argv, "FLOWS OUT", [](const Args& args) {
    return read(csv<Flow>(args[0]).delimiter(' '))
        .partition(3, part_of)
        .key(phone)
        .aggregate(name = agg::first(name), total = agg::sum(bytes))
        .sort(phone)
        .select(name, total)
        .write(tsv(args[1]));
  });
}
