#include "owner/keeper/tree_jobs.h"

#include "lib/protocol/job.h"
#include "owner/history/location.h"
#include "owner/history/recorder.h"
#include "owner/keeper/granter.h"
#include "owner/keeper/history_start.h"
#include "owner/keeper/requests.h"
#include "owner/keeper/tracked_files.h"
#include "owner/scan/tree_scanner.h"

namespace agentuser::owner::keeper {
namespace {

/// A fork's first state, or nothing if that takes a walk. Its keeper looks through the project at
/// each start, as any other does.
std::optional<KeeperState> inherit_state(const StoredKeeperState& stored,
                                         const KeeperConfig& config) {
  KeeperState state = parse_keeper_state(stored);
  const auto& warnings = state.warnings.paths();
  // In `acl` a secret without a cover is still unreadable, but in a fork it would not be.
  if (!state.is_large || warnings.contains(WarningKind::kNotCovered)) return std::nullopt;
  std::erase_if(state.covers,
                [&](const Cover& cover) { return !config.is_under_review(cover.path); });
  // It does not count as large yet, so that its first login waits for that look.
  KeeperState inherited{.rules = rules_digest(config), .covers = std::move(state.covers)};
  for (const WarningGroup& group : state.warnings.groups()) {
    if (group.concern == WarningKind::kHiddenSecret || group.concern == WarningKind::kVisibleSecret)
      inherited.warnings.add_all({group});
  }
  return inherited;
}

}  // namespace

ScanResult scan_trees(const KeeperStart& start, const tree::Trees& trees) {
  const KeeperConfig& config = start.job.config;
  if (const auto state =
          start.job.inherited ? inherit_state(*start.job.inherited, config) : std::nullopt) {
    return {format_keeper_state(*state)};
  }
  KeeperState state = parse_keeper_state(start.stored);
  const bool first_scan = state.rules.empty();
  // The grant that follows this scan finds these warnings again.
  state.warnings.clear({WarningKind::kForeignFile, WarningKind::kHardLink, WarningKind::kNotChanged,
                        WarningKind::kNotReturned});
  scan::Authorship authorship(config, start.quiet_until);
  const settings::SettingRules rules(start.local_presets);
  scan::ScanContext context{config, trees, state, authorship, rules};
  context.request_access = [&](const tree::Inode& file, bool unlock) {
    return ask_acl_helper(start, file, unlock);
  };
  context.provenance = [&](const std::string& path, const tree::Inode& file) {
    return provenance_of(state, path, file);
  };
  scan::TreeScanner scanner(std::move(context));
  tree::ProgressCounter counter = tree::reporting_counter("looking through the files", 0);
  scanner.scan_all(counter);
  scanner.warn_of_tracked_files(first_scan);

  const auto& warnings = state.warnings.paths();
  const auto uncovered = warnings.find(WarningKind::kNotCovered);
  if (start.job.needs_every_cover && uncovered != warnings.end()) {
    throw Error(
        "more than 1,000 files would be hidden or protected, such as " + *uncovered->second.begin(),
        "name their directories in files.hide or files.protect instead", ErrorKind::kInvalid);
  }
  return {format_keeper_state(state), pack(scanner.hidden_paths()), counter.count(),
          warnings.contains(WarningKind::kUnreadable)};
}

Opaque grant_trees(const KeeperStart& start, const tree::Trees& trees) {
  const TreeJob& job = start.job;
  KeeperState state = parse_keeper_state({job.state});
  const auto listed = unpack<std::vector<std::string>>(job.hidden.bytes);
  const std::set<std::string> hidden(listed.begin(), listed.end());
  const tree::LedgerWriter ledger{Fd(start.ledger)};
  Granter granter({job.config, trees, ledger, state.warnings,
                   [&](const std::string& path) { return hidden.contains(path); },
                   [&](const tree::Inode& file) { return ask_acl_helper(start, file, false); }});
  tree::ProgressCounter counter = tree::reporting_counter("sharing the files", job.entries);
  granter.grant_all(counter);
  if (job.warnings) state.warnings.add_all(unpack<std::vector<WarningGroup>>(job.warnings->bytes));
  return format_keeper_state(state);
}

Opaque record_trees(const KeeperStart& start, const tree::Trees& trees) {
  const KeeperConfig& config = start.job.config;
  KeeperState state = parse_keeper_state({start.job.state});
  try {
    const std::int64_t size = history_size(config);
    if (size == 0) {
      state.history_gaps = {};
      return format_keeper_state(state);
    }
    require_known_authors(trees);
    const Fd lock =
        lock_for_keeper(history::store_directory(config.owner.home, config.trees[0].path), false);
    if (!lock) return start.job.state;
    std::int64_t done = 0;
    std::int64_t total = 0;
    tree::ProgressCounter counter([&](std::uint64_t) {
      report_progress({"copying the files to the history", static_cast<std::uint64_t>(done),
                       static_cast<std::uint64_t>(total == 0 ? 0 : std::max(done, total))});
    });
    history::Recorder recorder(config, trees, size,
                               {.on_step = [&](std::int64_t files, std::int64_t of) {
                                 done = files;
                                 total = of;
                                 counter.step();
                               }});
    recorder.follow_guard(findings_of(state));
    recorder.record_all(true, state.history_gaps.stopped.has_value());
    state.history_gaps = recorder.gaps();
  } catch (const Error& error) {
    state.history_gaps = {.stopped = describe_stop(error)};
  }
  return format_keeper_state(state);
}

}  // namespace agentuser::owner::keeper
