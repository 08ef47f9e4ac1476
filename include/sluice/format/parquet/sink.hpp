#pragma once

#include <arrow/array/array_nested.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/writer.h>

#include "sluice/format/file_destination.hpp"
#include "sluice/format/parquet/column_builder.hpp"
#include "sluice/format/sink.hpp"

namespace sluice::detail {

class ParquetFileWriter final : public FileWriter {
 public:
  ParquetFileWriter(const FileDestination& destination, const ArrowType& type, std::unique_ptr<ByteSink> file,
                    const RunContext& run)
      : context_(text({"cannot write ", destination.path, " as Parquet"})),
        limits_(run.limits),
        group_bytes_(group_bytes_for(run)),
        output_(std::make_shared<ArrowOutput>(std::move(file))) {
    output_->call_arrow(context_, [&] {
      builder_ = value_of(::arrow::MakeBuilder(type));
      columns_.emplace(::arrow::Field("", type), *builder_);
      ::parquet::WriterProperties::Builder properties;
      properties.compression(compression_of(destination.codec))->enable_page_checksum();
      writer_ = value_of(::parquet::arrow::FileWriter::Open(
          ::arrow::Schema(type->fields()), ::arrow::default_memory_pool(), output_, properties.build()));
    });
  }
  ~ParquetFileWriter() override { output_->abandon(); }

  void write(Bytes rows, std::size_t count) override {
    if (count == 0) return;
    output_->call_arrow(context_, [&] {
      for (Loader in(rows); !in.rest().empty();) {
        const std::size_t before = in.rest().size();
        columns_->append(in);
        if (before - in.rest().size() > limits_.max_record)
          fail_too_large("a record for a Parquet file", limits_);
      }
      if (in_group_ >= group_bytes_) {
        check_arrow(writer_->NewBufferedRowGroup());
        in_group_ = 0;
      }
      in_group_ += rows.size();
      check_arrow(writer_->WriteRecordBatch(
          *value_of(::arrow::RecordBatch::FromStructArray(value_of(builder_->Finish())))));
    });
  }

  void close() override {
    output_->call_arrow(context_, [&] { check_arrow(writer_->Close()); });
    output_->finish();
  }

 private:
  /// The library holds a row group in memory, compressed. Tests get groups as small as their splits.
  static std::size_t group_bytes_for(const RunContext& run) {
    if (run.config.internals.split_bytes != 0) return run.config.internals.split_bytes;
    return std::clamp(run.limits.worker_bytes, 4 * kMiB, 64 * kMiB);
  }

  static ::arrow::Compression::type compression_of(Codec codec) {
    if (codec == Codec::none) return ::arrow::Compression::SNAPPY;
    return codec == Codec::gzip ? ::arrow::Compression::GZIP : ::arrow::Compression::ZSTD;
  }

  std::string context_;
  const Limits& limits_;
  std::size_t group_bytes_;
  std::size_t in_group_ = 0;
  std::shared_ptr<ArrowOutput> output_;
  std::unique_ptr<::arrow::ArrayBuilder> builder_;
  std::optional<ColumnBuilder> columns_;
  std::unique_ptr<::parquet::arrow::FileWriter> writer_;
};

class ParquetFileSink final : public Sink {
 public:
  ParquetFileSink(FileDestination destination, ArrowType type, std::unique_ptr<const Encoder> encoder)
      : destination_(std::move(destination)), type_(std::move(type)), encoder_(std::move(encoder)) {}

  std::string describe() const override { return text({"parquet ", destination_.path}); }
  OutputSpec output() const override { return {destination_.path, destination_.single_file, "", ""}; }
  const Encoder& encoder() const override { return *encoder_; }
  std::unique_ptr<FileWriter> open(std::unique_ptr<ByteSink> file, const RunContext& run) const override {
    return std::make_unique<ParquetFileWriter>(destination_, type_, std::move(file), run);
  }

 private:
  FileDestination destination_;
  ArrowType type_;
  std::unique_ptr<const Encoder> encoder_;
};

}  // namespace sluice::detail
