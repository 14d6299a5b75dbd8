#include "root/daemon/login_service.h"

#include <fcntl.h>
#include <systemd/sd-daemon.h>

#include "lib/base/cgroup.h"
#include "lib/base/unix_socket.h"
#include "lib/journal/events.h"
#include "root/agents/turns.h"
#include "root/daemon/admission_request.h"
#include "root/daemon/background.h"

namespace agentuser::root::daemon {
namespace {

/// Counts a login for as long as the result, or a copy of it, lives.
std::shared_ptr<void> count_login(const agents::AgentPtr& agent) {
  ++agent->logins;
  return {nullptr, [agent](void*) { --agent->logins; }};
}

AdmissionRequest receive_admission_request(const Fd& connection) {
  const bool has_come = wait_readable(connection.get(), std::chrono::seconds(30));
  const auto packet =
      has_come ? receive_packet(connection.get(), sizeof(AdmissionRequest)) : std::nullopt;
  return parse_admission_request(packet ? packet->data : "");
}

void send_admission_reply(const Fd& connection, const AdmissionReply& reply,
                          const std::vector<int>& descriptors) {
  send_packet(connection.get(), {reinterpret_cast<const char*>(&reply), sizeof reply}, descriptors);
}

/// `record` is null for a uid that has none.
void record_login_event(uid_t agent, const agents::Record* record, const std::string& kind,
                        const units::LoginName& login, const std::string& detail = {}) {
  const std::string way = login.service == "agentuser" ? "agentuser run" : login.service;
  journal::Event event{kind,
                       (kind == "refusal" ? "refused a login" : kind) + " through " + way,
                       {{"service", login.service}, {"pid", std::to_string(login.leader)}}};
  if (record != nullptr) {
    event.message += " as " + record->name.user();
    event.fields.insert(event.fields.end(),
                        {{"agent", record->name.str()}, {"owner", record->owner_name}});
  }
  event.message += detail;
  journal::record_event(agent, event);
}

void follow_replaced_trees(const agents::AgentPtr& agent, agents::Lifecycle& lifecycle) {
  const auto path = lifecycle.follow_replaced_trees(agent);
  if (!path) return;
  journal::record_event(agent->record()->uid,
                        {"modify",
                         "shared " + *path + " again, because it was replaced",
                         {{"agent", agent->record()->name.str()}}});
}

void serve_login(Fd connection, bus::EventLoop& loop, const agents::AgentStore& store,
                 agents::Sandboxes& sandboxes, agents::Lifecycle& lifecycle,
                 Housekeeping& housekeeping) {
  // The socket's mode says the same, but this is what makes the peer's pid safe to move.
  const ucred peer = peer_of(connection.get());
  if (peer.uid != 0) return;
  units::LoginName login{
      peer.pid,
      std::chrono::floor<std::chrono::seconds>(current_time()).time_since_epoch().count()};
  uid_t uid = 0;
  std::shared_ptr<const agents::Record> record;
  try {
    const AdmissionRequest request = receive_admission_request(connection);
    uid = request.uid;
    login.service = request.service.data();
    const agents::AgentPtr agent = store.find(uid);
    if (!agent)
      throw Error("uid " + std::to_string(uid) + " has no agent's record",
                  "sudo agentuser doctor --fix");
    record = agent->record();
    if (agent->earliest_login != 0 &&
        agents::Lease::of(peer.pid).start_ticks() < agent->earliest_login)
      throw Error(record->name.str() + " has just got another owner", "log in again");
    const auto count = count_login(agent);
    if (agent->logins > kMaxLogins ||
        Cgroup(agent->record()->units().cgroup()).children(".scope").size() >= kMaxLogins) {
      throw too_many_logins(agent->record()->name);
    }
    // While its connection is open the peer is alive, so its pid is still its own.
    const agents::Entry entry = sandboxes.admit(
        *agent, login, [&] { return !wait_readable(connection.get(), std::chrono::seconds(0)); },
        [&] { follow_replaced_trees(agent, lifecycle); });
    agents::begin_turn(*agent);
    record_login_event(uid, record.get(), "login", login);
    send_admission_reply(connection, {.admitted = 1}, {entry.init.get(), entry.filter.get()});
    loop.watch(std::move(connection),
               [count, agent, uid, record, login, &housekeeping](int /*fd*/) {
                 record_login_event(uid, record.get(), "logout", login);
                 agents::mark_used(record->name);
                 in_background([agent, &housekeeping] {
                   if (!agents::end_turn_if_idle(*agent)) housekeeping.wake();
                 });
                 return false;
               });
  } catch (const std::exception& error) {
    record_login_event(uid, record.get(), "refusal", login, std::string(": ") + error.what());
    AdmissionReply reply;
    describe(error).copy(reply.refusal.data(), reply.refusal.size() - 1);
    send_admission_reply(connection, reply, {});
  }
}

}  // namespace

Error too_many_logins(const AgentName& name) {
  return Error(name.str() + " has reached the limit of 256 logins", "agentuser stop " + name.str(),
               ErrorKind::kDenied);
}

void serve_logins(bus::EventLoop& loop, const agents::AgentStore& store,
                  agents::Sandboxes& sandboxes, agents::Lifecycle& lifecycle,
                  Housekeeping& housekeeping) {
  if (::sd_listen_fds(1) != 1)
    throw Error("agentuserd was given no login socket", "systemctl start agentuserd.service");
  Fd listener(SD_LISTEN_FDS_START);
  check(::fcntl(listener.get(), F_SETFL, O_NONBLOCK), "set up the login socket");
  loop.watch(std::move(listener), [&](int fd) {
    while (Fd connection{::accept4(fd, nullptr, nullptr, SOCK_CLOEXEC)}) {
      in_background([&, held = std::make_shared<Fd>(std::move(connection))] {
        serve_login(std::move(*held), loop, store, sandboxes, lifecycle, housekeeping);
      });
    }
    return true;
  });
}

}  // namespace agentuser::root::daemon
