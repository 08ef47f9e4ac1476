#pragma once

// Encoders that shuffles build from other encoders and from tags.

#include "sluice/logical/kernel.hpp"
#include "sluice/record/archive.hpp"

namespace sluice::detail {

/// Encodes each row with several encoders, into one cell.
class EncoderChain {
 public:
  explicit EncoderChain(const std::vector<EncoderPtr>& encoders) {
    for (const EncoderPtr& encoder : encoders) {
      if (encoder) encoders_.push_back(encoder.get());
    }
    cells_.resize(encoders_.size() > 1 ? encoders_.size() + 1 : 1);
  }

  bool empty() const { return encoders_.empty(); }

  [[gnu::noinline]] const EncodedBatch& encode(const Batch& batch) {
    for (std::size_t i = 0; i < encoders_.size(); ++i) encoders_[i]->encode(batch, cells_[i]);
    EncodedBatch& whole = cells_.back();
    if (encoders_.size() == 1) return whole;
    whole.clear();
    for (std::size_t row = 0; row < batch.size; ++row) {
      for (std::size_t i = 0; i < encoders_.size(); ++i) whole.buffer().append_padded(cells_[i][row]);
      whole.end_row();
    }
    return whole;
  }

 private:
  std::vector<const Encoder*> encoders_;
  std::vector<EncodedBatch> cells_;
};

/// Encodes the keys of rows for a hash table.
class TableKeyEncoder {
 public:
  /// With `by_part`, a key is the row's part, then its key, then the size of the part as four bytes.
  TableKeyEncoder(const std::vector<EncoderPtr>& key, bool by_part)
      : chain_(key),
        codec_(key.size() == 1 && !by_part ? dynamic_cast<const KeyCodec*>(key[0].get()) : nullptr),
        by_part_(by_part) {}

  /// They last until the next call.
  [[gnu::noinline]] const TableKeys& encode(const Batch& batch) {
    keys_.size = batch.size;
    if (codec_ != nullptr && codec_->pack(batch, keys_.packed.data())) return keys_;
    const EncodedBatch& bytes = chain_.encode(batch);
    keys_.assign(by_part_ ? with_parts(batch, bytes) : bytes);
    return keys_;
  }

 private:
  const EncodedBatch& with_parts(const Batch& batch, const EncodedBatch& keys) {
    parted_.clear();
    for (std::size_t i = 0; i < batch.size; ++i) {
      parted_.buffer().append_padded(batch.tags[i].part);
      parted_.buffer().append_padded(keys[i]);
      parted_.buffer().put(static_cast<std::uint32_t>(batch.tags[i].part.size()));
      parted_.end_row();
    }
    return parted_;
  }

  EncoderChain chain_;
  const KeyCodec* codec_;
  bool by_part_;
  EncodedBatch parted_;
  TableKeys keys_;
};

/// Stores each row's tag, for a shuffle that must bring it along without sorting by it.
class TagEncoder final : public Encoder {
 public:
  void encode(const Batch& batch, EncodedBatch& out) const override {
    out.clear();
    Buffer& bytes = out.buffer();
    for (std::size_t i = 0; i < batch.size; ++i) {
      for (const Bytes field : {batch.tag(i).part, batch.tag(i).position})
        bytes.advance_to(copy_padded(put_varint(bytes.room(kMaxVarint + field.size()), field.size()), field));
      out.end_row();
    }
  }
};

inline EncoderPtr tag_encoder() { return share<Encoder>(new TagEncoder); }

/// Splits a value that a TagEncoder began.
SLUICE_DETAIL_INLINE Bytes take_tag(Bytes value, Tag& tag) {
  Loader loader(value);
  tag.part = loader.sized_bytes();
  tag.position = loader.sized_bytes();
  return loader.rest();
}

}  // namespace sluice::detail
