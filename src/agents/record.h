// What is stored about one agent.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "agents/lease.h"
#include "base/agent_name.h"
#include "sharing/sharing.h"
#include "units/agent_units.h"

namespace agentuser {

using Time = std::chrono::sys_time<std::chrono::microseconds>;

Time current_time();
/// RFC 3339, in UTC, to the second.
std::string format_time(Time time);

/// An operation is recorded before it begins, so that it can be finished or undone after a crash.
enum class Phase { kCreating, kReady, kChanging, kDestroying };

/// What `create` or `modify` decided. Undoing a grant takes the values that it was made with,
/// whatever the policy has become.
struct Grant {
  Settings settings;
  std::vector<SharedTree> trees;
  std::vector<std::string> expose;
};

struct Record {
  AgentName name;
  uid_t uid = 0;
  /// With the name, because a removed person's uid can be given to someone else.
  uid_t owner_uid = 0;
  gid_t owner_gid = 0;
  std::string owner_name;
  Time created;
  Phase phase = Phase::kCreating;
  /// The settings that the owner asked for.
  Json document = Json::object();
  /// The owner's PATH and the like.
  std::map<std::string, std::string> environment;
  std::string ssh_key;
  Grant grant;
  /// A grant that a `modify` has yet to undo.
  std::optional<Grant> outgoing;
  std::optional<Lease> lease;

  [[nodiscard]] const std::string& project() const { return grant.trees.at(0).path; }
  [[nodiscard]] AgentUnits units() const { return {owner_uid, uid}; }
};

/// Throws if an operation on the agent is under way or was cut short.
void require_ready(const Record& record);

/// A file or directory among the agent's root-only state.
std::string state_path(const AgentName& name, std::string_view entry = {});

std::string record_to_text(const Record& record);
Record record_from_text(std::string_view text, const std::string& file_name);
void save_record(const Record& record);

/// The time of the last login or logout is kept apart, so that neither waits for a disk.
void mark_used(const AgentName& name);
std::optional<Time> last_used(const AgentName& name);

}  // namespace agentuser
