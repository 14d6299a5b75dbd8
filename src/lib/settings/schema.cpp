#include "lib/settings/schema.h"

#include <algorithm>

#include "lib/base/text.h"
#include "lib/settings/values.h"

namespace agentuser::settings {
namespace {

// In the order of output, where keys without a section have to come first.
constexpr std::array kSettingKeys{
    SchemaKey{"presets", KeyShape::kWordList, read_preset_name, "auto"},
    SchemaKey{"share", KeyShape::kOne, read_share_mode},
    SchemaKey{"expires", KeyShape::kOne, read_lifetime},
    SchemaKey{"shell", KeyShape::kOne, read_shell},
    SchemaKey{"sign_in", KeyShape::kOne, read_sign_in},
    SchemaKey{"files.expose", KeyShape::kList, read_path},
    SchemaKey{"files.writable", KeyShape::kList, read_path},
    SchemaKey{"files.copy", KeyShape::kList, read_path},
    SchemaKey{"files.hide", KeyShape::kList, read_pattern},
    SchemaKey{"files.protect", KeyShape::kList, read_pattern},
    SchemaKey{"files.git", KeyShape::kOne, read_git_mode},
    SchemaKey{"history.size", KeyShape::kOne, read_history_size},
    SchemaKey{"network.mode", KeyShape::kOne, read_network_mode},
    SchemaKey{"network.allow", KeyShape::kWordList, read_host_rule},
    SchemaKey{"network.deny", KeyShape::kWordList, read_host_rule},
    SchemaKey{"network.publish", KeyShape::kWordList, read_port_mapping, "auto",
              kMaxPublishedPorts},
    SchemaKey{"git.fetch", KeyShape::kOne, read_switch},
    SchemaKey{"git.push", KeyShape::kWordList, read_branch_pattern},
    SchemaKey{"git.force_push", KeyShape::kOne, read_switch},
    SchemaKey{"desktop.open_urls", KeyShape::kOne, read_open_urls},
    SchemaKey{"desktop.clipboard", KeyShape::kOne, read_clipboard},
    SchemaKey{"desktop.notify", KeyShape::kOne, read_switch},
    SchemaKey{"limits.memory", KeyShape::kOne, read_memory},
    SchemaKey{"limits.cpu", KeyShape::kOne, read_cpu},
    SchemaKey{"limits.tasks", KeyShape::kOne, read_tasks},
    SchemaKey{"limits.disk", KeyShape::kOne, read_disk},
    SchemaKey{"limits.io", KeyShape::kOne, read_io},
    SchemaKey{"limits.tokens", KeyShape::kOne, read_tokens},
    SchemaKey{"sandbox.user_namespaces", KeyShape::kOne, read_switch},
    SchemaKey{"sandbox.gpu", KeyShape::kOne, read_switch},
    SchemaKey{"sandbox.root", KeyShape::kOne, read_root_level},
    SchemaKey{"env", KeyShape::kVariables, nullptr},
};

constexpr std::array kCeilingKeys{
    SchemaKey{"agents", KeyShape::kOne, read_agent_count},
    SchemaKey{"memory", KeyShape::kOne, read_memory},
    SchemaKey{"cpu", KeyShape::kOne, read_cpu},
    SchemaKey{"tasks", KeyShape::kOne, read_tasks},
    SchemaKey{"disk", KeyShape::kOne, read_disk},
    SchemaKey{"io", KeyShape::kOne, read_io},
    SchemaKey{"tokens", KeyShape::kOne, read_tokens},
    SchemaKey{"lifetime", KeyShape::kOne, read_longest_lifetime},
    SchemaKey{"network_modes", KeyShape::kWordList, read_network_mode},
    SchemaKey{"deny", KeyShape::kWordList, read_host_rule},
    SchemaKey{"local_allow", KeyShape::kWordList, read_address_range, "any"},
    SchemaKey{"project_roots", KeyShape::kList, read_path, "any"},
    SchemaKey{"expose_roots", KeyShape::kList, read_path},
    SchemaKey{"reserved_ports", KeyShape::kWordList, read_port},
    SchemaKey{"ports", KeyShape::kOne, read_port_range},
    SchemaKey{"user_namespaces", KeyShape::kOne, read_switch},
    SchemaKey{"gpu", KeyShape::kOne, read_switch},
    SchemaKey{"root", KeyShape::kOne, read_root_level},
    SchemaKey{"shared_sign_in", KeyShape::kOne, read_switch},
    SchemaKey{"git_fetch", KeyShape::kOne, read_switch},
    SchemaKey{"git_push", KeyShape::kOne, read_switch},
    SchemaKey{"git_force_push", KeyShape::kOne, read_switch},
    SchemaKey{"open_urls", KeyShape::kOne, read_switch},
    SchemaKey{"clipboard", KeyShape::kOne, read_switch},
};

constexpr std::array kWorkstationKeys{
    SchemaKey{"accounts.uid_range", KeyShape::kOne, read_uid_range},
    SchemaKey{"accounts.root_id_range", KeyShape::kOne, read_root_id_range},
    SchemaKey{"gateway.proxy", KeyShape::kOne, read_proxy},
    SchemaKey{"system.expose", KeyShape::kList, read_system_path},
    SchemaKey{"workstation.running_agents", KeyShape::kOne, read_agent_count},
    SchemaKey{"workstation.free_space", KeyShape::kOne, read_free_space},
};

std::string_view last_part(std::string_view path) { return path.substr(path.rfind('.') + 1); }

}  // namespace

std::string_view SchemaKey::section() const {
  const auto dot = path.find('.');
  return dot == std::string_view::npos ? std::string_view{} : path.substr(0, dot);
}

std::string_view SchemaKey::leaf() const { return last_part(path); }

const Json* SchemaKey::find(const Json& document) const {
  const auto member = [](const Json* table, std::string_view name) {
    return table != nullptr && table->contains(name) ? &table->at(name) : nullptr;
  };
  return member(section().empty() ? &document : member(&document, section()), leaf());
}

Json& SchemaKey::place(Json& document) const {
  return (section().empty() ? document : document[std::string(section())])[std::string(leaf())];
}

Schema settings_schema() { return kSettingKeys; }
Schema ceiling_schema() { return kCeilingKeys; }
Schema workstation_schema() { return kWorkstationKeys; }

std::string normal_key(std::string_view key) {
  std::string normal = to_lower(trim(key));
  std::ranges::replace(normal, '-', '_');
  return normal;
}

const SchemaKey* find_key(Schema schema, std::string_view path) {
  const auto key = std::ranges::find(schema, path, &SchemaKey::path);
  return key == schema.end() ? nullptr : &*key;
}

std::string nearest_key(Schema schema, std::string_view path) {
  // Only last parts are compared, which finds a right key in a wrong section. Ties go to the first.
  std::vector<std::string> paths;
  for (const SchemaKey& key : schema) {
    const bool is_neighbour = !key.section().empty() && path.starts_with(key.section());
    paths.emplace(is_neighbour ? paths.begin() : paths.end(), key.path);
    if (!key.section().empty() && std::ranges::count(paths, key.section()) == 0)
      paths.emplace_back(key.section());
  }
  // No key is this long, and each further letter would be compared with every letter of every key.
  constexpr std::size_t kLongestCompared = 20;
  const std::string_view leaf = last_part(path).substr(0, kLongestCompared);
  // The two schemas have different words for one thing.
  for (const char* key : {"expires", "lifetime"}) {
    if ((leaf == "expires" || leaf == "lifetime") && find_key(schema, key) != nullptr) return key;
  }
  std::vector<std::string> leaves;
  for (const auto& known : paths) {
    leaves.emplace_back(last_part(known));
    const bool is_part = leaves.back().starts_with(leaf) || leaf.starts_with(leaves.back());
    if (is_part && leaf.size() >= 3) return known;
  }
  const auto best = std::ranges::find(leaves, nearest(leaf, leaves));
  return paths.at(static_cast<std::size_t>(best - leaves.begin()));
}

std::string child_pointer(const std::string& pointer, std::string_view key) {
  return pointer + "/" + join(split(join(split(key, '~'), "~0"), '/'), "~1");
}

}  // namespace agentuser::settings
