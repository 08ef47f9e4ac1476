// A job with a join, a sort and whatever skew its input has, for the report that it writes.

#include <sluice/sluice.hpp>

namespace {

struct Order {
  std::string customer;
  int amount = 0;
  std::string note;
  SLUICE_RECORD(customer, amount, note)
};

struct Customer {
  std::string customer;
  std::string city;
  SLUICE_RECORD(customer, city)
};

SLUICE_FIELDS(customer, amount);

}  // namespace

int main(int argc, char** argv) {
  using namespace sluice;
  return run_main(argc, argv, "ORDERS CUSTOMERS OUT", [](const Args& args) {
    const Counter free_orders{"orders of amount 0"};
    return read(csv<Order>(args[0]))
        .filter([free_orders](const Order& order) {
          free_orders.add(order.amount == 0 ? 1 : 0);
          return order.amount != 0;
        })
        .key(customer)
        .join(read(csv<Customer>(args[1])), Join::shuffle)
        .sort(desc(amount))
        .write(csv(args[2]));
  });
}
