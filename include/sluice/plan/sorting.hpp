#pragma once

// Reads a shuffle back in the order of its keys: the second half of a sort, and of anything that stores rows.

#include "sluice/plan/encoded_rows.hpp"
#include "sluice/plan/inlet.hpp"
#include "sluice/plan/merge_root.hpp"

namespace sluice::detail {

class DecodingReducer final : public Reducer {
 public:
  explicit DecodingReducer(std::unique_ptr<Decoder> decoder) : decoder_(std::move(decoder)) {}

  void reduce(std::span<Merger> inputs) override {
    for (Merger& merger = inputs[0]; !merger.done(); merger.pop()) {
      const Entry& entry = merger.top();
      if (entry.part_size != 0 && !equal_padded(entry.part(), part_.view())) {
        part_.assign_padded(entry.part());
        decoder_->set_tag({entry.part(), kNoBytes});
      }
      decoder_->add({entry.key.data() + entry.part_size, entry.key.size() - entry.part_size}, entry.value);
    }
    decoder_->flush();
  }

 private:
  std::unique_ptr<Decoder> decoder_;
  Buffer part_;
};

/// For entries whose values are finished output.
class CopyingReducer final : public Reducer {
 public:
  explicit CopyingReducer(Operator& next) : next_(next) {}

  void reduce(std::span<Merger> inputs) override {
    for (Merger& merger = inputs[0]; !merger.done();) {
      part_.assign_padded(merger.top().part());
      const Bytes part = part_.view();
      std::size_t count = 0;
      bytes_.reset(2 * kWriteBytes);
      do {
        bytes_.append_padded(merger.top().value);
        ++count;
        merger.pop();
      } while (bytes_.size() < kWriteBytes && !merger.done() &&
               (part.empty() || equal_padded(merger.top().part(), part)));
      push_encoded(next_, bytes_.view(), count, part);
    }
  }

 private:
  Operator& next_;
  Buffer part_;
  Buffer bytes_;
};

/// Without a decoder, the result is a flow of EncodedRows.
SLUICE_DETAIL_COLD inline Flow read_sorted(Planner& planner, Label label, ShufflePtr shuffle,
                                           const KernelPtr<Decoder>& decoder, KeyCodecPtr key = nullptr) {
  const auto make = [decoder](Worker& worker, Operator& next) {
    return std::unique_ptr<Reducer>(
        decoder ? static_cast<Reducer*>(new DecodingReducer(decoder->start(worker, next)))
                : new CopyingReducer(next));
  };
  Flow flow = start_merge(planner, std::move(label), {{std::move(shuffle)}, make, std::move(key)});
  flow.by_part = true;
  return flow;
}

/// Brings a node's rows into one lane, part by part, and in order if they are ordered.
SLUICE_DETAIL_COLD inline Flow gather(Planner& planner, const Flow& flow, const Shape& shape,
                                      const Label& label, const RecordCodec& codec) {
  const InletSpec inlet{
      .value = codec.encoder, .part_in_key = shape.parts != nullptr, .in_order = shape.ordered};
  return read_sorted(planner, {shape.parts ? "gather each part" : "gather in order", label.where},
                     shuffle_rows(planner, flow, label, inlet), codec.decoder);
}

}  // namespace sluice::detail
