#include "gateway/questions.h"

#include <fmt/core.h>

#include "gateway/bounds.h"
#include "lib/protocol/bridge_socket.h"
#include "lib/protocol/watchers.h"

namespace agentuser::gateway {
namespace {

constexpr std::chrono::milliseconds kExpiryInterval{250};
/// The bridge may have to start first.
constexpr std::chrono::seconds kBridgePatience{3};
/// Without a desktop, a flood of lookups must not become a flood of searches for one.
constexpr std::chrono::seconds kBridgeRest{1};
constexpr char kNobodyWatches[] = "it is not on the allow list, and nobody is watching";

/// Ids start from the clock, so that a late answer to a question of the previous gateway matches
/// none of this one's.
std::uint64_t first_question_id() {
  const auto uptime = Clock::now().time_since_epoch();
  return static_cast<std::uint64_t>(uptime / std::chrono::microseconds(1));
}

}  // namespace

Questions::Questions(Executor executor, uid_t agent, std::string directory, RuleEnforcer& enforcer)
    : executor_(std::move(executor)),
      agent_(agent),
      directory_(std::move(directory)),
      enforcer_(enforcer),
      next_id_(first_question_id()) {}

Task<> Questions::call_bridge() {
  ErrorCode ended;
  if (Fd connection = hint_to_bridge(directory_, kQuestionHint)) {
    asio::posix::stream_descriptor bridge(executor_, connection.release());
    const Deadline patience(executor_, kBridgePatience, [&bridge] { bridge.cancel(); });
    co_await bridge.async_wait(asio::posix::stream_descriptor::wait_read, error_into(ended));
  }
  next_call_ = Clock::now() + kBridgeRest;
  std::exchange(bridge_called_, nullptr)->expires_at(Clock::now());
}

Task<bool> Questions::find_watcher() {
  if (is_watched(agent_)) co_return true;
  if (!bridge_called_ && Clock::now() >= next_call_) {
    bridge_called_ =
        std::make_shared<asio::steady_timer>(executor_, Clock::now() + 2 * kBridgePatience);
    spawn(executor_, call_bridge());
  }
  if (const std::shared_ptr<asio::steady_timer> called = bridge_called_) {
    ErrorCode woken;
    co_await called->async_wait(error_into(woken));
  }
  co_return is_watched(agent_);
}

Task<bool> Questions::ask(Connection& connection, Destination to) {
  std::string refusal = kNobodyWatches;
  // A rule may have decided it while the bridge was being called.
  const bool has_watcher = co_await find_watcher();
  if (has_watcher && connection.judge(to).askable) {
    if (const std::shared_ptr<OpenQuestion> question = find_or_add(to)) {
      ErrorCode woken;
      co_await question->ended.async_wait(error_into(woken));
      if (question->granted) connection.grant(to);
      refusal = question->refusal;
    } else {
      refusal = fmt::format("{} questions are waiting already", kMaxQuestions);
    }
  }
  Verdict verdict = connection.judge(to);
  if (!verdict.askable) co_return connection.check_destination(to);
  if (!refusal.empty()) verdict.reason = refusal;
  connection.deny(to, verdict);
  co_return false;
}

std::shared_ptr<Questions::OpenQuestion> Questions::find_or_add(const Destination& to) {
  for (const auto& question : open_) {
    if (question->to.host() == to.host() && question->to.port == to.port) return question;
  }
  if (open_.size() >= kMaxQuestions) return nullptr;
  if (open_.empty()) next_expiry_.emplace(executor_, kExpiryInterval, [this] { expire(); });
  return open_.emplace_back(std::make_shared<OpenQuestion>(
      OpenQuestion{next_id_++, to, Clock::now() + kQuestionTimeout,
                   asio::steady_timer(executor_, Clock::time_point::max())}));
}

std::vector<Question> Questions::waiting() const {
  std::vector<Question> questions;
  for (const auto& open : open_) questions.push_back({open->id, open->to.host(), open->to.port});
  return questions;
}

void Questions::answer(std::uint64_t id, bool allow) {
  end_if([&](OpenQuestion& question) {
    if (question.id != id) return false;
    question.granted = allow;
    if (!allow) question.refusal = "the owner refused it";
    return true;
  });
}

void Questions::reconsider() {
  end_if([this](const OpenQuestion& question) { return !enforcer_.judge(question.to).askable; });
}

void Questions::expire() {
  const bool watched = is_watched(agent_);
  end_if([watched](OpenQuestion& question) {
    if (!watched) {
      question.refusal = kNobodyWatches;
    } else if (Clock::now() >= question.give_up) {
      question.refusal = fmt::format("nobody answered in {} seconds", kQuestionTimeout.count());
    }
    return !question.refusal.empty();
  });
  if (!open_.empty()) next_expiry_.emplace(executor_, kExpiryInterval, [this] { expire(); });
}

void Questions::end_if(const std::function<bool(OpenQuestion&)>& decide) {
  open_.remove_if([&](const std::shared_ptr<OpenQuestion>& question) {
    if (!decide(*question)) return false;
    question->ended.expires_at(Clock::now());
    return true;
  });
}

}  // namespace agentuser::gateway
