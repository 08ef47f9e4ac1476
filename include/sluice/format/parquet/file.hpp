#pragma once

#include <deque>
#include <span>

#include "sluice/format/parquet/footer.hpp"
#include "sluice/format/parquet/page_memory.hpp"

namespace sluice::detail {

/// Calls `read()`, and gives the errors of the format the file's name.
template <class Read>
auto reading_parquet(const InputFile& file, Read read) {
  try {
    return read();
  } catch (const BadParquet& bad) {
    fail({"cannot read ", file.path, " as Parquet: ", bad.what()});
  }
}

/// A Parquet file that one task has open.
class ParquetFile {
 public:
  /// Reads the footer unless it is given. A task passes its `inputs`.
  ParquetFile(const InputFile& file, std::shared_ptr<const ParquetFooter> known, const RunContext& run,
              InputOpener* inputs = nullptr)
      : path_(file.path), size_(file.size), footer_(std::move(known)), inputs_(inputs) {
    file_ = file.is_stream      ? copy_to_scratch(file, run)
            : inputs != nullptr ? inputs->open(file)
                                : run.storage.open(file);
    if (!footer_)
      footer_ = reading_parquet(file, [&] { return std::make_shared<ParquetFooter>(*file_, size_); });
  }

  const std::string& path() const { return path_; }
  /// Or as slow, as a store that is mounted may prove to be.
  bool is_remote() const {
    return path_.find("://") != Bytes::npos || (inputs_ != nullptr && inputs_->reads_ahead());
  }
  std::uint64_t size() const { return size_; }
  const std::shared_ptr<const ParquetFooter>& footer() const { return footer_; }
  const ParquetSchema& schema() const { return footer_->schema; }
  RandomAccessFile& bytes() const { return *file_; }
  ByteRange range(const FileSpan& span) const {
    return ByteRange{.file = file_.get(), .size = size_}.part(span.offset, span.size);
  }

 private:
  /// A Parquet file is read from its end, which a pipe cannot do.
  std::unique_ptr<RandomAccessFile> copy_to_scratch(const InputFile& file, const RunContext& run) {
    std::unique_ptr<ScratchFile> scratch = run.storage.create_scratch();
    const std::unique_ptr<ByteSource> pipe = run.storage.open_stream(file);
    const Pages piece(256 * kKiB);
    while (const std::size_t count = pipe->read(piece.data(), piece.size())) {
      run.stop.check();
      scratch->write_at(size_, {piece.data(), count});
      size_ += count;
    }
    return scratch;
  }

  const std::string& path_;
  std::uint64_t size_;
  std::unique_ptr<RandomAccessFile> file_;
  std::shared_ptr<const ParquetFooter> footer_;
  InputOpener* inputs_;
};

/// Merges the reads of a row group's chunks that lie near each other. Nothing is read until it is asked for.
class MergedReads {
 public:
  MergedReads(const ParquetFile& file, PageMemory& memory) : file_(file), memory_(memory) {}

  void plan(std::vector<FileSpan> chunks) {
    // On a disk, a call costs as much as copying 8 KiB. A request to a store costs as much as a mebibyte.
    const bool is_remote = file_.is_remote();
    const std::uint64_t widest_gap = is_remote ? kMiB : 8 * kKiB;
    const std::uint64_t largest = is_remote ? 32 * kMiB : 128 * kKiB;
    std::ranges::sort(chunks, {}, &FileSpan::offset);
    reads_.clear();
    large_chunks_.clear();
    is_announced_ = false;
    for (const FileSpan& chunk : chunks) {
      FileSpan* const last = reads_.empty() ? nullptr : &reads_.back().span;
      if (last != nullptr && chunk.offset <= last->end() + widest_gap &&
          chunk.end() - last->offset <= largest) {
        last->size = std::max(last->size, chunk.end() - last->offset);
      } else if (chunk.size <= largest) {
        reads_.emplace_back(memory_).span = chunk;
      } else {
        large_chunks_.push_back(chunk);
      }
    }
  }

  /// Tells the file of all that is planned.
  void announce() const {
    for (const Read& read : reads_) file_.bytes().will_read(read.span.offset, read.span.end());
    for (const FileSpan& chunk : large_chunks_) file_.bytes().will_read(chunk.offset, chunk.end());
  }

  /// The bytes of a chunk. They are left in the file if they are many, or if memory is short.
  ByteRange bytes_of(const FileSpan& chunk) {
    if (file_.is_remote() && !std::exchange(is_announced_, true)) announce();
    const auto read =
        std::ranges::lower_bound(reads_, chunk.end(), {}, [](const Read& each) { return each.span.end(); });
    if (read != reads_.end() && read->span.offset <= chunk.offset) {
      if (!std::exchange(read->is_tried, true) && memory_.fit(read->buffer, read->span.size))
        file_.range(read->span).copy_to(read->buffer.data());
      if (read->buffer.data() != nullptr)
        return ByteRange::of({read->buffer.data() + (chunk.offset - read->span.offset), chunk.size});
    }
    file_.bytes().will_read(chunk.offset, chunk.end());
    return file_.range(chunk);
  }

 private:
  struct Read : PageSlot {
    using PageSlot::PageSlot;
    FileSpan span;
    bool is_tried = false;
  };

  const ParquetFile& file_;
  PageMemory& memory_;
  bool is_announced_ = false;
  std::deque<Read> reads_;
  std::vector<FileSpan> large_chunks_;
};

}  // namespace sluice::detail
