// One function for each kind of value. Each takes any accepted spelling and returns the canonical
// one, or throws Error (kInvalid). The caller adds the key and the place.
#pragma once

#include <span>
#include <utility>

#include "lib/net/host_rule.h"
#include "lib/settings/document.h"

namespace agentuser::settings {

inline constexpr std::size_t kMaxValueBytes = 4095;
inline constexpr std::size_t kMaxVariableBytes = std::size_t{32} * 1024;

/// A smaller filesystem has no room for a journal and a home.
inline constexpr std::uint64_t kLeastDisk = 16ULL << 20U;

inline constexpr char kUnlimited[] = "unlimited";
inline constexpr char kNever[] = "never";

/// A string, number or boolean as trimmed, printable text within the limit.
std::string text_of(const Json& value);
/// Where `word` stands among `choices`, whatever its case and separators.
std::size_t choice_index(std::string_view word, std::span<const std::string_view> choices);

Json read_switch(const Json& value, const PathContext& paths);
Json read_share_mode(const Json& value, const PathContext& paths);
Json read_git_mode(const Json& value, const PathContext& paths);
Json read_root_level(const Json& value, const PathContext& paths);
Json read_network_mode(const Json& value, const PathContext& paths);
Json read_preset_name(const Json& value, const PathContext& paths);

Json read_sign_in(const Json& value, const PathContext& paths);
Json read_open_urls(const Json& value, const PathContext& paths);
Json read_clipboard(const Json& value, const PathContext& paths);
Json read_branch_pattern(const Json& value, const PathContext& paths);

Json read_shell(const Json& value, const PathContext& paths);

Json read_history_size(const Json& value, const PathContext& paths);
Json read_memory(const Json& value, const PathContext& paths);
Json read_cpu(const Json& value, const PathContext& paths);
Json read_tasks(const Json& value, const PathContext& paths);
Json read_disk(const Json& value, const PathContext& paths);
Json read_io(const Json& value, const PathContext& paths);
Json read_tokens(const Json& value, const PathContext& paths);
Json read_free_space(const Json& value, const PathContext& paths);
Json read_agent_count(const Json& value, const PathContext& paths);
Json read_lifetime(const Json& value, const PathContext& paths);
Json read_longest_lifetime(const Json& value, const PathContext& paths);

/// With a home of "~", a path under the home keeps that prefix.
Json read_path(const Json& value, const PathContext& paths);
Json read_system_path(const Json& value, const PathContext& paths);
Json read_pattern(const Json& value, const PathContext& paths);

Json read_host_rule(const Json& value, const PathContext& paths);
Json read_address_range(const Json& value, const PathContext& paths);
Json read_port(const Json& value, const PathContext& paths);
Json read_port_range(const Json& value, const PathContext& paths);
Json read_port_mapping(const Json& value, const PathContext& paths);
Json read_uid_range(const Json& value, const PathContext& paths);
Json read_root_id_range(const Json& value, const PathContext& paths);
Json read_proxy(const Json& value, const PathContext& paths);

Json read_variable(const std::string& name, const Json& value);

PortMapping port_mapping_of(const Json& value);
std::pair<std::uint32_t, std::uint32_t> range_of(const Json& value);
/// Whether one of `denials` denies everything that the canonical `rule` names.
bool is_denied_whole(const std::vector<net::HostRule>& denials, const std::string& rule);

}  // namespace agentuser::settings
