#include "root/accounts/disk.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/dqblk_xfs.h>
#include <sys/quota.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <mutex>

#include "lib/base/error.h"
#include "lib/base/failpoint.h"
#include "lib/base/files.h"
#include "lib/base/locations.h"
#include "lib/base/process.h"
#include "lib/base/text.h"

namespace agentuser::root::accounts {
namespace {

/// A limit also bounds the number of files. The average one in node_modules is larger than this.
constexpr std::uint64_t kBytesForEachFile = 8192;
/// What a copy leaves free.
constexpr std::uint64_t kCopyMargin = 1U << 30U;

dev_t device_of(const std::string& path) { return stat_of(open_file(path, O_PATH).get()).st_dev; }

long control_quota(int command, uid_t uid, void* data) {
  return ::syscall(SYS_quotactl_fd, open_file(kHomesDirectory, O_PATH).get(),
                   QCMD(static_cast<unsigned>(command), USRQUOTA), uid, data);
}

bool has_quotas() {
  fs_quota_stat state{};
  return control_quota(Q_XGETQSTAT, 0, &state) == 0 && (state.qs_flags & FS_QUOTA_UDQ_ENFD) != 0 &&
         device_of(kHomesDirectory) == device_of(kRecordsDirectory);
}

/// Zero lifts it.
void set_quota(uid_t uid, std::uint64_t bytes) {
  dqblk quota{.dqb_bhardlimit = bytes / QIF_DQBLKSIZE,
              .dqb_ihardlimit = bytes / kBytesForEachFile,
              .dqb_valid = QIF_LIMITS};
  check(control_quota(Q_SETQUOTA, uid, &quota), "set a quota on", kHomesDirectory);
}

/// Where the image that holds `area` is mounted, or empty if that is a plain directory.
std::string image_holding(const std::string& area) {
  std::error_code is_no_link;
  return std::filesystem::read_symlink(area, is_no_link).parent_path();
}

bool is_mounted(const std::string& place) {
  return path_exists(place) && device_of(place) != device_of(kDisksDirectory);
}

void mount_image(const std::string& place) {
  static std::mutex mounting;
  if (is_mounted(place)) return;
  const std::scoped_lock lock(mounting);
  if (is_mounted(place)) return;
  // With discard, what the agent deletes is free on the workstation's disk too.
  run_checked({"/usr/bin/systemd-mount", "--quiet", "--collect", "--fsck=no", "--type=ext4",
               "--options=loop,nosuid,nodev,discard", place + ".img", place});
}

void make_image(const std::string& place, std::uint64_t bytes) {
  const std::string file = place + ".img";
  check(::ftruncate(open_file(file, O_WRONLY | O_CREAT | O_EXCL, 0600).get(),
                    static_cast<off_t>(bytes)),
        "make", file);
  run_checked({"/sbin/mkfs.ext4", "-q", "-m", "0", "-b", "4096", "-i",
               std::to_string(kBytesForEachFile), "-E", "assume_storage_prezeroed=1", file});
  mount_image(place);
}

/// No agent's name has a dot, so this is nobody's home.
std::string spare_of(const std::string& area) { return area + ".spare"; }

// This is safe although the agent wrote the tree: none of its processes is left, and cp and rm
// follow no link. One exchange puts the copy in place, so a crash leaves the old or the new whole.
void move_area(const std::string& area, const std::string& image, const std::string& name) {
  const std::string spare = spare_of(area);
  const std::string copy = image.empty() ? spare : join_path(image, name);
  if (image_holding(area) == image) return;
  if (!path_exists(area)) make_directory(area, 0755);
  remove_tree(copy);
  run_checked({"/bin/cp", "--archive", "--preserve=xattr", "--", area + "/.", copy});
  check(::syncfs(open_file(copy, O_RDONLY | O_DIRECTORY).get()), "write", copy);
  if (!image.empty()) check(::symlink(copy.c_str(), spare.c_str()), "make", spare);
  check(::renameat2(AT_FDCWD, spare.c_str(), AT_FDCWD, area.c_str(), RENAME_EXCHANGE), "replace",
        area);
  check(::fsync(open_file(parent_path(area), O_RDONLY).get()), "write", area);
  failpoint("disk-moved");
  remove_tree(spare);
}

}  // namespace

bool can_limit_disks() { return path_exists("/dev/loop-control") || has_quotas(); }

void mount_image_of(const std::string& area) {
  if (const std::string place = image_holding(area); !place.empty()) mount_image(place);
}

Disk::Disk(const AgentName& name, uid_t uid)
    : name_(name.str()),
      uid_(uid),
      limit_file_(fmt::format("{}/{}.limit", kDisksDirectory, uid)),
      areas_{join_path(kHomesDirectory, name_), state_entry(kReviewEntry)} {
  if (path_exists(state_entry(kLayerEntry))) areas_.push_back(state_entry(kLayerEntry));
}

std::string Disk::state_entry(const char* entry) const {
  return join_path(kRecordsDirectory, join_path(name_, entry));
}

std::size_t Disk::areas_in(const std::string& image) const {
  return static_cast<std::size_t>(std::ranges::count(areas_, image, image_holding));
}

std::optional<std::uint64_t> Disk::limit() const {
  return parse_integer<std::uint64_t>(trim(read_file_if_present(limit_file_).value_or("")));
}

void Disk::limit_to(std::optional<std::uint64_t> bytes) const {
  // A filesystem that is not mounted must not be given a new, empty home.
  if (!path_exists(areas_[0]))
    throw Error("the home of " + name_ + " is missing", "agentuser doctor");
  for (const std::string& area : areas_) mount_image_of(area);
  const auto before = limit();
  const bool has_quota = (bytes || before) && has_quotas();
  // A quota would not count the files of the agent's private ids.
  const bool uses_quota = has_quota && areas_.back() != state_entry(kLayerEntry);
  const std::string image =
      bytes && !uses_quota ? fmt::format("{}/{}-{}", kDisksDirectory, uid_, *bytes) : "";
  // Finish a renew() that was interrupted. It may have left the old directory under its spare name,
  // and in an image, a link that leads to no directory yet.
  for (const std::string& area : areas_) {
    remove_tree(spare_of(area));
    if (area == areas_[0] || image_holding(area).empty()) continue;
    const std::string directory = std::filesystem::read_symlink(area);
    remove_tree(spare_of(directory));
    if (!path_exists(directory)) make_directory(directory, 0755);
  }
  if (areas_in(image) != areas_.size()) move_to(image, bytes.value_or(0));
  remove_unused_images();
  if (has_quota) set_quota(uid_, uses_quota ? bytes.value_or(0) : 0);
  if (bytes == before) return;
  bytes ? replace_file(limit_file_, std::to_string(*bytes) + "\n", 0600) : remove_file(limit_file_);
}

void Disk::move_to(const std::string& image, std::uint64_t bytes) const {
  remove_unused_images();
  // A new layer joins the image that the home is in, however full that is.
  const bool joins = std::ranges::all_of(areas_, [&](const std::string& area) {
    return image_holding(area) == image || list_directory(area).empty();
  });
  const std::uint64_t used = joins ? 0 : measure();
  // The filesystem's own tables and its journal take a part.
  const std::uint64_t needed = joins ? 0 : std::max(used, add_up("--inodes") * kBytesForEachFile);
  if (!image.empty() && needed > bytes / 10 * 8) {
    throw DoesNotFit(fmt::format("{} has files for {} MiB, which do not fit in a disk of {} MiB",
                                 name_, needed >> 20U, bytes >> 20U),
                     ((needed / 3 * 4 >> 20U) + 1) << 20U);
  }
  // Large copies take turns, so that they do not count on the same room.
  static std::mutex copying;
  const auto turn =
      used > kCopyMargin / 16 ? std::unique_lock(copying) : std::unique_lock<std::mutex>();
  // Root copies, and so could take what the filesystem keeps for it too.
  const auto space = std::filesystem::space(image.empty() ? kHomesDirectory : kDisksDirectory);
  if (used + std::min<std::uint64_t>(space.capacity / 20, kCopyMargin) > space.available) {
    throw Error(
        fmt::format(
            "a new disk limit needs a copy of the {} MiB of {}, and there is no room for it",
            used >> 20U, name_),
        "free some space in /var/lib/agentuser");
  }
  try {
    if (!image.empty() && !path_exists(image + ".img")) make_image(image, bytes);
    for (const std::string& area : areas_)
      move_area(area, image, area == areas_[0] ? "home" : base_name(area));
  } catch (const Error& error) {
    for (const std::string& area : areas_) remove_tree(spare_of(area));
    remove_unused_images();
    throw Error("cannot move the files of " + name_ + " for its disk limit: " + error.what(),
                "a larger --disk, or free some space");
  }
}

void Disk::remove_unused_images() const {
  for (const std::string& entry : list_directory(kDisksDirectory)) {
    if (!entry.starts_with(std::to_string(uid_) + "-") || !entry.ends_with(".img")) continue;
    const std::string place = join_path(kDisksDirectory, entry.substr(0, entry.rfind('.')));
    if (areas_in(place) != 0) continue;
    if (is_mounted(place)) run_checked({"/usr/bin/systemd-mount", "--quiet", "--umount", place});
    remove_tree(place);
    remove_file(place + ".img");
  }
}

void Disk::renew(const char* entry) const {
  const std::string area = state_entry(entry);
  const std::string image = image_holding(area);
  const std::string directory = image.empty() ? area : join_path(image, entry);
  mount_image_of(area);
  // The disk may be full, so the new directory comes last. After a crash, limit_to() finishes this.
  const std::string spare = spare_of(directory);
  remove_tree(spare);
  if (path_exists(directory)) check(::rename(directory.c_str(), spare.c_str()), "move", directory);
  failpoint("area-moved-aside");
  remove_tree(spare);
  make_directory(directory, 0755);
}

std::uint64_t Disk::measure() const { return add_up("--block-size=1"); }

// du follows no link below the top, and reads only names and sizes.
std::uint64_t Disk::add_up(const char* unit) const {
  // Files come and go meanwhile, so its status means nothing.
  constexpr char kScript[] = R"(du -sxD "$@" 2>/dev/null || true)";
  std::vector<std::string> command{"/bin/sh", "-c", kScript, "du", unit};
  for (const std::string& area : areas_) {
    mount_image_of(area);
    command.push_back(area);
  }
  std::uint64_t bytes = 0;
  for (const std::string& word : words(run_checked(command)))
    bytes += parse_integer<std::uint64_t>(word).value_or(0);
  return bytes;
}

// This is safe although the agent wrote the trees: none of its processes is left, and rm follows no
// link.
void Disk::remove() const {
  for (const std::string& area : areas_) {
    remove_tree(area);
    remove_tree(spare_of(area));
  }
  remove_unused_images();
  if (limit() && has_quotas()) set_quota(uid_, 0);
  remove_file(limit_file_);
}

}  // namespace agentuser::root::accounts
