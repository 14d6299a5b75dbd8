#include "root/daemon/dry_run.h"

#include "root/agents/sandbox_inputs.h"
#include "root/units/services.h"

namespace agentuser::root::daemon {
namespace {

std::string kind_of(const Mount& mount) {
  constexpr std::array kNames{"directory", "file",    "symlink", "device",  "filesystem", "system",
                              "owner",     "overlay", "store",   "sign-in", "layer"};
  if (mount.kind != MountKind::kSystem && mount.kind != MountKind::kOwner)
    return kNames.at(static_cast<std::size_t>(mount.kind));
  if (!mount.writable) return "read-only";
  return mount.mapping == Mapping::kAlways ? "mapped" : "writable";
}

}  // namespace

DryRunPlan dry_run_plan(const agents::Proposal& proposal) {
  const sandbox::PlanInput input =
      agents::plan_input_for(proposal.record, proposal.permit, proposal.found.tools,
                             agents::find_system_view(proposal.permit), std::nullopt);
  DryRunPlan plan;
  for (const Mount& mount : sandbox::plan_sandbox(input).mounts) {
    if (mount.kind == MountKind::kSystem && mount.optional && !path_exists(mount.source)) continue;
    plan.mounts.push_back(
        {kind_of(mount), mount.target, mount.kind == MountKind::kFile ? "" : mount.source});
  }
  const units::AgentUnits units = proposal.record.units();
  for (const units::Unit& unit : {units.owner_slice_unit(proposal.permit.owner_limits),
                                  units.slice_unit(proposal.permit.limits, input.host.devices),
                                  units::sandbox_unit(units, proposal.record.uid)}) {
    for (const auto& [name, value] : unit.properties)
      plan.units[unit.name][name] = units::to_text(value);
  }
  return plan;
}

}  // namespace agentuser::root::daemon
