// agentuser-init UID: builds that agent's sandbox from the daemon's plan, and leaves its pid 1
// running.
#include <fcntl.h>
#include <malloc.h>
#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

#include <cstdio>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/unix_socket.h"
#include "init/home_files.h"
#include "init/owner_paths.h"
#include "init/reaper.h"
#include "init/root_builder.h"
#include "network/sandbox_network.h"
#include "sandbox/install_filter.h"
#include "sandbox/runtime_files.h"
#include "sandbox/socket_source.h"

namespace agentuser {
namespace {

constexpr std::size_t kMaxPlanBytes = 256U << 20U;
constexpr std::string_view kReady = "ready";

/// The cause and the next step, a line each.
std::string failure_report(const std::exception& error) {
  const auto* ours = dynamic_cast<const Error*>(&error);
  return printable(error.what()) + "\n" + (ours != nullptr ? printable(ours->next_step()) : "");
}

/// Everything that pid 1 does as root, and how it stops being root. The order matters.
Fd become_confined_init(const SandboxPlan& plan, std::vector<Fd> owner_mounts,
                        const RuntimeFiles& files) {
  // Any uid may connect, but only the gateway is given a way to the directory.
  Fd socket_source = listen_on(join_path(files.gateway, kSocketSourceName), 0666);
  const Fd filter = open_file(files.filter, O_RDONLY);
  check(::sethostname(plan.agent.name.c_str(), plan.agent.name.size()), "set the host name");
  check(::unshare(CLONE_NEWNS), "make a mount namespace");
  check(::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr),
        "detach from the host's mounts");
  enter_new_root(plan, std::move(owner_mounts), files.gateway);  // The host's tree is gone now.
  drop_bounding_set();
  become(plan.agent);
  forbid_new_privileges();
  if (!install_filter(filter.get())) throw_errno("install the seccomp filter");
  write_home_files(plan.home, plan.home_files);  // Last: the agent controls what is in its home.
  return socket_source;
}

[[noreturn]] void run_init(SandboxPlan plan, std::vector<Fd> owner_mounts,
                           const RuntimeFiles& files, Fd report) {
  try {
    const Fd socket_source = become_confined_init(plan, std::move(owner_mounts), files);
    plan = {};
    ::malloc_trim(0);
    write_all(report.get(), kReady);
    report.reset();
    reap_and_serve(socket_source);
    ::_exit(0);
  } catch (const std::exception& error) {
    const std::string text = failure_report(error);
    ::_exit(::write(report ? report.get() : STDERR_FILENO, text.data(), text.size()) < 0 ? 2 : 1);
  }
}

/// Returns why the sandbox did not start, or kReady.
std::string start_sandbox(const RuntimeFiles& files) {
  SandboxPlan plan =
      plan_from_json(parse_json(read_file(files.plan, kMaxPlanBytes), files.plan, kMaxPlanBytes));
  // Before leaving the host's mount namespace, where automounts happen.
  std::vector<Fd> owner_mounts = open_owner_paths(plan);
  if (plan.private_network) {
    check(::unshare(CLONE_NEWNET), "make a network namespace");
    set_up_sandbox_network();
  }
  check(::unshare(CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWUTS | CLONE_NEWCGROUP),
        "make the namespaces");

  Pipe report = make_pipe();
  const pid_t init = check(::fork(), "start the sandbox's init");
  if (init == 0) {
    report.read.reset();
    run_init(std::move(plan), std::move(owner_mounts), files, std::move(report.write));
  }
  report.write.reset();
  replace_file(files.pid, std::to_string(init) + "\n", 0600);
  return read_all(report.read.get(), kSmallFileLimit, "the report of the sandbox's init");
}

}  // namespace
}  // namespace agentuser

int main(int argc, char** argv) try {
  using namespace agentuser;
  const auto agent = argc == 2 ? parse_integer<uid_t>(argv[1]) : std::nullopt;
  if (!agent) throw Error("agentuser-init is started by agentuserd");
  const RuntimeFiles files(*agent);
  std::string outcome;
  try {
    outcome = start_sandbox(files);
  } catch (const std::exception& error) {
    outcome = failure_report(error);
  }
  if (outcome == kReady) return 0;
  replace_file(files.error, outcome, 0600);
  throw Error(split(outcome, '\n')[0]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", agentuser::describe(error).c_str());
  return 1;
}
