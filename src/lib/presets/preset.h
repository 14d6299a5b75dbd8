// Presets: what a tool needs in a sandbox, as data. docs/presets.md describes the format.
#pragma once

#include "lib/protocol/config_files.h"
#include "lib/protocol/gateway.h"

namespace agentuser::presets {

/// A JSON or TOML file for the agent's home.
struct Seed {
  std::string path;
  Json values = Json::object();
  /// The owner's file of the same format, and the dotted keys to take from it.
  std::string from;
  std::vector<std::string> carry;
};

/// What makes a program run. It applies whenever the program is found, whatever `presets` says.
struct Toolchain {
  std::vector<std::string> expose;
  std::vector<std::string> hide;
  /// Directories of the agent's home to put on PATH.
  std::vector<std::string> path;
  std::map<std::string, std::string> env;
  std::vector<Seed> seeds;
};

/// The files in a project from which a tool starts programs, as gitignore patterns. They count
/// whether or not the owner has the tool today.
struct ProjectFiles {
  std::vector<std::string> runs;
  /// Markdown files that do so only if their front matter has one of `keys`.
  std::vector<std::string> front_matter;
  std::vector<std::string> keys;
  /// Those of `runs` that the tool itself saves, and of which the agent gets a copy.
  std::vector<std::string> saved;
};

/// The package managers whose configuration agentuser-toolchains can read.
enum class RegistryKind { kNone, kNpm, kPip, kCargo, kGo, kConda, kMaven };

struct Preset {
  std::string name;
  /// Names to look for on PATH, or paths.
  std::vector<std::string> programs;
  std::vector<std::string> hosts;
  RegistryKind registry = RegistryKind::kNone;
  /// Used when the owner's configuration does not replace the package manager's own registry.
  std::vector<std::string> default_hosts;
  std::map<std::string, std::string> env;
  /// The owner's file, by its path in the agent's home.
  std::map<std::string, std::string> copy;
  std::vector<Seed> seeds;
  /// Shell commands to run before a program, by its name.
  std::map<std::string, std::string> wrappers;
  Toolchain toolchain;
  ProjectFiles project;
  std::optional<KeyRoute> key;
};

/// Throws with the file, the line and, for an unknown key, the nearest known one.
Preset parse_preset(const std::string& name, std::string_view text, const std::string& file_name);

/// Sorted by name. A preset in `local` replaces the built-in one of its name.
std::vector<Preset> load_presets(const ConfigFiles& local,
                                 const std::string& built_in = std::string(kDataDirectory) +
                                                               "/presets");

/// Throws, naming the nearest preset, if there is none of that name.
const Preset& find_preset(const std::vector<Preset>& presets, const std::string& name);
/// One route for each variable, sorted by it. Throws if two presets send one variable's key in
/// different ways.
std::vector<KeyRoute> key_routes_of(const std::vector<Preset>& presets);

}  // namespace agentuser::presets
