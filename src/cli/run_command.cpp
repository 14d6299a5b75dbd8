#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "cli/caller.h"
#include "cli/caller_variables.h"
#include "cli/commands.h"
#include "cli/implied_name.h"
#include "cli/owner_defaults.h"
#include "cli/project_history.h"
#include "cli/review_commands.h"
#include "cli/run_support.h"
#include "cli/terminal/login_relay.h"
#include "cli/views/format.h"
#include "lib/base/agent_name.h"
#include "lib/base/files.h"
#include "lib/base/process.h"
#include "lib/net/host_rule.h"
#include "lib/presets/preset.h"

namespace agentuser::cli {
namespace {

struct BriefStatus {
  std::string project;
  std::vector<std::string> writable;
  std::vector<std::string> flagged;
  std::optional<std::string> history_stopped;
  std::optional<std::int64_t> last_denial;
  bool is_copied = false;
};

/// Returns empty members on failure, since an error here must not replace the command's status.
BriefStatus try_read_status(DaemonLink& daemon, const std::string& name, bool settled) try {
  const auto status = daemon.call_without_prompt<BriefStatusReply>(
      "Status", name, {{"brief", true}, {"settled", settled}});
  const settings::Settings settings = settings::settings_from_json(status.settings);
  return {status.project,         settings.files.writable, status.flagged,
          status.history_stopped, status.last_denial,      settings.share == ShareMode::kReview};
} catch (const Error&) {
  return {};
}

Fd open_login(DaemonLink& daemon, const std::string& name, const Invocation& invocation) try {
  return daemon.run(name);
} catch (const Error& error) {
  if (error.kind() != ErrorKind::kNotFound || !invocation.command.empty() ||
      name.starts_with("agent-"))
    throw;
  throw Error(error.what(), "agentuser list; or if it is a command: agentuser run -- " + name,
              error.kind());
}

/// The key goes to the agent whatever becomes of this, and an error would spoil its screen.
void announce_paste(const std::string& name) try {
  DaemonLink().call_without_prompt("Paste", name, {});
} catch (const Error&) {
  return;
}

/// A short command keeps its connection, and so polkit's answer, for the calls that follow it.
terminal::RelayHooks hooks_for(DaemonLink& daemon, const std::string& name) {
  return {[name] { announce_paste(name); }, [&daemon] { daemon.disconnect(); }};
}

/// While the agent has other processes, its files stay its own. git then refuses a repository that
/// it made, and advises trusting it, which is unsafe here.
void advise_on_new_repository(const std::string& name, const std::string& top) {
  struct stat project {};
  struct stat repository {};
  if (::stat(top.c_str(), &project) == 0 && ::lstat((top + "/.git").c_str(), &repository) == 0 &&
      project.st_uid == ::getuid() && repository.st_uid != project.st_uid) {
    views::print_remark(
        "agentuser: the repository is the agent's, so your git will refuse it\n  try: agentuser "
        "sync " +
        name + "\n");
  }
}

/// An agent program looks up some hosts at every start and does well without them. Advice to allow
/// those would end every run, and would be bad advice. `agentuser log` still has them.
void advise_on_denials(std::vector<LogEvent> events, const Invocation& invocation,
                       const std::string& allow_command) {
  if (!views::denied_rules(events).empty() && !invocation.command.empty()) {
    run_and_log([&] {
      const auto needless = net::parse_rules(presets::needless_hosts_of(
          presets::load_presets(read_local_presets()), base_name(invocation.command.front())));
      std::erase_if(events, [&](const LogEvent& event) {
        return std::ranges::any_of(
            needless, [&](const auto& rule) { return rule.matches(event.host.value_or("")); });
      });
    });
  }
  views::print_remark(views::format_denials(events, allow_command));
}

int run_existing(const Invocation& invocation, const settings::PathContext& paths) {
  DaemonLink daemon;
  const std::string name = invocation.name ? *invocation.name : agent_working_in(daemon, paths.cwd);
  const auto started = microseconds_now();
  const Fd session = open_login(daemon, name, invocation);
  // This call adds no delay, because the session is opening its login meanwhile.
  const BriefStatus before = try_read_status(daemon, name, false);
  const int status = terminal::relay_login(
      session.get(), starting_directory(before.project, before.writable, paths.cwd),
      invocation.command, hooks_for(daemon, name));

  // The supervisor counts among the agent's processes until it has closed its end.
  wait_readable(session.get(), std::chrono::seconds(1));
  const BriefStatus after = try_read_status(daemon, name, true);
  // Searching the journal takes longer than the rest of a short command's ending.
  if (after.last_denial.value_or(started) >= started)
    advise_on_denials(try_read_events(daemon, name, started), invocation,
                      "agentuser allow " + name);
  auto flagged = after.flagged;
  std::erase_if(
      flagged, [&before](const auto& one) { return std::ranges::count(before.flagged, one) != 0; });
  views::print_remark(views::format_remarks("check", flagged));
  advise_on_new_repository(name, before.project);
  if (after.history_stopped && after.history_stopped != before.history_stopped)
    views::print_remark("agentuser: the history has stopped: " + *after.history_stopped + "\n");
  if (!before.is_copied)
    report_lost_work(before.project, name, Time(std::chrono::microseconds(started)));
  return status;
}

/// The daemon destroys the agent when this process ends, however it ends, unless the agent has
/// unreviewed changes. We call Destroy anyway, so that the files are the caller's again by the time
/// that `run` returns.
int run_ephemeral(const Invocation& invocation, const settings::PathContext& paths) {
  Json options{{"ephemeral", true}, {"dry_run", invocation.dry_run}};
  options["project"] = choose_project("", ".", paths);
  options["edit"] = edit_from_flags(invocation.settings, paths);
  options["environment"] = recorded_environment();
  DaemonLink daemon;
  add_owner_defaults(options, paths, daemon);
  const auto summary = daemon.call_with_progress<SummaryReply>(
      "Create", AgentName::derived_from(base_name(paths.cwd)).str(), options);
  views::print_remark(views::format_warnings(summary.warnings));
  if (invocation.dry_run) {
    views::print_result("Would run in a new agent. Nothing was changed.\n" +
                        views::format_access(summary, caller_view()) +
                        views::format_left_out(summary.left_out) + views::format_plan(summary));
    return 0;
  }

  const std::string& name = summary.name;
  const auto started = microseconds_now();
  Fd session = daemon.run(name);
  const int status =
      terminal::relay_login(session.get(), paths.cwd, invocation.command, hooks_for(daemon, name));
  session.reset();
  advise_on_denials(try_read_events(daemon, name, started), invocation,
                    "agentuser run --rm --allow");
  const bool in_review = settings::settings_from_json(summary.settings).share == ShareMode::kReview;
  if (in_review && !review_before_destroy(daemon, name)) return status;
  if (!in_review) report_lost_work(summary.project, "", Time(std::chrono::microseconds(started)));
  const auto files = daemon.call_with_progress<FilesReply>("Destroy", name, {{"force", in_review}});
  views::print_remark(views::format_warnings(files.warnings, files.flagged));
  expire_histories(daemon);
  return status;
}

}  // namespace

int run_command(const Invocation& invocation) {
  const settings::PathContext paths = caller_paths();
  const int status =
      invocation.ephemeral ? run_ephemeral(invocation, paths) : run_existing(invocation, paths);
  // A shell leaves a loop on Ctrl-C only if its child died of the signal.
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGINT) (void)std::raise(SIGINT);
  return shell_status(status);
}

}  // namespace agentuser::cli
