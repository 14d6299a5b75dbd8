#include "gateway/rule_enforcer.h"

#include <fmt/core.h>

#include <algorithm>

#include "gateway/bounds.h"
#include "lib/net/address_monitor.h"
#include "lib/net/workstation.h"

namespace agentuser::gateway {

RuleEnforcer::RuleEnforcer(Access access, EventLog& log, Counts& counts)
    : access_(std::move(access)),
      log_(log),
      counts_(counts),
      address_changes_(net::open_address_monitor()) {}

const net::IpRanges& RuleEnforcer::attached() {
  // The old ranges are dropped first, so that they do not stay in force if reading the new ones
  // fails.
  if (net::drain_notifications(address_changes_.get())) attached_.reset();
  if (!attached_) attached_ = net::attached_ranges();
  return *attached_;
}

void RuleEnforcer::enforce(Access access) {
  access_ = std::move(access);
  for (Connection* connection : open_) {
    if (!connection->verdict().allowed) continue;
    Destination to = connection->destination();
    if (connection->dialled_ && connection->judge(to).allowed) to = *connection->dialled_;
    const Verdict verdict = connection->judge(to);
    if (verdict.allowed) continue;
    connection->deny(to, verdict);
    connection->reset();
  }
}

void RuleEnforcer::close_all() {
  for (Connection* connection : open_) {
    connection->log_once();
    counts_.add(std::exchange(connection->traffic(), {}));
    connection->reset();
  }
}

std::string RuleEnforcer::list_open() const {
  std::map<std::string, std::pair<std::size_t, Traffic>> sums;
  for (Connection* connection : open_) {
    if (!connection->verdict().allowed) continue;
    const Destination& to = connection->logged_destination();
    auto& [count, traffic] = sums[to.host() + " " + std::to_string(to.port)];
    ++count;
    traffic = {traffic.sent + connection->traffic().sent,
               traffic.received + connection->traffic().received};
  }
  std::string list;
  std::size_t listed = 0;
  for (const auto& [destination, sum] : sums) {
    if (++listed > kMaxListedDestinations) break;
    list +=
        fmt::format(" {} {} {} {}", destination, sum.first, sum.second.sent, sum.second.received);
  }
  return list;
}

Connection::Connection(RuleEnforcer& enforcer, Socket client, Quota::Slot slot)
    : Link(std::move(client)), enforcer_(enforcer), slot_(std::move(slot)) {
  enforcer_.open_.insert(this);
}

Connection::~Connection() {
  enforcer_.open_.erase(this);
  log_once();
  enforcer_.counts_.add(traffic());
}

Verdict Connection::judge(const Destination& to) {
  Verdict verdict = enforcer_.judge(to);
  if (!verdict.askable || !granted_ || to.port != granted_->port) return verdict;
  const bool same =
      granted_->name.empty() ? to.address == granted_->address : to.name == granted_->name;
  return same ? Verdict{true, "the owner allowed it once"} : verdict;
}

bool Connection::check_destination(const Destination& to) {
  if (logged_) return false;
  if (verdict_.allowed && !dialled_ && to.name != destination_.name &&
      std::ranges::count(known_names_, to.name) == 0) {
    dialled_ = destination_;
  }
  verdict_ = judge(to);
  destination_ = to;
  if (!verdict_.allowed) log_once();
  return verdict_.allowed;
}

void Connection::deny(const Destination& to, Verdict verdict) {
  destination_ = to;
  verdict_ = std::move(verdict);
  log_once();
}

void Connection::log_once() {
  if (std::exchange(logged_, true) || verdict_.reason.empty()) return;
  enforcer_.log_.record(connection_event(logged_destination(), verdict_, traffic()));
}

const Destination& Connection::logged_destination() const {
  const bool is_disguised = verdict_.allowed && dialled_ && !dialled_->name.empty();
  return is_disguised ? *dialled_ : destination_;
}

}  // namespace agentuser::gateway
