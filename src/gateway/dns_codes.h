// The record types and response codes of DNS that the gateway tells apart.
#pragma once

#include <cstdint>

namespace agentuser::gateway {

enum class DnsType : std::uint16_t { kA = 1, kAaaa = 28, kSvcb = 64, kHttps = 65, kAny = 255 };
enum class DnsCode : std::uint8_t { kNoError = 0, kServerFailure = 2, kNoSuchName = 3 };

}  // namespace agentuser::gateway
