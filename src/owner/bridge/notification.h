// A notification on the owner's desktop, with buttons.
#pragma once

#include <chrono>
#include <functional>
#include <memory>

#include "owner/bridge/owner_session.h"

namespace agentuser::owner::bridge {

struct Notification {
  /// Ours, and so without any text of the agent's.
  std::string title;
  /// It is shown as plain text.
  std::string body;
  /// Each is a key and a label.
  std::vector<std::pair<std::string, std::string>> buttons;
};

class Notifier {
 public:
  /// Empty unless the desktop has a notification server that shows buttons.
  static std::unique_ptr<Notifier> on(Variables desktop);
  Notifier(const Notifier&) = delete;
  Notifier& operator=(const Notifier&) = delete;
  ~Notifier();

  /// Returns the key of the button that was pressed. Returns "" if the notification was dismissed,
  /// or `still_matters`, which is called every second, has said no.
  std::string ask(const Notification& notification, const std::function<bool()>& still_matters);
  /// Shows it without its buttons, and does not wait.
  void tell(const Notification& notification);
  /// As the first, for as long as `patience`.
  std::string ask(const Notification& notification, std::chrono::seconds patience);

 private:
  struct Connection;
  explicit Notifier(std::unique_ptr<Connection> connection);
  void show(const Notification& notification);

  std::unique_ptr<Connection> connection_;
};

}  // namespace agentuser::owner::bridge
