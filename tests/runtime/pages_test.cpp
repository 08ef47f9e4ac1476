#include <array>

#include "sluice/base/pages.hpp"
#include "support/catch.hpp"

namespace sluice::detail {
namespace {

/// Frees a mapping that is full of ones.
void free_dirty_pages(std::size_t size) {
  const Pages pages(size);
  std::memset(pages.data(), 1, size);
}

std::size_t ones_in(const Pages& pages) {
  return static_cast<std::size_t>(std::count(pages.data(), pages.data() + pages.size(), 1));
}

TEST_CASE("Freed pages are used again within their allowance, and what asks for zeros gets them") {
  constexpr std::size_t size = 256 * kKiB;
  {
    const SparePages::Allowance allowance(4 * size);
    free_dirty_pages(3 * size);
    const Pages sparse(size);
    const Pages table(size, Pages::Use::table);
    const Pages arena(size, Pages::Use::arena);
    CHECK(ones_in(sparse) == 0);
    CHECK(ones_in(table) == 0);
    CHECK(ones_in(arena) == size);
    free_dirty_pages(5 * size);
    CHECK(ones_in(Pages(5 * size, Pages::Use::arena)) == 0);
  }
  CHECK(ones_in(Pages(size, Pages::Use::arena)) == 0);
}

TEST_CASE("A large mapping that no spare one can hold takes the place of as many spare bytes") {
  const SparePages::Allowance allowance(64 * kMiB);
  std::array freed{Pages(kMiB), Pages(4 * kMiB), Pages(4 * kMiB)};
  freed = {};
  REQUIRE(SparePages::all().held() > 9 * kMiB);
  const Pages table(6 * kMiB, Pages::Use::table);
  CHECK(SparePages::all().held() / kMiB == 1);
}

}  // namespace
}  // namespace sluice::detail
