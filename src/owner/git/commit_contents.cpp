#include "owner/git/commit_contents.h"

#include <map>

#include "lib/base/text.h"
#include "owner/git/packed_refs.h"
#include "owner/git/scratch_repository.h"

namespace agentuser::owner::git {

namespace {

struct Commit {
  std::string tree;
  std::vector<std::string> parents;
};

template <typename Ids>
std::string as_lines(const Ids& ids, const std::string& prefix = {}) {
  std::string lines;
  for (const std::string& id : ids) lines.append(prefix).append(id).push_back('\n');
  return lines;
}

std::string list_revisions(const ScratchRepository& git, std::vector<std::string> options,
                           const std::string& input) {
  options.insert(options.begin(), {"rev-list", "--ignore-missing"});
  options.emplace_back("--stdin");
  return git.run(std::move(options), input);
}

/// The agent can put other contents under an object's name. So the commits in range, their parents
/// and their trees are copied first, and nothing is believed that was not read from the copy.
/// Returns the ids of the commits in range, newest first.
std::vector<std::string> copy_commits(const ScratchRepository& git, const CommitQuery& query) {
  git.borrow_objects(query.repository);
  const std::string listed =
      list_revisions(git, {"--max-count=" + std::to_string(query.most_commits), "--parents"},
                     as_lines(query.tips) + as_lines(query.excluded, "^"));
  std::vector<std::string> in_range;
  for (const std::string& line : split(listed, '\n')) {
    if (!line.empty()) in_range.push_back(line.substr(0, line.find(' ')));
  }
  if (in_range.empty()) return {};
  const auto objects_of = [&](const std::string& ids, const char* filter) {
    return list_revisions(git, {"--no-walk", "--objects", "--no-object-names", filter}, ids);
  };
  // A tip may be a tag.
  git.keep_only(objects_of(as_lines(words(listed)), "--filter=blob:none") +
                objects_of(as_lines(query.tips), "--filter=tree:0"));
  return in_range;
}

std::map<std::string, Commit> read_commits(const ScratchRepository& git, const std::string& ids) {
  std::map<std::string, Commit> commits;
  for (const std::string& line :
       split(list_revisions(git, {"--no-walk", "--no-commit-header", "--format=%H %T %P"}, ids),
             '\n')) {
    const auto fields = words(line);
    if (fields.size() >= 2) commits[fields[0]] = {fields[1], {fields.begin() + 2, fields.end()}};
  }
  return commits;
}

/// Those of `commits` that the tips lead to, by the parents that they really have.
std::set<std::string> reachable(const std::map<std::string, Commit>& commits,
                                std::vector<std::string> pending) {
  std::set<std::string> reached;
  while (!pending.empty()) {
    const auto commit = commits.find(pending.back());
    pending.pop_back();
    if (commit != commits.end() && reached.insert(commit->first).second)
      pending.insert(pending.end(), commit->second.parents.begin(), commit->second.parents.end());
  }
  return reached;
}

}  // namespace

std::vector<std::string> ids_in_refs(std::string_view text) {
  std::vector<std::string> ids;
  for (const std::string& line : split(to_lower(text), '\n')) {
    std::string id = line.substr(0, line.find_first_not_of("0123456789abcdef"));
    if (is_object_id(id)) ids.push_back(std::move(id));
  }
  return ids;
}

std::set<FileVersion> versions_in_diff(std::string_view output, bool with_old_blobs) {
  std::set<FileVersion> versions;
  const auto fields = split(output, '\0');
  // Each change is ":OLD-MODE NEW-MODE OLD-ID NEW-ID STATUS" and then a path. Lines that name two
  // trees may come before it.
  for (std::size_t at = 0; at + 1 < fields.size(); at += 2) {
    const auto change = words(fields[at].substr(fields[at].find(':') + 1));
    const std::string& path = fields[at + 1];
    if (change.size() != 5) break;
    for (std::size_t side = with_old_blobs ? 0 : 1; side < 2; ++side) {
      if (change[side].starts_with("100"))
        versions.emplace(path,
                         change[side + 2] + (change[side] == "100755" ? kExecutableMark : ""));
    }
    if (change[4] == "A" || change[4] == "D") versions.emplace(path, "");
  }
  return versions;
}

std::set<FileVersion> versions_in_commits(const CommitQuery& query) {
  constexpr int kWholeCommits = 5;
  if (query.tips.empty()) return {};
  const ScratchRepository git(query.object_format);
  const std::vector<std::string> in_range = copy_commits(git, query);
  if (in_range.empty()) return {};
  const auto commits = read_commits(git, as_lines(in_range));
  const auto reached =
      reachable(commits, words(list_revisions(git, {"--no-walk"}, as_lines(query.tips))));
  std::string first_parents;
  for (const auto& entry : commits)
    first_parents += entry.second.parents.empty() ? "" : entry.second.parents[0] + "\n";
  const auto parents = read_commits(git, first_parents);

  // A commit is compared with its first parent, or with the empty tree to get all that it holds.
  const std::string empty_tree(trim(git.run({"hash-object", "-t", "tree", "--stdin"})));
  std::string changed;
  std::string whole;
  int count = 0;
  for (const std::string& id : in_range) {
    if (!reached.contains(id) || query.excluded.contains(id)) continue;
    const Commit& commit = commits.at(id);
    const auto parent = commit.parents.empty() ? parents.end() : parents.find(commit.parents[0]);
    if (parent != parents.end()) changed += parent->second.tree + " " + commit.tree + "\n";
    if (parent == parents.end() || (query.with_inherited && ++count <= kWholeCommits))
      whole += empty_tree + " " + commit.tree + "\n";
  }
  std::vector<std::string> diff{"diff-tree",      "--stdin",      "-r", "-z",
                                "--no-commit-id", "--no-renames", "--"};
  diff.insert(diff.end(), query.pathspecs.begin(), query.pathspecs.end());
  auto versions = versions_in_diff(git.run(diff, whole), false);
  // The empty tree is nobody's commit.
  std::erase_if(versions, [](const FileVersion& version) { return version.second.empty(); });
  versions.merge(versions_in_diff(git.run(diff, changed), query.with_parents));
  return versions;
}

}  // namespace agentuser::owner::git
