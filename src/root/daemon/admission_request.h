#pragma once

#include <cstring>

#include "lib/base/error.h"
#include "lib/protocol/admission.h"

namespace agentuser::root::daemon {

/// Throws unless `bytes` are one request of this version. The service's name is terminated.
inline AdmissionRequest parse_admission_request(std::string_view bytes) {
  AdmissionRequest request;
  if (bytes.size() != sizeof request) throw Error("the login request is malformed");
  std::memcpy(&request, bytes.data(), sizeof request);
  if (request.protocol != kAdmissionProtocol)
    throw Error("the PAM module is of another version", "restart sshd");
  request.service.back() = '\0';
  return request;
}

}  // namespace agentuser::root::daemon
