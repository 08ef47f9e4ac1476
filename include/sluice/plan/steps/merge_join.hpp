#pragma once

// Joins of two sides that were shuffled by their keys.

#include "sluice/plan/inlet.hpp"
#include "sluice/plan/merge_root.hpp"
#include "sluice/record/key.hpp"
#include "sluice/shuffle/group_reader.hpp"
#include "sluice/shuffle/row_spool.hpp"

namespace sluice::detail {

/// What the operators of one join share in a run.
struct JoinPlan {
  bool keeps_lone_left() const {
    return spec.kind == JoinKind::left || spec.kind == JoinKind::full || spec.kind == JoinKind::asof;
  }
  bool keeps_lone_right() const { return spec.kind == JoinKind::right || spec.kind == JoinKind::full; }
  bool only_filters() const { return spec.kind == JoinKind::semi || spec.kind == JoinKind::anti; }
  bool can_match(Bytes key) const { return !spec.nullable_key || key.back() == 0; }

  JoinSpec spec;
  /// The shuffled values of that side start with their tags.
  bool left_tags = false;
  bool right_tags = false;
};

class MergeJoin final : public Reducer {
 public:
  SLUICE_DETAIL_COLD MergeJoin(const JoinPlan& join, RunStore& store, Worker& worker, Operator& next)
      : join_(join),
        decoder_(join.only_filters() ? join.spec.left_decoder->start(worker, next)
                                     : join.spec.decoder->start(worker, next)),
        matches_(store, worker, worker.allowance) {}

  void reduce(std::span<Merger> inputs) override {
    Merger& left = inputs[0];
    Merger& right = inputs[1];
    while (!left.done()) {
      key_.assign_padded(left.top().group());
      while (!right.done() && key_before(right.top().group(), key_.view())) drop_right(right);
      if (join_.only_filters()) {
        filter_group(left, has_match(right));
      } else if (join_.spec.kind == JoinKind::asof) {
        pair_by_time(left, right);
      } else {
        pair_group(left, right);
      }
    }
    while (join_.keeps_lone_right() && !right.done()) drop_right(right);
    decoder_->flush();
  }

 private:
  SLUICE_DETAIL_INLINE bool in_group(const Merger& side) const {
    return !side.done() && equal_padded(side.top().group(), key_.view());
  }
  SLUICE_DETAIL_INLINE bool has_match(const Merger& right) const {
    return join_.can_match(key_.view()) && in_group(right);
  }

  /// The stored record of a side's entry, whose tag goes to the rows that are made next.
  SLUICE_DETAIL_INLINE Bytes start_row(const Entry& entry, bool is_right) {
    return (is_right ? join_.right_tags : join_.left_tags) ? start_tagged_row(entry, is_right) : entry.value;
  }

  [[gnu::noinline]] Bytes start_tagged_row(const Entry& entry, bool is_right) {
    Tag tag;
    const Bytes record = take_tag(entry.value, tag);
    // Right rows that match nothing have no part, and come after all the others.
    if (is_right) tag.part = kNoBytes;
    if (join_.right_tags) {
      position_.clear();
      position_.put(is_right);
      position_.append_padded(tag.position);
      tag.position = position_.view();
    }
    decoder_->set_tag(tag);
    return record;
  }

  void drop_right(Merger& right) {
    if (join_.keeps_lone_right()) decoder_->add({}, start_row(right.top(), true));
    right.pop();
  }

  void filter_group(Merger& left, bool matched) {
    for (const bool wanted = matched == (join_.spec.kind == JoinKind::semi); in_group(left); left.pop()) {
      if (wanted) decoder_->add(kNoBytes, start_row(left.top(), false));
    }
  }

  void pair_group(Merger& left, Merger& right) {
    const bool matched = has_match(right);
    matches_.clear();
    for (Tag ignored; matched && in_group(right); right.pop()) {
      matches_.add(join_.right_tags ? take_tag(right.top().value, ignored) : right.top().value);
    }
    for (; in_group(left); left.pop()) {
      if (!matched && !join_.keeps_lone_left()) continue;
      const Bytes record = start_row(left.top(), false);
      if (!matched) decoder_->add(record, {});
      matches_.rewind();
      while (const Entry* match = matches_.next()) decoder_->add(record, match->value);
    }
  }

  /// Both sides come in the order of their times, with nulls last.
  void pair_by_time(Merger& left, Merger& right) {
    const Tolerance* tolerance = join_.spec.tolerance.get();
    for (bool found = false; in_group(left); left.pop()) {
      const Bytes time = left.top().after_group();
      const bool has_time = !join_.spec.nullable_time || time[0] != kKeyNull;
      for (; has_time && has_match(right) && right.top().after_group().substr(0, time.size()) <= time;
           right.pop()) {
        latest_time_.assign_padded(right.top().after_group());
        latest_.assign_padded(right.top().value);
        found = true;
      }
      const bool near =
          found && has_time && (tolerance == nullptr || tolerance->allows(time, latest_time_.view()));
      decoder_->add(start_row(left.top(), false), near ? latest_.view() : Bytes());
    }
  }

  const JoinPlan& join_;
  std::unique_ptr<Decoder> decoder_;
  RowSpool matches_;
  Buffer key_;
  Buffer position_;
  Buffer latest_time_;
  Buffer latest_;
};

}  // namespace sluice::detail
