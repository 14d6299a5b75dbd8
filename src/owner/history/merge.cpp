#include "owner/history/merge.h"

#include "lib/base/error.h"
#include "lib/base/files.h"
#include "lib/base/text.h"
#include "owner/git/scratch_repository.h"

namespace agentuser::owner::history {
namespace {

constexpr std::int64_t kLargestMergedText = 4 << 20;
constexpr std::int64_t kLargestMergedIndex = 12 << 20;

/// The lines of `git ls-files --stage`, by path.
using IndexEntries = std::map<std::string, std::string>;

/// Leaves the index in the repository.
IndexEntries read_index(Store& store, const git::ScratchRepository& repository,
                        std::int64_t contents) {
  const auto bytes = store.contents().read(contents, kLargestMergedIndex);
  if (!bytes) throw Error("the index is too large to compare");
  remove_file(repository.path_of("index"));
  repository.write("index", *bytes);
  IndexEntries entries;
  for (const std::string& line : split(repository.run({"ls-files", "--stage", "-z"}), '\0')) {
    if (!line.empty()) entries[line.substr(line.find('\t') + 1)] += line + '\0';
  }
  return entries;
}

std::string object_format_beside(Store& store, const std::string& index) {
  const Version config = store.last_seen(join_path(parent_path(index), "config"));
  const auto text = config.kind == Kind::kFile
                        ? store.contents().read(config.contents, kSmallFileLimit)
                        : std::nullopt;
  return git::object_format_in(text.value_or(""));
}

std::optional<std::int64_t> merge_index(Store& store, const std::string& path, std::int64_t current,
                                        std::int64_t base, std::int64_t target) try {
  const std::string format = object_format_beside(store, path);
  const git::ScratchRepository repository(format);
  IndexEntries wanted = read_index(store, repository, target);
  IndexEntries from = read_index(store, repository, base);
  IndexEntries now = read_index(store, repository, current);
  if (now == from) return target;

  for (const auto& entry : from) wanted.try_emplace(entry.first);
  const std::string removal = "0 " + std::string(format == "sha1" ? 40 : 64, '0') + " 0\t";
  std::string updates;
  for (const auto& [name, lines] : wanted) {
    if (lines == from[name] || lines == now[name]) continue;
    if (now[name] != from[name]) return std::nullopt;
    updates.append(removal).append(name).append(1, '\0').append(lines);
  }
  if (updates.empty()) return current;
  repository.run({"update-index", "-z", "--index-info"}, updates);
  return store.contents().add(read_file(repository.path_of("index"), 2 * kLargestMergedIndex)).id;
} catch (const Error&) {
  // git cannot read an index by itself if it is split or sparse.
  return std::nullopt;
}

}  // namespace

bool is_index(const std::string& path) {
  return path.ends_with("/index") && path.find(".git/") != std::string::npos;
}

bool only_refreshes_index(Store& store, const Change& change) try {
  if (!is_index(change.path) || change.before.kind != Kind::kFile ||
      change.after.kind != Kind::kFile) {
    return false;
  }
  const git::ScratchRepository repository(object_format_beside(store, change.path));
  return read_index(store, repository, change.before.contents) ==
         read_index(store, repository, change.after.contents);
} catch (const Error&) {
  return false;
}

std::optional<std::int64_t> merge_contents(Store& store, const std::string& path,
                                           std::int64_t current, std::int64_t base,
                                           std::int64_t target) {
  if (is_index(path)) return merge_index(store, path, current, base, target);
  const git::ScratchRepository repository;
  std::vector<std::string> arguments{"-C", repository.path_of("."), "merge-file", "--stdout"};
  for (const auto& [name, contents] :
       {std::pair{"current", current}, {"base", base}, {"target", target}}) {
    const auto text = store.contents().read(contents, kLargestMergedText);
    if (!text || text->find('\0') != std::string::npos) return std::nullopt;
    repository.write(name, *text);
    arguments.emplace_back(name);
  }
  const auto merged = git::run_git_alone(arguments);
  if (!merged || merged->status != 0) return std::nullopt;
  return store.contents().add(merged->out).id;
}

}  // namespace agentuser::owner::history
