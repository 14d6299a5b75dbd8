// agentuser-home HOME: brings the owner's set-up in an agent's home up to date. The sandbox's pid 1
// runs it as the agent, before any login, with the packed files on stdin.
#include <unistd.h>

#include "inside/home/home_writer.h"
#include "lib/base/error.h"

int main(int argc, char** argv) {
  using namespace agentuser;
  return run_and_log([&] {
    if (argc != 2) throw Error("agentuser-home is started by agentuser-reaper");
    inside::home::write_home_files(argv[1], STDIN_FILENO);
  });
}
