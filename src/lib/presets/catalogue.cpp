// The installed presets, and what follows from all of them together.
#include "lib/base/files.h"
#include "lib/presets/preset.h"

namespace agentuser::presets {

std::vector<Preset> load_presets(const ConfigFiles& local, const std::string& built_in) {
  constexpr std::string_view kSuffix = ".toml";
  ConfigFiles files;
  for (const std::string& entry : list_directory(built_in)) {
    if (entry.starts_with('.') || !entry.ends_with(kSuffix)) continue;
    const std::string path = join_path(built_in, entry);
    files.push_back({path, {read_file(path)}});
  }
  files.insert(files.end(), local.begin(), local.end());
  std::map<std::string, const ConfigFile*> by_name;
  for (const ConfigFile& file : files) {
    const std::string name = to_lower(base_name(file.path));
    by_name[name.substr(0, name.size() - kSuffix.size())] = &file;
  }
  std::vector<Preset> presets;
  presets.reserve(by_name.size());
  for (const auto& [name, file] : by_name)
    presets.push_back(parse_preset(name, file->text.bytes, file->path));
  return presets;
}

const Preset& find_preset(const std::vector<Preset>& presets, const std::string& name) {
  std::vector<std::string> names;
  for (const Preset& preset : presets) {
    if (preset.name == to_lower(name)) return preset;
    names.push_back(preset.name);
  }
  throw Error("there is no preset \"" + name + "\"; the presets are " + join(names, ", "),
              "--preset " + nearest(to_lower(name), names), ErrorKind::kInvalid);
}

std::vector<std::string> needless_hosts_of(const std::vector<Preset>& presets,
                                           const std::string& program) {
  std::vector<std::string> hosts;
  for (const Preset& preset : presets) {
    if (std::ranges::count(preset.programs, program) == 0) continue;
    hosts.insert(hosts.end(), preset.needless_hosts.begin(), preset.needless_hosts.end());
  }
  return hosts;
}

std::vector<KeyRoute> key_routes_of(const std::vector<Preset>& presets) {
  std::map<std::string, const Preset*> senders;
  for (const Preset& preset : presets) {
    if (!preset.key) continue;
    const Preset* first = senders.emplace(preset.key->variable, &preset).first->second;
    if (first->key == preset.key) continue;
    throw Error("the presets " + first->name + " and " + preset.name + " send " +
                    preset.key->variable + " in different ways",
                "remove [key] from one, in " + join_path(kConfigDirectory, "presets"));
  }
  std::vector<KeyRoute> routes;
  routes.reserve(senders.size());
  for (const auto& sender : senders) routes.push_back(sender.second->key.value());
  return routes;
}

}  // namespace agentuser::presets
