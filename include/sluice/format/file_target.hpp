#pragma once

#include "sluice/io/codec.hpp"

namespace sluice::detail {

struct FileTarget {
  std::string path;
  bool single_file = false;
  Codec codec = Codec::none;
};

/// The options of a sink that is not text. Each returns a changed copy.
template <class Self>
class FileSinkOptions {
 public:
  explicit FileSinkOptions(std::string path) : target_{std::move(path)} {}

  /// Makes the path itself the file.
  [[nodiscard]] Self single_file() const { return with(&FileTarget::single_file, true); }
  [[nodiscard]] Self gzip() const { return with(&FileTarget::codec, Codec::gzip); }
  [[nodiscard]] Self zstd() const { return with(&FileTarget::codec, Codec::zstd); }

 protected:
  FileTarget target_;

 private:
  template <class Value>
  Self with(Value FileTarget::* option, Value value) const {
    Self changed = static_cast<const Self&>(*this);
    changed.target_.*option = value;
    return changed;
  }
};

}  // namespace sluice::detail
