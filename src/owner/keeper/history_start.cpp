#include "owner/keeper/history_start.h"

#include <sys/file.h>

#include "lib/base/private_directories.h"
#include "lib/settings/quantities.h"
#include "owner/history/coverage.h"
#include "owner/keeper/places.h"

namespace agentuser::owner::keeper {

std::int64_t history_size(const KeeperConfig& config) {
  if (config.mode == ShareMode::kReview || config.history_size.value_or("off") == "off") return 0;
  return static_cast<std::int64_t>(agentuser::settings::parse_size(*config.history_size));
}

void require_known_authors(const tree::Trees& trees) {
  for (const tree::OpenTree* tree : history::covered_trees(trees)) {
    const std::string filesystem = tree::filesystem_name(tree->top);
    if (!is_network_filesystem(filesystem) && !tree::handle_of(tree->top.fd()).empty()) continue;
    throw Error(
        "the filesystem of " + tree->path + " (" + filesystem + ") cannot say who changes a file",
        "use a clone on a local disk");
  }
}

Fd lock_for_keeper(const std::string& store_directory, bool waits) {
  make_private_directories(store_directory);
  Fd file = open_file(join_path(store_directory, "keeper.lock"), O_RDWR | O_CREAT, 0600);
  if (::flock(file.get(), LOCK_EX | (waits ? 0 : LOCK_NB)) == 0) return file;
  if (errno != EWOULDBLOCK) throw_errno("lock", store_directory);
  return {};
}

history::GuardsFindings findings_of(const KeeperState& state) {
  history::GuardsFindings findings;
  for (const auto& [checkout, history] : state.histories) {
    for (const std::string& path : history.control_paths)
      findings.watched.insert(join_path(checkout, path));
  }
  std::set<std::string> flagged;
  for (const WarningGroup& group : state.warnings.flags().groups()) {
    for (const std::string& path : group.paths)
      flagged.insert(path.substr(0, path.rfind(".agentuser-aside")));
  }
  for (const Cover& cover : state.covers) {
    if (cover.kind == CoverKind::kPin) continue;
    if (cover.kind == CoverKind::kHide) findings.hidden.insert(cover.path);
    const bool is_owners = cover.kind != CoverKind::kHide && !flagged.contains(cover.path);
    (is_owners ? findings.covered : findings.watched).insert(cover.path);
  }
  findings.watched.merge(flagged);
  return findings;
}

std::string describe_stop(const std::exception& error) {
  const auto* ours = dynamic_cast<const Error*>(&error);
  const bool has_step = ours != nullptr && !ours->next_step().empty();
  return printable(error.what() + (has_step ? " (try: " + ours->next_step() + ")" : ""));
}

}  // namespace agentuser::owner::keeper
