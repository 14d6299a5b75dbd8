#include "inside/layer/base_files.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "lib/base/agent_name.h"
#include "lib/base/file_stamp.h"
#include "lib/base/locations.h"
#include "lib/base/text.h"

namespace agentuser::inside::layer {
namespace {

namespace fs = std::filesystem;
using Visit = std::function<void(const std::string&, const struct stat&)>;

/// Visits what the base copies of the sandbox, parents first.
void walk_shown(std::vector<std::string> skipped, const Visit& visit) {
  skipped.insert(skipped.end(), kLayeredTrees.begin(), kLayeredTrees.end());
  for (const char* top : {"/etc", "/var/lib"}) {
    for (auto entry =
             fs::recursive_directory_iterator(top, fs::directory_options::skip_permission_denied);
         entry != fs::recursive_directory_iterator(); ++entry) {
      struct stat status {};
      if (is_within_any(entry->path().native(), skipped) ||
          ::lstat(entry->path().c_str(), &status) != 0) {
        entry.disable_recursion_pending();
      } else {
        visit(entry->path(), status);
      }
    }
  }
}

std::size_t stamp_of_base(const Fd& seed, const std::vector<std::string>& exposed) {
  FileStamp stamp;
  stamp.add(stat_of(seed.get()));
  stamp.add(join(exposed, "\n"));
  // What root writes at each start has new times, so its contents count.
  const dev_t generated = stat_of(open_file("/etc", O_PATH).get()).st_dev;
  walk_shown(exposed, [&](const std::string& path, const struct stat& status) {
    stamp.add(path);
    if (S_ISDIR(status.st_mode)) {
      stamp.add(std::to_string(status.st_mode));
    } else if (status.st_dev != generated) {
      stamp.add(status);
    } else {
      stamp.add(S_ISLNK(status.st_mode) ? fs::read_symlink(path).string() : read_file(path));
    }
  });
  return stamp.value();
}

/// Puts an entry in the base, and returns the descriptor of a new regular file. It follows no link,
/// and sets no setuid or setgid bit.
Fd place(const Fd& base, const SeedFile& file) {
  const Fd parent = make_directories(base, parent_path(file.path));
  if (!parent) return {};
  const std::string name = base_name(file.path);
  const mode_t mode = file.mode & 01777;
  if (S_ISDIR(file.mode)) {
    if (::mkdirat(parent.get(), name.c_str(), mode) == 0)
      check(::fchownat(parent.get(), name.c_str(), file.uid, file.gid, 0), "give away", file.path);
  } else if (S_ISLNK(file.mode)) {
    if (::symlinkat(file.contents.c_str(), parent.get(), name.c_str()) == 0) return {};
  } else if (Fd made{::openat(parent.get(), name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                              mode)}) {
    write_all(made.get(), file.contents);
    return made;
  }
  return {};
}

void copy_shown(const Fd& base, const std::string& path, const struct stat& status) {
  if (S_ISLNK(status.st_mode)) {
    place(base, {path, status.st_mode, fs::read_symlink(path)});
  } else if (S_ISDIR(status.st_mode)) {
    place(base, {path, status.st_mode});
  } else if (S_ISREG(status.st_mode) && ::access(path.c_str(), R_OK) == 0) {
    if (const Fd copy = place(base, {path, status.st_mode}))
      fs::copy_file(path, proc_path(copy.get()), fs::copy_options::overwrite_existing);
  }
}

/// The line for `name` in the text of /etc/passwd or /etc/group, or "" if there is none.
std::string line_for(const std::string& name, const std::string& accounts) {
  for (const std::string& line : split(accounts, '\n')) {
    if (line.starts_with(name + ":")) return line + "\n";
  }
  return "";
}

/// What the seed's /etc/passwd or /etc/group lacks about the agent, whose account is `user`.
std::string agents_lines(const SeedFile& seeded, const std::string& user) {
  const std::string account = line_for(user, read_file("/etc/passwd"));
  if (seeded.path == "/etc/passwd") return line_for(user, seeded.contents).empty() ? account : "";
  const bool has_group = !line_for(kAgentGroup, seeded.contents).empty();
  // Instructions assume a group of the user's name, in `chown $USER:$USER`.
  return (has_group ? "" : line_for(kAgentGroup, read_file("/etc/group"))) + user +
         ":*:" + split(account, ':').at(3) + ":\n";
}

bool is_stamped(const std::string& file, std::size_t stamp) {
  return read_file_if_present(in_layer(file)) == std::to_string(stamp);
}

/// The stamp must not reach the disk before what it vouches for.
void set_stamp(const std::string& file, std::size_t stamp) {
  check(::syncfs(open_file(kEmptyLayer, O_RDONLY).get()), "write the layer");
  replace_file(in_layer(file), std::to_string(stamp), 0644);
}

}  // namespace

void refresh_base(const LayerStart& start) {
  const Fd seed(start.seed);
  const std::vector<std::string>& exposed = start.exposed;
  const std::size_t stamp = stamp_of_base(seed, exposed);
  if (is_stamped("base.stamp", stamp)) return;
  remove_file(in_layer("base.stamp"));
  remove_tree(in_layer(kBase));
  make_directory(in_layer(kBase), 0755);
  const Fd base = open_file(in_layer(kBase), O_PATH);
  // Whatever comes first stays. The sandbox's own files come before the seed's, but for these two.
  const auto files = read_message<std::vector<SeedFile>>(seed.get());
  for (SeedFile file : files) {
    const bool lists_accounts = file.path == "/etc/passwd" || file.path == "/etc/group";
    if (lists_accounts) {
      place(base, {file.path + ".workstation", file.mode, file.contents});
      file.contents += agents_lines(file, AgentName(start.name).user());
    }
    if (lists_accounts || (S_ISDIR(file.mode) && !fs::is_symlink(file.path))) place(base, file);
  }
  walk_shown(exposed, [&](const std::string& path, const struct stat& status) {
    copy_shown(base, path, status);
  });
  for (const SeedFile& file : files) place(base, file);
  place(base, {"/var/run", S_IFLNK, "../run"});
  place(base, {"/var/lock", S_IFLNK, "../run/lock"});
  place(base, {"/root", S_IFDIR | 0700});
  place(base, {"/opt", S_IFDIR | 0755});
  set_stamp("base.stamp", stamp);
}

// Each step can be repeated after a crash, and the stamp comes last.
void drop_outdated_packages() {
  struct stat status {};
  check(::stat(join_path(kLowerLayers, "dpkg/status").c_str(), &status), "find dpkg's database");
  const std::size_t stamp = std::hash<std::string>{}(std::to_string(status.st_size) + " " +
                                                     std::to_string(status.st_mtim.tv_sec) + " " +
                                                     std::to_string(status.st_mtim.tv_nsec));
  if (is_stamped("packages.stamp", stamp)) return;
  const std::string notes = in_layer(kLayerNotesName) + "/";
  const std::string pending = notes + std::string(kPendingListPrefix) + std::to_string(stamp);
  // Even an empty list has the next login mend the accounts and the locales. The agent writes in
  // this directory, and neither call follows a symlink.
  if (std::rename((notes + "installed").c_str(), pending.c_str()) != 0 &&
      path_exists(in_layer("packages.stamp"))) {
    ::mknod(pending.c_str(), S_IFREG | 0644, 0);
  }
  remove_tree(upper_of("dpkg"));
  // No package has files in /usr/local, so nothing would bring back what is there.
  for (const std::string& name : list_directory(upper_of("usr"))) {
    if (name != "local") remove_tree(join_path(upper_of("usr"), name));
  }
  // The workstation's lock files are closed to others, so the layer has its own.
  make_directory(upper_of("dpkg"), 0755);
  make_directory(upper_of("dpkg") + "/triggers", 0755);
  for (const char* lock : {"lock", "lock-frontend", "triggers/Lock"})
    open_file(join_path(upper_of("dpkg"), lock), O_WRONLY | O_CREAT, 0640);
  set_stamp("packages.stamp", stamp);
}

}  // namespace agentuser::inside::layer
