#include "lib/bus/manager_client.h"

#include <poll.h>

#include "lib/bus/manager_api.h"
#include "lib/bus/sdbus.h"
#include "lib/protocol/error_reply.h"

namespace agentuser::bus {
namespace {

Error client_error(const sdbus::Error& error) {
  if (std::string(error.getName()).starts_with(kErrorNamePrefix))
    return from_error_reply({error.getName(), error.getMessage()});
  if (error.getName() == "org.freedesktop.DBus.Error.NoReply") {
    return Error("agentuserd stopped before it answered", "repeat the command");
  }
  return Error("cannot reach agentuserd: " + error.getMessage(), "agentuser doctor");
}

}  // namespace

struct ManagerClient::Connection {
  std::unique_ptr<sdbus::IConnection> bus = sdbus::createSystemBusConnection();
  std::unique_ptr<sdbus::IProxy> manager = dbus::make_proxy(*bus, kManagerName, kManagerPath);

  template <typename Result>
  Result call(const std::string& method, const std::string& name, const std::string& options) {
    auto message = dbus::make_call(*manager, kManagerName, method);
    message << name << options;
    Result result;
    std::optional<Error> failure;
    bool answered = false;
    const auto on_reply = [&](sdbus::MethodReply& reply, const sdbus::Error* error) {
      answered = true;
      if (error != nullptr) {
        failure = client_error(*error);
      } else {
        reply >> result;
      }
    };
    dbus::call_async(*manager, message, on_reply, dbus::kNoTimeout);
    while (!answered) {
      if (dbus::process_one(*bus)) continue;
      const auto wanted = bus->getEventLoopPollData();
      pollfd request{.fd = wanted.fd, .events = wanted.events};
      if (::poll(&request, 1, -1) < 0 && errno != EINTR) throw_errno("wait for agentuserd");
    }
    if (failure) throw Error(*failure);
    return result;
  }
};

ManagerClient::Connection& ManagerClient::connection() try {
  if (!connection_) connection_ = std::make_unique<Connection>();
  return *connection_;
} catch (const sdbus::Error& error) {
  throw Error("cannot reach the system bus: " + error.getMessage(), "agentuser doctor");
}

void ManagerClient::disconnect() { connection_.reset(); }

ManagerClient::ManagerClient() { connection(); }

ManagerClient::~ManagerClient() = default;

Json ManagerClient::call(const std::string& method, const std::string& name, const Json& options,
                         const ProgressSink& on_progress) try {
  std::unique_ptr<sdbus::IProxy> listener;
  if (on_progress) {
    listener = dbus::make_proxy(*connection().bus, kManagerName, kManagerPath);
    dbus::subscribe(*listener, kManagerName, "Progress", [&](sdbus::Signal& signal) {
      std::string agent;
      Progress progress;
      signal >> agent >> progress.stage >> progress.done >> progress.total;
      on_progress(progress);
    });
  }
  constexpr std::size_t kMaxReplyBytes = 32U << 20U;
  const auto sent = options.is_null() ? "{}" : dump_json(options);
  return parse_json(connection().call<std::string>(method, name, sent), "the daemon's reply",
                    kMaxReplyBytes);
} catch (const sdbus::Error& error) {
  throw client_error(error);
}

Fd ManagerClient::run(const std::string& name) { return open("Run", name, Json::object()); }

Fd ManagerClient::open(const std::string& method, const std::string& name,
                       const Json& options) try {
  return Fd(connection().call<sdbus::UnixFd>(method, name, dump_json(options)).release());
} catch (const sdbus::Error& error) {
  throw client_error(error);
}

}  // namespace agentuser::bus
