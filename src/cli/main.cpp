// agentuser: the command line. It has no privilege; the daemon decides what the caller may do.
#include <fcntl.h>

#include "cli/commands.h"
#include "cli/doctor/doctor.h"
#include "cli/implied_name.h"
#include "cli/views/format.h"
#include "lib/base/agent_name.h"

namespace agentuser::cli {
namespace {

constexpr int kFailureStatus = 1;
constexpr int kUsageStatus = 2;
/// `run` keeps the low statuses for its command.
constexpr int kRunFailureStatus = 125;

/// Opens /dev/null on any standard stream that is closed. Otherwise the first socket opened would
/// become stdin or stdout, and be relayed to the agent.
void fill_closed_streams() {
  for (int fd = 0; fd <= 2; ++fd) {
    if (::fcntl(fd, F_GETFD) < 0) check(::open("/dev/null", O_RDWR), "open /dev/null");
  }
}

void check_preconditions(const Invocation& invocation) {
  if (invocation.verb == Verb::kPrint || invocation.verb == Verb::kDoctor) return;
  if (const doctor::Finding systemd = doctor::examine_systemd();
      systemd.health == doctor::Health::kFailed) {
    throw Error(systemd.message, systemd.remedy);
  }
  if (invocation.name) (void)AgentName(*invocation.name);
}

int dispatch(const Invocation& invocation) {
  switch (invocation.verb) {
    case Verb::kCreate:
      return create_command(invocation);
    case Verb::kModify:
      return modify_command(invocation);
    case Verb::kDestroy:
      return destroy_command(invocation);
    case Verb::kReclaim:
      return reclaim_command(invocation);
    case Verb::kRun:
      return run_command(invocation);
    case Verb::kLearn:
      return learn_command(invocation);
    case Verb::kList:
      return list_command(invocation);
    case Verb::kStatus:
      return status_command(invocation);
    case Verb::kLog:
      return log_command(invocation);
    case Verb::kUsage:
      return usage_command(invocation);
    case Verb::kMetrics:
      return metrics_command(invocation);
    case Verb::kWatch:
      return watch_command(invocation);
    case Verb::kStop:
    case Verb::kFreeze:
    case Verb::kThaw:
      return state_command(invocation);
    case Verb::kSync:
      return sync_command(invocation);
    case Verb::kDiff:
      return diff_command(invocation);
    case Verb::kApply:
      return apply_command(invocation);
    case Verb::kDiscard:
      return discard_command(invocation);
    case Verb::kHistory:
      return history_command(invocation);
    case Verb::kUndo:
    case Verb::kRedo:
      return undo_command(invocation);
    case Verb::kCheckpoint:
      return checkpoint_command(invocation);
    case Verb::kFork:
      return fork_command(invocation);
    case Verb::kAllow:
    case Verb::kDeny:
      return host_command(invocation);
    case Verb::kSecretSet:
      return secret_set_command(invocation);
    case Verb::kSecretList:
      return secret_list_command(invocation);
    case Verb::kSecretRemove:
      return secret_remove_command(invocation);
    case Verb::kLogin:
      return login_command(invocation);
    case Verb::kLogout:
      return logout_command(invocation);
    case Verb::kSshConfig:
      return ssh_config_command(invocation);
    case Verb::kDoctor:
      return doctor_command(invocation);
    case Verb::kPrint:
      views::print_result(invocation.text);
      break;
  }
  return 0;
}

}  // namespace
}  // namespace agentuser::cli

int main(int count, char** arguments) {
  using namespace agentuser;
  using namespace agentuser::cli;
  int failure = kUsageStatus;
  try {
    fill_closed_streams();
    Invocation invocation = parse_command_line({arguments + 1, arguments + count});
    failure = invocation.verb == Verb::kRun ? kRunFailureStatus : kFailureStatus;
    check_preconditions(invocation);
    fill_in_name(invocation);
    return dispatch(invocation);
  } catch (const UsageError& error) {
    views::print_remark("agentuser: " + describe(error) + "\n");
    return kUsageStatus;
  } catch (const std::exception& error) {
    views::print_remark("agentuser: " + describe(error) + "\n");
    return failure;
  }
}
