// agentuser-supervisor: the far end of `agentuser run`, as the agent. agentuser-session executes it
// once PAM has confined the process. The other descriptors that it inherits tell the daemon when it
// ends.

#include "inside/supervisor/supervisor.h"
#include "lib/base/credentials.h"
#include "lib/base/locations.h"
#include "lib/protocol/error_reply.h"
#include "lib/protocol/session_messages.h"

namespace agentuser::inside::supervisor {}  // namespace agentuser::inside::supervisor

int main() {
  using namespace agentuser;
  using namespace agentuser::inside::supervisor;
  try {
    finish_dropping_privilege();
    serve_login(kCallerSocket, kShellProgram);
    return 0;
  } catch (const std::exception& error) {
    run_and_log(
        [&] { send_message(kCallerSocket, MessageKind::kFailure, to_error_reply(error).message); });
    return 1;
  }
}
