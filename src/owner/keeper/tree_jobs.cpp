#include "owner/keeper/tree_jobs.h"

#include "owner/keeper/granter.h"
#include "owner/keeper/requests.h"
#include "owner/keeper/tracked_files.h"
#include "owner/scan/tree_scanner.h"

namespace agentuser::owner::keeper {

ScanResult scan_trees(const KeeperStart& start, const tree::Trees& trees) {
  const KeeperConfig& config = start.job.config;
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

}  // namespace agentuser::owner::keeper
