#include "owner/keeper/cover_mounts.h"

#include <climits>

#include "lib/base/path_sets.h"
#include "owner/keeper/requests.h"
#include "owner/keeper/tracked_files.h"

namespace agentuser::owner::keeper {

bool CoverMounts::notice_replacement(const std::string& path) {
  return erase_within(mounted_, path);
}

void CoverMounts::notice_change(const std::string& path) {
  erase_within(copied_, path);
  for (std::string above = path; above != "/" && !copied_.empty(); above = parent_path(above))
    copied_.erase(above);
}

/// Under review the agent writes to a copy, and it is `apply` that protects a file.
bool CoverMounts::is_mounted_here(const Cover& cover) const {
  return cover.kind == CoverKind::kHide || !context_.config.is_under_review(cover.path);
}

void CoverMounts::mount(const Cover& cover) {
  mounted_[cover.path] = cover;
  if (cover.path.size() >= PATH_MAX || !ask_root(start_, kCoverRequest, pack(cover)))
    context_.state.warnings.add(WarningKind::kNotCovered, cover.path);
}

void CoverMounts::mount_missing() {
  for (const Cover& cover : context_.state.covers) {
    const auto found = mounted_.find(cover.path);
    if (!is_mounted_here(cover) || (found != mounted_.end() && found->second == cover)) continue;
    const bool is_tracked =
        cover.kind == CoverKind::kPrivateCopy && is_in_owners_commits(context_.state, cover.path);
    if (!is_tracked) {
      mount(cover);
    } else if (found == mounted_.end()) {
      mount({cover.path, CoverKind::kFollowsGit});
    }
  }
}

void CoverMounts::update(bool knows_commits) {
  mount_missing();
  awaits_commits_ = false;
  for (const Cover& cover : context_.state.covers) {
    if (cover.kind != CoverKind::kPrivateCopy || !is_mounted_here(cover) ||
        copied_.contains(cover.path))
      continue;
    // A settings file that git tracks follows git instead.
    const bool is_setting =
        context_.settings.kind_of(cover.path.c_str() + 1) != settings::SettingKind::kNone;
    if (is_setting && !knows_commits) {
      awaits_commits_ = true;
      continue;
    }
    copied_.insert(cover.path);
    // Root has mounted the owner's file read-only if there was no copy yet.
    if (!is_in_owners_commits(context_.state, cover.path) && copies_.refresh(cover)) mount(cover);
  }
}

const Cover* CoverMounts::private_copy_at(std::string path) const {
  for (; path != "/"; path = parent_path(path)) {
    const Cover* cover = context_.earlier_covers.find(path);
    if (cover != nullptr && cover->kind != CoverKind::kPin)
      return cover->kind == CoverKind::kPrivateCopy ? cover : nullptr;
  }
  return nullptr;
}

}  // namespace agentuser::owner::keeper
