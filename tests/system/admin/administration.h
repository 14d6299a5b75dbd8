// What the administrator's tests share.
#pragma once

#include "support/lab.h"

namespace agentuser::lab {

using testing::AllOf;
using testing::AnyOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

/// A file in policy.d, for as long as this object lives. Declare it after the people.
class PolicyFile {
 public:
  static constexpr auto kPath = "/etc/agentuser/policy.d/test.toml";

  explicit PolicyFile(const std::string& text) { replace(text); }
  PolicyFile(const PolicyFile&) = delete;
  PolicyFile& operator=(const PolicyFile&) = delete;
  ~PolicyFile() { EXPECT_THAT(root().run({"rm", path_}), Succeeds()); }

  /// In one step, as an editor or Ansible does it.
  void replace(const std::string& text) const {
    root().run({"mv", root().write(path_ + ".new", text), path_}).check();
  }

 private:
  std::string path_ = kPath;
};

/// Calls the daemon without the agentuser command. A failure prints the error's name.
inline Result call_method(const User& caller, const std::string& method, const std::string& name,
                          const Json& options = Json::object()) {
  return caller.run(
      {"dbus-send", "--system", "--print-reply=literal", "--reply-timeout=100000",
       "--dest=org.agentuser.Manager1", "/org/agentuser/Manager1",
       "org.agentuser.Manager1." + method, "string:" + name, "string:" + options.dump()},
      {.cwd = "/"});
}

inline Json everyones_agents() {
  return Json::parse(root().agentuser({"list", "--all", "--json"}).text());
}

inline std::string state_of(const Agent& agent) { return agent.status().at("state"); }

/// These two do not ask the daemon, so they cannot be what makes it act.
inline bool has_account(const std::string& agent) {
  return root().run({"getent", "passwd", "agent-" + agent}).ok();
}
inline bool has_processes(const Agent& agent) {
  return root().run({"pgrep", "--uid", agent.user()}).ok();
}

/// The messages that the manual's journalctl command gives for an agent's name.
inline std::string audit_trail(const std::string& agent) {
  return root()
      .run({"journalctl", "--output=cat", "--identifier=agentuser", "_UID=0",
            "AGENTUSER_AGENT=" + agent})
      .text();
}

/// Starts a login that stays, and waits until it is inside.
inline Process keep_busy(const Agent& agent) {
  Process login = agent.start(bash("echo inside; exec sleep infinity"));
  login.wait_for_output("inside");
  return login;
}

inline constexpr char kAdministratorsPassword[] = "correct-horse";

inline void set_password(const User& user) {
  root().run({"chpasswd"}, {.input = user.name() + ":" + kAdministratorsPassword + "\n"}).check();
}

}  // namespace agentuser::lab
