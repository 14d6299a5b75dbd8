#include "lib/tree/open_tree.h"

namespace agentuser::tree {

std::optional<Inode> open_exactly(const std::string& path) {
  try {
    Fd file = open_beneath(open_file("/", O_PATH).get(), path.substr(1), O_PATH);
    if (file) return Inode(std::move(file));
  } catch (const SystemError& error) {
    // A filesystem whose server has gone: the caller names the path.
    errno = error.number();
  }
  return std::nullopt;
}

std::optional<std::string> mount_point_of(std::string path) {
  // Root asks about recorded paths, and the walk up from a relative one would never end.
  const auto directory = is_normal_path(path) ? open_exactly(path) : std::nullopt;
  if (!directory) return std::nullopt;
  for (; path != "/"; path = parent_path(path)) {
    const auto above = open_exactly(parent_path(path));
    if (!above) return std::nullopt;
    if (above->mount() != directory->mount()) break;
  }
  return path;
}

bool is_mounted(const SharedTree& tree) {
  return !tree.mount_point || mount_point_of(*tree.mount_point) == tree.mount_point;
}

std::string handle_of(int fd) {
  HandleBuffer handle;
  handle.get()->handle_bytes = MAX_HANDLE_SZ;
  int mount = 0;
  if (::name_to_handle_at(fd, "", handle.get(), &mount, AT_EMPTY_PATH) < 0) return {};
  return {handle.bytes.data() + HandleBuffer::kTypeOffset,
          sizeof(int) + handle.get()->handle_bytes};
}

Parties parties_of(const KeeperConfig& config) {
  Parties parties{config.owner.uid, config.agent.uid, {config.agents.begin(), config.agents.end()}};
  parties.peers.erase(config.agent.uid);
  return parties;
}

}  // namespace agentuser::tree
