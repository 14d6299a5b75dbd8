#include "inside/reaper/reaper.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "inside/opener/opener.h"
#include "lib/base/error.h"
#include "lib/base/unix_socket.h"
#include "lib/protocol/socket_source.h"

namespace agentuser::inside::reaper {
namespace {

Fd open_init_signals() {
  sigset_t signals{};
  ::sigemptyset(&signals);
  ::sigaddset(&signals, SIGCHLD);
  ::sigaddset(&signals, SIGTERM);
  check(::sigprocmask(SIG_BLOCK, &signals, nullptr), "block signals");
  return Fd(check(::signalfd(-1, &signals, SFD_CLOEXEC), "watch signals"));
}

bool is_told_to_stop(const Fd& signals) {
  signalfd_siginfo info{};
  check(::read(signals.get(), &info, sizeof info), "read a signal");
  // A sender outside the pid namespace has no pid in it. So a stray `kill 1` ends nothing.
  return info.ssi_signo == SIGTERM && info.ssi_pid == 0;
}

bool gateway_is_served(const Fd& gateway, const Services& services) {
  try {
    return serve_socket_request(gateway.get(), services.listener_events);
  } catch (const Error&) {
    return false;
  }
}

/// The kernel lets only the agent's uid enter them. A caller that has gone is no error.
void give_out_layer(const Services& services) try {
  const Fd caller(
      ::accept4(services.layer_socket.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
  std::vector<int> spaces;
  spaces.reserve(services.layer_namespaces.size());
  for (const Fd& space : services.layer_namespaces) spaces.push_back(space.get());
  send_packet(caller.get(), "n", spaces);
} catch (const Error&) {
  return;
}

}  // namespace

void reap_and_serve(const Services& services) {
  const Fd& socket_source = services.socket_source;
  const Fd& opener_socket = services.opener_socket;
  const Fd signals = open_init_signals();
  Fd gateway;
  for (;;) {
    while (::waitpid(-1, nullptr, WNOHANG) > 0) {
    }
    std::array<pollfd, 5> sources{{{signals.get(), POLLIN, 0},
                                   {gateway.get(), POLLIN, 0},
                                   {socket_source.get(), POLLIN, 0},
                                   {opener_socket.get(), POLLIN, 0},
                                   {services.layer_socket.get(), POLLIN, 0}}};
    check(TEMP_FAILURE_RETRY(::poll(sources.data(), sources.size(), -1)), "wait");
    if (sources[0].revents != 0 && is_told_to_stop(signals)) return;
    if (sources[1].revents != 0 && !gateway_is_served(gateway, services)) gateway.reset();
    if (sources[2].revents != 0)
      gateway.reset(::accept4(socket_source.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (sources[3].revents != 0) opener::accept_login(opener_socket);
    if (sources[4].revents != 0) give_out_layer(services);
  }
}

}  // namespace agentuser::inside::reaper
