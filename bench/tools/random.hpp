#pragma once
// Seeded random numbers that are the same with every compiler, which <random>'s distributions are not.

#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

namespace bench {

/// SplitMix64.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() {
    std::uint64_t z = state_ += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }

  /// Uniform in [0, bound), for a bound of at most 2^32.
  std::uint64_t below(std::uint64_t bound) { return ((next() >> 32) * bound) >> 32; }
  std::uint64_t between(std::uint64_t low, std::uint64_t high) { return low + below(high - low + 1); }

  /// The numbers 1 to `count` in random order.
  std::vector<std::uint32_t> shuffled(std::uint64_t count) {
    std::vector<std::uint32_t> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 1U);
    for (std::uint64_t n = count; n > 1; --n) std::swap(numbers[n - 1], numbers[below(n)]);
    return numbers;
  }

 private:
  std::uint64_t state_;
};

/// Ranks in [0, count), where rank r has weight 1 / (r + 1). Drawn in constant time by Walker's alias method.
class Zipf {
 public:
  explicit Zipf(std::uint64_t count) : slots_(count) {
    double total = 0;
    for (std::uint64_t rank = 0; rank < count; ++rank) total += 1 / static_cast<double>(rank + 1);
    // Weights fall with rank, so the heavy ranks are a prefix. Each light rank fills its slot from the
    // lightest heavy one, which may become light in turn.
    std::vector<double> weight(count);
    std::uint32_t heavy = 0;
    for (std::uint32_t rank = 0; rank < count; ++rank) {
      weight[rank] = static_cast<double>(count) / total / (rank + 1.0);
      slots_[rank] = {1, rank};
      if (weight[rank] >= 1) heavy = rank;
    }
    const auto fill = [&](std::uint32_t light, std::uint32_t donor) {
      slots_[light] = {static_cast<float>(weight[light]), donor};
      weight[donor] -= 1 - weight[light];
    };
    for (std::uint32_t light = heavy + 1; light < count; ++light) {
      fill(light, heavy);
      for (; heavy > 0 && weight[heavy] < 1; --heavy) fill(heavy, heavy - 1);
    }
  }

  std::uint64_t operator()(Random& random) const {
    const std::uint64_t rank = random.below(slots_.size());
    const float coin = static_cast<float>(random.below(1 << 24)) / (1 << 24);
    return coin < slots_[rank].keep ? rank : slots_[rank].alias;
  }

 private:
  struct Slot {
    float keep;
    std::uint32_t alias;
  };
  std::vector<Slot> slots_;
};

}  // namespace bench
