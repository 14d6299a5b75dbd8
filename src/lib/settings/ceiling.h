// What the administrator lets one owner have.
#pragma once

#include <chrono>
#include <map>
#include <set>
#include <vector>

#include "lib/protocol/json.h"
#include "lib/protocol/modes.h"

namespace agentuser::settings {

/// A setting that lends an agent something of its owner's.
struct Loan {
  const char* setting;
  /// The switch in [ceiling] that permits it, if it needs one.
  const char* ceiling_key;
  /// As JSON: the value that lends nothing, and a new agent's.
  const char* off;
  const char* usual;
};

inline constexpr std::array kLoans{
    Loan{"sign_in", "shared_sign_in", R"("own")", R"("shared")"},
    Loan{"git.fetch", "git_fetch", "false", "true"},
    Loan{"git.push", "git_push", "[]", "[]"},
    Loan{"git.force_push", "git_force_push", "false", "false"},
    Loan{"desktop.open_urls", "open_urls", R"("never")", R"("ask")"},
    Loan{"desktop.clipboard", "clipboard", R"("never")", R"("paste")"},
    Loan{"desktop.notify", nullptr, "false", "true"},
};

/// The defaults are those of a workstation with no policy.
struct Ceiling {
  /// These two count all of an owner's agents together. A limit with a value is `required`.
  unsigned agents = 20;
  Limits limits;
  std::optional<std::chrono::seconds> lifetime;
  std::vector<NetworkMode> network_modes{NetworkMode::kNone, NetworkMode::kAllowlist,
                                         NetworkMode::kAsk, NetworkMode::kInternet,
                                         NetworkMode::kHost};
  /// Host rules in their canonical spelling.
  std::vector<std::string> deny;
  /// No list means any local address.
  std::optional<std::vector<std::string>> local_allow;
  /// No list means anywhere.
  std::optional<std::vector<std::string>> project_roots;
  std::vector<std::string> expose_roots{"/srv", "/data", "/nix"};
  std::vector<std::uint16_t> reserved_ports;
  /// The first and the last port that may be published on. None means any.
  std::optional<std::pair<std::uint16_t, std::uint16_t>> ports;
  bool user_namespaces = true;
  bool gpu = true;
  RootLevel root = RootLevel::kContainers;
  /// The `ceiling_key` of each loan that is switched off.
  std::set<std::string> forbidden_loans;
  /// For each key that the policy sets, such as "agents", its source().
  std::map<std::string, std::string> sources;

  /// For a refusal: "ceiling.agents in /etc/agentuser/policy.toml:3", or "the built-in
  /// ceiling.agents".
  [[nodiscard]] std::string source(const std::string& key) const;

  bool operator==(const Ceiling&) const = default;
};

/// So that a ceiling can travel in a request to a helper program.
void to_json(Json& json, const Ceiling& ceiling);
void from_json(const Json& json, Ceiling& ceiling);

}  // namespace agentuser::settings
