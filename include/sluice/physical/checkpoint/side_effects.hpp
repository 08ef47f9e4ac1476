#pragma once

// The counts and rejects of the steps behind a checkpoint. They are held back while those steps run, stored
// with the rows, and take effect when a job that uses the rows commits.

#include <set>

#include "sluice/physical/executor.hpp"
#include "sluice/record/fields.hpp"

namespace sluice::detail {

struct StoredCount {
  std::string name;
  /// Which of the program's counters of that name, newest first, or -1 for one made inside the job.
  std::int64_t ordinal = -1;
  std::int64_t amount = 0;
  SLUICE_RECORD(name, ordinal, amount)
};

/// A file of rejects, in scratch space.
class HeldRejects final : public Output {
 public:
  HeldRejects(std::string file_path, Storage& storage)
      : path(std::move(file_path)), file_(storage.create_scratch()) {}

  void append(Bytes bytes) {
    file_->write_at(size_, bytes);
    size_ += bytes.size();
  }
  void copy(const std::function<void(Bytes)>& write) const {
    std::string chunk;
    for (std::uint64_t done = 0; done < size_; done += chunk.size()) {
      chunk.resize(std::min<std::uint64_t>(size_ - done, 256 * kKiB));
      file_->read_at(done, chunk.data(), chunk.size());
      write(chunk);
    }
  }

  std::unique_ptr<ByteSink> create(const OutputFileKey& /*key*/) override {
    return std::make_unique<Appender>(*this);
  }

  const std::string path;

 private:
  struct Appender final : ByteSink {
    explicit Appender(HeldRejects& to) : held(to) {}
    void write(Bytes bytes) override { held.append(bytes); }
    void close() override {}
    HeldRejects& held;
  };

  std::unique_ptr<ScratchFile> file_;
  std::uint64_t size_ = 0;
};

/// Those of the steps between one checkpoint and the ones before it.
struct SideEffects {
  /// That checkpoint's.
  std::uint64_t fingerprint = 0;
  std::uint64_t rows_rejected = 0;
  std::vector<StoredCount> counts;
  std::vector<std::shared_ptr<HeldRejects>> rejects;
  SLUICE_RECORD(fingerprint, rows_rejected, counts)
};

/// Reads as the job does, and holds what is written.
class HoldingStorage final : public Storage {
 public:
  HoldingStorage(Storage& real, SideEffects& effects) : real_(real), effects_(effects) {}

  std::vector<InputFile> list(const std::string& path) override { return real_.list(path); }
  std::vector<FolderEntry> entries(const std::string& folder) override { return real_.entries(folder); }
  std::unique_ptr<RandomAccessFile> open(const InputFile& file) override { return real_.open(file); }
  std::unique_ptr<ByteSource> open_stream(const InputFile& file) override { return real_.open_stream(file); }
  std::unique_ptr<ScratchFile> create_scratch() override { return real_.create_scratch(); }
  Output& add_output(const OutputSpec& spec) override {
    for (const auto& other : effects_.rejects) {
      if (other->path == spec.path) fail({"two outputs have the same path: ", spec.path});
    }
    return *effects_.rejects.emplace_back(std::make_shared<HeldRejects>(spec.path, real_));
  }
  void commit() override {}
  Store& store_of(const std::string& path) override { return real_.store_of(path); }

 private:
  Storage& real_;
  SideEffects& effects_;
};

/// Runs stages on this machine, and holds what they count.
class HoldingExecutor final : public Executor {
 public:
  HoldingExecutor(const RunState& run, SideEffects& effects) : local_(run), effects_(effects) {}

  void run(std::size_t components, const RoundSource& next_round) override {
    local_.run(components, next_round);
  }
  void commit_counters(Report& /*report*/) override {
    for (const CounterTally& tally : local_.tallies()) {
      tally.for_each([&](const std::string& name, const CounterState* counter, std::int64_t amount) {
        StoredCount& count = effects_.counts.emplace_back(StoredCount{.name = name, .amount = amount});
        const auto named = counters_named(name);
        for (std::size_t i = 0; i < named.size(); ++i) {
          if (named[i].get() == counter) count.ordinal = static_cast<std::int64_t>(i);
        }
      });
    }
  }

 private:
  LocalExecutor local_;
  SideEffects& effects_;
};

/// Has them take effect when the plan commits. It skips the files of rejects that are `claimed`, and claims
/// the rest.
inline void apply_on_commit(const SideEffects& effects, std::set<std::string>& claimed, PhysicalPlan& plan) {
  for (const StoredCount& count : effects.counts) {
    plan.counters[count.name] += count.amount;
    const auto named = counters_named(count.name);
    if (count.ordinal < 0 || static_cast<std::size_t>(count.ordinal) >= named.size()) continue;
    plan.after_commit.emplace_back([counter = named[static_cast<std::size_t>(count.ordinal)],
                                    amount = count.amount] { counter->committed += amount; });
  }
  bool writes_rejects = false;
  for (const auto& held : effects.rejects) {
    if (!claimed.insert(held->path).second) continue;
    writes_rejects = true;
    Output& output = plan.run.storage.add_output({held->path, true, "", ""});
    plan.finishers.emplace_back([held, &output](Totals& /*totals*/) {
      const std::unique_ptr<ByteSink> file = output.create({});
      held->copy([&](Bytes chunk) { file->write(chunk); });
      file->close();
    });
  }
  if (writes_rejects) plan.totals.rows_rejected += effects.rows_rejected;
}

}  // namespace sluice::detail
