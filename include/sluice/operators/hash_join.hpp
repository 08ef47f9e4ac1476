#pragma once

// Joins in one side's own stage, against a table of the whole other side.

#include "sluice/hash/join_table.hpp"
#include "sluice/operators/merge_join.hpp"

namespace sluice::detail {

/// Finds the first row that each key matches, or null.
inline void find_matches(const JoinState& join, const JoinTable& table, const TableKeys& keys,
                         std::array<const JoinTable::Row*, kBatchRows>& matches) {
  table.probe(keys, matches);
  for (std::size_t i = 0; join.spec.nullable_key && i < keys.size; ++i) {
    if (!join.spec.can_match(keys[i])) matches[i] = nullptr;
  }
}

/// The left rows probe a table of the right side, and keep their order.
class LeftProbe final : public Operator {
 public:
  LeftProbe(const JoinState& join, const JoinTable& table, const OperatorContext& context)
      : join_(join),
        table_(table),
        next_(context.next),
        keys_({join.spec.sides[kLeftSide].key}, /*by_part=*/false),
        decoder_(join.decoder ? join.decoder->start(context.worker, next_) : nullptr) {}

  void push(const Batch& batch) override {
    find_matches(join_, table_, keys_.encode(batch), matches_);
    const bool keeps_lone = join_.spec.keeps_unmatched(kLeftSide);
    const bool keeps_matched = join_.spec.kind != JoinKind::anti;
    for (std::size_t i = 0; i < batch.size; ++i) {
      const JoinTable::Row* match = matches_[i];
      if (match == nullptr && keeps_lone) add(batch, i, {});
      for (; keeps_matched && match != nullptr; match = decoder_ ? match->following() : nullptr)
        add(batch, i, match->value());
    }
    if (size_ != 0) send(batch);
  }

  void end_task() override {
    if (decoder_) decoder_->flush();
  }

 private:
  SLUICE_DETAIL_INLINE void add(const Batch& batch, std::size_t row, Bytes right) {
    rows_[size_] = batch.rows[row];
    if (batch.tags != nullptr) tags_[size_] = batch.tags[row];
    rights_[size_] = right;
    if (++size_ == kBatchRows) send(batch);
  }

  void send(const Batch& batch) {
    const Batch left{rows_.data(), batch.tags != nullptr ? tags_.data() : nullptr, std::exchange(size_, 0)};
    if (!decoder_) return next_.push(left);
    decoder_->pair(left, rights_.data());
  }

  const JoinState& join_;
  const JoinTable& table_;
  Operator& next_;
  TableKeyEncoder keys_;
  std::unique_ptr<JoinDecoder> decoder_;
  std::array<const JoinTable::Row*, kBatchRows> matches_{};
  std::array<const void*, kBatchRows> rows_{};
  std::array<Tag, kBatchRows> tags_;
  std::array<Bytes, kBatchRows> rights_;
  std::size_t size_ = 0;
};

/// The right rows of an inner join probe a table of the left side. The results come in the right's order, so
/// where theirs is observed each has its left row's position and then its right row's.
class RightProbe final : public Operator {
 public:
  RightProbe(const JoinState& join, const JoinTable& table, const OperatorContext& context)
      : join_(join),
        table_(table),
        decoder_(join.decoder->start(context.worker, context.next)),
        keys_({join.spec.sides[kRightSide].key}, /*by_part=*/false) {}

  void push(const Batch& batch) override {
    find_matches(join_, table_, keys_.encode(batch), matches_);
    std::size_t count = 0;
    for (std::size_t i = 0; i < batch.size; ++i) {
      if (matches_[i] == nullptr) continue;
      matches_[count] = matches_[i];
      positions_[count] = batch.tag(i).position;
      rows_[count++] = batch.rows[i];
    }
    if (count == 0) return;
    join_.values[kRightSide]->encode({rows_.data(), nullptr, count}, values_);
    for (std::size_t i = 0; i < count; ++i) {
      for (const JoinTable::Row* match = matches_[i]; match != nullptr; match = match->following())
        decoder_->add(
            join_.tagged[kLeftSide] ? start_tagged_row(match->value(), positions_[i]) : match->value(),
            values_[i]);
    }
  }

  void end_task() override { decoder_->flush(); }

 private:
  /// Returns the left's record.
  [[gnu::noinline]] Bytes start_tagged_row(Bytes left, Bytes right_position) {
    Tag tag;
    const Bytes record = take_tag(left, tag);
    position_.assign_padded(tag.position);
    position_.append_padded(right_position);
    decoder_->set_tag({tag.part, join_.order_observed ? position_.view() : kNoBytes});
    return record;
  }

  const JoinState& join_;
  const JoinTable& table_;
  std::unique_ptr<JoinDecoder> decoder_;
  TableKeyEncoder keys_;
  EncodedBatch values_;
  std::array<const JoinTable::Row*, kBatchRows> matches_{};
  std::array<const void*, kBatchRows> rows_{};
  std::array<Bytes, kBatchRows> positions_;
  Buffer position_;
};

}  // namespace sluice::detail
