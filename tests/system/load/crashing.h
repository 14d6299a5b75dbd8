// Bringing the subject into the state that an operation needs, and crashing that operation.
#pragma once

#include <random>

#include "load/subject.h"

namespace agentuser::lab {

/// In place of a failpoint, the daemon or the command is killed at a random moment.
inline constexpr std::string_view kKillDaemon = "a kill of the daemon";
inline constexpr std::string_view kKillCommand = "a kill of the command";

class Crashing : public Subject {
 public:
  explicit Crashing(unsigned seed) : random_(seed) {}

 protected:
  // Setting the scene.

  bool toss() { return random_() % 2 == 0; }
  std::string one_of(const Arguments& choices) { return choices.at(random_() % choices.size()); }
  [[nodiscard]] bool is_random() const { return point_ == kKillDaemon || point_ == kKillCommand; }

  /// A sandbox without a network starts sooner, so most have none.
  Arguments creation(const std::string& share) {
    return {"create",
            kName,
            site->path,
            "--share",
            share,
            "--network",
            one_of({"none", "none", "internet"})};
  }

  /// A change of the mode, the project or the owner refuses to drop changes that wait.
  void apply_what_waits() {
    if (mode() != "review") return;
    end_login();
    command({"apply", kName}).check();
    site->work = seen;
  }

  void modify(const Arguments& flags) {
    command(concat({"modify", kName}, flags)).check();
    record = stored_record(kName);
  }

  /// Gives an agent in one of `modes`.
  void have_agent(const Arguments& modes = {"acl", "mapped", "review"}) {
    const std::string share = one_of(modes);
    if (!exists()) {
      command(creation(share)).check();
      adopt();
    } else if (std::ranges::count(modes, mode()) == 0) {
      apply_what_waits();
      modify({"--share", share});
    }
  }

  /// The same, with new work to lose.
  void have_work(const Arguments& modes = {"acl", "mapped", "review"}) {
    have_agent(modes);
    work(toss());
    const Json& steps = note_history();
    if (mode() != "review") EXPECT_FALSE(steps.empty());
  }

  // Crashing.

  /// A random moment is within a span that follows what the operation takes on this machine.
  void kill_at_random(const User& user, const Arguments& line, const std::string& input) {
    static std::map<std::string, std::chrono::nanoseconds> spans;
    auto& span = spans.try_emplace(operation_ + std::string(point_), 500ms).first->second;
    const auto delay = span * static_cast<int>(random_() % 1000) / 1000;
    if (point_ == kKillDaemon) {
      was_cut_short_ = !kill_daemon_during(user, line, delay, {.input = input}).ok();
    } else {
      Process process = user.start(line);
      std::this_thread::sleep_for(delay);
      process.kill();
      was_cut_short_ = !process.wait().ok();
    }
    span = was_cut_short_ ? span * 4 / 3 : span / 2;
  }

  /// Runs `agentuser ARGUMENTS` into the crash, and waits for the agent `name` to be recovered.
  void crash_as(const User& user, const Arguments& arguments, const std::string& name = kName,
                const std::string& input = "") {
    const Arguments line = concat({"agentuser"}, arguments);
    if (is_random()) {
      kill_at_random(user, line, input);
    } else {
      crash_daemon_at(std::string(point_), user, line,
                      arguments.front() == "run" ? kLoginCutShort : kCallCutShort);
    }
    EXPECT_TRUE(eventually([&] { return phase_of(name); }, testing::AnyOf("ready", "gone")));
  }

  void crash(const Arguments& arguments) { crash_as(owner(), arguments); }

  /// The same, where the failpoint is in the command itself.
  void crash_command(const Arguments& arguments) {
    if (is_random()) return crash(arguments);
    OwnersFailpoints::arm(owner(), std::string(point_));
    EXPECT_THAT(command(arguments), ExitsWith(128 + SIGKILL));
  }

  /// Checks whether an operation took effect. It must have if it succeeded, and `at_failpoint`
  /// says what a crash at this failpoint leads to.
  bool took_effect(bool did, bool at_failpoint) const {
    if (!is_random()) {
      EXPECT_EQ(did, at_failpoint) << "whether the operation took effect";
    } else if (!was_cut_short_) {
      EXPECT_TRUE(did) << "the operation succeeded, and had no effect";
    }
    return did;
  }

  /// Crashes a `modify` of one setting. The record is then as it was, or differs only in that.
  void crash_setting(const Arguments& flags, const std::string& key, const Json& value) {
    crash(concat({"modify", kName}, flags));
    const Json now = stored_record(kName);
    const Json::json_pointer setting("/grant/settings" + key);
    if (!took_effect(now.value(setting, Json()) == value, true)) return;
    record[setting] = value;
    record[Json::json_pointer("/document" + key)] = value;
    // After a change of owner, the next `modify` records the new one's key and variables.
    if (record.value("ssh_key", "").empty()) take_from(now, {"/ssh_key", "/environment"});
  }

  void take_from(const Json& now, const Arguments& keys) {
    for (const std::string& key : keys)
      record[Json::json_pointer(key)] = now.at(Json::json_pointer(key));
  }

  /// Follows the agent to `target` if it went there. The project that it does not have is clean.
  bool follow_to(Site& target, bool at_failpoint) {
    const Json now = stored_record(kName);
    const bool moved = took_effect(
        now.at("grant").at("trees").at(0).at("path") == target.path.string(), at_failpoint);
    (moved ? *site : target).expect_intact(false);
    if (!moved) return false;
    site = &target;
    seen = target.work;
    take_from(now, {"/grant/trees", "/ssh_key", "/environment"});
    return true;
  }

  const OwnersFailpoints failpoints_{};
  std::mt19937 random_;
  std::string operation_;
  std::string_view point_;
  bool was_cut_short_ = false;
};

}  // namespace agentuser::lab
