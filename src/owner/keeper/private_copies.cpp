// The agent can put anything in a copied directory, so a name below one is reached through no
// symlink, and is only ever removed or newly made.
#include "owner/keeper/private_copies.h"

#include <sys/sendfile.h>
#include <unistd.h>

#include "owner/git/config_merge.h"
#include "owner/git/repository_layout.h"
#include "owner/keeper/in_place.h"

namespace agentuser::owner::keeper {
namespace {

/// Beside each copy is what the owner had when it was last brought up to date.
std::string base_of(const Cover& cover) { return cover.contents + ".base"; }

bool is_git_config(const Cover& cover) {
  return base_name(cover.path) == git::kConfigFile ||
         base_name(cover.path) == git::kWorktreeConfigFile;
}

std::string merged_text(const Cover& cover, const std::string& base, const std::string& owners,
                        const std::string& agents) {
  if (is_git_config(cover)) {
    const auto parse = [](const std::string& text) {
      auto config = git::parse_git_config(text);
      if (!config) throw Error("git cannot be run");
      return std::move(*config);
    };
    return git::format_git_config(
        git::merge_owners_changes(parse(base), parse(owners), parse(agents)));
  }
  try {
    const auto parse = [&](const std::string& text) { return parse_json(text, cover.path); };
    return dump_json(merge_owners_json(parse(base), parse(owners), parse(agents)), 2) + "\n";
  } catch (const Error&) {
    return owners;
  }
}

}  // namespace

Json merge_owners_json(const Json& base, const Json& owners, Json agents) {
  if (base == owners) return agents;
  if (base.type() != owners.type() || agents.type() != owners.type() || !owners.is_structured())
    return owners;
  if (owners.is_array()) {
    const auto holds = [](const Json& list, const Json& item) {
      return std::find(list.begin(), list.end(), item) != list.end();
    };
    Json merged = owners;
    for (const Json& item : agents) {
      if (!holds(base, item) && !holds(owners, item)) merged.push_back(item);
    }
    return merged;
  }
  for (const auto& item : base.items()) {
    if (!owners.contains(item.key())) agents.erase(item.key());
  }
  for (const auto& item : owners.items()) {
    const Json before =
        base.value(item.key(), item.value().is_structured() ? Json(item.value().type()) : Json());
    if (base.contains(item.key()) && before == item.value()) continue;
    agents[item.key()] = agents.contains(item.key())
                             ? merge_owners_json(before, item.value(), agents[item.key()])
                             : item.value();
  }
  return agents;
}

bool PrivateCopies::may_copy(const tree::Inode& file, const std::string& path) const {
  if (context_.earlier_covers.strongest(path) == CoverKind::kHide) return false;
  if (file.is_symlink() || (file.mode() & S_IROTH) != 0) return true;
  const bool is_ours =
      file.uid() == context_.config.owner.uid || file.uid() == context_.config.agent.uid;
  return is_ours && (file.is_directory() || file.links() == 1);
}

std::optional<std::string> PrivateCopies::read(const std::string& name) const {
  const auto file = tree::Inode::open(directory_.get(), name);
  return file ? git::read_control_file(*file) : std::nullopt;
}

void PrivateCopies::write(const std::string& name, const std::string& contents) const {
  const Fd file = open_beneath(directory_.get(), name, O_WRONLY | O_CREAT | O_NONBLOCK);
  check(::fchmod(check(file.get(), "write a private copy"), 0666), "write a private copy");
  write_in_place(file.get(), contents);
}

bool PrivateCopies::refresh(const Cover& cover) const {
  const auto file = context_.trees.open_file(cover.path);
  if (!directory_ || !file || !may_copy(*file, cover.path)) return false;
  return run_and_log([&] {
           file->is_directory() ? refresh_directory(cover) : refresh_file(cover, *file);
         }) == 0;
}

void PrivateCopies::refresh_file(const Cover& cover, const tree::Inode& file) const {
  const auto owners = git::read_control_file(file);
  if (!owners) throw Error(printable(cover.path) + " cannot be read, or is over 1 MiB");
  const auto base = read(base_of(cover));
  const auto agents = read(cover.contents);
  if (base == owners && agents) return;
  write(cover.contents,
        !base || !agents || agents == base ? *owners : merged_text(cover, *base, *owners, *agents));
  write(base_of(cover), *owners);
}

void PrivateCopies::refresh_directory(const Cover& cover) const {
  using Stamps = std::map<std::string, std::string>;
  Stamps before;
  // Without the list, everything is copied again.
  if (const auto text = read(base_of(cover))) run_and_log([&] { before = unpack<Stamps>(*text); });
  Stamps now;
  std::size_t bytes = 0;
  context_.trees.walk_from(
      cover.path, [&](const tree::OpenTree& tree, const tree::WalkEntry& entry) {
        const auto file = tree::Inode::open(entry.directory, entry.name);
        if (!file || file->mount() != tree.top.mount() || !may_copy(*file, entry.path)) return Fd();
        const struct stat status = stat_of(file->fd());
        bytes += static_cast<std::size_t>(status.st_size);
        if (now.size() == kMaxEntries || bytes > kMaxBytes)
          throw Error(printable(cover.path) + " is too large to copy");
        const std::string name = cover.contents + entry.path.substr(cover.path.size());
        // Sharing a file changes its ctime, which must not undo what the agent did to its copy.
        now[name] = file->is_directory()
                        ? "directory"
                        : dump_json({status.st_ino, status.st_size, status.st_mtim.tv_sec,
                                     status.st_mtim.tv_nsec, status.st_mode & S_IXUSR});
        if (!before.contains(name) || before.at(name) != now[name]) copy_entry(*file, name);
        return file->is_directory() ? file->reopen() : Fd();
      });
  for (auto each = before.rbegin(); each != before.rend(); ++each) {
    const Fd parent =
        open_beneath(directory_.get(), parent_path(each->first), O_PATH | O_DIRECTORY);
    if (!now.contains(each->first) && each->first != cover.contents)
      ::unlinkat(parent.get(), base_name(each->first).c_str(),
                 each->second == "directory" ? AT_REMOVEDIR : 0);
  }
  if (now != before) write(base_of(cover), pack(now).bytes);
}

void PrivateCopies::copy_entry(const tree::Inode& file, const std::string& name) const {
  const Fd parent = open_beneath(directory_.get(), parent_path(name), O_PATH | O_DIRECTORY);
  // The agent has removed its copy of the directory.
  if (!parent) return;
  const std::string last = base_name(name);
  ::unlinkat(parent.get(), last.c_str(), 0);
  if (file.is_symlink()) {
    check(::symlinkat(file.link_target().c_str(), parent.get(), last.c_str()), "copy", last);
  } else if (file.is_directory()) {
    ::mkdirat(parent.get(), last.c_str(), 0777);
    ::fchmod(open_beneath(parent.get(), last, O_RDONLY | O_DIRECTORY).get(), 0777);
  } else if (const Fd source = file.is_regular() ? file.reopen() : Fd()) {
    const Fd copy = open_beneath(parent.get(), last, O_WRONLY | O_CREAT | O_EXCL);
    check(::fchmod(check(copy.get(), "copy", last), (file.mode() & S_IXUSR) != 0 ? 0777 : 0666),
          "copy", last);
    const off_t size = stat_of(source.get()).st_size;
    if (::sendfile(copy.get(), source.get(), nullptr,
                   std::min(static_cast<std::size_t>(size), kMaxBytes)) != size)
      throw_errno("copy", last);
  }
}

void PrivateCopies::pass_on_tracking(const Cover& cover) const {
  if (base_name(cover.path) != git::kConfigFile || !refresh(cover)) return;
  const auto owners = read(base_of(cover));
  const auto agents = read(cover.contents);
  if (!owners || !agents || owners == agents) return;
  const auto theirs = git::parse_git_config(*owners);
  const auto ours = git::parse_git_config(*agents);
  const git::GitConfig changes =
      theirs && ours ? git::tracking_changes(*theirs, *ours) : git::GitConfig();
  const auto repository = context_.trees.open_file(parent_path(cover.path));
  if (changes.empty() || !repository) return;
  const std::string changed = git::with_changes(*owners, changes);
  if (changed.size() > kSmallFileLimit / 2) return;

  // This is git's own lock. If it is taken, or the owner has changed the file meanwhile, the
  // tracking passes with the agent's next change.
  constexpr char kLock[] = "config.lock";
  if (!open_beneath(repository->fd(), kLock, O_WRONLY | O_CREAT | O_EXCL)) return;
  run_and_log([&] {
    const auto file = context_.trees.open_file(cover.path);
    if (!file || file->links() != 1 || git::read_control_file(*file) != owners) return;
    write_in_place(open_to_write(*file).get(), changed);
    write(base_of(cover), changed);
  });
  ::unlinkat(repository->fd(), kLock, 0);
}

int PrivateCopies::change_attributes(const Cover& cover, const AgentRequest& request) const {
  Fd opened = open_beneath(directory_.get(),
                           cover.contents + request.path.substr(cover.path.size()), O_PATH);
  if (!opened) return EPERM;
  const tree::Inode copy(std::move(opened));
  if (copy.id().inode != request.inode) return EPERM;
  // The agent is among the "others" of a copy, so only the right to execute a file can change.
  const mode_t mode = copy.is_directory() || (request.mode & S_IXUSR) != 0 ? 0777 : 0666;
  const int result = request.action == FileAction::kSetMode
                         ? ::chmod(copy.path().c_str(), mode)
                         : ::utimensat(copy.fd(), "", request.times.data(), AT_EMPTY_PATH);
  return result == 0 ? 0 : errno;
}

}  // namespace agentuser::owner::keeper
