#include "owner/scan/cover_set.h"

#include "lib/base/path_sets.h"

namespace agentuser::owner::scan {
namespace {

int strength_of(CoverKind kind) {
  if (kind == CoverKind::kHide) return 3;
  if (kind == CoverKind::kSubstitute) return 2;
  return kind == CoverKind::kReadOnly ? 1 : 0;
}

}  // namespace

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
    if (cover != nullptr && cover->kind == CoverKind::kHide) return cover;
    if (cover != nullptr && cover->kind != CoverKind::kPin) strongest = cover;
  }
  return strongest;
}

bool CoverSet::is_covered(const std::string& path) const {
  const Cover* own = find(path);
  return (own != nullptr && own->kind != CoverKind::kPin) || above(path) != nullptr;
}

std::vector<Cover> CoverSet::arranged(const tree::Trees& trees) const {
  std::map<std::string, Cover> needed;
  for (const auto& [path, cover] : covers_) {
    const tree::OpenTree* tree = trees.containing(path);
    const Cover* outer = above(path);
    // The top of a tree is a mount point already.
    if (tree == nullptr || (path == tree->path && cover.kind == CoverKind::kPin)) continue;
    if (outer != nullptr && (outer->kind == CoverKind::kHide || cover.kind != CoverKind::kHide)) {
      continue;
    }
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
