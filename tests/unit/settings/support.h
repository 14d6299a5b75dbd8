#pragma once

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <string>

#include "lib/base/error.h"
#include "lib/settings/document.h"
#include "lib/settings/policy.h"

namespace agentuser::settings {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

inline const PathContext kAdaPaths{.home = "/home/ada", .cwd = "/home/ada/src/site"};

inline Json from_toml(std::string_view text) {
  return read_settings_toml(text, "agent.toml", kAdaPaths);
}

inline Policy policy_of(std::string_view text) {
  Policy policy;
  add_policy_text(policy, text, "policy.toml");
  return policy;
}

/// The message that the user sees, or "accepted".
template <typename Work>
std::string refusal_of(const Work& work) {
  try {
    work();
  } catch (const Error& error) {
    return describe(error);
  }
  return "accepted";
}

inline std::string toml_refusal(std::string_view text) {
  return refusal_of([&] { from_toml(text); });
}

inline std::string repeated(std::string_view text, std::size_t times) {
  std::string result;
  for (std::size_t i = 0; i < times; ++i) result += text;
  return result;
}

inline constexpr char kFullSettings[] = R"(presets = ["claude", "npm"]
share = "mapped"
expires = "30d"

[files]
expose = ["~/datasets"]
writable = ["../shared"]
copy = ["~/.vimrc"]
hide = [".env"]
protect = ["/Makefile"]
git = "read-only"

[network]
mode = "allowlist"
allow = ["*.example.org", "git.example.org:22", "10.1.2.3:5432", "localhost:11434"]
deny = ["ads.example.org"]
publish = [3000, "8081:8080"]

[limits]
memory = "8G"
cpu = "400%"
tasks = 2048

[sandbox]
user_namespaces = false
gpu = true

[env]
RUST_LOG = "info"
)";

}  // namespace agentuser::settings
