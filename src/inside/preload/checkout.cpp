#include "inside/preload/checkout.h"

#include <mntent.h>

#include <cstdio>
#include <utility>

#include "inside/preload/keeper_client.h"
#include "inside/preload/whole_files.h"

namespace agentuser::inside::preload {
namespace {

std::string working_directory() {
  PathBuffer directory{};
  return ::getcwd(directory.data(), directory.size()) == nullptr ? "" : directory.data();
}

bool has_covers_in(const std::string& checkout) {
  FILE* table = ::setmntent("/proc/self/mounts", "re");
  bool found = table == nullptr;
  while (const mntent* entry = found ? nullptr : ::getmntent(table)) {
    const std::string_view place = entry->mnt_dir;
    found = place.starts_with(checkout + "/") &&
            !(std::string(place) + "/").starts_with(checkout + "/.git/");
  }
  if (table != nullptr) ::endmntent(table);
  return found;
}

void explain_refusal(std::string path) {
  if (const std::string top = working_directory() + "/"; path.starts_with(top))
    path.erase(0, top.size());
  for (char& letter : path) {
    if (static_cast<unsigned char>(letter) < ' ' || letter == '\x7f') letter = '?';
  }
  static_cast<void>(std::fprintf(
      stderr,
      "agentuser: git has to change %s, which is read-only here, so this step was taken back\n"
      "  A file that can start programs on the owner's side takes only what the owner's own "
      "commits hold,\n"
      "  and one that the owner hid or protected never changes.\n"
      "  try: --abort any rebase, merge or cherry-pick, and ask the owner to run the command "
      "outside\n",
      path.c_str()));
}

}  // namespace

std::optional<std::string> Checkout::followed(std::string_view path) const {
  if (scope == Scope::kNothing || path.empty()) return std::nullopt;
  // git gives this one by its full path, when `git rm` takes a submodule out of it.
  if (path.ends_with("/.gitmodules") && path == working_directory() + "/.gitmodules")
    return std::string(path);
  if (path.starts_with('/'))
    return scope == Scope::kAllPaths ? std::optional(std::string(path)) : std::nullopt;
  const bool is_elsewhere =
      path.starts_with(".git/") || path.starts_with("../") || path.starts_with("./");
  if (is_elsewhere && scope != Scope::kAllPaths) return std::nullopt;
  while (path.ends_with('/')) path.remove_suffix(1);
  return working_directory().append("/").append(path);
}

void Checkout::before_creation(const std::string& path) {
  // Nearly every setting has a name, or a directory, that starts with a dot. The keeper can tell
  // that one is the owner's only once it has read their commits, and this request waits for that.
  const bool may_be_setting = path.find("/.", working_directory().size()) != path.npos;
  if (may_be_setting && !std::exchange(made_setting_, true))
    ask_keeper({.action = FileAction::kAwaitCommits}, "/");
  before_change(path);
}

void Checkout::before_change(const std::string& path) {
  if (!has_covers_) has_covers_ = scope == Scope::kAllPaths || has_covers_in(working_directory());
  if (*has_covers_) log_.note(path);
}

void Checkout::refuse(const std::string& path) {
  if (refused_.empty()) refused_ = path;
}

int Checkout::open_draft(const std::string& path, mode_t mode) {
  removing_.erase(path);
  draft_path_ = path;
  draft_mode_ = mode;
  draft_is_written_ = false;
  draft_ = memory_file_with({});
  if (draft_ < 0) refuse(path);
  return draft_;
}

const std::string& Checkout::write_draft() {
  if (!std::exchange(draft_is_written_, true) && refused_.empty() &&
      !write_covered_file(draft_path_, draft_mode_, contents_of(draft_)))
    refuse(draft_path_);
  return draft_path_;
}

void Checkout::remove_files() {
  const auto ask_to_remove = [](const std::string& path) {
    return ask_keeper({.action = FileAction::kRemoveForGit}, path) == 0;
  };
  for (const std::string& path : removing_) {
    // A private copy can be written but not removed, and does no harm as an untracked file.
    if (!refused_.empty() || ::access(path.c_str(), W_OK) == 0) continue;
    if (!ask_to_remove(path)) refuse(path);
    // git has tried to remove the directories too, and found them pinned or not empty.
    const std::size_t top = working_directory().size();
    for (std::string above = parent_of(path); refused_.empty() && above.size() > top;
         above = parent_of(above)) {
      before_change(above);
      if (!ask_to_remove(above)) break;
    }
  }
}

bool Checkout::finish(bool has_succeeded) {
  // A git that fails with a removal put off has most likely failed because of it.
  if (!has_succeeded && !removing_.empty()) refuse(*removing_.begin());
  remove_files();
  removing_.clear();
  const std::string refused = std::exchange(refused_, {});
  if (!refused.empty()) {
    log_.undo();
    explain_refusal(refused);
    has_failed_ = true;
  }
  log_.clear();
  // The keeper covers a setting that has just come back, before the next command can write it.
  if (std::exchange(made_setting_, false)) {
    ask_keeper({.action = FileAction::kCatchUp}, "/");
    has_covers_.reset();
  }
  return refused.empty();
}

}  // namespace agentuser::inside::preload
