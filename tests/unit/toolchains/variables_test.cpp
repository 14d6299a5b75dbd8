// Which of the owner's variables come along, and what counts as a credential.
#include <random>

#include "lib/base/credential_text.h"
#include "made_up_home.h"

namespace agentuser {
namespace {

using OwnersVariables = MadeUpHome;
using testing::IsSupersetOf;

TEST_F(OwnersVariables, AreCarriedIfKnownAndOtherwiseNamed) {
  request.environment.insert({{"TZ", "Asia/Tokyo"},
                              {"CFLAGS", "-O2"},
                              {"DISPLAY", ":0"},
                              {"CUSTOMER", "hunter2"},
                              {"UV_PUBLISH_TOKEN", "hunter2"},
                              {"MAVEN_OPTS", "-Ddb.password=hunter2"},
                              {"https_proxy", "http://hunter2"}});
  EXPECT_THAT(take().environment, IsSupersetOf({Pair("CFLAGS", "-O2"), Pair("TZ", "Asia/Tokyo")}));
  EXPECT_THAT(everything(), AllOf(Not(HasSubstr("hunter2")), Not(HasSubstr("DISPLAY"))));
  EXPECT_THAT(left_out(), UnorderedElementsAre("CUSTOMER is a variable that may be private",
                                               "UV_PUBLISH_TOKEN may hold a credential",
                                               "MAVEN_OPTS may hold a credential",
                                               HasSubstr("https_proxy names a proxy")));
}

TEST_F(OwnersVariables, BringCertificatesWithoutTheKeyBesideThem) {
  const std::string certificate = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
  write("ca.pem",
        "-----BEGIN PRIVATE KEY-----\nhunter2\n-----END PRIVATE KEY-----\n" + certificate);
  request.environment["SSL_CERT_FILE"] = at("ca.pem");
  const std::string path = take().environment.at("SSL_CERT_FILE");
  EXPECT_EQ(home_file(fs::relative(path, "/home/agent-site")), certificate);
  EXPECT_THAT(everything(), Not(HasSubstr("hunter2")));
}

TEST_F(OwnersVariables, VouchForAProviderOnlyIfItsProgramReadsThem) {
  write("ca.pem", "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n");
  request.environment.insert(
      {{"ANTHROPIC_BASE_URL", "https://work.example"}, {"PIP_CERT", at("ca.pem")}});
  EXPECT_EQ(take().authorities, "");
  request.environment["NODE_EXTRA_CA_CERTS"] = at("ca.pem");
  EXPECT_THAT(take().authorities, HasSubstr("AAAA"));
}

TEST_F(OwnersVariables, PutNoStoreOverDownloadsThatAreExposed) {
  write("browsers/chromium-1/chrome");
  request.environment["PLAYWRIGHT_BROWSERS_PATH"] = at("browsers");
  EXPECT_THAT(take().stores, ElementsAre(Pair(at("browsers"), "playwright")));
  request.settings.expose = {at("browsers")};
  EXPECT_THAT(take().stores, IsEmpty());
}

TEST_F(OwnersVariables, ShowLibrariesButNotTheDocumentsBesideThem) {
  write("work/libanswer.so.1");
  write("work/diary.txt");
  request.environment["LD_LIBRARY_PATH"] = at("work");
  request.environment["PYTHONPATH"] = home;
  EXPECT_THAT(take().expose, ElementsAre(at("work/libanswer.so.1")));
}

TEST(Credentials, AreSeenInEveryUsualForm) {
  for (const char* text :
       {"export GITHUB_TOKEN=abcdefgh", "password: \"correct-horse\"",
        "-Dhttps.proxyPassword=correcthorse", "mysql -uroot -phunter2 app",
        "sshpass -p hunter2 ssh", "{\"apiKey\": \"abcdefg\"}", "curl -u ada:hunter2 host",
        "curl -H 'Authorization: Bearer abc123def'", "tool --token abc123def",
        "postgres://ada:hunter2@db/x", "https://abc123def@example.org",
        "https://example.org/?key=abcdef", "https://hooks.example.org/services/x7Gk29dLq0PzA81b",
        "-----BEGIN RSA PRIVATE KEY-----\n"}) {
    EXPECT_TRUE(holds_credential(text)) << text;
  }
}

TEST(Credentials, AreNotSeenInCodeThatOnlyHandlesThem) {
  for (const char* text :
       {"token = read_token()", "mysql -p app", "client.token=response", "API_KEY=$MY_KEY",
        "export API_KEY=<your key>", "password: ${PASSWORD}", "if (token == other1)",
        "ssh://git@example.org/x", "max_tokens: 100000", "token_file=/run/t",
        "const key = process.env.API_KEY;", "commit 3f2a9c1b7d4e8f6a0b5c9d2e7f1a4b8c6d3e0f9a"}) {
    EXPECT_FALSE(holds_credential(text)) << text;
  }
}

TEST(Credentials, InAProvidersFormatAreSeenAmongAnyText) {
  std::mt19937 random(7);
  const std::string letters = "ab1 =:\"'\n/@$-_";
  const auto noise = [&] {
    std::string text;
    while (random() % 20 != 0) text += letters[random() % letters.size()];
    return text;
  };
  for (int round = 0; round < 2000; ++round) {
    const std::string text = noise() + "=ghp_" + "x7Gk29dLq0PzA81bQ4mN" + " " + noise();
    ASSERT_TRUE(holds_credential(text, Suspicion::kKnownFormats)) << text;
  }
}

}  // namespace
}  // namespace agentuser
