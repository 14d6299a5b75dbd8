// The server name in a TLS ClientHello.
#pragma once

#include <string>
#include <string_view>

namespace agentuser::gateway::tcp {

struct TlsHello {
  enum class Status { kIncomplete, kMalformed, kComplete };

  Status status = Status::kIncomplete;
  /// As it was sent. Empty if the hello names no server.
  std::string server_name;
};

/// Reads the start of a connection, where the hello may be spread over many records. One with two
/// names is malformed, since a server might take the other.
TlsHello parse_tls_hello(std::string_view bytes);

}  // namespace agentuser::gateway::tcp
