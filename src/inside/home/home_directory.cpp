#include "inside/home/home_directory.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include "lib/base/error.h"
#include "lib/base/file_stamp.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

namespace agentuser::inside::home {
namespace {

constexpr char kUnfinished[] = ".agentuser-unfinished";

}  // namespace

HomeDirectory::HomeDirectory(const std::string& path)
    : path_(path), top_(open_file(path, O_PATH | O_DIRECTORY)) {}

int HomeDirectory::parent_of(const std::string& path, Missing missing) {
  if (!is_normal_path("/" + path)) throw Error("the path " + printable(path) + " is malformed");
  const std::string parent = parent_path("/" + path);
  if (last_parent_ && parent == last_parent_path_) return last_parent_.get();
  last_parent_path_ = parent;
  last_parent_ = duplicate(top_.get());
  for (const std::string& name : split(parent, '/')) {
    if (name.empty() || !last_parent_) continue;
    if (missing == Missing::kMake) ::mkdirat(last_parent_.get(), name.c_str(), 0700);
    last_parent_.reset(
        ::openat(last_parent_.get(), name.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  }
  if (missing == Missing::kMake) check(last_parent_.get(), "make the directory of", path);
  return last_parent_.get();
}

std::string HomeDirectory::stamp(const std::string& path) {
  struct stat status {};
  if (::fstatat(parent_of(path, Missing::kFail), base_name(path).c_str(), &status,
                AT_SYMLINK_NOFOLLOW) != 0) {
    return "";
  }
  FileStamp stamp;
  stamp.add(status);
  return std::to_string(stamp.value());
}

std::optional<std::string> HomeDirectory::read(const std::string& path, std::size_t limit) {
  const Fd file(::openat(parent_of(path, Missing::kFail), base_name(path).c_str(),
                         O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC));
  if (!file) return std::nullopt;
  const struct stat status = stat_of(file.get());
  if (!S_ISREG(status.st_mode) || std::cmp_greater(status.st_size, limit)) return std::nullopt;
  return read_all(file.get(), limit, path);
}

void HomeDirectory::write(const std::string& path, std::string_view contents, bool executable) {
  const int parent = parent_of(path, Missing::kMake);
  ::unlinkat(parent, kUnfinished, 0);
  const Fd made(::openat(parent, kUnfinished, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                         executable ? 0700 : 0600));
  write_all(check(made.get(), "make", path), contents);
  check(::renameat(parent, kUnfinished, parent, base_name(path).c_str()), "replace", path);
}

void HomeDirectory::link(const std::string& path, const std::string& target) {
  const int parent = parent_of(path, Missing::kMake);
  ::unlinkat(parent, base_name(path).c_str(), 0);
  check(::symlinkat(target.c_str(), parent, base_name(path).c_str()), "make", path);
}

void HomeDirectory::move(const std::string& from, const std::string& to) {
  const Fd source = duplicate(parent_of(from, Missing::kMake));
  const int target = parent_of(to, Missing::kMake);
  remove_tree(join_path(path_, to));
  check(::renameat(source.get(), base_name(from).c_str(), target, base_name(to).c_str()),
        "move aside", from);
}

void HomeDirectory::remove(const std::string& path) {
  int flags = 0;
  for (std::string at = "/" + path; at != "/"; at = parent_path(at), flags = AT_REMOVEDIR) {
    if (::unlinkat(parent_of(at.substr(1), Missing::kFail), base_name(at).c_str(), flags) != 0)
      break;
  }
}

// NOLINTNEXTLINE(misc-no-recursion): `depth` bounds it.
void HomeDirectory::prune(const std::string& path, int depth) {
  if (depth == 0) {
    ::unlinkat(parent_of(path, Missing::kFail), base_name(path).c_str(), AT_REMOVEDIR);
    return;
  }
  if (!open_beneath(top_.get(), path, O_RDONLY | O_DIRECTORY)) return;
  for (const std::string& name : list_directory(join_path(path_, path)))
    prune(join_path(path, name), depth - 1);
}

}  // namespace agentuser::inside::home
