#include <nlohmann/json.hpp>

#include "base/text.h"
#include "sharing/sharing.h"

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

}  // namespace agentuser
