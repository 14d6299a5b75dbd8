#include "owner/toolchains/package_indexes.h"

#include <fmt/format.h>

#include "lib/base/credential_text.h"
#include "lib/net/host_rule.h"
#include "owner/toolchains/package_managers.h"

namespace agentuser::owner::toolchains {
namespace {

constexpr std::size_t kMaxUrlBytes = 2048;
constexpr std::size_t kMaxIndexHosts = 64;

}  // namespace

std::optional<std::string> rule_for_name(const std::string& host) {
  try {
    const net::HostRule rule = net::HostRule::parse(host);
    if (rule.is_name() && !rule.str().starts_with('*')) {
      return rule.str();
    }
  } catch (const Error&) {
    // It is no name either.
  }
  return std::nullopt;
}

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
  result.is_secret = std::any_of(parts.begin() + 1, parts.end(), looks_random);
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

void PackageIndexes::name_credentials(const presets::Preset& preset,
                                      const Omissions& left_out) const {
  for (const std::string& host : with_credentials_)
    left_out.credential(fmt::format("part of your {} address for {}", preset.name, host));
}

void PackageIndexes::allow(const presets::Preset& preset, const ToolsRequest& request,
                           OwnerTools& tools) const {
  const std::string command = "agentuser allow " + request.name;
  for (const std::string& host : hosts_) {
    if (const auto rule = rule_for_name(host)) {
      tools.hosts.push_back(*rule);
    } else {
      tools.notes.push_back(
          fmt::format("Your {} registry is at {}, which a preset does not allow: {} {}",
                      preset.name, host, command, shell_quote(host)));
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
  if (is_unknown_ && preset.default_hosts.empty() &&
      request.settings.network == NetworkMode::kAllowlist) {
    tools.notes.push_back(fmt::format(
        "Your {} configuration does not say where its registry is. To allow it: {} HOST",
        preset.name, command));
  }
}

void configure_package_manager(const Owner& owner, Carried& carried, presets::RegistryKind kind,
                               PackageIndexes& indexes) {
  using presets::RegistryKind;
  static const std::map<RegistryKind, decltype(&configure_npm)> kReaders{
      {RegistryKind::kNpm, configure_npm},    {RegistryKind::kPnpm, configure_pnpm},
      {RegistryKind::kPip, configure_pip},    {RegistryKind::kCargo, configure_cargo},
      {RegistryKind::kGo, configure_go},      {RegistryKind::kConda, configure_conda},
      {RegistryKind::kMaven, configure_maven}};
  if (kind != RegistryKind::kNone) kReaders.at(kind)(owner, carried, indexes);
}

}  // namespace agentuser::owner::toolchains
