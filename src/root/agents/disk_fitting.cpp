#include "root/agents/disk_fitting.h"

#include <unistd.h>

#include <cstdio>

#include "root/accounts/disk.h"

namespace agentuser::root::agents {
namespace {

/// An owner's disk limits have to add up, so they change one at a time.
std::mutex& disks_lock_of(uid_t owner) {
  static std::mutex finding;
  static std::map<uid_t, std::mutex> locks;
  const std::scoped_lock lock(finding);
  return locks[owner];
}

}  // namespace

void fit_disk(const AgentStore& store, const Record& record, const Permit& permit) try {
  const std::string layer = state_path(record.name, accounts::kLayerEntry);
  if (permit.tools.root != RootLevel::kNone && !path_exists(layer)) make_directory(layer, 0755);
  const accounts::Disk disk(record.name, record.uid);
  const auto wanted = permit.limits.disk_bytes.value;
  if (wanted == disk.limit()) return disk.limit_to(wanted);
  const std::scoped_lock lock(disks_lock_of(record.owner_uid));
  // Lowering a limit is how an owner gets back under a ceiling that has come down.
  if (!disk.limit() || wanted > disk.limit()) require_disk_under_ceiling(store, record, permit);
  const Fd changes = workspace_of(record, record.grant)->lock_changes();
  disk.limit_to(wanted);
} catch (const Error&) {
  // A new layer that is not under the limit must not be used.
  ::rmdir(state_path(record.name, accounts::kLayerEntry).c_str());
  throw;
}

// An owner can remove files only from inside, and cannot lift the policy's limit. So under a
// ceiling the agent starts with the nearest limit that can be set, and `status` says so.
void fit_disk_for_start(const AgentStore& store, const Record& record, const Permit& permit) {
  const auto present = accounts::Disk(record.name, record.uid).limit();
  try {
    fit_disk(store, record, permit);
  } catch (const accounts::DoesNotFit& error) {
    if (!permit.owner_limits.disk_bytes.value) throw;
    Permit tight{.limits = {.disk_bytes = {error.least}}};
    tight.tools.root = permit.tools.root;
    if (!present || error.least < *present / 10 * 9)
      run_and_log([&] { fit_disk(store, record, tight); });
  } catch (const Error& error) {
    if (!permit.owner_limits.disk_bytes.value || (!present && error.kind() == ErrorKind::kDenied))
      throw;
    std::fprintf(stderr, "%s\n", describe(error).c_str());
  }
  if (permit.tools.root != RootLevel::kNone &&
      !path_exists(state_path(record.name, accounts::kLayerEntry))) {
    throw Error("root inside needs the files of " + record.name.str() +
                    " in an image of its disk limit, and there is no room for them",
                "agentuser modify " + record.name.str() + " --root none, and remove some");
  }
}

}  // namespace agentuser::root::agents
