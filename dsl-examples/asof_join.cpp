// Each trade at the last price quoted for its symbol, if that is at most five minutes old.

#include <sluice/sluice.hpp>
using namespace sluice;

struct Trade {
  std::string symbol;
  Timestamp at;
  int shares;
  SLUICE_RECORD(symbol, at, shares)
};

struct Quote {
  std::string symbol;
  Timestamp at;
  Decimal<2> price;
  SLUICE_RECORD(symbol, at, price)
};

SLUICE_FIELDS(symbol, at, shares, price);

int main(int argc, char** argv) {
  return run_main(argc, argv, "TRADES QUOTES OUT", [](const Args& args) {
    return read(csv<Trade>(args[0]))
        .key(symbol)
        .asof_join(read(csv<Quote>(args[1])), at, at, std::chrono::minutes(5))
        .select(symbol, left(at), shares, price)
        .sort(at)
        .write(csv(args[2]));
  });
}
