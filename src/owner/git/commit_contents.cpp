#include "owner/git/commit_contents.h"

#include "lib/base/text.h"
#include "owner/git/scratch_repository.h"

namespace agentuser::owner::git {

std::vector<std::string> ids_in_refs(std::string_view text) {
  std::vector<std::string> ids;
  for (const std::string& line : split(text, '\n')) {
    std::string id = line.substr(0, line.find_first_not_of("0123456789abcdef"));
    if (id.size() == 40 || id.size() == 64) ids.push_back(std::move(id));
  }
  return ids;
}

std::set<FileVersion> versions_in_diff(std::string_view output, bool with_old_blobs) {
  std::set<FileVersion> versions;
  const auto fields = split(output, '\0');
  // Each change is ":OLD-MODE NEW-MODE OLD-ID NEW-ID STATUS" and then a path. A line that names two
  // trees may come before it.
  for (std::size_t at = 0; at + 1 < fields.size(); at += 2) {
    const auto change = words(fields[at].substr(fields[at].find(':') + 1));
    const std::string& path = fields[at + 1];
    if (change.size() != 5) break;
    if (change[1].starts_with("100")) versions.emplace(path, change[3]);
    if (change[0].starts_with("100") && with_old_blobs) versions.emplace(path, change[2]);
    if (change[4] == "A" || change[4] == "D") versions.emplace(path, "");
  }
  return versions;
}

std::set<FileVersion> versions_in_commits(const CommitQuery& query) {
  constexpr int kWholeCommits = 5;
  if (query.tips.empty()) return {};
  const ScratchRepository git(query.object_format, query.repository);
  std::string range;
  for (const auto& id : query.tips) range += id + "\n";
  for (const auto& id : query.excluded) range += "^" + id + "\n";
  const std::string commits = git.run({"rev-list", "--max-count=2000", "--ignore-missing",
                                       "--no-commit-header", "--format=%T %H %P", "--stdin"},
                                      range);

  // A commit is compared with its first parent, or with the empty tree to get all that it holds.
  const std::string empty_tree(trim(git.run({"hash-object", "-t", "tree", "--stdin"})));
  std::string changed;
  std::string whole;
  int count = 0;
  for (const std::string& line : split(commits, '\n')) {
    const auto ids = words(line);
    if (ids.size() > 2) changed += ids[1] + " " + ids[2] + "\n";
    if (ids.size() == 2 || (ids.size() > 2 && query.with_inherited && ++count <= kWholeCommits))
      whole += empty_tree + " " + ids[0] + "\n";
  }
  std::vector<std::string> diff{"diff-tree",      "--stdin",      "-r", "-z",
                                "--no-commit-id", "--no-renames", "--"};
  diff.insert(diff.end(), query.pathspecs.begin(), query.pathspecs.end());
  auto versions = versions_in_diff(git.run(diff, whole), false);
  // The empty tree is nobody's commit.
  std::erase_if(versions, [](const FileVersion& version) { return version.second.empty(); });
  versions.merge(versions_in_diff(git.run(diff, changed), query.with_inherited));
  return versions;
}

std::string blob_id(const std::string& object_format, std::string_view contents) {
  return std::string(
      trim(ScratchRepository(object_format).run({"hash-object", "--stdin"}, contents)));
}

}  // namespace agentuser::owner::git
