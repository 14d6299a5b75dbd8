#include "root/agents/sign_ins.h"

#include <unistd.h>

#include <mutex>

#include "root/agents/secrets.h"

namespace agentuser::root::agents {
namespace {

constexpr std::size_t kMaxSignIns = 16;

/// A removal does not take it, since agents can make that last long.
std::mutex changing_sign_ins;

std::string sign_in_path(const Identity& owner, const std::string& preset) {
  if (preset.empty() || preset.size() > 128 || preset.starts_with('.') ||
      preset.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-.") != preset.npos) {
    throw Error("that is not the name of a preset", "agentuser login claude", ErrorKind::kInvalid);
  }
  return join_path(sign_ins_directory(owner.uid, owner.name), preset);
}

}  // namespace

std::string sign_ins_directory(uid_t owner, const std::string& owner_name) {
  return owners_state_path(owner, owner_name, ".sign-in");
}

bool open_sign_in(const Identity& owner, const std::string& preset) {
  const std::string path = sign_in_path(owner, preset);
  const std::scoped_lock lock(changing_sign_ins);
  const bool is_new = !path_exists(path);
  if (is_new && list_directory(parent_path(path)).size() >= kMaxSignIns)
    throw Error("there can be 16 sign-ins at most", "agentuser logout PRESET", ErrorKind::kInvalid);
  // An agent changes only what is in the preset's directory, so no symlink can be on this path.
  make_directory(parent_path(path), 0700);
  make_directory(path, 0700);
  check(::chown(path.c_str(), owner.uid, owner.gid), "give away", path);
  return is_new;
}

void remove_sign_in(const Identity& owner, const std::string& preset) {
  const std::string path = sign_in_path(owner, preset);
  if (!path_exists(path)) {
    throw Error("your agents share no sign-in to " + preset,
                "agentuser status, which lists an agent's", ErrorKind::kNotFound);
  }
  remove_tree(path);
}

}  // namespace agentuser::root::agents
