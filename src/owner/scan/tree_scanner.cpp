#include "owner/scan/tree_scanner.h"

#include "lib/base/path_sets.h"
#include "lib/base/symlinks.h"
#include "lib/tree/secret_names.h"
#include "owner/scan/aside.h"

namespace agentuser::owner::scan {
namespace {

/// Packages ship test keys and editor settings, and a cover there would break `npm ci`.
bool is_in_packages_or_git(const tree::OpenTree& tree, const std::string& path) {
  const std::string_view relative = std::string_view(path).substr(tree.path.size());
  return tree.role == TreeRole::kGitCommon ||
         std::ranges::any_of(
             std::array{"/node_modules/", "/site-packages/", "/.git/"},
             [&](const char* part) { return relative.find(part) != relative.npos; });
}

bool holds_private_key(const tree::Inode& file) {
  return git::read_control_file(file).value_or("").find("PRIVATE KEY-----") != std::string::npos;
}

/// Source files such as id_mapping.cpp begin as ssh's keys do.
bool is_only_named_like_a_key(const std::string& path, const tree::Inode& file) {
  const auto has_ending = [&](const char* ending) { return path.ends_with(ending); };
  return base_name(path).starts_with("id_") &&
         std::ranges::none_of(std::array{".key", ".pem", ".ppk", ".p12"}, has_ending) &&
         !holds_private_key(file);
}

/// ssh-keygen creates a private key with mode 644 and relies on its umask, which a default ACL
/// overrides. Only a file born in a shared directory has an entry for the owner, and git, which
/// creates files with mode 666, leaves a mask that allows writing.
bool is_key_that_lost_its_umask(const tree::Inode& file, const tree::Permissions& permissions,
                                const tree::Parties& parties) {
  const tree::Acl& acl = permissions.access;
  return file.uid() == parties.owner && acl.users.contains(parties.owner) &&
         acl.users.contains(parties.agent) && acl.mask == tree::kMayRead && holds_private_key(file);
}

}  // namespace

TreeScanner::TreeScanner(ScanContext context)
    : context_(std::move(context)),
      guard_(context_),
      private_data_(context_),
      parties_(tree::parties_of(context_.config)),
      hide_(context_.config.hide),
      protect_(context_.config.protect),
      secrets_(tree::secret_patterns()),
      history_(
          resolve_path(join_path(context_.config.owner.home, kHistoryDirectory)).value_or("")) {
  for (const Cover& cover : context_.state.covers) context_.earlier_covers.add(cover);
}

void TreeScanner::scan_all(tree::ProgressCounter& counter) {
  FileWarnings& warnings = context_.state.warnings;
  warnings.clear({WarningKind::kSpecialFile, WarningKind::kOtherMount, WarningKind::kUnreadable,
                  WarningKind::kTooDeep, WarningKind::kVisibleSecret, WarningKind::kHiddenSecret,
                  WarningKind::kReadOnlyLink, WarningKind::kWritableLink, WarningKind::kNotCovered,
                  WarningKind::kNotWatched, WarningKind::kNewSetting, WarningKind::kUnattributed,
                  WarningKind::kTooManyRepositories, WarningKind::kPrivateData});
  const FileWarnings earlier = warnings;
  for (const auto& entry : earlier.paths()) {
    for (const auto& path : entry.second) {
      const bool has_gone = !context_.trees.open_file(path) && errno == ENOENT;
      if (has_gone || context_.trees.containing(path) == nullptr) warnings.forget(path);
    }
  }
  covers_ = {};
  link_targets_.clear();
  uncovered_secrets_.clear();
  covers_changed_ = true;
  links_.take_incomplete();
  const std::uint64_t counted = counter.count();
  for (const tree::OpenTree& tree : context_.trees.all()) scan(tree.path, true, counter);
  constexpr std::uint64_t kLargestSmallTree = 10'000;
  context_.state.is_large = counter.count() - counted > kLargestSmallTree;
  cover_outside_links();
  update_covers(counter);
  // Facts are dropped only after a complete walk: they may be about files in an unreadable
  // directory.
  if (!warnings.paths().contains(WarningKind::kUnreadable)) context_.state.memory.sweep();
}

void TreeScanner::scan(const std::string& path, bool recursive, tree::ProgressCounter& counter) {
  FileWarnings& warnings = context_.state.warnings;
  guard_.notice_change(path);
  const auto visitor = [&](const tree::OpenTree& tree, const tree::WalkEntry& entry) {
    counter.step();
    return visit(tree, entry, recursive || entry.path != path);
  };
  const auto file = context_.trees.open_file(path);
  if (!file && errno == EACCES) {
    if (!private_data_.holds(path)) warnings.add(WarningKind::kUnreadable, path);
    return;
  }
  if (!file || !file->is_directory()) {
    covers_changed_ = covers_.forget(path) || covers_changed_;
    private_data_.forget(path);
    for (const WarningKind kind : {WarningKind::kVisibleSecret, WarningKind::kHiddenSecret}) {
      warnings.remove(kind, path);
    }
  }
  if (!file) warnings.forget(path);
  if (warnings.has_within(WarningKind::kUnreadable, path)) {
    recursive = true;
    const auto closed = warnings.paths().at(WarningKind::kUnreadable);
    for (const auto& each : closed) {
      if (is_within(each, path)) warnings.remove(WarningKind::kUnreadable, each);
    }
  }
  context_.trees.walk_from(path, visitor);
}

Fd TreeScanner::visit(const tree::OpenTree& tree, const tree::WalkEntry& entry, bool recursive) {
  const std::string& path = entry.path;
  // Most entries are judged by name alone, and never opened.
  std::optional<tree::Inode> file;
  const auto open = [&] {
    if (!file) file = tree::Inode::open(entry.directory, entry.name);
    return file.has_value();
  };
  // Only on a mapped mount can the agent write through any hard link.
  const bool mapped = !context_.config.uses_acls() && !context_.config.is_under_review(tree.path);
  if ((entry.type != DT_LNK && (entry.type != DT_REG || mapped)) && !open()) return {};
  if (file && file->mount() != tree.top.mount()) {
    context_.state.warnings.add(WarningKind::kOtherMount, path);
    return {};
  }
  const bool directory = file && file->is_directory();
  if (entry.depth == 0) return directory ? enter(*file, entry, recursive) : Fd();

  const char* relative = path.c_str() + tree.path.size() + 1;
  const bool by_pattern = tree.role != TreeRole::kGitCommon;
  const auto hidden = by_pattern ? hide_.match(relative, directory) : std::nullopt;
  const auto read_only = by_pattern ? protect_.match(relative, directory) : std::nullopt;
  if (hidden.value_or(false) || path == history_) {
    cover(path, CoverKind::kHide);
    return {};
  }
  guard_.notice(path, entry.name);
  if (read_only.value_or(false) && open()) protect(path, *file, CoverKind::kReadOnly);
  if (directory) {
    guard_.notice_directory(path, *file);
    const bool opened = private_data_.look_at(*file, path);
    if (opened) opened_.insert(path);
    return enter(*file, entry, recursive || opened);
  }

  const auto built_in = [&](bool matches) {
    return matches && !is_in_packages_or_git(tree, path) && open();
  };
  if (!hidden && built_in(secrets_.match(relative, false).value_or(false)) && file->is_regular())
    consider_secret(path, *file);
  if (!read_only) {
    using settings::SettingKind;
    const SettingKind kind = context_.settings.kind_of(relative);
    const bool may_be_link = entry.type == DT_LNK || entry.type == DT_UNKNOWN;
    if ((link_targets_.contains(path) && open()) ||
        (built_in(may_be_link && context_.settings.is_setting_directory(relative)) &&
         file->is_symlink())) {
      consider_setting(path, *file, SettingKind::kRunsPrograms);
    } else if (built_in(kind != SettingKind::kNone)) {
      consider_setting(path, *file, kind);
    }
  }
  if (file && !file->is_regular() && !file->is_symlink()) consider_special(path, *file);
  if (mapped && file && file->is_regular() && file->links() > 1) links_.count(*file, entry);
  return {};
}

Fd TreeScanner::enter(const tree::Inode& directory, const tree::WalkEntry& entry, bool recursive) {
  if (!recursive) return {};
  FileWarnings& warnings = context_.state.warnings;
  if (entry.depth >= tree::kMaxSharedDepth) {
    warnings.add(WarningKind::kTooDeep, entry.path);
    return {};
  }
  Fd listing = directory.reopen();
  if (!listing && errno != ENOENT && !private_data_.holds(entry.path))
    warnings.add(WarningKind::kUnreadable, entry.path);
  context_.watch(directory, entry.path, false);
  return listing;
}

Author TreeScanner::author_of_private(const std::string& path, const tree::Inode& file) const {
  // In `acl` the agent cannot make a private file or a socket that is the owner's.
  if (context_.config.uses_acls()) {
    return file.uid() == parties_.agent ? Author::kAgent : Author::kOwner;
  }
  return context_.earlier_covers.is_covered(path) ? Author::kOwner
                                                  : context_.authorship.author_of(path, file);
}

void TreeScanner::consider_secret(const std::string& path, const tree::Inode& file) {
  if (file.uid() == parties_.agent) {
    context_.is_agents(file, Author::kAgent);
    return;
  }
  if (context_.is_still_agents(path, file, author_of_private(path, file))) return;
  // A failed chmod leaves it readable by others, but the cover still keeps the agent out.
  const tree::Permissions permissions = file.permissions();
  const bool lost_umask = is_key_that_lost_its_umask(file, permissions, parties_);
  if (lost_umask) ::chmod(file.path().c_str(), file.mode() & S_IRWXU);
  const bool hide = lost_umask || tree::is_private(permissions, parties_);
  if (hide) cover(path, CoverKind::kHide);
  if (hide && !is_hidden(path)) uncovered_secrets_.insert(path);
  // Only the warning depends on the contents, since a key is empty when it is made.
  if (!hide && is_only_named_like_a_key(path, file)) return;
  context_.state.warnings.add(hide ? WarningKind::kHiddenSecret : WarningKind::kVisibleSecret,
                              path);
}

void TreeScanner::consider_setting(const std::string& path, const tree::Inode& file,
                                   settings::SettingKind kind) {
  FileWarnings& warnings = context_.state.warnings;
  warnings.remove(WarningKind::kNewSetting, path);
  warnings.remove(WarningKind::kUnattributed, path);
  const bool was_covered = context_.earlier_covers.is_covered(path);
  Author author = context_.authorship.author_of(path, file);
  if (author == Author::kUnknown) {
    author = was_covered ? Author::kOwner : context_.authorship.fallback_author;
  }
  if (kind == settings::SettingKind::kByFrontMatter && file.is_regular()) {
    const auto text = git::read_control_file(file);
    if (text && !context_.settings.has_program_key(*text)) return;
  }
  bool agents = context_.is_still_agents(path, file, author);
  const Provenance provenance = agents ? context_.provenance(path, file) : Provenance::kUnknown;
  if (provenance == Provenance::kReplacement) return move_aside(context_, path);
  // The agent must be able to remove its own checkout, so this gets a watch and no cover.
  if (provenance == Provenance::kCopy && !was_covered) return context_.watch(file, path, true);
  if (provenance == Provenance::kOwnersVersion) {
    context_.state.memory.remove("agent " + file.id().str());
    agents = false;
  }
  if (agents) {
    warnings.add(WarningKind::kNewSetting, path);
  } else if (author == Author::kUnknown) {
    warnings.add(WarningKind::kUnattributed, path);
  }
  // A descriptor that was opened before the cover can still write.
  if (file.is_regular()) context_.watch(file, path, true);
  const bool is_copied = kind == settings::SettingKind::kSaved && file.is_regular();
  if (!agents || was_covered)
    protect(path, file, is_copied ? CoverKind::kPrivateCopy : CoverKind::kFollowsGit);
}

void TreeScanner::consider_special(const std::string& path, const tree::Inode& file) {
  if (context_.is_agents(file, author_of_private(path, file))) return;
  // Whatever listens there runs outside the sandbox.
  cover(path, CoverKind::kHide);
  context_.state.warnings.add(WarningKind::kSpecialFile, path);
}

void TreeScanner::cover(const std::string& path, CoverKind kind) {
  const CoverKind present = covers_.strongest(path);
  if (kind != CoverKind::kHide &&
      (present == kind || present == CoverKind::kReadOnly || present == CoverKind::kHide))
    return;
  if (covers_.size() >= kMaxCovers && covers_.find(path) == nullptr) {
    context_.state.warnings.add(WarningKind::kNotCovered, path);
    if (!context_.earlier_covers.is_covered(path)) return;
  }
  covers_.add(kind == CoverKind::kPrivateCopy ? private_copy_of(path, context_.trees)
                                              : Cover{path, kind});
  covers_changed_ = true;
}

void TreeScanner::protect(const std::string& path, const tree::Inode& file, CoverKind kind) {
  cover(path, kind);
  if (!file.is_symlink()) return;
  // A link is only as safe as what it leads to. Nothing outside the trees is shown because of it.
  const auto target = resolve_path(path, [&](const PathStep& step) {
    if (context_.trees.containing(step.path) == nullptr) return true;
    if (step.is_symlink()) cover(step.path, CoverKind::kReadOnly);
    if (link_targets_.size() < kMaxCovers) link_targets_.insert(step.path);
    return true;
  });
  const auto found = target ? context_.trees.open_file(*target) : std::nullopt;
  if (found && !found->is_symlink() && *target != context_.trees.containing(*target)->path) {
    consider_setting(*target, *found, settings::SettingKind::kRunsPrograms);
  }
}

void TreeScanner::cover_outside_links() {
  std::size_t covered = 0;
  for (const auto& path : links_.take_incomplete()) {
    if (covers_.is_covered(path)) continue;
    const bool affordable = covered < kMaxCoveredLinks && covers_.size() < kMaxCovers &&
                            !is_in_packages_or_git(*context_.trees.containing(path), path);
    if (affordable) {
      cover(path, CoverKind::kReadOnly);
      ++covered;
    }
    context_.state.warnings.add(
        affordable ? WarningKind::kReadOnlyLink : WarningKind::kWritableLink, path);
  }
}

bool TreeScanner::update_covers(tree::ProgressCounter& counter) {
  // The agent's own links cannot lead out: it sees nothing else on this filesystem.
  bool complete = true;
  for (const auto& path : links_.take_incomplete()) {
    const auto file = context_.trees.open_file(path);
    if (!file || context_.authorship.author_of(path, *file) == Author::kAgent) continue;
    if (context_.earlier_covers.find(path) != nullptr) cover(path, CoverKind::kReadOnly);
    complete = false;
  }
  const bool git_changed = guard_.check(counter);
  if (!context_.agent_may_run) {
    context_.remote_marks.write(context_);
    context_.replaced.clear();
  }
  if (!std::exchange(covers_changed_, false) && !git_changed) return complete;

  CoverSet all = guard_.covers();
  for (const auto& entry : covers_.all()) all.add(entry.second);
  context_.state.covers = all.arranged(context_.trees);
  context_.state.rules = rules_digest(context_.config);
  context_.earlier_covers = {};
  for (const Cover& cover : context_.state.covers) context_.earlier_covers.add(cover);
  list_histories();
  return complete;
}

/// Each history costs a look at the refs at every start, so only the checkouts that need one get
/// it.
void TreeScanner::list_histories() {
  auto& histories = context_.state.histories;
  std::erase_if(histories, [&](const auto& entry) {
    return context_.trees.containing(entry.first) == nullptr;
  });
  for (const auto& [checkout, repository] : guard_.guarded_checkouts()) {
    const tree::OpenTree* tree = context_.trees.containing(checkout);
    if (tree == nullptr || context_.config.is_under_review(checkout)) continue;
    const bool is_needed = tree->path == checkout || holds_within(covers_.all(), checkout) ||
                           !repository->control_paths.empty();
    if (!histories.contains(checkout)) {
      // With a full memory, a repository that the agent made could pass for the owner's.
      if (!is_needed || histories.size() >= kMaxHistories || context_.state.memory.is_full())
        continue;
      // Another checkout of the same repository may know already which commits are the agent's.
      const std::string& common = repository->common;
      const auto sibling = std::ranges::find_if(
          histories, [&](const auto& entry) { return entry.second.repository == common; });
      histories[checkout] = sibling == histories.end() ? CheckoutHistory{} : sibling->second;
      histories[checkout].switched.clear();
    }
    CheckoutHistory& history = histories[checkout];
    history.repository = repository->common;
    history.object_format = repository->object_format;
    history.control_paths.clear();
    for (const std::string& path : repository->control_paths) {
      if (path.starts_with(checkout + "/"))
        history.control_paths.push_back(path.substr(checkout.size() + 1));
    }
  }
}

void TreeScanner::warn_of_tracked_files(bool first_scan) {
  FileWarnings& warnings = context_.state.warnings;
  warnings.clear({WarningKind::kHiddenButTracked, WarningKind::kProtectedButTracked});
  for (const tree::OpenTree& tree : context_.trees.all()) {
    if (!guard_.guarded_checkouts().contains(tree.path) && !first_scan) continue;
    const auto warn = [&](CoverKind kind, WarningKind warning) {
      std::vector<std::string> covered;
      for (const auto& [path, cover] : covers_.all()) {
        if (cover.kind == kind && is_within(path, tree.path))
          covered.push_back(path.substr(tree.path.size() + 1));
      }
      for (const auto& path : git::tracked_among(tree.path, covered)) warnings.add(warning, path);
    };
    warn(CoverKind::kHide, WarningKind::kHiddenButTracked);
    if (!context_.config.is_under_review(tree.path))
      warn(CoverKind::kReadOnly, WarningKind::kProtectedButTracked);
  }
}

std::vector<std::string> TreeScanner::hidden_paths() const {
  std::vector<std::string> paths(uncovered_secrets_.begin(), uncovered_secrets_.end());
  for (const Cover& cover : context_.state.covers) {
    if (cover.kind == CoverKind::kHide) paths.push_back(cover.path);
  }
  return paths;
}

bool TreeScanner::is_hidden(const std::string& path) const {
  const Cover* cover = covers_.find(path);
  return (cover != nullptr && cover->kind == CoverKind::kHide) || uncovered_secrets_.contains(path);
}

}  // namespace agentuser::owner::scan
