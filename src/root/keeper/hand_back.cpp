// Why this is safe as root. The walk follows no symlink and enters no mount. It may read any
// directory, but reads only names and ACLs. Every change is made on a descriptor after a check of
// that descriptor, and there are only two: a file that the agent's uid owns becomes the owner's,
// and a file whose ACL names the agent's uid stops naming it.
#include "root/keeper/hand_back.h"

#include <unistd.h>

#include "lib/tree/ledger.h"
#include "root/keeper/replace_by_copy.h"

namespace agentuser::root::keeper {
namespace {

class HandBack {
 public:
  HandBack(const KeeperConfig& config, AgentEntries entries)
      : config_(config),
        parties_(tree::parties_of(config)),
        entries_(entries),
        ledger_(config.ledger_path()),
        credentials_(config.owner, FileCredentials::Reach::kReadAnything) {}

  Fd visit(const tree::OpenTree& tree, const tree::WalkEntry& entry) {
    // Element 0 stands for the directory above the tree.
    ancestors_.resize(entry.depth + 1);
    if (agents_depth_ && *agents_depth_ >= entry.depth) agents_depth_.reset();
    std::optional<tree::Inode> file;
    tree::Permissions settled;
    try {
      file = tree::Inode::open(entry.directory, entry.name, entry.type);
      if (!file && errno != ENOENT) throw_errno("open");
      if (!file || file->mount() != tree.top.mount()) return {};
      if (file->uid() == parties_.agent && !agents_depth_) agents_depth_ = entry.depth;
      settled = file->uid() == parties_.agent ? give_to_owner(entry, file) : take_entries(*file);
    } catch (const SystemError& error) {
      if (error.number() != ENOENT) note_failure(entry.path);
    }
    if (!file || !file->is_directory()) return {};
    ancestors_.push_back(std::move(settled));
    Fd listing = file->reopen();
    if (!listing && errno != ENOENT) note_failure(entry.path);
    return listing;
  }

  WarningGroup failures{WarningKind::kNotReturned};

 private:
  void note_failure(const std::string& path) {
    if (failures.paths.size() < kMaxWarnedPaths)
      failures.paths.push_back(path.substr(0, kLongestWarnedPath));
  }
  /// Leaves in `file` whatever has the name afterwards.
  tree::Permissions give_to_owner(const tree::WalkEntry& entry, std::optional<tree::Inode>& file) {
    const tree::Permissions now = file->permissions();
    tree::Permissions clean = tree::handed_back(now, ancestors_.back(), parties_);
    // This comes before the chown, so that a kill in between leaves a file that the next run finds.
    if (!file->is_symlink()) {
      credentials_.as_owner_of(*file, [&] { file->set_permissions(now, clean); });
    }
    // A group that came from a setgid directory stays.
    const gid_t group = file->gid() == config_.agent.gid ? config_.owner.gid : file->gid();
    int failure = 0;
    credentials_.as_root([&] {
      if (::fchownat(file->fd(), "", parties_.owner, group, AT_EMPTY_PATH) < 0) failure = errno;
    });
    if (failure == EPERM || failure == EACCES) {
      file->refresh();
      replace_by_copy(credentials_, entry.directory, entry.name, *file, clean, parties_);
      file = tree::Inode::open(entry.directory, entry.name);
    } else if (failure != 0) {
      throw SystemError("cannot change an owner", failure);
    }
    return clean;
  }

  tree::Permissions take_entries(const tree::Inode& file) {
    if (entries_ == AgentEntries::kKeep && !file.is_directory() && !agents_depth_) return {};
    tree::Permissions now = file.permissions();
    if (!tree::names_user(now, parties_.agent)) return now;
    const auto original =
        file.uid() == parties_.owner ? ledger_.original(file.id(), now) : std::nullopt;
    tree::Permissions clean = tree::revoked(now, original, ancestors_.back(), parties_);
    // What the owner made in a directory of the agent's inherited whatever the agent put in its
    // default ACL. Only a file that was born in a shared directory has an entry for its own owner.
    const bool inherited = agents_depth_ && !original && file.uid() == parties_.owner &&
                           now.access.users.contains(parties_.owner);
    if (inherited) {
      clean = tree::handed_back(now, ancestors_.back(), parties_);
      clean.special = now.special;
    }
    if (entries_ == AgentEntries::kRevoke || inherited) {
      credentials_.as_owner_of(file, [&] { file.set_permissions(now, clean); });
    }
    return clean;
  }

  const KeeperConfig& config_;
  tree::Parties parties_;
  AgentEntries entries_;
  tree::Ledger ledger_;
  OwnerCredentials credentials_;
  /// The directories above the entry, as they are without the agent.
  std::vector<tree::Permissions> ancestors_;
  /// The depth of the outermost of them that was the agent's.
  std::optional<std::size_t> agents_depth_;
};

}  // namespace

WarningGroup hand_back(const KeeperConfig& config, const std::vector<tree::OpenTree>& trees,
                       AgentEntries entries, tree::ProgressCounter& counter) {
  HandBack job(config, entries);
  for (const tree::OpenTree& tree : trees) {
    tree::walk(tree.top.fd(), ".", tree.path, [&](const tree::WalkEntry& entry) {
      counter.step();
      return job.visit(tree, entry);
    });
  }
  return std::move(job.failures);
}

}  // namespace agentuser::root::keeper
