#pragma once

#include <stop_token>

namespace sluice::detail {

// With optimisation, g++ 12 wrongly warns that std::stop_source's constructor reads an uninitialized object.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

/// A std::stop_source that keeps that warning out of users' builds.
struct StopSource : std::stop_source {
  StopSource() : std::stop_source() {}
};

#pragma GCC diagnostic pop

}  // namespace sluice::detail
