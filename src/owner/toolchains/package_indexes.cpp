#include "owner/toolchains/package_indexes.h"

#include <fmt/format.h>

#include <cctype>

#include "lib/net/host_rule.h"
#include "owner/toolchains/package_managers.h"

namespace agentuser::owner::toolchains {
namespace {

constexpr std::size_t kMaxUrlBytes = 2048;
constexpr std::size_t kMaxIndexHosts = 64;
constexpr std::size_t kShortestToken = 16;
constexpr std::size_t kFewestChangesInToken = 6;

// Some hosted indexes put the key in the path. Unlike a name, a key keeps changing between digits,
// small letters and capitals.
bool looks_like_token(const std::string& segment) {
  const auto kind = [](char letter) {
    const auto byte = static_cast<unsigned char>(letter);
    return std::tuple(std::isdigit(byte) != 0, std::islower(byte) != 0, std::isupper(byte) != 0);
  };
  std::size_t changes = 0;
  for (std::size_t index = 1; index < segment.size(); ++index) {
    const auto before = kind(segment[index - 1]);
    const auto now = kind(segment[index]);
    if (before != now && before != kind('-') && now != kind('-')) ++changes;
  }
  return segment.size() >= kShortestToken && changes >= kFewestChangesInToken;
}

// An address or localhost may be local, which is for the owner to allow and the policy to permit.
std::optional<std::string> rule_for_name(const std::string& host) {
  try {
    const net::HostRule rule = net::HostRule::parse(host);
    if (rule.is_name() && !host.starts_with('*')) {
      return rule.str();
    }
  } catch (const Error&) {
    // The note that follows names the host.
  }
  return std::nullopt;
}

}  // namespace

std::optional<IndexUrl> parse_index_url(std::string_view text) {
  text = trim(text);
  const std::size_t scheme_end = text.find("://");
  const std::string scheme = to_lower(text.substr(0, scheme_end));
  if (scheme_end == std::string_view::npos || text.size() > kMaxUrlBytes ||
      (scheme != "http" && scheme != "https")) {
    return std::nullopt;
  }
  IndexUrl result;
  text.remove_prefix(scheme_end + 3);
  // Credentials end at the very last "@", since people leave "/" and "#" unescaped in passwords. A
  // path may hold an "@" too, but only to start an npm scope.
  if (const std::size_t at = text.rfind('@'); at != std::string_view::npos) {
    const bool is_scope = at > 0 && text[at - 1] == '/' && text.find_first_of("@:") == at;
    if (!is_scope) text.remove_prefix(at + 1);
    result.had_credentials = !is_scope;
  }
  if (const std::size_t query = text.find_first_of("?#"); query != std::string_view::npos) {
    text = text.substr(0, query);
    result.had_credentials = true;
  }
  if (!is_printable(text) || text.find_first_of(" \"'\\<>&$`;,|") != std::string_view::npos) {
    return std::nullopt;
  }
  std::vector<std::string> parts = split(text, '/');
  if (parts.size() > 2 && parts[1] == "t") {
    parts.erase(parts.begin() + 1, parts.begin() + 3);
    result.had_credentials = true;
  }
  result.host = parts.front() = to_lower(parts.front());
  if (result.host.empty()) return std::nullopt;
  result.is_secret = std::any_of(parts.begin() + 1, parts.end(), looks_like_token);
  result.url = scheme + "://" + join(parts, "/");
  return result;
}

std::optional<std::string> PackageIndexes::add(std::string_view url) {
  const auto parsed = parse_index_url(url);
  if (!parsed || (hosts_.size() >= kMaxIndexHosts && !hosts_.contains(parsed->host))) {
    return std::nullopt;
  }
  if (parsed->had_credentials || parsed->is_secret) with_credentials_.insert(parsed->host);
  if (parsed->is_secret) return std::nullopt;
  hosts_.insert(parsed->host);
  return parsed->url;
}

std::optional<std::string> PackageIndexes::replace_default(std::string_view url) {
  auto added = add(url);
  if (added) is_replaced_ = true;
  return added;
}

void PackageIndexes::report(const presets::Preset& preset, const ToolsRequest& request,
                            OwnerTools& tools) const {
  const std::string allow = "agentuser allow " + request.name;
  for (const std::string& host : hosts_) {
    if (const auto rule = rule_for_name(host)) {
      tools.hosts.push_back(*rule);
    } else {
      tools.notes.push_back(
          fmt::format("Your {} registry is at {}, which a preset does not allow: {} {}",
                      preset.name, host, allow, shell_quote(host)));
    }
  }
  // A default that is written out may still send downloads to another of the default hosts.
  const bool uses_default =
      !is_replaced_ || std::ranges::any_of(preset.default_hosts, [&](const std::string& host) {
        return hosts_.contains(host);
      });
  if (uses_default) {
    tools.hosts.insert(tools.hosts.end(), preset.default_hosts.begin(), preset.default_hosts.end());
  }
  for (const std::string& host : with_credentials_) {
    tools.notes.push_back(
        fmt::format("Your {} configuration has credentials for {}. The agent does not get them.",
                    preset.name, host));
  }
  if (is_unknown_ && preset.default_hosts.empty() && request.settings.allowlist) {
    tools.notes.push_back(fmt::format(
        "Your {} configuration does not say where its registry is. To allow it: {} HOST",
        preset.name, allow));
  }
}

void configure_package_manager(const Owner& owner, const presets::Preset& preset,
                               const ToolsRequest& request, OwnerTools& tools) {
  PackageIndexes indexes;
  switch (preset.registry) {
    case presets::RegistryKind::kNone:
      return;
    case presets::RegistryKind::kNpm:
      configure_npm(owner, indexes, tools);
      break;
    case presets::RegistryKind::kPip:
      configure_pip(owner, indexes, tools);
      break;
    case presets::RegistryKind::kCargo:
      configure_cargo(owner, indexes, tools);
      break;
    case presets::RegistryKind::kGo:
      configure_go(owner, indexes, tools);
      break;
    case presets::RegistryKind::kConda:
      configure_conda(owner, indexes, tools);
      break;
    case presets::RegistryKind::kMaven:
      configure_maven(owner, indexes, tools);
      break;
  }
  indexes.report(preset, request, tools);
}

}  // namespace agentuser::owner::toolchains
