#include "owner/review/folding.h"

#include "owner/git/git_files.h"
#include "owner/git/ignore_rules.h"

namespace agentuser::owner::review {
namespace {

std::vector<std::string> patterns_at(const Fd& top, const std::string& relative) {
  Fd file = open_regular(top, relative);
  const auto text = file ? git::read_control_file(tree::Inode(std::move(file))) : std::nullopt;
  return git::ignore_patterns_in(text.value_or(""));
}

}  // namespace

std::map<std::string, std::size_t> fold_ignored(const ReviewSides& sides,
                                                std::vector<Change>& changes) {
  git::IgnoreRules owners(
      git::global_ignore_patterns(sides.owners_home),
      [&](const std::string& file) { return patterns_at(sides.project, file); });
  git::IgnoreRules agents({},
                          [&](const std::string& file) { return patterns_at(sides.upper, file); });
  std::map<std::string, bool> verdicts;
  const auto is_ignored = [&](const std::string& directory) {
    const auto [verdict, is_new] = verdicts.try_emplace(directory);
    if (is_new) {
      verdict->second =
          owners.ignores(directory, true) ||
          (!open_subdirectory(sides.project, directory) && agents.ignores(directory, true));
    }
    return verdict->second;
  };
  std::map<std::string, std::size_t> folded;
  std::erase_if(changes, [&](const Change& change) {
    const bool is_directory = (change.after.exists() ? change.after : change.before).is_directory();
    const std::string path = change.path + (is_directory ? "/" : "");
    for (auto end = path.find('/'); !change.in_git && end != path.npos;
         end = path.find('/', end + 1)) {
      if (!is_ignored(path.substr(0, end))) continue;
      ++folded[path.substr(0, end)];
      return true;
    }
    return false;
  });
  return folded;
}

}  // namespace agentuser::owner::review
