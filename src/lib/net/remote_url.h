// Where a git remote's URL leads.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace agentuser::net {

struct RemoteServer {
  bool is_ssh = false;
  /// As it is written, but without brackets. For ssh it may be an alias.
  std::string host;
  std::optional<std::uint16_t> port;
  /// What stands before "@".
  std::string user;
};

/// Empty unless git would reach it over ssh, https or http, and its host is a plain name or
/// address.
std::optional<RemoteServer> server_of_remote(const std::string& url);

}  // namespace agentuser::net
