// The rules in force, and the outward connections that they bind.
#pragma once

#include "gateway/event_log.h"
#include "gateway/link.h"
#include "lib/base/fd.h"

namespace agentuser::gateway {

class Connection;

class RuleEnforcer {
 public:
  RuleEnforcer(Access access, EventLog& log);

  [[nodiscard]] const Access& access() const { return access_; }
  /// As it is at this moment.
  const net::IpRanges& attached();
  Verdict judge(const Destination& to) { return access_.judge(to, attached()); }

  /// Resets the open connections that the new rules deny.
  void enforce(Access access);
  /// Logs and resets every open connection.
  void close_all();

 private:
  friend class Connection;

  Access access_;
  EventLog& log_;
  Fd address_changes_;
  std::optional<net::IpRanges> attached_;
  std::set<Connection*> open_;
};

/// A connection from the sandbox. It is logged once: when it is denied, or else when it ends.
class Connection : public Link {
 public:
  Connection(RuleEnforcer& enforcer, Socket client, Quota::Place place);
  ~Connection() override;

  /// By the rules, and by the owner's answer for this connection.
  Verdict judge(const Destination& to);
  /// The owner's answer: allows that name, or that bare address, where the rules would ask.
  void grant(const Destination& to) { granted_ = to; }
  /// The names that were looked up to its address. The client may go on to claim another.
  void set_known_names(std::vector<std::string> names) { known_names_ = std::move(names); }
  /// Makes `to` its destination, if the rules allow that. Otherwise it is denied.
  bool admit(const Destination& to);
  void deny(const Destination& to, Verdict verdict);
  /// Adds to the log entry of an allowed connection why it came to nothing.
  void note_failure(const std::string& cause) { verdict_.reason += ", but " + cause; }

  [[nodiscard]] const Destination& destination() const { return destination_; }
  [[nodiscard]] const Verdict& verdict() const { return verdict_; }

 private:
  friend class RuleEnforcer;

  void log_once();

  RuleEnforcer& enforcer_;
  Quota::Place place_;
  Destination destination_;
  std::vector<std::string> known_names_;
  /// Where it really leads, once its client has claimed a name that is not known to be there.
  std::optional<Destination> dialled_;
  std::optional<Destination> granted_;
  Verdict verdict_;
  bool logged_ = false;
};

}  // namespace agentuser::gateway
