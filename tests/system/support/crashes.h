// Killing the product in the middle of its work, and seeing what is left.
#pragma once

#include <fstream>

#include "support/lab.h"

namespace agentuser::lab {

/// What a command says when the daemon dies under its call, and under its login.
inline constexpr auto kCallCutShort = "agentuserd stopped before it answered";
inline constexpr auto kLoginCutShort = "agentuserd does not answer";

/// The failpoints of an owner's programs work for as long as this object lives.
class OwnersFailpoints {
 public:
  /// Returns a file that goes when the failpoint is reached.
  static fs::path arm(const User& owner, const std::string& name) {
    return owner.write(fs::path(kDirectory) / name, "");
  }

 private:
  static constexpr auto kDirectory = "/run/agentuser/owners-failpoints";
  Change directory_{std::string("install -d -m 1777 ") + kDirectory,
                    std::string("rm -r ") + kDirectory};
};

inline void await_daemon() {
  EXPECT_TRUE(eventually([] { return root().agentuser({"list"}); }, Succeeds()));
}

/// Runs `command` with the daemon's failpoint armed, and expects the daemon to have died there.
inline void crash_daemon_at(const std::string& failpoint, const User& user,
                            const Arguments& command, const std::string& error = kCallCutShort) {
  const fs::path armed = "/run/agentuser/failpoint-" + failpoint;
  std::ofstream(armed).close();
  EXPECT_THAT(user.run(command), FailsWith(error));
  EXPECT_FALSE(fs::remove(armed)) << "the failpoint was not reached";
  await_daemon();
}

/// Kills the daemon `delay` after the start of `command`, and waits for the next one.
inline Result kill_daemon_during(const User& user, const Arguments& command,
                                 std::chrono::nanoseconds delay, const Options& options = {}) {
  const pid_t daemon = std::stoi(root().sh("systemctl show -P MainPID agentuserd").text());
  if (daemon <= 1) throw std::runtime_error("the daemon is not running");
  Process process = user.start(command, options);
  std::this_thread::sleep_for(delay);
  ::kill(daemon, SIGKILL);
  Result result = process.wait();
  EXPECT_FALSE(result.timed_out) << result;
  EXPECT_TRUE(eventually([&] { return !fs::exists("/proc/" + std::to_string(daemon)); }));
  await_daemon();
  return result;
}

/// The agent's record, or null if it has none.
inline Json stored_record(const std::string& name) {
  std::ifstream file("/var/lib/agentuser/agents/" + name + "/record.json");
  return file ? Json::parse(file) : Json();
}

/// "ready", "gone", or the operation that is unfinished.
inline std::string phase_of(const std::string& name) {
  if (!fs::exists("/var/lib/agentuser/agents/" + name)) return "gone";
  const Json record = stored_record(name);
  return record.is_null() ? "a directory without a record" : record.at("phase").get<std::string>();
}

/// The lines and files that name an agent or its uid, although it has no record.
inline std::string remains_of_agents() {
  return root()
      .sh(R"sh(cd /var/lib/agentuser; shopt -s nullglob; set +e
        for name in $(grep -ho '\bagent-[a-z0-9_-]*' /etc/{passwd,shadow,group}); do
          [ -e agents/${name#agent-} ] || grep $name /etc/{passwd,shadow,group}
        done
        for home in homes/*; do [ -e agents/${home#*/} ] || echo $home; done
        for file in markers/* keys/* /run/agentuser/sandboxes/*; do
          grep -qsE "\"uid\": ?${file##*/}\b" /dev/null agents/*/record.json || echo $file
        done)sh")
      .text();
}

}  // namespace agentuser::lab
