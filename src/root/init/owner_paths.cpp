#include "root/init/owner_paths.h"

#include <fcntl.h>
#include <sys/mount.h>
#include <unistd.h>

#include "lib/base/files.h"
#include "lib/base/locations.h"
#include "lib/mount/id_mapping.h"
#include "lib/mount/kernel_mounts.h"
#include "lib/protocol/runtime_files.h"

namespace agentuser::root::init {
namespace {

struct OwnerPath {
  Fd mount;
  bool mapped = false;
};

[[noreturn]] void refuse_owner_path(const Mount& entry, const std::string& why) {
  throw Error("cannot share " + entry.source + ": " + why,
              "put it back as it was, or destroy the agent and create it again");
}

bool wants_mapping(const Mount& entry, const struct stat& status, const Identity& owner) {
  if (entry.mapping != Mapping::kIfPrivate) return entry.mapping == Mapping::kAlways;
  return status.st_uid == owner.uid && (status.st_mode & S_IROTH) == 0;
}

// The owner can change this path at any time. So it is opened with their rights alone and through
// no symlink, and every check and the mount act on the descriptor.
OwnerPath open_owner_path(const Mount& entry, const Identity& owner) {
  const FileCredentials credentials(owner);
  const Fd source = open_beneath(open_file("/", O_PATH).get(), entry.source.substr(1), O_PATH);
  if (!source) {
    if (entry.optional) return {};
    if (errno == ENOENT) refuse_owner_path(entry, "it was moved or deleted");
    if (errno == ELOOP) refuse_owner_path(entry, "its path now holds a symlink");
    throw_errno("open", entry.source);
  }
  const struct stat status = stat_of(source.get());
  const bool directory = S_ISDIR(status.st_mode);
  if (!directory && !S_ISREG(status.st_mode))
    refuse_owner_path(entry, "it is not a file or a directory");
  if (entry.must_own && status.st_uid != owner.uid)
    refuse_owner_path(entry, "it is not " + owner.name + "'s");
  if (::faccessat(source.get(), "", directory ? R_OK | X_OK : R_OK, AT_EMPTY_PATH | AT_EACCESS) <
      0) {
    if (entry.optional) return {};
    refuse_owner_path(entry, owner.name + " cannot read it");
  }
  return {mount::clone_mount(source.get(), entry.recursive, entry.source),
          wants_mapping(entry, status, owner)};
}

// The agent controls its home, so everything here is made and opened with its rights alone and
// through no symlink. None of its processes runs yet.
OwnerPath open_store(const Mount& store, const SandboxPlan& plan) {
  const Fd home = open_file(plan.agent.home, O_PATH | O_DIRECTORY);
  const FileCredentials credentials(plan.agent);
  const auto make = [](const Fd& parent, const std::string& name) {
    ::mkdirat(parent.get(), name.c_str(), 0755);
    return open_beneath(parent.get(), name, O_PATH | O_DIRECTORY);
  };
  const std::string path = join_path(kStoresDirectory, store.source);
  if (!is_normal_path("/" + path)) return {};
  Fd directory = duplicate(home.get());
  for (const auto& name : split(path, '/')) directory = make(directory, name);
  // The owner's downloads are mounted on these. A home that the agent has broken costs it the
  // store, and does not keep its owner out.
  for (const Mount& entry : plan.mounts) {
    if (entry.kind == MountKind::kSymlink || !entry.target.starts_with(store.target + "/"))
      continue;
    if (parent_path(entry.target) != store.target || !make(directory, base_name(entry.target)))
      return {};
  }
  return directory ? OwnerPath{mount::clone_mount(directory.get(), false, path)} : OwnerPath{};
}

Fd open_roots_path(const Mount& entry) {
  return mount::clone_mount(open_file(entry.source, O_PATH).get(), false, entry.source);
}

/// Whether it is writable, and on a filesystem where the owner or their keeper will meet its files.
/// With a layer, the agent's private ids are mapped out of every such mount.
bool holds_owners_files(const Mount& entry) {
  return entry.writable && (entry.kind == MountKind::kOwner || entry.kind == MountKind::kSignIn ||
                            entry.kind == MountKind::kOverlay || entry.target == kPrivateCopies);
}

void map_for_layer(const Fd& mount, const Fd& mapping, const Mount& entry) {
  if (mount::map_mount(mount.get(), mapping.get())) return;
  throw Error(
      "sandbox.root needs id-mapped mounts, and the filesystem of " + entry.source + " has none",
      "agentuser modify NAME --root none");
}

}  // namespace

std::vector<Fd> open_owner_paths(const SandboxPlan& plan) {
  std::vector<Fd> mounts;
  Fd mapping;
  Fd unchanged;
  Fd system;
  std::optional<id_t> private_ids;
  if (plan.layer) {
    private_ids = plan.layer->first_id;
    unchanged = mount::make_id_mapping(plan.agent, plan.agent, private_ids);
    system = mount::make_system_mapping(plan.agent, *private_ids);
  }
  for (const auto& entry : plan.mounts) {
    OwnerPath path;
    if (entry.kind == MountKind::kOwner) path = open_owner_path(entry, plan.owner);
    if (entry.kind == MountKind::kStore) path = open_store(entry, plan);
    if (entry.kind == MountKind::kSignIn) path = {open_roots_path(entry), true};
    if (entry.kind == MountKind::kLowerLayer) {
      path.mount = open_roots_path(entry);
      map_for_layer(path.mount, system, entry);
    }
    if (plan.layer && holds_owners_files(entry) && !path.mapped) {
      if (entry.kind != MountKind::kOwner) path.mount = open_roots_path(entry);
      map_for_layer(path.mount, unchanged, entry);
    }
    if (path.mapped) {
      if (!mapping) mapping = mount::make_id_mapping(plan.owner, plan.agent, private_ids);
      if (!mount::map_mount(path.mount.get(), mapping.get()) && entry.mapping == Mapping::kAlways) {
        throw Error("cannot share " + entry.source + ": its filesystem has no id-mapped mounts",
                    entry.kind == MountKind::kSignIn ? R"(the setting sign_in = "own")"
                                                     : R"(the setting share = "acl")");
      }
    }
    if (path.mount) {
      mount::restrict_mount(path.mount.get(), MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV |
                                                  (entry.writable ? 0 : MOUNT_ATTR_RDONLY));
    }
    mounts.push_back(std::move(path.mount));
  }
  return mounts;
}

}  // namespace agentuser::root::init
