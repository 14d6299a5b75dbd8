// Stored secrets, in files that only root can read: one for each agent, owner and group.
#pragma once

#include "lib/protocol/secret_uses.h"
#include "root/agents/record.h"

namespace agentuser::root::agents {

struct Secret {
  std::string value;
  /// It was stored for the gateway to add, so it stays outside even if its preset goes.
  bool is_key = false;
  SecretUse use;
};

/// By variable.
using Secrets = std::map<std::string, Secret>;

/// The name is part of the path, so that a later account with the same uid finds nothing.
std::string owners_state_path(uid_t owner, const std::string& owner_name,
                              const std::string& suffix);

class SecretFile {
 public:
  /// Hold the agent's lock while using this one.
  explicit SecretFile(const AgentName& agent);
  SecretFile(uid_t owner, const std::string& owner_name);
  static SecretFile of_group(const std::string& group);

  [[nodiscard]] Secrets load() const;
  /// The planner has checked `variable` and `use`. Throws on a bad value, without repeating it.
  void store(const std::string& variable, const std::string& value, SecretUse use) const;
  void save(const Secrets& secrets) const;
  void forget(const std::string& variable) const;

  /// What stands for these secrets in a command: an agent's name, "--all" or "--group GROUP".
  [[nodiscard]] const std::string& operand() const { return operand_; }

 private:
  SecretFile() = default;

  [[nodiscard]] std::uint16_t free_port(const Secrets& secrets) const;

  std::string path_;
  std::string operand_;
  bool is_for_all_ = false;
  std::string group_;
};

bool is_in_group(const Record& record, const std::string& group);
/// For each variable the agent's own, or else its owner's, or else that of the owner's first group.
Secrets load_secrets(const Record& record);
SecretUses uses_of(const Secrets& secrets);

}  // namespace agentuser::root::agents
