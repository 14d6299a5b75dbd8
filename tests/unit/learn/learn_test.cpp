#include "cli/learn/learn.h"

#include <gmock/gmock.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "lib/base/files.h"
#include "lib/base/text.h"
#include "lib/settings/toml_file.h"
#include "owner/toolchains/find_tools.h"

namespace agentuser::cli::learn {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::Pair;
using Texts = std::vector<std::string>;

/// The owner's home is a temporary directory, with the project in src/site.
class Learn : public testing::Test {
 protected:
  Learn() {
    ::umask(022);
    std::string pattern = fs::canonical(fs::temp_directory_path()) / "learnXXXXXX";
    top = ::mkdtemp(pattern.data());
    ada = {.name = "ada", .uid = ::getuid(), .gid = ::getgid(), .home = top + "/ada"};
    fs::create_directories(at("src/site"));
  }
  ~Learn() override { fs::remove_all(top); }

  /// A relative path starts at the home.
  [[nodiscard]] std::string at(const std::string& path) const { return fs::path(ada.home) / path; }

  void write(const std::string& path, const std::string& contents = "") const {
    fs::create_directories(parent_path(at(path)));
    std::ofstream(at(path)) << contents;
  }
  void link(const std::string& path, const std::string& target) const {
    fs::create_directories(parent_path(at(path)));
    fs::create_symlink(target, at(path));
  }

  /// Returns what a sandbox gets from the owner's home when `files.expose` holds `path`.
  [[nodiscard]] OwnerTools after_exposing(const std::string& path) const {
    ToolsRequest request{.name = "site",
                         .owner = ada,
                         .environment = {{"PATH", at("nothing")}},
                         .trees = {at("src/site")}};
    request.settings.expose = {at(path)};
    const auto shipped = presets::load_presets({}, AGENTUSER_SOURCE_DIR "/packaging/presets");
    return unpack<OwnerTools>(owner::toolchains::find_tools(request, shipped).tools.bytes);
  }

  /// Returns the list for `expose`.
  Texts after_missing(const Texts& paths, const Texts& denied = {}) {
    Trace trace;
    for (const std::string& path : paths) trace.missed.insert(at(path));
    proposal = propose_settings({.name = AgentName("site"),
                                 .owner = ada,
                                 .project = at("src/site"),
                                 .settings = current_settings,
                                 .trace = trace,
                                 .denied = denied});
    return list("/files/expose");
  }
  [[nodiscard]] Texts list(const char* pointer) const {
    return settings::parse_toml(proposal.toml, "proposal")
        .root.value(Json::json_pointer(pointer), Texts{});
  }

  std::string top;
  Identity ada;
  settings::Settings current_settings;
  SettingsProposal proposal;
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
  EXPECT_THAT(proposal.notes, Contains(HasSubstr("~/work/a is left out")));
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
  EXPECT_THAT(join(proposal.notes, ""), AllOf(HasSubstr("never proposed"), Not(HasSubstr(".ssh"))));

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
  EXPECT_THAT(after_exposing("datasets/set").links, ElementsAre(Pair(at("datasets"), "big/disk")));
}

TEST_F(Learn, ProposesACopyOfWhatWasSoughtUnderTheAgentsHome) {
  write("templates/a");
  write(".vim/vimrc");
  write("sdk/huge");
  std::filesystem::resize_file(at("sdk/huge"), 65U << 20U);
  EXPECT_THAT(after_missing({"/home/agent-site/templates/a", "/home/agent-site/.vim/vimrc",
                             "/home/agent-site/sdk/huge"}),
              ElementsAre("~/sdk"));
  EXPECT_THAT(list("/files/copy"), ElementsAre("~/templates"));
}

TEST_F(Learn, KeepsWhatTheAgentHasAndTakesOnlyPlainHosts) {
  write("old/x");
  write("new/x");
  current_settings.files.expose = {at("old")};
  current_settings.network.allow = {"old.example"};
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
}  // namespace agentuser::cli::learn
