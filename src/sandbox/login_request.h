#pragma once

#include <cstring>
#include <string_view>

#include "base/error.h"
#include "sandbox/login_protocol.h"

namespace agentuser {

/// Throws unless `bytes` are one request of this version. The service's name is terminated.
inline LoginRequest parse_login_request(std::string_view bytes) {
  LoginRequest request;
  if (bytes.size() != sizeof request) throw Error("the login request is malformed");
  std::memcpy(&request, bytes.data(), sizeof request);
  if (request.protocol != kLoginProtocol)
    throw Error("the PAM module is of another version", "restart sshd");
  request.service.back() = '\0';
  return request;
}

}  // namespace agentuser
