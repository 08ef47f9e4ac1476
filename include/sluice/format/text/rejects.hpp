#pragma once

#include <atomic>

#include "sluice/format/csv/cell_writer.hpp"

namespace sluice::detail {

/// The file of a source's bad rows. Tasks write to it in turn, so it is in the order of the input.
class RejectFile {
 public:
  RejectFile(const ReadOptions& options, Storage& storage)
      : options_(options), output_(storage.add_output({options.rejects, true, {}, {}})) {
    require_codec(codec_for_file(options.rejects));
  }

  std::uint64_t room() const { return options_.max_rejects - count_; }
  /// Call only in the task's turn.
  SLUICE_DETAIL_COLD void write(Bytes rows, std::uint64_t count) {
    file().write(rows);
    count_ += count;
  }
  void close() {
    if (file_ || !output_.is_continuation()) file().close();
  }

 private:
  SLUICE_DETAIL_COLD ByteSink& file() {
    if (!file_) {
      file_ = compress(codec_of_path(options_.rejects), output_.create({}));
      if (!output_.is_continuation()) file_->write("file,line,reason,text\n");
    }
    return *file_;
  }

  const ReadOptions& options_;
  Output& output_;
  std::unique_ptr<ByteSink> file_;
  std::atomic<std::uint64_t> count_ = 0;
};

/// What one task does with its bad rows: fail the job, or hold them until its turn to write.
class BadRows {
 public:
  /// `file` is null when the source has no rejects. `unit` is what a place in the input is counted in.
  BadRows(const ReadOptions& options, RejectFile* file, Worker& worker, const char* unit = "line")
      : options_(options), file_(file), worker_(worker), unit_(unit) {}

  /// `column` is empty, or as in `column 2 (id)`.
  SLUICE_DETAIL_COLD void add(const std::string& path, std::uint64_t line, Bytes column, Bytes reason,
                              Bytes row) {
    std::string message = text({path, ", ", unit_, " ", line, column.empty() ? "" : ", ", column, ": ",
                                reason, "; the row is ", excerpt(row, 200)});
    if (file_ == nullptr) fail_in_turn(message);
    const CellWriter writer({});
    writer.write_text(path, rows_);
    writer.write_text(text({line}), rows_);
    writer.write_text(text({column, column.empty() ? "" : ": ", reason}), rows_);
    writer.write_text(row, rows_);
    rows_.end()[-1] = '\n';
    messages_.push_back(std::move(message));
    if (rows_.size() > kBatchBytes || messages_.size() > file_->room()) flush();
  }

  /// Calls `read()`, and then writes the bad rows that it found.
  template <class Read>
  void keep_during(Read read) {
    try {
      read();
    } catch (const Error&) {
      throw;
    } catch (...) {
      // The job may go on to succeed, as it does when a `limit` has had enough.
      flush();
      throw;
    }
    flush();
  }

 private:
  SLUICE_DETAIL_COLD void flush() {
    if (messages_.empty()) return;
    const std::vector<std::string> messages = std::exchange(messages_, {});
    worker_.wait_for_turn();
    if (const std::uint64_t room = file_->room(); messages.size() > room) {
      fail({messages[room], ". That is more than the ", options_.max_rejects,
            " bad rows that .rejects allows"});
    }
    file_->write(rows_.view(), messages.size());
    worker_.totals.rows_rejected += messages.size();
    rows_.reset(4 * kBatchBytes);
  }

  /// Waits for the earlier tasks, so that the error that the user sees is the input's first.
  [[noreturn]] SLUICE_DETAIL_COLD void fail_in_turn(const std::string& message) {
    worker_.wait_for_turn();
    worker_.end_if_unneeded();
    throw Error(message);
  }

  const ReadOptions& options_;
  RejectFile* file_;
  Worker& worker_;
  const char* unit_;
  Buffer rows_;
  std::vector<std::string> messages_;
};

}  // namespace sluice::detail
