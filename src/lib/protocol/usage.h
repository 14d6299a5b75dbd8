// What agents use: how a gateway counts it and learns of a budget, and how it is reported.
#pragma once

#include "lib/protocol/codec.h"

namespace agentuser::inline protocol {

/// The whole of a file that root makes, and that the gateway maps and adds to. So a count outlasts
/// the gateway, and root has nothing to parse.
struct GatewayCounts {
  std::uint64_t bytes_sent = 0;
  std::uint64_t bytes_received = 0;
  std::uint64_t input_tokens = 0;
  std::uint64_t output_tokens = 0;
  /// When a connection or a lookup was last denied, in microseconds since 1970. The file of a
  /// sandbox that has run on through an upgrade may end before this.
  std::int64_t last_denial = 0;
};
/// Where each gateway, and nobody else, sees its own.
inline constexpr char kGatewayCountsMount[] = "/run/agentuser-gateway/counts";

/// In the gateway's directory while the agent has a token budget. Root renews it as the owner's
/// other agents spend, so the gateway asks nobody, and keeps to it while the daemon is down.
inline constexpr char kAllowanceName[] = "allowance.json";

struct Allowance {
  /// Requests are refused once the tokens in GatewayCounts add up to this.
  std::uint64_t tokens = 0;
  std::string refusal;

  AGENTUSER_FIELDS(tokens, refusal)
};

/// Usage returns an array of these.
struct UsageRow {
  std::string name;
  std::string owner;
  double cpu_seconds = 0;
  std::uint64_t disk_bytes = 0;
  std::uint64_t bytes_sent = 0;
  std::uint64_t bytes_received = 0;
  std::uint64_t input_tokens = 0;
  std::uint64_t output_tokens = 0;
  bool destroyed = true;

  AGENTUSER_FIELDS(name, owner, cpu_seconds, disk_bytes, bytes_sent, bytes_received, input_tokens,
                   output_tokens, destroyed)
};

struct BudgetRow {
  /// "agent", or "owner" for the policy's ceiling on all of the owner's agents.
  std::string scope;
  std::string period;
  std::uint64_t tokens = 0;
  std::uint64_t used = 0;
  std::string renews_at;

  AGENTUSER_FIELDS(scope, period, tokens, used, renews_at)
};

}  // namespace agentuser::inline protocol
