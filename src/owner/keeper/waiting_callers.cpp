#include "owner/keeper/waiting_callers.h"

#include "lib/protocol/codec.h"
#include "lib/protocol/keeper_messages.h"

namespace agentuser::owner::keeper {
namespace {

/// False if the caller has given up.
bool tell(const Fd& socket, std::string_view reply, const std::vector<int>& descriptors = {}) try {
  send_packet(socket.get(), reply, descriptors);
  return true;
} catch (const SystemError&) {
  return false;
}

}  // namespace

void WaitingCallers::accept_new() {
  while (wait_readable(listener_.get(), std::chrono::milliseconds(0))) {
    Fd socket(::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (!socket) return;
    // Only root can connect, and it sends its request at once.
    char request = 0;
    if (wait_readable(socket.get(), std::chrono::seconds(1)) &&
        ::recv(socket.get(), &request, 1, 0) == 1)
      callers_.push_back({std::move(socket), request == kIdleRequest});
  }
}

void WaitingCallers::answer(Caller& caller, std::string_view reply, Fd attached) {
  const auto socket = std::make_shared<Fd>(std::move(caller.socket));
  const auto send = [socket, reply, file = std::make_shared<Fd>(std::move(attached))] {
    tell(*socket, reply, *file ? std::vector{file->get()} : std::vector<int>());
  };
  if (!history_) return send();
  history_->submit({.kind = caller.says_idle ? Errand::Kind::kIdle : Errand::Kind::kLogin,
                    .reassure = [socket] { tell(*socket, kKeepWaiting); },
                    .reply = [send](const history::RecordingReply&) { send(); }});
}

std::optional<bool> WaitingCallers::begin_round() {
  accept_new();
  for (Caller& caller : callers_) caller.in_round = true;
  if (callers_.empty()) return std::nullopt;
  return std::ranges::any_of(callers_, &Caller::says_idle);
}

void WaitingCallers::end_round(const std::vector<std::string>& agents_files) {
  for (Caller& caller : callers_) {
    if (!caller.in_round) continue;
    const bool gets_list = caller.says_idle && !agents_files.empty();
    answer(caller, kDone, gets_list ? memory_file(pack(agents_files).bytes) : Fd());
  }
  std::erase_if(callers_, [](const Caller& caller) { return caller.in_round; });
}

void WaitingCallers::keep_waiting(bool logins, bool idlers, std::string_view reassurance) {
  accept_new();
  const auto now = std::chrono::steady_clock::now();
  const bool reassure = now - last_reassured_ > std::chrono::milliseconds(250);
  if (reassure) last_reassured_ = now;
  for (Caller& caller : callers_) {
    if (!(caller.says_idle ? idlers : logins)) {
      answer(caller, kRefused);
    } else if (reassure && !tell(caller.socket, reassurance)) {
      // A login that has stopped waiting goes ahead, and the history has to know of it.
      answer(caller, kRefused);
    }
  }
  std::erase_if(callers_, [](const Caller& caller) { return !caller.socket; });
}

}  // namespace agentuser::owner::keeper
