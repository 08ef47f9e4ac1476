#pragma once

#include <cstdint>

#include "sluice/base/bytes.hpp"
#include "sluice/base/interface.hpp"

namespace sluice::detail {

/// A row inside a shuffle. Entries order by the bytes of their keys, and no key is a prefix of another.
/// A key starts with the row's part, then its group; what follows orders the rows of the group.
struct Entry {
  Bytes key;
  Bytes value;
  std::uint32_t part_size = 0;
  /// Includes the part.
  std::uint32_t group_size = 0;

  Bytes part() const { return {key.data(), part_size}; }
  Bytes group() const { return {key.data(), group_size}; }
  Bytes after_group() const { return {key.data() + group_size, key.size() - group_size}; }
};

/// The byte that follows the group in the keys of a group step, and says what the entry is.
enum class Section : std::uint8_t {
  /// The rest of the key is a row's position. The least of them is where the group stands.
  first_position,
  rows,
  /// A value for the first count_distinct. Those of later ones have the numbers after it.
  distinct_values,
};

/// The entries of one group, in order.
class GroupCursor : public Interface {
 public:
  /// Null at the end, and from then on. An entry is padded, and valid until the next call.
  virtual const Entry* next() = 0;
};

}  // namespace sluice::detail
