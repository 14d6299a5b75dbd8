// The one parser of what an agent sends the bridge.
#pragma once

#include <cstdint>
#include <string>

namespace agentuser::owner::bridge {

enum class Action { kFetch, kPush, kLfsDownload, kLfsUpload, kOpen, kImage };

inline constexpr std::uint64_t kMaxLfsBytes = std::uint64_t{16} << 30U;

struct Request {
  Action action = Action::kImage;
  /// For git it is only compared with the owner's remotes. For kOpen it is an http or https address
  /// in which no shell or systemd finds a special character besides "&", "?", "#" and ";".
  std::string url;
  /// For kOpen, in lower case.
  std::string host;
  std::uint16_t port = 0;
  /// An LFS object's hash, as 64 hexadecimal digits, and its size.
  std::string object;
  std::uint64_t size = 0;
};

/// Throws Error, with a message for the agent.
Request parse_request(std::string_view packet);

}  // namespace agentuser::owner::bridge
