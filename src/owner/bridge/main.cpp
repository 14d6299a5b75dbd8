// agentuser-bridge UID: lends one agent a few fixed uses of its owner's git credentials and
// desktop. It runs as the owner, outside the sandbox. git also runs it as the hooks of a push.
#include "lib/base/credentials.h"
#include "lib/base/error.h"
#include "lib/base/files.h"
#include "lib/base/text.h"
#include "owner/bridge/push_hooks.h"
#include "owner/bridge/server.h"

int main(int argc, char** argv) {
  using namespace agentuser;
  using namespace agentuser::owner::bridge;
  const std::string name = argc > 0 ? base_name(argv[0]) : "";
  if (name == "pre-receive") return run_pre_receive_hook();
  if (name == "update" && argc == 4) return run_update_hook(argv[1], argv[2], argv[3]);
  return run_and_log([&] {
    const auto agent = argc == 2 ? parse_integer<uid_t>(argv[1]) : std::nullopt;
    if (!agent) throw Error("agentuser-bridge is started by agentuserd");
    finish_dropping_privilege();
    serve_until_idle(*agent);
  });
}
