#pragma once

// Including this file turns zstd on. It needs -lzstd.

#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>

#include "sluice/base/core.hpp"
#include "sluice/base/message.hpp"
#include "sluice/base/pages.hpp"
#include "sluice/storage/codec_registry.hpp"

namespace sluice::detail {

class ZstdReader final : public ByteSource {
 public:
  ZstdReader(std::unique_ptr<ByteSource> source, std::string path, std::size_t max_window)
      : source_(std::move(source)),
        path_(std::move(path)),
        window_log_(std::clamp(static_cast<int>(std::bit_width(max_window)) - 1, 10, 31)) {
    if (context_ == nullptr) throw std::bad_alloc();
    ZSTD_DCtx_setParameter(context_, ZSTD_d_windowLogMax, window_log_);
  }
  ~ZstdReader() override { ZSTD_freeDCtx(context_); }

  std::size_t read(char* to, std::size_t size) override {
    ZSTD_outBuffer out{to, size, 0};
    while (size != 0 && out.pos == 0) {
      if (in_.pos == in_.size && !ended_) {
        in_ = {input_.data(), source_->read(input_.data(), input_.size()), 0};
        ended_ = in_.size == 0;
      }
      if (ended_ && between_frames_) break;
      const std::size_t result = ZSTD_decompressStream(context_, &out, &in_);
      if (ZSTD_isError(result) != 0) refuse(result);
      between_frames_ = result == 0;
      if (ended_ && !between_frames_ && out.pos == 0) fail({path_, ": the zstd data is cut short"});
    }
    return out.pos;
  }

 private:
  [[noreturn]] void refuse(std::size_t result) const {
    if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge) {
      fail({path_, ": its zstd window is over the limit of ", size_text(std::uint64_t{1} << window_log_),
            "; compress it without --long or --ultra"});
    }
    fail({path_, ": not zstd data, or damaged: ", ZSTD_getErrorName(result)});
  }

  /// The budget has room for one large window on each core.
  CorePin pin_;
  std::unique_ptr<ByteSource> source_;
  std::string path_;
  int window_log_;
  Pages input_{kCodecBuffer};
  ZSTD_DCtx* context_ = ZSTD_createDCtx();
  ZSTD_inBuffer in_{};
  bool between_frames_ = false;
  bool ended_ = false;
};

class ZstdWriter final : public ByteSink {
 public:
  /// The window, the tables and the buffers, with the parameters below.
  static constexpr std::size_t kBytes = 1100 * kKiB + kCodecBuffer;

  explicit ZstdWriter(std::unique_ptr<ByteSink> sink) : sink_(std::move(sink)) {
    if (context_ == nullptr) throw std::bad_alloc();
    // Each thread may have a writer, so this keeps one to about a mebibyte.
    ZSTD_CCtx_setParameter(context_, ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(context_, ZSTD_c_windowLog, 18);
    ZSTD_CCtx_setParameter(context_, ZSTD_c_checksumFlag, 1);
  }
  ~ZstdWriter() override { ZSTD_freeCCtx(context_); }

  void write(Bytes bytes) override {
    ZSTD_inBuffer in{bytes.data(), bytes.size(), 0};
    while (in.pos < in.size) pump(in, ZSTD_e_continue);
  }
  void close() override {
    ZSTD_inBuffer nothing{};
    while (pump(nothing, ZSTD_e_end) != 0) {
    }
    sink_->close();
  }

 private:
  /// Returns how much output zstd still holds.
  std::size_t pump(ZSTD_inBuffer& in, ZSTD_EndDirective directive) {
    ZSTD_outBuffer out{output_.data(), output_.size(), 0};
    const std::size_t result = ZSTD_compressStream2(context_, &out, &in, directive);
    if (ZSTD_isError(result) != 0) fail({"zstd compression failed: ", ZSTD_getErrorName(result)});
    if (out.pos != 0) sink_->write({output_.data(), out.pos});
    return result;
  }

  std::unique_ptr<ByteSink> sink_;
  Pages output_{kCodecBuffer};
  ZSTD_CCtx* context_ = ZSTD_createCCtx();
};

inline const bool kZstdRegistered = register_codec<ZstdReader, ZstdWriter>(Codec::zstd);

}  // namespace sluice::detail
