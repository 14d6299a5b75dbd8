#include "owner/toolchains/private_paths.h"

#include <algorithm>
#include <array>

#include "lib/base/system_paths.h"
#include "lib/base/wildcards.h"
#include "lib/protocol/history.h"

namespace agentuser::owner::toolchains {
namespace {

constexpr std::array kPrivateNames = {".env",
                                      ".env.*",
                                      "*.key",
                                      "*.pem",
                                      "id_*",
                                      "*credentials*",
                                      "auth.json",
                                      "*history",
                                      "history.*",
                                      "*token",
                                      "*tokens",
                                      "secrets*",
                                      ".netrc",
                                      ".npmrc",
                                      ".pypirc",
                                      "pip.conf",
                                      "*condarc",
                                      "*mambarc",
                                      ".git",
                                      ".ssh",
                                      ".gnupg",
                                      "uv-receipt.toml",
                                      "pipx_metadata.json"};

// Under the home. Nothing in these is shown, not even a program.
constexpr std::array<const char*, 7> kKeyStores = {
    ".ssh",           ".gnupg", ".aws", ".kube", ".password-store", ".local/share/keyrings",
    kHistoryDirectory};

// Under the home. A tool may be installed in these, but they are never shown whole.
constexpr std::array kCommonDirectories = {
    ".local",  ".local/share", ".local/state", ".config",          ".cache",
    ".claude", ".codex",       ".gemini",      ".copilot",         ".cargo",
    ".m2",     ".docker",      ".agents",      ".config/opencode", ".config/git"};

constexpr std::array kCommonDirectoryVariables = {"XDG_CONFIG_HOME",   "XDG_DATA_HOME",
                                                  "CARGO_HOME",        "CODEX_HOME",
                                                  "CLAUDE_CONFIG_DIR", "COPILOT_HOME"};

}  // namespace

bool is_system_path(const std::string& path) {
  return is_in_system_tree(path, kMountedInside) || is_within(path, "/etc/alternatives");
}

bool is_private_name(const std::string& name) {
  return matches_any(name, kPrivateNames, FNM_CASEFOLD);
}

bool is_sandbox_own(const std::string& path) { return is_in_system_tree(path, kPrivateInside); }

PrivatePlaces::PrivatePlaces(const OwnerFiles& files,
                             const std::map<std::string, std::string>& variables)
    : common_({files.home()}) {
  const auto add_real = [&](std::vector<std::string>& paths, const std::string& path) {
    if (const auto resolved = files.resolve(path)) paths.push_back(resolved->path);
  };
  for (const char* name : kKeyStores) add_real(key_stores_, join_path(files.home(), name));
  for (const char* name : kCommonDirectories) add_real(common_, join_path(files.home(), name));
  for (const char* variable : kCommonDirectoryVariables) {
    if (variables.contains(variable)) add_real(common_, variables.at(variable));
  }
}

bool PrivatePlaces::is_common(const std::string& path) const {
  return parent_path(path) == "/" ||
         std::ranges::any_of(common_, [&](const auto& common) { return is_within(common, path); });
}

bool PrivatePlaces::touches_key_store(const std::string& path) const {
  return std::ranges::any_of(key_stores_,
                             [&](const std::string& store) { return paths_overlap(path, store); });
}

}  // namespace agentuser::owner::toolchains
