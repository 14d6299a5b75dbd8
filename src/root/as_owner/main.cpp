// agentuser-as-owner IDENTITY PROGRAM: executes PROGRAM as the user whom the daemon describes. The
// daemon has threads and holds secrets, so it never forks and drops privilege by itself.

#include "lib/base/credentials.h"
#include "lib/protocol/codec.h"

namespace agentuser::root::as_owner {}  // namespace agentuser::root::as_owner

int main(int argc, char** argv) {
  using namespace agentuser;
  using namespace agentuser::root::as_owner;
  if (argc != 3) return 2;
  return run_and_log([&] { execute_as(unpack<Identity>(argv[1]), {argv[2]}); });
}
