// Two thousand crashes, in every operation, lose nothing.
// AGENTUSER_TEST_SEEDS, a list of numbers with spaces between, replaces the fixed seeds, and
// AGENTUSER_TEST_CRASHES is the number of crashes for each. A seed fixes the order of the
// operations, but not how far one gets before a kill at a random moment.
#include <set>

#include "load/crashing.h"

namespace agentuser::lab {
namespace {

using testing::AnyOf;

/// An agent's life under one seed. Each operation sets the scene, crashes at `point_`, and
/// brings the model up to date with whichever outcome is allowed.
class Crashes : public Crashing {
 public:
  struct Plan {
    std::string operation;
    void (Crashes::*run)();
    std::string_view point;
  };

  using Crashing::Crashing;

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
    add("discard PATH", &Crashes::discard_path, {"copy-dropped", kKillDaemon, kKillCommand});
    add("apply --branch", &Crashes::apply_branch, {kKillDaemon, kKillCommand});
    add("run --rm", &Crashes::run_once, {"account-added", kKillDaemon, kKillCommand});
    add("allow or deny", &Crashes::change_rule, {"recorded", kKillDaemon});
    add("freeze", &Crashes::freeze, {kKillDaemon});
    add("thaw", &Crashes::thaw, {kKillDaemon});
    add("reclaim", &Crashes::reclaim, {kKillDaemon});
    add("login", &Crashes::log_in, {kKillDaemon});
    add("logout", &Crashes::log_out, {kKillDaemon});
    add("secret --group", &Crashes::change_group_secret, {kKillDaemon});
    add("checkpoint", &Crashes::checkpoint, {kKillCommand});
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
    crash_command({"apply", kName});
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

  void discard_path() {
    have_work({"review"});
    const Arguments discard{"discard", kName, "made"};
    crash_command(discard);
    EXPECT_THAT(command(discard), AnyOf(Succeeds(), FailsWith("has not changed made")));
    seen.made = site->work.made;
  }

  /// The branch would change the subject's repository, so this has one of its own.
  void apply_branch() {
    const fs::path path = ada.mkdir("draft");
    const Options there{.cwd = path};
    ada.sh("git init -q; git commit -q --allow-empty -m First", there).check();
    const Agent draft = ada.create_in(path, "draft", {"--share", "review", "--network", "none"});
    const std::string commit =
        draft.sh("seq 99 >new; git add .; git commit -qm New; git rev-parse HEAD").check().out;
    const Arguments apply{"apply", "draft", "--branch"};
    crash_as(ada, apply, "draft");
    // A killed command's git may still hold the branch's lock.
    if (was_cut_short_) EXPECT_TRUE(eventually([&] { return ada.agentuser(apply); }, Succeeds()));
    EXPECT_THAT(ada.sh("git fsck --no-dangling; git status -s; git rev-parse agent/draft", there),
                PrintsExactly(commit));
    EXPECT_THAT(draft.sh("git rev-parse HEAD"), PrintsExactly(commit));
    ada.sh("agentuser destroy draft --force; rm -rf draft").check();
  }

  /// Whenever the crash comes, the agent goes, and leaves only what its command wrote.
  void run_once() {
    const Arguments line{
        "env",  "-C",        passing_.path, "agentuser",      "run",
        "--rm", "--network", "none",        "--share",        one_of({"acl", "mapped"}),
        "--",   "sh",        "-c",          "echo once >>log"};
    const auto is_gone = [] { return phase_of("passing") == "gone"; };
    if (point_ == kKillCommand) {
      // A call that is still on its way could not be told from one that has been cleared up.
      Process process = ada.start(line);
      while (is_gone() && process.running()) std::this_thread::sleep_for(2ms);
      std::this_thread::sleep_for(1ms * (random_() % 500));
      process.kill();
      was_cut_short_ = !process.wait().ok();
    } else if (is_random()) {
      kill_at_random(ada, line, "");
    } else {
      crash_daemon_at(std::string(point_), ada, line);
    }
    EXPECT_TRUE(eventually(is_gone));
    if (took_effect(passing_.sh("cat log").out != passing_.work.log, false))
      passing_.work.log += "once\n";
    passing_.expect_intact(false);
  }

  void change_rule() {
    have_agent();
    modify({"--network", "allowlist"});
    have_work();
    const std::string verb = one_of({"allow", "deny"});
    const std::string key = "/network/" + verb;
    const std::string host = "h" + std::to_string(random_()) + ".example.org";
    Json rules = record.value(Json::json_pointer("/document" + key), Json::array());
    rules.push_back(host);
    crash({verb, kName, host});
    const Json now = stored_record(kName);
    if (!took_effect(now != record, true)) return;
    record[Json::json_pointer("/document" + key)] = rules;
    record[Json::json_pointer("/grant/settings" + key)] = rules;
  }

  /// The owner's pause outlasts the daemon, and the login goes on afterwards.
  void crash_pause(bool freezes) {
    have_agent();
    work(true);
    if (!freezes) command({"freeze", kName}).check();
    crash({freezes ? "freeze" : "thaw", kName});
    took_effect(agent().status().at("state") == (freezes ? "frozen" : "running"), true);
    EXPECT_THAT(command({"thaw", kName}), Succeeds());
    EXPECT_THAT(agent().run({"pgrep", "-x", "sleep"}), Succeeds());
  }

  void freeze() { crash_pause(true); }
  void thaw() { crash_pause(false); }

  void reclaim() {
    have_work({"acl", "mapped"});
    const std::string uid = record.at("uid").dump();
    command({"destroy", kName, "--force"}).check();
    record = nullptr;
    root()
        .sh("setfacl -m u:" + uid + ":r made/* programs/*; chown " + uid +
                ":agentuser-agents made/*",
            {.cwd = site->path})
        .check();
    const Arguments reclaim{"reclaim", site->path};
    crash_as(root(), reclaim);
    if (was_cut_short_) EXPECT_THAT(root().agentuser(reclaim), Succeeds());
  }

  /// The daemon's part of `login`, which makes the directory that the program then signs in to.
  static Arguments opening_sign_in() {
    return {"dbus-send",
            "--system",
            "--print-reply",
            "--dest=org.agentuser.Manager1",
            "/org/agentuser/Manager1",
            "org.agentuser.Manager1.Login",
            "string:",
            R"(string:{"preset":"claude"})"};
  }

  static Result sign_ins(const std::string& action) {
    return root().sh("find /var/lib/agentuser/owners -path '*.sign-in/claude' " + action);
  }

  void log_in() {
    kill_at_random(ada, opening_sign_in(), "");
    if (was_cut_short_) EXPECT_THAT(ada.run(opening_sign_in()), Succeeds());
    EXPECT_THAT(sign_ins("-printf '%u %m'"), PrintsExactly("ada 700"));
    ada.agentuser({"logout", "claude"}).check();
  }

  void log_out() {
    ada.run(opening_sign_in()).check();
    sign_ins("-exec sh -c 'cd {}; seq 99 | xargs touch' ';'").check();
    crash_as(ada, {"logout", "claude"});
    if (was_cut_short_) {
      EXPECT_THAT(ada.agentuser({"logout", "claude"}),
                  AnyOf(Succeeds(), FailsWith("share no sign-in")));
    }
    EXPECT_THAT(sign_ins("-print"), PrintsExactly(""));
  }

  /// Nobody can read a group's key, so this looks at the file. The group's other key must stay.
  void change_group_secret() {
    const auto secret_of_group = [](const std::string& verb, const std::string& variable) {
      return Arguments{"secret", verb, "--group", "agentuser", variable};
    };
    const auto set = secret_of_group("set", "OPENAI_API_KEY");
    root().agentuser(secret_of_group("set", "GEMINI_API_KEY"), {.input = "key-other"}).check();
    root().agentuser(set, {.input = "key-old"}).check();
    crash_as(root(), set, kName, "key-new");
    const std::string keys =
        root().sh("grep -o 'key-[a-z]*' /var/lib/agentuser/owners/group-agentuser.json | sort").out;
    if (!took_effect(keys == "key-new\nkey-other\n", true)) EXPECT_EQ(keys, "key-old\nkey-other\n");
    for (const char* variable : {"OPENAI_API_KEY", "GEMINI_API_KEY"})
      root().agentuser(secret_of_group("remove", variable)).check();
  }

  void checkpoint() {
    have_work({"acl", "mapped"});
    const std::string label = "label-" + std::to_string(random_());
    crash({"checkpoint", kName, "-m", label});
    took_effect(command({"history", kName}).text().find(label) != std::string::npos, true);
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
    crash_command({verb, kName});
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

  Site passing_{ada, "passing"};
  std::vector<Plan> deck_ = all_plans();
  std::size_t dealt_ = 0;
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
