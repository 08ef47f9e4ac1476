#pragma once

// When an aggregate is made inside a `co_await` or `co_yield` expression, g++ 12 builds each member apart,
// copies its bits into the aggregate, and later destroys both.

#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ <= 12
#define SLUICE_DETAIL_DESTROYS_AWAITED_TWICE 1
#else
#define SLUICE_DETAIL_DESTROYS_AWAITED_TWICE 0
#endif

namespace sluice::detail {

/// A member that tells whether this has happened to its aggregate.
class BitCopyWitness {
 public:
  BitCopyWitness() = default;
  BitCopyWitness(const BitCopyWitness& /*other*/) noexcept {}
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it copies nothing.
  BitCopyWitness& operator=(const BitCopyWitness& /*other*/) noexcept { return *this; }

  bool saw_copy() const { return built_at_ != this; }

 private:
  const BitCopyWitness* built_at_ = this;
};

}  // namespace sluice::detail
