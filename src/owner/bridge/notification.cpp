#include "owner/bridge/notification.h"

#include <algorithm>

#include "lib/base/fd.h"
#include "lib/base/text.h"
#include "lib/bus/sdbus.h"

namespace agentuser::owner::bridge {
namespace {

constexpr char kNotifications[] = "org.freedesktop.Notifications";
constexpr std::uint64_t kCallMicroseconds = 2'000'000;

std::string without_markup(const std::string& text) {
  std::string plain;
  for (const char letter : text) {
    plain += letter == '&'   ? "&amp;"
             : letter == '<' ? "&lt;"
             : letter == '>' ? "&gt;"
                             : std::string(1, letter);
  }
  return plain;
}

}  // namespace

struct Notifier::Connection {
  explicit Connection(const std::string& address)
      : bus(sdbus::createSessionBusConnectionWithAddress(address)),
        server(bus::dbus::make_proxy(*bus, kNotifications, "/org/freedesktop/Notifications")) {
    sdbus::MethodReply reply = call("GetCapabilities");
    reply >> capabilities;
    bus::dbus::subscribe(*server, kNotifications, "ActionInvoked", [this](sdbus::Signal& signal) {
      std::uint32_t number = 0;
      std::string key;
      signal >> number >> key;
      if (number == shown) answer = key;
    });
    bus::dbus::subscribe(*closings, kNotifications, "NotificationClosed",
                         [this](sdbus::Signal& signal) {
                           std::uint32_t number = 0;
                           signal >> number;
                           if (number == shown && !answer) answer = "";
                         });
  }

  template <typename... Arguments>
  sdbus::MethodReply call(const std::string& method, const Arguments&... arguments) {
    auto message = bus::dbus::make_call(*server, kNotifications, method);
    static_cast<void>((message << ... << arguments));
    return server->callMethod(message, kCallMicroseconds);
  }

  [[nodiscard]] bool can(const char* what) const {
    return std::ranges::count(capabilities, what) != 0;
  }

  std::unique_ptr<sdbus::IConnection> bus;
  std::unique_ptr<sdbus::IProxy> server;
  std::unique_ptr<sdbus::IProxy> closings =
      bus::dbus::make_proxy(*bus, kNotifications, "/org/freedesktop/Notifications");
  std::vector<std::string> capabilities;
  std::uint32_t shown = 0;
  std::optional<std::string> answer;
};

Notifier::Notifier(std::unique_ptr<Connection> connection) : connection_(std::move(connection)) {}
Notifier::~Notifier() = default;

std::unique_ptr<Notifier> Notifier::on(Variables desktop) try {
  // The bus would try to start a server even where there is no screen for it.
  if (desktop.empty()) return nullptr;
  desktop.merge(login_variables());
  auto connection = std::make_unique<Connection>(desktop.at("DBUS_SESSION_BUS_ADDRESS"));
  if (!connection->can("actions")) return nullptr;
  return std::unique_ptr<Notifier>(new Notifier(std::move(connection)));
} catch (const sdbus::Error&) {
  return nullptr;
}

void Notifier::show(const Notification& notification) {
  constexpr std::int32_t kUntilClosed = 0;
  Connection& desktop = *connection_;
  std::vector<std::string> actions;
  for (const auto& [key, label] : notification.buttons) actions.insert(actions.end(), {key, label});
  const std::string body = printable(notification.body);
  desktop.answer.reset();
  sdbus::MethodReply reply = desktop.call(
      "Notify", std::string("agentuser"), std::uint32_t{0}, std::string("dialog-question"),
      notification.title, desktop.can("body-markup") ? without_markup(body) : body, actions,
      std::map<std::string, sdbus::Variant>(), kUntilClosed);
  reply >> desktop.shown;
}

void Notifier::tell(const Notification& notification) {
  show({notification.title, notification.body});
}

std::string Notifier::ask(const Notification& notification,
                          const std::function<bool()>& still_matters) {
  show(notification);
  Connection& desktop = *connection_;
  while (!desktop.answer) {
    if (bus::dbus::process_one(*desktop.bus)) continue;
    if (!still_matters()) break;
    wait_readable(desktop.bus->getEventLoopPollData().fd, std::chrono::seconds(1));
  }
  try {
    desktop.call("CloseNotification", desktop.shown);
  } catch (const sdbus::Error&) {  // NOLINT(bugprone-empty-catch): the server has closed it.
  }
  return desktop.answer.value_or("");
}

std::string Notifier::ask(const Notification& notification, std::chrono::seconds patience) {
  const auto end = std::chrono::steady_clock::now() + patience;
  return ask(notification, [end] { return std::chrono::steady_clock::now() < end; });
}

}  // namespace agentuser::owner::bridge
