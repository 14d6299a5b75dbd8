#include "owner/scan/authorship.h"

namespace agentuser::owner::scan {

void Authorship::record_write(const std::string& path, Author author) {
  if (author == Author::kUnknown) return;
  Author& known = writers_[path];
  known = config_.is_under_review(path) ? Author::kOwner : std::max(known, author);
}

Author Authorship::writer_of(const std::string& path) const {
  const auto found = writers_.find(path);
  return found == writers_.end() ? Author::kUnknown : found->second;
}

Author Authorship::author_of(const std::string& path, const tree::Inode& file) const {
  Author author = writer_of(path);
  if (author != Author::kUnknown) return author;
  if (config_.is_under_review(path)) return Author::kOwner;
  if (file.uid() == config_.agent.uid) return Author::kAgent;
  for (std::string above = path; above != "/" && !writers_.empty();) {
    above = parent_path(above);
    author = std::max(author, writer_of(above));
  }
  return author == Author::kUnknown && file.changed() < quiet_until_ ? Author::kOwner : author;
}

}  // namespace agentuser::owner::scan
