#pragma once

#include "sluice/io/codec.hpp"

namespace sluice::detail {

struct FileDestination {
  std::string path;
  bool single_file = false;
  Codec codec = Codec::none;
};

/// The options of a sink that is not text. Each returns a changed copy.
template <class Self>
class FileSinkOptions {
 public:
  explicit FileSinkOptions(std::string path) : destination_{std::move(path)} {}

  /// Makes the path itself the file.
  [[nodiscard]] Self single_file() const { return with(&FileDestination::single_file, true); }
  [[nodiscard]] Self gzip() const { return with(&FileDestination::codec, Codec::gzip); }
  [[nodiscard]] Self zstd() const { return with(&FileDestination::codec, Codec::zstd); }

 protected:
  FileDestination destination_;

 private:
  template <class Value>
  Self with(Value FileDestination::* option, Value value) const {
    Self changed = static_cast<const Self&>(*this);
    changed.destination_.*option = value;
    return changed;
  }
};

}  // namespace sluice::detail
