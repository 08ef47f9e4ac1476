#pragma once

// Including this file turns on the reading of xz. It needs -llzma.

#include <lzma.h>

#include "sluice/base/core.hpp"
#include "sluice/storage/codecs/stream_reader.hpp"

namespace sluice::detail {

class XzReader final : public StreamReader {
 public:
  /// The command's usual dictionary is 8 MiB, and the decoder needs a little more.
  XzReader(std::unique_ptr<ByteSource> source, std::string path, std::size_t max_window)
      : StreamReader("xz", std::move(source), std::move(path)) {
    if (lzma_stream_decoder(&stream_, max_window + kMiB, LZMA_CONCATENATED) != LZMA_OK)
      throw std::bad_alloc();
  }
  ~XzReader() override { lzma_end(&stream_); }

 private:
  bool step(Bytes& in, std::span<char>& out) override {
    const lzma_action action = in.empty() ? LZMA_FINISH : LZMA_RUN;
    const lzma_ret status = step_stream(stream_, in, out, [&] { return lzma_code(&stream_, action); });
    if (status == LZMA_MEM_ERROR) throw std::bad_alloc();
    if (status == LZMA_MEMLIMIT_ERROR) {
      fail({path(), ": its xz dictionary needs ", size_text(lzma_memusage(&stream_)),
            " on each thread; raise the memory budget, or compress it at a lower level"});
    }
    if (status != LZMA_OK && status != LZMA_STREAM_END && status != LZMA_BUF_ERROR)
      refuse("a check has failed");
    return status == LZMA_STREAM_END;
  }

  /// The budget has room for one large window on each core.
  CorePin pin_;
  lzma_stream stream_{};
};

inline const bool kXzRegistered = register_codec<XzReader, void>(Codec::xz);

}  // namespace sluice::detail
