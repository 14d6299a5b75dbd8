#include "planner/file_report.h"

#include <fmt/core.h>

#include "lib/protocol/keeper_state.h"

namespace agentuser::planner {
namespace {

constexpr std::size_t kPathsInSentence = 10;

const char* wording_of(WarningKind kind) {
  switch (kind) {
    case WarningKind::kSpecialFile:
      return "sockets, pipes and devices are not shared";
    case WarningKind::kForeignFile:
      return "other people's files are not shared";
    case WarningKind::kHardLink:
      return "files with a hard link outside the tree are not shared";
    case WarningKind::kOtherMount:
      return "other mounts are not shared";
    case WarningKind::kNotChanged:
      return "these could not be shared, because their ACL cannot be changed";
    case WarningKind::kUnreadable:
      return "directories that you cannot read are neither shared nor guarded";
    case WarningKind::kTooDeep:
      return "directories more than 256 levels deep are neither shared nor guarded";
    case WarningKind::kVisibleSecret:
      return "the agent can read these, which look like secrets (use --hide PATTERN)";
    case WarningKind::kHiddenSecret:
      return "these look like secrets and only you could read them, so they are hidden";
    case WarningKind::kHiddenButTracked:
      return "these are hidden but tracked by git, so `git commit -a` and `git stash` fail inside "
             "and the agent can read them from the history";
    case WarningKind::kReadOnlyLink:
      return "files with a hard link outside the tree are read-only";
    case WarningKind::kWritableLink:
      return "the agent can change files outside the tree through these hard links (use --share "
             "acl, or add their directory to files.protect)";
    case WarningKind::kNotCovered:
      return "these could not be hidden or protected";
    case WarningKind::kNotWatched:
      return "changes here go unnoticed until the next start (raise fs.inotify.max_user_watches)";
    case WarningKind::kLostTree:
      return "this was deleted or moved to another filesystem; run `agentuser reclaim` on any copy";
    case WarningKind::kNotReturned:
      return "these could not be returned to you, and still belong to the agent's uid or name it";
    case WarningKind::kMovedAside:
      return "the agent wrote git control files or tracked settings that would run a program for "
             "you; they were moved aside";
    case WarningKind::kNotMovedAside:
      return "the agent wrote git control files that would run a program for you, and they could "
             "not be moved aside; remove them before you run git";
    case WarningKind::kNewSetting:
      return "the agent wrote settings that can start programs on your side; read them first";
    case WarningKind::kUnattributed:
      return "these new files can start programs on your side, and may be the agent's; read them "
             "first";
    case WarningKind::kTooManyRepositories:
      return "there are more than 10,000 git repositories, so these are not guarded";
    case WarningKind::kPrivateData:
      return "these data directories stay with whoever made them, because their programs refuse "
             "to share (use --share mapped to share them)";
    case WarningKind::kProtectedButTracked:
      return "these are protected but tracked by git, so a switch, merge or rebase that changes "
             "them fails inside";
  }
  return "see";
}

std::string sentence_for(const char* wording, const std::set<std::string>& paths,
                         const std::string& project) {
  std::vector<std::string> shown;
  for (const auto& path : paths) {
    if (shown.size() == kPathsInSentence) break;
    const bool inside = path != project && is_within(path, project);
    shown.push_back(printable(inside ? path.substr(project.size() + 1) : path));
  }
  std::string sentence = fmt::format("{}: {}", wording, join(shown, ", "));
  if (paths.size() > shown.size()) {
    sentence += fmt::format(" and {}{} more", paths.size() == kMaxWarnedPaths ? "at least " : "",
                            paths.size() - shown.size());
  }
  return sentence;
}

}  // namespace

FileReport report_on_files(const FileFacts& facts, const std::string& project) {
  KeeperState state = parse_keeper_state(facts.stored);
  if (facts.released) {
    // Nothing is shared or covered any more, but a file that would run for the owner still matters.
    state = {.warnings = state.warnings.flags()};
    if (!facts.released->bytes.empty())
      state.warnings.add_all(unpack<std::vector<WarningGroup>>(facts.released->bytes));
  }
  FileReport report;
  for (const auto& [kind, paths] : state.warnings.paths()) {
    (is_flag(kind) ? report.flagged : report.warnings)
        .push_back(sentence_for(wording_of(kind), paths, project));
  }
  const HistoryGaps& gaps = state.history_gaps;
  if (gaps.stopped) {
    report.history_stopped = printable(*gaps.stopped);
    report.warnings.push_back("no history is being recorded, so undo cannot help: " +
                              *report.history_stopped);
  }
  if (!gaps.unstored.empty()) {
    report.warnings.push_back(
        sentence_for("undo cannot bring these back, because they are unreadable, over 50 MiB or "
                     "past history.size",
                     {gaps.unstored.begin(), gaps.unstored.end()}, project));
  }
  if (facts.unfinished && !facts.released) {
    report.warnings.push_back("the agent's uid may keep files or access where it worked before (" +
                              printable(*facts.unfinished) + "); destroy tries again");
  } else if (facts.unfinished) {
    report.warnings.push_back("the agent's uid may still have files or access in the project (" +
                              printable(*facts.unfinished) + "); later, run: agentuser reclaim " +
                              printable(shell_quote(project)));
  }
  if (facts.scan_failure)
    report.warnings.push_back("the last look for files that run on your side failed: " +
                              printable(*facts.scan_failure));
  for (const Cover& cover : state.covers) {
    if (cover.kind == CoverKind::kPin) continue;
    (cover.kind == CoverKind::kHide ? report.hidden : report.read_only)
        .push_back(printable(cover.path));
  }
  return report;
}

}  // namespace agentuser::planner
