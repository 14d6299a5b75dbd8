#include "root/keeper/jobs.h"

#include <sys/mount.h>
#include <unistd.h>

#include <limits>

#include "lib/base/locations.h"
#include "lib/base/uid_range.h"
#include "lib/mount/id_mapping.h"
#include "lib/mount/kernel_mounts.h"
#include "lib/protocol/job.h"
#include "lib/protocol/layer.h"
#include "lib/protocol/review.h"
#include "lib/tree/ledger.h"
#include "root/keeper/hand_back.h"
#include "root/keeper/helpers.h"
#include "root/keeper/open_trees.h"
#include "root/keeper/processes.h"

namespace agentuser::root::keeper {
namespace {

[[noreturn]] Opaque choose_job(const std::string& request) {
  continue_as(unpack<TreeRequest>(request).owner, {kOwnersKeeperProgram, "choose"}, {request}, {});
}

Opaque check_job(const std::string& request) {
  open_trees(unpack<TreeJob>(request).config);
  return {};
}

Opaque locate_job(const std::string& request) {
  return pack(locate_trees(unpack<TreeJob>(request).config));
}

/// Maps a mount of each tree that is never attached anywhere.
Opaque try_mapping_job(const std::string& request) {
  const KeeperConfig config = unpack<TreeJob>(request).config;
  const std::vector<tree::OpenTree> trees = open_trees(config);
  // The agent may have no account yet. Whether a mount can be mapped does not depend on the ids, so
  // the owner stands in for it.
  const Fd space = mount::make_id_mapping(config.owner, config.owner);
  for (const tree::OpenTree& tree : trees) {
    if (mount::map_mount(mount::clone_mount(tree.top.fd(), false, tree.path).get(), space.get()))
      continue;
    throw Error(
        "cannot share " + tree.path + ": its filesystem (" + tree::filesystem_name(tree.top) +
            ") cannot be mapped",
        tree::supports_acls(tree.top) ? "use --share acl" : "use a clone on another filesystem",
        ErrorKind::kInvalid);
  }
  return {};
}

/// Makes a namespace and maps mounts as a start with root inside would, and attaches nothing.
Opaque try_layer_job(const std::string& request) {
  const KeeperConfig config = unpack<TreeJob>(request).config;
  if (!path_exists("/var/lib/dpkg/status"))
    throw Error("sandbox.root needs a workstation that uses dpkg", "--root none",
                ErrorKind::kInvalid);
  // The agent may have no account or private ids yet. Whether a mount can be mapped does not depend
  // on the ids, so others stand in for them.
  const Fd space = mount::make_login_namespace({"nobody", 65534, 65534}, kPrivateIds);
  const auto require_mappable = [&](const tree::Inode& directory, const std::string& path) {
    if (mount::map_mount(mount::clone_mount(directory.fd(), false, path).get(), space.get()))
      return;
    throw Error("sandbox.root needs id-mapped mounts, and the filesystem of " + path + " (" +
                    tree::filesystem_name(directory) + ") has none",
                "--root none", ErrorKind::kInvalid);
  };
  for (const tree::OpenTree& tree : open_trees(config)) require_mappable(tree.top, tree.path);
  for (const char* path : {kLayeredTrees[0], kLayeredTrees[1], +kRecordsDirectory})
    require_mappable(tree::Inode(open_file(path, O_PATH)), path);
  return {};
}

[[noreturn]] Opaque scan_job(const std::string& request) {
  KeeperStart start{unpack<TreeJob>(request)};
  const KeeperConfig& config = start.job.config;
  MissingTrees missing;
  const std::vector<tree::OpenTree> trees =
      start.job.is_release ? find_trees(config, missing) : open_trees(config);
  start.stored = StoredKeeperState::read(config.state_directory);
  start.quiet_until =
      path_exists(config.unsettled_path()) ? 0 : std::numeric_limits<std::uint64_t>::max();
  const Fd helper = config.uses_acls() ? start_root_acl_helper(start.job, trees) : Fd();
  start.acl_helper = helper.get();
  continue_as_owner("scan", start, trees);
}

[[noreturn]] Opaque grant_job(const std::string& request) {
  KeeperStart start{unpack<TreeJob>(request)};
  const KeeperConfig& config = start.job.config;
  const std::vector<tree::OpenTree> trees = open_trees(config);
  const Fd ledger = tree::open_ledger(config.ledger_path());
  const Fd helper = start_root_acl_helper(start.job, trees);
  start.ledger = ledger.get();
  start.acl_helper = helper.get();
  continue_as_owner("grant", start, trees);
}

[[noreturn]] Opaque record_job(const std::string& request) {
  const KeeperStart start{unpack<TreeJob>(request)};
  continue_as_owner("record", start, open_trees(start.job.config));
}

Opaque hand_back_job(const std::string& request) {
  const auto job = unpack<TreeJob>(request);
  MissingTrees missing;
  const std::vector<tree::OpenTree> trees = job.is_reclaim   ? open_own_directory(job.config)
                                            : job.is_release ? find_trees(job.config, missing)
                                                             : open_trees(job.config);
  tree::ProgressCounter counter = tree::reporting_counter("returning the files", job.entries);
  HandBackOutcome outcome = hand_back(job, trees, counter);
  if (missing.unmounted) outcome.unfinished = "nothing is mounted at " + *missing.unmounted;
  const std::vector<WarningGroup> warnings{outcome.failures,
                                           {WarningKind::kLostTree, missing.lost}};
  return pack(HandBackResult{pack(warnings), outcome.unfinished});
}

// The owner gets a detached mount of root's own directory, in which the agent's files are theirs.
// It leads nowhere else, and lets the owner do only what their agent could.
[[noreturn]] Opaque review_job(const std::string& request) {
  auto job = unpack<ReviewJob>(request);
  const Identity& owner = job.config.owner;
  const Fd changes =
      mount::clone_mount(open_file(job.directory, O_PATH).get(), false, job.directory);
  if (!mount::map_mount(changes.get(), mount::make_id_mapping(job.config.agent, owner).get())) {
    throw Error("the filesystem of " + job.directory + " has no id-mapped mounts");
  }
  mount::restrict_mount(changes.get(), MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV | MOUNT_ATTR_NOEXEC);
  job.mount = changes.get();
  job.local_presets = read_local_presets();
  std::vector kept{job.mount};
  if (job.task == ReviewTask::kRead || job.task == ReviewTask::kWrite)
    kept.push_back(kReviewCallersSocket);
  if (job.task == ReviewTask::kWrite) kept.push_back(kReviewLock);
  continue_as(owner, {kReviewProgram}, pack(job), kept);
}

}  // namespace

int serve_keeper_job(const std::string& name) {
  const std::map<std::string, Opaque (*)(const std::string&)> jobs{
      {"choose", choose_job},      {"check", check_job},   {"try-mapping", try_mapping_job},
      {"scan", scan_job},          {"grant", grant_job},   {"hand-back", hand_back_job},
      {"review", review_job},      {"locate", locate_job}, {"record", record_job},
      {"try-layer", try_layer_job}};
  if (!jobs.contains(name)) throw Error("agentuser-keeper has no job called " + name);
  return serve_job(jobs.at(name));
}

}  // namespace agentuser::root::keeper
