#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "cli/caller.h"
#include "cli/commands.h"
#include "cli/learn/learn.h"
#include "cli/review_commands.h"
#include "cli/terminal/login_relay.h"
#include "cli/views/format.h"
#include "lib/base/files.h"
#include "lib/base/process.h"

namespace agentuser::cli {
namespace {

std::string agent_working_in(DaemonLink& daemon, const std::string& directory) {
  // No two agents' projects overlap, so there is at most one.
  for (const AgentRow& agent : daemon.call<std::vector<AgentRow>>("List", "", {})) {
    if (is_within(directory, agent.project)) return agent.name;
  }
  throw Error("none of your agents has this directory in its project",
              "agentuser create " + AgentName::derived_from(base_name(directory)).str() +
                  ", or name one from `agentuser list`",
              ErrorKind::kNotFound);
}

/// Returns `current` if the agent shares it, and otherwise the project. Some directories that are
/// not shared exist in the sandbox too, but they are empty there.
std::string starting_directory(const std::string& project, std::vector<std::string> writable,
                               const std::string& current) {
  writable.push_back(project);
  const bool shared = std::ranges::any_of(
      writable, [&current](const auto& tree) { return !tree.empty() && is_within(current, tree); });
  return shared ? current : project;
}

struct AgentFiles {
  std::string project;
  std::vector<std::string> writable;
  std::vector<std::string> flagged;
};

/// Returns empty members on failure, since an error here must not replace the command's status.
AgentFiles try_read_agent_files(DaemonLink& daemon, const std::string& name) try {
  const auto status =
      daemon.call_without_prompt<BriefStatusReply>("Status", name, {{"brief", true}});
  return {status.project, settings::settings_from_json(status.settings).files.writable,
          status.flagged};
} catch (const Error&) {
  return {};
}

std::int64_t microseconds_now() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::microseconds>(now).count();
}

/// Returns the events from `since` on, or none if the call fails: an error here must not replace
/// the command's status.
std::vector<LogEvent> try_read_events(DaemonLink& daemon, const std::string& name,
                                      std::int64_t since) try {
  const auto log = daemon.call_without_prompt<LogReply>("Log", name, {{"since", since}});
  std::vector<LogEvent> events;
  events.reserve(log.events.size());
  for (const Json& event : log.events) events.push_back(decode_reply<LogEvent>(event));
  return events;
} catch (const Error&) {
  return {};
}

/// While it lives, what is written to stdout goes to stderr, unless stdout is a terminal.
class StdoutKeptClear {
 public:
  StdoutKeptClear() : saved_(duplicate(STDOUT_FILENO)) {
    if (::isatty(STDOUT_FILENO) == 0) ::dup2(STDERR_FILENO, STDOUT_FILENO);
  }
  StdoutKeptClear(const StdoutKeptClear&) = delete;
  StdoutKeptClear& operator=(const StdoutKeptClear&) = delete;
  ~StdoutKeptClear() { ::dup2(saved_.get(), STDOUT_FILENO); }

 private:
  Fd saved_;
};

Fd open_login(DaemonLink& daemon, const std::string& name, const Invocation& invocation) try {
  return daemon.run(name);
} catch (const Error& error) {
  if (error.kind() != ErrorKind::kNotFound || !invocation.command.empty() ||
      name.starts_with("agent-"))
    throw;
  throw Error(error.what(), "agentuser list; or if it is a command: agentuser run -- " + name,
              error.kind());
}

/// git refuses a repository that another user made, and advises trusting it, which is unsafe here.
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

int run_existing(const Invocation& invocation, const settings::PathContext& paths) {
  DaemonLink daemon;
  const std::string name = invocation.name ? *invocation.name : agent_working_in(daemon, paths.cwd);
  const auto started = microseconds_now();
  const Fd session = open_login(daemon, name, invocation);
  // This costs no time: the session is busy opening its login.
  const AgentFiles before = try_read_agent_files(daemon, name);
  const int status = terminal::relay_login(
      session.get(), starting_directory(before.project, before.writable, paths.cwd),
      invocation.command);

  views::print_remark(
      views::format_denials(try_read_events(daemon, name, started), "agentuser allow " + name));
  auto flagged = try_read_agent_files(daemon, name).flagged;
  std::erase_if(
      flagged, [&before](const auto& one) { return std::ranges::count(before.flagged, one) != 0; });
  views::print_remark(views::format_remarks("check", flagged));
  advise_on_new_repository(name, before.project);
  return status;
}

/// The daemon destroys the agent when this process ends, however it ends, unless it has unreviewed
/// changes. Asking it to here means that the files are the caller's again when `run` returns.
int run_ephemeral(const Invocation& invocation, const settings::PathContext& paths) {
  Json options{{"ephemeral", true}, {"dry_run", invocation.dry_run}};
  options["project"] = choose_project("", ".", paths);
  options["edit"] = edit_from_flags(invocation.settings, paths);
  options["environment"] = recorded_environment();
  DaemonLink daemon;
  const auto summary = daemon.call_with_progress<SummaryReply>(
      "Create", AgentName::derived_from(base_name(paths.cwd)).str(), options);
  views::print_remark(views::format_warnings(summary.warnings));
  if (invocation.dry_run) {
    views::print_result("Would run in a new agent. Nothing was changed.\n" +
                        views::format_access(summary, caller_view()) + views::format_plan(summary));
    return 0;
  }

  const std::string& name = summary.name;
  const auto started = microseconds_now();
  const int status = terminal::relay_login(daemon.run(name).get(), paths.cwd, invocation.command);
  views::print_remark(
      views::format_denials(try_read_events(daemon, name, started), "agentuser run --rm --allow"));
  const bool in_review = settings::settings_from_json(summary.settings).share == ShareMode::kReview;
  if (in_review && !settle_changes(daemon, name)) return status;
  const auto files = daemon.call_with_progress<FilesReply>("Destroy", name, {{"force", in_review}});
  views::print_remark(views::format_warnings(files.warnings, files.flagged));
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

int learn_command(const Invocation& invocation) {
  const std::string& name = invocation.name.value();
  const learn::Tracing tracing = learn::plan_tracing(invocation.command);
  DaemonLink daemon;
  const auto agent = daemon.call<StatusReply>("Status", name, {});
  const auto owner = find_user(::getuid());
  if (!owner || owner->name != agent.owner) {
    throw Error("learn looks for what is lacking among your own files, so it is for the owner",
                "the same command as " + agent.owner, ErrorKind::kDenied);
  }
  const settings::Settings settings = settings::settings_from_json(agent.settings);
  const std::string directory =
      starting_directory(agent.project, settings.files.writable, caller_paths().cwd);
  const auto started = microseconds_now();
  const int status = [&] {
    const StdoutKeptClear for_the_settings;
    return shell_status(terminal::relay_login(daemon.run(name).get(), directory, tracing.run));
  }();

  const std::string trace =
      terminal::capture_login(daemon.run(name).get(), tracing.fetch, learn::kMaxTraceBytes);
  const learn::Lesson lesson =
      learn::learn({.name = AgentName(name),
                    .owner = *owner,
                    .project = agent.project,
                    .settings = settings,
                    .trace = learn::parse_trace(trace, directory),
                    .denied = views::denied_rules(try_read_events(daemon, name, started))});
  views::print_remark("agentuser: the command exited with status " + std::to_string(status) + "\n" +
                      views::format_remarks("note", lesson.notes));
  views::print_result(lesson.toml);
  return 0;
}

}  // namespace agentuser::cli
