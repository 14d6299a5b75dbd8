#include "owner/history/location.h"

#include <fcntl.h>

#include <set>

#include "lib/base/clock.h"
#include "lib/base/files.h"
#include "lib/protocol/history.h"
#include "owner/history/contents.h"

namespace agentuser::owner::history {
namespace {

/// Its time is when the store was first seen without an agent.
constexpr char kAgentlessMark[] = "/no-agent";

/// Several workstations may share one home, and each has projects and agents of its own.
const std::string& workstation_prefix() {
  static const std::string prefix =
      hash_name("agentuser " + read_file("/etc/machine-id")).substr(0, 8) + "-";
  return prefix;
}

}  // namespace

std::string store_directory(const std::string& home, const std::string& project) {
  return join_path(join_path(home, kHistoryDirectory),
                   workstation_prefix() + hash_name(project).substr(0, 24));
}

bool has_store(const std::string& home, const std::string& project) {
  return path_exists(join_path(store_directory(home, project), kDatabaseName));
}

std::optional<std::string> project_with_store(const std::string& home, std::string directory) {
  for (; directory.size() > 1; directory = parent_path(directory)) {
    if (has_store(home, directory)) return directory;
  }
  return std::nullopt;
}

void expire_stores(const std::string& home, const std::vector<std::string>& projects) {
  constexpr std::chrono::days kKept{7};
  std::set<std::string> in_use;
  for (const std::string& project : projects) in_use.insert(store_directory(home, project));
  const std::string all = join_path(home, kHistoryDirectory);
  for (const std::string& name : list_directory(all)) {
    if (!name.starts_with(workstation_prefix())) continue;
    const std::string store = join_path(all, name);
    if (in_use.contains(store)) {
      remove_file(store + kAgentlessMark);
      continue;
    }
    const Fd mark = open_file(store + kAgentlessMark, O_RDONLY | O_CREAT, 0600);
    if (current_time() - Time(std::chrono::seconds(stat_of(mark.get()).st_mtime)) > kKept)
      remove_tree(store);
  }
}

}  // namespace agentuser::owner::history
