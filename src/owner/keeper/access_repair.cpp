#include "owner/keeper/access_repair.h"

#include "owner/keeper/requests.h"

namespace agentuser::owner::keeper {

void for_each_outermost(const Backlog& backlog,
                        const std::function<void(const std::string&, bool)>& look) {
  for (const auto& [path, recursive] : backlog) {
    bool included = false;
    for (auto above = parent_path(path); above != "/" && !included; above = parent_path(above)) {
      const auto found = backlog.find(above);
      included = found != backlog.end() && found->second;
    }
    if (!included) look(path, recursive);
  }
}

AccessRepair::AccessRepair(const KeeperStart& start, scan::TreeScanner& scanner)
    : scanner_(scanner),
      ledger_(Fd(start.ledger)),
      granter_({scanner.context().config, scanner.context().trees, ledger_,
                scanner.context().state.warnings,
                [&scanner](const std::string& path) { return scanner.is_hidden(path); },
                [&start](const tree::Inode& file) { return ask_acl_helper(start, file, false); },
                [this](const std::string& path) {
                  agents_files_.add(path);
                  has_skipped_ = has_skipped_ || expects_hand_back_;
                  return !expects_hand_back_;
                }}) {}

void AccessRepair::queue(const Backlog& changed) {
  if (later_.empty() && next_.empty()) due_ = KeeperClock::now() + kDelay;
  for (const auto& [path, recursive] : changed) {
    if (!scanner_.private_data().holds(parent_path(path))) later_[path] |= recursive;
  }
  if (later_.size() <= kLargestBacklog) return;
  later_.clear();
  repair_all_ = true;
}

void AccessRepair::queue_skipped() {
  if (!std::exchange(has_skipped_, false)) return;
  for (const std::string& path : agents_files()) later_[path] = true;
}

bool AccessRepair::run(bool at_once, tree::ProgressCounter& counter) {
  const scan::ScanContext& context = scanner_.context();
  try {
    if (std::exchange(repair_all_, false)) granter_.grant_all(counter);
    if (!at_once && KeeperClock::now() < due_) return true;
    Backlog due = std::exchange(next_, std::exchange(later_, {}));
    if (at_once) {
      for (const auto& [path, recursive] : std::exchange(next_, {})) due[path] |= recursive;
    }
    due_ = KeeperClock::now() + kDelay;
    for_each_outermost(due, [&](const std::string& path, bool recursive) {
      for (const WarningKind kind : {WarningKind::kNotChanged, WarningKind::kForeignFile}) {
        context.state.warnings.remove(kind, path);
      }
      granter_.grant(path, recursive, counter);
    });
    return granter_.finish();
  } catch (const Error& error) {
    // A full disk must not stop the guard.
    static_cast<void>(std::fprintf(stderr, "%s\n", describe(error).c_str()));
    context.state.warnings.add(WarningKind::kNotChanged, context.trees.all().front().path);
    return true;
  }
}

std::optional<KeeperClock::time_point> AccessRepair::next_run() const {
  if (repair_all_) return KeeperClock::now();
  return later_.empty() && next_.empty() ? std::nullopt : std::optional(due_);
}

}  // namespace agentuser::owner::keeper
