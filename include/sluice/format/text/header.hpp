#pragma once

// Matches the names of columns to the fields of a record.

#include "sluice/format/text/cells.hpp"
#include "sluice/format/text/spec.hpp"

namespace sluice::detail {

/// Ignores case, and takes a space or a hyphen for an underscore.
inline bool is_loosely_named(Bytes column, Bytes field) {
  const auto fold = [](char c) {
    return c == ' ' || c == '-' ? '_' : c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
  };
  return std::ranges::equal(column, field, {}, fold, fold);
}

/// Which column names each field.
struct NameMatch {
  static constexpr std::uint32_t kMissing = UINT32_MAX;

  std::vector<std::uint32_t> columns;
  std::size_t found = 0;
  /// A field that two columns name equally well.
  const FieldInfo* repeated = nullptr;

  bool is_complete() const { return found == columns.size(); }
};

SLUICE_DETAIL_COLD inline NameMatch match_names(const std::vector<std::string>& names, const Schema& schema) {
  NameMatch match;
  const auto is_a_field = [&](const std::string& name) {
    return std::ranges::any_of(schema.fields, [&](const FieldInfo& field) { return field.name == name; });
  };
  for (const FieldInfo& field : schema.fields) {
    std::uint32_t best = NameMatch::kMissing;
    bool tied = false;
    for (std::uint32_t column = 0; column < names.size() && !field.name.empty(); ++column) {
      const std::string& name = names[column];
      // The exact spelling wins, so that fields `x` and `X` each get their own column.
      if (!is_loosely_named(name, field.name) || (name != field.name && is_a_field(name))) continue;
      const bool best_is_exact = best != NameMatch::kMissing && names[best] == field.name;
      if (best_is_exact && name != field.name) continue;
      tied = best != NameMatch::kMissing && best_is_exact == (name == field.name);
      best = column;
    }
    if (tied) match.repeated = &field;
    match.columns.push_back(best);
    match.found += best != NameMatch::kMissing ? 1 : 0;
  }
  return match;
}

/// As in `has no column "b"; it has "a", "c"`.
SLUICE_DETAIL_COLD inline std::string missing_columns_text(const NameMatch& match,
                                                           const std::vector<std::string>& names,
                                                           const Schema& schema) {
  constexpr std::size_t most_listed = 60;
  std::string missing;
  for (std::size_t i = 0; i < schema.fields.size(); ++i) {
    if (match.columns[i] != NameMatch::kMissing) continue;
    missing += text({missing.empty() ? "" : " or ", excerpt(schema.fields[i].name)});
  }
  std::string found;
  for (std::size_t i = 0; i < std::min(names.size(), most_listed); ++i)
    found += text({i == 0 ? "" : ", ", excerpt(names[i])});
  return text({"has no column ", missing, "; it has ", found, names.size() > most_listed ? " and more" : ""});
}

}  // namespace sluice::detail
