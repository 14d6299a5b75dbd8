#include "sharing/inspector.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/files.h"

namespace agentuser {
namespace {

std::vector<std::string> secret_patterns() {
  return {".env*", "*.pem", "*.key", "id_*", "!id_*.pub"};
}

/// Packages ship test keys and editor settings, and a cover there would break `npm ci`.
bool is_installed_or_gits(const OpenTree& tree, const std::string& path) {
  const std::string_view relative = std::string_view(path).substr(tree.path.size());
  return tree.role == TreeRole::kGitCommon ||
         std::ranges::any_of(
             std::array{"/node_modules/", "/site-packages/", "/.git/"},
             [&](const char* part) { return relative.find(part) != relative.npos; });
}

/// ssh-keygen creates a private key with mode 644 and relies on its umask, which a default ACL
/// overrides. Only a file born in a shared directory has an entry for the owner, and git, which
/// creates files with mode 666, leaves a mask that allows writing.
bool is_key_that_lost_its_umask(const Inode& file, const Permissions& permissions,
                                const Parties& parties) {
  const Acl& acl = permissions.access;
  return file.uid() == parties.owner && acl.users.contains(parties.owner) &&
         acl.users.contains(parties.agent) && acl.mask == kMayRead &&
         read_control_file(file).value_or("").find("PRIVATE KEY-----") != std::string::npos;
}

}  // namespace

Inspector::Inspector(Lookout lookout)
    : lookout_(std::move(lookout)),
      guard_(lookout_),
      parties_(lookout_.brief.parties()),
      hide_(lookout_.brief.hide),
      protect_(lookout_.brief.protect),
      secrets_(secret_patterns()),
      settings_(setting_patterns()) {
  for (const Cover& cover : lookout_.findings.covers) lookout_.standing.add(cover);
}

void Inspector::inspect_all(Pulse& pulse) {
  Notes& notes = lookout_.findings.notes;
  notes.clear({Concern::kSpecialFile, Concern::kOtherMount, Concern::kUnreadable, Concern::kTooDeep,
               Concern::kVisibleSecret, Concern::kHiddenSecret, Concern::kReadOnlyLink,
               Concern::kWritableLink, Concern::kNotCovered, Concern::kNotWatched,
               Concern::kNewSetting, Concern::kUnattributed, Concern::kTooManyRepositories});
  const Notes earlier = notes;
  for (const auto& entry : earlier.paths()) {
    for (const auto& path : entry.second) {
      if (!lookout_.trees.open_file(path) && errno == ENOENT) notes.forget(path);
    }
  }
  covers_ = {};
  link_targets_.clear();
  uncovered_secrets_.clear();
  covers_changed_ = true;
  links_.take_incomplete();
  for (const OpenTree& tree : lookout_.trees.all()) inspect(tree.path, true, pulse);
  cover_outside_links();
  conclude();
  // What could not be seen this time must not be forgotten.
  if (!notes.paths().contains(Concern::kUnreadable)) lookout_.findings.memory.sweep();
}

void Inspector::inspect(const std::string& path, bool recursive, Pulse& pulse) {
  Notes& notes = lookout_.findings.notes;
  guard_.notice_change(path);
  const auto visitor = [&](const OpenTree& tree, const WalkEntry& entry) {
    pulse.step();
    return visit(tree, entry, recursive);
  };
  const auto file = lookout_.trees.open_file(path);
  if (!file && errno == EACCES) {
    notes.add(Concern::kUnreadable, path);
    return;
  }
  if (!file || !file->is_directory()) {
    covers_changed_ = covers_.forget(path) || covers_changed_;
    for (const Concern concern : {Concern::kVisibleSecret, Concern::kHiddenSecret}) {
      notes.remove(concern, path);
    }
  }
  if (!file) notes.forget(path);
  if (notes.has_within(Concern::kUnreadable, path)) {
    recursive = true;
    const auto closed = notes.paths().at(Concern::kUnreadable);
    for (const auto& each : closed) {
      if (is_within(each, path)) notes.remove(Concern::kUnreadable, each);
    }
  }
  lookout_.trees.walk_from(path, visitor);
}

Fd Inspector::visit(const OpenTree& tree, const WalkEntry& entry, bool recursive) {
  const std::string& path = entry.path;
  // Most entries are judged by name alone, and never opened.
  std::optional<Inode> file;
  const auto open = [&] {
    if (!file) file = Inode::open(entry.directory, entry.name);
    return file.has_value();
  };
  // Only on a mapped mount can the agent write through any hard link.
  const bool mapped =
      lookout_.brief.mode != ShareMode::kAcl && !lookout_.brief.is_under_review(tree.path);
  if ((entry.type != DT_LNK && (entry.type != DT_REG || mapped)) && !open()) return {};
  if (file && file->mount() != tree.top.mount()) {
    lookout_.findings.notes.add(Concern::kOtherMount, path);
    return {};
  }
  const bool directory = file && file->is_directory();
  if (entry.depth == 0) return directory ? enter(*file, entry, recursive) : Fd();

  const char* relative = path.c_str() + tree.path.size() + 1;
  const bool by_pattern = tree.role != TreeRole::kGitCommon;
  const auto hidden = by_pattern ? hide_.match(relative, directory) : std::nullopt;
  const auto read_only = by_pattern ? protect_.match(relative, directory) : std::nullopt;
  if (hidden.value_or(false)) {
    cover(path, CoverKind::kHide);
    return {};
  }
  guard_.notice(path, entry.name);
  if (read_only.value_or(false) && open()) protect(path, *file);
  if (directory) return enter(*file, entry, recursive);

  const auto built_in = [&](const PathPatterns& patterns) {
    return patterns.match(relative, false).value_or(false) && !is_installed_or_gits(tree, path) &&
           open();
  };
  if (!hidden && built_in(secrets_) && file->is_regular()) consider_secret(path, *file);
  if (!read_only && (built_in(settings_) || (link_targets_.contains(path) && open()))) {
    consider_setting(path, *file);
  }
  if (file && !file->is_regular() && !file->is_symlink()) consider_special(path, *file);
  if (mapped && file && file->is_regular() && file->links() > 1) links_.count(*file, entry);
  return {};
}

Fd Inspector::enter(const Inode& directory, const WalkEntry& entry, bool recursive) {
  if (!recursive) return {};
  Notes& notes = lookout_.findings.notes;
  if (entry.depth >= kMaxSharedDepth) {
    notes.add(Concern::kTooDeep, entry.path);
    return {};
  }
  Fd listing = directory.reopen();
  if (!listing && directory.uid() == parties_.agent && lookout_.admit(directory, false)) {
    listing = directory.reopen();
  }
  if (!listing && errno != ENOENT) notes.add(Concern::kUnreadable, entry.path);
  lookout_.watch(directory, entry.path, false);
  return listing;
}

Author Inspector::author_of_private(const std::string& path, const Inode& file) const {
  // In `acl` the agent cannot make a private file or a socket that is the owner's.
  if (lookout_.brief.mode == ShareMode::kAcl) {
    return file.uid() == parties_.agent ? Author::kAgent : Author::kOwner;
  }
  return lookout_.standing.shields(path) ? Author::kOwner : lookout_.authorship.of(path, file);
}

void Inspector::consider_secret(const std::string& path, const Inode& file) {
  if (file.uid() == parties_.agent) {
    lookout_.is_agents(file, Author::kAgent);
    return;
  }
  if (lookout_.is_still_agents(path, file, author_of_private(path, file))) return;
  // A failed chmod leaves it readable by others, but the cover still keeps the agent out.
  const Permissions permissions = file.permissions();
  const bool lost_umask = is_key_that_lost_its_umask(file, permissions, parties_);
  if (lost_umask) ::chmod(file.path().c_str(), file.mode() & S_IRWXU);
  const bool hide = lost_umask || is_private(permissions, parties_);
  if (hide) cover(path, CoverKind::kHide);
  if (hide && !is_hidden(path)) uncovered_secrets_.insert(path);
  lookout_.findings.notes.add(hide ? Concern::kHiddenSecret : Concern::kVisibleSecret, path);
}

void Inspector::consider_setting(const std::string& path, const Inode& file) {
  Notes& notes = lookout_.findings.notes;
  const bool was_covered = lookout_.standing.shields(path);
  Author author = lookout_.authorship.of(path, file);
  if (author == Author::kUnknown) {
    author = was_covered ? Author::kOwner : lookout_.authorship.suspect;
  }
  const bool agents = lookout_.is_still_agents(path, file, author);
  notes.remove(Concern::kNewSetting, path);
  notes.remove(Concern::kUnattributed, path);
  if (agents) {
    notes.add(Concern::kNewSetting, path);
  } else if (author == Author::kUnknown) {
    notes.add(Concern::kUnattributed, path);
  }
  if (!agents || was_covered) protect(path, file);
}

void Inspector::consider_special(const std::string& path, const Inode& file) {
  if (lookout_.is_agents(file, author_of_private(path, file))) return;
  // Whatever listens there runs outside the sandbox.
  cover(path, CoverKind::kHide);
  lookout_.findings.notes.add(Concern::kSpecialFile, path);
}

void Inspector::cover(const std::string& path, CoverKind kind) {
  if (kind == CoverKind::kReadOnly && covers_.shields(path)) return;
  if (covers_.size() >= kMaxCovers && covers_.find(path) == nullptr) {
    lookout_.findings.notes.add(Concern::kNotCovered, path);
    if (!lookout_.standing.shields(path)) return;
  }
  covers_.add({path, kind});
  covers_changed_ = true;
}

void Inspector::protect(const std::string& path, const Inode& file) {
  cover(path, CoverKind::kReadOnly);
  if (!file.is_symlink()) return;
  // A link is only as safe as what it leads to. Nothing outside the trees is shown because of it.
  const auto target = resolve_path(path, [&](const std::string& step, bool is_symlink) {
    if (lookout_.trees.containing(step) == nullptr) return true;
    if (is_symlink) cover(step, CoverKind::kReadOnly);
    if (link_targets_.size() < kMaxCovers) link_targets_.insert(step);
    return true;
  });
  const auto found = target ? lookout_.trees.open_file(*target) : std::nullopt;
  if (found && !found->is_symlink() && *target != lookout_.trees.containing(*target)->path) {
    consider_setting(*target, *found);
  }
}

void Inspector::cover_outside_links() {
  std::size_t covered = 0;
  for (const auto& path : links_.take_incomplete()) {
    if (covers_.shields(path)) continue;
    const bool affordable = covered < kMaxCoveredLinks && covers_.size() < kMaxCovers &&
                            !is_installed_or_gits(*lookout_.trees.containing(path), path);
    if (affordable) {
      cover(path, CoverKind::kReadOnly);
      ++covered;
    }
    lookout_.findings.notes.add(affordable ? Concern::kReadOnlyLink : Concern::kWritableLink, path);
  }
}

bool Inspector::conclude() {
  // The agent's own links cannot lead out: it sees nothing else on this filesystem.
  bool complete = true;
  for (const auto& path : links_.take_incomplete()) {
    const auto file = lookout_.trees.open_file(path);
    if (!file || lookout_.authorship.of(path, *file) == Author::kAgent) continue;
    if (lookout_.standing.find(path) != nullptr) cover(path, CoverKind::kReadOnly);
    complete = false;
  }
  const bool git_changed = guard_.check();
  if (!std::exchange(covers_changed_, false) && !git_changed) return complete;

  CoverSet all = guard_.covers();
  for (const auto& entry : covers_.all()) all.add(entry.second);
  lookout_.findings.covers = all.arranged(lookout_.trees);
  lookout_.findings.rules = lookout_.brief.rules();
  lookout_.standing = {};
  for (const Cover& cover : lookout_.findings.covers) lookout_.standing.add(cover);
  return complete;
}

void Inspector::note_tracked_files(bool first_look) {
  Notes& notes = lookout_.findings.notes;
  notes.clear({Concern::kHiddenButTracked});
  for (const OpenTree& tree : lookout_.trees.all()) {
    if (!guard_.guards_checkout(tree.path) && !first_look) continue;
    std::vector<std::string> hidden;
    for (const auto& [path, cover] : covers_.all()) {
      if (cover.kind == CoverKind::kHide && is_within(path, tree.path)) {
        hidden.push_back(path.substr(tree.path.size() + 1));
      }
    }
    for (const auto& path : tracked_among(tree.path, hidden)) {
      notes.add(Concern::kHiddenButTracked, path);
    }
  }
}

bool Inspector::is_hidden(const std::string& path) const {
  const Cover* cover = covers_.find(path);
  return (cover != nullptr && cover->kind == CoverKind::kHide) || uncovered_secrets_.contains(path);
}

}  // namespace agentuser
