// The total traffic of each phone. A plain struct does the work of Hadoop's Writable.

#include <sluice/sluice.hpp>
using namespace sluice;

struct Flow {
  std::string phone, city, name;
  std::int64_t bytes;
  SLUICE_RECORD(phone, city, name, bytes)
};

SLUICE_FIELDS(phone, name, bytes, total);

int main(int argc, char** argv) {
  return run_main(argc, argv, "FLOWS OUT", [](const Args& args) {
    return read(csv<Flow>(args[0]).delimiter(' '))
        .key(phone)
        .aggregate(name = agg::first(name), total = agg::sum(bytes))
        .select(name, total)
        .write(tsv(args[1]));
  });
}
