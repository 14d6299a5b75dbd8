#include "sharing/brief.h"

#include <nlohmann/json.hpp>

#include "base/files.h"
#include "base/locations.h"
#include "base/text.h"

namespace agentuser {

NLOHMANN_JSON_SERIALIZE_ENUM(TreeRole, {{TreeRole::kProject, "project"},
                                        {TreeRole::kWritable, "writable"},
                                        {TreeRole::kGitCommon, "git"}})

void to_json(Json& json, const SharedTree& tree) {
  json = {{"path", percent_encode(tree.path)},
          {"role", tree.role},
          {"inode", tree.inode},
          {"handle", percent_encode(tree.handle)}};
}

void from_json(const Json& json, SharedTree& tree) {
  tree.path = percent_decode(json.at("path").get<std::string>());
  json.at("role").get_to(tree.role);
  json.at("inode").get_to(tree.inode);
  tree.handle = percent_decode(json.at("handle").get<std::string>());
}

Json encode_texts(const std::vector<std::string>& texts) {
  Json json = Json::array();
  for (const auto& text : texts) json.push_back(percent_encode(text));
  return json;
}

std::vector<std::string> decode_texts(const Json& json) {
  std::vector<std::string> texts;
  for (const auto& text : json) texts.push_back(percent_decode(text.get<std::string>()));
  return texts;
}

Parties Brief::parties() const {
  Parties parties{owner.uid, agent.uid, {agents.begin(), agents.end()}};
  parties.peers.erase(agent.uid);
  return parties;
}

bool Brief::is_under_review(const std::string& path) const {
  return mode == ShareMode::kReview && is_within(path, trees.front().path);
}

std::string Brief::rules() const {
  const Json inputs = {trees, static_cast<int>(mode), static_cast<int>(git), encode_texts(hide),
                       encode_texts(protect)};
  return std::to_string(std::hash<std::string>{}(dump_json(inputs)));
}

std::vector<uid_t> all_agent_uids() {
  std::vector<uid_t> uids;
  for (const auto& name : list_directory(kMarkersDirectory)) {
    if (const auto uid = parse_integer<uid_t>(name)) uids.push_back(*uid);
  }
  return uids;
}

void to_json(Json& json, const Brief& brief) {
  json = {{"name", brief.name},
          {"owner", brief.owner},
          {"agent", brief.agent},
          {"agents", brief.agents},
          {"state_directory", brief.state_directory},
          {"trees", brief.trees},
          {"mode", static_cast<int>(brief.mode)},
          {"git", static_cast<int>(brief.git)},
          {"hide", encode_texts(brief.hide)},
          {"protect", encode_texts(brief.protect)}};
}

void from_json(const Json& json, Brief& brief) {
  json.at("name").get_to(brief.name);
  json.at("owner").get_to(brief.owner);
  json.at("agent").get_to(brief.agent);
  json.at("agents").get_to(brief.agents);
  json.at("state_directory").get_to(brief.state_directory);
  json.at("trees").get_to(brief.trees);
  brief.mode = static_cast<ShareMode>(json.at("mode").get<int>());
  brief.git = static_cast<GitMode>(json.at("git").get<int>());
  brief.hide = decode_texts(json.at("hide"));
  brief.protect = decode_texts(json.at("protect"));
}

Json tree_request_to_json(const TreeRequest& request) {
  Json others = Json::array();
  for (const OtherTree& other : request.others) {
    others.push_back({{"tree", other.tree}, {"agent", other.agent}, {"owner", other.owner}});
  }
  return {{"name", request.name.str()},
          {"owner", request.owner},
          {"project", percent_encode(request.project)},
          {"mode", static_cast<int>(request.settings.share)},
          {"writable", encode_texts(request.settings.files.writable)},
          {"expose", encode_texts(request.settings.files.expose)},
          {"project_roots", request.project_roots ? encode_texts(*request.project_roots) : Json()},
          {"project_roots_file", request.project_roots_file},
          {"expose_roots", encode_texts(request.expose_roots)},
          {"has_own_uid_range", request.has_own_uid_range},
          {"others", others},
          {"recorded", request.recorded}};
}

TreeRequest tree_request_from_json(const Json& json) {
  TreeRequest request{.name = AgentName(json.at("name").get<std::string>())};
  json.at("owner").get_to(request.owner);
  request.project = percent_decode(json.at("project").get<std::string>());
  request.settings.share = static_cast<ShareMode>(json.at("mode").get<int>());
  request.settings.files.writable = decode_texts(json.at("writable"));
  request.settings.files.expose = decode_texts(json.at("expose"));
  if (!json.at("project_roots").is_null()) {
    request.project_roots = decode_texts(json.at("project_roots"));
  }
  json.at("project_roots_file").get_to(request.project_roots_file);
  request.expose_roots = decode_texts(json.at("expose_roots"));
  json.at("has_own_uid_range").get_to(request.has_own_uid_range);
  for (const Json& other : json.at("others")) {
    request.others.push_back({other.at("tree").get<SharedTree>(),
                              other.at("agent").get<std::string>(),
                              other.at("owner").get<uid_t>()});
  }
  json.at("recorded").get_to(request.recorded);
  return request;
}

}  // namespace agentuser
