#include "bus/polkit.h"

#include <map>

#include "bus/sdbus.h"

namespace agentuser {

Polkit::Polkit(SystemBus& bus)
    : bus_(bus),
      authority_(dbus::make_proxy(bus.connection(), "org.freedesktop.PolicyKit1",
                                  "/org/freedesktop/PolicyKit1/Authority")) {}

Polkit::~Polkit() = default;

Polkit::Answer Polkit::ask(const std::string& bus_name, const std::string& action) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::seconds kRemembered{2};
  std::unique_lock lock(mutex_);
  std::erase_if(granted_, [now = Clock::now()](const auto& entry) { return entry.second < now; });
  if (granted_.contains({bus_name, action})) return Answer::kYes;
  lock.unlock();
  const Answer answer = ask_authority(bus_name, action);
  lock.lock();
  if (answer == Answer::kYes) granted_[{bus_name, action}] = Clock::now() + kRemembered;
  return answer;
}

Polkit::Answer Polkit::ask_authority(const std::string& bus_name, const std::string& action) {
  using Details = std::map<std::string, std::string>;
  using SubjectDetails = std::map<std::string, sdbus::Variant>;
  constexpr std::uint32_t kAllowInteraction = 1;
  sdbus::Struct<bool, bool, Details> result{false, false, Details{}};
  const auto write = [&](sdbus::Message& message) {
    // A bus name, unlike a process id, cannot come to mean someone else.
    const sdbus::Struct<std::string, SubjectDetails> subject{
        "system-bus-name", SubjectDetails{{"name", sdbus::Variant(bus_name)}}};
    message << subject << action << Details{} << kAllowInteraction << std::string();
  };
  try {
    bus_.call(*authority_, {.interface = "org.freedesktop.PolicyKit1.Authority",
                            .method = "CheckAuthorization",
                            .write_arguments = write,
                            .read_reply = [&](sdbus::Message& reply) { reply >> result; },
                            .timeout_seconds = 300});
  } catch (const RemoteError& error) {
    throw Error(std::string("cannot ask polkit for permission: ") + error.what(),
                "agentuser doctor");
  }
  if (std::get<0>(result)) return Answer::kYes;
  return std::get<1>(result) ? Answer::kNeedsPassword : Answer::kNo;
}

}  // namespace agentuser
