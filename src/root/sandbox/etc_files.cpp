#include "root/sandbox/etc_files.h"

#include <fmt/core.h>

#include "lib/base/system_paths.h"
#include "lib/protocol/runtime_files.h"

namespace agentuser::root::sandbox {
namespace {

// clang-format off
/// The rest of their directories is private or about the host.
constexpr std::array kSharedEtcPaths{
    "ssl/certs", "ssl/openssl.cnf", "ssl/cert.pem", "pki/tls/certs", "pki/ca-trust",
    "ssh/ssh_known_hosts", "default/locale"};
// clang-format on

/// NSS names can hold what would end a field.
std::string account_field(std::string text) {
  std::ranges::replace_if(
      text, [](char letter) { return letter == ':' || letter == '\n'; }, '_');
  return text;
}

std::string passwd_file(const PlanInput& input) {
  std::string text =
      "root:x:0:0:root:/root:/usr/sbin/nologin\n"
      "nobody:x:65534:65534:nobody:/nonexistent:/usr/sbin/nologin\n";
  if (input.owner.uid != 0) {
    text += fmt::format("{}:x:{}:{}::/nonexistent:/usr/sbin/nologin\n",
                        account_field(input.owner.name), input.owner.uid, input.owner.gid);
  }
  return text + fmt::format("{}:x:{}:{}::{}:/bin/bash\n", input.name.user(), input.agent.uid,
                            input.agent.gid, input.name.home());
}

std::string group_file(const PlanInput& input) {
  std::string text = fmt::format("root:x:0:\ntty:x:{}:\nnogroup:x:65534:\n{}:x:{}:\n",
                                 input.host.tty_group, kAgentGroup, input.agent.gid);
  if (input.owner.gid != 0 && !input.host.owner_group.empty()) {
    text += fmt::format("{}:x:{}:\n", account_field(input.host.owner_group), input.owner.gid);
  }
  return text;
}

std::string hosts_file(const PlanInput& input) {
  return fmt::format("127.0.0.1 localhost\n::1 localhost ip6-localhost\n127.0.1.1 {}\n{}",
                     input.name.user(), input.host_network ? input.host.hosts : "");
}

/// Stable for an agent, and unlike the host's, which identifies the workstation.
std::string machine_id_file(const PlanInput& input) {
  return fmt::format("{:016x}{:016x}\n", std::hash<std::string>{}(input.name.str()),
                     input.agent.uid);
}

}  // namespace

std::vector<Mount> plan_etc(const PlanInput& input) {
  std::vector<Mount> mounts;
  const auto share = [&](const std::string& name) {
    mounts.push_back({.kind = MountKind::kSystem,
                      .target = "/etc/" + name,
                      .source = "/etc/" + name,
                      .optional = true});
  };
  const auto write = [&](const std::string& name, const std::string& contents) {
    mounts.push_back(
        {.kind = MountKind::kFile, .target = "/etc/" + name, .source = contents, .mode = 0644});
  };
  const auto link = [&](const std::string& name, const std::string& target) {
    mounts.push_back({.kind = MountKind::kSymlink, .target = "/etc/" + name, .source = target});
  };

  for (const auto& name : input.host.etc) {
    if (is_basic_etc_entry(name)) share(name);
  }
  for (const char* path : kSharedEtcPaths) share(path);

  write("passwd", passwd_file(input));
  write("group", group_file(input));
  write("hosts", hosts_file(input));
  write("hostname", input.name.user() + "\n");
  write("host.conf", "multi on\n");
  write("machine-id", machine_id_file(input));
  write("nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n");
  // Unlike LD_PRELOAD, this outlasts the build tools that empty the environment.
  write("ld.so.preload", input.host.preloaded + "\n" + kFilesLibrary + "\n");
  // The owner chooses this text, and only the agent's git reads it.
  write("gitconfig", input.view.gitconfig);
  link("resolv.conf", std::string(kViewDirectory) + "/resolv.conf");
  link("profile", kLoginProfile);
  link("mtab", "../proc/self/mounts");
  return mounts;
}

}  // namespace agentuser::root::sandbox
