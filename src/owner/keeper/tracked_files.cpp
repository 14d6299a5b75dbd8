#include "owner/keeper/tracked_files.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <unistd.h>

#include "owner/git/commit_contents.h"
#include "owner/git/git_files.h"
#include "owner/keeper/in_place.h"

namespace agentuser::owner::keeper {
namespace {

bool is_executable(mode_t mode) { return (mode & S_IXUSR) != 0; }

/// The text as git stores it, if git has put a carriage return before every newline.
std::optional<std::string> without_carriage_returns(const std::string& text) {
  std::vector<std::string> lines = split(text, '\n');
  for (std::size_t index = 0; index + 1 < lines.size(); ++index) {
    if (!lines[index].ends_with('\r')) return std::nullopt;
    lines[index].pop_back();
  }
  return join(lines, "\n");
}

struct TrackedFile {
  CheckoutHistory& history;
  std::string relative;

  /// git is not run for this, because the agent decides how many files there are to hash.
  [[nodiscard]] std::string version_of(const std::string& contents, mode_t mode) const {
    const std::string blob = "blob " + std::to_string(contents.size()) + '\0' + contents;
    std::array<unsigned char, EVP_MAX_MD_SIZE> hash{};
    std::size_t size = 0;
    if (::EVP_Q_digest(nullptr, history.object_format.c_str(), nullptr, blob.data(), blob.size(),
                       hash.data(), &size) != 1)
      throw Error("cannot compute a hash with " + history.object_format);
    return fmt::format("{:02x}{}", fmt::join(hash.data(), hash.data() + size, ""),
                       is_executable(mode) ? git::kExecutableMark : "");
  }

  [[nodiscard]] bool has_version(const std::string& version) const {
    return std::ranges::count(history.versions.at(relative), version) != 0;
  }

  [[nodiscard]] bool has_contents(const std::string& contents, mode_t mode) const {
    if (has_version(version_of(contents, mode))) return true;
    // In a script, carriage returns would change what runs.
    const auto stored =
        relative.ends_with(".json") ? without_carriage_returns(contents) : std::nullopt;
    return stored && has_version(version_of(*stored, mode));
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

/// The owner's file of which `path` would be a copy, if it lay in another checkout.
std::optional<TrackedFile> find_original(KeeperState& state, const std::string& path) {
  for (auto& [checkout, history] : state.histories) {
    for (std::size_t at = 0; (at = path.find('/', at + 1)) != path.npos;) {
      if (history.versions.contains(path.substr(at + 1)))
        return TrackedFile{history, path.substr(at + 1)};
    }
  }
  return std::nullopt;
}

void write_for_git(const AgentRequest& request, const tree::Inode& directory,
                   const std::optional<tree::Inode>& file) {
  const bool executable = is_executable(request.mode);
  const Fd target =
      file ? open_to_write(*file)
           : Fd(check(::openat(directory.fd(), base_name(request.path).c_str(),
                               O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, executable ? 0777 : 0666),
                      "write", request.path));
  // A script that is part old and part new could do what neither does, so it is emptied first.
  write_in_place(target.get(), request.contents, Meanwhile::kEmpty);
  const mode_t mode = stat_of(target.get()).st_mode & 0777;
  if (executable != is_executable(mode))
    check(::fchmod(target.get(), executable ? mode | (mode & 0444) >> 2U : mode & 0666),
          "set the mode of", request.path);
}

}  // namespace

bool is_in_owners_commits(KeeperState& state, const std::string& path) {
  return find_tracked(state, path).has_value();
}

scan::Provenance provenance_of(KeeperState& state, const std::string& path,
                               const tree::Inode& file) {
  const auto tracked = find_tracked(state, path);
  const auto original = tracked ? tracked : find_original(state, path);
  if (!original) return scan::Provenance::kUnknown;
  const auto text = git::read_control_file(file);
  bool is_owners = false;
  run_and_log(
      [&] { is_owners = text && file.links() == 1 && original->has_contents(*text, file.mode()); });
  if (!tracked) return is_owners ? scan::Provenance::kCopy : scan::Provenance::kUnknown;
  // git may have made the file and be about to write it.
  if (!is_owners && text == "") return scan::Provenance::kUnknown;
  if (!is_owners)
    return tracked->was_switched() ? scan::Provenance::kReplacement : scan::Provenance::kUnknown;
  tracked->note_switch();
  return scan::Provenance::kOwnersVersion;
}

/// Only a directory from which git has had a file removed, and the kernel insists that it is empty.
int TrackedFiles::remove_emptied_directory(const std::string& path) const {
  const CoverKind cover = context_.earlier_covers.strongest(path);
  const bool held_one = std::ranges::any_of(context_.state.histories, [&](const auto& entry) {
    return path.starts_with(entry.first + "/") &&
           std::ranges::any_of(entry.second.switched, [&](const std::string& file) {
             return is_within(join_path(entry.first, file), path);
           });
  });
  const auto parent = context_.trees.open_file(parent_path(path));
  if (!held_one || !parent || (cover != CoverKind::kPin && cover != CoverKind::kFollowsGit))
    return EPERM;
  return ::unlinkat(parent->fd(), base_name(path).c_str(), AT_REMOVEDIR) == 0 ? 0 : errno;
}

int TrackedFiles::change_for_git(const AgentRequest& request) {
  const std::string& path = request.path;
  const bool removes = request.action == FileAction::kRemoveForGit;
  const auto file = context_.trees.open_file(path);
  if (file && file->is_directory() && removes) return remove_emptied_directory(path);
  const CoverKind cover = context_.earlier_covers.strongest(path);
  const auto tracked = find_tracked(context_.state, path);
  if (!tracked || (cover != CoverKind::kFollowsGit && cover != CoverKind::kPrivateCopy))
    return EPERM;
  const auto directory = context_.trees.open_file(parent_path(path));
  const auto held = file ? git::read_control_file(*file) : std::nullopt;
  if (!directory || (file && (!held || file->links() != 1))) return EPERM;
  const bool is_edited = held && !tracked->has_contents(*held, file->mode());

  if (removes) {
    // An edited file may be one that the owner has since taken out of git.
    if (is_edited || !tracked->has_version("")) return EPERM;
    tracked->note_switch();
    return ::unlinkat(directory->fd(), base_name(path).c_str(), 0) == 0 ? 0 : errno;
  }
  const auto edit = uncommitted_.find(path);
  const bool was_held = edit != uncommitted_.end() &&
                        edit->second == tracked->version_of(request.contents, request.mode);
  if (!was_held && !tracked->has_contents(request.contents, request.mode)) return EPERM;
  if (is_edited) {
    // Contents that were reported as the agent's, or as possibly so, do not become the owner's.
    const bool is_doubtful = context_.is_agents(*file, scan::Author::kUnknown) ||
                             context_.state.warnings.has_within(WarningKind::kUnattributed, path);
    if (is_doubtful) return EPERM;
    uncommitted_[path] = tracked->version_of(*held, file->mode());
  }
  write_for_git(request, *directory, file);
  return 0;
}

}  // namespace agentuser::owner::keeper
