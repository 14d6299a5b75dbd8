#include "owner/bridge/server.h"

#include <poll.h>
#include <sys/un.h>

#include <thread>

#include "lib/base/error.h"
#include "lib/base/files.h"
#include "lib/base/text.h"
#include "lib/base/unix_socket.h"
#include "lib/protocol/bridge_socket.h"
#include "lib/protocol/runtime_files.h"
#include "owner/bridge/desktop.h"
#include "owner/bridge/git_service.h"
#include "owner/bridge/notices.h"

namespace agentuser::owner::bridge {
namespace {

constexpr int kMaxRequestsAtOnce = 32;
constexpr std::chrono::seconds kRequestPatience{2};
/// It is no shorter than the period of the rates, which start afresh with the process.
constexpr std::chrono::milliseconds kIdleLife = std::chrono::minutes(1);

/// Counts events in periods of a minute.
class Rate {
 public:
  explicit Rate(unsigned most) : most_(most) {}

  bool admits() {
    const std::scoped_lock lock(mutex_);
    if (const auto now = std::chrono::steady_clock::now(); now >= period_ends_) {
      period_ends_ = now + std::chrono::minutes(1);
      count_ = 0;
    }
    if (count_ == most_) return false;
    ++count_;
    return true;
  }

  void require(const std::string& what) {
    if (admits()) return;
    throw Error("the limit of " + std::to_string(most_) + " " + what + " a minute is reached",
                "wait a minute");
  }

 private:
  std::mutex mutex_;
  unsigned most_;
  unsigned count_ = 0;
  std::chrono::steady_clock::time_point period_ends_;
};

class Server {
 public:
  explicit Server(uid_t agent) : agent_(agent) {}

  /// False if there was nothing to do.
  bool serve_next() {
    std::array<pollfd, 2> listeners{
        {{kBridgeListeners[0], POLLIN, 0}, {kBridgeListeners[1], POLLIN, 0}}};
    const bool was_busy = requests_ > 0 || notices_in_progress_ > 0;
    if (check(TEMP_FAILURE_RETRY(
                  ::poll(listeners.data(), listeners.size(), static_cast<int>(kIdleLife.count()))),
              "wait for a request") == 0) {
      return was_busy;
    }
    Fd connection(::accept4(kBridgeListeners[listeners[0].revents != 0 ? 0 : 1], nullptr, nullptr,
                            SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (!connection) return true;
    const uid_t peer = peer_of(connection.get()).uid;
    const auto caller = std::make_shared<Caller>(std::move(connection), agent_);
    run_and_log([&] { is_from_sandbox(*caller) ? admit(caller) : take_hint(caller, peer); });
    return true;
  }

 private:
  /// The socket decides and not the uid, since an agent with root inside has many.
  [[nodiscard]] bool is_from_sandbox(const Caller& caller) const {
    sockaddr_un address{};
    socklen_t size = sizeof address - 1;
    check(::getsockname(caller.connection(), reinterpret_cast<sockaddr*>(&address), &size),
          "identify a socket");
    return address.sun_path != join_path(RuntimeFiles(agent_).gateway, kBridgeSocketName);
  }

  static std::string read_packet(const Caller& caller) {
    if (!wait_readable(caller.connection(), kRequestPatience)) throw Error("no request came");
    return receive_packet(caller.connection(), kMaxBridgePacket).value_or(Packet()).data;
  }

  /// False if the agent has used up its tasks, of which a thread is one.
  static bool start_thread(std::atomic<int>& count, const std::function<void()>& work) try {
    ++count;
    std::thread([&count, work] {
      run_and_log(work);
      --count;
    }).detach();
    return true;
  } catch (const std::system_error&) {
    --count;
    return false;
  }

  void admit(const std::shared_ptr<Caller>& caller) {
    if (requests_ >= kMaxRequestsAtOnce) {
      refuse(*caller, Error("the limit of 32 requests at once is reached", "repeat the command"));
    } else if (!start_thread(requests_, [this, caller] { answer(*caller); })) {
      refuse(*caller, Error("the agent has reached its limit of tasks", "end some processes"));
    }
  }

  void refuse(const Caller& caller, const Error& error) {
    refuse(caller, error.what() + (error.next_step().empty() ? "" : " (" + error.next_step() + ")"),
           describe(error));
  }

  void refuse(const Caller& caller, const std::string& for_log, const std::string& for_agent) {
    if (logged_refusals_.admits()) caller.log("refused", "refused: " + for_log);
    caller.reply(BridgeReply::kRefused, for_agent);
  }

  void answer(const Caller& caller) try {
    const Request request = parse_request(read_packet(caller));
    const BridgeConfig config = read_bridge_config();
    if (request.action == Action::kOpen) {
      addresses_.require("addresses");
      open_address(caller, config, request);
    } else if (request.action == Action::kImage) {
      images_.require("reads of the clipboard");
      clipboard_.send_image(caller, config);
    } else {
      request.object.empty() ? transfers_.require("fetches and pushes")
                             : lfs_objects_.require("LFS objects");
      git_.serve(caller, config, request);
    }
    caller.reply(BridgeReply::kDone);
  } catch (const Error& error) {
    refuse(caller, error);
  } catch (const GitFailure& failure) {
    const std::string said = std::string("your user's git failed:\n") + failure.what();
    refuse(caller, join(words(said), " "),
           said +
               "\n  try: ask your user whether the same works outside without a prompt; a key may "
               "need ssh-add");
  } catch (const std::exception& error) {
    refuse(caller, Error(error.what()));
  }

  /// These come from root or the gateway. Only root's word opens the clipboard.
  void take_hint(const std::shared_ptr<Caller>& caller, uid_t peer) {
    std::vector<std::string> hint = words(read_packet(*caller));
    hint.resize(2);
    if (peer == 0 && hint[0] == kPasteHint)
      return clipboard_.note_paste(parse_integer<pid_t>(hint[1]).value_or(0));
    const BridgeConfig config = read_bridge_config();
    if (!config.desktop.notify || notices_in_progress_ >= kMaxRequestsAtOnce) return;
    const auto show = [this, caller, peer, hint, config](bool may_wait) {
      if (may_wait && hint[0] == kQuestionHint) notices_.answer_questions(*caller, config);
      if (peer == 0 && hint[0] == kFlaggedHint) notices_.show_flagged(config, may_wait);
      if (peer == 0 && hint[0] == kLimitHint) notices_.show_limit(config, hint[1], may_wait);
    };
    // An agent that uses up its tasks must not silence the news.
    if (!start_thread(notices_in_progress_, [show] { show(true); })) show(false);
  }

  uid_t agent_;
  GitService git_;
  ClipboardReader clipboard_;
  Notices notices_;
  std::atomic<int> requests_ = 0;
  std::atomic<int> notices_in_progress_ = 0;
  Rate transfers_{300};
  Rate lfs_objects_{6000};
  Rate addresses_{10};
  Rate images_{120};
  Rate logged_refusals_{100};
};

}  // namespace

void serve_until_idle(uid_t agent) {
  Server server(agent);
  // It exits without unwinding, since after a failure its threads may still use the server.
  std::_Exit(run_and_log([&] {
    while (server.serve_next()) {
    }
  }));
}

}  // namespace agentuser::owner::bridge
