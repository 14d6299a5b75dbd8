#include "lib/base/system_paths.h"

#include <algorithm>
#include <array>

#include "lib/base/files.h"
#include "lib/base/locations.h"
#include "lib/base/wildcards.h"

namespace agentuser::inline base {
namespace {

constexpr unsigned kPrograms = kMountedInside | kReadByRoot | kNeverShared;
constexpr unsigned kHostState = kPrivateInside | kReadByRoot | kNeverShared;

// clang-format off
constexpr auto kSystemPaths = std::to_array<std::pair<std::string_view, unsigned>>({
    {"/usr", kPrograms}, {"/bin", kPrograms}, {"/sbin", kPrograms},
    {"/lib", kPrograms}, {"/lib32", kPrograms}, {"/lib64", kPrograms}, {"/libx32", kPrograms},
    {"/opt", kMountedInside | kKeptInPlace | kNotSharedWhole},
    {"/dev", kHostState}, {"/etc", kHostState}, {"/proc", kHostState}, {"/run", kHostState},
    {"/sys", kHostState},
    {"/boot", kReadByRoot | kNeverShared},
    {"/root", kPrivateInside | kKeptInPlace},
    {"/tmp", kPrivateInside | kKeptInPlace | kNotSharedWhole},
    {"/var", kPrivateInside | kNotSharedWhole},
    {"/var/tmp", kKeptInPlace | kNotSharedWhole},
    {"/var/cache", kReadByRoot | kNotSharedWhole}, {"/var/lib", kReadByRoot | kNotSharedWhole},
    {"/var/log", kReadByRoot | kNotSharedWhole}, {"/var/spool", kReadByRoot | kNotSharedWhole},
    {"/var/db", kReadByRoot}, {"/var/lock", kReadByRoot}, {"/var/mail", kReadByRoot},
    {"/var/run", kReadByRoot},
    {kStateDirectory, kNeverShared},
    {"/", kNotSharedWhole}, {"/media", kNotSharedWhole}, {"/mnt", kNotSharedWhole},
    {"/srv", kNotSharedWhole},
    {"/net", kAutomounted}, {"/afs", kAutomounted}});

constexpr std::array kBasicEtcEntries{
    // The system and its libraries.
    "alternatives", "ld.so.c*", "localtime", "timezone", "os-release", "lsb-release",
    "debian_version", "locale.alias", "mime.types", "magic", "protocols", "services", "rpc",
    "networks", "gai.conf", "ca-certificates", "crypto-policies", "fonts", "xml", "sgml",
    "OpenCL", "vulkan", "glvnd",
    // Shells and the terminal.
    "shells", "terminfo", "inputrc", "bash.bashrc", "bash_completion", "zsh", "fish", "vim",
    "nanorc", "emacs", "manpath.config", "groff",
    // Where programs look for an administrator's rules.
    "chromium", "chromium.d", "claude-code", "codex", "gemini-cli", "opencode", "github-copilot"};
// clang-format on

template <typename Test>
bool any_with_role(SystemRole role, const Test& test) {
  return std::ranges::any_of(kSystemPaths, [&](const auto& entry) {
    return (entry.second & role) != 0 && test(entry.first);
  });
}

}  // namespace

std::vector<std::string> system_paths(SystemRole role) {
  std::vector<std::string> paths;
  for (const auto& [path, roles] : kSystemPaths) {
    if ((roles & role) != 0) paths.emplace_back(path);
  }
  return paths;
}

bool is_system_directory(std::string_view path, SystemRole role) {
  return any_with_role(role, [&](std::string_view directory) { return path == directory; });
}

bool is_in_system_tree(std::string_view path, SystemRole role) {
  return any_with_role(role, [&](std::string_view tree) { return is_within(path, tree); });
}

bool is_placeable(std::string_view path, const AgentName& name) {
  if (!is_normal_path(path)) return false;
  // udisks mounts removable drives there on some systems.
  if (is_within(parent_path(path), "/run/media")) return true;
  const auto overlaps = [&](std::string_view tree) { return paths_overlap(path, tree); };
  return !any_with_role(kReadByRoot, overlaps) && !overlaps(name.home()) &&
         !overlaps(kLibexecDirectory) && !is_system_directory(path, kKeptInPlace);
}

bool may_show_from_system(std::string_view path) {
  const auto overlaps = [&](std::string_view tree) { return paths_overlap(path, tree); };
  if (!is_normal_path(path) || overlaps(kStateDirectory) || overlaps(kConfigDirectory))
    return false;
  for (const char* tree : {"/etc", "/var/lib", "/var/cache"}) {
    if (is_within(parent_path(path), tree)) return true;
  }
  return !any_with_role(kReadByRoot, overlaps) && !is_system_directory(path, kKeptInPlace) &&
         path != "/home";
}

bool is_basic_etc_entry(const std::string& name) { return matches_any(name, kBasicEtcEntries); }

}  // namespace agentuser::inline base
