#include "root/workspace/workspace.h"

#include "lib/base/failpoint.h"
#include "root/workspace/review_workspace.h"

namespace agentuser::root::workspace {

Opaque ask_keeper(const char* job, const Opaque& request, const ProgressSink& progress) {
  // A walk reports several times a second, so this much silence means a stalled filesystem.
  constexpr std::chrono::seconds kPatience{120};
  return run_job({{kKeeperProgram, job}, kPatience, progress}, request);
}

std::unique_ptr<Workspace> Workspace::of(KeeperConfig config) {
  if (config.mode == ShareMode::kReview)
    return std::make_unique<ReviewWorkspace>(std::move(config));
  if (config.mode == ShareMode::kMapped)
    return std::make_unique<MappedWorkspace>(std::move(config));
  return std::make_unique<AclWorkspace>(std::move(config));
}

void Workspace::check_in_place() const { ask_keeper("check", pack(TreeJob{config_})); }

ScanResult Workspace::scan(const TreeJob& job, const ProgressSink& progress) const {
  return unpack<ScanResult>(ask_keeper("scan", pack(job), progress).bytes);
}

void Workspace::store(const Opaque& state) const {
  replace_file(join_path(config_.state_directory, kGrantedStateName), state.bytes, 0600);
  remove_file(join_path(config_.state_directory, kKeptStateName));
}

FileFacts Workspace::admit_and_store(ScanResult scanned, std::optional<Opaque> warnings,
                                     const ProgressSink& progress) const {
  Opaque state = admit_agent({.config = config_,
                              .entries = scanned.entries,
                              .state = std::move(scanned.state),
                              .hidden = std::move(scanned.hidden),
                              .warnings = std::move(warnings)},
                             progress);
  failpoint("admitted");
  if (!copied_tree())
    state = ask_keeper("record", pack(TreeJob{.config = config_, .state = state}), progress);
  store(state);
  return {.stored = {state}};
}

FileFacts Workspace::prepare(const ProgressSink& progress,
                             std::optional<StoredKeeperState> inherited) const {
  make_directory(config_.state_directory, 0700);
  const TreeJob job{
      .config = config_, .needs_every_cover = true, .inherited = std::move(inherited)};
  return admit_and_store(scan(job, progress), std::nullopt, progress);
}

FileFacts Workspace::sync(const ProgressSink& progress) const {
  // The scan comes first, while ownership still shows which files are the agent's.
  ScanResult scanned = scan({config_}, progress);
  store(scanned.state);
  const auto returned = hand_back({.config = config_, .entries = scanned.entries}, progress);
  if (scanned.met_unreadable_directory) scanned = scan({config_}, progress);
  return admit_and_store(std::move(scanned),
                         returned ? std::optional(returned->warnings) : std::nullopt, progress);
}

void Workspace::hand_back_listed(Opaque paths) const {
  static_cast<void>(hand_back({.config = config_, .paths = std::move(paths)}, {}));
}

void Workspace::before_start() const {
  // Its parent is root's alone, so only the keeper, which is given a descriptor, can write here.
  make_directory(config_.state_directory, 0700);
  make_directory(config_.copies_path(), 0777);
  remove_file(config_.agents_files_path());
}

FileFacts Workspace::release(const ProgressSink& progress) const {
  TreeJob job{.config = config_, .is_release = true};
  FileFacts facts;
  try {
    // Without a stored state no sandbox has run, so there is nothing to judge.
    if (path_exists(join_path(config_.state_directory, kGrantedStateName))) {
      const ScanResult scanned = scan(job, progress);
      job.entries = scanned.entries;
      facts.stored.granted = scanned.state;
      store(scanned.state);
    }
  } catch (const std::exception& error) {
    // Nothing here may keep the files from their owner.
    facts.scan_failure = error.what();
  }
  const auto returned = hand_back(job, progress);
  failpoint("handed-back");
  if (returned) facts.unfinished = returned->unfinished;
  if (!facts.unfinished) remove_file(config_.unsettled_path());
  facts.released = returned ? returned->warnings : Opaque();
  return facts;
}

}  // namespace agentuser::root::workspace
