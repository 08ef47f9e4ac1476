#pragma once

// Makes a Source and a Sink of the functions that <sluice/extend.hpp> is given.

#include "sluice/dsl/split.hpp"
#include "sluice/format/file_destination.hpp"
#include "sluice/format/sink.hpp"

namespace sluice::detail {

template <class T, class Reader>
class CustomScan final : public FileScan {
 public:
  CustomScan(const ReadOptions& options, const Reader& reader, bool whole_files, const RunContext& run)
      : FileScan(options.path, run, 16 * kMiB, whole_files ? is_any_file : is_sequential),
        options_(options),
        reader_(reader) {}

  void read(Worker& worker, Operator& next) override {
    BatchBuilder<T> out(next);
    BadRows bad_rows(options_, rejects_ ? &*rejects_ : nullptr, worker, "byte");
    bad_rows.keep_during([&] {
      for (const FileRange& range : ranges_of(worker.task)) {
        extend::Split<T> split(range, worker, out, bad_rows);
        reader_(split);
        split.guarded([] {});
        worker.totals.bytes_read += range.file->is_stream
                                        ? split.window_.bytes_read()
                                        : std::min(range.end, range.file->size) - range.begin;
      }
      out.flush();
    });
  }

  bool may_hold_locks() const override { return true; }
  bool keeps_rejects() const override { return !options_.rejects.empty(); }
  void open_rejects(Storage& storage) override { rejects_.emplace(options_, storage); }
  std::uint64_t most_rejects() const override { return options_.max_rejects; }
  void finish() override {
    if (rejects_) rejects_->close();
  }

 private:
  static bool is_any_file(const InputFile& /*file*/) { return true; }

  const ReadOptions& options_;
  const Reader& reader_;
  std::optional<RejectFile> rejects_;
};

template <class T, class Reader>
class CustomSource {
 public:
  using Record = T;
  CustomSource(std::string path, Reader reader)
      : options_{.path = std::move(path)}, reader_(std::move(reader)) {}

  /// Keeps what the reader rejects in a CSV file and carries on, until there are more than `most` of those.
  [[nodiscard]] CustomSource rejects(std::string path, std::uint64_t most = UINT64_MAX) const {
    if (path.empty()) fail({"the path for rejects is empty"});
    CustomSource copy = *this;
    copy.options_.rejects = std::move(path);
    copy.options_.max_rejects = most;
    return copy;
  }
  /// Makes each file one split, which has no end.
  [[nodiscard]] CustomSource whole_files() const {
    CustomSource copy = *this;
    copy.whole_files_ = true;
    return copy;
  }

  auto sluice_arguments() const { return std::tie(options_, reader_, whole_files_); }

  friend std::shared_ptr<const Source> make_source(const CustomSource& source) {
    return std::make_shared<Opened>(source);
  }

 private:
  struct Opened final : Source {
    explicit Opened(const CustomSource& from)
        : options(from.options_), reader(from.reader_), whole_files(from.whole_files_) {}
    std::string describe() const override { return options.path; }
    std::unique_ptr<Scan> open(const RunContext& run) const override {
      return std::make_unique<CustomScan<T, Reader>>(options, reader, whole_files, run);
    }
    SourceFiles files() const override { return {options.path, options.rejects}; }

    ReadOptions options;
    Reader reader;
    bool whole_files;
  };

  ReadOptions options_;
  Reader reader_;
  bool whole_files_ = false;
};

struct CustomDestination {
  std::string path;
  bool single_file = false;
  Codec codec = Codec::none;
  bool replace_parts = false;
  std::string header{};
  std::string footer{};
  std::string suffix{};
};

template <class T, class Writer>
class CustomFileSink final : public Sink, private Encoder {
 public:
  CustomFileSink(CustomDestination destination, Writer writer)
      : to_(std::move(destination)), writer_(std::move(writer)) {}

  std::string describe() const override { return to_.path; }
  OutputSpec output() const override {
    require_codec(codec());
    return {to_.path, to_.single_file, text({to_.suffix, codec_suffix(codec())}), "", to_.replace_parts};
  }
  const Encoder& encoder() const override { return *this; }
  std::unique_ptr<FileWriter> open(std::unique_ptr<ByteSink> file, const RunContext& run) const override {
    return std::make_unique<Framer>(to_, compress(codec(), std::move(file), run.limits.memory));
  }
  std::size_t writer_bytes() const override { return compressor_bytes(codec()); }
  bool keeps_values() const override { return false; }

 private:
  struct Framer final : FileWriter {
    Framer(const CustomDestination& to, std::unique_ptr<ByteSink> sink)
        : footer(to.footer), file(std::move(sink)) {
      if (!to.header.empty()) file->write(to.header);
    }
    void write(Bytes rows, std::size_t /*count*/) override { file->write(rows); }
    void close() override {
      if (!footer.empty()) file->write(footer);
      file->close();
    }
    Bytes footer;
    std::unique_ptr<ByteSink> file;
  };

  Codec codec() const { return to_.single_file ? codec_for_file(to_.path, to_.codec) : to_.codec; }

  void encode(const Batch& batch, EncodedBatch& out) const override {
    out.clear();
    std::string bytes;
    for (std::size_t i = 0; i < batch.size; ++i) {
      bytes.clear();
      writer_(batch.row<T>(i), bytes);
      out.buffer().append(bytes);
      out.end_row();
    }
  }

  CustomDestination to_;
  Writer writer_;
};

template <class T, class Writer>
class CustomSink : public SinkOptions<CustomSink<T, Writer>, CustomDestination> {
 public:
  CustomSink(std::string path, Writer writer)
      : CustomSink::SinkOptions({.path = std::move(path)}), writer_(std::move(writer)) {}

  /// What each file starts with, and ends with.
  [[nodiscard]] CustomSink header(std::string bytes) const {
    return this->set(&CustomDestination::header, std::move(bytes));
  }
  [[nodiscard]] CustomSink footer(std::string bytes) const {
    return this->set(&CustomDestination::footer, std::move(bytes));
  }
  /// Ends the name of each part, as `.dat` does.
  [[nodiscard]] CustomSink suffix(std::string ending) const {
    if (ending.find_first_of(Bytes("/\0\n", 3)) != Bytes::npos)
      fail({"the suffix ", excerpt(ending), " cannot be part of a file's name"});
    return this->set(&CustomDestination::suffix, std::move(ending));
  }

  friend std::shared_ptr<const Sink> make_sink(const CustomSink& sink, std::type_identity<T> /*record*/) {
    return std::make_shared<CustomFileSink<T, Writer>>(sink.writing_, sink.writer_);
  }

 private:
  Writer writer_;
};

}  // namespace sluice::detail
