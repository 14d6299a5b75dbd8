#include "lib/net/remote_url.h"

#include "lib/base/text.h"
#include "lib/net/host_rule.h"

namespace agentuser::net {

std::optional<RemoteServer> server_of_remote(const std::string& url) {
  RemoteServer server{.is_ssh = true};
  std::string authority;
  if (const std::size_t end = url.find("://"); end != url.npos) {
    const std::string scheme = url.substr(0, end);
    server.is_ssh = scheme == "ssh" || scheme == "git+ssh" || scheme == "ssh+git";
    if (!server.is_ssh && scheme != "https" && scheme != "http") return std::nullopt;
    authority = url.substr(end + 3, url.find('/', end + 3) - (end + 3));
  } else {
    // This is "host:path". Two colons would name a helper program.
    const std::size_t colon = url.find(':');
    if (colon >= url.find('/') || url.substr(colon).starts_with("::")) return std::nullopt;
    authority = url.substr(0, colon);
  }
  if (authority.find_first_of("?#\\") != authority.npos) return std::nullopt;
  if (const std::size_t at = authority.rfind('@'); at != authority.npos) {
    server.user = authority.substr(0, at);
    authority.erase(0, at + 1);
  }
  const auto parts = split_authority(authority);
  if (!parts) return std::nullopt;
  server.host = parts->host;
  if (parts->port) server.port = parse_integer<std::uint16_t>(*parts->port);
  // A host rule would take a name that starts with a dot for a wildcard.
  const bool is_name =
      !server.host.empty() && server.host.size() < 256 && !server.host.starts_with('-') &&
      !server.host.starts_with('.') &&
      to_lower(server.host).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._-") ==
          url.npos;
  if ((!is_name && !IpAddress::parse(server.host)) || (parts->port && !server.port))
    return std::nullopt;
  return server;
}

}  // namespace agentuser::net
