#include "owner/history/agents_commits.h"

#include "lib/base/private_directories.h"
#include "lib/base/text.h"

namespace agentuser::owner::history {
namespace {

constexpr char kAgentsCommitsName[] = "agents-commits";
constexpr std::size_t kMostNotedCommits = 50'000;

std::vector<std::string> read_noted_commits(const std::string& store_directory) {
  constexpr std::size_t kLongestLine = 65;
  return words(read_file_if_present(join_path(store_directory, kAgentsCommitsName),
                                    kMostNotedCommits * kLongestLine)
                   .value_or(""));
}

}  // namespace

void note_agents_commits(const std::string& store_directory, const std::vector<std::string>& ids) {
  if (ids.empty()) return;
  if (ids.size() > kMostNotedCommits) throw Error("the agent's refs name too many commits");
  std::vector<std::string> all = read_noted_commits(store_directory);
  all.insert(all.end(), ids.begin(), ids.end());
  all.erase(all.begin(),
            all.end() - static_cast<std::ptrdiff_t>(std::min(all.size(), kMostNotedCommits)));
  make_private_directories(store_directory);
  replace_file(join_path(store_directory, kAgentsCommitsName), join(all, "\n"), 0600);
}

std::set<std::string> noted_agents_commits(const std::string& store_directory) {
  const std::vector<std::string> ids = read_noted_commits(store_directory);
  return {ids.begin(), ids.end()};
}

}  // namespace agentuser::owner::history
