#include "support/user.h"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include <sstream>
#include <stdexcept>
#include <utility>

#include "support/terminal.h"

namespace agentuser::lab {

User::User(const std::string& name, Arguments wrapper) : name_(name), wrapper_(std::move(wrapper)) {
  if (::geteuid() != 0 || !fs::exists("/lab/guest/provision")) {
    throw std::runtime_error("system tests run only in the lab; try: sudo scripts/test");
  }
  const passwd* account = ::getpwnam(name.c_str());
  if (account == nullptr) throw std::runtime_error("no account is called " + name);
  home_ = account->pw_dir;
  const std::string path = account->pw_uid == 0
                               ? "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
                               : "/usr/local/bin:/usr/bin:/bin";
  environment_ = {{"HOME", home_}, {"USER", name},      {"LOGNAME", name},
                  {"PATH", path},  {"LANG", "C.UTF-8"}, {"SHELL", account->pw_shell}};

  int count = 256;
  identity_ = {account->pw_uid, account->pw_gid,
               std::vector<gid_t>(static_cast<std::size_t>(count))};
  ::getgrouplist(name.c_str(), identity_.gid, identity_.groups.data(), &count);
  identity_.groups.resize(static_cast<std::size_t>(count));
}

Process User::start(const Arguments& arguments, const Options& options) const {
  Options whole = options;
  whole.cwd = options.cwd.empty() ? home_ : home_ / options.cwd;
  whole.env.insert(environment_.begin(), environment_.end());
  return {identity_, concat(wrapper_, arguments), whole};
}

Result User::run(const Arguments& arguments, const Options& options) const {
  return start(arguments, options).wait();
}

Result User::sh(const std::string& script, const Options& options) const {
  return run(bash(script), options);
}

Result User::agentuser(const Arguments& arguments, const Options& options) const {
  return run(concat({"agentuser"}, arguments), options);
}

Terminal User::terminal(const Arguments& arguments, const Options& options) const {
  return {*this, arguments.empty() ? Arguments{"env", "PS1=$ ", "bash", "--norc"} : arguments,
          options};
}

fs::path User::write(const fs::path& path, const std::string& content, mode_t mode) const {
  fs::path full = home_ / path;
  std::ostringstream octal;
  octal << std::oct << mode;
  // The mode is set only if it differs, since a user may write to a file that they cannot chmod.
  const auto* script =
      R"sh(mkdir -p "${1%/*}/"; cat >"$1"; [ "$(stat -Lc %a "$1")" = "$2" ] || chmod "$2" "$1")sh";
  run({"sh", "-ec", script, "write", full, octal.str()}, {.input = content}).check();
  return full;
}

fs::path User::mkdir(const fs::path& path) const {
  run({"mkdir", "-p", home_ / path}).check();
  return home_ / path;
}

std::string User::read(const fs::path& path) const {
  return run({"cat", home_ / path}).check().out;
}

void User::prepend_path(const fs::path& directory) {
  environment_["PATH"] = (home_ / directory).string() + ':' + environment_["PATH"];
}

const User& root() {
  static const User user("root");
  return user;
}

Arguments bash(const std::string& script) { return {"bash", "-e", "-o", "pipefail", "-c", script}; }

}  // namespace agentuser::lab
