// What release 0.1.0 stored opens whole, and what it was asked is still answered. make-fixture
// recorded both from that release's package.
#include <fstream>
#include <set>

#include "admin/administration.h"
#include "key_echo.h"

namespace agentuser::lab {
namespace {

fs::path area_file(const std::string& name) {
  return fs::path(kSource) / "tests/system/upgrade" / name;
}

std::vector<std::string> fixture_lines(const std::string& name) {
  std::ifstream file(area_file("fixture/" + name));
  std::vector<std::string> lines;
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  EXPECT_THAT(lines, Not(IsEmpty())) << name;
  return lines;
}

/// The owner ada, with the agents shop (acl), blog (mapped) and paper (review), all stopped.
class StoredState : public testing::Test {
 protected:
  [[nodiscard]] Agent agent(const std::string& name) const {
    return {ada, name, ada.home() / "src" / name};
  }

  /// Runs a script that may use the functions of functions.sh.
  static Result ask(const User& user, const std::string& script) {
    // Root reads the file, because the checkout may be closed to others.
    static const std::string functions = root().read(area_file("functions.sh"));
    return user.sh(functions + script);
  }

  // The daemon reads the records when it starts, as it does after an upgrade.
  Change restored{"systemctl stop agentuserd.{timer,service}; systemctl reset-failed\n" +
                      quote({area_file("stored-state"), "restore", area_file("fixture")}) +
                      "; systemctl start agentuserd.{timer,service}",
                  R"(for name in $(agentuser list --all --json | jq -r '.[].name'); do
                       agentuser destroy --force "$name"
                     done
                     userdel --force --remove ada)"};
  User ada{"ada"};
  Agent shop = agent("shop");
  Agent blog = agent("blog");
  Agent paper = agent("paper");
};

TEST_F(StoredState, EveryAgentIsListedWithItsSettingsAndNothingNeedsRepair) {
  EXPECT_THAT(ada.sh(R"(agentuser list --json | jq -r '.[] | [.name, .uid, .state] | join(" ")')"),
              PrintsExactly("blog 65537 stopped\npaper 65538 stopped\nshop 65536 stopped\n"));
  const Json settings = shop.status().at("settings");
  EXPECT_EQ(settings.at("share"), "acl");
  EXPECT_EQ(settings.at("network").at("mode"), "allowlist");
  EXPECT_EQ(settings.at("network").at("allow"), Json::array({"example.org"}));
  EXPECT_EQ(settings.at("files").at("hide"), Json::array({"notes"}));
  EXPECT_EQ(blog.status().at("settings").at("share"), "mapped");
  EXPECT_EQ(paper.status().at("settings").at("share"), "review");
  EXPECT_THAT(ada.agentuser({"doctor"}), Prints("nothing is left over"));

  ada.agentuser({"create", "next", ada.mkdir("src/next")}).check();
  EXPECT_EQ(agent("next").uid(), 65539U);
}

TEST_F(StoredState, AnAgentKeepsItsHomeItsNetworkAndItsSecrets) {
  EXPECT_THAT(shop.sh("cat ~/memo; echo $STAGE $SHOP_TOKEN"),
              PrintsExactly("remembered\ntest fixture-token\n"));
  EXPECT_THAT(shop.sh("curl -sS http://example.org"), Prints("hello"));
  EXPECT_THAT(shop.sh("curl -sS http://example.net"), FailsWith("Could not resolve host"));
  EXPECT_THAT(
      ada.sh(R"(agentuser secret list shop --json | jq -r '.[] | .variable + " " + .kind')"),
      PrintsExactly("ANTHROPIC_API_KEY gateway\nSHOP_TOKEN environment\n"));

  const KeyEcho provider("api.anthropic.com");
  EXPECT_THAT(shop.sh("curl -sS $ANTHROPIC_BASE_URL"), Prints("got sk-fixture-key"));
  EXPECT_THAT(shop.run({"env"}), PrintsThat(Not(HasSubstr("sk-fixture-key"))));
}

// The area upgrade_live has a new agent use each of these, with a git server and a desktop.
TEST_F(StoredState, AnAgentIsLentNothingUntilItsOwnerAsks) {
  const PolicyFile policy(R"([defaults]
      git = {push = "*", force_push = true}
      desktop = {open_urls = "always", clipboard = "always"}
      sandbox.root = "packages")");
  ada.write(".config/agentuser/defaults.toml", "network.allow = ['owners.example']\n");
  ada.agentuser({"modify", "shop", "--allow", "example.net"}).check();
  const Json settings = shop.status().at("settings");
  EXPECT_EQ(settings.at("sign_in"), "own");
  EXPECT_EQ(settings.at("git"), R"({"fetch": false, "push": [], "force_push": false})"_json);
  EXPECT_EQ(settings.at("desktop"),
            R"({"open_urls": "never", "clipboard": "never", "notify": false})"_json);
  EXPECT_EQ(settings.at("sandbox").at("root"), "none");
  EXPECT_EQ(settings.at("network").at("allow"), Json::array({"example.org", "example.net"}));
  const Arguments open{"/usr/libexec/agentuser/bridge-clients/xdg-open", "https://example.org/"};
  EXPECT_THAT(shop.run(open), FailsWith("bridge: No such file or directory"));
  EXPECT_THAT(shop.run({"sudo", "true"}), FailsWith("this agent has no root"));

  ada.agentuser({"fork", "shop", "copy"}).check();
  const Json copied = agent("copy").status().at("settings");
  for (const char* key : {"sign_in", "git", "desktop", "sandbox", "network"})
    EXPECT_EQ(copied.at(key), settings.at(key));

  ada.agentuser({"modify", "shop", "--set", "desktop.open_urls=ask"}).check();
  EXPECT_THAT(shop.run(open), FailsWith("there is no desktop"));
  EXPECT_EQ(shop.status().at("settings").at("git"), settings.at("git"));

  ada.agentuser({"create", "next", ada.mkdir("src/next")}).check();
  const Json lent = agent("next").status().at("settings");
  EXPECT_EQ(lent.at("sign_in"), "shared");
  EXPECT_EQ(lent.at("git"), R"({"fetch": true, "push": ["*"], "force_push": true})"_json);
  EXPECT_EQ(lent.at("desktop"),
            R"({"open_urls": "always", "clipboard": "always", "notify": true})"_json);
  EXPECT_EQ(lent.at("sandbox").at("root"), "packages");
  EXPECT_EQ(lent.at("network").at("allow"), Json::array({"owners.example"}));
}

TEST_F(StoredState, AKeyDoesNotFollowItsOwnersProgramToAnotherProvider) {
  const KeyEcho company("gateway.example.org");
  ada.write(".claude/settings.json",
            R"({"env": {"ANTHROPIC_BASE_URL": "https://gateway.example.org"}})");
  ada.agentuser({"modify", "shop", "--preset", "claude"}).check();
  const std::string call = "curl -sS $ANTHROPIC_BASE_URL";
  EXPECT_THAT(shop.sh(call), PrintsExactly("gateway.example.org got "));
  EXPECT_THAT(shop.status().at("warnings").dump(), HasSubstr("ANTHROPIC_API_KEY is not used"));
  ada.agentuser({"secret", "set", "shop", "ANTHROPIC_API_KEY"}, {.input = "sk-again"}).check();
  EXPECT_THAT(shop.sh(call), Prints("gateway.example.org got sk-again"));
}

TEST(PreviousPolicy, ThatForbidsUserNamespacesForbidsRoot) {
  const Person ada("ada");
  const auto try_root = [&](const char* level) {
    return ada.agentuser({"create", "next", ada.mkdir("src/next"), "--root", level, "--dry-run"});
  };
  EXPECT_THAT(try_root("containers"), Succeeds());
  const PolicyFile policy("[ceiling]\nuser_namespaces = false\n");
  for (const char* level : {"packages", "containers"})
    EXPECT_THAT(try_root(level), FailsWith("forbidden by ceiling.user_namespaces"));
}

TEST_F(StoredState, SshAcceptsTheKeyInTheStoredPlace) {
  // The fixture holds no private key, so a new public one takes the place of the stored one.
  ada.sh("mkdir -m 700 .ssh; ssh-keygen -q -t ed25519 -N '' -f .ssh/agentuser_ed25519").check();
  EXPECT_THAT(shop.ssh({"whoami"}), FailsWith("Permission denied"));
  root().write("/var/lib/agentuser/keys/65536",
               ada.sh("cut -d' ' -f1,2 .ssh/agentuser_ed25519.pub").check().out);
  EXPECT_THAT(shop.ssh({"whoami"}), PrintsExactly("agent-shop\n"));
}

TEST_F(StoredState, HiddenAndProtectedFilesStaySo) {
  EXPECT_THAT(shop.sh("cat private closed/file; echo more >>plain"), PrintsExactly("text\ntext\n"));
  EXPECT_THAT(shop.sh("cat notes"), FailsWith("Permission denied"));
  EXPECT_THAT(shop.sh("cat .env"), FailsWith("Permission denied"));
  shop.sh("echo changed >>.git/hooks/pre-commit").check();
  EXPECT_THAT(ada.sh("grep -rlw changed .git/hooks", {.cwd = shop.project()}), ExitsWith(1));
  EXPECT_THAT(blog.sh("cat post; echo more >>post"), PrintsExactly("text\n"));
  EXPECT_THAT(blog.sh("cat draft"), FailsWith("Permission denied"));
  EXPECT_THAT(blog.sh("echo >>.envrc"), FailsWith("Read-only file system"));

  // In `mapped`, only the stored findings say that this file is the agent's and not the owner's.
  EXPECT_THAT(ada.agentuser({"sync", "blog"}), Succeeds());
  EXPECT_THAT(blog.status().at("flagged").dump(),
              AllOf(HasSubstr("the agent wrote settings"), HasSubstr(".mcp.json")));
  ada.agentuser({"stop", "blog"}).check();
  EXPECT_THAT(blog.sh("echo >>.mcp.json"), Succeeds());
}

TEST_F(StoredState, TheLedgerRestoresEveryModeAndAcl) {
  const Options in_shop{.cwd = shop.project()};
  const std::string list = "find . -print0 | sort -z | xargs -0 getfacl -n";
  const std::string original = root().read(area_file("fixture/shop-before-sharing.acl"));
  EXPECT_THAT(ada.sh(list, in_shop), Prints("user:65536:"));
  EXPECT_THAT(ada.sh("stat -c %U made/file", in_shop), PrintsExactly("agent-shop\n"));
  shop.run({"true"}).check();
  EXPECT_THAT(ada.agentuser({"sync", "shop"}), Succeeds());
  EXPECT_THAT(ada.sh("stat -c %U made/file", in_shop), PrintsExactly("ada\n"));

  EXPECT_THAT(ada.agentuser({"destroy", "shop"}), Succeeds());
  EXPECT_THAT(ada.sh("cat made/file; getfacl -Rs made; rm -r made", in_shop),
              PrintsExactly("agent\n"));
  EXPECT_EQ(ada.sh(list, in_shop).check().out, original);
  EXPECT_THAT(root().run({"id", "agent-shop"}), FailsWith("no such user"));
}

TEST_F(StoredState, UnreviewedChangesAreShownAndApplied) {
  const std::string list = "grep -r . | sort";
  const std::string changed =
      "added:new\nedited-later:new\nedited:new\nfigures/new:new\nuntouched:old\n";
  EXPECT_THAT(ada.agentuser({"destroy", "paper"}), FailsWith("neither applied nor discarded"));
  EXPECT_THAT(ada.sh(R"(agentuser diff paper --json | jq -r '.[] | .change + " " + .path')"),
              PrintsExactly("added added\ndeleted deleted\nmodified edited\nmodified edited-later\n"
                            "added figures/new\ndeleted figures/old\n"));
  EXPECT_THAT(paper.sh(list), PrintsExactly(changed));
  EXPECT_THAT(ada.agentuser({"apply", "paper"}), Succeeds());
  EXPECT_THAT(ada.sh(list, {.cwd = paper.project()}), PrintsExactly(changed));
  EXPECT_THAT(ada.agentuser({"destroy", "paper"}), Succeeds());
}

TEST_F(StoredState, TheStoredDatesStillTellAConflict) {
  // The first of these changes has a date of its own, and the second has that of the last start.
  ada.sh("echo mine | tee edited edited-later", {.cwd = paper.project()}).check();
  paper.run({"true"}).check();
  EXPECT_THAT(ada.sh("agentuser diff paper --json | jq -r '.[] | select(.held) | .path'"),
              PrintsExactly("edited\nedited-later\n"));
  EXPECT_THAT(ada.agentuser({"apply", "paper"}), FailsWith("edited-later"));
  EXPECT_THAT(ada.sh("cat edited edited-later", {.cwd = paper.project()}),
              PrintsExactly("mine\nmine\n"));
}

/// Says where `now` lacks a key of `then` or has another type for it. Empty if it does nowhere.
std::string what_is_lost(const Json& then, const Json& now, const std::string& path) {
  // These are null or not according to what the machine's kernel enforces.
  const bool may_be_null =
      path.find(".usage.") != std::string::npos || path.ends_with(".checks[].remedy");
  if (then.is_null() || (may_be_null && now.is_null())) return "";
  if (std::string_view(then.type_name()) != now.type_name()) {
    return path + " was " + then.dump() + " and is " + now.dump() + "\n";
  }
  std::set<std::string> losses;
  if (then.is_object()) {
    for (const auto& field : then.items()) {
      const std::string inner = path + "." + field.key();
      losses.insert(now.contains(field.key())
                        ? what_is_lost(field.value(), now.at(field.key()), inner)
                        : inner + " is missing\n");
    }
  } else if (then.is_array()) {
    // Each element needs one like it, except that a list of sentences may be empty here.
    for (const Json& element : then) {
      std::string least = now.empty() && !element.is_string() ? path + " is empty\n" : "";
      for (std::size_t index = 0; index < now.size(); ++index) {
        const std::string lost = what_is_lost(element, now[index], path + "[]");
        if (index == 0 || lost.size() < least.size()) least = lost;
      }
      losses.insert(least);
    }
  }
  std::string text;
  for (const auto& loss : losses) text += loss;
  return text;
}

TEST(Comparison, NoticesALostKeyOrTypeButNotAnAddedOne) {
  const Json then = Json::parse(R"({"rows": [{"name": "a", "uid": 1}]})");
  const auto lost_in = [&](const char* now) { return what_is_lost(then, Json::parse(now), ""); };
  EXPECT_EQ(lost_in(R"({"rows": [{"name": "b", "uid": 2, "new": true}]})"), "");
  EXPECT_EQ(lost_in(R"({"rows": [{"name": "b"}]})"), ".rows[].uid is missing\n");
  EXPECT_EQ(lost_in(R"({"rows": [{"name": "b", "uid": "2"}]})"),
            ".rows[].uid was 1 and is \"2\"\n");
  EXPECT_EQ(lost_in(R"({"rows": []})"), ".rows is empty\n");
}

TEST_F(StoredState, EveryCommandFlagMethodAndKeyStillAnswers) {
  const std::string members = ask(root(), "bus_members").check().out;
  for (const auto& member : fixture_lines("bus-members.txt"))
    EXPECT_THAT(members, HasSubstr(member + "\n"));

  for (const auto& line : fixture_lines("answers.jsonl")) {
    const Json recorded = Json::parse(line);
    const std::string command = recorded.at("command");
    const Result result = ask(User(recorded.at("user").get<std::string>()), command);
    // Later commands build on this one.
    ASSERT_THAT(result, Succeeds());
    if (recorded.at("answer").empty()) continue;
    const Json answer =
        Json::parse(root().run({"jq", "--slurp", "."}, {.input = result.out}).text());
    EXPECT_EQ(what_is_lost(recorded.at("answer"), answer, "output"), "") << command;
  }
}

}  // namespace
}  // namespace agentuser::lab
