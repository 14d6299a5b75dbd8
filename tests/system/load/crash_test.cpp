// Two thousand crashes, in every operation, lose nothing.
// AGENTUSER_TEST_SEEDS, a list of numbers with spaces between, replaces the fixed seeds, and
// AGENTUSER_TEST_CRASHES is the number of crashes for each. A seed fixes the order of the
// operations, but not how far one gets before a kill at a random moment.
#include <random>
#include <set>

#include "load/subject.h"

namespace agentuser::lab {
namespace {

using testing::AnyOf;

/// In place of a failpoint, the daemon or the command is killed at a random moment.
constexpr std::string_view kKillDaemon = "a kill of the daemon";
constexpr std::string_view kKillCommand = "a kill of the command";

/// An agent's life under one seed. Each public operation sets the scene, crashes at `point_`, and
/// brings the model up to date with whichever outcome is allowed.
class Crashes : public Subject {
 public:
  struct Plan {
    std::string operation;
    void (Crashes::*run)();
    std::string_view point;
  };

  explicit Crashes(unsigned seed) : random_(seed) {}

  static std::vector<Plan> all_plans() {
    std::vector<Plan> plans;
    const auto add = [&](const char* operation, void (Crashes::*run)(),
                         const std::vector<std::string_view>& points) {
      for (const std::string_view point : points) plans.push_back({operation, run, point});
    };
    const std::vector<std::string_view> creating{"recorded", "marked",         "account-added",
                                                 "admitted", "key-authorized", kKillDaemon};
    const std::vector<std::string_view> sharing_anew{"recorded", "handed-back", "released",
                                                     "admitted", kKillDaemon};
    const std::vector<std::string_view> undoing{"undo-planned", "undo-removed", "undo-staged",
                                                "undo-placed", "undo-applied"};
    add("create", &Crashes::create, creating);
    add("fork", &Crashes::fork, creating);
    add("destroy", &Crashes::destroy,
        {"recorded", "handed-back", "released", "account-deleted", "account-removed", kKillDaemon});
    add("modify --share", &Crashes::change_mode, sharing_anew);
    add("modify --project", &Crashes::change_project, sharing_anew);
    add("modify --owner", &Crashes::change_owner,
        {"handed-back", "released", "area-moved-aside", "recorded", "admitted"});
    add("modify --set files.protect", &Crashes::change_guard,
        {"recorded", "admitted", kKillDaemon});
    add("modify --set env", &Crashes::change_variable, {"recorded", kKillDaemon});
    add("modify --reset-root", &Crashes::reset_root, {"recorded", "area-moved-aside", kKillDaemon});
    add("start", &Crashes::start, {"init-started", kKillDaemon});
    add("stop", &Crashes::stop, {kKillDaemon});
    add("sync", &Crashes::sync, {"admitted", kKillDaemon});
    add("apply", &Crashes::apply, {"apply-written", "copy-dropped", kKillDaemon, kKillCommand});
    add("discard", &Crashes::discard, {kKillDaemon});
    add("secret", &Crashes::change_secret, {kKillDaemon});
    add("secret --all", &Crashes::change_shared_secret, {kKillDaemon});
    add("undo", &Crashes::undo, undoing);
    add("redo", &Crashes::redo, undoing);
    add("recording", &Crashes::record_history,
        {"history-noted", "history-copied", "history-recorded"});
    return plans;
  }

  /// The plans are dealt like cards, so each has its turn before any has a second.
  const Plan& deal() {
    if (dealt_ % deck_.size() == 0) std::ranges::shuffle(deck_, random_);
    return deck_.at(dealt_++ % deck_.size());
  }

  /// Returns whether the crash came before the operation's end.
  bool play(const Plan& plan) {
    operation_ = plan.operation;
    point_ = plan.point;
    was_cut_short_ = true;
    (this->*plan.run)();
    if (!testing::Test::HasFailure()) expect_nothing_lost();
    end_login();
    return was_cut_short_;
  }

 private:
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
    EXPECT_TRUE(eventually([&] { return phase_of(name); }, AnyOf("ready", "gone")));
  }

  void crash(const Arguments& arguments) { crash_as(owner(), arguments); }

  /// For a failpoint in the command itself.
  void crash_command(const std::string& verb) {
    OwnersFailpoints::arm(owner(), std::string(point_));
    EXPECT_THAT(command({verb, kName}), ExitsWith(128 + SIGKILL));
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

  // The operations.

  void create() {
    if (exists()) command({"destroy", kName, "--force"}).check();
    record = nullptr;
    crash(creation(one_of({"acl", "mapped", "review"})));
    if (took_effect(phase_of(kName) == "ready", false)) adopt();
  }

  void fork() {
    have_work();
    crash_as(owner(), {"fork", kName, "copy"}, "copy");
    if (!took_effect(phase_of("copy") == "ready", false)) return;
    EXPECT_THAT(Agent(owner(), "copy", site->path).sh(std::string(kShowWork) + kShowSecrets),
                PrintsExactly(site->work.text() + secrets()));
    command({"destroy", "copy", "--force"}).check();
  }

  void destroy() {
    have_work();
    crash({"destroy", kName, "--force"});
    if (took_effect(phase_of(kName) == "gone", true)) record = nullptr;
  }

  void change_mode() {
    have_work();
    apply_what_waits();
    Arguments others{"acl", "mapped", "review"};
    std::erase(others, mode());
    const std::string share = one_of(others);
    crash_setting({"--share", share}, "/share", share);
  }

  void change_project() {
    if (site == &bobs) {
      if (exists()) command({"destroy", kName, "--force"}).check();
      record = nullptr;
      site = &first;
    }
    have_work();
    apply_what_waits();
    Site& target = site == &first ? second : first;
    crash({"modify", kName, "--project", target.path});
    follow_to(target, true);
  }

  void change_owner() {
    have_work();
    apply_what_waits();
    Site& target = site == &bobs ? first : bobs;
    crash_as(root(), {"modify", kName, "--owner", target.owner->name(), "--project", target.path});
    if (!follow_to(target, point_ == "recorded" || point_ == "admitted")) return;
    // Another person gets the home and the settings, without secrets or loans.
    secret = "";
    take_from(stored_record(kName), {"/document", "/grant/settings"});
    record["owner"] = {{"name", owner().name()}, {"uid", owner().uid()}, {"gid", owner().gid()}};
  }

  void change_guard() {
    have_work();
    const bool protects = record.at("grant").at("settings").at("files").at("protect").empty();
    const Json patterns = protects ? Json{"programs/1"} : Json::array();
    crash_setting({"--set", "files.protect=" + patterns.dump()}, "/files/protect", patterns);
  }

  void change_variable() {
    have_work();
    const std::string value = "stage-" + std::to_string(random_());
    crash_setting({"--set", "env.STAGE=" + value}, "/env/STAGE", value);
  }

  void reset_root() {
    have_agent();
    modify({"--root", "packages"});
    have_work();
    crash({"modify", kName, "--reset-root"});
    end_login();
    if (took_effect(!agent().run({"test", "-e", "/etc/note"}).ok(), point_ == "area-moved-aside"))
      layer_note = "";
  }

  void start() {
    have_work();
    command({"stop", kName}).check();
    crash({"run", kName, "--", "true"});
  }

  void stop() {
    have_work();
    crash({"stop", kName});
  }

  void sync() {
    have_work();
    crash({"sync", kName});
  }

  void apply() {
    have_work({"review"});
    if (is_random()) {
      crash({"apply", kName});
    } else {
      crash_command("apply");
    }
    EXPECT_THAT(site->sh("cat log"), AnyOf(PrintsExactly(site->work.log), PrintsExactly(seen.log)));
    if (was_cut_short_) EXPECT_THAT(command({"apply", kName}), Succeeds());
    site->work = seen;
  }

  void discard() {
    have_work({"review"});
    crash({"discard", kName});
    if (was_cut_short_) EXPECT_THAT(command({"discard", kName}), Succeeds());
    seen = site->work;
  }

  void crash_secret(const std::string& scope, const std::string& variable, std::string& value) {
    const bool removes = !value.empty() && toss() && toss();
    const std::string next = removes ? "" : std::to_string(random_());
    crash_as(owner(), {"secret", removes ? "remove" : "set", scope, variable}, kName, next);
    if (took_effect(agent().sh("echo $" + variable).text() == next, true)) value = next;
  }

  void change_secret() {
    have_work();
    crash_secret(kName, "OWN", secret);
  }

  void change_shared_secret() {
    have_work();
    crash_secret("--all", "SHARED", shared_secrets[&owner()]);
  }

  /// Runs `undo` or `redo` into the failpoint, and then again to finish it.
  void crash_and_repeat(const std::string& verb) {
    crash_command(verb);
    EXPECT_THAT(command({verb, kName}), Prints("Finished the interrupted " + verb));
  }

  void undo() {
    have_agent({"acl", "mapped"});
    const Work before = seen;
    have_work({"acl", "mapped"});
    crash_and_repeat("undo");
    site->work = seen = before;
  }

  void redo() {
    have_work({"acl", "mapped"});
    command({"undo", kName}).check();
    crash_and_repeat("redo");
  }

  /// The keeper dies while it records a piece of work, which `undo` must still take back.
  void record_history() {
    have_agent({"acl", "mapped"});
    work(true);
    command({"checkpoint", kName}).check();
    const std::string step = note_history().at(0).at("step").dump();
    const Work before = seen;
    const fs::path armed = OwnersFailpoints::arm(owner(), std::string(point_));
    work(false);
    EXPECT_TRUE(eventually([&] { return !fs::exists(armed); })) << "the failpoint was not reached";
    // What changed while the keeper was restarting is a step of its own, and is doubtful.
    EXPECT_THAT(command({"undo", kName, "--to", step, "--force", "--", "log", "made"}), Succeeds());
    site->work = seen = before;
  }

  const OwnersFailpoints failpoints_{};
  std::mt19937 random_;
  std::vector<Plan> deck_ = all_plans();
  std::size_t dealt_ = 0;
  std::string operation_;
  std::string_view point_;
  bool was_cut_short_ = false;
};

TEST(Failpoints, EachInTheSourceHasAPlan) {
  // A container has no loop devices, so the area `machine` crashes at this one.
  std::set<std::string> planned{"disk-moved"};
  for (const Crashes::Plan& plan : Crashes::all_plans()) {
    if (plan.point != kKillDaemon && plan.point != kKillCommand) planned.emplace(plan.point);
  }
  std::istringstream found(
      root().sh(R"(grep -rhoP 'failpoint\("\K[^"]+' src pam)", {.cwd = kSource}).text());
  EXPECT_EQ(std::set<std::string>(std::istream_iterator<std::string>(found), {}), planned);
}

std::vector<unsigned> chosen_seeds() {
  const char* chosen = std::getenv("AGENTUSER_TEST_SEEDS");
  std::istringstream seeds(
      chosen != nullptr ? chosen : "1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20");
  return {std::istream_iterator<unsigned>(seeds), {}};
}

class RandomCrashes : public testing::TestWithParam<unsigned> {
 protected:
  static void SetUpTestSuite() {
    // Root inside needs a /usr that is not an overlay.
    root()
        .sh("[ -e /srv/.system ] || tests/system/root/copy-system",
            {.cwd = kSource, .timeout = 900s})
        .check();
  }

 private:
  // systemd's pause before a restart would be a large part of the test's time.
  Change no_pause_{
      R"(cd /run/systemd/system; mkdir -p agentuserd.service.d
                      printf '[Service]\nRestartSec=0\n' >agentuserd.service.d/crashes.conf
                      systemctl daemon-reload)",
      "rm /run/systemd/system/agentuserd.service.d/crashes.conf; systemctl daemon-reload"};
};

INSTANTIATE_TEST_SUITE_P(, RandomCrashes, testing::ValuesIn(chosen_seeds()),
                         [](const auto& each) { return "seed" + std::to_string(each.param); });

TEST_P(RandomCrashes, LoseNothing) {
  const char* chosen = std::getenv("AGENTUSER_TEST_CRASHES");
  const int count = chosen != nullptr ? std::stoi(chosen) : 100;
  Crashes crashes(GetParam());
  int cut_short = 0;
  // After a failure the model no longer says what is there.
  for (int number = 1; number <= count && !HasFailure(); ++number) {
    const Crashes::Plan& plan = crashes.deal();
    SCOPED_TRACE(testing::Message()
                 << "crash " << number << ": " << plan.operation << ", at " << plan.point);
    ASSERT_NO_THROW(cut_short += crashes.play(plan) ? 1 : 0);
  }
  std::printf("%d crashes came before the end of their operation\n", cut_short);
}

}  // namespace
}  // namespace agentuser::lab
