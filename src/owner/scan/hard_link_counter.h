// Tells hard links that stay within a walk from those that lead out of it.
#pragma once

#include "lib/tree/inode.h"
#include "lib/tree/walk.h"

namespace agentuser::owner::scan {

class HardLinkCounter {
 public:
  /// A file that is renamed during the walk can be met twice. The rename changes its ctime, but not
  /// within one tick of the last change, so `kStrict` also distrusts a ctime that recent.
  enum class Care { kUsual, kStrict };

  explicit HardLinkCounter(Care care = Care::kUsual) : care_(care) {}

  /// Counts one name of a file that has several. Returns true once all of its names have been seen.
  bool count(const tree::Inode& file, const tree::WalkEntry& entry) {
    const auto [place, is_first] = files_.try_emplace(file.id());
    SeenNames& seen = place->second;
    if (is_first) seen = {.changed = file.changed(), .is_steady = !is_recent(file.changed())};
    if (seen.changed != file.changed()) seen.is_steady = false;
    // A name is keyed by its directory's inode and not by its path, since a directory can be
    // renamed too.
    seen.paths[{stat_of(entry.directory).st_ino, entry.name}] = entry.path;
    if (seen.paths.size() < file.links() || (care_ == Care::kStrict && !seen.is_steady))
      return false;
    files_.erase(place);
    return true;
  }

  /// Returns the names of the files that may have another name somewhere else, and starts a new
  /// count.
  std::vector<std::string> take_incomplete() {
    std::vector<std::string> paths;
    for (const auto& file : std::exchange(files_, {})) {
      for (const auto& name : file.second.paths) paths.push_back(name.second);
    }
    return paths;
  }

 private:
  struct SeenNames {
    std::uint64_t changed = 0;
    bool is_steady = false;
    std::map<std::pair<ino_t, std::string>, std::string> paths;
  };

  static bool is_recent(std::uint64_t changed) {
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    const std::chrono::nanoseconds then(static_cast<std::int64_t>(changed));
    return std::chrono::abs(now - then) < std::chrono::milliseconds(20);
  }

  Care care_;
  std::map<tree::FileId, SeenNames> files_;
};

}  // namespace agentuser::owner::scan
