// Finds the uids of destroyed agents in a directory, and has the daemon clear each of them out.
#include <filesystem>

#include "cli/commands.h"
#include "cli/daemon_link.h"
#include "cli/views/format.h"
#include "lib/base/locations.h"
#include "lib/settings/policy.h"
#include "lib/tree/open_tree.h"
#include "lib/tree/walk.h"

namespace agentuser::cli {
namespace {

/// In the order of the walk, so that a directory is reclaimed before what another uid has in it.
std::vector<uid_t> dead_agents_in(const tree::Inode& top, const std::string& directory) {
  const auto agents_group = find_group(kAgentGroup);
  const std::array policies{settings::Policy(), settings::parse_policy(read_policy_files())};
  std::set<uid_t> seen;
  std::vector<uid_t> dead;
  const auto note = [&](uid_t uid) {
    if (seen.insert(uid).second && !find_user(uid)) dead.push_back(uid);
  };
  // An entry for a uid outside the agents' ranges may be that of a person who has left.
  const auto note_entries = [&](const tree::Acl& acl) {
    for (const auto& entry : acl.users) {
      for (const settings::Policy& policy : policies) {
        if (entry.first >= policy.first_uid && entry.first <= policy.last_uid) note(entry.first);
      }
    }
  };
  tree::raise_descriptor_limit();
  tree::walk(top.fd(), ".", directory, [&](const tree::WalkEntry& entry) {
    const auto file = tree::Inode::open(entry.directory, entry.name, entry.type);
    if (!file || file->mount() != top.mount()) return Fd();
    if (file->gid() == agents_group) note(file->uid());
    const tree::Permissions permissions = file->permissions();
    note_entries(permissions.access);
    if (permissions.defaults) note_entries(*permissions.defaults);
    return file->is_directory() ? file->reopen() : Fd();
  });
  return dead;
}

}  // namespace

int reclaim_command(const Invocation& invocation) {
  std::error_code ignored;
  const std::string directory = std::filesystem::canonical(invocation.operand.value(), ignored);
  const auto top = directory.empty() ? std::nullopt : tree::open_exactly(directory);
  if (!top || !top->is_directory()) {
    throw Error("'" + *invocation.operand + "' is not a directory that you can reach",
                "check the path", ErrorKind::kNotFound);
  }
  const std::vector<uid_t> dead = dead_agents_in(*top, directory);
  if (dead.empty()) {
    views::print_result("No destroyed agent has left anything in " + printable(directory) + ".\n");
    return 0;
  }
  DaemonLink daemon;
  int status = 0;
  for (const uid_t uid : dead) {
    const std::string named = "uid " + std::to_string(uid);
    try {
      daemon.call_with_progress("Reclaim", "", {{"directory", directory}, {"uid", uid}});
      views::print_result("Reclaimed the files of " + named + ", and removed its entries.\n");
    } catch (const Error& error) {
      views::print_remark("agentuser: " + named + ": " + describe(error) + "\n");
      status = 1;
    }
  }
  views::print_remark(views::format_remarks(
      "check", {"git trusts a repository that is yours; read the hooks and the configuration of "
                "any that an agent made"}));
  return status;
}

}  // namespace agentuser::cli
