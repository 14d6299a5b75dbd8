#include "root/keeper/replace_by_copy.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include <array>

#include "lib/base/error.h"
#include "lib/tree/walk.h"

namespace agentuser::root::keeper {
namespace {

/// Runs `action` while the file's own user has `bits`.
void with_user_bits(OwnerCredentials& credentials, const tree::Inode& file, mode_t bits,
                    const std::function<void()>& action) {
  if ((file.mode() & bits) == bits) return action();
  const auto set_mode = [&](mode_t mode) {
    credentials.as_owner_of(
        file, [&] { check(::chmod(file.path().c_str(), mode & ALLPERMS), "change a mode"); });
  };
  set_mode(file.mode() | bits);
  try {
    action();
  } catch (const SystemError&) {
    set_mode(file.mode());
    throw;
  }
  set_mode(file.mode());
}

void open_to_both(OwnerCredentials& credentials, tree::Inode directory,
                  const tree::Parties& parties) {
  credentials.as_owner_of(directory, [&] {
    tree::unlock_directory(directory);
    directory.refresh();
    tree::repair(directory, parties);
  });
}

void copy_contents(OwnerCredentials& credentials, const tree::Inode& file, int directory,
                   const std::string& copy) {
  Fd source;
  with_user_bits(credentials, file, S_IRUSR, [&] {
    credentials.as_owner_of(file, [&] {
      source = file.reopen();
      check(source.get(), "read a file");
    });
  });
  const Fd target(check(
      ::openat(directory, copy.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600), "copy"));
  constexpr std::size_t kChunk = 64U << 20U;
  with_user_bits(credentials, file, S_IRUSR, [&] {
    while (check(::sendfile(target.get(), source.get(), nullptr, kChunk), "copy a file") > 0) {
    }
  });
  check(::fsync(target.get()), "copy a file");
}

void move_entries(OwnerCredentials& credentials, const tree::Inode& from, const tree::Inode& to,
                  const tree::Parties& parties) {
  open_to_both(credentials, tree::Inode(duplicate(from.fd())), parties);
  open_to_both(credentials, tree::Inode(duplicate(to.fd())), parties);
  const Fd listing = from.reopen();
  for (const tree::ListedName& entry : tree::list_names(check(listing.get(), "list a directory"))) {
    const char* name = entry.name.c_str();
    const auto move = [&] { check(::renameat(from.fd(), name, to.fd(), name), "move", name); };
    const tree::Inode child = tree::open_or_throw(from.fd(), entry.name);
    if (!child.is_directory() || (child.uid() != parties.agent && child.uid() != parties.owner)) {
      move();
      continue;
    }
    // Moving a directory rewrites its "..", which takes the right to write in it.
    with_user_bits(credentials, child, S_IWUSR, [&] { credentials.as_owner_of(child, move); });
  }
}

void make_copy(OwnerCredentials& credentials, int directory, const std::string& copy,
               const tree::Inode& file, const tree::Parties& parties) {
  if (file.is_directory()) {
    // One that is there already holds the entries that an interrupted run had moved.
    if (::mkdirat(directory, copy.c_str(), 0700) < 0 && errno != EEXIST) throw_errno("copy");
    const tree::Inode target = tree::open_or_throw(directory, copy);
    if (!target.is_directory() || target.uid() != parties.owner) {
      throw SystemError("cannot copy a directory", EEXIST);
    }
    move_entries(credentials, file, target, parties);
    return;
  }
  ::unlinkat(directory, copy.c_str(), 0);
  if (file.is_regular()) {
    copy_contents(credentials, file, directory, copy);
  } else if (file.is_symlink()) {
    check(::symlinkat(file.link_target().c_str(), directory, copy.c_str()), "copy a link");
  } else {
    check(::mknodat(directory, copy.c_str(), (file.mode() & S_IFMT) | 0600, 0), "copy");
  }
}

}  // namespace

void replace_by_copy(OwnerCredentials& credentials, int directory, const std::string& name,
                     const tree::Inode& file, tree::Permissions permissions,
                     const tree::Parties& parties) {
  const std::string copy = ".agentuser-copy-" + std::to_string(file.id().inode);
  const struct stat status = stat_of(file.fd());
  if (file.is_directory()) permissions.access.user = tree::kAllRights;

  with_user_bits(credentials, tree::Inode(duplicate(directory)), S_IRWXU, [&] {
    try {
      make_copy(credentials, directory, copy, file, parties);
    } catch (const SystemError&) {
      if (!file.is_directory()) ::unlinkat(directory, copy.c_str(), 0);
      throw;
    }
    const tree::Inode made = tree::open_or_throw(directory, copy);
    if (made.uid() != parties.owner) throw SystemError("cannot copy " + name, EEXIST);
    made.set_permissions(made.permissions(), permissions);
    const std::array<timespec, 2> times{status.st_atim, status.st_mtim};
    check(::utimensat(directory, copy.c_str(), times.data(), AT_SYMLINK_NOFOLLOW), "copy", name);
    check(::renameat(directory, copy.c_str(), directory, name.c_str()), "replace", name);
  });
}

}  // namespace agentuser::root::keeper
