#include "planner/layer_seed.h"

#include <fmt/core.h>

#include <filesystem>
#include <set>

#include "lib/base/capture.h"
#include "lib/base/file_stamp.h"
#include "lib/base/files.h"
#include "lib/base/locations.h"
#include "lib/base/uid_range.h"
#include "planner/apt_sources.h"
#include "planner/package_paths.h"

namespace agentuser::planner {
namespace {

using SeedFiles = std::map<std::string, SeedFile>;

constexpr std::size_t kMaxSeedFileBytes = 16U << 20U;

/// Hooks that mail the administrator, restart the workstation's services or name its proxy, and
/// agentuser's own files.
const std::vector<std::string> kNotSeeded{"/etc/apt/apt.conf.d", "/etc/dpkg/dpkg.cfg.d",
                                          "/var/lib/dpkg", kConfigDirectory, kStateDirectory};

void add_file(SeedFiles& files, const std::string& path, std::string contents) {
  files[path] = {path, S_IFREG | 0644, std::move(contents)};
}

/// The lines of /etc/passwd or /etc/group for the ids below people's, which packages' files and
/// dpkg's overrides name. No password, comment or member comes along.
std::string system_accounts(const std::string& path) {
  constexpr std::size_t kMaxBytes = 64U << 20U;
  constexpr id_t kNobody = 65534;
  std::string text;
  for (const std::string& line : split(read_file(path, kMaxBytes), '\n')) {
    std::vector<std::string> fields = split(line, ':');
    const auto id = fields.size() > 3 ? parse_integer<id_t>(fields[2]) : std::nullopt;
    if (!id || (*id >= kLowestAgentUid && *id != kNobody)) continue;
    fields[1] = "*";
    fields.at(fields.size() > 4 ? 4 : 3).clear();
    text += join(fields, ":") + "\n";
  }
  return text;
}

/// Every directory that a package has in /etc and /var, and each file that is as it was shipped.
void add_package_files(SeedFiles& files) {
  for (const auto& [path, known] : read_package_paths(PackageScope::kLayer)) {
    struct stat status {};
    if (is_within_any(path, kNotSeeded) || ::lstat(path.c_str(), &status) != 0) continue;
    const auto own = [](id_t id) { return id < kLowestAgentUid ? id : 0; };
    if (S_ISDIR(status.st_mode)) {
      files[path] = {path, status.st_mode & (S_IFMT | 01777), "", own(status.st_uid),
                     own(status.st_gid)};
    } else if (S_ISLNK(status.st_mode)) {
      const std::string target = std::filesystem::read_symlink(path);
      std::error_code dangles;
      if (is_within_any(std::filesystem::canonical(path, dangles).string(), {"/usr", "/etc"}))
        files[path] = {path, S_IFLNK, target};
    } else if (known.is_as_shipped && (status.st_mode & S_IROTH) != 0) {
      files[path] = {path, status.st_mode & (S_IFMT | 0755), read_file(path, kMaxSeedFileBytes)};
    }
  }
}

void add_own_settings(SeedFiles& files) {
  // Of apt's settings, only these decide what gets installed.
  const Output chosen = run({.arguments = {"/usr/bin/apt-config", "dump", "--no-empty",
                                           "APT::Default-Release", "APT::Install-Recommends"}});
  // With the packages kept, a rebuild fetches only those that have changed. The gateway would
  // report the lookup of an SRV record as a denial.
  add_file(files, "/etc/apt/apt.conf.d/00agentuser",
           chosen.out +
               "Binary::apt::APT::Keep-Downloaded-Packages \"true\";\n"
               "Acquire::Languages \"none\";\n"
               "Acquire::EnableSrvRecords \"false\";\n");
  add_file(files, "/etc/dpkg/dpkg.cfg.d/agentuser",
           fmt::format("post-invoke={}/record-packages\n", kLayerScripts));
  // Its start script leaves this out unless it can write in /.
  add_file(files, "/etc/mysql/conf.d/agentuser.cnf", "[mysqld]\nuser = mysql\n");
  // To Docker, an image's name without a registry means Docker Hub.
  add_file(files, "/etc/containers/registries.conf.d/00-agentuser.conf",
           "unqualified-search-registries = [\"docker.io\"]\n");
  // The workstation's stacks may name its directory servers. In here, root needs no password.
  for (const char* stack : {"account", "session", "session-noninteractive"}) {
    add_file(files, std::string("/etc/pam.d/common-") + stack,
             split(stack, '-').front() + " required pam_permit.so\n");
  }
  add_file(files, "/etc/pam.d/common-auth", "auth required pam_unix.so\n");
  add_file(files, "/etc/pam.d/common-password", "password required pam_unix.so\n");
}

}  // namespace

LayerSeed plan_layer_seed(const SeedRequest& request) {
  SeedFiles files;
  for (const char* path : {"/etc/passwd", "/etc/group"})
    add_file(files, path, system_accounts(path));
  for (auto& [path, contents] : read_apt_files()) add_file(files, path, std::move(contents));
  FileStamp stamp;
  for (const auto& [path, file] : files) stamp.add(path + "\n" + file.contents);
  for (const std::string& path :
       {std::string("/var/lib/dpkg/status"), std::string("/etc/apt/apt.conf.d"),
        join_path(kLibexecDirectory, "agentuser-planner")}) {
    stamp.add_file(path);
  }
  if (stamp.value() == request.stamp) return {stamp.value()};

  SeedFiles shipped;
  add_package_files(shipped);
  files.merge(shipped);
  add_own_settings(files);
  std::vector<SeedFile> list;
  for (auto& entry : files) list.push_back(std::move(entry.second));
  return {stamp.value(), pack(list)};
}

}  // namespace agentuser::planner
