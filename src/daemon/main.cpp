// agentuserd: authorises requests, keeps the records, makes the accounts and drives systemd.
#include <csignal>
#include <cstdlib>

#include "accounts/account.h"
#include "daemon/background.h"
#include "daemon/housekeeping.h"
#include "daemon/login_service.h"
#include "daemon/methods.h"

namespace agentuser {
namespace {

[[noreturn]] void serve() {
  std::signal(SIGPIPE, SIG_IGN);
  prepare_directories();
  EventLoop loop;
  SystemBus bus(loop);
  Systemd systemd(bus);
  Polkit polkit(bus);
  ManagerService service(bus);
  Registry registry;
  Housekeeping housekeeping(loop, registry);
  const auto on_change = [&](const AgentName& name) {
    service.announce_change(name.str());
    housekeeping.wake();
  };
  Sandboxes sandboxes(registry, systemd, on_change);
  Lifecycle lifecycle(registry, sandboxes, on_change);
  Methods methods(registry, sandboxes, lifecycle, loop);

  serve_logins(loop, registry, sandboxes);
  service.publish(method_table(methods, registry, polkit));
  in_background([&] { housekeeping.run(sandboxes, lifecycle); });
  int status = EXIT_FAILURE;
  log_failure_of([&] {
    loop.run();
    status = EXIT_SUCCESS;
  });
  // Other threads still use the objects above. Stopping is a crash like any other: the next start
  // finishes or undoes what they were doing.
  std::_Exit(status);
}

}  // namespace
}  // namespace agentuser

int main() {
  agentuser::log_failure_of(agentuser::serve);
  return EXIT_FAILURE;
}
