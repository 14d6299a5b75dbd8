// The names and properties of an agent's units.
#pragma once

#include <sys/types.h>

#include "lib/protocol/modes.h"
#include "root/units/properties.h"

namespace agentuser::root::units {

struct Unit {
  std::string name;
  UnitProperties properties;
  /// For a socket: the name and the properties of the service that it starts.
  std::optional<std::pair<std::string, UnitProperties>> service;
};

/// What a login's scope is called, so that a restarted daemon needs no other record of it.
struct LoginName {
  pid_t leader = 0;
  std::int64_t since_seconds = 0;
  /// The PAM service, such as "sshd".
  std::string service;
};

/// Named by number, because a dash in a slice's name would nest it.
class AgentUnits {
 public:
  AgentUnits(uid_t owner, uid_t agent);

  [[nodiscard]] std::string owner_slice() const;
  [[nodiscard]] std::string slice() const;
  /// `part` is "sandbox", "keeper", "gateway" or "bridge".
  [[nodiscard]] std::string service(std::string_view part) const;
  [[nodiscard]] std::string socket(std::string_view part) const;
  /// The directories of the two slices under /sys/fs/cgroup.
  [[nodiscard]] std::string owner_cgroup() const;
  [[nodiscard]] std::string cgroup() const;

  /// `devices` are what the agent may open besides terminals and the likes of /dev/null.
  [[nodiscard]] Unit slice_unit(const Limits& limits,
                                const std::vector<std::string>& devices) const;
  [[nodiscard]] Unit owner_slice_unit(const Limits& limits) const;

  /// Puts a service in the agent's slice.
  [[nodiscard]] Unit service_unit(std::string_view part, UnitProperties properties) const;
  /// A socket in that slice, with the service that it starts.
  [[nodiscard]] Unit socket_unit(std::string_view part, StringPairs listen, Unit service) const;
  [[nodiscard]] Unit login_unit(const LoginName& login) const;

 private:
  std::string owner_;
  std::string agent_;
};

/// Empty unless `unit` is a login's scope.
std::optional<LoginName> parse_login_name(std::string_view unit);
/// Sets every limit, so that one which is no longer wanted is lifted.
UnitProperties limit_properties(const Limits& limits);
/// As systemctl would show it, near enough.
std::string to_text(const PropertyValue& value);

}  // namespace agentuser::root::units
