// agentuser-init UID: builds that agent's sandbox from the daemon's plan, and leaves
// agentuser-reaper running in it as pid 1.
#include <fcntl.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/mount.h>

#include "lib/base/agent_name.h"
#include "lib/base/files.h"
#include "lib/base/unix_socket.h"
#include "lib/protocol/error_reply.h"
#include "lib/protocol/install_filter.h"
#include "lib/protocol/job.h"
#include "lib/protocol/runtime_files.h"
#include "root/init/layer_start.h"
#include "root/init/listener_events.h"
#include "root/init/owner_paths.h"
#include "root/init/root_builder.h"
#include "root/init/sandbox_network.h"

namespace agentuser::root::init {
namespace {

/// Everything that pid 1 does as root, and how it stops being root. The order matters.
[[noreturn]] void become_confined_init(const SandboxPlan& plan, std::vector<Fd> owner_mounts,
                                       const LayerParts& layer, const RuntimeFiles& files,
                                       const Fd& listener_events, const Fd& report) {
  // Any uid may connect, but only the gateway is given a way to the directory.
  const Fd socket_source = listen_on(join_path(files.gateway, kSocketSourceName), 0666);
  const SeccompProgram filter(open_file(files.filter, O_RDONLY).get());
  const Fd home_files(::open(plan.home_files.c_str(), O_RDONLY | O_CLOEXEC));
  if (home_files) check(::flock(home_files.get(), LOCK_SH), "lock the files for the home");
  check(::sethostname(plan.agent.name.c_str(), plan.agent.name.size()), "set the host name");
  check(::unshare(CLONE_NEWNS), "make a mount namespace");
  check(::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr),
        "detach from the host's mounts");
  enter_new_root(plan, std::move(owner_mounts), files.gateway);  // The host's tree is gone now.
  // Only root can connect to this socket or replace it.
  const Fd opener = filter.needs_opener() ? listen_on(kOpenerSocket, 0600) : Fd();
  const Fd layer_socket = plan.layer ? listen_on(kLayerSocket, 0666) : Fd();
  const Fd layer_result = plan.layer ? layer.start(plan) : Fd();

  forbid_new_privileges();
  // Pid 1 may call openat2, because it runs no program of the agent's and cannot be traced.
  if (!filter.install_for_opener()) throw_errno("install the seccomp filter");
  const ReaperStart start{AgentName(plan.name).home(),
                          home_files.get(),
                          socket_source.get(),
                          report.get(),
                          opener.get(),
                          layer_result.get(),
                          layer_socket.get(),
                          listener_events.get()};
  continue_as(plan.agent, {kReaperProgram}, pack(start),
              {start.home_files, start.socket_source, start.report, start.opener,
               start.layer_result, start.layer_socket, start.listener_events});
}

/// Returns kInitReady, or why the sandbox did not start.
std::string start_sandbox(const RuntimeFiles& files) {
  const auto plan = read_message<SandboxPlan>(open_file(files.plan, O_RDONLY).get());
  const LayerParts layer = plan.layer ? LayerParts::open(plan) : LayerParts();
  // This comes before leaving the host's mount namespace, where automounts happen.
  std::vector<Fd> owner_mounts = open_owner_paths(plan);
  Fd listener_events;
  if (plan.private_network) {
    listener_events = open_listener_events();
    check(::unshare(CLONE_NEWNET), "make a network namespace");
    set_up_sandbox_network();
  }
  check(::unshare(CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWUTS | CLONE_NEWCGROUP),
        "make the namespaces");

  Pipe report = make_pipe();
  const pid_t init = check(::fork(), "start the sandbox's init");
  if (init == 0) {
    try {
      become_confined_init(plan, std::move(owner_mounts), layer, files, listener_events,
                           report.write);
    } catch (const std::exception& error) {
      run_and_log([&] { write_all(report.write.get(), to_error_reply(error).message); });
      ::_exit(1);
    }
  }
  report.write.reset();
  replace_file(files.pid, std::to_string(init) + "\n", 0600);
  return read_all(report.read.get(), kSmallFileLimit, "the report of the sandbox's init");
}

void start_or_record_failure(const RuntimeFiles& files) {
  std::string outcome;
  try {
    outcome = start_sandbox(files);
  } catch (const std::exception& error) {
    outcome = to_error_reply(error).message;
  }
  if (outcome == kInitReady) return;
  if (outcome.empty()) outcome = "the sandbox's init ended before it was ready";
  replace_file(files.error, outcome, 0600);
  throw from_error_reply({.message = outcome});
}

}  // namespace

}  // namespace agentuser::root::init

int main(int argc, char** argv) {
  using namespace agentuser;
  using namespace agentuser::root::init;
  return run_and_log([&] {
    const auto agent = argc == 2 ? parse_integer<uid_t>(argv[1]) : std::nullopt;
    if (!agent) throw Error("agentuser-init is started by agentuserd");
    start_or_record_failure(RuntimeFiles(*agent));
  });
}
