// The few settings that root itself acts on.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "lib/base/calendar.h"
#include "lib/base/fields.h"

namespace agentuser::inline protocol {

enum class ShareMode { kAcl, kMapped, kReview };
enum class GitMode { kGuarded, kReadOnly, kOpen };
enum class NetworkMode { kNone, kAllowlist, kAsk, kInternet, kHost };
enum class RootLevel { kNone, kPackages, kContainers };

/// In the order of their enumerations. Network modes go from the narrowest to the widest.
inline constexpr std::array<std::string_view, 3> kShareModeNames{"acl", "mapped", "review"};
inline constexpr std::array<std::string_view, 3> kGitModeNames{"guarded", "read-only", "open"};
inline constexpr std::array<std::string_view, 5> kNetworkModeNames{"none", "allowlist", "ask",
                                                                   "internet", "host"};
inline constexpr std::array<std::string_view, 3> kRootLevelNames{"none", "packages", "containers"};

inline bool has_gateway(NetworkMode mode) {
  return mode != NetworkMode::kNone && mode != NetworkMode::kHost;
}

inline constexpr std::uint64_t kDefaultFreeSpace = std::uint64_t{1} << 30U;

struct Limit {
  /// Empty for no limit.
  std::optional<std::uint64_t> value;
  /// The owner or the policy asked for it, so a kernel that cannot enforce it is an error.
  bool required = false;

  bool operator==(const Limit&) const = default;
  AGENTUSER_FIELDS(value, required)
};

struct TokenBudget {
  std::uint64_t tokens = 0;
  Period period = Period::kDay;

  bool operator==(const TokenBudget&) const = default;
  AGENTUSER_FIELDS(tokens, period)
};

struct Limits {
  Limit memory_bytes;
  Limit cpu_percent;
  Limit tasks;
  Limit disk_bytes;
  /// Bytes a second, to and from each disk.
  Limit io_rate;
  std::optional<TokenBudget> tokens;

  bool operator==(const Limits&) const = default;
  AGENTUSER_FIELDS(memory_bytes, cpu_percent, tasks, disk_bytes, io_rate, tokens)
};

}  // namespace agentuser::inline protocol
