// agentuser-toolchains: a job of the daemon that looks at an owner's tools, as the owner. It takes
// a few milliseconds and starts none of the owner's programs.

#include "lib/protocol/job.h"
#include "owner/toolchains/find_tools.h"

int main() {
  using namespace agentuser;
  using namespace agentuser::owner::toolchains;
  return serve_job([](const std::string& text) {
    finish_dropping_privilege();
    const auto request = unpack<ToolsRequest>(text);
    return pack(find_tools(request, presets::load_presets(request.local_presets)));
  });
}
