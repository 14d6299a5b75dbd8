// agentuser-keeper does all the work in a shared tree: single jobs for the daemon, and, as
// `serve`, the service that runs beside each sandbox.
#include <unistd.h>

#include <cstdio>
#include <string>
#include <vector>

#include "base/error.h"
#include "keeper/jobs.h"
#include "keeper/supervisor.h"
#include "sharing/walk.h"

int main(int argc, char** argv) {
  using namespace agentuser;
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  try {
    raise_descriptor_limit();
    check(::chdir("/"), "leave the working directory");
    if (arguments.size() == 2 && arguments[0] == "serve") return supervise(arguments[1]);
    if (arguments.size() == 1 && is_keeper_job(arguments[0])) return serve_keeper_job(arguments[0]);
    static_cast<void>(std::fputs("agentuser-keeper is started by agentuserd\n", stderr));
    return 2;
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "%s\n", describe(error).c_str()));
    return 1;
  }
}
