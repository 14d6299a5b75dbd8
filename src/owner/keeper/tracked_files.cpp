#include "owner/keeper/tracked_files.h"

#include <unistd.h>

#include "owner/git/commit_contents.h"
#include "owner/git/git_files.h"
#include "owner/keeper/owners_commits.h"

namespace agentuser::owner::keeper {
namespace {

struct TrackedFile {
  CheckoutHistory& history;
  std::string relative;

  [[nodiscard]] bool has_version(const std::string& id) const {
    return std::ranges::count(history.versions.at(relative), id) != 0;
  }

  [[nodiscard]] bool has_contents(const std::string& contents) const {
    if (has_version(git::blob_id(history.object_format, contents))) return true;
    // git may have put a carriage return before each newline.
    std::string stored;
    for (std::size_t at = 0; at < contents.size(); ++at) {
      if (contents.compare(at, 2, "\r\n") != 0) stored += contents[at];
    }
    return stored != contents && has_version(git::blob_id(history.object_format, stored));
  }

  [[nodiscard]] bool was_switched() const {
    return std::ranges::count(history.switched, relative) != 0;
  }
  void note_switch() const {
    if (!was_switched()) history.switched.push_back(relative);
  }
};

/// The innermost checkout decides.
std::optional<TrackedFile> find_tracked(KeeperState& state, const std::string& path) {
  for (std::string above = parent_path(path); above != "/"; above = parent_path(above)) {
    const auto found = state.histories.find(above);
    if (found == state.histories.end()) continue;
    std::string relative = path.substr(above.size() + 1);
    if (!found->second.versions.contains(relative)) break;
    return TrackedFile{found->second, std::move(relative)};
  }
  return std::nullopt;
}

/// A rename would drop the file's cover, so it is written in place.
void write_for_git(const AgentRequest& request, const tree::Inode& directory,
                   const std::optional<tree::Inode>& file) {
  const bool executable = (request.mode & S_IXUSR) != 0;
  const Fd target(
      check(file ? ::open(file->path().c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC)
                 : ::openat(directory.fd(), base_name(request.path).c_str(),
                            O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, executable ? 0777 : 0666),
            "write", request.path));
  write_all(target.get(), request.contents);
  const mode_t mode = stat_of(target.get()).st_mode & 0777;
  if (executable != ((mode & S_IXUSR) != 0))
    check(::fchmod(target.get(), executable ? mode | (mode & 0444) >> 2U : mode & 0666),
          "set the mode of", request.path);
}

/// Only a directory from which git has had a file removed, and the kernel insists that it is empty.
int remove_emptied_directory(const std::string& path, scan::ScanContext& context) {
  const CoverKind cover = context.earlier_covers.strongest(path);
  const bool held_one = std::ranges::any_of(context.state.histories, [&](const auto& entry) {
    return path.starts_with(entry.first + "/") &&
           std::ranges::any_of(entry.second.switched, [&](const std::string& file) {
             return is_within(join_path(entry.first, file), path);
           });
  });
  const auto parent = context.trees.open_file(parent_path(path));
  if (!held_one || !parent || (cover != CoverKind::kPin && cover != CoverKind::kFollowsGit))
    return EPERM;
  return ::unlinkat(parent->fd(), base_name(path).c_str(), AT_REMOVEDIR) == 0 ? 0 : errno;
}

}  // namespace

bool is_in_owners_commits(KeeperState& state, const std::string& path) {
  return find_tracked(state, path).has_value();
}

scan::Provenance provenance_of(KeeperState& state, const std::string& path,
                               const tree::Inode& file) {
  const auto tracked = find_tracked(state, path);
  if (!tracked) return scan::Provenance::kUnknown;
  const auto text = git::read_control_file(file);
  // git has made the file, and is about to write it.
  if (text && text->empty()) return scan::Provenance::kUnknown;
  bool is_owners = false;
  run_and_log([&] { is_owners = text && file.links() == 1 && tracked->has_contents(*text); });
  if (!is_owners)
    return tracked->was_switched() ? scan::Provenance::kReplacement : scan::Provenance::kUnknown;
  tracked->note_switch();
  return scan::Provenance::kOwnersVersion;
}

int change_for_git(const AgentRequest& request, scan::ScanContext& context) {
  const std::string& path = request.path;
  const auto file = context.trees.open_file(path);
  if (file && file->is_directory() && request.action == FileAction::kRemoveForGit)
    return remove_emptied_directory(path, context);
  const CoverKind cover = context.earlier_covers.strongest(path);
  const auto tracked = find_tracked(context.state, path);
  if (!tracked || (cover != CoverKind::kFollowsGit && cover != CoverKind::kPrivateCopy))
    return EPERM;
  const auto directory = context.trees.open_file(parent_path(path));
  const auto held = file ? git::read_control_file(*file) : std::nullopt;
  if (!directory || (file && (!held || file->links() != 1))) return EPERM;
  // Contents that were reported as the agent's, or as possibly so, do not become the owner's.
  const FileWarnings& warnings = context.state.warnings;
  if (held && !warnings.has_within(WarningKind::kNewSetting, path) &&
      !warnings.has_within(WarningKind::kUnattributed, path))
    add_version(tracked->history, tracked->relative,
                git::blob_id(tracked->history.object_format, *held));

  if (request.action == FileAction::kWriteForGit) {
    if (!tracked->has_contents(request.contents)) return EPERM;
    write_for_git(request, *directory, file);
    return 0;
  }
  if (!tracked->has_version("")) return EPERM;
  tracked->note_switch();
  return ::unlinkat(directory->fd(), base_name(path).c_str(), 0) == 0 ? 0 : errno;
}

}  // namespace agentuser::owner::keeper
