#include <algorithm>
#include <cmath>
#include <random>
#include <sstream>

#include "sluice/record/archive.hpp"
#include "sluice/record/decimal.hpp"
#include "sluice/record/exact_sum.hpp"
#include "sluice/record/timestamp.hpp"
#include "support/catch.hpp"

namespace {

using namespace sluice;
using namespace std::chrono_literals;
using Catch::Matchers::ContainsSubstring;
using detail::ExactSum;
using Money = Decimal<2>;

ExactSum sum_of(const std::vector<double>& terms) {
  ExactSum sum;
  for (const double term : terms) sum.add(term);
  return sum;
}

/// Shares the terms among several sums at random, and merges those after storing them.
double scattered_sum(std::vector<double> terms, std::mt19937_64& random) {
  std::shuffle(terms.begin(), terms.end(), random);
  std::vector<ExactSum> parts(1 + random() % 5);
  for (const double term : terms) parts[random() % parts.size()].add(term);
  ExactSum total;
  ExactSum loaded;
  for (const ExactSum& part : parts) {
    detail::Buffer stored;
    detail::save_record(part, stored);
    detail::load_record(stored.view(), loaded);
    total.merge(loaded);
  }
  return total.value();
}

double random_double(std::mt19937_64& random, int lowest_exponent, int exponents) {
  return std::ldexp(static_cast<double>(static_cast<std::int64_t>(random()) >> 10),
                    lowest_exponent + static_cast<int>(random() % static_cast<unsigned>(exponents)));
}

}  // namespace

TEST_CASE("decimals are exact, and mix with integers and other scales") {
  const Money price = Money::parse("19.99");
  const auto rate = Decimal<3>::parse("0.075");
  CHECK((price * (1 - rate)).to_string() == "18.49075");
  CHECK((price + rate).to_string() == "20.065");
  CHECK((3 * price - 60).to_string() == "-0.03");
  CHECK(Money::parse("0.1") + Money::parse("0.2") == Money::parse("0.3"));
  CHECK(Money::parse("0.3") / Decimal<1>::parse("0.1") == 3.0);
  CHECK(price / 2 == 9.995);
  CHECK(static_cast<double>(price) == 19.99);
  CHECK(static_cast<double>(Decimal<30>::parse("0.1")) == 0.1);
  CHECK(rate.round<2>().to_string() == "0.08");
  CHECK((-rate).round<2>().to_string() == "-0.08");
  CHECK((price < 20 && 19 < price && price != rate && rate <= price && Money(5) == 5U));
  Money total = 1;
  total += price;
  total -= 2;
  total *= 2;
  CHECK(total == Money::from_units(3798));
  static_assert(!std::is_constructible_v<Money, double> && !std::is_convertible_v<Decimal<3>, Money>);
}

TEST_CASE("a decimal that outgrows 38 digits is an error, but any two can be compared") {
  const auto largest = Decimal<0>::parse(std::string(38, '9'));
  CHECK_THROWS_WITH(largest + 1, ContainsSubstring("Decimal overflow"));
  CHECK_THROWS_AS(largest + largest, Error);
  CHECK_THROWS_AS(-largest - 1, Error);
  CHECK_THROWS_AS(largest * largest, Error);
  CHECK_THROWS_AS(Decimal<38>(1), Error);
  CHECK(largest > Decimal<38>::parse("0.5"));
  CHECK(Decimal<38>::parse("-0.5") > -largest);
  CHECK_THROWS_WITH(Money::parse("ten"), "cannot read \"ten\": not a number");
}

TEST_CASE("dates and timestamps work with chrono durations") {
  using std::chrono::days;
  using std::chrono::months;
  using std::chrono::years;
  constexpr Date date{1998, 9, 2};
  static_assert(date.year() == 1998 && date.month() == 9 && date.day() == 2);
  CHECK(date.weekday() == std::chrono::Wednesday);
  CHECK(Date(1998, 12, 1) - days(90) == date);
  CHECK(Date(1998, 12, 1) - date == days(90));
  CHECK(std::chrono::weeks(1) + date == Date(1998, 9, 9));
  CHECK(Date(2020, 1, 31) + months(1) == Date(2020, 2, 29));
  CHECK(Date(2020, 2, 29) - years(1) == Date(2019, 2, 28));

  const Timestamp time = date + 13h + 5min;
  CHECK(time == Timestamp(1998, 9, 2, 13, 5));
  CHECK((time.hour() == 13 && time.minute() == 5 && time.second() == 0));
  CHECK((time + 11h).date() == Date(1998, 9, 3));
  CHECK(time - date == 785min);
  CHECK(time + months(4) == Timestamp(1999, 1, 2, 13, 5));
  CHECK((time > date && date < time));
  CHECK((Timestamp() - 1us).date() == Date(1969, 12, 31));

  std::ostringstream out;
  out << date << ' ' << time << ' ' << Money(3);
  CHECK(out.str() == "1998-09-02 1998-09-02T13:05:00Z 3.00");

  CHECK_THROWS_WITH(Date(2023, 2, 29), "there is no day 29 in month 2 of year 2023");
  CHECK_THROWS_AS(Date(2023, 257, 1), Error);
  CHECK_THROWS_AS(Timestamp(2023, 1, 1, 24), Error);
  CHECK_THROWS_AS(date + years(40'000), Error);
  CHECK_THROWS_AS(date + days::max(), Error);
  CHECK_THROWS_AS(time + std::chrono::hours::max(), Error);
}

TEST_CASE("an exact sum rounds once") {
  constexpr double largest = std::numeric_limits<double>::max();
  constexpr double least = std::numeric_limits<double>::denorm_min();
  static_assert(sizeof(ExactSum) <= 48);
  CHECK(sum_of({}).value() == 0);
  CHECK(sum_of({1e16, 1, -1e16}).value() == 1);
  CHECK(sum_of(std::vector(10, 0.1)).value() == 1);
  CHECK(sum_of({1, 0x1p-53}).value() == 1);
  CHECK(sum_of({1, 0x1p-53, least}).value() == 1 + 0x1p-52);
  CHECK(sum_of({-1, -0x1p-53, -least}).value() == -1 - 0x1p-52);
  CHECK(sum_of({least, largest, least, largest, -largest, -largest}).value() == 2 * least);
  CHECK(sum_of({largest, largest, -largest}).value() == largest);
  CHECK(sum_of({largest, largest}).value() == HUGE_VAL);
  CHECK(sum_of({largest, largest, -HUGE_VAL}).value() == -HUGE_VAL);
  CHECK(std::isnan(sum_of({HUGE_VAL, 1, -HUGE_VAL}).value()));
  CHECK(std::isnan(sum_of({1, std::nan("")}).value()));

  std::vector<double> overflowing_the_window(5000, 0x1.8p56);
  overflowing_the_window.front() = 1;
  CHECK(sum_of(overflowing_the_window).value() == 4999 * 0x1.8p56);
}

TEST_CASE("an exact sum is the same in any order and any grouping") {
  std::mt19937_64 random(4);
  for (int round = 0; round < 1000; ++round) {
    // All terms but two cancel, and the hardware rounds the sum of two correctly.
    const int exponents = 1 + static_cast<int>(random() % (round % 2 == 0 ? 90 : 2000));
    const int lowest = -1100 + static_cast<int>(random() % static_cast<unsigned>(2060 - exponents));
    std::vector terms{random_double(random, lowest, exponents), random_double(random, lowest, exponents)};
    const double expected = terms[0] + terms[1];
    for (std::uint64_t pairs = random() % 30; pairs != 0; --pairs) {
      const double term = random_double(random, lowest, exponents);
      terms.insert(terms.end(), {term, -term});
    }
    REQUIRE(scattered_sum(terms, random) == expected);
  }
}
