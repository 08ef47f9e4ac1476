// The current state of each account, from a log of changes in any order.

#include <sluice/sluice.hpp>
using namespace sluice;

struct Account {
  int id;
  Timestamp updated;
  std::string plan;
  Decimal<2> balance;
  SLUICE_RECORD(id, updated, plan, balance)
};

SLUICE_FIELDS(id, updated);

int main(int argc, char** argv) {
  return run_main(argc, argv, "CHANGES OUT", [](const Args& args) {
    return read(csv<Account>(args[0])).key(id).max_by(updated).write(csv(args[1]));
  });
}
