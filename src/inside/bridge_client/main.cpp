// Inside a sandbox, this stands in for the programs that would use the owner's credentials or
// desktop, and asks the bridge. It has no privilege, and the bridge believes nothing that it says.
#include <csignal>
#include <cstdio>
#include <map>

#include "inside/bridge_client/bridge_call.h"
#include "inside/bridge_client/programs.h"
#include "lib/base/error.h"
#include "lib/base/files.h"

int main(int argc, char** argv) {
  using namespace agentuser;
  using namespace agentuser::inside::bridge_client;
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  try {
    const std::map<std::string, void (*)(const Arguments&)> programs{
        {"git-remote-agentuser", run_remote_helper},
        {"agentuser-lfs", run_lfs_agent},
        {"xdg-open", run_xdg_open},
        {"xclip", run_xclip}};
    const auto program = programs.find(argc > 0 ? base_name(argv[0]) : "");
    if (program == programs.end()) throw Error("this program is started under another name");
    program->second({argv + 1, argv + argc});
    return 0;
  } catch (const Refusal& refusal) {
    std::fprintf(stderr, "agentuser: %s\n", refusal.what());
  } catch (const std::exception& error) {
    std::fprintf(stderr, "agentuser: %s\n", describe(error).c_str());
  }
  return 1;
}
