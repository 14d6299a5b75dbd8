#include "sharing/notes.h"

#include <fmt/core.h>

#include "base/files.h"
#include "base/text.h"

namespace agentuser {
namespace {

constexpr std::size_t kPathsInSentence = 10;
constexpr std::size_t kLongestNotedPath = 1024;

bool is_flag(Concern concern) { return concern >= Concern::kMovedAside; }

const char* wording_of(Concern concern) {
  switch (concern) {
    case Concern::kSpecialFile:
      return "sockets, pipes and devices are not shared";
    case Concern::kForeignFile:
      return "other people's files are not shared";
    case Concern::kHardLink:
      return "files with a hard link outside the tree are not shared";
    case Concern::kOtherMount:
      return "other mounts are not shared";
    case Concern::kNotChanged:
      return "these could not be shared, because their ACL cannot be changed";
    case Concern::kUnreadable:
      return "directories that you cannot read are neither shared nor guarded";
    case Concern::kTooDeep:
      return "directories more than 256 levels deep are neither shared nor guarded";
    case Concern::kVisibleSecret:
      return "the agent can read these, which look like secrets (use --hide PATTERN)";
    case Concern::kHiddenSecret:
      return "these look like secrets and only you could read them, so they are hidden";
    case Concern::kHiddenButTracked:
      return "these are hidden but tracked by git, so `git commit -a` and `git stash` fail inside "
             "and the agent can read them from the history";
    case Concern::kReadOnlyLink:
      return "files with a hard link outside the tree are read-only";
    case Concern::kWritableLink:
      return "the agent can change files outside the tree through these hard links (use --share "
             "acl, or add their directory to files.protect)";
    case Concern::kNotCovered:
      return "these could not be hidden or protected";
    case Concern::kNotWatched:
      return "changes here go unnoticed until the next start (raise fs.inotify.max_user_watches)";
    case Concern::kLostTree:
      return "this was deleted or moved to another filesystem; remove the agent's entries from any "
             "copy with `setfacl -R -b`";
    case Concern::kNotReturned:
      return "these could not be returned to you, and still belong to the agent's uid or name it";
    case Concern::kMovedAside:
      return "the agent wrote git control files that would run a program for you; they were moved "
             "aside";
    case Concern::kNotMovedAside:
      return "the agent wrote git control files that would run a program for you, and they could "
             "not be moved aside; remove them before you run git";
    case Concern::kNewSetting:
      return "the agent wrote settings that can start programs on your side; read them first";
    case Concern::kUnattributed:
      return "these new files can start programs on your side, and may be the agent's; read them "
             "first";
    case Concern::kTooManyRepositories:
      return "there are more than 2,000 git repositories, so these are not guarded";
  }
  return "see";
}

std::string sentence_for(Concern concern, const std::set<std::string>& paths,
                         const std::string& project) {
  std::vector<std::string> shown;
  for (const auto& path : paths) {
    if (shown.size() == kPathsInSentence) break;
    const bool inside = path != project && is_within(path, project);
    shown.push_back(printable(inside ? path.substr(project.size() + 1) : path));
  }
  std::string sentence = fmt::format("{}: {}", wording_of(concern), join(shown, ", "));
  if (paths.size() > shown.size()) {
    sentence += fmt::format(" and {}{} more", paths.size() == Notes::kMaxPaths ? "at least " : "",
                            paths.size() - shown.size());
  }
  return sentence;
}

}  // namespace

void Notes::add(Concern concern, const std::string& path) {
  auto& paths = paths_[concern];
  if (paths.size() < kMaxPaths) paths.insert(path.substr(0, kLongestNotedPath));
}

void Notes::add_all(const Notes& other) {
  for (const auto& [concern, paths] : other.paths_) {
    for (const auto& path : paths) add(concern, path);
  }
}

void Notes::remove(Concern concern, const std::string& path) {
  const auto found = paths_.find(concern);
  if (found == paths_.end()) return;
  found->second.erase(path);
  if (found->second.empty()) paths_.erase(found);
}

void Notes::clear(std::initializer_list<Concern> concerns) {
  for (const Concern concern : concerns) paths_.erase(concern);
}

void Notes::forget(const std::string& path) {
  for (auto& entry : paths_) erase_within(entry.second, path);
  std::erase_if(paths_, [](const auto& entry) { return entry.second.empty(); });
}

bool Notes::has_within(Concern concern, const std::string& path) const {
  const auto found = paths_.find(concern);
  return found != paths_.end() && holds_within(found->second, path);
}

Notes Notes::flags() const {
  Notes flags = *this;
  std::erase_if(flags.paths_, [](const auto& entry) { return !is_flag(entry.first); });
  return flags;
}

SharingReport Notes::report(const std::string& project) const {
  SharingReport report;
  for (const auto& [concern, paths] : paths_) {
    (is_flag(concern) ? report.flagged : report.warnings)
        .push_back(sentence_for(concern, paths, project));
  }
  return report;
}

}  // namespace agentuser
