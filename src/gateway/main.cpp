// agentuser-gateway GATEWAY_DIRECTORY RUNTIME_DIRECTORY
//
// One agent's only way out, and its owner's only way in. It runs outside the sandbox with a uid of
// its own and no privilege, and holds listening sockets that the sandbox's init made inside.
#include <fmt/core.h>
#include <sys/prctl.h>
#include <systemd/sd-daemon.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "gateway/dns/server.h"
#include "gateway/keys/server.h"
#include "gateway/ports/publisher.h"
#include "gateway/ports/refusals.h"
#include "gateway/tcp/outbound.h"
#include "lib/base/files.h"
#include "lib/base/unix_socket.h"

namespace agentuser::gateway {
namespace {

constexpr std::size_t kMaxControlRequest = 256;

GatewayConfig read_gateway_config(const std::string& directory) {
  constexpr std::size_t kMaxConfigBytes = 4U << 20U;
  const std::string path = join_path(directory, kGatewayConfigName);
  return decode_json<GatewayConfig>(
      parse_json(read_file(path, kMaxConfigBytes), path, kMaxConfigBytes), Strings::kPlain);
}

/// A file in memory that systemd keeps for the next gateway, should this one die.
Fd file_kept_across_restarts() {
  if (sd_listen_fds(1) == 1) return Fd(SD_LISTEN_FDS_START);
  Fd file = memory_file("");
  const int number = file.get();
  sd_pid_notify_with_fds(0, 0, "FDSTORE=1", &number, 1);
  return file;
}

class Gateway {
 public:
  Gateway(const Executor& executor, const std::string& directory, const SocketMaker& inside)
      : Gateway(executor, directory, read_gateway_config(directory), inside) {}

  void reload() { configure(read_gateway_config(directory_)); }

  std::string answer(const std::string& request) {
    std::string reply = kControlSuccess;
    if (request == kReloadRequest) {
      reload();
    } else if (request == kPortsRequest) {
      for (const PublishedPort& port : publisher_.ports()) {
        reply += fmt::format(" {} {}", port.inside, port.outside);
      }
    } else if (request == kConnectionsRequest) {
      reply += enforcer_.list_open();
    } else if (request == kQuestionsRequest) {
      for (const Question& question : questions_.waiting()) {
        reply += fmt::format(" {} {} {}", question.id, question.host, question.port);
      }
    } else if (const auto parts = words(request);
               parts.size() == 2 && (parts[0] == kGrantRequest || parts[0] == kRefuseRequest)) {
      questions_.answer(parse_integer<std::uint64_t>(parts[1]).value_or(0),
                        parts[0] == kGrantRequest);
    } else {
      reply = "it does not know that request";
    }
    return reply;
  }

  void stop() {
    keys_.count_unfinished();
    enforcer_.close_all();
    log_.flush();
  }

 private:
  Gateway(const Executor& executor, std::string directory, const GatewayConfig& config,
          const SocketMaker& inside)
      : directory_(std::move(directory)),
        counts_(directory_),
        log_(executor, config.agent, counts_),
        enforcer_(Access(config), log_, counts_),
        questions_(executor, config.agent, directory_, enforcer_),
        book_(file_kept_across_restarts(), Clock::now()),
        resolver_(executor),
        dialer_(enforcer_, resolver_),
        dns_(executor, inside, enforcer_, questions_, resolver_, book_, log_),
        outbound_(executor, inside, enforcer_, questions_, dialer_, book_, log_),
        keys_(executor, inside, enforcer_, dialer_, resolver_, log_, counts_),
        publisher_(executor, inside, log_),
        refusals_(executor, inside, enforcer_, publisher_, log_) {
    configure(config);
  }

  void configure(const GatewayConfig& config) {
    enforcer_.enforce(Access(config));
    questions_.reconsider();
    dialer_.set_proxy(config.upstream_proxy);
    resolver_.set_short_timeouts(dialer_.has_proxy());
    dns_.set_proxied(dialer_.has_proxy());
    outbound_.update_localhost_ports();
    keys_.configure(config.keys, config.authorities.value_or(""));
    publisher_.configure(config, enforcer_.access().localhost_ports());
  }

  std::string directory_;
  Counts counts_;
  EventLog log_;
  RuleEnforcer enforcer_;
  Questions questions_;
  AddressBook book_;
  Resolver resolver_;
  Dialer dialer_;
  dns::DnsServer dns_;
  tcp::Outbound outbound_;
  keys::KeyServer keys_;
  ports::Publisher publisher_;
  ports::Refusals refusals_;
};

using Descriptor = asio::posix::stream_descriptor;

/// Only root can reach the socket. A failure ends the process, since rules that could not be
/// replaced must not stay in force.
void serve_control(Descriptor& listener, Gateway& gateway) {
  listener.async_wait(Descriptor::wait_read, [&listener, &gateway](const ErrorCode&) {
    serve_control(listener, gateway);
    Fd accepted(accept4(listener.native_handle(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!accepted) return;
    const auto peer = std::make_shared<Descriptor>(listener.get_executor(), accepted.release());
    peer->async_wait(Descriptor::wait_read, [peer, &gateway](const ErrorCode&) {
      const auto request = receive_packet(peer->native_handle(), kMaxControlRequest);
      if (!request) return;
      const std::string reply = gateway.answer(request->data);
      // The daemon may have stopped waiting.
      send(peer->native_handle(), reply.data(), reply.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    });
  });
}

void serve_signals(asio::signal_set& signals, Gateway& gateway, asio::io_context& loop) {
  signals.async_wait([&](const ErrorCode&, int signal) {
    if (signal != SIGHUP) {
      loop.stop();
      return;
    }
    gateway.reload();
    serve_signals(signals, gateway, loop);
  });
}

/// Exits without unwinding, because no order of destruction is safe: suspended tasks refer to the
/// gateway, and the gateway refers to the loop that holds them.
[[noreturn]] void run_gateway(const std::string& directory, const std::string& runtime) {
  check(prctl(PR_SET_DUMPABLE, 0), "protect the gateway's memory");
  std::signal(SIGPIPE, SIG_IGN);
  // This may wait for init, so it comes while SIGTERM still ends the process.
  const SocketMaker inside = sandbox_socket_maker(directory);
  asio::io_context loop(1);
  // These two come before the configuration is read, so that no change to it can be missed.
  asio::signal_set signals(loop, SIGHUP, SIGINT, SIGTERM);
  Descriptor control(loop, listen_on(join_path(runtime, kGatewayControlName), 0600).release());
  control.native_non_blocking(true);

  Gateway gateway(loop.get_executor(), directory, inside);
  serve_signals(signals, gateway, loop);
  serve_control(control, gateway);
  sd_notify(0, "READY=1");
  int status = EXIT_SUCCESS;
  try {
    loop.run();
  } catch (const std::exception& error) {
    fmt::print(stderr, "agentuser-gateway: {}\n", describe(error));
    status = EXIT_FAILURE;
  }
  gateway.stop();
  std::_Exit(status);
}

}  // namespace
}  // namespace agentuser::gateway

int main(int argc, char** argv) {
  using namespace agentuser;
  using namespace agentuser::gateway;
  if (argc != 3) {
    std::fputs("agentuser-gateway is started by agentuserd, not by hand\n", stderr);
    return 2;
  }
  try {
    run_gateway(argv[1], argv[2]);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "agentuser-gateway: %s\n", describe(error).c_str());
    return 1;
  }
}
