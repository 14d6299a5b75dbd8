// agentuser-reaper: a sandbox's pid 1, as the agent. agentuser-init executes it once the sandbox is
// built.
#include <fcntl.h>
#include <malloc.h>
#include <sys/wait.h>
#include <unistd.h>

#include "inside/reaper/reaper.h"
#include "lib/base/files.h"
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

/// Returns the socket on which the gateway connects, and the opener's.
std::pair<Fd, Fd> get_ready() {
  const auto start = read_message<ReaperStart>(STDIN_FILENO);
  check(::dup2(open_file("/dev/null", O_RDONLY).get(), STDIN_FILENO), "close the request");
  if (const Fd files(start.home_files); files) start_writing_home(start.home, files);
  write_all(Fd(start.report).get(), kInitReady);
  return {Fd(start.socket_source), Fd(start.opener)};
}

}  // namespace

}  // namespace agentuser::inside::reaper

int main() {
  using namespace agentuser;
  using namespace agentuser::inside::reaper;
  return run_and_log([&] {
    finish_dropping_privilege();
    auto [socket_source, opener] = get_ready();
    ::malloc_trim(0);
    reap_and_serve(socket_source, std::move(opener));
  });
}
