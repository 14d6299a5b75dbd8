#include "lib/protocol/config_files.h"

#include <fcntl.h>

#include "lib/base/files.h"
#include "lib/base/trusted_path.h"

namespace agentuser::inline protocol {
namespace {

ConfigFile read_trusted_file(const std::string& path, std::string_view what, uid_t administrator) {
  require_trusted(path, what, administrator);
  // With O_NONBLOCK, a FIFO is refused instead of waited for.
  const Fd file = open_file(path, O_RDONLY | O_NONBLOCK);
  if (!S_ISREG(stat_of(file.get()).st_mode))
    throw Error(path + " is not a regular file", {}, ErrorKind::kInvalid);
  return {path, {read_all(file.get(), kMaxConfigFileBytes, path)}};
}

}  // namespace

ConfigFiles read_policy_files(const std::string& directory, uid_t administrator) {
  constexpr std::size_t kMaxPolicyFiles = 256;
  // Unlike path_exists(), this tells a missing file from one that cannot be looked at.
  const auto is_present = [](const std::string& path) {
    struct stat status {};
    return ::lstat(path.c_str(), &status) == 0 || errno != ENOENT;
  };
  if (!is_present(directory)) return {};
  // Whoever can write a directory can remove the policy in it.
  require_trusted(directory, "the policy", administrator);
  std::vector<std::string> paths;
  if (const auto main = join_path(directory, "policy.toml"); is_present(main))
    paths.push_back(main);
  if (const auto drop_ins = join_path(directory, "policy.d"); is_present(drop_ins)) {
    require_trusted(drop_ins, "the policy", administrator);
    for (const auto& name : list_directory(drop_ins)) {
      if (to_lower(name).ends_with(".toml") && !name.starts_with('.'))
        paths.push_back(join_path(drop_ins, name));
    }
  }
  if (paths.size() > kMaxPolicyFiles) {
    throw Error(directory + " has more than the limit of 256 policy files", {},
                ErrorKind::kInvalid);
  }
  ConfigFiles files;
  for (const auto& path : paths)
    files.push_back(read_trusted_file(path, "the policy", administrator));
  return files;
}

ConfigFiles read_local_presets(const std::string& directory) {
  ConfigFiles files;
  for (const auto& name : list_directory(directory)) {
    if (name.starts_with('.') || !name.ends_with(".toml")) continue;
    files.push_back(read_trusted_file(join_path(directory, name), "the preset", 0));
  }
  return files;
}

}  // namespace agentuser::inline protocol
