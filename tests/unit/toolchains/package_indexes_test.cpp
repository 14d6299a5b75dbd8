#include <random>

#include "lib/settings/toml_file.h"
#include "made_up_home.h"
#include "owner/toolchains/package_indexes.h"

namespace agentuser {
namespace {

using testing::IsSupersetOf;

class PackageIndex : public MadeUpHome {
 protected:
  void take_with(const std::string& preset) {
    request.settings.presets = {preset};
    request.settings.network = NetworkMode::kAllowlist;
    take();
    EXPECT_THAT(everything(), Not(HasSubstr("hunter2")));
  }
};

TEST_F(PackageIndex, UrlsLoseEveryFormOfCredential) {
  for (const char* url :
       {"https://ada:hunter2@Mirror.example/a", "https://hunter2@mirror.example/a",
        "https://a@b:hun/ter#2@mirror.example/a", " HTTPS://mirror.example/a?k=1",
        "https://mirror.example/t/hunter2/a"}) {
    EXPECT_EQ(parse_index_url(url).value().url, "https://mirror.example/a") << url;
  }
  EXPECT_EQ(parse_index_url("https://m.example/@team/").value().url, "https://m.example/@team/");
  EXPECT_TRUE(parse_index_url("https://m.example/x7Gk29dLq0PzA81b/npm").value().is_secret);
  EXPECT_FALSE(parse_index_url("https://m.example/python-packages-2024/").value().is_secret);
  for (const char* text : {"", "file:///srv", "https://", "https://${HOST}/", "https://a/\nb=c"}) {
    EXPECT_FALSE(parse_index_url(text)) << text;
  }
}

TEST_F(PackageIndex, NoPasswordSurvivesWhateverItHolds) {
  std::mt19937 random(3);
  const std::string letters = "/@:#?%&= .Q";
  for (int round = 0; round < 2000; ++round) {
    std::string password = "Q";
    while (random() % 6 != 0) password += letters[random() % letters.size()];
    const auto url = parse_index_url("https://ada:" + password + "@m.example:8443/simple");
    ASSERT_EQ(url.value().url, "https://m.example:8443/simple") << password;
  }
}

TEST_F(PackageIndex, OfNpmIsItsOwnDefaultUnlessTheOwnerChoseOne) {
  take_with("npm");
  EXPECT_THAT(tools.notes, ElementsAre(HasSubstr("agentuser allow site HOST")));

  program("node/lib/node_modules/npm/bin/npm-cli.js");
  write("node/lib/node_modules/npm/node_modules/@npmcli/config/lib/definitions/definitions.js",
        "a: {default: 'x'},\nregistry: new Definition('registry', {\n"
        "    default: 'https://default.example/',\n");
  link("node/bin/npm", "../lib/node_modules/npm/bin/npm-cli.js");
  set_path({"node/bin"});
  take_with("npm");
  EXPECT_THAT(tools.hosts, ElementsAre("default.example"));

  write(
      ".npmrc",
      "\xEF\xBB\xBFregistry = \"https://mirror.example/npm/\"\r\n; registry=https://no.example\r\n"
      "@my_team:registry=https://team.example:8443\r\n//mirror.example/:_authToken=hunter2\r\n");
  take_with("npm");
  EXPECT_THAT(tools.hosts, ElementsAre("mirror.example", "team.example:8443"));
  EXPECT_EQ(home_file(".npmrc"),
            "@my_team:registry=https://team.example:8443\nregistry=https://mirror.example/npm/\n");
}

TEST_F(PackageIndex, KeepsAReferenceToATokenOnceThatIsASecret) {
  const std::string line = "//mirror.example/:_authToken=${NPM_TOKEN}\n";
  write(".npmrc", line);
  take_with("npm");
  EXPECT_EQ(home_file(".npmrc"), "no such file");
  request.secret_names = {"NPM_TOKEN"};
  take_with("npm");
  EXPECT_EQ(home_file(".npmrc"), line);
}

TEST_F(PackageIndex, IsNotChosenByAFileThatAnAgentCanWrite) {
  write("src/site/.npmrc", "registry=https://chosen.example");
  link(".npmrc", "src/site/.npmrc");
  take_with("npm");
  EXPECT_THAT(tools.hosts, IsEmpty());
  request.trees = {at("src/other")};
  take_with("npm");
  EXPECT_THAT(tools.hosts, ElementsAre("chosen.example"));
}

TEST_F(PackageIndex, AtAnAddressIsLeftForTheOwnerToAllow) {
  for (const std::string host : {"10.1.2.3:4873", "localhost:4873"}) {
    request.environment["npm_config_registry"] = "http://" + host;
    take_with("npm");
    EXPECT_THAT(tools.hosts, IsEmpty());
    EXPECT_THAT(tools.notes, ElementsAre(HasSubstr("agentuser allow site " + host)));
  }
}

TEST_F(PackageIndex, OfPipIncludesExtraIndexes) {
  write(".config/pip/pip.conf",
        "[global]\nindex_url = https://ada:hunter2@mirror.example/simple\nextra-index-url =\n"
        "    https://one.example/simple?key=hunter2\n    https://two.example/simple\n");
  write(".config/uv/uv.toml", "[[index]]\nurl = 'https://uv.example/simple'\ndefault = true\n");
  take_with("pip");
  EXPECT_THAT(tools.hosts,
              ElementsAre("mirror.example", "one.example", "two.example", "uv.example"));
  EXPECT_EQ(home_file(".pip/pip.conf"),
            "[global]\nextra-index-url = https://one.example/simple https://two.example/simple\n"
            "index-url = https://mirror.example/simple\n");
  EXPECT_THAT(left_out(), Contains(HasSubstr("pip.conf: global.index-url may hold a credential")));
}

TEST_F(PackageIndex, OfCargoFollowsSourceReplacement) {
  take_with("cargo");
  EXPECT_THAT(tools.hosts, Contains("index.crates.io"));
  write(".cargo/config.toml", R"(
    source.crates-io.replace-with = "campus"
    source.campus.registry = "sparse+https://mirror.example/index/"
    registries.team = { index = "https://team.example/git", token = "hunter2" })");
  take_with("cargo");
  EXPECT_THAT(tools.hosts, ElementsAre("mirror.example", "team.example"));
  const Json passed = settings::parse_toml(home_file(".cargo/config.toml"), "").root;
  EXPECT_EQ(passed["source"]["crates-io"]["replace-with"], "campus");
  EXPECT_EQ(passed["source"]["campus"]["registry"], "sparse+https://mirror.example/index/");
}

TEST_F(PackageIndex, OfGoKeepsTheOrderOfProxies) {
  write(".config/go/env", "GOPROXY=https://ada:hunter2@one.example|two.example,direct\n");
  take_with("go");
  EXPECT_EQ(home_file(".config/go/env"),
            "GOPROXY=https://one.example|https://two.example,direct\n");
  EXPECT_THAT(tools.hosts, IsSupersetOf({"one.example", "two.example"}));
}

TEST_F(PackageIndex, OfCondaComesFromItsFilesAndRecords) {
  program("forge/bin/conda");
  set_path({"forge/bin"});
  write("forge/conda-meta/conda-25.1-0.json", R"({"url": "https://record.example/a/b/c.conda"})");
  take_with("conda");
  EXPECT_THAT(tools.hosts, ElementsAre("record.example"));

  write("forge/conda-meta/history", "# cmd\n+https://default.example/main/linux-64::zlib-1-0\n");
  write("forge/.condarc", "channels: [main]\n");
  write(".condarc",
        "proxy_servers: {https: 'https://a:hunter2@proxy.example'}\nchannels:\n"
        "  - https://team.example/t/hunter2/ml  # ours\n");
  take_with("conda");
  EXPECT_THAT(tools.hosts, ElementsAre("default.example", "team.example"));
  EXPECT_EQ(Json::parse(home_file(".agentuser/condarc"))["channels"],
            Json::array({"https://team.example/ml", "main"}));
}

TEST_F(PackageIndex, OfMavenIsItsMirror) {
  write(".m2/settings.xml", R"(<settings><servers><server><password>hunter2</password></server>
    </servers><mirrors><!-- <mirror><url>https://old.example</url></mirror> --><mirror><id>m</id>
    <mirrorOf>*</mirrorOf><url> https://mirror.example/maven </url></mirror></mirrors></settings>)");
  take_with("maven");
  EXPECT_THAT(tools.hosts, ElementsAre("mirror.example"));
  EXPECT_THAT(home_file(".m2/settings.xml"), HasSubstr("<url>https://mirror.example/maven</url>"));
}

TEST_F(PackageIndex, FilesOfAnyShapeNeverStopTheSearch) {
  request.settings.presets = {"npm", "pip", "cargo", "go", "conda", "maven", "codex", "gemini"};
  for (const std::string& text :
       {std::string("source = 1\nregistries = [1]\nindex = 'x'\ntui = 2\n"),
        std::string("=\n[\n\""), std::string(100000, '['), std::string("\0\xff\xfe", 3),
        std::string(R"({"ui": [1]})")}) {
    for (const char* file :
         {".npmrc", ".config/pip/pip.conf", ".config/uv/uv.toml", ".condarc", ".cargo/config.toml",
          ".config/go/env", ".m2/settings.xml", ".codex/config.toml", ".gemini/settings.json"}) {
      write(file, text);
    }
    EXPECT_THAT(take().hosts, Contains("index.crates.io"));
  }
}

}  // namespace
}  // namespace agentuser
