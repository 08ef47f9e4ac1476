#pragma once

// One output on its way to its path. Its files are written to a staging folder under any names. When the run
// has succeeded they get their numbers, and a journal says where each goes.

#include "sluice/storage/listing.hpp"
#include "sluice/storage/old_output.hpp"
#include "sluice/storage/staged_file.hpp"
#include "sluice/storage/staging.hpp"
#include "sluice/storage/table_log.hpp"

namespace sluice::detail {

class StagedOutput final : public Output {
 public:
  /// `target` is the resolved path.
  SLUICE_DETAIL_COLD StagedOutput(Store& store, OutputSpec spec, const std::string& target,
                                  const LocalStorageOptions& options, const StopFlag& stop)
      : store_(store),
        stop_(stop),
        spec_(std::move(spec)),
        target_(target),
        overwrite_(options.overwrite),
        durable_(options.sync),
        staging_(store, target, spec_.single_file, stop) {}
  ~StagedOutput() override {
    if (commit_ && commit_->has_journal()) staging_.keep();
  }

  const std::string& target() const { return target_; }
  const std::string& label() const { return spec_.path; }
  bool has_log() const { return spec_.log != nullptr; }
  const std::string& staging_folder() const { return staging_.folder(); }
  const TableReadings& readings() const { return spec_.readings; }
  /// After `prepare`: the resolved folders that it writes afresh, and whether nothing is at its path yet.
  const std::set<std::string>& replaced_folders() const { return replaced_folders_; }
  bool is_new() const { return is_new_; }
  /// Whether its files must be on the disk before the commit, as when they replace others.
  bool is_durable() const { return durable_; }

  /// Refuses at once what the commit would. Unless it `completes` a dead job's commit now, it does so at its
  /// own.
  SLUICE_DETAIL_COLD void open(bool completes) {
    if (is_root(target_)) {
      fail({"cannot write ", label(), ": it is a whole ",
            target_.starts_with("s3") ? "bucket" : "file system", "; write to a path inside it"});
    }
    reporting_as("write", label(), [&] {
      staging_.clear_up(completes);
      durable_ |= has_log() || check_unlocked();
      if (replaces_whole_folder()) ledger_size_ = read_ledger(store_, target_).size();
      staging_.open();
    });
  }

  SLUICE_DETAIL_COLD std::unique_ptr<ByteSink> create(const OutputFileKey& key) override {
    StagedFile file{key, text({++names_})};
    auto bytes = store_.create(staged(file.name), join_path(label(), key.folder), durable_);
    return std::unique_ptr<ByteSink>(new StagedFileSink(
        std::move(bytes), std::move(file), [this](StagedFile done) { accept(std::move(done)); }));
  }
  std::size_t buffer_bytes() const override { return store_.buffer_bytes(); }

  /// Takes a file that any process has staged. Those of a single file are joined in the order of their keys.
  SLUICE_DETAIL_COLD void accept(StagedFile file) {
    const std::lock_guard lock(mutex_);
    numbers_.insert(file.key.number);
    file.arrival = folders_[file.key.folder].size();
    folders_[std::exchange(file.key.folder, {})].push_back(std::move(file));
  }
  /// Whether it has the file of this fixed number or, for none, any file.
  bool has(std::optional<std::uint32_t> number) const { return numbers_.contains(number); }

  /// Takes the output's lock, and does all that can fail slowly.
  SLUICE_DETAIL_COLD void prepare() {
    reporting_as("commit", label(), [&] {
      staging_.lock();
      has_log() ? prepare_log() : void(commit_.emplace(store_, plan(), durable_));
    });
  }
  void publish() {
    reporting_as("commit", label(), [&] { has_log() ? spec_.log->publish() : commit_->publish(); });
  }

  /// Undoes `publish`, however far it got. Returns a note for the user if it cannot.
  SLUICE_DETAIL_COLD std::string withdraw() {
    if (has_log() ? spec_.log->withdraw() : !commit_ || try_twice([&] { commit_->withdraw(); })) return {};
    return text({"; ", label(), " could not be taken back, and may have its new rows"});
  }

  SLUICE_DETAIL_COLD void finish() {
    staging_.settle(durable_);
    if (has_log()) return spec_.log->finish();
    try {
      if (!try_twice([&] { commit_->finish(); })) commit_->finish();
    } catch (const StoreError& error) {
      fail({"cannot finish the commit of ", label(), ": ", error.cause(),
            "; Sluice reads its new rows, and other tools will once the next job to write it has finished "
            "this"});
    }
  }

 private:
  std::string staged(Bytes name) const { return join_path(staging_.folder(), name); }

  bool replaces_whole_folder() const {
    return overwrite_ && !spec_.single_file && !spec_.replace_parts && !has_log();
  }

  SLUICE_DETAIL_COLD void prepare_log() {
    for (auto& [folder, parts] : folders_) name_parts(folder, parts, 0);
    spec_.log->prepare({store_, target_, staging_.folder(), std::move(files_), spec_.loaded});
  }

  /// Another job may be replacing the output while it is looked at.
  SLUICE_DETAIL_COLD bool check_unlocked() {
    constexpr int most_tries = 3;
    for (int tries = 1;; ++tries) {
      try {
        return OldOutput(store_, spec_, target_).check(overwrite_);
      } catch (const StoreError&) {
        throw;
      } catch (const Error&) {
        if (tries == most_tries) throw;
      }
    }
  }

  SLUICE_DETAIL_COLD Journal plan() {
    OldOutput old(store_, spec_, target_);
    const bool exists = old.check(overwrite_);
    is_new_ = !exists;
    // What is replaced as a whole, within the output.
    std::vector<std::string> replaced{""};
    if (spec_.single_file) {
      files_.push_back({only_file(), ""});
      replaced_folders_.insert(target_);
    } else if (exists && spec_.replace_parts) {
      replaced = change_table(old);
    } else {
      for (auto& [folder, parts] : folders_) add_folder(folder, parts);
      add_ledger(exists ? read_ledger(store_, target_) : "");
      add_success({});
      replaced_folders_.insert(target_);
    }
    // The old output has appeared since the start.
    if (exists && !std::exchange(durable_, true)) {
      for (const NamedFile& file : files_) store_.sync(file.staged);
    }
    Journal journal{staging_.side().journal(), target_, staging_.id(), staging_.folder()};
    journal.removed = removed_;
    store_.renames_folders(target_) ? plan_renames(replaced, journal) : plan_copies(old.contents(), journal);
    journal.removed.insert(journal.removed.end(), emptied_.begin(), emptied_.end());
    return journal;
  }

  /// A sink's single file is written in one piece. On a cluster, a file of rejects has one from each task.
  SLUICE_DETAIL_COLD std::string only_file() {
    std::vector<StagedFile>& pieces = folders_[""];
    if (pieces.empty()) fail({"cannot commit ", label(), ": it was not written to its end"});
    if (pieces.size() == 1) return staged(pieces[0].name);
    std::ranges::sort(pieces, {}, order_of);
    const std::unique_ptr<ByteSink> whole = store_.create(staged("whole"), label(), durable_);
    for (const StagedFile& piece : pieces) {
      const std::optional<FileInfo> info = store_.info(staged(piece.name));
      if (!info) fail_io("read", staged(piece.name), ENOENT);
      const std::unique_ptr<ByteSource> bytes = store_.open_stream(input_file(staged(piece.name), *info));
      for (std::string chunk; !(chunk = read_up_to(*bytes, kMiB)).empty();) whole->write(chunk);
    }
    whole->close();
    return staged("whole");
  }

  static std::array<std::uint64_t, 3> order_of(const StagedFile& file) {
    if (file.key.number) return {*file.key.number, 0, 0};
    return {file.key.branch, file.key.task, file.arrival};
  }

  /// Numbers a folder's files from `first`, and returns the number after the last.
  SLUICE_DETAIL_COLD std::uint64_t name_parts(const std::string& folder, std::vector<StagedFile>& parts,
                                              std::uint64_t first) {
    std::ranges::sort(parts, {}, order_of);
    const auto number_of = [&](std::size_t i) {
      return spec_.append ? first + i : parts[i].key.number.value_or(i);
    };
    const std::uint64_t last = number_of(parts.size() - 1);
    for (std::size_t i = 0; i < parts.size(); ++i)
      files_.push_back({staged(parts[i].name), join_path(folder, part_name(number_of(i), last, spec_.suffix)),
                        parts[i].size});
    return last + 1;
  }

  static std::string count_name(Bytes folder, std::uint64_t parts) {
    return join_path(folder, text({kPartCountPrefix, parts}));
  }

  void add_folder(const std::string& folder, std::vector<StagedFile>& parts) {
    const std::uint64_t count = name_parts(folder, parts, 0);
    if (spec_.keeps_success_empty) add_small_file(count_name(folder, count), "");
  }

  /// The new files are numbered on from the old ones.
  SLUICE_DETAIL_COLD void add_to_folder(const std::string& folder, std::vector<StagedFile>& parts) {
    std::uint64_t first = 0;
    for (const StoreEntry& entry : store_.list(join_path(target_, folder), std::string(kPartPrefix))) {
      if (const auto number = number_after(kPartPrefix, entry.name)) first = std::max(first, *number + 1);
    }
    const std::uint64_t count = name_parts(folder, parts, first);
    const std::string old_count = join_path(target_, count_name(folder, first));
    if (!spec_.keeps_success_empty || (first != 0 && !store_.info(old_count))) return;
    add_small_file(count_name(folder, count), "");
    if (first != 0) removed_.push_back(old_count);
  }

  /// Returns the files and folders that are moved in, each in place of any old one.
  SLUICE_DETAIL_COLD std::vector<std::string> change_table(OldOutput& old) {
    // A new file must not take the name of a lost one.
    const std::vector<InputFile> old_files =
        Listing::files_of(store_, label(), stop_, spec_.append ? Damage::fail : Damage::leave_out);
    Table table(spec_, old_files);
    std::set<std::string> places;
    // `_SUCCESS` may still list the files of a folder that the user has removed.
    std::set<std::string> absent;
    for (auto& [folder, parts] : folders_) {
      const std::string place = table.place_of(folder);
      if (spec_.append && !store_.info(join_path(target_, place))) absent.insert(place);
      spec_.append ? add_to_folder(place, parts) : add_folder(*places.insert(place).first, parts);
    }
    if (spec_.replace_where) empty_parts(old_files, places);
    for (const InputFile& file : old_files) {
      if (spec_.check_replaced && places.contains(folder_of(relative_to(label(), file.path))))
        spec_.check_replaced(file);
    }
    for (const std::string& place : places) {
      old.check_part(place);
      replaced_folders_.insert(join_path(target_, place));
    }

    std::vector<std::string> moved(places.begin(), places.end());
    const std::size_t in_places = spec_.append ? 0 : files_.size();
    if (!spec_.loaded.empty()) add_ledger(read_ledger(store_, target_));
    if (!places.empty() || !files_.empty()) renew_success(spec_.append ? absent : places);
    for (const NamedFile& file : std::span(files_).subspan(in_places)) moved.push_back(file.place);
    return moved;
  }

  /// Adds to `places` the old parts that pass the condition and have no new rows. Each is exchanged for an
  /// empty folder, which is then removed with the folders that held nothing else.
  SLUICE_DETAIL_COLD void empty_parts(const std::vector<InputFile>& old_files,
                                      std::set<std::string>& places) {
    std::set<std::string> kept = places;
    for (const InputFile& file : old_files) {
      const std::string place = folder_of(relative_to(label(), file.path));
      if (!kept.contains(place) && !places.contains(place))
        (spec_.replace_where(place) ? places : kept).insert(place);
    }
    std::set<std::string, std::greater<>> emptied;
    for (std::string at : places) {
      for (; at != "."; at = folder_of(at)) {
        const auto inner = kept.lower_bound(at + "/");
        if (kept.contains(at) || (inner != kept.end() && is_within(*inner, at))) break;
        emptied.insert(join_path(target_, at));
      }
    }
    emptied_.assign(emptied.begin(), emptied.end());
  }

  SLUICE_DETAIL_COLD void renew_success(const std::set<std::string>& places) {
    const std::string path = join_path(target_, kSuccessName);
    const std::optional<FileInfo> info = store_.info(path);
    const std::string contents = info ? store_.read(input_file(path, *info)) : "";
    SuccessText success(contents);
    if (!spec_.marker.empty() || success.is_ours()) {
      success.drop_folders(places);
      add_success(std::move(success));
    } else if ((info && spec_.append) || ((info || files_.empty()) && !store_.renames_folders(target_))) {
      // By this a reader sees that a commit is under way, or has come while it listed. And a journal needs a
      // step.
      add_small_file(kSuccessName, contents);
    }
  }

  /// The ledger outlasts an overwrite, since that is how a table is compacted. So the rows of a load that
  /// came meanwhile would be gone for good.
  SLUICE_DETAIL_COLD void add_ledger(std::string ledger) {
    if (replaces_whole_folder() && ledger.size() > ledger_size_)
      fail({"cannot commit ", label(),
            ": another job has loaded files into it meanwhile; run this one again"});
    const LoadedTwice check(spec_.loaded, label());
    for_each_ledger_line(ledger, check);
    for (const std::string& line : spec_.loaded) append(ledger, {line, "\n"});
    if (!ledger.empty()) add_small_file(kLedgerName, ledger);
  }

  SLUICE_DETAIL_COLD void add_success(SuccessText success) {
    if (!spec_.marker.empty()) {
      success.use_marker(spec_.marker);
      for (const NamedFile& file : files_) {
        if (file.place != kLedgerName) success.add_file(file.place, file.size);
      }
    }
    add_small_file(kSuccessName, success.str());
  }

  void add_small_file(const std::string& place, Bytes contents) {
    files_.push_back({staged(text({++names_})), place});
    store_.put(files_.back().staged, contents, durable_ && !contents.empty());
  }

  /// Lays the files out in the staging folder as they are to be in the output.
  SLUICE_DETAIL_COLD void plan_renames(const std::vector<std::string>& replaced, Journal& journal) {
    const std::string fresh = staged("new");
    std::set<std::string> folders{staging_.folder()};
    for (const NamedFile& file : files_) {
      stop_.check();
      const std::string path = join_path(fresh, file.place);
      make_folder(folder_of(path), folders);
      if (!store_.rename(file.staged, path)) fail({"two files of ", label(), " were given one place"});
    }
    for (const std::string& folder : emptied_)
      make_folder(join_path(fresh, relative_to(target_, folder)), folders);
    folders.erase(staging_.folder());
    for (const std::string& folder : folders) {
      stop_.check();
      if (durable_) store_.sync(folder);
    }
    const auto inode_of = [&](const std::string& path) {
      return store_.info(path).value_or(FileInfo()).identity.inode;
    };
    for (const std::string& place : replaced) {
      const FileMove move{join_path(fresh, place), join_path(target_, place)};
      journal.steps.push_back({move, inode_of(move.from), inode_of(move.to)});
    }
  }

  SLUICE_DETAIL_COLD void make_folder(const std::string& path, std::set<std::string>& made) {
    if (!made.insert(path).second) return;
    make_folder(folder_of(path), made);
    if (store_.make_folder(path, /*is_private=*/false)) return;
    fail({"cannot create ", join_path(label(), relative_to(staged("new"), path)),
          ": this file system ignores case, and two partitions differ only in it"});
  }

  SLUICE_DETAIL_COLD void plan_copies(const std::vector<std::string>& old_contents, Journal& journal) {
    std::set<std::string> kept;
    for (const NamedFile& file : files_) {
      journal.steps.push_back({{file.staged, join_path(target_, file.place)}});
      for (std::string at = journal.steps.back().to; at != target_ && kept.insert(at).second;)
        at = folder_of(at);
    }
    for (const std::string& old : old_contents) {
      if (!kept.contains(old)) journal.removed.push_back(old);
    }
    // No old file may go unless every new one is there.
    if (journal.steps_left(store_).size() != journal.steps.size())
      fail({"cannot commit ", label(), ": something has removed its staged files from ", staging_.folder()});
  }

  Store& store_;
  const StopFlag& stop_;
  OutputSpec spec_;
  std::string target_;
  bool overwrite_;
  bool durable_;
  Staging staging_;
  std::atomic<std::uint64_t> names_{0};
  std::mutex mutex_;
  std::map<std::string, std::vector<StagedFile>> folders_;
  std::set<std::optional<std::uint32_t>> numbers_;
  std::vector<NamedFile> files_;
  /// Resolved paths of old files, and of folders that are left empty, each after what it holds.
  std::vector<std::string> removed_;
  std::vector<std::string> emptied_;
  std::set<std::string> replaced_folders_;
  bool is_new_ = true;
  /// When the job began.
  std::size_t ledger_size_ = 0;
  std::optional<Commit> commit_;
};

}  // namespace sluice::detail
