#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace agentuser::inline base {

/// A name that is safe in a path, an account name and a host name: [a-z0-9][a-z0-9_-]{0,24}.
class AgentName {
 public:
  static constexpr std::size_t kMaxLength = 25;

  /// Throws, suggesting a valid name.
  explicit AgentName(std::string_view text);
  /// The valid name that is closest to any text, such as a directory's name.
  static AgentName derived_from(std::string_view text);
  static bool is_valid(std::string_view text);

  [[nodiscard]] const std::string& str() const { return name_; }
  /// The account, which is also the sandbox's host name.
  [[nodiscard]] std::string user() const { return "agent-" + name_; }
  /// The home directory, as seen in the sandbox.
  [[nodiscard]] std::string home() const { return "/home/" + user(); }
  /// "NAME-2", shortened to fit.
  [[nodiscard]] AgentName numbered(unsigned number) const;

  bool operator==(const AgentName&) const = default;

 private:
  std::string name_;
};

}  // namespace agentuser::inline base
