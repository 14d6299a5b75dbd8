#include "lib/tree/acl.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <utility>

#include "lib/base/text.h"

namespace agentuser::tree {
namespace {

using Entries = std::map<id_t, Rights>;

bool is_party(id_t uid, const Parties& parties) {
  return uid == parties.owner || uid == parties.agent || parties.peers.contains(uid);
}

bool names_strangers(const Acl& acl, const Parties& parties) {
  return !acl.groups.empty() || std::ranges::any_of(acl.users, [&](const auto& entry) {
    return !is_party(entry.first, parties);
  });
}

bool has_peer_entry(const Acl& acl, const Parties& parties) {
  return std::ranges::any_of(acl.users, [&](const auto& entry) {
    return entry.first != parties.agent && parties.peers.contains(entry.first);
  });
}

Rights union_of_entries(const Acl& acl) {
  Rights all = acl.group;
  for (const auto& entry : acl.users) all |= entry.second;
  for (const auto& entry : acl.groups) all |= entry.second;
  return all;
}

/// Afterwards the mask can be widened without giving anybody anything.
void clip_to_mask(Acl& acl) {
  acl.group = acl.effective(acl.group);
  for (auto& entry : acl.users) entry.second = acl.effective(entry.second);
  for (auto& entry : acl.groups) entry.second = acl.effective(entry.second);
}

/// Sets the mask to what the clipped entries need, or drops it when nobody is named.
void fit_mask(Acl& acl, const Parties& parties) {
  const Rights needed = union_of_entries(acl);
  if (acl.users.empty() && acl.groups.empty()) {
    acl.mask.reset();
  } else if (needed != 0 || !acl.mask || !names_strangers(acl, parties)) {
    // Linux ignores an ACL whose mask is empty, which would let in those whom it shuts out.
    acl.mask = needed;
  }
}

/// chmod writes the group bits into the mask. A mask of ours never has a bit that no entry has, so
/// on a file that had no ACL such a bit was meant for the group.
void pass_chmod_to_group(Acl& acl, const Parties& parties) {
  if (!acl.mask || names_strangers(acl, parties)) return;
  acl.group |= *acl.mask & ~union_of_entries(acl);
}

Acl with_entries(Acl acl, const Entries& wanted, const Parties& parties) {
  const auto in_effect = [&](const auto& entry) {
    const auto found = acl.users.find(entry.first);
    return found != acl.users.end() && acl.effective(found->second) == entry.second;
  };
  if (std::ranges::all_of(wanted, in_effect)) return acl;
  if (acl.users.contains(parties.agent)) pass_chmod_to_group(acl, parties);
  clip_to_mask(acl);
  for (const auto& [uid, rights] : wanted) acl.users[uid] = rights;
  fit_mask(acl, parties);
  return acl;
}

/// `earlier` tells whether the owner's entry is ours to remove.
Acl without_agent(Acl acl, const std::optional<Acl>& earlier, bool owners_file,
                  const Parties& parties) {
  pass_chmod_to_group(acl, parties);
  clip_to_mask(acl);
  acl.users.erase(parties.agent);
  if (owners_file && !has_peer_entry(acl, parties) && acl.users.contains(parties.owner)) {
    if (earlier && earlier->users.contains(parties.owner)) {
      acl.users[parties.owner] &= earlier->users.at(parties.owner);
    } else {
      acl.users.erase(parties.owner);
    }
  }
  fit_mask(acl, parties);
  return acl;
}

/// What new files get. A default ACL overrides the umask, so the directory's own bits stand in.
Acl inheritance_of(const Permissions& directory) {
  return directory.defaults.value_or(
      Acl{.user = kAllRights,
          .group = directory.access.effective(directory.access.group),
          .other = directory.access.other & ~kMayWrite});
}

Entries wanted_entries(const Permissions& file, const Parties& parties) {
  const Acl& acl = file.access;
  if (file.uid == parties.owner) return {{parties.agent, acl.user}};
  // The agent can keep nothing from the owner, or from the guard that looks through the tree.
  if (file.uid == parties.agent) {
    return {{parties.owner, acl.user | kMayRead | (file.directory ? kMayExecute : 0)}};
  }
  // Another agent's file: never more than the owner already has there.
  const auto owner = acl.users.find(parties.owner);
  return {{parties.agent, owner == acl.users.end() ? 0 : acl.user & acl.effective(owner->second)}};
}

void keep_inherited(Entries& entries, const Entries& inherited, const Acl& inheritance) {
  std::erase_if(entries, [&](const auto& entry) { return !inherited.contains(entry.first); });
  for (auto& entry : entries) entry.second &= inheritance.effective(inherited.at(entry.first));
}

std::optional<Rights> parse_rights(char digit) {
  if (digit < '0' || digit > '7') return std::nullopt;
  return static_cast<Rights>(digit - '0');
}

/// What anybody but the file's user and the parties may do, apart from the group's `group_rights`.
Rights rights_of_others(Acl acl, const Parties& parties, Rights group_rights) {
  std::erase_if(acl.users, [&](const auto& entry) { return is_party(entry.first, parties); });
  acl.group &= ~group_rights;
  return acl.effective(union_of_entries(acl)) | acl.other;
}

}  // namespace

Acl Acl::from_mode(mode_t mode) {
  return {.user = mode >> 6U & kAllRights,
          .group = mode >> 3U & kAllRights,
          .other = mode & kAllRights};
}

std::optional<Acl> parse_acl(std::string_view text) {
  const auto parts = split(text, ',');
  const std::string& head = parts.front();
  if (head.size() != 3 && (head.size() != 5 || head[3] != '/')) return std::nullopt;
  const auto user = parse_rights(head[0]);
  const auto group = parse_rights(head[1]);
  const auto other = parse_rights(head[2]);
  if (!user || !group || !other) return std::nullopt;
  Acl acl{.user = *user, .group = *group, .other = *other};
  if (head.size() == 5) acl.mask = parse_rights(head[4]);
  for (std::size_t i = 1; i < parts.size(); ++i) {
    const std::string_view part = parts[i];
    if (part.size() < 4) return std::nullopt;
    const auto id = parse_integer<id_t>(part.substr(1, part.size() - 3));
    const auto rights = parse_rights(part.back());
    if (!id || !rights) return std::nullopt;
    (part[0] == 'u' ? acl.users : acl.groups)[*id] = *rights;
  }
  return acl;
}

bool names_user(const Permissions& file, uid_t uid) {
  return file.access.users.contains(uid) || (file.defaults && file.defaults->users.contains(uid));
}

bool names_a_peer(const Permissions& file, const Parties& parties) {
  return has_peer_entry(file.access, parties) ||
         (file.defaults && has_peer_entry(*file.defaults, parties));
}

bool is_private(const Permissions& file, const Parties& parties) {
  return (rights_of_others(file.access, parties, 0) & kMayRead) == 0;
}

bool is_closed_to_others(const Permissions& file, const Parties& parties, Rights group_rights) {
  return rights_of_others(file.access, parties, group_rights) == 0;
}

Permissions unshared(Permissions directory, const Parties& parties) {
  const auto remove_parties = [&](Acl& acl) {
    clip_to_mask(acl);
    std::erase_if(acl.users, [&](const auto& entry) { return is_party(entry.first, parties); });
    fit_mask(acl, parties);
  };
  remove_parties(directory.access);
  if (directory.defaults && directory.defaults->users.contains(parties.agent)) {
    remove_parties(*directory.defaults);
    if (!directory.defaults->mask) directory.defaults.reset();
  }
  return directory;
}

Permissions shared(Permissions file, const Parties& parties) {
  if (file.directory) {
    file.defaults = with_entries(
        inheritance_of(file), {{parties.owner, kAllRights}, {parties.agent, kAllRights}}, parties);
  }
  const Entries wanted = wanted_entries(file, parties);
  file.access = with_entries(std::move(file.access), wanted, parties);
  return file;
}

Permissions revoked(Permissions file, const std::optional<Permissions>& original,
                    const Permissions& parent, const Parties& parties) {
  const bool owners_file = file.uid == parties.owner;
  const auto written = original ? std::optional(shared(*original, parties)) : std::nullopt;
  // The two lists are written one after the other, so each is judged by itself.
  if (written && file.access == written->access) {
    file.access = original->access;
  } else if (file.access.users.contains(parties.agent)) {
    file.access = without_agent(file.access, original ? original->access : parent.defaults,
                                owners_file, parties);
  }
  if (written && file.defaults == written->defaults) {
    file.defaults = original->defaults;
  } else if (file.defaults && file.defaults->users.contains(parties.agent)) {
    file.defaults = without_agent(*file.defaults, original ? original->defaults : parent.defaults,
                                  true, parties);
    const bool only_ours = !original && !parent.defaults && !file.defaults->mask;
    if (only_ours) file.defaults.reset();
  }
  return file;
}

Permissions handed_back(Permissions file, const Permissions& parent, const Parties& parties) {
  const Acl inheritance = inheritance_of(parent);
  Acl& acl = file.access;
  pass_chmod_to_group(acl, parties);
  clip_to_mask(acl);
  keep_inherited(acl.users, inheritance.users, inheritance);
  keep_inherited(acl.groups, inheritance.groups, inheritance);
  acl.users.erase(parties.agent);
  acl.group &= inheritance.effective(inheritance.group) | ~kMayWrite;
  acl.other &= inheritance.other | ~kMayWrite;
  fit_mask(acl, parties);

  file.uid = parties.owner;
  file.special &= file.directory ? S_ISVTX | (parent.special & S_ISGID) : 0;
  if (file.directory) file.defaults = parent.defaults;
  return file;
}

}  // namespace agentuser::tree
