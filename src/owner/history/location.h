// Which directory holds a project's history, and how long it is kept.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace agentuser::owner::history {

inline constexpr char kDatabaseName[] = "history.db";

/// The directory need not exist.
std::string store_directory(const std::string& home, const std::string& project);
bool has_store(const std::string& home, const std::string& project);
/// The nearest of `directory` and those above it that has a history.
std::optional<std::string> project_with_store(const std::string& home, std::string directory);

/// Removes each history that has been without an agent for seven days. `projects` are those that
/// have one now.
void expire_stores(const std::string& home, const std::vector<std::string>& projects);

}  // namespace agentuser::owner::history
