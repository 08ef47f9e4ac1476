#pragma once

#include <cstdio>
#include <string>

#include "sluice/base/bytes.hpp"

namespace sluice::detail {

/// The start of a kernel file, or nothing if there is none.
SLUICE_DETAIL_COLD inline std::string kernel_text(const std::string& path) {
  std::FILE* file = std::fopen(path.c_str(), "re");
  if (file == nullptr) return {};
  std::string content(4 * kKiB, '\0');
  content.resize(std::fread(content.data(), 1, content.size(), file));
  static_cast<void>(std::fclose(file));
  return content;
}

}  // namespace sluice::detail
