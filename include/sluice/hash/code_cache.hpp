#pragma once

#include <vector>

#include "sluice/runtime/batch.hpp"

namespace sluice::detail {

/// Remembers the state that each code of the latest dictionary was found to have.
class CodeCache {
 public:
  /// Sets the state of every row and returns true, unless some code is unknown.
  SLUICE_DETAIL_HOT bool find(const Batch& batch, void** states) const {
    if (states_.empty() || batch.key_codes.dictionary != dictionary_) return false;
    void* const* const known = states_.data();
    const std::uint16_t* const codes = batch.key_codes.codes;
    for (std::size_t i = 0, count = batch.size; i < count; ++i) {
      if ((states[i] = known[codes[i]]) == nullptr) return false;
    }
    return true;
  }

  void remember(const Batch& batch, void* const* states) {
    if (std::exchange(dictionary_, batch.key_codes.dictionary) != batch.key_codes.dictionary) forget();
    states_.resize(KeyCodes::kLimit);
    for (std::size_t i = 0; i < batch.size; ++i) states_[batch.key_codes.codes[i]] = states[i];
  }

  /// For when the states move.
  void forget() { states_.clear(); }

 private:
  std::uint64_t dictionary_ = 0;
  std::vector<void*> states_;
};

}  // namespace sluice::detail
