// Holds the current rules and every open outward connection, so that a change to the rules reaches
// those connections too.
#pragma once

#include "gateway/counts.h"
#include "gateway/event_log.h"
#include "gateway/link.h"
#include "lib/base/fd.h"

namespace agentuser::gateway {

class Connection;

class RuleEnforcer {
 public:
  RuleEnforcer(Access access, EventLog& log, Counts& counts);

  [[nodiscard]] const Access& access() const { return access_; }
  /// The workstation's own addresses and subnets, read again whenever they have changed.
  const net::IpRanges& attached();
  Verdict judge(const Destination& to) { return access_.judge(to, attached()); }

  /// Resets the open connections that the new rules deny.
  void enforce(Access access);
  /// Logs and resets every open connection.
  void close_all();
  /// For each of the first destinations: its host and port, a count, and the bytes each way.
  [[nodiscard]] std::string list_open() const;

 private:
  friend class Connection;

  Access access_;
  EventLog& log_;
  Counts& counts_;
  Fd address_changes_;
  std::optional<net::IpRanges> attached_;
  std::set<Connection*> open_;
};

/// A connection from the sandbox. It is logged once: when it is denied, or else when it ends.
class Connection : public Link {
 public:
  Connection(RuleEnforcer& enforcer, Socket client, Quota::Slot slot);
  ~Connection() override;

  /// Judges `to` by the rules, and by any answer that the owner gave for this connection.
  Verdict judge(const Destination& to);
  /// Records that the owner allowed this name, or this bare address, for this connection.
  void grant(const Destination& to) { granted_ = to; }
  /// Sets the names that resolved to the connection's address. The client may later claim another.
  void set_known_names(std::vector<std::string> names) { known_names_ = std::move(names); }
  /// Makes `to` the connection's destination and judges it. Returns false if the connection is
  /// denied, and logs the denial.
  bool check_destination(const Destination& to);
  void deny(const Destination& to, Verdict verdict);
  /// Adds to the log entry of an allowed connection the reason why it failed.
  void note_failure(const std::string& cause) { verdict_.reason += ", but " + cause; }

  [[nodiscard]] const Destination& destination() const { return destination_; }
  [[nodiscard]] const Verdict& verdict() const { return verdict_; }

 private:
  friend class RuleEnforcer;

  void log_once();
  [[nodiscard]] const Destination& logged_destination() const;

  RuleEnforcer& enforcer_;
  Quota::Slot slot_;
  Destination destination_;
  std::vector<std::string> known_names_;
  /// The destination that was really dialled. It is set once the client claims a name that is not
  /// known to resolve to that address.
  std::optional<Destination> dialled_;
  std::optional<Destination> granted_;
  Verdict verdict_;
  bool logged_ = false;
};

}  // namespace agentuser::gateway
