// The one exchange between the PAM module and the daemon, on a root-only SOCK_SEQPACKET socket.
// The connection then stays open, and its end marks the logout.
#pragma once

#include <array>
#include <cstdint>

namespace agentuser::inline protocol {

inline constexpr std::uint32_t kAdmissionProtocol = 1;

/// The process to confine is the peer, as the kernel names it.
struct AdmissionRequest {
  std::uint32_t protocol = kAdmissionProtocol;
  std::uint32_t uid = 0;
  std::array<char, 32> service{};
};

/// If `admitted` is 1, the peer is in its scope and two descriptors are attached: the sandbox's
/// pid 1, and its seccomp program.
struct AdmissionReply {
  std::uint32_t admitted = 0;
  std::array<char, 1020> refusal{};
};

}  // namespace agentuser::inline protocol
