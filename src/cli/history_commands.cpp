#include <fcntl.h>

#include <csignal>

#include "cli/caller.h"
#include "cli/commands.h"
#include "cli/project_history.h"
#include "cli/review_commands.h"
#include "cli/views/format.h"
#include "cli/views/history_views.h"

namespace agentuser::cli {
namespace {

using owner::history::KeeperRequest;

std::vector<std::string> absolute_paths(const Invocation& invocation, const std::string& project) {
  std::vector<std::string> paths = paths_in_project(invocation.paths, project, caller_paths().cwd);
  for (std::string& path : paths) path = join_path(project, path);
  return paths;
}

/// Keeps the agent frozen while it lives. After a crash the agent stays frozen, since the project
/// may be half restored, and a mark tells the repeated command to thaw it.
class Pause {
 public:
  Pause(DaemonLink& daemon, const ProjectHistory& history)
      : daemon_(daemon), history_(history), mark_(join_path(history.directory, "paused")) {
    sigset_t interrupts;
    ::sigemptyset(&interrupts);
    for (const int signal : {SIGINT, SIGHUP, SIGTERM, SIGTSTP}) ::sigaddset(&interrupts, signal);
    ::sigprocmask(SIG_BLOCK, &interrupts, &signals_);
    if (!history.agent || history.agent->state != "running") return;
    open_file(mark_, O_WRONLY | O_CREAT, 0600);
    daemon.call("Freeze", history.agent->name, {});
  }
  Pause(const Pause&) = delete;
  Pause& operator=(const Pause&) = delete;
  ~Pause() {
    run_and_log([this] {
      // The keeper covers and shares the restored files before the agent can reach them.
      static_cast<void>(owner::history::ask_keeper(history_.directory, KeeperRequest::kSettle,
                                                   history_.agent && path_exists(mark_)));
      if (history_.agent && path_exists(mark_)) daemon_.call("Thaw", history_.agent->name, {});
      remove_file(mark_);
    });
    ::sigprocmask(SIG_SETMASK, &signals_, nullptr);
  }

 private:
  DaemonLink& daemon_;
  const ProjectHistory& history_;
  std::string mark_;
  sigset_t signals_{};
};

owner::history::UndoResult carry_out(DaemonLink& daemon, const ProjectHistory& history,
                                     const owner::history::UndoRequest& request) {
  std::optional<Pause> pause;
  if (!request.dry_run) pause.emplace(daemon, history);
  history.catch_up(request.dry_run ? KeeperRequest::kRecord : KeeperRequest::kBeginUndo);
  auto result = owner::history::undo(history.directory, request, history.agent.has_value());
  if (result) return std::move(*result);
  daemon.call_with_progress("Sync", history.agent.value().name, {});
  history.catch_up(KeeperRequest::kBeginUndo);
  return owner::history::undo(history.directory, request, false).value();
}

}  // namespace

int history_command(const Invocation& invocation) {
  DaemonLink daemon;
  expire_histories(daemon);
  const ProjectHistory history = find_history(daemon, invocation.name);
  history.catch_up(KeeperRequest::kRecord);
  const auto steps =
      owner::history::Report(history.directory, history.project).steps(INT64_MAX, true);
  if (invocation.json) {
    views::print_json(views::steps_to_json(steps));
  } else {
    views::print_result(steps.empty() ? "No agent has changed this project yet.\n"
                                      : views::format_steps(steps));
  }
  return 0;
}

int history_diff_command(const Invocation& invocation, DaemonLink& daemon) {
  const ProjectHistory history = find_history(daemon, invocation.name);
  history.catch_up(KeeperRequest::kRecord);
  const std::vector<std::string> paths = absolute_paths(invocation, history.project);
  owner::history::Report report(history.directory, history.project);
  std::vector<owner::history::Change> recorded = report.changes(invocation.step);
  std::erase_if(recorded, [&](const owner::history::Change& change) {
    return !paths.empty() && !is_within_any(change.path, paths);
  });
  std::vector<owner::review::Change> changes;
  changes.reserve(recorded.size());
  for (const owner::history::Change& change : recorded)
    changes.push_back(views::as_shown(change, history.project));
  print_changes(invocation, changes, [&](const owner::review::Change& change) {
    return report.patch(recorded.at(static_cast<std::size_t>(&change - changes.data())));
  });
  return 0;
}

int undo_command(const Invocation& invocation) {
  DaemonLink daemon;
  const ProjectHistory history = find_history(daemon, invocation.name);
  const owner::history::UndoRequest request{.is_redo = invocation.verb == Verb::kRedo,
                                            .to = invocation.step,
                                            .paths = absolute_paths(invocation, history.project),
                                            .force = invocation.force,
                                            .dry_run = invocation.dry_run};
  if (request.force && request.paths.empty())
    throw UsageError("--force does not take the whole project", "name its files or directories");
  const owner::history::UndoResult result = carry_out(daemon, history, request);
  if (result.steps.empty() && !request.paths.empty()) {
    throw Error("the history has no change of the agent's to undo there", "agentuser history",
                ErrorKind::kNotFound);
  }
  const views::UndoView view(result, history.project);
  views::print_result(invocation.json ? dump_json(view.to_json(), 2) + "\n"
                                      : view.format_done(invocation.dry_run));
  if (!invocation.json) views::print_remark(view.format_left(invocation.name));
  return view.has_left_work() ? 1 : 0;
}

int checkpoint_command(const Invocation& invocation) {
  DaemonLink daemon;
  const ProjectHistory history = find_history(daemon, invocation.name);
  const std::int64_t ended = history.catch_up(KeeperRequest::kEndStep);
  const std::string step = std::to_string(owner::history::Report(history.directory, history.project)
                                              .add_checkpoint(ended, invocation.message));
  views::print_result("Ended step " + step + ". To come back here: agentuser undo " +
                      (invocation.name ? *invocation.name + " " : "") + "--to " + step + "\n");
  return 0;
}

}  // namespace agentuser::cli
