#include "owner/scan/cover_set.h"

#include <fmt/core.h>

#include "lib/base/path_sets.h"
#include "lib/tree/ledger.h"

namespace agentuser::owner::scan {
namespace {

int strength_of(CoverKind kind) {
  using enum CoverKind;
  constexpr std::array kWeakestFirst{kPin,        kPrivateCopy, kFollowsGit,
                                     kSubstitute, kReadOnly,    kHide};
  return static_cast<int>(std::ranges::find(kWeakestFirst, kind) - kWeakestFirst.begin());
}

bool adds_to(CoverKind inner, CoverKind outer) {
  // A private copy has nothing of the owner's in it, and may lie among files that follow git.
  if (outer == CoverKind::kPrivateCopy) return inner == CoverKind::kHide;
  if (outer == CoverKind::kFollowsGit && inner == CoverKind::kPrivateCopy) return true;
  return strength_of(inner) > strength_of(outer);
}

}  // namespace

Cover private_copy_of(const std::string& path, const tree::Trees& trees) {
  const tree::OpenTree& tree = *trees.containing(path);
  const std::string key =
      tree.role == TreeRole::kProject ? "." + path.substr(tree.path.size()) : path;
  const std::string reversed(key.rbegin(), key.rend());
  return {path, CoverKind::kPrivateCopy,
          fmt::format("{:08x}{:08x}", tree::ledger_checksum(key), tree::ledger_checksum(reversed))};
}

void CoverSet::add(Cover cover) {
  const auto [entry, added] = covers_.try_emplace(cover.path, cover);
  if (!added && strength_of(cover.kind) >= strength_of(entry->second.kind)) {
    entry->second = std::move(cover);
  }
}

bool CoverSet::forget(const std::string& path) { return erase_within(covers_, path); }

const Cover* CoverSet::find(const std::string& path) const {
  const auto found = covers_.find(path);
  return found == covers_.end() ? nullptr : &found->second;
}

const Cover* CoverSet::above(std::string path) const {
  const Cover* strongest = nullptr;
  while (path != "/") {
    path = parent_path(path);
    const Cover* cover = find(path);
    const CoverKind so_far = strongest == nullptr ? CoverKind::kPin : strongest->kind;
    if (cover != nullptr && strength_of(cover->kind) > strength_of(so_far)) strongest = cover;
  }
  return strongest;
}

bool CoverSet::is_covered(const std::string& path) const {
  return strongest(path) != CoverKind::kPin;
}

CoverKind CoverSet::strongest(const std::string& path) const {
  const auto kind_of = [](const Cover* cover) {
    return cover == nullptr ? CoverKind::kPin : cover->kind;
  };
  return std::ranges::max(kind_of(find(path)), kind_of(above(path)), {}, strength_of);
}

std::vector<Cover> CoverSet::arranged(const tree::Trees& trees) const {
  std::map<std::string, Cover> needed;
  for (const auto& [path, cover] : covers_) {
    const tree::OpenTree* tree = trees.containing(path);
    const Cover* outer = above(path);
    // The top of a tree is a mount point already.
    if (tree == nullptr || (path == tree->path && cover.kind == CoverKind::kPin)) continue;
    if (outer != nullptr && !adds_to(cover.kind, outer->kind)) continue;
    needed.insert_or_assign(path, cover);
    if (outer != nullptr) continue;
    for (auto up = parent_path(path); up.size() > tree->path.size(); up = parent_path(up)) {
      if (!needed.try_emplace(up, Cover{up, CoverKind::kPin}).second) break;
    }
  }
  std::vector<Cover> covers;
  covers.reserve(needed.size());
  for (auto& entry : needed) covers.push_back(std::move(entry.second));
  return covers;
}

}  // namespace agentuser::owner::scan
