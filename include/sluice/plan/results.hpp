#pragma once

// The ways of running a pipeline that give its rows to the caller.

#include "sluice/plan/steps.hpp"

namespace sluice::detail {

std::int64_t count_rows(Where where, const NodePtr& input, const Config& config);

/// Copies of the rows of one task.
class RowChunk : public Interface {
 public:
  virtual void append(const Batch& batch) = 0;
};
using RowChunks = std::vector<std::unique_ptr<RowChunk>>;

struct CollectSpec {
  std::unique_ptr<RowChunk> (*new_chunk)();
  RecordCodec codec;
  /// Fails unless there is exactly one row.
  bool only_one = false;
};
/// The chunks come in the order of the output.
RowChunks collect_rows(const Label& label, const NodePtr& input, const CollectSpec& spec,
                       const Config& config);

/// A run on a thread of its own, which goes only a little ahead of its reader. Destroying it stops the run.
class RowFeed : public Interface {
 public:
  /// Swaps the next encoded rows into `rows`, and returns their number; 0 at the end. Throws what the run
  /// threw.
  virtual std::size_t next(Buffer& rows) = 0;
};
std::unique_ptr<RowFeed> feed_rows(Where where, const NodePtr& input, EncoderPtr encoder, Config config);

}  // namespace sluice::detail
