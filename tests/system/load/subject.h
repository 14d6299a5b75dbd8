// One agent that is put through crashes, and a model of all that it must not lose.
#pragma once

#include <optional>

#include "support/crashes.h"

namespace agentuser::lab {

/// What the agent has done to a project. Each piece of work adds a line to the owner's file "log",
/// and replaces the one file in "made".
struct Work {
  std::string log = "the owner's line\n";
  std::string made = "0";

  /// What kShowWork prints.
  [[nodiscard]] std::string text() const { return log + "made/" + made + ":" + made + "\n"; }
};

inline constexpr auto kShowWork = "cat log; grep -rH '' made\n";
inline constexpr auto kShowSecrets = "echo \"$OWN/$SHARED\"\n";

/// A repository with unusual modes and ACLs.
class Site {
 public:
  Site(const User& person, const std::string& name) : owner(&person), path(person.mkdir(name)) {
    sh(R"(git init -q --template=; mkdir private programs listed made .git/hooks
          for file in {private,programs,listed}/{1..3}; do echo $file >$file; done
          echo "the owner's line" >log; echo 0 >made/0; ln -s log link; git add .; git commit -qm First
          chmod -R go= private; chmod 755 programs/*; chmod 444 listed/1
          setfacl -m u:nobody:r listed/*; setfacl -d -m u:nobody:rx listed)")
        .check();
    exact_ = sh(fixed_part(false)).check().out;
    while_shared_ = sh(fixed_part(true)).check().out;
  }

  Result sh(const std::string& script) const { return owner->sh(script, {.cwd = path}); }

  /// With `has_acls`, the entries that sharing adds or widens are left out of the comparison.
  void expect_intact(bool has_acls) const {
    const std::string made = has_acls ? "" : "getfacl -ns made/*; ";
    const Result now = sh(fixed_part(has_acls) + made + "stat -c %U made/*; " + kShowWork);
    EXPECT_EQ(now.out + now.err,
              (has_acls ? while_shared_ : exact_) + owner->name() + "\n" + work.text());
  }

  const User* owner;
  fs::path path;
  Work work;

 private:
  /// Prints every name, owner, mode and ACL, and the contents that the agent leaves alone.
  static std::string fixed_part(bool has_acls) {
    return std::string("find . ! -path './made/*' ! -type l | sort | xargs getfacl -nE | ") +
           (has_acls ? "grep -E '^(#|user::|other::|(default:)?user:65534:)'" : "grep .") +
           "; readlink link\n"
           "find . -type f ! -path './made/*' ! -name log | sort | xargs md5sum\n";
  }

  std::string exact_;
  std::string while_shared_;
};

/// The agent "site". An operation changes the public members to say what must now be true.
class Subject {
 public:
  static constexpr auto kName = "site";

  Subject() {
    for (const auto& [person, value] : shared_secrets)
      person->agentuser({"secret", "set", "--all", "SHARED"}, {.input = value}).check();
  }

  [[nodiscard]] const User& owner() const { return *site->owner; }
  [[nodiscard]] Agent agent() const { return {owner(), kName, site->path}; }
  [[nodiscard]] bool exists() const { return !record.is_null(); }
  [[nodiscard]] std::string mode() const { return record.at("grant").at("settings").at("share"); }
  [[nodiscard]] bool has_layer() const {
    return record.at("grant").at("settings").at("sandbox").at("root") != "none";
  }

  Result command(const Arguments& arguments, const std::string& input = "") const {
    return owner().agentuser(arguments, {.cwd = site->path, .input = input});
  }

  /// Takes a new agent's record as the one to keep, and gives the agent a secret.
  void adopt() {
    record = stored_record(kName);
    seen = site->work;
    home_note = layer_note = "";
    secret = "first";
    command({"secret", "set", kName, "OWN"}, secret).check();
  }

  /// The agent writes to the project, its home and its layer. A login that `stays` keeps the new
  /// file from being handed back.
  void work(bool stays) {
    const std::string number = std::to_string(++pieces_);
    std::string script =
        "n=" + number + "; echo $n >>log; rm made/*; echo $n >made/$n; " + "printf $n >~/note; ";
    if (has_layer()) script += "sudo sh -c \"printf $n >/etc/note\"; ";
    if (stays) {
      login_ = agent().start(bash(script + "echo written; exec sleep infinity"));
      login_->wait_for_output("written");
    } else {
      agent().sh(script).check();
    }
    home_note = number;
    if (has_layer()) layer_note = number;
    seen = {seen.log + number + "\n", number};
    if (mode() != "review") site->work = seen;
  }

  void end_login() {
    if (!login_) return;
    login_->kill(SIGTERM);
    EXPECT_FALSE(login_->wait().timed_out);
    login_.reset();
  }

  /// Notes the present steps of the project's history, which must all be there from now on.
  const Json& note_history() { return steps_[site] = steps(); }

  /// What kShowSecrets prints.
  [[nodiscard]] std::string secrets() const {
    return secret + "/" + shared_secrets.at(&owner()) + "\n";
  }

  void expect_nothing_lost() {
    if (exists()) {
      expect_whole();
    } else {
      EXPECT_EQ(phase_of(kName), "gone");
    }
    EXPECT_EQ(remains_of_agents(), "");
    site->expect_intact(exists() && mode() == "acl");
    if (const Json& before = steps_[site]; !before.empty()) {
      // The newest step comes first, and may have been open.
      const Json now = steps();
      ASSERT_GE(now.size(), before.size());
      const auto closed = static_cast<std::ptrdiff_t>(before.size() - 1);
      EXPECT_EQ(Json(now.end() - closed, now.end()), Json(before.begin() + 1, before.end()));
    }
  }

  Person ada{"ada"};
  Person bob{"bob"};
  Site first{ada, "first"};
  Site second{ada, "second"};
  Site bobs{bob, "third"};

  Site* site = &first;
  Json record;  ///< Null while there is no agent.
  Work seen;    ///< In `review`, this is ahead of the project's.
  std::string secret;
  std::map<const User*, std::string> shared_secrets{{&ada, "ada's"}, {&bob, "bob's"}};
  std::string home_note;
  std::string layer_note;

 private:
  void expect_whole() {
    EXPECT_EQ(stored_record(kName), record);
    // The daemon thaws an agent that it had paused.
    EXPECT_TRUE(eventually([&] { return agent().status().at("state"); }, testing::Ne("frozen")));
    end_login();
    EXPECT_THAT(
        agent().sh(std::string(kShowWork) + kShowSecrets +
                   "cat {private,programs,listed}/* >/dev/null; test -w private/1\n"
                   "cat ~/note 2>/dev/null || true; echo; cat /etc/note 2>/dev/null || true"),
        PrintsExactly(seen.text() + secrets() + home_note + "\n" + layer_note));
    std::string key;
    std::getline(std::ifstream("/var/lib/agentuser/keys/" + record.at("uid").dump()), key);
    EXPECT_THAT(key, testing::HasSubstr(record.value("ssh_key", "")));
  }

  /// Whether a step is undone is left out.
  [[nodiscard]] Json steps() const {
    const Result listed = command({"history", "--json"});
    if (!listed.ok()) return Json::array();  // A project that was only reviewed has no history.
    Json all = Json::parse(listed.out);
    for (Json& step : all) step.erase("undone");
    return all;
  }

  std::optional<Process> login_;
  std::map<const Site*, Json> steps_;
  int pieces_ = 0;
};

}  // namespace agentuser::lab
