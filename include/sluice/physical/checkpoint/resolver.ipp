#pragma once

// Before a job runs, each checkpoint that it needs is loaded, or else computed by a run of its own and
// stored. The job then sees a cache that has its rows.

#include "sluice/logical/node.ipp"
#include "sluice/physical/checkpoint/fingerprint.hpp"
#include "sluice/physical/checkpoint/side_effects.hpp"
#include "sluice/physical/execution.hpp"

namespace sluice::detail {

class CheckpointResolver {
 public:
  static void resolve(LogicalPlan& logical, PhysicalPlan& physical) {
    CheckpointResolver(logical, physical).run();
  }

 private:
  CheckpointResolver(LogicalPlan& logical, PhysicalPlan& physical)
      : logical_(logical),
        original_(logical),
        plan_(physical),
        run_(physical.run),
        fingerprints_(original_, run_) {}

  void run() {
    if (run_.target.is_cluster())
      fail(
          {"a checkpoint cannot be used on a cluster; write its rows with one job, and read them with the "
           "next"});
    refuse_early();
    note_readings();
    std::string needed(logical_.size(), 0);
    for (const NodeId sink : logical_.sinks) needed[sink] = 1;
    for (NodeId id = logical_.size(); id-- > 0;) {
      if (needed[id] == 0) continue;
      if (checkpoint_of(logical_[id]) != nullptr) try_to_load(id);
      for (const NodeId input : logical_[id].inputs) needed[input] = 1;
    }
    for (NodeId id = 0; id < logical_.size(); ++id) {
      if (needed[id] != 0 && checkpoint_of(logical_[id]) != nullptr) compute(id);
    }
    normalize(logical_);
    // A source that the job also reads past its checkpoints writes its own rejects.
    std::set<std::string> claimed;
    for (const LogicalNode& node : logical_.nodes) {
      if (node.kind == NodeKind::scan) claimed.insert(node.as<ScanSpec>().source->files().rejects);
    }
    for (const auto& [fingerprint, effects] : effects_) apply_on_commit(effects, claimed, plan_);
  }

  std::unique_ptr<Storage> make_storage(bool overwrite) const {
    return make_local_storage(
        {run_.config.temp_dir, overwrite, run_.config.sync, run_.config.internals.file_system}, run_.stop);
  }
  std::string file_of(NodeId id) const {
    return join_path(checkpoint_of(original_[id])->folder, "checkpoint");
  }

  /// The scans behind a checkpoint run in an execution of their own, or not at all.
  void note_readings() {
    std::vector<NodeId> checkpoints;
    for (NodeId id = 0; id < original_.size(); ++id) {
      if (checkpoint_of(original_[id]) != nullptr) checkpoints.push_back(id);
    }
    for (const NodeId id : ancestors_of(original_, checkpoints)) {
      if (original_[id].kind == NodeKind::cache && original_[id].inputs.empty())
        std::ranges::copy(original_[id].as<CacheSpec>().contents->readings(), std::back_inserter(readings_));
      if (original_[id].kind != NodeKind::scan) continue;
      const SourceFiles files = original_[id].as<ScanSpec>().source->files();
      if (!files.path.empty() && !files.is_log)
        readings_.emplace_back(std::make_shared<TableReading>())
            ->note_files(files.path, run_.storage.list(files.path));
    }
  }

  /// Before hours of work, refuses outputs that could not be committed, or that would take a checkpoint's
  /// place.
  void refuse_early() const {
    const auto storage = make_storage(run_.config.overwrite);
    const auto checkpoints = make_storage(/*overwrite=*/true);
    for (NodeId id = 0; id < logical_.size(); ++id) {
      const LogicalNode& node = logical_[id];
      if (checkpoint_of(node) != nullptr) checkpoints->add_output({file_of(id), true, "", ""});
      if (node.kind != NodeKind::write || !node.as<WriteSpec>().sink) continue;
      const OutputSpec output = plan_output(logical_, node, run_).spec;
      // Opening a named pipe would be seen at its other end.
      if (!output.single_file) storage->add_output(output);
    }
  }

  void tell(NodeId id, std::initializer_list<Phrase> what) {
    const std::string line = text({"Checkpoint ", checkpoint_of(original_[id])->folder, ": ", text(what)});
    append(plan_.checkpoint_notes, {line, "\n"});
    if (const auto& program = run_.config.internals.program; program && program->tell != nullptr)
      program->tell(line);
  }

  void try_to_load(NodeId id) {
    if (const std::string& step = checkpoint_of(original_[id])->uncomparable; !step.empty()) {
      return tell(id,
                  {"computing it, as ", step,
                   " that cannot be compared with an earlier run's; to reuse it, give it a label, as in "
                   ".checkpoint(folder, \"v1\"), and change that whenever the step would give other rows"});
    }
    const std::vector<FolderEntry> entries = run_.storage.entries(checkpoint_of(original_[id])->folder);
    if (std::ranges::count(entries, "checkpoint", &FolderEntry::name) == 0)
      return tell(id, {"computing it, as there is none yet"});
    try {
      load(id);
      tell(id, {"starting from it"});
    } catch (const StaleCheckpoint& stale) {
      tell(id, {"computing it again, as ", stale.reason});
    }
  }

  /// Nothing is used until the last block has been checked.
  void load(NodeId id) {
    const std::vector<InputFile> files = run_.storage.list(file_of(id));
    if (files.size() != 1) throw StaleCheckpoint{"it is damaged"};
    BlockReader file(run_.storage.open_stream(files[0]), fingerprints_.of_checkpoint(id),
                     3 * run_.limits.max_record + kMiB);
    RowLoader rows(plan_.store, run_);
    std::vector<SideEffects> effects;
    for (BlockKind kind{}; (kind = file.next()) != BlockKind::end;) {
      const Bytes payload = file.payload();
      if (kind == BlockKind::size_of_rows) rows.expect(detail::load<std::uint64_t>(payload.data()));
      if (kind == BlockKind::rows) rows.add(payload);
      if (kind == BlockKind::side_effects) load_record(payload, effects.emplace_back());
      if (kind == BlockKind::rejects_path)
        effects.back().rejects.push_back(std::make_shared<HeldRejects>(std::string(payload), run_.storage));
      if (kind == BlockKind::rejects) effects.back().rejects.back()->append(payload);
    }
    for (SideEffects& each : effects) effects_.try_emplace(each.fingerprint, std::move(each));
    give_rows(id, rows);
  }

  void give_rows(NodeId id, RowLoader& rows) {
    LogicalNode& node = logical_[id];
    node.spec =
        CacheSpec{node.as<CacheSpec>().codec, std::make_shared<CacheContents>(rows.finish(), readings_)};
    node.inputs.clear();
    add_totals(plan_.totals, rows.totals());
  }

  /// The checkpoints behind it have their rows.
  void compute(NodeId id) {
    const std::uint64_t fingerprint = fingerprints_.of_checkpoint(id);
    SideEffects& effects = effects_[fingerprint] = {};
    effects.fingerprint = fingerprint;
    LogicalPlan behind = logical_;
    behind.sinks = {id};
    // The cache's rows are published only if it has an input to let go of.
    auto cache = std::make_shared<CacheContents>(logical_[id].as<CacheSpec>().contents->input());
    behind[id].spec = CacheSpec{logical_[id].as<CacheSpec>().codec, cache};
    normalize(behind);
    {
      HoldingStorage storage(run_.storage, effects);
      Execution execution(std::move(behind), run_.config, {.storage = &storage});
      HoldingExecutor executor(execution.state(), effects);
      Report report = execution.run(executor);
      effects.rows_rejected = std::exchange(report.rows_rejected, 0);
      add_totals(plan_.totals, report);
    }
    store(id, *cache->rows());
    cache.reset();
    try {
      load(id);
    } catch (const StaleCheckpoint&) {
      fail({"the checkpoint ", file_of(id),
            " was replaced as soon as it was written; give each job a folder of its own"});
    }
  }

  void store(NodeId id, const Shuffle& rows) {
    const auto storage = make_storage(/*overwrite=*/true);
    BlockWriter file(storage->add_output({file_of(id), true, "", ""}).create({}),
                     fingerprints_.of_checkpoint(id));
    write_rows(rows, run_, file);
    for (const NodeId each : ancestors_of(original_, {id})) {
      if (checkpoint_of(original_[each]) == nullptr) continue;
      const SideEffects& effects = effects_.at(fingerprints_.of_checkpoint(each));
      Buffer stored;
      save_record(effects, stored);
      file.write(BlockKind::side_effects, stored.view());
      for (const auto& held : effects.rejects) {
        file.write(BlockKind::rejects_path, held->path);
        held->copy([&](Bytes chunk) { file.write(BlockKind::rejects, chunk); });
      }
    }
    file.close();
    storage->commit();
  }

  LogicalPlan& logical_;
  /// As it was before any checkpoint had its rows.
  const LogicalPlan original_;
  PhysicalPlan& plan_;
  const RunContext& run_;
  Fingerprints fingerprints_;
  TableReadings readings_;
  /// By the fingerprint of their checkpoint, so that each counts once, however many later ones hold it.
  std::map<std::uint64_t, SideEffects> effects_;
};

SLUICE_DETAIL_API NodePtr checkpoint_node(Where where, const NodePtr& input, RecordCodec codec,
                                          CheckpointSpec spec) {
  if (spec.folder.empty()) fail({"the folder of a checkpoint is empty"});
  spec.resolve = CheckpointResolver::resolve;
  const Label label{text({"checkpoint ", spec.folder}), where};
  const auto checkpoint = std::make_shared<const CheckpointSpec>(std::move(spec));
  return make_node(label, CacheSpec{codec, std::make_shared<CacheContents>(input), checkpoint}, {input});
}

}  // namespace sluice::detail
