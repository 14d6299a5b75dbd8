#include "owner/git/repository_layout.h"

#include <algorithm>

#include "lib/base/files.h"
#include "lib/base/text.h"

namespace agentuser::owner::git {
namespace {

constexpr std::array<std::string_view, 19> kDataPaths{
    "AUTO_MERGE", "CHERRY_PICK_HEAD", "COMMIT_EDITMSG", "FETCH_HEAD",  "HEAD",        "MERGE_HEAD",
    "MERGE_MODE", "MERGE_MSG",        "ORIG_HEAD",      "REBASE_HEAD", "REVERT_HEAD", "index",
    "info/refs",  "lfs/objects",      "logs",           "objects",     "packed-refs", "refs",
    "reftable"};

}  // namespace

bool has_repository_landmarks(const std::function<bool(const char* name)>& has) {
  return has(kHeadFile) && (has(kCommonDirFile) || (has("objects") && has("refs")));
}

bool is_data_path(std::string_view path) {
  // An alternates file lies among the objects, but makes git read another directory or a URL.
  const std::string lower = to_lower(path);
  if (lower.starts_with("objects/") && lower.ends_with("alternates")) return false;
  return std::ranges::any_of(kDataPaths,
                             [&](std::string_view data) { return is_within(path, data); });
}

bool is_parent_of_data(std::string_view path) {
  return path.empty() || path == "info" || path == "lfs";
}

bool is_object_path(std::string_view path) {
  return is_within(path, "objects") || is_within(path, "lfs");
}

bool is_ref_path(std::string_view path) {
  return is_within_any(path, {kHeadFile, "packed-refs", "refs", "reftable"});
}

}  // namespace agentuser::owner::git
