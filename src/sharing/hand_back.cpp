// Why this is safe as root. The walk follows no symlink and enters no mount. It may read any
// directory, but reads only names and ACLs. Every change is made on a descriptor after a check of
// that descriptor, and there are only two: a file that the agent's uid owns becomes the owner's,
// and a file whose ACL names the agent's uid stops naming it.
#include "sharing/hand_back.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"
#include "sharing/acting.h"
#include "sharing/ledger.h"
#include "sharing/replace_by_copy.h"

namespace agentuser {
namespace {

class HandBack {
 public:
  HandBack(const Brief& brief, AgentEntries entries)
      : brief_(brief),
        parties_(brief.parties()),
        entries_(entries),
        ledger_(brief.ledger_path()),
        acting_(brief.owner, FileCredentials::Reach::kReadAnything) {}

  Fd visit(const OpenTree& tree, const WalkEntry& entry) {
    // Element 0 stands for the directory above the tree.
    ancestors_.resize(entry.depth + 1);
    if (agents_depth_ && *agents_depth_ >= entry.depth) agents_depth_.reset();
    std::optional<Inode> file;
    Permissions settled;
    try {
      file = Inode::open(entry.directory, entry.name, entry.type);
      if (!file && errno != ENOENT) throw_errno("open");
      if (!file || file->mount() != tree.top.mount()) return {};
      if (file->uid() == parties_.agent && !agents_depth_) agents_depth_ = entry.depth;
      settled = file->uid() == parties_.agent ? give_to_owner(entry, file) : take_entries(*file);
    } catch (const SystemError& error) {
      if (error.number() != ENOENT) notes.add(Concern::kNotReturned, entry.path);
    }
    if (!file || !file->is_directory()) return {};
    ancestors_.push_back(std::move(settled));
    Fd listing = file->reopen();
    if (!listing && errno != ENOENT) notes.add(Concern::kNotReturned, entry.path);
    return listing;
  }

  Notes notes;

 private:
  /// Leaves in `file` whatever has the name afterwards.
  Permissions give_to_owner(const WalkEntry& entry, std::optional<Inode>& file) {
    const Permissions now = file->permissions();
    Permissions clean = handed_back(now, ancestors_.back(), parties_);
    // Before the chown, so that a kill in between leaves a file that the next run finds.
    if (!file->is_symlink()) {
      acting_.as_owner_of(*file, [&] { file->set_permissions(now, clean); });
    }
    // A group that came from a setgid directory stays.
    const gid_t group = file->gid() == brief_.agent.gid ? brief_.owner.gid : file->gid();
    int failure = 0;
    acting_.as_root([&] {
      if (::fchownat(file->fd(), "", parties_.owner, group, AT_EMPTY_PATH) < 0) failure = errno;
    });
    if (failure == EPERM || failure == EACCES) {
      file->refresh();
      replace_by_copy(acting_, entry.directory, entry.name, *file, clean, parties_);
      file = Inode::open(entry.directory, entry.name);
    } else if (failure != 0) {
      throw SystemError("cannot change an owner", failure);
    }
    return clean;
  }

  Permissions take_entries(const Inode& file) {
    if (entries_ == AgentEntries::kKeep && !file.is_directory() && !agents_depth_) return {};
    Permissions now = file.permissions();
    if (!names_user(now, parties_.agent)) return now;
    const auto original =
        file.uid() == parties_.owner ? ledger_.original(file.id(), now) : std::nullopt;
    Permissions clean = revoked(now, original, ancestors_.back(), parties_);
    // What the owner made in a directory of the agent's inherited whatever the agent put in its
    // default ACL. Only a file that was born in a shared directory has an entry for its own owner.
    const bool inherited = agents_depth_ && !original && file.uid() == parties_.owner &&
                           now.access.users.contains(parties_.owner);
    if (inherited) {
      clean = handed_back(now, ancestors_.back(), parties_);
      clean.special = now.special;
    }
    if (entries_ == AgentEntries::kRevoke || inherited) {
      acting_.as_owner_of(file, [&] { file.set_permissions(now, clean); });
    }
    return clean;
  }

  const Brief& brief_;
  Parties parties_;
  AgentEntries entries_;
  Ledger ledger_;
  Acting acting_;
  /// The directories above the entry, as they are without the agent.
  std::vector<Permissions> ancestors_;
  /// The depth of the outermost of them that was the agent's.
  std::optional<std::size_t> agents_depth_;
};

}  // namespace

Notes hand_back(const Brief& brief, const Trees& trees, AgentEntries entries, Pulse& pulse) {
  HandBack job(brief, entries);
  for (const OpenTree& tree : trees.all()) {
    walk(tree.top.fd(), ".", tree.path, [&](const WalkEntry& entry) {
      pulse.step();
      return job.visit(tree, entry);
    });
  }
  return std::move(job.notes);
}

}  // namespace agentuser
