// What is stored about one agent.
#pragma once

#include "lib/base/agent_name.h"
#include "root/agents/lease.h"
#include "root/units/agent_units.h"
#include "root/workspace/workspace.h"

namespace agentuser::root::agents {

/// An operation is recorded before it begins, so that it can be finished or undone after a crash.
enum class Phase { kCreating, kReady, kChanging, kDestroying };

/// What `create` or `modify` decided. Undoing a grant takes the values that it was made with,
/// whatever the policy has become.
struct Grant {
  /// As the planner wrote them.
  Json settings;
  std::vector<SharedTree> trees;
  std::vector<std::string> expose;

  [[nodiscard]] ShareMode mode() const;
};

/// Whether they hide or protect different files.
bool guards_differ(const Grant& one, const Grant& other);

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
  /// Earlier grants whose trees could not be made clean, which `destroy` tries again.
  std::vector<Grant> unreleased;
  std::optional<Lease> lease;
  std::optional<std::string> fork_of;
  /// The first of them. An agent that has once had root keeps them, since its files may have them.
  std::optional<id_t> private_ids;
  /// Why `destroy` has removed the account, and not yet the record.
  std::optional<std::string> unfinished;

  [[nodiscard]] const std::string& project() const { return grant.trees.at(0).path; }
  [[nodiscard]] units::AgentUnits units() const { return {owner_uid, uid}; }
};

/// Throws if an operation on the agent is under way or was cut short.
void require_ready(const Record& record);

/// Empty if the owner's account is gone, or its uid has passed to someone else.
std::optional<Identity> find_owner(const Record& record);
/// Throws (kDenied) if the owner is gone or has expired.
Identity require_owner(const Record& record);
std::string remedy_without_owner(const Record& record);

/// What the keeper is told about a grant, also for an owner who is gone.
KeeperConfig keeper_config(const Record& record, const Grant& grant);
std::unique_ptr<workspace::Workspace> workspace_of(const Record& record, const Grant& grant);
FileFacts stored_file_facts(const AgentName& name);

/// A file or directory among the agent's root-only state.
std::string state_path(const AgentName& name, std::string_view entry = {});

std::string record_to_text(const Record& record);
Record record_from_text(std::string_view text, const std::string& file_name);
void save_record(const Record& record);

/// The time of the last login or logout is kept apart, so that neither waits for a disk.
void mark_used(const AgentName& name);
std::optional<Time> last_used(const AgentName& name);

}  // namespace agentuser::root::agents
