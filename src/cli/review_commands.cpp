#include "cli/review_commands.h"

#include <termios.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <set>

#include "cli/caller.h"
#include "cli/commands.h"
#include "cli/project_history.h"
#include "cli/views/format.h"
#include "owner/history/agents_commits.h"
#include "owner/history/location.h"
#include "owner/review/apply.h"
#include "owner/review/commits.h"
#include "owner/review/folding.h"
#include "owner/review/rules.h"

namespace agentuser::cli {
namespace {

enum class Access { kRead, kWrite };

/// With kWrite, the sandbox is stopped for as long as the result lives.
owner::review::Review open_review(DaemonLink& daemon, const std::string& name, Access access) {
  return owner::review::Review::open(
      daemon.open("OpenChanges", name, {{"write", access == Access::kWrite}}));
}

views::PatchSource patches_of(const owner::review::Review& review) {
  return [&review](const owner::review::Change& change) { return review.patch(change); };
}

views::DiffMedium medium_of(int fd) {
  if (::isatty(fd) == 0) {
    return S_ISREG(stat_of(fd).st_mode) ? views::DiffMedium::kFile : views::DiffMedium::kPipe;
  }
  const char* refusal = std::getenv("NO_COLOR");
  const bool colour = views::understands_escapes(fd) && (refusal == nullptr || *refusal == '\0');
  return colour ? views::DiffMedium::kColourTerminal : views::DiffMedium::kTerminal;
}

/// With `folds`, the changes in ignored directories are taken out of `changes`.
views::DiffSummary summarise(const owner::review::Review& review,
                             std::vector<owner::review::Change>& changes, bool folds) {
  views::DiffSummary summary;
  if (folds) summary.folded = owner::review::fold_ignored(review.sides(), changes);
  try {
    if (owner::review::may_have_commits(review.sides()))
      summary.commits = owner::review::AgentsCommits(review.sides()).list();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNotFound)
      views::print_remark("agentuser: cannot list the commits: " + describe(error) + "\n");
  }
  return summary;
}

int apply_branch(const Invocation& invocation) {
  const std::string& name = invocation.name.value();
  if (!invocation.paths.empty())
    throw UsageError("--branch brings whole commits, and takes no paths", "agentuser apply --help");
  DaemonLink daemon;
  const owner::review::Review review = open_review(daemon, name, Access::kRead);
  const owner::review::AgentsCommits commits(review.sides());
  const std::vector<std::string> lines = commits.list();
  if (lines.empty()) {
    views::print_result("agent-" + name +
                        " has no commit that you lack on the branch that it has checked out.\n");
    return 0;
  }
  const std::string branch = "agent/" + name;
  owner::history::note_agents_commits(
      owner::history::store_directory(review.sides().owners_home, review.project()),
      {commits.tip()});
  commits.fetch_as(branch, invocation.force);
  const auto guarded = owner::review::protected_among(review.sides(), commits.changed_paths());
  views::print_result("Brought these commits, as the branch " + branch + ":\n" +
                      views::format_commits(lines) + "\nNext:\n  git merge " + branch +
                      "\n  agentuser diff " + name +
                      " --stat      # what it has not committed\n"
                      "  agentuser destroy " +
                      name + " --force  # drops that too\n");
  if (!guarded.empty()) {
    views::print_remark(views::format_remarks(
        "check", {"the commits change files that can start programs on your side, or that the "
                  "settings guard; read them before you merge: " +
                  join(guarded, ", ")}));
  }
  return 0;
}

struct Selection {
  std::vector<std::string> paths;
  std::vector<owner::review::Change> changes;
};

/// Reads the changes without stopping the sandbox, so that a mistyped path does not end the agent's
/// processes.
Selection select_changes(DaemonLink& daemon, const Invocation& invocation) {
  const std::string& name = invocation.name.value();
  owner::review::Review review = open_review(daemon, name, Access::kRead);
  // Opening for writing ends an interrupted `apply`, even one that left nothing more to apply.
  if (owner::review::is_applying(review.sides()))
    review = open_review(daemon, name, Access::kWrite);
  Selection selection{paths_in_project(invocation.paths, review.project(), caller_paths().cwd)};
  selection.changes = review.changes(selection.paths);
  for (const auto& path : selection.paths) {
    const auto is_under = [&path](const owner::review::Change& change) {
      return is_within(change.path, path);
    };
    if (std::ranges::none_of(selection.changes, is_under)) {
      throw Error("the agent has not changed " + path, "agentuser diff " + name + " --stat",
                  ErrorKind::kNotFound);
    }
  }
  return selection;
}

/// Returns the tips of the agent's branches that cannot be applied because the owner's repository
/// has changed too.
std::set<std::string> diverged_tips(const owner::review::Review& review) {
  constexpr std::size_t kShortestHash = 40;
  std::set<std::string> tips;
  for (const owner::review::Change& change :
       review.changes({".git/HEAD", ".git/packed-refs", ".git/refs/heads"})) {
    if (change.hold != owner::review::Hold::kConflict) continue;
    for (const auto& line : split(review.patch(change).hunks, '\n')) {
      const std::string hash = line.substr(0, line.find(" refs/heads/"));
      if (hash.starts_with('+') && hash.size() > kShortestHash &&
          hash.find_first_not_of("0123456789abcdef", 1) == std::string::npos) {
        tips.insert(hash.substr(1, 12));
      }
    }
  }
  return tips;
}

/// Returns what was not applied.
std::vector<owner::review::Change> apply_and_report(DaemonLink& daemon, const std::string& name,
                                                    const std::vector<std::string>& paths,
                                                    void (*print)(std::string_view)) {
  owner::review::Review review = open_review(daemon, name, Access::kWrite);
  if (const auto tips = paths.empty() ? diverged_tips(review) : std::set<std::string>();
      !tips.empty()) {
    // Apply only .git, because the agent's working files would be in the way of the merge.
    review.apply({".git"});
    throw Error(
        "you have committed or staged something too, so only the agent's git objects were brought "
        "across",
        "from the project's top: git merge " + join({tips.begin(), tips.end()}, " ") +
            " && agentuser discard " + name + " .git && agentuser apply " + name);
  }
  owner::review::Applied result = review.apply(paths);
  print("Applied " + views::count_changes(result.applied) + ".\n");
  if (!result.held.empty())
    views::print_remark("Not applied:\n" + views::format_held_changes(result.held));
  const auto is_ref = [](const owner::review::Change& change) {
    return change.git == owner::review::GitPart::kRef;
  };
  if (std::ranges::any_of(result.applied, is_ref) &&
      !std::ranges::all_of(result.held, &owner::review::Change::in_git)) {
    views::print_remark(views::format_remarks(
        "check", {"if the agent committed these, git stash or git checkout will write them"}));
  }
  return std::move(result.held);
}

/// Returns the first letter of the answer, or 'k' (keep) if there is no terminal to ask on.
char ask_about_changes() {
  if (::isatty(STDIN_FILENO) == 0 || ::isatty(STDERR_FILENO) == 0) return 'k';
  for (;;) {
    // Discard pending input. Keys that were meant for the agent, or the terminal's reply to a query
    // of the agent's, must not be taken for the answer.
    ::tcflush(STDIN_FILENO, TCIFLUSH);
    views::print_remark("[a]pply, [d]iscard, [s]how the diff, or [k]eep for later? ");
    std::array<char, 256> line{};
    const ssize_t size = ::read(STDIN_FILENO, line.data(), line.size());
    if (size <= 0) return 'k';
    const std::string answer = to_lower(trim({line.data(), static_cast<std::size_t>(size)}));
    for (const std::string_view choice : {"apply", "discard", "show", "keep"}) {
      if (!answer.empty() && choice.starts_with(answer)) return choice[0];
    }
  }
}

/// Shows the changes until there is a decision: 'a', 'd' or 'k'.
char decide_about_changes(DaemonLink& daemon, const std::string& name) {
  const owner::review::Review review = open_review(daemon, name, Access::kRead);
  auto changes = review.changes();
  if (std::ranges::none_of(changes, owner::review::is_worth_keeping)) {
    views::print_remark("agentuser: the agent changed nothing\n");
    return 'd';
  }
  const views::DiffSummary summary = summarise(review, changes, true);
  views::print_remark("\nThe agent's changes:\n" +
                      views::format_change_stat(changes, patches_of(review), summary));
  for (;;) {
    const char choice = ask_about_changes();
    if (choice != 's') return choice;
    views::write_diff(changes, patches_of(review), medium_of(STDERR_FILENO), views::print_remark,
                      summary);
  }
}

}  // namespace

std::vector<std::string> paths_in_project(const std::vector<std::string>& typed,
                                          const std::string& project, const std::string& current) {
  const std::filesystem::path base = is_within(current, project) ? current : project;
  std::vector<std::string> paths;
  bool everything = false;
  for (const auto& text : typed) {
    // Normalise the text without looking at the filesystem: the path may exist only in the agent's
    // copy, or be a symlink that the agent made.
    std::string path = (base / text).lexically_normal();
    if (path.size() > 1 && path.ends_with('/')) path.pop_back();
    if (text.empty() || !is_within(path, project)) {
      throw Error("'" + text + "' is not a path in the project, " + project, {},
                  ErrorKind::kInvalid);
    }
    everything = everything || path == project;
    if (path != project) paths.push_back(path.substr(project.size() + 1));
  }
  return everything ? std::vector<std::string>{} : paths;
}

bool review_before_destroy(DaemonLink& daemon, const std::string& name) {
  // What the command left in the background must not change files after they have been shown.
  daemon.call("Stop", name, {});
  const char choice = decide_about_changes(daemon, name);
  if (choice == 'd') return true;
  if (choice == 'a' && std::ranges::none_of(apply_and_report(daemon, name, {}, views::print_remark),
                                            owner::review::is_worth_keeping)) {
    return true;
  }
  views::print_remark("Kept agent-" + name + ", with its changes. Next:\n  agentuser diff " + name +
                      "\n  agentuser apply " + name + "\n  agentuser destroy " + name +
                      " --force\n");
  return false;
}

void print_changes(const Invocation& invocation, const std::vector<owner::review::Change>& changes,
                   const views::PatchSource& patch_of, const views::DiffSummary& summary) {
  if (invocation.json) {
    // Print one change at a time, so that only one file's lines are in memory.
    for (const owner::review::Change& change : changes) {
      const bool compared = !change.in_git && change.hold != owner::review::Hold::kUnreadable;
      const Json row = views::change_to_json(
          change, compared ? patch_of(change) : owner::review::Patch{}, !invocation.stat);
      views::print_result((&change == &changes.front() ? "[\n" : ",\n") + dump_json(row));
    }
    views::print_result(changes.empty() ? "[]\n" : "\n]\n");
  } else if (invocation.stat) {
    views::print_result(views::format_change_stat(changes, patch_of, summary));
  } else {
    views::write_diff(changes, patch_of, medium_of(STDOUT_FILENO), views::print_result, summary);
  }
}

std::optional<std::size_t> count_waiting_changes(DaemonLink& daemon, const std::string& name) try {
  return std::ranges::count_if(open_review(daemon, name, Access::kRead).changes(),
                               owner::review::is_worth_keeping);
} catch (const Error&) {
  return std::nullopt;
}

int diff_command(const Invocation& invocation) {
  DaemonLink daemon;
  if (!invocation.name || invocation.step || !works_on_a_copy(daemon, *invocation.name))
    return history_diff_command(invocation, daemon);
  const owner::review::Review review = open_review(daemon, *invocation.name, Access::kRead);
  const auto paths = paths_in_project(invocation.paths, review.project(), caller_paths().cwd);
  auto changes = review.changes(paths);
  // A file or a pipe gets every change, since it may be applied. So does a path that is named.
  const bool is_read = !invocation.json && (invocation.stat || ::isatty(STDOUT_FILENO) != 0);
  const views::DiffSummary summary =
      is_read && paths.empty() ? summarise(review, changes, !invocation.all) : views::DiffSummary();
  print_changes(invocation, changes, patches_of(review), summary);
  return 0;
}

int apply_command(const Invocation& invocation) {
  if (invocation.branch) return apply_branch(invocation);
  const std::string& name = invocation.name.value();
  DaemonLink daemon;
  const Selection selection = select_changes(daemon, invocation);
  if (selection.changes.empty()) {
    views::print_result("Nothing to apply.\n");
    return 0;
  }
  const auto held = apply_and_report(daemon, name, selection.paths, views::print_result);
  const auto is_protected = [](const owner::review::Change& change) {
    return change.hold == owner::review::Hold::kProtected;
  };
  if (std::ranges::all_of(held, is_protected)) return 0;
  throw Error("some changes were not applied; your own files are as you left them",
              "merge by hand from `agentuser diff " + name + " PATH`, then `agentuser discard " +
                  name + " PATH`");
}

int discard_command(const Invocation& invocation) {
  const std::string& name = invocation.name.value();
  DaemonLink daemon;
  const auto paths =
      invocation.paths.empty() ? invocation.paths : select_changes(daemon, invocation).paths;
  if (paths.empty()) {
    daemon.call("Discard", name, {});
    views::print_result("Discarded all changes of agent-" + name + ".\n");
  } else {
    const auto dropped = open_review(daemon, name, Access::kWrite).discard(paths);
    views::print_result("Discarded " + views::count_changes(dropped) + ".\n");
  }
  return 0;
}

}  // namespace agentuser::cli
