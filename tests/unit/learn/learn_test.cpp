#include "cli/learn/learn.h"

#include "../discovery/made_up_home.h"
#include "lib/settings/toml_file.h"

namespace agentuser {
namespace {

using Texts = std::vector<std::string>;

class Learn : public MadeUpHome {
 protected:
  /// Returns the list for `expose`.
  Texts after_missing(const Texts& paths, const Texts& denied = {}) {
    Trace trace;
    for (const std::string& path : paths) trace.missed.insert(at(path));
    lesson = learn({.name = request.name,
                    .owner = request.owner,
                    .project = at("src/site"),
                    .settings = request.settings,
                    .trace = trace,
                    .denied = denied});
    return list("/files/expose");
  }
  [[nodiscard]] Texts list(const char* pointer) const {
    return parse_toml(lesson.toml, "lesson").root.value(Json::json_pointer(pointer), Texts{});
  }

  Lesson lesson;
};

TEST_F(Learn, ProposesTheFewestDirectoriesThatTheOwnerHas) {
  for (const char* file : {"libs/a/a.h", "libs/b/include/b.h", "data/2024/x.csv", "data/other",
                           "Documents/plan", "loose", "src/site/made-later"}) {
    write(file);
  }
  EXPECT_THAT(after_missing({"libs/a/a.h", "src/site/../../libs/b/include", "data/2024/x.csv",
                             "Documents/plan", "loose", "absent/file", "src/site/made-later", "src",
                             ".", "/etc/passwd"}),
              ElementsAre("~/Documents/plan", "~/data/2024", "~/libs", "~/loose"));
}

TEST_F(Learn, DoesNotWidenOverOtherProjectsOrCredentials) {
  for (const char* file : {"work/a/.git/config", "work/a/a.h", "work/b/b.h", "work/b/.env"}) {
    write(file);
  }
  EXPECT_THAT(after_missing({"work/a/a.h", "work/b/b.h"}), ElementsAre("~/work/a", "~/work/b/b.h"));
  write("work/a/.git/config", "url = https://ada:hunter2@example.org/a");
  EXPECT_THAT(after_missing({"work/a"}), IsEmpty());
  EXPECT_THAT(lesson.notes, Contains(HasSubstr("~/work/a is left out")));
}

TEST_F(Learn, NeverProposesCredentials) {
  Texts paths = {".ssh/id_ed25519",
                 ".ssh/known_hosts",
                 ".aws/config",
                 ".config/gh/hosts.yml",
                 ".bashrc",
                 ".zsh_history",
                 ".cargo/credentials.toml",
                 "site/.env",
                 "tls/a.pem",
                 ".tool/login",
                 ".closed/a/cookie",
                 ".mozilla/firefox/cookies.sqlite"};
  for (const std::string& path : paths) write(path);
  fs::permissions(at(".tool/login"), fs::perms(0600));
  fs::permissions(at(".closed"), fs::perms(0700));
  write("keys/deploy", "-----BEGIN OPENSSH PRIVATE KEY-----\n");
  write(".gradle/gradle.properties", "repoPassword = 1\n");
  link("src/site/data", at(".ssh"));
  paths.insert(paths.end(),
               {"keys/deploy", ".gradle/gradle.properties", "src/site/data/known_hosts"});
  for (const std::string& path : Texts(paths)) paths.push_back(parent_path(at(path)));
  EXPECT_THAT(after_missing(paths), IsEmpty());
  EXPECT_THAT(join(lesson.notes, ""), AllOf(HasSubstr("never proposed"), Not(HasSubstr(".ssh"))));

  write(".cache/models/weights");
  EXPECT_THAT(after_missing({".cache/models/weights"}), ElementsAre("~/.cache/models"));
}

TEST_F(Learn, FollowsSymlinksAndKeepsTheOwnersSpelling) {
  write("big/disk/set/x");
  write("linked/y");
  link("datasets", "big/disk");
  link("src/site/input", at("linked"));
  EXPECT_THAT(after_missing({"datasets/set/x", "src/site/input/y"}),
              ElementsAre("~/datasets/set", "~/linked"));
  request.settings.files.expose = {at("datasets/set")};
  EXPECT_THAT(take().links, ElementsAre(Pair(at("datasets"), "big/disk")));
}

TEST_F(Learn, ProposesACopyOfWhatWasSoughtUnderTheAgentsHome) {
  write("templates/a");
  write(".vim/vimrc");
  write("sdk/huge", std::string(9U << 20U, 'x'));
  EXPECT_THAT(after_missing({"/home/agent-site/templates/a", "/home/agent-site/.vim/vimrc",
                             "/home/agent-site/sdk/huge"}),
              ElementsAre("~/sdk"));
  EXPECT_THAT(list("/files/copy"), ElementsAre("~/templates"));
}

TEST_F(Learn, KeepsWhatTheAgentHasAndTakesOnlyPlainHosts) {
  write("old/x");
  write("new/x");
  request.settings.files.expose = {at("old")};
  request.settings.network.allow = {"old.example"};
  EXPECT_THAT(after_missing({"old/x", "new/x"}, {"b.example:22", "a.example", "a.example",
                                                 "*.example", "0.0.0.0/0", "\"]\n[env]"}),
              ElementsAre(at("old"), "~/new"));
  EXPECT_THAT(list("/network/allow"), ElementsAre("old.example", "a.example", "b.example:22"));
}

TEST_F(Learn, KeepsNamesAsText) {
  write("a\"] # \\/x");
  write("b\033[2J/x");
  EXPECT_THAT(after_missing({"a\"] # \\/x", "b\033[2J/x"}), ElementsAre("~/a\"] # \\"));
}

}  // namespace
}  // namespace agentuser
