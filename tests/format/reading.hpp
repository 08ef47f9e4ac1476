#pragma once

// The records that the tests of the text readers share, and how they read a file in memory.

#include "sluice/format/json/jsonl.hpp"
#include "support/catch.hpp"
#include "support/memory_scan.hpp"

namespace sluice::test::reading {

using Strings = std::vector<std::string>;

struct Item {
  std::int64_t id = 0;
  std::string item_name;
  std::optional<double> price;
  SLUICE_RECORD(id, item_name, price)
};

struct Note {
  int id = 0;
  std::string note;
  SLUICE_RECORD(id, note)
};

struct Three {
  std::optional<std::string> a, b, c;
  SLUICE_RECORD(a, b, c)
};

template <class Description>
auto rows_of(const Description& source, MemoryScan& scan) {
  std::vector<typename Description::Record> rows;
  scan.read(source, [&](const auto& row) { rows.push_back(row); });
  return rows;
}

/// The rows as JSON, or the error's message.
template <class Description>
std::string shown(const Description& source, MemoryScan& scan) {
  detail::Buffer out;
  try {
    for (const auto& row : rows_of(source, scan)) detail::JsonWriter(out).write_row(row);
  } catch (const Error& error) {
    return error.what();
  }
  return std::string(out.view());
}

/// Also requires the same result at tiny split and read sizes.
template <class Description>
std::string shown(const Description& source, const std::string& content) {
  MemoryScan scan(content);
  std::string whole = shown(source, scan);
  for (const std::size_t size : {1, 2, 3, 7, 64}) {
    scan.config.internals.split_bytes = size + content.size() / 200;
    scan.config.internals.read_bytes = 1 + size % 5 + content.size() / 200;
    CAPTURE(content, size);
    REQUIRE(shown(source, scan) == whole);
  }
  return whole;
}

inline void check_mentions(const std::string& message, std::initializer_list<const char*> parts) {
  for (const char* part : parts) {
    CAPTURE(message, part);
    CHECK(message.find(part) != std::string::npos);
  }
}

}  // namespace sluice::test::reading
