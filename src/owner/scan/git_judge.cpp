#include "owner/scan/git_judge.h"

#include "lib/base/symlinks.h"
#include "lib/base/system_paths.h"
#include "owner/scan/aside.h"

namespace agentuser::owner::scan {
namespace {

std::string owners_fact(const tree::Inode& file) { return "owner " + file.id().str(); }

/// A look below one of these would make the workstation contact a host of the agent's choice.
bool is_automounted(const std::string& path, const ScanContext& context) {
  return is_system_directory(path, kAutomounted) && !is_within(context.config.owner.home, path) &&
         std::ranges::none_of(context.trees.all(), [&](const tree::OpenTree& tree) {
           return is_within(tree.path, path);
         });
}

}  // namespace

void GitJudge::add_dependency(const std::string& path) {
  if (context_.trees.containing(path) != nullptr) findings.dependencies.insert(path);
}

std::optional<std::string> GitJudge::resolve(const std::string& path) {
  return resolve_path(path, [&](const PathStep& step) {
    if (is_automounted(step.path, context_)) return false;
    add_dependency(step.path);
    const auto link = step.is_symlink() ? context_.trees.open_file(step.path) : std::nullopt;
    if (!link) return true;
    if (!keep_or_move_aside(step.path, *link)) return false;
    findings.links.insert(step.path);
    return true;
  });
}

std::optional<std::pair<std::string, tree::Inode>> GitJudge::resolve_and_open(
    const std::string& path) {
  auto real = resolve(path);
  auto file = real ? context_.trees.open_file(*real) : std::nullopt;
  if (!file) return std::nullopt;
  // Watch the file itself: a write through a hard link raises no event in this directory.
  if (file->is_regular()) context_.watch(*file, *real, true);
  return std::pair(std::move(*real), std::move(*file));
}

Author GitJudge::likely_author(const std::string& path, const tree::Inode& file) const {
  if (context_.was_replaced(path)) return Author::kAgent;
  const Author writer = context_.authorship.writer_of(path);
  if (writer != Author::kUnknown) return writer;
  if (presumed_author == Author::kAgent) return Author::kAgent;
  const Author author = context_.authorship.author_of(path, file);
  if (author != Author::kUnknown) return author;
  return context_.earlier_covers.is_covered(path) ? Author::kOwner
                                                  : context_.authorship.fallback_author;
}

void GitJudge::disown(const tree::Inode& file) { context_.state.memory.remove(owners_fact(file)); }

bool GitJudge::keep_or_move_aside(const std::string& path, const tree::Inode& file) {
  KeeperState& state = context_.state;
  const std::string fact = owners_fact(file);
  const bool known =
      context_.authorship.writer_of(path) != Author::kAgent && state.memory.recall(fact);
  const Author author = known ? Author::kOwner : likely_author(path, file);
  state.warnings.remove(WarningKind::kUnattributed, path);
  if (author == Author::kAgent) {
    state.memory.remove(fact);
    if (context_.provenance(path, file) == Provenance::kOwnersVersion) return true;
    move_aside(context_, path);
    return false;
  }
  if (author == Author::kUnknown) {
    state.warnings.add(WarningKind::kUnattributed, path);
  } else {
    state.memory.add(fact);
    findings.has_owners_program = true;
  }
  return true;
}

std::optional<git::GitConfig> GitJudge::read_config(const tree::Inode& file) {
  if (!file.is_regular()) return git::GitConfig{};
  const auto text = git::read_control_file(file);
  return text ? configs_.parse(*text) : std::nullopt;
}

void GitJudge::make_readable(const std::string& path, const tree::Inode& file) {
  if (!file.is_regular() || file.reopen() || errno != EACCES) return;
  if (file.uid() == context_.config.agent.uid) {
    context_.request_access(file, false);
  } else if (file.links() == 1) {
    ::chmod(file.path().c_str(), (file.mode() & 0777) | S_IRUSR);
  }
  context_.watch(file, path, true);
}

git::GitConfig GitJudge::judge_config(const std::string& path, const tree::Inode& file,
                                      const tree::Inode& repository) {
  make_readable(path, file);
  const auto config = read_config(file);
  if (!config) {
    if (likely_author(path, file) != Author::kAgent) {
      keep_or_move_aside(path, file);
    } else {
      move_aside(context_, path, git::format_git_config({{"core.repositoryformatversion", "0"}}));
    }
    return {};
  }
  KeeperState& state = context_.state;
  git::GitConfig accepted;
  std::vector<std::string> unknown;
  for (const git::GitSetting& setting : *config) {
    bool inert = git::is_inert(setting);
    if (setting.key == "core.worktree") {
      // This setting says where a checkout writes, so it is harmless only if that is in a shared
      // tree.
      const auto checkout =
          resolve(git::relative_to(parent_path(path), setting.value.value_or("")));
      inert = checkout && context_.trees.containing(*checkout) != nullptr;
    }
    std::string fact =
        "setting " + repository.id().str() + " " + setting.key + "=" + setting.value.value_or("");
    if (inert || state.memory.recall(fact)) {
      accepted.push_back(setting);
      findings.has_owners_program = findings.has_owners_program || !inert;
    } else {
      unknown.push_back(std::move(fact));
    }
  }
  state.warnings.remove(WarningKind::kUnattributed, path);
  if (unknown.empty()) return accepted;

  const Author author = likely_author(path, file);
  if (author == Author::kAgent && context_.provenance(path, file) == Provenance::kOwnersVersion)
    return *config;
  if (author == Author::kOwner) {
    for (const auto& fact : unknown) state.memory.add(fact);
    findings.has_owners_program = true;
    return *config;
  }
  if (author == Author::kUnknown) {
    state.warnings.add(WarningKind::kUnattributed, path);
    return *config;
  }
  // The repository keeps its remotes, its branches and the owner's own settings.
  move_aside(context_, path, git::format_git_config(accepted));
  return accepted;
}

}  // namespace agentuser::owner::scan
