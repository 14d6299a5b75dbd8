#include "root/agents/layers.h"

#include <fcntl.h>
#include <unistd.h>

#include "root/accounts/account.h"
#include "root/accounts/disk.h"

namespace agentuser::root::agents {

// The fork has had no process yet, so root made everything in its layer.
void inherit_packages(const Record& fork, const Opaque& packages) {
  const std::string notes =
      join_path(state_path(fork.name, accounts::kLayerEntry), kLayerNotesName);
  const std::string list = join_path(notes, std::string(kPendingListPrefix) + "fork");
  const Identity agent = accounts::agent_identity(fork.name, fork.uid);
  make_directory(notes, 0755);
  replace_file(list, packages.bytes, 0644);
  for (const std::string& path : {list, notes})
    check(::chown(path.c_str(), agent.uid, agent.gid), "give the agent", path);
}

void refresh_layer_seed() {
  static std::mutex refreshing;
  static std::size_t stamp = 0;
  const std::scoped_lock lock(refreshing);
  const LayerSeed seed = ask_planner(SeedRequest{path_exists(kLayerSeedFile) ? stamp : 0});
  if (seed.files) replace_file(kLayerSeedFile, seed.files->bytes, 0600);
  stamp = seed.stamp;
}

// The agent writes these, so they are opened with its rights, through no symlink and without
// waiting. The bytes go to the planner.
Opaque read_layer_note(const Record& record, const char* name) try {
  const std::string layer = state_path(record.name, accounts::kLayerEntry);
  accounts::mount_image_of(layer);
  const Fd directory = open_file(layer, O_PATH);
  const FileCredentials agent(accounts::agent_identity(record.name, record.uid));
  const Fd file =
      open_beneath(directory.get(), join_path(kLayerNotesName, name), O_RDONLY | O_NONBLOCK);
  if (!file || !S_ISREG(stat_of(file.get()).st_mode)) return {};
  return {read_all(file.get(), kSmallFileLimit, name)};
} catch (const Error&) {
  return {};
}

}  // namespace agentuser::root::agents
