#pragma once

#include <memory>
#include <type_traits>

#include "sluice/base/macros.hpp"

namespace sluice::detail {

/// The base of a class that is used through a pointer and never copied.
class Interface {
 public:
  Interface() = default;
  Interface(const Interface&) = delete;
  Interface& operator=(const Interface&) = delete;
  virtual ~Interface() = default;
};

/// Takes over an object made by `new`. It compiles once for each base, where make_shared does for each type.
template <class Base>
[[gnu::noinline]] SLUICE_DETAIL_COLD std::shared_ptr<const Base> share(
    const std::type_identity_t<Base>* object) {
  return std::shared_ptr<const Base>(object);
}

}  // namespace sluice::detail
