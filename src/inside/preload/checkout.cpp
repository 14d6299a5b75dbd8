#include "inside/preload/checkout.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "inside/preload/keeper_client.h"
#include "inside/preload/whole_files.h"

namespace agentuser::inside::preload {
namespace {

/// Set for the git that puts files back, which must not start another.
constexpr char kPuttingBack[] = "AGENTUSER_PUTTING_BACK";

/// git works from the top of the checkout.
std::string absolute_path(const std::string& path) {
  PathBuffer directory{};
  return ::getcwd(directory.data(), directory.size()) == nullptr ? path
                                                                 : directory.data() + ("/" + path);
}

/// Makes `paths` what the index says, which git has not replaced yet.
void put_back(const std::set<std::string>& paths) {
  std::string list;
  for (const std::string& path : paths) {
    // What is read-only stays, and the second git has the keeper write it.
    ::unlink(path.c_str());
    for (std::string above = path; above.rfind('/') != above.npos;) {
      above.resize(above.rfind('/'));
      if (::rmdir(above.c_str()) < 0) break;
    }
    list.append(path).push_back('\0');
  }
  PathBuffer program{};
  const int input = memory_file_with(list);
  if (input < 0 || ::readlink("/proc/self/exe", program.data(), program.size() - 1) < 0) return;
  std::array<const char*, 8> arguments{"git", "checkout-index", "--force", "--quiet", "--index",
                                       "-z",  "--stdin",        nullptr};
  posix_spawn_file_actions_t actions{};
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  ::setenv(kPuttingBack, "1", 1);
  pid_t child = 0;
  if (::posix_spawn(&child, program.data(), &actions, nullptr, const_cast<char**>(arguments.data()),
                    environ) == 0)
    TEMP_FAILURE_RETRY(::waitpid(child, nullptr, 0));
}

}  // namespace

bool Checkout::is_index_lock(std::string_view path) {
  // `git stash` and `git commit` also make indexes such as "index.stash.PID" and "next-index-PID".
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return path.starts_with('/') && name.ends_with(".lock") && name.find("index") != name.npos &&
         path.find("/refs/") == path.npos && path.find("/objects/") == path.npos;
}

void Checkout::begin(std::string_view lock) { lock_ = lock; }

void Checkout::end() {
  finish_removal();
  lock_.clear();
  // The keeper covers the settings that have just come back, before the next command can write
  // them.
  if (!std::exchange(changed_, {}).empty()) ask_keeper({.action = FileAction::kCatchUp}, "/");
}

bool Checkout::concerns(std::string_view path) const {
  return is_under_way() && !path.starts_with('/') && !path.starts_with(".git/") &&
         !path.starts_with("../");
}

void Checkout::put_off_removal(const char* path) {
  finish_removal();
  removing_ = path;
}

void Checkout::finish_removal() {
  const std::string path = std::exchange(removing_, {});
  if (path.empty()) return;
  if (ask_keeper({.action = FileAction::kRemoveForGit}, absolute_path(path)) != 0) refuse(path);
  changed_.insert(path);
}

bool Checkout::remove_emptied_directory(const char* path) {
  errno = ask_keeper({.action = FileAction::kRemoveForGit}, absolute_path(path));
  return errno == 0;
}

int Checkout::open_draft(const char* path, mode_t mode) {
  if (!is_removing(path)) finish_removal();
  removing_.clear();
  draft_path_ = path;
  draft_mode_ = mode;
  draft_is_written_ = false;
  draft_ = memory_file_with({});
  if (draft_ < 0) refuse(path);
  return draft_;
}

std::optional<std::string> Checkout::finish_draft(int file, bool is_closing) {
  if (file != draft_ || file < 0) return std::nullopt;
  // The request to the keeper closes descriptors too.
  draft_ = -1;
  if (!std::exchange(draft_is_written_, true)) {
    const FileRequest request{.action = FileAction::kWriteForGit, .mode = draft_mode_ & 0777};
    if (ask_keeper(request, absolute_path(draft_path_), contents_of(file)) != 0)
      refuse(draft_path_);
    changed_.insert(draft_path_);
  }
  if (!is_closing) draft_ = file;
  return draft_path_;
}

void Checkout::refuse(const std::string& path) {
  std::string shown = path;
  for (char& letter : shown) {
    if (static_cast<unsigned char>(letter) < ' ' || letter == '\x7f') letter = '?';
  }
  static_cast<void>(
      std::fprintf(stderr,
                   "agentuser: git has to change %s, which is read-only here; no file was changed\n"
                   "  A file that can start programs on the owner's side takes only what the "
                   "owner's own commits hold,\n"
                   "  and one that the owner hid or protected never changes.\n"
                   "  try: ask the owner to run this git command outside\n",
                   shown.c_str()));
  // The index that git has written so far is of no use, and the second git needs the lock.
  ::unlink(std::exchange(lock_, {}).c_str());
  if (std::getenv(kPuttingBack) == nullptr) put_back(std::exchange(changed_, {}));
  // This is git's status for a fatal error. Its own handlers remove its other locks.
  std::exit(128);
}

}  // namespace agentuser::inside::preload
