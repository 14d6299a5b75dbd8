// agentuser-keeper is root's part of the work in a shared tree: single jobs for the daemon, and, as
// `serve`, the service that runs beside each sandbox. Whatever can be done as the owner, it leaves
// to the owner's programs.

#include <unistd.h>

#include "lib/base/error.h"
#include "lib/tree/walk.h"
#include "root/keeper/jobs.h"
#include "root/keeper/service.h"

namespace agentuser::root::keeper {}  // namespace agentuser::root::keeper

int main(int argc, char** argv) {
  using namespace agentuser;
  using namespace agentuser::root::keeper;
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  int status = 2;
  const int failure = run_and_log([&] {
    tree::raise_descriptor_limit();
    check(::chdir("/"), "leave the working directory");
    if (arguments.size() == 2 && arguments[0] == "serve") {
      status = serve_sandbox(arguments[1]);
    } else if (arguments.size() == 1) {
      status = serve_keeper_job(arguments[0]);
    } else {
      throw Error("agentuser-keeper is started by agentuserd");
    }
  });
  return failure != 0 ? failure : status;
}
