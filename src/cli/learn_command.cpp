#include <unistd.h>

#include "cli/caller.h"
#include "cli/commands.h"
#include "cli/learn/learn.h"
#include "cli/run_support.h"
#include "cli/terminal/login_relay.h"
#include "cli/views/format.h"
#include "lib/base/process.h"

namespace agentuser::cli {
namespace {

/// While it lives, what is written to stdout goes to stderr, unless stdout is a terminal. This
/// keeps the command's output out of the file in `agentuser learn ... > FILE`.
class StdoutToStderr {
 public:
  StdoutToStderr() : saved_(duplicate(STDOUT_FILENO)) {
    if (::isatty(STDOUT_FILENO) == 0) ::dup2(STDERR_FILENO, STDOUT_FILENO);
  }
  StdoutToStderr(const StdoutToStderr&) = delete;
  StdoutToStderr& operator=(const StdoutToStderr&) = delete;
  ~StdoutToStderr() { ::dup2(saved_.get(), STDOUT_FILENO); }

 private:
  Fd saved_;
};

}  // namespace

int learn_command(const Invocation& invocation) {
  const std::string& name = invocation.name.value();
  const learn::TraceCommands commands = learn::trace_commands(invocation.command);
  DaemonLink daemon;
  const auto agent = daemon.call<StatusReply>("Status", name, {});
  const auto owner = find_user(::getuid());
  if (!owner || owner->name != agent.owner) {
    throw Error("only the agent's owner can run learn, since it searches the owner's files",
                "the same command as " + agent.owner, ErrorKind::kDenied);
  }
  const settings::Settings settings = settings::settings_from_json(agent.settings);
  const std::string directory =
      starting_directory(agent.project, settings.files.writable, caller_paths().cwd);
  const auto started = microseconds_now();
  const int status = [&] {
    const StdoutToStderr redirect;
    return shell_status(terminal::relay_login(daemon.run(name).get(), directory, commands.run));
  }();

  const std::string trace =
      terminal::capture_login(daemon.run(name).get(), commands.fetch, learn::kMaxTraceBytes);
  const learn::SettingsProposal proposal = learn::propose_settings(
      {.name = AgentName(name),
       .owner = *owner,
       .project = agent.project,
       .settings = settings,
       .trace = learn::parse_trace(trace, directory),
       .denied = views::denied_rules(try_read_events(daemon, name, started))});
  views::print_remark("agentuser: the command exited with status " + std::to_string(status) + "\n" +
                      views::format_remarks("note", proposal.notes));
  views::print_result(proposal.toml);
  return 0;
}

}  // namespace agentuser::cli
