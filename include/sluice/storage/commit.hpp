#pragma once

// Takes the steps of a journal, under the output's lock.
//
// `publish` is the commit point, and can be withdrawn if another output of the run fails. On a store that
// renames it does all the moving. On an object store it only writes the journal, and `finish` copies the
// files into place, which cannot be undone.

#include "sluice/storage/journal.hpp"

namespace sluice::detail {

class Commit {
 public:
  Commit(Store& store, Journal journal, bool durable)
      : store_(store),
        journal_(std::move(journal)),
        renames_(store.renames_folders(journal_.target)),
        durable_(durable) {}

  /// Completes a commit that another job has published.
  SLUICE_DETAIL_COLD static void resume(Store& store, Journal journal) {
    const std::vector<std::size_t> left = journal.steps_left(store);
    Commit commit(store, std::move(journal), /*durable=*/true);
    if (commit.renames_) {
      for (const std::size_t step : left) commit.swap_in(step);
      commit.sync_names();
      store.remove(commit.journal_.removed);
    } else {
      commit.copy_in(left);
    }
    store.remove_one(commit.journal_.path);
  }

  /// Whether a journal may be out there, which needs the staged files.
  bool has_journal() const { return has_journal_; }

  SLUICE_DETAIL_COLD void publish() {
    const bool is_done = renames_ && journal_.steps.size() == 1 && journal_.removed.empty() &&
                         swap_in_one_step(journal_.steps[0]);
    if (!is_done && !journal_.steps.empty()) {
      write_journal();
      for (std::size_t step = 0; renames_ && step < journal_.steps.size(); ++step) swap_in(step);
    }
    if (renames_ && durable_) sync_names();
  }

  /// Undoes `publish`, however far it got. It may be called again if it fails.
  SLUICE_DETAIL_COLD void withdraw() {
    for (std::size_t step = renames_ ? journal_.steps.size() : 0; step-- > 0;) swap_out(step);
    store_.remove(std::vector<std::string>(made_.rbegin(), made_.rend()));
    if (has_journal_ && is_own_journal()) store_.remove_one(journal_.path);
    has_journal_ = false;
  }

  /// It may be called again if it fails.
  SLUICE_DETAIL_COLD void finish() {
    if (has_journal_ && !renames_) copy_in(journal_.steps_left(store_));
    if (has_journal_ && renames_) store_.remove(journal_.removed);
    // Hadoop would check a new file on a disk against the old one's checksums.
    if (renames_ && !journal_.steps.empty() && journal_.steps.back().old_inode != 0) {
      const std::string& last = journal_.steps.back().to;
      try_twice([&] { store_.remove_one(join_path(folder_of(last), text({".", name_of(last), ".crc"}))); });
    }
    if (has_journal_ && is_own_journal()) store_.remove_one(journal_.path);
    has_journal_ = false;
  }

 private:
  using Step = Journal::Step;

  bool is_own_journal() const {
    const std::optional<Journal> found = Journal::load(store_, journal_.path);
    return found && found->owner == journal_.owner;
  }

  SLUICE_DETAIL_COLD void write_journal() {
    has_journal_ = true;
    if (renames_) {
      const std::string draft = join_path(journal_.staging, "journal");
      store_.put(draft, journal_.str(), /*durable=*/true);
      store_.sync(journal_.staging);
      rename(draft, journal_.path);
      store_.sync(folder_of(journal_.path));
    } else if (!store_.put_if_absent(journal_.path, journal_.str()) && !is_own_journal()) {
      // It is our own if a request that had arrived was sent again.
      fail_taken(journal_.path);
    } else if (journal_.steps_left(store_).size() != journal_.steps.size()) {
      throw StoreError("commit", journal_.target,
                       "another job took this one for dead, so its rows may not have been committed",
                       ETIMEDOUT);
    }
  }

  [[noreturn]] static void fail_taken(const std::string& path) {
    throw StoreError("write", path, text({"something else has just made ", path}), EEXIST);
  }

  void rename(const std::string& from, const std::string& to) {
    if (!store_.rename(from, to)) fail_taken(to);
  }

  /// Returns false, with nothing moved, if there is an old one and no exchange.
  SLUICE_DETAIL_COLD bool swap_in_one_step(const Step& step) {
    if (step.old_inode != 0 && store_.info(step.to)) {
      store_.copy_permissions(step.to, step.from);
      return store_.exchange(step.from, step.to);
    }
    store_.make_folders(folder_of(step.to), made_);
    rename(step.from, step.to);
    return true;
  }

  SLUICE_DETAIL_COLD void swap_in(std::size_t number) {
    const Step& step = journal_.steps[number];
    if (swap_in_one_step(step)) return;
    rename(step.to, journal_.aside(number));
    rename(step.from, step.to);
  }

  /// It goes by what it finds, since a rename that reported a failure may have happened.
  SLUICE_DETAIL_COLD void swap_out(std::size_t number) {
    const Step& step = journal_.steps[number];
    if (Journal::is_taken(store_, step) && !(store_.info(step.from) && store_.exchange(step.from, step.to)))
      rename(step.to, step.from);
    if (store_.info(journal_.aside(number))) rename(journal_.aside(number), step.to);
  }

  SLUICE_DETAIL_COLD void sync_names() {
    std::set<std::string> changed;
    for (const Step& step : journal_.steps) changed.insert(folder_of(step.to));
    for (const std::string& folder : made_) changed.insert(folder_of(folder));
    for (const std::string& folder : changed) {
      if (store_.info(folder)) store_.sync(folder);
    }
  }

  /// For the sake of other tools, `_SUCCESS` is the first file to go and the last to come.
  SLUICE_DETAIL_COLD void copy_in(const std::vector<std::size_t>& left) {
    if (left.empty()) return;
    std::vector<FileMove> moves;
    moves.reserve(left.size());
    for (const std::size_t step : left) moves.push_back(journal_.steps[step]);
    if (name_of(moves.back().to) == kSuccessName) store_.remove_one(moves.back().to);
    store_.remove(journal_.removed);
    if (moves.size() > 1) store_.move_files(std::span(moves).first(moves.size() - 1));
    store_.move_files(std::span(moves).last(1));
  }

  Store& store_;
  Journal journal_;
  bool renames_;
  bool durable_;
  bool has_journal_ = false;
  /// The folders that were made above new parts, outermost first.
  std::vector<std::string> made_;
};

}  // namespace sluice::detail
