// What agentuser-keeper is told about an agent.
#pragma once

#include <string>
#include <vector>

#include "sharing/acl.h"
#include "sharing/sharing.h"

namespace agentuser {

struct Brief {
  std::string name;
  Identity owner;
  Identity agent;
  /// The uids of all agents.
  std::vector<uid_t> agents;
  std::string state_directory;
  std::vector<SharedTree> trees;
  ShareMode mode = ShareMode::kAcl;
  GitMode git = GitMode::kGuarded;
  std::vector<std::string> hide;
  std::vector<std::string> protect;

  [[nodiscard]] Parties parties() const;
  /// In `review` the agent writes to an overlay, so the project itself changes only by the owner.
  [[nodiscard]] bool is_under_review(const std::string& path) const;
  /// Differs between briefs that could lead to different covers.
  [[nodiscard]] std::string rules() const;

  [[nodiscard]] std::string ledger_path() const { return state_directory + "/ledger"; }
  /// Exists from a keeper's start until it has judged the agent's last write.
  [[nodiscard]] std::string unsettled_path() const { return state_directory + "/unsettled"; }
};

/// Asks root's markers which uids are agents'.
std::vector<uid_t> all_agent_uids();

void to_json(Json& json, const Brief& brief);
void from_json(const Json& json, Brief& brief);

Json tree_request_to_json(const TreeRequest& request);
TreeRequest tree_request_from_json(const Json& json);

/// File names are any bytes, and JSON strings are not.
Json encode_texts(const std::vector<std::string>& texts);
std::vector<std::string> decode_texts(const Json& json);

}  // namespace agentuser
