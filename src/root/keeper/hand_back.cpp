// Why this is safe as root. The walk follows no symlink and enters no mount. It may read any
// directory, but reads only names and ACLs. Every change is made on a descriptor after a check of
// that descriptor, and there are only two: a file that the agent's uid owns becomes the owner's,
// and a file whose ACL names the agent's uid loses what it had from the agent. A list of paths only
// leaves out parts of that walk.
//
// For `reclaim` the caller names a uid that has no account, which need never have been an agent's.
// So the walk keeps to the caller's own files, and to those of that uid that have the agents'
// group, which no person is in.
#include "root/keeper/hand_back.h"

#include <unistd.h>

#include <cstring>

#include "lib/tree/ledger.h"
#include "root/keeper/replace_by_copy.h"

namespace agentuser::root::keeper {
namespace {

/// Taking the file's own ids costs more than the change, so it is done only for a file server that
/// gives root no rights.
void set_permissions_from_root(const tree::Inode& file, const tree::Permissions& from,
                               const tree::Permissions& to) try {
  file.set_permissions(from, to);
} catch (const SystemError& error) {
  if (error.number() != EPERM && error.number() != EACCES) throw;
  const FileCredentials its_owner(identity_of_owner(file));
  file.set_permissions(from, to);
}

class HandBack {
 public:
  explicit HandBack(const TreeJob& job)
      : config_(job.config),
        parties_(tree::parties_of(config_)),
        is_release_(job.is_release),
        is_reclaim_(job.is_reclaim),
        is_roots_reclaim_(job.is_roots_reclaim),
        is_partial_(job.paths.has_value()),
        // The ledger grows with the tree, and only a release restores what it holds.
        ledger_(is_partial_ || is_reclaim_ ? "" : config_.ledger_path()),
        credentials_(config_.owner, FileCredentials::Reach::kReadAnything) {}

  Fd visit(const tree::OpenTree& tree, const tree::WalkEntry& entry) {
    // Element 0 stands for the directory above the tree.
    ancestors_.resize(entry.depth + 1);
    if (agents_depth_ && *agents_depth_ >= entry.depth) agents_depth_.reset();
    std::optional<tree::Inode> file;
    tree::Permissions settled;
    try {
      file = tree::Inode::open(entry.directory, entry.name, entry.type);
      if (!file && errno != ENOENT) throw_errno("open");
      if (!file) pass.is_disturbed = true;
      if (!file || file->mount() != tree.top.mount() || stays(*file, entry)) return {};
      if (is_reclaim_ && !may_reclaim(*file)) return {};
      if (file->uid() == parties_.agent && !agents_depth_) agents_depth_ = entry.depth;
      settled = file->uid() == parties_.agent ? give_to_owner(entry, file) : take_entries(*file);
    } catch (const SystemError& error) {
      note_failure(entry.path, error.number());
      if (is_reclaim_) return {};
    }
    if (!file || !file->is_directory()) return {};
    ancestors_.push_back(std::move(settled));
    Fd listing = file->reopen();
    if (!listing) note_failure(entry.path, errno);
    if (listing && is_release_) {
      const timespec modified = stat_of(listing.get()).st_mtim;
      if (std::tie(modified.tv_sec, modified.tv_nsec) >=
          std::tie(pass.began.tv_sec, pass.began.tv_nsec))
        pass.is_disturbed = true;
    }
    return listing;
  }

  /// Visits each directory on the way to `path`, and then walks from there.
  void visit_below(const tree::OpenTree& tree, const std::string& path,
                   tree::ProgressCounter& counter) {
    std::vector<std::string> names = split(path.substr(tree.path.size()), '/');
    names.front() = ".";
    Fd directory = duplicate(tree.top.fd());
    const std::size_t depth = names.size() - 1;
    for (std::size_t above = 0; above < depth && directory; ++above)
      directory = visit(tree, {directory.get(), names[above], DT_UNKNOWN, path, above});
    if (!directory) return;
    tree::walk(directory.get(), names.back(), path, [&](const tree::WalkEntry& entry) {
      counter.step();
      return visit(tree,
                   {entry.directory, entry.name, entry.type, entry.path, depth + entry.depth});
    });
  }

  /// One walk of all the trees.
  struct Pass {
    timespec began{};
    /// An entry came or went meanwhile, so a directory may have been moved out of the walk's way.
    bool is_disturbed = false;
    bool has_changed_any = false;
    HandBackOutcome outcome;
  } pass;

 private:
  /// Throws for a file of that uid's that has to stay so.
  [[nodiscard]] bool may_reclaim(const tree::Inode& file) const {
    if (file.uid() != parties_.agent) return file.uid() == parties_.owner;
    // Another name of the file could lie in somebody else's project.
    if (!file.is_directory() && file.links() != 1) throw SystemError("reclaim", EMLINK);
    if (file.gid() != config_.agent.gid) throw SystemError("reclaim", EPERM);
    // The caller can move a file that another person's agent made into a directory of their own.
    if (!is_roots_reclaim_ && !file.is_symlink() &&
        !file.permissions().access.users.contains(parties_.owner)) {
      throw SystemError("reclaim", EACCES);
    }
    return true;
  }
  [[nodiscard]] bool stays(const tree::Inode& file, const tree::WalkEntry& entry) const {
    if (is_release_ || entry.depth == 0) return false;
    return tree::is_private_data(file, parties_) ||
           (is_partial_ && tree::is_shut_to_its_user(file));
  }

  /// The agent keeps its access until a release.
  [[nodiscard]] tree::Permissions to_write(const tree::Permissions& clean) const {
    return is_release_ ? clean : tree::shared(clean, parties_);
  }
  void note_failure(const std::string& path, int number) {
    if (number == ENOENT) pass.is_disturbed = true;
    std::vector<std::string>& paths = pass.outcome.failures.paths;
    if (number == ENOENT || paths.size() == kMaxWarnedPaths) return;
    paths.push_back(path.substr(0, kLongestWarnedPath));
    if (paths.size() == 1)
      pass.outcome.unfinished = "cannot change " + paths[0] + ": " + std::strerror(number);
  }
  /// Leaves in `file` whatever has the name afterwards.
  tree::Permissions give_to_owner(const tree::WalkEntry& entry, std::optional<tree::Inode>& file) {
    const tree::Permissions now = file->permissions();
    tree::Permissions clean = tree::handed_back(now, ancestors_.back(), parties_);
    // A group that came from a setgid directory stays.
    const gid_t group = file->gid() == config_.agent.gid ? config_.owner.gid : file->gid();
    pass.has_changed_any = true;
    int failure = 0;
    credentials_.as_root([&] {
      // This comes before the chown, so that a kill in between leaves a file that the next run
      // finds.
      set_permissions_from_root(*file, now, to_write(clean));
      if (::fchownat(file->fd(), "", parties_.owner, group, AT_EMPTY_PATH) < 0) failure = errno;
    });
    if (failure == EPERM || failure == EACCES) {
      file->refresh();
      replace_by_copy(credentials_, entry.directory, entry.name, *file, to_write(clean), parties_);
      file = tree::Inode::open(entry.directory, entry.name);
    } else if (failure != 0) {
      throw SystemError("cannot change an owner", failure);
    }
    return clean;
  }

  tree::Permissions take_entries(const tree::Inode& file) {
    if (!is_release_ && !file.is_directory() && !agents_depth_) return {};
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
    if (is_release_ || inherited) {
      pass.has_changed_any = true;
      credentials_.as_owner_of(file, [&] { file.set_permissions(now, to_write(clean)); });
    }
    return clean;
  }

  const KeeperConfig& config_;
  tree::Parties parties_;
  bool is_release_;
  bool is_reclaim_;
  bool is_roots_reclaim_;
  bool is_partial_;
  tree::Ledger ledger_;
  OwnerCredentials credentials_;
  /// The directories above the entry, as they are without the agent.
  std::vector<tree::Permissions> ancestors_;
  /// The depth of the outermost of them that was the agent's.
  std::optional<std::size_t> agents_depth_;
};

}  // namespace

HandBackOutcome hand_back(const TreeJob& job, const std::vector<tree::OpenTree>& trees,
                          tree::ProgressCounter& counter) {
  HandBack work(job);
  const auto listed =
      job.paths ? unpack<std::vector<std::string>>(job.paths->bytes) : std::vector<std::string>();
  // The owner's programs go on meanwhile. A release ends with a walk that nothing disturbed or, in
  // a tree that is never still, with several in a row that found nothing.
  constexpr int kMostPasses = 12;
  constexpr int kEnoughCleanPasses = 3;
  HandBack::Pass& pass = work.pass;
  for (int count = 0, clean = 0; count < kMostPasses; ++count) {
    pass = {};
    ::clock_gettime(CLOCK_REALTIME_COARSE, &pass.began);
    for (const tree::OpenTree& tree : trees) {
      if (!job.paths) work.visit_below(tree, tree.path, counter);
      for (const std::string& path : listed) {
        if (is_normal_path(path) && is_within(path, tree.path))
          work.visit_below(tree, path, counter);
      }
    }
    clean = pass.has_changed_any ? 0 : clean + 1;
    if (!job.is_release || !pass.is_disturbed || clean == kEnoughCleanPasses ||
        pass.outcome.unfinished) {
      return pass.outcome;
    }
  }
  return {.unfinished = "the project is still changing"};
}

}  // namespace agentuser::root::keeper
