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

std::optional<bool> WaitingCallers::begin_round() {
  accept_new();
  for (Caller& caller : callers_) caller.in_round = true;
  if (callers_.empty()) return std::nullopt;
  return std::ranges::any_of(callers_, &Caller::says_idle);
}

void WaitingCallers::end_round(const std::vector<std::string>& agents_files) {
  for (const Caller& caller : callers_) {
    if (!caller.in_round) continue;
    if (caller.says_idle && !agents_files.empty()) {
      tell(caller.socket, kDone, {memory_file(pack(agents_files).bytes).get()});
    } else {
      tell(caller.socket, kDone);
    }
  }
  std::erase_if(callers_, [](const Caller& caller) { return caller.in_round; });
}

void WaitingCallers::keep_waiting(bool logins, bool idlers) {
  accept_new();
  const auto now = std::chrono::steady_clock::now();
  const bool reassure = now - last_reassured_ > std::chrono::milliseconds(250);
  if (reassure) last_reassured_ = now;
  std::erase_if(callers_, [&](const Caller& caller) {
    if (caller.says_idle ? idlers : logins) return reassure && !tell(caller.socket, kWorking);
    tell(caller.socket, kRefused);
    return true;
  });
}

}  // namespace agentuser::owner::keeper
