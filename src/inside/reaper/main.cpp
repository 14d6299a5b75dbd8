// agentuser-reaper: a sandbox's pid 1, as the agent. agentuser-init executes it once the sandbox is
// built.
#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include "inside/reaper/home_files.h"
#include "inside/reaper/reaper.h"
#include "lib/base/files.h"
#include "lib/protocol/runtime_files.h"
#include "lib/protocol/sandbox_plan.h"

namespace agentuser::inside::reaper {
namespace {

/// Returns the socket on which the gateway connects, and the opener's.
std::pair<Fd, Fd> get_ready() {
  const auto start = read_message<ReaperStart>(STDIN_FILENO);
  // The request holds the copied files, which need not stay in memory.
  check(::dup2(open_file("/dev/null", O_RDONLY).get(), STDIN_FILENO), "close the request");
  write_home_files(start.home, unpack<std::vector<HomeFile>>(start.home_files.bytes));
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
