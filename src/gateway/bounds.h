// The bounds on what a sandbox can make its gateway hold or wait for. docs/network.md lists them.
#pragma once

#include <chrono>
#include <cstddef>

namespace agentuser::gateway {

inline constexpr std::size_t kMaxConnections = 4096;
inline constexpr std::size_t kMaxKeyConnections = 128;
inline constexpr std::size_t kMaxPublishedConnections = 1024;
inline constexpr std::size_t kMaxPublishedPorts = 32;
inline constexpr std::size_t kMaxDnsConnections = 64;
inline constexpr std::size_t kMaxWaitingQueries = 2048;
inline constexpr std::size_t kMaxUpstreamLookups = 128;
inline constexpr std::size_t kMaxRememberedAddresses = 8192;
inline constexpr std::size_t kMaxQuestions = 32;

/// For an HTTP request's head, and for a TLS hello with its record headers.
inline constexpr std::size_t kMaxHeadBytes = 32U << 10U;

/// For one event of a model's stream, or a whole response that is not streamed. Past it, the tokens
/// are estimated.
inline constexpr std::size_t kMaxUsageBytes = 16U << 20U;
inline constexpr std::size_t kMaxUnansweredRequests = 1024;
/// How many destinations `status` lists of the connections that are open.
inline constexpr std::size_t kMaxListedDestinations = 48;

/// The time allowed to finish a request head or a TLS hello once it has begun, and for a handshake
/// with a proxy or a provider.
inline constexpr std::chrono::seconds kHeadTimeout{30};
inline constexpr std::chrono::seconds kDialTimeout{20};
inline constexpr std::chrono::seconds kQuestionTimeout{30};
inline constexpr std::chrono::seconds kDnsIdleTimeout{10};
/// For a connection that one side has ended, and on which nothing moves.
inline constexpr std::chrono::minutes kHalfClosedTimeout{10};
inline constexpr std::chrono::hours kAddressLifetime{12};

}  // namespace agentuser::gateway
