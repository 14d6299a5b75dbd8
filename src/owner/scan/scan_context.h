// What the tree scanner, the git guard and the git judge share.
#pragma once

#include "lib/protocol/keeper_state.h"
#include "owner/scan/authorship.h"
#include "owner/scan/cover_set.h"
#include "owner/scan/remote_marks.h"
#include "owner/settings/setting_rules.h"

namespace agentuser::owner::scan {

/// What a file of the agent's is, by the owner's commits.
enum class Provenance {
  kUnknown,
  /// One of them holds these contents at this path, so the agent's git has only checked it out.
  kOwnersVersion,
  /// One holds them at that path in another checkout, such as a worktree that the agent made.
  kCopy,
  /// None does, and the agent could write it only because its git had removed the owner's.
  kReplacement,
};

struct ScanContext {
  const KeeperConfig& config;
  const tree::Trees& trees;
  KeeperState& state;
  Authorship& authorship;
  const settings::SettingRules& settings;
  /// This is called before a directory or a control file is read, so that no later change is
  /// missed. `every_write` asks for an event at each write, and not only when a file is closed.
  std::function<void(const tree::Inode& file, const std::string& path, bool every_write)> watch =
      [](const tree::Inode&, const std::string&, bool) {};
  /// Asks the ACL helper to let the owner read a file or directory of the agent's, or with `unlock`
  /// to rename in it.
  std::function<bool(const tree::Inode& file, bool unlock)> request_access =
      [](const tree::Inode&, bool) { return false; };
  std::function<Provenance(const std::string& path, const tree::Inode& file)> provenance =
      [](const std::string&, const tree::Inode&) { return Provenance::kUnknown; };
  /// Whether a command of the agent's may be running, and so about to read what it has just
  /// written.
  bool agent_may_run = false;
  /// The covers that were in place when the files now being judged were written.
  CoverSet earlier_covers;
  RemoteMarks remote_marks;
  /// Where the keeper has put a file in place of the agent's during this turn, each as a
  /// directory's id and a name. The kernel reports that as the owner's write, but the agent can
  /// change the file.
  std::set<std::string> replaced;
  /// This is called before the guard changes a path because of what the agent wrote.
  std::function<void(const std::string& path)> before_own_write = [](const std::string&) {};

  [[nodiscard]] bool was_replaced(const std::string& path) const {
    const auto directory = replaced.empty() ? std::nullopt : trees.open_file(parent_path(path));
    return directory && replaced.contains(join_path(directory->id().str(), base_name(path)));
  }

  /// Whether the agent made the file. The answer outlasts a hand-back and a restart.
  bool is_agents(const tree::Inode& file, Author author) {
    const std::string fact = "agent " + file.id().str();
    if (author == Author::kAgent) state.memory.add(fact);
    return author == Author::kAgent || state.memory.recall(fact);
  }

  /// As is_agents(), for a file that becomes the owner's when the owner writes it.
  bool is_still_agents(const std::string& path, const tree::Inode& file, Author author) {
    if (authorship.writer_of(path) != Author::kOwner) return is_agents(file, author);
    state.memory.remove("agent " + file.id().str());
    return false;
  }
};

}  // namespace agentuser::owner::scan
