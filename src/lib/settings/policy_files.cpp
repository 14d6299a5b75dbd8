// Parses the policy from the administrator's files.
#include <fcntl.h>
#include <fmt/core.h>

#include "lib/base/files.h"
#include "lib/settings/policy.h"
#include "lib/settings/quantities.h"
#include "lib/settings/schema.h"
#include "lib/settings/toml_file.h"
#include "lib/settings/values.h"

namespace agentuser::settings {
namespace {

/// Lays the sections of one file over a policy.
class PolicyLayer {
 public:
  PolicyLayer(Policy& policy, const TomlFile& file) : policy_(policy), file_(file) {}

  void apply() {
    for (const auto& entry : file_.root.items()) {
      const std::string name = normal_key(entry.key());
      const std::string pointer = child_pointer({}, entry.key());
      if (name == "defaults") {
        const Json defaults = read(settings_schema(), "defaults.", entry.value(), pointer, "~");
        policy_.defaults = merge_documents(policy_.defaults, defaults);
      } else if (name == "ceiling") {
        apply_ceiling(policy_.ceiling, "ceiling.", entry.value(), pointer);
      } else if (name == "groups") {
        apply_groups(entry.value(), pointer);
      } else if (name == "accounts" || name == "gateway" || name == "system" ||
                 name == "workstation") {
        apply_workstation(Json::object({{entry.key(), entry.value()}}));
      } else {
        throw unknown_section(entry.key(), pointer);
      }
    }
  }

 private:
  Json read(Schema schema, const std::string& prefix, const Json& table, const std::string& pointer,
            const std::string& home = {}) {
    const auto locate = [&](const std::string& place) { return file_.where(place); };
    TableReader reader(schema, {.home = home}, locate, prefix);
    Json document = reader.read(table, pointer);
    for (const auto& [key, where] : reader.locations()) policy_.locations[key] = where;
    return document;
  }

  void apply_ceiling(Json& ceiling, const std::string& prefix, const Json& table,
                     const std::string& pointer) {
    const Json keys = read(ceiling_schema(), prefix, table, pointer);
    if (keys.value("network_modes", Json()) == Json::array()) {
      throw invalid_input(fmt::format("{}: {}network_modes leaves an agent no mode to use",
                                      policy_.locations.at(prefix + "network_modes"), prefix),
                          R"(to forbid the network, write network_modes = ["none"])");
    }
    ceiling.update(keys);
  }

  void apply_groups(const Json& groups, const std::string& pointer) {
    const auto misshapen = [&](const std::string& place, const std::string& key) {
      return invalid_input(fmt::format("{}: unknown key {}", file_.where(place), quote_input(key)),
                           R"(a group's keys go under [groups.NAME.ceiling]; )"
                           R"(put a NAME that has a dot or a space in "quotes")");
    };
    if (!groups.is_object()) throw misshapen(pointer, "groups");
    for (const auto& group : groups.items()) {
      const std::string group_pointer = child_pointer(pointer, group.key());
      const std::string path = "groups." + group.key();
      if (!group.value().is_object()) throw misshapen(group_pointer, path);
      for (const auto& part : group.value().items()) {
        const std::string part_pointer = child_pointer(group_pointer, part.key());
        if (normal_key(part.key()) != "ceiling") {
          throw misshapen(part_pointer, path + "." + part.key());
        }
        Json& ceiling = policy_.group_ceilings.emplace(group.key(), Json::object()).first->second;
        apply_ceiling(ceiling, printable(path) + ".ceiling.", part.value(), part_pointer);
      }
    }
  }

  void apply_workstation(const Json& section) {
    const Json keys = read(workstation_schema(), {}, section, {});
    const Json accounts = keys.value("accounts", Json::object());
    if (accounts.contains("uid_range")) {
      std::tie(policy_.first_uid, policy_.last_uid) = range_of(accounts.at("uid_range"));
      policy_.has_own_uid_range = true;
    }
    if (accounts.contains("root_id_range"))
      policy_.root_ids = range_of(accounts.at("root_id_range"));
    if (keys.contains("gateway")) {
      const auto proxy = keys.at("gateway").at("proxy").get<std::string>();
      policy_.upstream_proxy = proxy == "none" ? std::nullopt : std::optional(proxy);
    }
    if (keys.contains("system")) keys.at("system").at("expose").get_to(policy_.system_expose);
    const Json limits = keys.value("workstation", Json::object());
    if (limits.contains("running_agents"))
      policy_.running_agents = limits.at("running_agents").get<unsigned>();
    if (const std::string size = limits.value("free_space", ""); !size.empty())
      policy_.free_space = size == "off" ? 0 : parse_size(size);
  }

  [[nodiscard]] Error unknown_section(const std::string& name, const std::string& pointer) const {
    const std::string key = normal_key(name);
    std::string meant = nearest(
        key, {"defaults", "ceiling", "groups", "accounts", "gateway", "system", "workstation"});
    for (const SchemaKey& known : settings_schema()) {
      if (known.path == key || known.section() == key) meant = "defaults." + key;
    }
    for (const SchemaKey& known : workstation_schema()) {
      if (known.leaf() == key) meant = known.path;
    }
    if (find_key(ceiling_schema(), key) != nullptr) meant = "ceiling." + key;
    return invalid_input(fmt::format("{}: unknown key {}", file_.where(pointer), quote_input(name)),
                         "the nearest known key is " + meant);
  }

  Policy& policy_;
  const TomlFile& file_;
};

}  // namespace

void add_policy_text(Policy& policy, std::string_view text, const std::string& file_name) {
  const TomlFile file = parse_toml(text, file_name);
  PolicyLayer(policy, file).apply();
  policy.files.push_back(file_name);
}

Policy read_policy_file(const std::string& path) {
  Policy policy;
  add_policy_text(policy, read_file(path, kMaxTomlBytes), path);
  return policy;
}

Policy parse_policy(const ConfigFiles& files) {
  Policy policy;
  for (const ConfigFile& file : files) add_policy_text(policy, file.text.bytes, file.path);
  return policy;
}

}  // namespace agentuser::settings
