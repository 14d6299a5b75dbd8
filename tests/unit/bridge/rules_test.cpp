#include "owner/bridge/rules.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "lib/base/error.h"
#include "lib/net/remote_url.h"
#include "lib/settings/document.h"
#include "lib/settings/policy.h"
#include "owner/bridge/request.h"

namespace agentuser::owner::bridge {
namespace {

using testing::HasSubstr;

std::string failure_of(const std::function<void()>& work) try {
  work();
  return "";
} catch (const Error& error) {
  return describe(error);
}

TEST(RemoteUrl, HasTheServerThatGitWouldReach) {
  const auto server = [](const std::string& url) {
    const auto found = net::server_of_remote(url);
    return found ? found->host + " " + std::to_string(found->port.value_or(0)) : "none";
  };
  EXPECT_EQ(server("git@example.org:a/b.git"), "example.org 0");
  EXPECT_EQ(server("forge:b"), "forge 0");
  EXPECT_EQ(server("ssh://git@[2001:db8::1]:2222/b"), "2001:db8::1 2222");
  EXPECT_EQ(server("https://ada@example.org:8443/a@b"), "example.org 8443");
  for (const char* other :
       {"", "/srv/a:b", "../a", "file:///a", "git://example.org/a", "ext::sh -c id",
        "ext::ssh://example.org/", "-oProxyCommand=id:a", "ssh://-x/a",
        "https://example.net#@example.org/", "https://example.org:x/"}) {
    EXPECT_EQ(server(other), "none") << other;
  }
}

TEST(Request, HasAnAddressWithAPlainHostOrNone) {
  const Request request = parse_request("open HTTPS://Example.ORG:8443/A b?c=`d`#e");
  EXPECT_EQ(request.url, "https://example.org:8443/A%20b?c=%60d%60#e");
  EXPECT_EQ(request.port, 8443);
  for (const std::string url :
       {"https://example.org@example.net/", "https://example.org\\@example.net", "https:///a",
        "http://$(id)/", "https://ex%61mple.org/"}) {
    EXPECT_THAT(failure_of([&] { parse_request("open " + url); }), HasSubstr("plain host")) << url;
  }
}

TEST(SignInAddress, MustBeThePresetsPageForThePresetsClient) {
  const BridgeConfig config{.sign_in_addresses = {"https://example.org/authorize?client_id=cli"}};
  EXPECT_TRUE(is_sign_in_address(config, "https://example.org/authorize?state=1&client_id=cli"));
  for (const std::string rest :
       {"/authorize", "/authorize?client_id=other", "/authorize/../x?client_id=cli",
        "/authorize?client_id=cli&client%5Fid=other", "/authorize?a#&client_id=cli",
        "/authorize?client_id=cli&prompt=n%6Fne", ".example.net/authorize?client_id=cli"}) {
    EXPECT_FALSE(is_sign_in_address(config, "https://example.org" + rest)) << rest;
  }
}

TEST(Push, MatchesWholeBranchNamesAtAnyDepth) {
  const BridgeConfig config{.name = "app", .git = {.push = {"agent/*", "next"}}};
  const auto refusal = [&](const std::string& ref) {
    return failure_of([&] { require_pushable(config, {ref}); });
  };
  EXPECT_EQ(refusal("refs/heads/agent/a/b"), "");
  EXPECT_EQ(refusal("refs/heads/next"), "");
  for (const std::string branch : {"agent", "nextly", "x/agent/a", "refs/heads/next"})
    EXPECT_THAT(refusal("refs/heads/" + branch), HasSubstr("modify app --push " + branch));
  EXPECT_THAT(refusal("refs/heads/agent/a:refs/heads/main"), HasSubstr("not a plain name"));
}

TEST(Loans, GoToNewAgentsAndNeverUnaskedToOlderOnes) {
  using namespace settings;
  Policy policy;
  add_policy_text(policy, "[defaults.git]\npush = 'refs/heads/agent/*'\n", "policy.toml");
  const Settings fresh = resolve_settings(Json::object(), policy, {}, {});
  EXPECT_EQ(fresh.git, (GitSettings{true, {"agent/*"}, false}));
  EXPECT_EQ(fresh.desktop, (DesktopSettings{OpenUrls::kAsk, Clipboard::kPaste, true}));
  EXPECT_TRUE(fresh.shares_sign_in);

  keep_granted_loans(policy, {{"share", "acl"}});
  const Settings older = bind_settings({{"desktop", {{"notify", true}}}}, policy, {}, {});
  EXPECT_EQ(older.git, GitSettings());
  EXPECT_EQ(older.desktop, DesktopSettings{.notify = true});
  EXPECT_FALSE(older.shares_sign_in);
}

TEST(Loans, EachHaveAKeyInTheCeiling) {
  using namespace settings;
  for (const auto& [key, setting, value] :
       std::vector<std::array<std::string, 3>>{{"shared_sign_in", "sign_in", "Shared"},
                                               {"git_fetch", "git.fetch", "yes"},
                                               {"git_push", "git.push", "a,b"},
                                               {"git_force_push", "git.force_push", "true"},
                                               {"open_urls", "desktop.open_urls", "always"},
                                               {"clipboard", "desktop.clipboard", "always"}}) {
    Policy policy;
    add_policy_text(policy, "[ceiling]\n" + key + " = false\n", "policy.toml");
    const Ceiling ceiling = ceiling_for(policy, {});
    const Json asked = setting_from_text(setting, value, {});
    const auto resolve = [&](const Ceiling& under) {
      return resolve_settings(asked, {}, under, {});
    };
    EXPECT_THAT(failure_of([&] { resolve(ceiling); }), HasSubstr("in policy.toml:2")) << key;
    EXPECT_NE(bind_settings(asked, policy, ceiling, {}), resolve({})) << key;
  }
}

TEST(Loans, RefuseABranchPatternThatMeansSomethingElse) {
  for (const char* text : {"true", "refs/tags/*", "agent/", "a:b", "!main"})
    EXPECT_THAT(failure_of([&] { settings::setting_from_text("git.push", text, {}); }),
                HasSubstr("agent/*"))
        << text;
}

}  // namespace
}  // namespace agentuser::owner::bridge
