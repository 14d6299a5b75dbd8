// The parts of sandboxes.h that freeze and thaw an agent.
#include "lib/base/cgroup.h"
#include "lib/protocol/runtime_files.h"
#include "root/agents/sandboxes.h"

namespace agentuser::root::agents {
namespace {

/// The contents of the `frozen` file when the daemon froze the sandbox for its own work, and the
/// owner did not.
constexpr char kPauseMark[] = "pause";

// Only the logins are frozen. The gateway and the keeper go on, so a changed rule acts at once.
void freeze_logins(const Record& record) {
  const Cgroup slice(record.units().cgroup());
  const auto scopes = login_scopes(record);
  for (const auto& scope : scopes) slice.child(scope).set_frozen(true);
  for (const auto& scope : scopes) slice.child(scope).await_frozen();
}

}  // namespace

std::optional<Error> why_frozen(const Record& record) {
  const std::string reason = read_file_if_present(RuntimeFiles(record.uid).frozen).value_or("");
  if (reason.empty() || reason == kPauseMark) return std::nullopt;
  const std::string& name = record.name.str();
  return Error(name + " is frozen, because " + reason, "free some space and agentuser thaw " +
                                                           name + ", or agentuser stop " + name +
                                                           " and remove what it wrote");
}

void Sandboxes::while_frozen(const Record& record, const std::function<void()>& work) {
  const SandboxState state = state_of(record);
  // An earlier freeze may have been cut short.
  if (state == SandboxState::kFrozen) freeze_logins(record);
  if (state != SandboxState::kRunning) return work();
  try {
    replace_file(RuntimeFiles(record.uid).frozen, kPauseMark, 0600);
    freeze_logins(record);
    work();
  } catch (const std::exception&) {
    set_frozen(record, false);
    throw;
  }
  set_frozen(record, false);
}

void Sandboxes::end_abandoned_pause(const Record& record) {
  if (record.phase == Phase::kReady &&
      read_file_if_present(RuntimeFiles(record.uid).frozen) == kPauseMark) {
    set_frozen(record, false);
  }
}

void Sandboxes::set_frozen(const Record& record, bool frozen) {
  if (state_of(record) == SandboxState::kStopped) return;
  const std::string mark = RuntimeFiles(record.uid).frozen;
  if (frozen) {
    replace_file(mark, "", 0600);
    freeze_logins(record);
  } else {
    const Cgroup slice(record.units().cgroup());
    for (const auto& scope : login_scopes(record)) slice.child(scope).set_frozen(false);
    remove_file(mark);
  }
  on_change_(record.name);
}

void Sandboxes::freeze_because(const Record& record, const std::string& reason) {
  if (!reason.empty()) replace_file(RuntimeFiles(record.uid).frozen, reason, 0600);
  const Cgroup slice(record.units().cgroup());
  for (const auto& scope : login_scopes(record)) slice.child(scope).set_frozen(true);
  on_change_(record.name);
}

}  // namespace agentuser::root::agents
