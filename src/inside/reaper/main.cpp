// agentuser-reaper: a sandbox's pid 1, as the agent. agentuser-init executes it once the sandbox is
// built.
#include <fcntl.h>
#include <malloc.h>
#include <sys/wait.h>
#include <unistd.h>

#include "inside/reaper/reaper.h"
#include "lib/base/files.h"
#include "lib/base/unix_socket.h"
#include "lib/protocol/runtime_files.h"
#include "lib/protocol/sandbox_plan.h"

namespace agentuser::inside::reaper {
namespace {

/// A program of its own does this, so that pid 1 stays small and parses nothing that the agent
/// wrote. Its failure is passed over: the home is the agent's to break, and that must not keep its
/// owner out. The daemon waits for the lock on `files`, which goes when that program ends.
void start_writing_home(const std::string& home, const Fd& files) {
  constexpr unsigned kPatienceSeconds = 20;
  const pid_t child = check(::fork(), "start agentuser-home");
  if (child == 0) {
    ::alarm(kPatienceSeconds);
    if (::dup2(files.get(), STDIN_FILENO) >= 0 && ::close_range(3, ~0U, 0) == 0)
      ::execl(kHomeProgram, kHomeProgram, home.c_str(), nullptr);
    ::_exit(1);
  }
}

/// agentuser-layer has no filter, so no login may begin until it has ended. It is the only child.
std::vector<Fd> await_layer(const Fd& result, const Fd& report) {
  constexpr std::size_t kLongestResult = 16384;
  auto packet = receive_packet(result.get(), kLongestResult);
  check(::wait(nullptr), "wait for agentuser-layer");
  if (packet && packet->data == kInitReady) return std::move(packet->descriptors);
  if (packet) write_all(report.get(), packet->data);
  throw Error("agentuser-layer failed");
}

Services get_ready() {
  const auto start = read_message<ReaperStart>(STDIN_FILENO);
  check(::dup2(open_file("/dev/null", O_RDONLY).get(), STDIN_FILENO), "close the request");
  const Fd report(start.report);
  Services services{Fd(start.socket_source), Fd(start.opener), Fd(start.layer_socket)};
  services.listener_events = Fd(start.listener_events);
  if (const Fd result(start.layer_result); result)
    services.layer_namespaces = await_layer(result, report);
  if (const Fd files(start.home_files); files) start_writing_home(start.home, files);
  write_all(report.get(), kInitReady);
  return services;
}

}  // namespace

}  // namespace agentuser::inside::reaper

int main() {
  using namespace agentuser;
  using namespace agentuser::inside::reaper;
  return run_and_log([&] {
    finish_dropping_privilege();
    const Services services = get_ready();
    ::malloc_trim(0);
    reap_and_serve(services);
  });
}
