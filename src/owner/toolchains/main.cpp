// agentuser-toolchains: a job of the daemon that looks at an owner's tools, as the owner. It takes
// a few milliseconds and starts none of the owner's programs.

#include "lib/protocol/job.h"
#include "owner/toolchains/find_tools.h"

int main() {
  using namespace agentuser;
  using namespace agentuser::owner::toolchains;
  if (run_and_log(finish_dropping_privilege) != 0) return 1;
  return serve_job([](const std::string& text) {
    const auto request = unpack<ToolsRequest>(text);
    return pack(find_tools(request, presets::load_presets(request.local_presets)));
  });
}
