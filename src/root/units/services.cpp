#include "root/units/services.h"

#include <linux/capability.h>
#include <sched.h>

#include "lib/base/files.h"
#include "lib/protocol/bridge_socket.h"
#include "lib/protocol/runtime_files.h"
#include "lib/protocol/usage.h"

namespace agentuser::root::units {
namespace {

using std::string;
using Words = std::vector<string>;

std::uint64_t capability_set(std::initializer_list<unsigned> capabilities) {
  std::uint64_t set = 0;
  for (const unsigned capability : capabilities) set |= std::uint64_t{1} << capability;
  return set;
}

}  // namespace

Unit sandbox_unit(const AgentUnits& units, uid_t agent) {
  const std::uint64_t capabilities = capability_set(
      {// These make the namespaces, the mounts, the id mapping, the device nodes and the network.
       CAP_SYS_ADMIN, CAP_SYS_PTRACE, CAP_MKNOD, CAP_NET_ADMIN,
       // These open files as the owner, and become the agent.
       CAP_SETUID, CAP_SETGID, CAP_SETPCAP, CAP_DAC_READ_SEARCH,
       // The overlay of `review` copies files up with the rights of whoever mounted it.
       CAP_CHOWN, CAP_DAC_OVERRIDE, CAP_FOWNER, CAP_FSETID, CAP_SETFCAP});
  return units.service_unit("sandbox",
                            {{"Type", string("forking")},
                             {"ExecStart", ExecCommand{{kInitProgram, std::to_string(agent)}}},
                             {"PIDFile", RuntimeFiles(agent).pid},
                             {"TimeoutStartUSec", std::uint64_t{60'000'000}},
                             // The agent's files can make agentuser-home run out of memory.
                             {"OOMPolicy", string("continue")},
                             {"CapabilityBoundingSet", capabilities},
                             {"NoNewPrivileges", true}});
}

Unit keeper_unit(const AgentUnits& units, uid_t agent) {
  const std::uint64_t capabilities = capability_set(
      {// These enter the sandbox, mount covers, use fanotify, and confine the two helpers.
       CAP_SYS_ADMIN, CAP_SYS_CHROOT, CAP_SYS_PTRACE,
       // These find the trees and the covered files, and become the owner or the agent.
       CAP_DAC_READ_SEARCH, CAP_SETUID, CAP_SETGID, CAP_SETPCAP});
  return units.service_unit(
      "keeper",
      {{"Type", string("notify")},
       {"NotifyAccess", string("all")},
       {"ExecStart", ExecCommand{{kKeeperProgram, "serve", RuntimeFiles(agent).keeper}}},
       {"Restart", string("on-failure")},
       // An agent at its task limit can make any number of restarts fail.
       {"StartLimitIntervalUSec", std::uint64_t{0}},
       {"RestartUSec", std::uint64_t{250'000}},
       // It ignores SIGTERM and ends with the sandbox, so that it sees the agent's last write.
       {"TimeoutStopUSec", std::uint64_t{2'000'000}},
       {"CapabilityBoundingSet", capabilities},
       {"NoNewPrivileges", true},
       {"RestrictAddressFamilies", NameFilter{true, {"AF_UNIX"}}}});
}

Unit gateway_unit(const AgentUnits& units, uid_t agent, const std::vector<string>& denied_ranges) {
  // Each gateway, and nobody else, sees its own gateway directory here.
  constexpr char kConfigMount[] = "/run/agentuser-gateway/config";
  const string runtime_name = gateway_runtime_name(agent);
  BindPaths counts;
  if (path_exists(RuntimeFiles(agent).counts))
    counts.pairs.emplace_back(RuntimeFiles(agent).counts, kGatewayCountsMount);
  return units.service_unit(
      "gateway",
      {{"Type", string("notify")},
       {"ExecStart", ExecCommand{{kGatewayProgram, kConfigMount, "/run/" + runtime_name}}},
       {"Restart", string("always")},
       {"RestartUSec", std::uint64_t{500'000}},
       {"StartLimitIntervalUSec", std::uint64_t{0}},
       // It waits for the sandbox.
       {"TimeoutStartUSec", std::uint64_t{70'000'000}},
       {"RuntimeDirectory", Words{runtime_name}},
       {"RuntimeDirectoryMode", std::uint32_t{0700}},
       // The address book is kept there through a restart.
       {"FileDescriptorStoreMax", std::uint32_t{1}},
       {"BindReadOnlyPaths", BindPaths{{{RuntimeFiles(agent).gateway, kConfigMount}}}},
       {"BindPaths", counts},
       // Each connection takes two sockets and up to two pipes.
       {"LimitNOFILE", std::uint64_t{32768}},
       {"LimitNOFILESoft", std::uint64_t{32768}},
       // A core file would hold the keys.
       {"LimitCORE", std::uint64_t{0}},
       {"LimitCORESoft", std::uint64_t{0}},
       {"DynamicUser", true},
       {"CapabilityBoundingSet", std::uint64_t{0}},
       {"NoNewPrivileges", true},
       {"ProtectHome", string("yes")},
       {"ProtectSystem", string("strict")},
       {"ProtectProc", string("invisible")},
       {"PrivateDevices", true},
       {"MemoryDenyWriteExecute", true},
       {"SystemCallArchitectures", Words{"native"}},
       {"SystemCallFilter", NameFilter{true, {"@system-service"}}},
       {"RestrictNamespaces", std::uint64_t{0}},
       {"RestrictAddressFamilies",
        NameFilter{true, {"AF_UNIX", "AF_INET", "AF_INET6", "AF_NETLINK"}}},
       {"IPAddressDeny", AddressRanges{denied_ranges}}});
}

// The home stays writable and /tmp shared, because credential helpers and ssh-agent need them.
Unit bridge_socket_unit(const AgentUnits& units, uid_t agent, const string& store) {
  // These hide the trees and become the owner. The bridge itself has none.
  const std::uint64_t capabilities =
      capability_set({CAP_SYS_ADMIN, CAP_DAC_READ_SEARCH, CAP_SETUID, CAP_SETGID, CAP_SETPCAP});
  const RuntimeFiles files(agent);
  const Unit service = units.service_unit(
      "bridge",
      {{"ExecStart", ExecCommand{{kBridgeStartProgram, std::to_string(agent)}}},
       {"StartLimitIntervalUSec", std::uint64_t{0}},
       // The agent's packs decide how much memory git takes.
       {"OOMScoreAdjust", std::int32_t{0}},
       {"OOMPolicy", string("continue")},
       {"BindReadOnlyPaths", BindPaths{{{files.bridge, kBridgeConfigMount}}}},
       {"BindPaths", BindPaths{{{store, kBridgeStoreMount}}}},
       {"UMask", std::uint32_t{0077}},
       {"LimitCORE", std::uint64_t{0}},
       {"LimitCORESoft", std::uint64_t{0}},
       {"CapabilityBoundingSet", capabilities},
       {"NoNewPrivileges", true},
       {"ProtectSystem", string("full")},
       {"ProtectProc", string("invisible")},
       {"ProtectControlGroups", true},
       {"ProtectKernelTunables", true},
       {"PrivateDevices", true},
       {"RestrictSUIDSGID", true},
       {"LockPersonality", true},
       {"SystemCallArchitectures", Words{"native"}},
       {"SystemCallFilter", NameFilter{true, {"@system-service", "@mount"}}},
       {"RestrictNamespaces", std::uint64_t{CLONE_NEWNS}},
       {"RestrictAddressFamilies",
        NameFilter{true, {"AF_UNIX", "AF_INET", "AF_INET6", "AF_NETLINK"}}},
       // In `host` mode the slice has a filter. The bridge applies the rules for remotes itself.
       {"IPAddressAllow", AddressRanges{{"0.0.0.0/0", "::/0"}}}});
  // Anyone may connect, but only root, the sandbox and the gateway have a way to these directories.
  const StringPairs sockets{{{"SequentialPacket", join_path(files.gateway, kBridgeSocketName)},
                             {"SequentialPacket", join_path(files.view, kBridgeSocketName)}}};
  return units.socket_unit("bridge", sockets, service);
}

}  // namespace agentuser::root::units
