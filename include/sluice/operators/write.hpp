#pragma once

// The operators that end a chain in files.

#include "sluice/logical/specs.hpp"
#include "sluice/operators/encoded_rows.hpp"
#include "sluice/operators/stage_source.hpp"
#include "sluice/record/key.hpp"
#include "sluice/runtime/task_queue.hpp"
#include "sluice/storage/partition_folder.hpp"

namespace sluice::detail {

/// What the workers of one sink share.
struct WriteState {
  Target* target = nullptr;
  /// Owns the target, unless that is a stream's.
  std::unique_ptr<Target> files{};
  /// Null for a flow of EncodedRows.
  EncoderPtr encoder{};
  /// Null without `partition`.
  std::shared_ptr<const PartitionSpec> parts{};
  /// The rows come in an order that the files must keep.
  bool ordered = false;
  /// What each open file holds.
  std::size_t writer_bytes = 0;
  /// How many bytes of rows to gather for each write.
  std::size_t write_bytes = kWriteBytes;
  /// For a sink whose workers all share one writer. They queue for it, and can be suspended meanwhile.
  std::unique_ptr<FileWriter> only_file{};
  TaskQueue writes{0, SIZE_MAX};
  /// The reader of a pipe has gone.
  std::atomic<bool> closed{false};
  /// Which numbered parts have a file. Other outputs have one flag for all.
  std::vector<char> opened{};
  std::mutex opened_mutex{};
};

/// Gathers rows into chunks large enough to write, each of one part.
class RowWriter : public Operator {
 public:
  void push(const Batch& batch) final {
    if (!state_.encoder) return take(batch.tag(0).part, batch.row<EncodedRows>(0), batch.size);
    state_.encoder->encode(batch, cells_);
    for (std::size_t first = 0, last = 0; first < batch.size; first = last) {
      const Bytes part = batch.tag(first).part;
      last = part.empty() ? batch.size : first + 1;
      while (last < batch.size && equal_padded(batch.tags[last].part, part)) ++last;
      take(part, cells_.span(first, last), last - first);
    }
  }
  std::size_t write_bytes() const final { return state_.write_bytes; }

 protected:
  RowWriter(WriteState& state, const OperatorContext& context)
      : state_(state), worker_(context.worker), memory_(context.store.memory) {}

  virtual void write(Bytes rows, std::size_t count) = 0;
  /// Called between the chunks of different parts.
  virtual void end_part() {}

  void flush() {
    if (pending_rows_ != 0) write(pending_.view(), std::exchange(pending_rows_, 0));
    pending_.reset(2 * kWriteBytes);
  }
  void count_written(std::size_t rows) {
    worker_.totals.rows_written += rows;
    worker_.totals.bytes_written += state_.target->take_bytes_written();
  }

  WriteState& state_;
  Worker& worker_;
  MemoryPool& memory_;
  Reservation reservation_;
  Buffer part_;

 private:
  void take(Bytes part, Bytes rows, std::size_t count) {
    if (!equal_padded(part, part_.view())) {
      flush();
      end_part();
      part_.assign_padded(part);
    }
    if (rows.size() >= state_.write_bytes / 2) {
      flush();
      return write(rows, count);
    }
    pending_.append(rows);
    pending_rows_ += count;
    if (pending_.size() >= state_.write_bytes) flush();
  }

  EncodedBatch cells_;
  Buffer pending_;
  std::size_t pending_rows_ = 0;
};

/// Writes files of its own in a directory, one at a time. Each is named by the task that began it.
class DirectoryWriter final : public RowWriter {
 public:
  DirectoryWriter(WriteState& state, const OperatorContext& context)
      : RowWriter(state, context), branch_(context.branch) {
    memory_.require(reservation_, state.writer_bytes, worker_.totals);
  }

  void end_task() override {
    constexpr std::uint64_t large_file = 256 * kMiB;
    flush();
    if (state_.ordered || file_bytes_ >= large_file) end_part();
  }
  void finish() override { end_part(); }

 private:
  void write(Bytes rows, std::size_t count) override {
    if (!file_) open();
    file_->write(rows, count);
    file_bytes_ += rows.size();
    count_written(count);
  }

  SLUICE_DETAIL_COLD void end_part() override {
    if (file_) std::exchange(file_, nullptr)->close();
    file_bytes_ = 0;
    count_written(0);
  }

  SLUICE_DETAIL_COLD void open() {
    OutputFileKey key{{}, branch_, worker_.task, {}};
    const PartitionSpec* parts = state_.parts.get();
    if (parts != nullptr && parts->count != 0) {
      const char* at = part_.data();
      key.number = KeyReader(at).take<std::uint32_t>();
    } else if (parts != nullptr) {
      const auto values = parts->key->texts(part_.view());
      for (std::size_t i = 0; i < values.size(); ++i) {
        key.folder += text({i == 0 ? "" : "/", partition_folder(parts->levels[i].name, values[i])});
      }
    }
    file_ = state_.target->open(key);
    const std::lock_guard lock(state_.opened_mutex);
    state_.opened[key.number.value_or(0)] = 1;
  }

  std::uint64_t branch_;
  std::unique_ptr<FileWriter> file_;
  std::uint64_t file_bytes_ = 0;
};

/// Writes to the one file that all workers share. Ordered rows wait, within the allowance, for their task's
/// turn.
class SharedFileWriter final : public RowWriter {
 public:
  SharedFileWriter(WriteState& state, const OperatorContext& context)
      : RowWriter(state, context), in_turn_(state.ordered || state.parts) {}

  void end_task() override {
    flush();
    write_waiting();
  }
  bool satisfied(std::size_t /*task*/) const override {
    return state_.closed.load(std::memory_order_relaxed);
  }

 private:
  struct Chunk {
    std::size_t bytes;
    std::size_t rows;
  };

  void write(Bytes rows, std::size_t count) override {
    if (in_turn_ && !worker_.has_turn() && may_hold(waiting_.size() + rows.size())) {
      waiting_.append(rows);
      chunks_.push_back({rows.size(), count});
      return;
    }
    if (in_turn_) worker_.wait_for_turn();
    write_waiting();
    write_now(rows, count);
  }

  bool may_hold(std::size_t bytes) {
    // A buffer that grows holds its old bytes and its new room for a moment.
    return bytes <= std::min(worker_.allowance / 3, 256 * kMiB) &&
           memory_.grow(reservation_, 3 * bytes, worker_.totals);
  }

  void write_waiting() {
    if (chunks_.empty()) return;
    worker_.wait_for_turn();
    const char* at = waiting_.data();
    for (const Chunk& chunk : chunks_)
      write_now({std::exchange(at, at + chunk.bytes), chunk.bytes}, chunk.rows);
    chunks_.clear();
    waiting_.clear();
  }

  void write_now(Bytes rows, std::size_t count) {
    const std::size_t ticket = *state_.writes.claim();
    state_.writes.wait_until_earliest(ticket, worker_.run.stop);
    worker_.run.stop.check();
    // Any other exception stops the run, which ends the waits for this ticket.
    try {
      if (!state_.closed) write_to_only_file(rows, count);
    } catch (const OutputClosed&) {
      state_.closed = true;
    }
    state_.writes.complete(ticket);
  }

  void write_to_only_file(Bytes rows, std::size_t count) {
    if (!state_.only_file) state_.only_file = state_.target->open({});
    state_.only_file->write(rows, count);
    count_written(count);
  }

  bool in_turn_;
  Buffer waiting_;
  std::vector<Chunk> chunks_;
};

}  // namespace sluice::detail
