// Tells hard links that stay within a walk from those that lead out of it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "sharing/inode.h"

namespace agentuser {

class LinkCensus {
 public:
  /// Counts one name of a file that has several. True when it was the last one.
  bool count(const Inode& file, const std::string& path) {
    auto& names = names_[file.id()];
    names.push_back(path);
    if (names.size() < file.links()) return false;
    names_.erase(file.id());
    return true;
  }

  /// Ends the census, with the names of files that have another name somewhere else.
  std::vector<std::string> take_incomplete() {
    std::vector<std::string> paths;
    for (const auto& entry : std::exchange(names_, {})) {
      paths.insert(paths.end(), entry.second.begin(), entry.second.end());
    }
    return paths;
  }

 private:
  std::map<FileId, std::vector<std::string>> names_;
};

}  // namespace agentuser
