// agentuserd: authorises requests, keeps the records, makes the accounts and drives systemd.
#include <csignal>
#include <cstdlib>

#include "root/accounts/account.h"
#include "root/daemon/background.h"
#include "root/daemon/housekeeping.h"
#include "root/daemon/login_service.h"
#include "root/daemon/methods.h"
#include "root/daemon/space_guard.h"

namespace agentuser::root::daemon {
namespace {

[[noreturn]] void serve() {
  std::signal(SIGPIPE, SIG_IGN);
  accounts::prepare_directories();
  bus::EventLoop loop;
  bus::SystemBus bus(loop);
  units::Systemd systemd(bus);
  bus::Polkit polkit(bus);
  bus::ManagerService service(bus);
  agents::AgentStore store;
  Housekeeping housekeeping(loop, store);
  SpaceGuard guard(store);
  agents::Meter meter(loop, store);
  const auto on_change = [&](const AgentName& name) {
    service.announce_change(name.str());
    housekeeping.wake();
    guard.wake();
  };
  agents::Sandboxes sandboxes(store, systemd, meter, on_change);
  agents::Lifecycle lifecycle(store, sandboxes, on_change);
  Methods methods(store, sandboxes, lifecycle, meter, loop);

  serve_logins(loop, store, sandboxes, lifecycle, housekeeping);
  service.publish(method_table(methods, store, polkit));
  in_background([&] { housekeeping.run(sandboxes, lifecycle); });
  in_background([&] { guard.run(sandboxes); });
  in_background([&] { meter.run(); });
  const int status = run_and_log([&] { loop.run(); });
  // Other threads still use the objects above. Stopping is a crash like any other: the next start
  // finishes or undoes what they were doing.
  std::_Exit(status);
}

}  // namespace
}  // namespace agentuser::root::daemon

int main() { return agentuser::run_and_log(agentuser::root::daemon::serve); }
