#include "daemon/login_service.h"

#include <fcntl.h>
#include <systemd/sd-daemon.h>

#include "base/text.h"
#include "base/unix_socket.h"
#include "daemon/background.h"
#include "events/events.h"
#include "sandbox/login_request.h"

namespace agentuser {
namespace {

/// Counts a login from its request to its end.
class LoginCount {
 public:
  explicit LoginCount(AgentPtr agent) : agent_(std::move(agent)) { ++agent_->logins; }
  LoginCount(const LoginCount&) = delete;
  LoginCount& operator=(const LoginCount&) = delete;
  ~LoginCount() { --agent_->logins; }

 private:
  AgentPtr agent_;
};

LoginRequest receive_login_request(const Fd& connection) {
  const bool has_come = wait_readable(connection.get(), std::chrono::seconds(30));
  const auto packet =
      has_come ? receive_packet(connection.get(), sizeof(LoginRequest)) : std::nullopt;
  return parse_login_request(packet ? packet->data : "");
}

void send_login_reply(const Fd& connection, const LoginReply& reply,
                      const std::vector<int>& descriptors) {
  send_packet(connection.get(), {reinterpret_cast<const char*>(&reply), sizeof reply}, descriptors);
}

/// `record` is null for a uid that has none.
void record_login_event(uid_t agent, const Record* record, const std::string& kind,
                        const LoginName& login, const std::string& detail = {}) {
  const std::string way = login.service == "agentuser" ? "agentuser run" : login.service;
  Event event{kind,
              (kind == "refusal" ? "refused a login" : kind) + " through " + way,
              {{"service", login.service}, {"pid", std::to_string(login.leader)}}};
  if (record != nullptr) {
    event.message += " as " + record->name.user();
    event.fields.insert(event.fields.end(),
                        {{"agent", record->name.str()}, {"owner", record->owner_name}});
  }
  event.message += detail;
  record_event(agent, event);
}

void serve_login(Fd connection, EventLoop& loop, const Registry& registry, Sandboxes& sandboxes) {
  // The socket's mode says the same, but this is what makes the peer's pid safe to move.
  const ucred peer = peer_of(connection.get());
  if (peer.uid != 0) return;
  LoginName login{
      peer.pid,
      std::chrono::floor<std::chrono::seconds>(current_time()).time_since_epoch().count()};
  uid_t uid = 0;
  std::shared_ptr<const Record> record;
  try {
    const LoginRequest request = receive_login_request(connection);
    uid = request.uid;
    login.service = request.service.data();
    const AgentPtr agent = registry.find(uid);
    if (!agent)
      throw Error("uid " + std::to_string(uid) + " has no agent's record",
                  "sudo agentuser doctor --fix");
    record = agent->record();
    const auto count = std::make_shared<LoginCount>(agent);
    if (agent->logins > kMaxLogins ||
        Cgroup(agent->record()->units().cgroup()).children(".scope").size() >= kMaxLogins) {
      throw too_many_logins(agent->record()->name);
    }
    // While its connection is open the peer is alive, so its pid is still its own.
    const Entry entry = sandboxes.admit(
        *agent, login, [&] { return !wait_readable(connection.get(), std::chrono::seconds(0)); });
    record_login_event(uid, record.get(), "login", login);
    send_login_reply(connection, {.admitted = 1}, {entry.init.get(), entry.filter.get()});
    loop.watch(std::move(connection), [count, uid, record, login](int /*fd*/) {
      record_login_event(uid, record.get(), "logout", login);
      mark_used(record->name);
      return false;
    });
  } catch (const std::exception& error) {
    record_login_event(uid, record.get(), "refusal", login, std::string(": ") + error.what());
    LoginReply reply;
    describe(error).copy(reply.refusal.data(), reply.refusal.size() - 1);
    send_login_reply(connection, reply, {});
  }
}

}  // namespace

Error too_many_logins(const AgentName& name) {
  return Error(name.str() + " has reached the limit of 256 logins", "agentuser stop " + name.str(),
               ErrorKind::kDenied);
}

void serve_logins(EventLoop& loop, const Registry& registry, Sandboxes& sandboxes) {
  if (::sd_listen_fds(1) != 1)
    throw Error("agentuserd was given no login socket", "systemctl start agentuserd.service");
  Fd listener(SD_LISTEN_FDS_START);
  check(::fcntl(listener.get(), F_SETFL, O_NONBLOCK), "set up the login socket");
  loop.watch(std::move(listener), [&](int fd) {
    while (Fd connection{::accept4(fd, nullptr, nullptr, SOCK_CLOEXEC)}) {
      in_background([&, held = std::make_shared<Fd>(std::move(connection))] {
        serve_login(std::move(*held), loop, registry, sandboxes);
      });
    }
    return true;
  });
}

}  // namespace agentuser
