// Presets: what a tool needs in a sandbox, as data. docs/presets.md describes the format.
#pragma once

#include "lib/protocol/config_files.h"
#include "lib/protocol/gateway.h"

namespace agentuser::presets {

/// A settings file for the agent's home. The lists hold dotted keys, in which "*" is a wildcard.
struct Seed {
  std::string path;
  /// These override the owner's.
  Json values = Json::object();
  /// The owner's files, of which a later one overrides an earlier one.
  std::vector<std::string> from;
  std::vector<std::string> carry;
  /// These cannot work in a sandbox, and the owner is told.
  std::vector<std::string> omit;
  /// These are of no consequence, or are given in another way.
  std::vector<std::string> skip;
  /// Each of these starts a program, and is left out whole if any part may be a credential.
  std::vector<std::string> entries;
  /// Each of these names a file or a directory that comes along.
  std::vector<std::string> paths;
};

/// Files of the owner's that an agent program reads, such as its skills.
struct Setup {
  std::string from;
  /// In the agent's home, or empty for the home itself.
  std::string to;
  /// Files and directories under `from`.
  std::vector<std::string> files;
  std::vector<std::string> skip;
};

/// The file in which an agent program looks for instructions for every project.
struct Instructions {
  /// In the agent's home.
  std::string path;
  /// The first of these that exists is the owner's.
  std::vector<std::string> from;
};

/// A setting in which the owner's program may name the provider of a key.
struct ProviderSetting {
  /// The `base_url_variable` of that key.
  std::string variable;
  std::vector<std::string> from;
  /// Dotted keys, of which the first that is set counts. "{NAME}" stands for that setting's value,
  /// and "{A|B}" for the first that has one.
  std::vector<std::string> keys;
  /// What this program writes at the end of the address, and the variable lacks.
  std::string suffix;
  /// If there are any, one of these has to stand beside the address, or else it takes another key.
  std::map<std::string, std::string> beside;
};

/// What makes a program run. It applies whenever the program is found, whatever `presets` says.
struct Toolchain {
  std::vector<std::string> expose;
  std::vector<std::string> hide;
  /// Directories in which the agent sees the owner's downloads and can add its own.
  std::vector<std::string> downloads;
  /// Directories of the agent's home to put on PATH.
  std::vector<std::string> path;
  std::map<std::string, std::string> env;
  std::map<std::string, std::string> copy;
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

/// How a program signs in to a subscription, so that all of an owner's agents can share that.
struct SignIn {
  /// The program and its arguments.
  std::vector<std::string> command;
  /// Where in a home the program keeps its token.
  std::string file;
  /// It gives the program another directory for that file. Without one, the file is a symlink.
  std::string variable;
  /// With one of these variables, the program needs no sign-in. The first is the usual key.
  std::vector<std::string> keys;
  /// Pages that open in the owner's browser unasked, each with the parameters that it must have.
  std::vector<std::string> addresses;
};

/// The package managers whose configuration agentuser-toolchains can read.
enum class RegistryKind { kNone, kNpm, kPnpm, kPip, kCargo, kGo, kConda, kMaven };

struct Preset {
  std::string name;
  /// Names to look for on PATH, or paths.
  std::vector<std::string> programs;
  /// For a tool that projects install for themselves: it counts as found if one of these exists.
  std::vector<std::string> directories;
  std::vector<std::string> hosts;
  /// The program looks these up unasked and works without them, so `run` does not advise on them.
  std::vector<std::string> needless_hosts;
  RegistryKind registry = RegistryKind::kNone;
  /// Used when the owner's configuration does not replace the package manager's own registry.
  std::vector<std::string> default_hosts;
  std::map<std::string, std::string> env;
  /// The owner's file, by its path in the agent's home.
  std::map<std::string, std::string> copy;
  std::vector<Seed> seeds;
  std::vector<Setup> setups;
  std::optional<Instructions> instructions;
  std::vector<ProviderSetting> providers;
  /// Shell commands to run before a program, by its name.
  std::map<std::string, std::string> wrappers;
  Toolchain toolchain;
  ProjectFiles project;
  std::optional<KeyRoute> key;
  std::optional<SignIn> sign_in;
};

/// Throws with the file, the line and, for an unknown key, the nearest known one.
Preset parse_preset(const std::string& name, std::string_view text, const std::string& file_name);

/// Sorted by name. A preset in `local` replaces the built-in one of its name.
std::vector<Preset> load_presets(const ConfigFiles& local,
                                 const std::string& built_in = kBuiltInPresets);

/// Throws, naming the nearest preset, if there is none of that name.
const Preset& find_preset(const std::vector<Preset>& presets, const std::string& name);
/// The `needless_hosts` of the presets that have this program.
std::vector<std::string> needless_hosts_of(const std::vector<Preset>& presets,
                                           const std::string& program);
/// One route for each variable, sorted by it. Throws if two presets send one variable's key in
/// different ways.
std::vector<KeyRoute> key_routes_of(const std::vector<Preset>& presets);

}  // namespace agentuser::presets
