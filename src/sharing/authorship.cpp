#include "sharing/authorship.h"

#include <algorithm>

#include "base/files.h"

namespace agentuser {

void Authorship::witness(const std::string& path, Author author) {
  if (author == Author::kUnknown) return;
  Author& known = witnessed_[path];
  known = brief_.is_under_review(path) ? Author::kOwner : std::max(known, author);
}

Author Authorship::witnessed(const std::string& path) const {
  const auto found = witnessed_.find(path);
  return found == witnessed_.end() ? Author::kUnknown : found->second;
}

Author Authorship::of(const std::string& path, const Inode& file) const {
  Author author = witnessed(path);
  if (author != Author::kUnknown) return author;
  if (brief_.is_under_review(path)) return Author::kOwner;
  if (file.uid() == brief_.agent.uid) return Author::kAgent;
  for (std::string above = path; above != "/" && !witnessed_.empty();) {
    above = parent_path(above);
    author = std::max(author, witnessed(above));
  }
  return author == Author::kUnknown && file.changed() < quiet_until_ ? Author::kOwner : author;
}

}  // namespace agentuser
