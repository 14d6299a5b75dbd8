#include "gateway/checkpoint.h"

#include "network/workstation.h"

namespace agentuser {

Checkpoint::Checkpoint(Access access, EventLog& log)
    : access_(std::move(access)), log_(log), address_changes_(open_address_monitor()) {}

const IpRanges& Checkpoint::attached() {
  // Forgotten first, so that a failure to read the new ranges does not leave the old in force.
  if (drain_notifications(address_changes_.get())) attached_.reset();
  if (!attached_) attached_ = attached_ranges();
  return *attached_;
}

void Checkpoint::enforce(Access access) {
  access_ = std::move(access);
  for (Connection* connection : open_) {
    if (!connection->verdict().allowed) continue;
    const Verdict verdict = connection->judge(connection->destination());
    if (verdict.allowed) continue;
    connection->deny(connection->destination(), verdict);
    connection->reset();
  }
}

void Checkpoint::close_all() {
  for (Connection* connection : open_) {
    connection->log_once();
    connection->reset();
  }
}

Connection::Connection(Checkpoint& checkpoint, Socket client, Quota::Place place)
    : Link(std::move(client)), checkpoint_(checkpoint), place_(std::move(place)) {
  checkpoint_.open_.insert(this);
}

Connection::~Connection() {
  checkpoint_.open_.erase(this);
  log_once();
}

Verdict Connection::judge(const Destination& to) {
  Verdict verdict = checkpoint_.judge(to);
  if (!verdict.askable || !granted_ || to.port != granted_->port) return verdict;
  const bool same =
      granted_->name.empty() ? to.address == granted_->address : to.name == granted_->name;
  return same ? Verdict{true, "the owner allowed it once"} : verdict;
}

bool Connection::admit(const Destination& to) {
  if (logged_) return false;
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
  checkpoint_.log_.record(connection_occurrence(destination_, verdict_, traffic()));
}

}  // namespace agentuser
