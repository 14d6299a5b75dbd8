#include "root/agents/layers.h"

#include <fcntl.h>
#include <unistd.h>

#include "root/accounts/account.h"
#include "root/accounts/disk.h"
#include "root/accounts/private_ids.h"

namespace agentuser::root::agents {

void assign_private_ids(Record& record, const ProposedSettings& settings, const AgentStore& store) {
  if (record.private_ids || settings.permit.tools.root == RootLevel::kNone) return;
  if (!store.damaged().empty()) {
    throw Error("the record of " + store.damaged().begin()->first +
                    " is damaged, so it is not known which private ids are free",
                "agentuser doctor");
  }
  std::set<id_t> taken;
  for (const AgentPtr& other : store.all()) {
    if (const auto ids = other->record()->private_ids) taken.insert(*ids);
  }
  record.private_ids =
      accounts::free_private_ids(settings.root_ids.first, settings.root_ids.second, taken);
}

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
