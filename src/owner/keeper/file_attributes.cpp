// Nothing in a request is trusted. The path is opened here, within the trees and through no
// symlink, and every check and the change act on that descriptor.
#include "owner/keeper/file_attributes.h"

namespace agentuser::owner::keeper {
namespace {

/// Whether the file is the owner's, shared with the agent, and has no other name, which could lie
/// outside the trees or be covered.
bool is_shared_alone(const tree::Inode& file, const std::string& path,
                     const scan::ScanContext& context) {
  if (file.uid() != context.config.owner.uid || (!file.is_directory() && file.links() != 1))
    return false;
  // Only these two kinds have entries. The rest go by their directory.
  const auto holder = file.is_regular() || file.is_directory()
                          ? std::nullopt
                          : context.trees.open_file(parent_path(path));
  return (holder ? *holder : file).permissions().access.users.contains(context.config.agent.uid);
}

bool is_safe_mode(const tree::Inode& file, mode_t mode) {
  if (!file.is_directory()) return !file.is_symlink() && (mode & (S_ISUID | S_ISGID)) == 0;
  // The guard must stay able to list a directory that the owner's git can pass through.
  return (mode & S_ISUID) == 0 && (mode & S_ISGID & ~file.mode()) == 0 && (mode & S_IRUSR) != 0 &&
         (mode & S_IXUSR) != 0;
}

}  // namespace

int change_attributes(const AgentRequest& request, scan::TreeScanner& scanner) {
  scan::ScanContext& context = scanner.context();
  const std::string& path = request.path;
  if (!context.config.uses_acls() || context.earlier_covers.is_covered(path) ||
      scanner.is_hidden(path) || scanner.private_data().holds(path)) {
    return EPERM;
  }
  auto file = context.trees.open_file(path);
  if (!file || file->id().inode != request.inode || !is_shared_alone(*file, path, context))
    return EPERM;
  if (request.action == FileAction::kSetTimes) {
    // The kernel reports a change of the modification time alone as a write, here the owner's.
    auto times = request.times;
    if (times[0].tv_nsec == UTIME_OMIT) times[0] = stat_of(file->fd()).st_atim;
    return ::utimensat(file->fd(), "", times.data(), AT_EMPTY_PATH) == 0 ? 0 : errno;
  }

  if (!is_safe_mode(*file, request.mode)) return EPERM;
  if (::chmod(file->path().c_str(), request.mode) < 0) return errno;
  // chmod has changed the ACL's mask, which would lock the agent out until the next repair.
  const tree::Parties parties = tree::parties_of(context.config);
  file->refresh();
  if (!file->is_regular() && !file->is_directory()) return 0;
  tree::repair(*file, parties);
  // A key that the agent has made private is one that it could read, so it is not to be hidden now.
  if (context.state.warnings.has_within(WarningKind::kVisibleSecret, path) && file->is_regular() &&
      tree::is_private(file->permissions(), parties)) {
    context.is_agents(*file, scan::Author::kAgent);
  }
  return 0;
}

}  // namespace agentuser::owner::keeper
