#include "owner/bridge/notices.h"

#include <thread>

#include "lib/bus/manager_client.h"
#include "lib/net/address.h"
#include "lib/protocol/reports.h"
#include "owner/bridge/notification.h"

namespace agentuser::owner::bridge {
namespace {

using namespace std::chrono_literals;

/// A client looks a name up, which calls the bridge, and connects a moment later.
constexpr auto kQuietWatch = 3s;
constexpr auto kNoticeTime = 120s;
/// An agent can cause notices without end.
constexpr auto kNoticeRest = 10s;

}  // namespace

void Notices::answer_questions(const Caller& gateway, const BridgeConfig& config) {
  const std::unique_lock lock(questions_, std::try_to_lock);
  const auto notifier = lock ? Notifier::on(find_desktop()) : nullptr;
  if (!notifier) return;
  bus::ManagerClient daemon;
  const auto waiting = [&] {
    return decode_json<std::vector<Question>>(daemon.call("Questions", config.name, {}),
                                              Strings::kPlain);
  };
  std::vector<Question> questions = waiting();
  gateway.reply(BridgeReply::kDone);

  std::set<std::uint64_t> shown;
  for (auto end = std::chrono::steady_clock::now() + kQuietWatch;
       std::chrono::steady_clock::now() < end; questions = waiting()) {
    if (!read_bridge_config().desktop.notify) return;
    const auto next = std::ranges::find_if(
        questions, [&](const Question& question) { return shown.insert(question.id).second; });
    if (next != questions.end()) {
      const std::string answer =
          notifier->ask({config.name + " is waiting to connect",
                         net::host_and_port(next->host, next->port),
                         {{"once", "Allow once"}, {"always", "Always allow"}, {"deny", "Deny"}}},
                        [&] { return std::ranges::count(waiting(), *next) != 0; });
      // The question may have ended in the meantime.
      if (!answer.empty()) {
        run_and_log([&] {
          daemon.call("Answer", config.name, {{"id", next->id}, {"answer", answer}});
        });
      }
      end = std::chrono::steady_clock::now() + kQuietWatch;
    }
    // The pause also keeps a new notification from taking a click that was meant for the last.
    std::this_thread::sleep_for(next != questions.end() ? 1000ms : 200ms);
  }
}

void Notices::show_flagged(const BridgeConfig& config, bool may_wait) {
  has_new_flags_ = true;
  const std::unique_lock lock(flagged_, std::try_to_lock);
  const auto notifier = lock ? Notifier::on(find_desktop()) : nullptr;
  if (!notifier) return;
  const std::string title = config.name + " wrote files that need your look";
  if (!may_wait) {
    if (std::chrono::steady_clock::now() < next_brief_notice_) return;
    next_brief_notice_ = std::chrono::steady_clock::now() + kNoticeTime;
    return notifier->tell({title, "To see them: agentuser status " + config.name});
  }
  bus::ManagerClient daemon;
  for (; has_new_flags_.exchange(false); std::this_thread::sleep_for(kNoticeRest)) {
    auto flagged = decode_json<BriefStatusReply>(
                       daemon.call("Status", config.name, {{"brief", true}}), Strings::kPlain)
                       .flagged;
    const std::set<std::string> earlier =
        std::exchange(shown_flags_, {flagged.begin(), flagged.end()});
    std::erase_if(flagged, [&](const std::string& sentence) { return earlier.contains(sentence); });
    if (!flagged.empty() &&
        notifier->ask(
            {title, join(flagged, ". ").substr(0, 1000), {{"freeze", "Freeze the agent"}}},
            kNoticeTime) == "freeze") {
      daemon.call("Freeze", config.name, {});
    }
  }
}

void Notices::show_limit(const BridgeConfig& config, const std::string& limit, bool may_wait) {
  const std::unique_lock lock(limits_, std::try_to_lock);
  if (!lock || std::chrono::steady_clock::now() < next_limit_notice_) return;
  const auto notifier = Notifier::on(find_desktop());
  if (!notifier) return;
  if (limit == "free_space") {
    notifier->tell({config.name + " was frozen, because it was filling a disk",
                    "agentuser status " + config.name});
    return;
  }
  const Notification notice{
      config.name + " reached its limit of " + limit,
      "To raise it: agentuser modify " + config.name + " --" + limit + " VALUE",
      {{"freeze", "Freeze the agent"}}};
  if (!may_wait) {
    notifier->tell(notice);
  } else if (notifier->ask(notice, kNoticeTime) == "freeze") {
    bus::ManagerClient().call("Freeze", config.name, {});
  }
  next_limit_notice_ = std::chrono::steady_clock::now() + kNoticeTime;
}

}  // namespace agentuser::owner::bridge
