#include "lib/bus/polkit.h"

#include "lib/bus/sdbus.h"

namespace agentuser::bus {
namespace {

constexpr char kAuthority[] = "org.freedesktop.PolicyKit1.Authority";

}  // namespace

Polkit::Polkit(SystemBus& bus)
    : bus_(bus),
      authority_(dbus::make_proxy(bus.connection(), "org.freedesktop.PolicyKit1",
                                  "/org/freedesktop/PolicyKit1/Authority")) {}

Polkit::~Polkit() = default;

Polkit::Answer Polkit::ask(const std::string& bus_name, uid_t caller, const std::string& action) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::seconds kRemembered{2};
  std::unique_lock lock(mutex_);
  std::erase_if(granted_, [now = Clock::now()](const auto& entry) { return entry.second < now; });
  if (granted_.contains({bus_name, action})) return Answer::kYes;
  lock.unlock();
  Answer answer = ask_authority(bus_name, action, "");
  if (answer == Answer::kNeedsPassword) answer = prompt(bus_name, caller, action);
  lock.lock();
  if (answer == Answer::kYes) granted_[{bus_name, action}] = Clock::now() + kRemembered;
  return answer;
}

// Each open prompt holds one of the replies that the bus lets the daemon wait for.
Polkit::Answer Polkit::prompt(const std::string& bus_name, uid_t caller,
                              const std::string& action) {
  constexpr std::size_t kMaxPromptsOfOneUser = 4;
  constexpr std::size_t kMaxPrompts = 32;
  std::unique_lock lock(mutex_);
  if (prompting_.count(caller) >= kMaxPromptsOfOneUser || prompting_.size() >= kMaxPrompts) {
    throw Error("too many password prompts are open", "answer or close them", ErrorKind::kDenied);
  }
  const auto place = prompting_.insert(caller);
  const std::string id = std::to_string(++prompts_begun_);
  lock.unlock();
  const auto leave = [&] {
    const std::scoped_lock again(mutex_);
    prompting_.erase(place);
  };
  try {
    const Answer answer = ask_authority(bus_name, action, id);
    leave();
    return answer;
  } catch (const std::exception&) {
    leave();
    try {
      // After a timeout the bus still counts the reply as awaited.
      bus_.call(*authority_, {kAuthority, "CancelCheckAuthorization",
                              [&](sdbus::Message& message) { message << id; }});
    } catch (const RemoteError&) {
      // It had ended already.
    }
    throw;
  }
}

Polkit::Answer Polkit::ask_authority(const std::string& bus_name, const std::string& action,
                                     const std::string& prompt_id) {
  using Details = std::map<std::string, std::string>;
  using SubjectDetails = std::map<std::string, sdbus::Variant>;
  const bool prompts = !prompt_id.empty();
  const std::uint32_t flags = prompts ? 1 : 0;
  sdbus::Struct<bool, bool, Details> result{false, false, Details{}};
  const auto write = [&](sdbus::Message& message) {
    // A bus name, unlike a process id, cannot come to mean someone else.
    const sdbus::Struct<std::string, SubjectDetails> subject{
        "system-bus-name", SubjectDetails{{"name", sdbus::Variant(bus_name)}}};
    message << subject << action << Details{} << flags << prompt_id;
  };
  try {
    bus_.call(*authority_, {.interface = kAuthority,
                            .method = "CheckAuthorization",
                            .write_arguments = write,
                            .read_reply = [&](sdbus::Message& reply) { reply >> result; },
                            .timeout_seconds = 300,
                            .lingers = prompts});
  } catch (const RemoteError& error) {
    throw Error(std::string("cannot ask polkit for permission: ") + error.what(),
                "agentuser doctor");
  }
  if (std::get<0>(result)) return Answer::kYes;
  return std::get<1>(result) ? Answer::kNeedsPassword : Answer::kNo;
}

}  // namespace agentuser::bus
