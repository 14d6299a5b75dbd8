#include "owner/history/coverage.h"

#include "lib/base/symlinks.h"
#include "lib/protocol/history.h"
#include "lib/tree/secret_names.h"
#include "owner/git/git_files.h"

namespace agentuser::owner::history {
namespace {

bool is_wildcard(std::string_view pattern) {
  if (pattern.ends_with('/')) pattern.remove_suffix(1);
  return !pattern.starts_with('!') &&
         pattern.find_first_of("*?[", pattern.rfind('/') + 1) != std::string_view::npos;
}

}  // namespace

std::vector<const tree::OpenTree*> covered_trees(const tree::Trees& trees) {
  std::vector<const tree::OpenTree*> covered;
  for (const tree::OpenTree& tree : trees.all()) {
    if (tree.role != TreeRole::kWritable) covered.push_back(&tree);
  }
  return covered;
}

Coverage::Coverage(const KeeperConfig& config, const tree::Trees& trees, Store& store)
    : config_(config),
      trees_(trees),
      store_(store),
      project_(config.trees.at(0).path),
      own_store_(resolve_path(join_path(config.owner.home, kHistoryDirectory)).value_or("")),
      hide_(config.hide),
      secrets_(tree::secret_patterns()),
      global_(git::global_ignore_patterns(config.owner.home)) {}

void Coverage::reread(bool is_quiet) {
  rules_.clear();
  is_quiet_ = is_quiet;
}

const char* Coverage::relative_to_project(const std::string& path) const {
  const bool is_inside = path.size() > project_.size() && is_within(path, project_);
  return is_inside ? path.c_str() + project_.size() + 1 : nullptr;
}

bool Coverage::is_hidden(const std::string& path, bool directory) const {
  const char* relative = relative_to_project(path);
  return hidden.contains(path) || path == own_store_ ||
         (relative != nullptr && hide_.match(relative, directory).value_or(false));
}

bool Coverage::may_be_secret(const std::string& path, const tree::Inode& file) const {
  const char* relative = relative_to_project(path);
  return relative != nullptr && secrets_.match(relative, false).value_or(false) &&
         tree::is_private(file.permissions(), tree::parties_of(config_));
}

bool Coverage::is_transient(const std::string& path) const {
  const std::string_view name = std::string_view(path).substr(path.rfind('/') + 1);
  const bool is_gits = name.ends_with(".lock") || name.starts_with("tmp_obj_") ||
                       name.starts_with("tmp_pack_") || name == "gc.pid";
  return name.starts_with(kStagingPrefix) || (is_gits && is_in_git(path, project_));
}

std::vector<std::string> Coverage::read_patterns(const std::string& relative, Trust trust) {
  const std::string path = join_path(project_, relative);
  const auto file = trees_.open_file(path);
  const auto text = file ? git::read_control_file(*file) : std::nullopt;
  if (!text) return {};
  std::vector<std::string> patterns = git::ignore_patterns_in(*text);
  const Store::Origin origin = store_.origin_of(path, store_.contents().find(*text));
  if (origin == Store::Origin::kOwner || (origin == Store::Origin::kUnknown && is_quiet_))
    return patterns;
  if (trust == Trust::kNone) return {};
  if (trust == Trust::kNamesOnly) std::erase_if(patterns, is_wildcard);
  return patterns;
}

bool Coverage::is_ignored(const std::string& path, bool directory, Trust trust) {
  const char* relative = relative_to_project(path);
  if (relative == nullptr || is_in_git(path, project_)) return false;
  const auto read = [this, trust](const std::string& file) { return read_patterns(file, trust); };
  return rules_.try_emplace(trust, global_, read).first->second.ignores(relative, directory);
}

std::int64_t Coverage::count_files(const std::function<void()>& on_step) {
  std::int64_t files = 0;
  trees_.walk_from(project_, [&](const tree::OpenTree& tree, const tree::WalkEntry& entry) {
    on_step();
    if (files > kMostFiles || is_in_git(entry.path, project_)) return Fd();
    const auto file = entry.type == DT_DIR || entry.type == DT_UNKNOWN
                          ? tree::Inode::open(entry.directory, entry.name)
                          : std::nullopt;
    if (!file || !file->is_directory()) {
      ++files;
      return Fd();
    }
    const bool is_left_out = file->mount() != tree.top.mount() || is_hidden(entry.path, true) ||
                             is_ignored(entry.path, true, Trust::kEveryPattern);
    return is_left_out ? Fd() : file->reopen();
  });
  return files;
}

}  // namespace agentuser::owner::history
