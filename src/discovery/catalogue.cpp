// The installed presets, and what follows from all of them together.
#include "base/error.h"
#include "base/files.h"
#include "base/locations.h"
#include "base/text.h"
#include "discovery/preset.h"
#include "settings/trusted_path.h"

namespace agentuser {
namespace {

constexpr std::string_view kPresetSuffix = ".toml";

void add_preset_files(const std::string& directory, std::map<std::string, std::string>& files) {
  for (const std::string& entry : list_directory(directory)) {
    if (entry.starts_with('.') || !entry.ends_with(kPresetSuffix)) continue;
    files[to_lower(entry.substr(0, entry.size() - kPresetSuffix.size()))] =
        join_path(directory, entry);
  }
}

}  // namespace

std::vector<Preset> load_presets(const std::string& built_in, const std::string& local) {
  std::map<std::string, std::string> files;
  add_preset_files(built_in, files);
  add_preset_files(local, files);
  std::vector<Preset> presets;
  for (const auto& [name, file] : files) {
    if (is_within(file, local)) require_trusted(file, "the preset");
    presets.push_back(parse_preset(name, read_file(file), file));
  }
  return presets;
}

std::vector<Preset> installed_presets() {
  return load_presets(join_path(kDataDirectory, "presets"), join_path(kConfigDirectory, "presets"));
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

std::vector<KeyRoute> key_routes() { return key_routes_of(installed_presets()); }

}  // namespace agentuser
