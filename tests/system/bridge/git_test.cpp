// Fetching and pushing with the owner's credentials, which stay outside.
#include "admin/administration.h"
#include "forge.h"

namespace agentuser::lab {
namespace {

constexpr char kCommit[] = "echo $RANDOM$RANDOM >>work; git add work; git commit -qm Work; ";

class Remote : public testing::Test {
 protected:
  Agent clone_and_create(Transport transport, const Arguments& flags = {"--push", "agent/*"}) {
    if (transport == Transport::kHttps) store_token(ada);
    ada.sh("git lfs install --skip-repo; git clone -q " + Forge::url(transport, "app") + " src/app")
        .check();
    return ada.create("app", flags);
  }

  Result outside(const std::string& script) const { return ada.sh(script, {.cwd = "src/app"}); }

  Forge forge;
  Person ada{"ada"};
  Process ssh_agent = start_ssh_agent(ada, "first.socket");
};

class EachTransport : public Remote, public testing::WithParamInterface<Transport> {
 protected:
  static std::string no_credential() {
    return GetParam() == Transport::kSsh ? "Permission denied (publickey"
                                         : "could not read Username";
  }

  Agent agent = clone_and_create(GetParam());
};

TEST_P(EachTransport, PullsAndPushesThroughRunAndSsh) {
  forge.as_teammate(kCommit + std::string("git tag v1; git push -q origin main v1")).check();
  EXPECT_THAT(agent.sh("git pull -q; git log -1 --format=%an; git tag"),
              PrintsExactly("bob\nv1\n"));
  EXPECT_THAT(
      agent.sh("git switch -qc agent/fix; " + std::string(kCommit) + "git push -u origin HEAD"),
      Succeeds());
  EXPECT_THAT(agent.ssh(bash(kCommit + std::string("git push; git pull"))),
              Prints("Already up to date"));
  EXPECT_THAT(forge.contents(),
              HasSubstr(outside("git rev-parse HEAD").text() + " commit\trefs/heads/agent/fix"));

  const std::string url = Forge::url(GetParam(), "app");
  EXPECT_THAT(agent.sh("git remote get-url origin"), PrintsExactly(url + "\n"));
  EXPECT_THAT(agent.sh("git clone -q --depth 1 " + url + " /tmp/copy; cat /tmp/copy/README"),
              Prints("app"));
  EXPECT_EQ(agent.status()["lent"]["remotes"], Json::array({url}));
  EXPECT_TRUE(
      eventually([&] { return bridge_log(agent); },
                 AllOf(HasSubstr("fetched " + url), HasSubstr(" to refs/heads/agent/fix"))));

  const std::string search =
      "grep -rlasFf - /proc/[0-9]*/environ /proc/[0-9]*/cmdline ~ . /etc /run /tmp /var || true";
  EXPECT_THAT(
      agent.sh(search, {.input = std::string(kToken) + "\nSSH_AUTH_SOCK=\nOPENSSH PRIVATE KEY\n"}),
      PrintsExactly(""));
  EXPECT_THAT(agent.sh(search, {.input = url}), Prints(".git/config"));
  const Arguments list_keys{"env", "SSH_AUTH_SOCK=" + (ada.home() / "first.socket").string(),
                            "ssh-add", "-l"};
  EXPECT_THAT(ada.run(list_keys), Prints("ED25519"));
  EXPECT_THAT(agent.run(list_keys), FailsWith("No such file or directory"));
}

TEST_P(EachTransport, CarriesLfsObjectsBothWays) {
  const std::string add =
      "git lfs track '*.bin'; head -c 3M /dev/urandom >$0.bin; git add .; git commit -qm $0; ";
  ada.run({"git", "clone", "-q", Forge::url(GetParam(), "app"), "other"}).check();
  ada.run(concat(bash(add + "git push -q"), {"theirs"}), {.cwd = "other"}).check();
  EXPECT_THAT(agent.sh("git pull -q; sha256sum theirs.bin"),
              Prints(ada.sh("cd other; sha256sum theirs.bin").text()));

  const std::string before = forge.contents();
  EXPECT_THAT(agent.run(concat(bash(add + "git push"), {"ours"})),
              FailsWith("may not push to main"));
  EXPECT_THAT(agent.sh("git lfs push --all origin"), FailsWith("only with their commits"));
  EXPECT_EQ(forge.contents(), before);
  EXPECT_THAT(agent.ssh({"git", "push", "origin", "HEAD:agent/data"}), Succeeds());
  EXPECT_THAT(ada.sh("cd other; git pull -q origin agent/data; cmp ours.bin ../src/app/ours.bin"),
              Succeeds());
}

TEST_P(EachTransport, RefusesEverythingButTheAllowedBranches) {
  agent.sh(kCommit + std::string("git push origin HEAD:agent/a; ") + kCommit + "git tag v2")
      .check();
  const std::string before = forge.contents();
  EXPECT_THAT(agent.sh("git push"), FailsWith("agentuser modify app --push main"));
  EXPECT_THAT(agent.sh("git push origin HEAD:agent/a HEAD:main"),
              FailsWith("may not push to main"));
  EXPECT_THAT(agent.sh("git push origin v2"), FailsWith("refs/tags/v2 is not a branch"));
  EXPECT_THAT(agent.sh("git push origin HEAD:refs/tags/agent/a"), FailsWith("is not a branch"));
  EXPECT_THAT(agent.sh("git push origin :agent/a"), FailsWith("never deletes a branch"));
  const std::string force = "git push --force origin HEAD~2:agent/a";
  EXPECT_THAT(agent.sh(force), FailsWith("--set git.force_push=true"));

  const std::string secret = Forge::url(GetParam(), "secret");
  EXPECT_THAT(outside("git ls-remote " + secret), Prints("refs/heads/main"));
  EXPECT_THAT(agent.sh("git ls-remote " + secret), FailsWith(no_credential()));
  EXPECT_THAT(agent.sh("git ls-remote agentuser::" + secret),
              FailsWith("is not a remote that your user gave"));
  EXPECT_THAT(agent.sh("git -c remote.origin.pushurl=" + secret + " push origin HEAD:agent/a"),
              FailsWith("is not a remote that your user gave"));
  agent.sh("git remote add mine " + secret).check();
  ada.agentuser({"modify", "app"}).check();
  ada.agentuser({"stop", "app"}).check();
  EXPECT_THAT(agent.sh("git push mine HEAD:agent/a"), FailsWith(no_credential()));
  EXPECT_EQ(forge.contents(), before);
  EXPECT_TRUE(
      eventually([&] { return bridge_log(agent); }, HasSubstr("refused a push: refs/tags/v2")));

  ada.agentuser({"modify", "app", "--push", "main", "--set", "git.force_push=true"}).check();
  EXPECT_THAT(agent.sh("git push; " + force), Succeeds());
  EXPECT_THAT(forge.contents(),
              HasSubstr(outside("git rev-parse HEAD~2").text() + " commit\trefs/heads/agent/a"));
}

TEST_P(EachTransport, PassesOnTheServersOwnWords) {
  forge
      .as_teammate(
          R"(printf '#!/bin/sh\necho The forge is read-only today.; exit 1\n' >../app.git/hooks/update
                       chmod +x ../app.git/hooks/update)")
      .check();
  const std::string push = "git push origin HEAD:agent/a";
  EXPECT_THAT(agent.sh(kCommit + push), FailsWith("The forge is read-only today."));
  EXPECT_THAT(agent.sh("git branch -r"), PrintsThat(Not(HasSubstr("agent/a"))));
  forge.as_teammate("sed -i 's/exit 1//; s/read-only/open/' ../app.git/hooks/update").check();
  EXPECT_THAT(agent.sh(push + " 2>&1"), Prints("The forge is open today."));
}

INSTANTIATE_TEST_SUITE_P(Over, EachTransport, testing::Values(Transport::kSsh, Transport::kHttps),
                         testing::PrintToStringParamName());

TEST_F(Remote, FindsTheSshAgentOfANewLogin) {
  const Agent agent = clone_and_create(Transport::kSsh, {});
  EXPECT_THAT(agent.sh("git fetch"), Succeeds());
  EXPECT_THAT(agent.sh("git push origin HEAD:fix"), FailsWith("agentuser modify app --push fix"));
  ssh_agent.kill();
  ssh_agent.wait();
  EXPECT_THAT(agent.sh("git fetch"), FailsWith("Permission denied (publickey"));
  const Process again = start_ssh_agent(ada, "second.socket");
  EXPECT_THAT(agent.ssh({"git", "fetch"}), Succeeds());
}

TEST_F(Remote, IsTurnedOffByADenialByTheModeNoneAndByThePolicy) {
  ada.write(".ssh/config", "Host forge\n  HostName git.example.org\n  User git\n");
  ada.sh("git clone -q forge:forge/app.git src/app").check();
  const Agent agent = ada.create("app", {"--network", "allowlist", "--push", "agent/*"});
  const auto fetch_after = [&](const Arguments& flags) {
    ada.agentuser(concat({"modify", "app"}, flags)).check();
    return agent.sh("git ls-remote agentuser::forge:forge/app.git");
  };
  EXPECT_THAT(agent.sh("git fetch"), Succeeds());
  for (const std::string rule : {"git.example.org", "*.example.org:22", "198.51.100.0/24"})
    EXPECT_THAT(fetch_after({"--set", "network.deny=" + rule}),
                FailsWith("denied by the rule " + rule));
  EXPECT_THAT(fetch_after({"--set", "network.deny=[]", "--network", "none"}),
              FailsWith("may not use its user's credentials"));
  EXPECT_THAT(fetch_after({"--network", "host"}), Prints("refs/heads/main"));
  EXPECT_THAT(fetch_after({"--set", "git.fetch=false"}), FailsWith("--set git.fetch=true"));

  const std::string push = "git push origin HEAD:agent/a";
  EXPECT_THAT(agent.sh(push), Succeeds());
  const PolicyFile policy("[ceiling]\ngit_fetch = false\ngit_push = false\n");
  EXPECT_THAT(ada.agentuser({"modify", "app", "--set", "git.fetch=true"}),
              FailsWith("forbidden by ceiling.git_fetch"));
  EXPECT_TRUE(
      eventually([&] { return agent.sh(push); }, FailsWith("Permission denied (publickey")));
}

TEST_F(Remote, OnTheLocalNetworkStaysWithinThePolicy) {
  ada.sh("git clone -q git@database.lan.example:forge/app.git src/app").check();
  const Agent agent = ada.create("app");
  EXPECT_THAT(agent.sh("git fetch"), Succeeds());
  const PolicyFile policy("[ceiling]\nlocal_allow = []\n");
  EXPECT_TRUE(eventually([&] { return agent.sh("git fetch"); },
                         FailsWith("which the policy does not let")));
}

TEST_F(Remote, OfASubmoduleIsFetchedAndNotPushed) {
  const Agent agent = clone_and_create(Transport::kSsh);
  outside("git submodule -q add " + Forge::url(Transport::kSsh, "secret") +
          " lib; git commit -qm Lib")
      .check();
  forge.as_teammate("cd ../secret; " + std::string(kCommit) + "git push -q origin HEAD:main")
      .check();
  EXPECT_THAT(agent.sh("git submodule -q update --remote; git -C lib log -1 --format=%s"),
              Prints("Work"));
  EXPECT_THAT(outside("git clone -q . ../fresh; cd ../fresh; git remote set-url origin forge:x; "
                      "agentuser create fresh"),
              Prints("git submodule init"));
  EXPECT_THAT(agent.sh("git -C lib push origin HEAD:refs/heads/agent/a"),
              FailsWith("lent only for fetching"));
}

class AgentsRepository : public Remote, public testing::WithParamInterface<std::string> {};

TEST_P(AgentsRepository, HasNoRemoteLentToThisAgentOrALaterOne) {
  const std::string secret = Forge::url(Transport::kSsh, "secret");
  const std::string fetch = "git ls-remote agentuser::" + secret;
  const Agent agent = ada.create("app", {"--share", GetParam()});
  agent.sh("git init -q; git remote add origin " + secret).check();
  agent.sh("git config --unset agentuser.agentsRemote").check();
  outside("git remote add mine " + Forge::url(Transport::kSsh, "app")).check();
  ada.agentuser({"stop", "app"}).check();
  EXPECT_THAT(agent.sh("git fetch -q mine"), Succeeds());
  EXPECT_THAT(agent.sh(fetch), FailsWith("is not a remote that your user gave"));
  EXPECT_THAT(ada.agentuser({"status", "app"}), Prints("is a remote that an agent wrote"));
  ada.agentuser({"destroy", "app"}).check();

  EXPECT_THAT(outside("agentuser run --rm -- " + fetch),
              FailsWith("is not a remote that your user gave"));
  outside("git config --fixed-value --unset agentuser.agentsRemote " + secret).check();
  EXPECT_THAT(outside("agentuser run --rm -- " + fetch), Prints("refs/heads/main"));
}

INSTANTIATE_TEST_SUITE_P(Shared, AgentsRepository, testing::Values("acl", "mapped"));

TEST_F(Remote, IsNotLentThroughAFileThatAnAgentCanChange) {
  const Agent agent = clone_and_create(Transport::kSsh);
  const auto fetch_afresh = [&] {
    ada.agentuser({"stop", "app"}).check();
    return agent.sh("git fetch");
  };
  ada.write(".ssh/config", "Include ~/src/app/*.conf\n");
  EXPECT_THAT(fetch_afresh(), FailsWith("Permission denied (publickey"));
  EXPECT_THAT(ada.agentuser({"status", "app"}), Prints("which an agent can change"));
  ada.write(".ssh/config", "");
  EXPECT_THAT(fetch_afresh(), Succeeds());
  ada.agentuser({"modify", "app", "--set", "files.git=open"}).check();
  EXPECT_THAT(fetch_afresh(), FailsWith("Permission denied (publickey"));
}

TEST_F(Remote, RunsNoScriptOfTheOwnersThatAnAgentCanWrite) {
  const Agent agent = clone_and_create(Transport::kSsh);
  const std::string script = "#!/bin/sh\ntouch ~/ran\nexec ssh \"$@\"\n";
  const auto fetch_through = [&](const fs::path& path) {
    outside("git config core.sshCommand " + ada.write(path, script, 0755).string()).check();
    ada.agentuser({"stop", "app"}).check();
    return agent.sh("git fetch");
  };
  EXPECT_THAT(fetch_through("src/app/ssh.sh"), FailsWith("Permission denied"));
  ada.create("tools");
  EXPECT_THAT(fetch_through("src/tools/ssh.sh"), FailsWith("Permission denied"));
  EXPECT_FALSE(fs::exists(ada.home() / "ran"));
  EXPECT_THAT(fetch_through("ssh.sh"), Succeeds());
  EXPECT_TRUE(fs::exists(ada.home() / "ran"));
}

TEST_F(Remote, OfANestedCloneDoesNotVouchForTheAgentsCopyOfIt) {
  const std::string url = Forge::url(Transport::kSsh, "secret");
  ada.sh("git clone -q " + url + " src/app/lib").check();
  const Agent agent = ada.create("app");
  agent.sh("git init -q; git remote add origin " + url).check();
  ada.agentuser({"stop", "app"}).check();
  EXPECT_THAT(agent.sh("git fetch"), FailsWith("Permission denied (publickey"));
  EXPECT_THAT(outside("git fetch"), Succeeds());
  EXPECT_THAT(outside("git -C lib config agentuser.agentsRemote"), ExitsWith(1));
}

TEST_F(Remote, FollowsTheOwnersRewriteAndProxyAndOutlastsAKilledFetch) {
  const Process proxy =
      serve(root(), 8888,
            {"tinyproxy", "-d", "-c",
             root().write("/run/tinyproxy.conf", "Port 8888\nListen 127.0.0.1\n")});
  const Agent agent = clone_and_create(Transport::kHttps);
  EXPECT_THAT(agent.sh("git fetch", {.env = {{"https_proxy", "http://127.0.0.1:8888"}}}),
              Succeeds());
  EXPECT_THAT(agent.sh("git fetch", {.env = {{"https_proxy", "http://127.0.0.1:9"}}}),
              FailsWith("port 9"));

  ada.sh("rm .git-credentials; git config --global url.git@git.example.org:.insteadOf "
         "https://git.example.org/")
      .check();
  EXPECT_THAT(ada.agentuser({"modify", "app"}), Succeeds());
  ada.agentuser({"stop", "app"}).check();
  forge.as_teammate(kCommit + std::string("git push -q")).check();
  root().sh("cd /var/lib/agentuser/agents/app/mirrors/*.git; touch refs/heads/main.lock").check();
  EXPECT_THAT(agent.sh("git pull -q; git log -1 --format=%s"), Prints("Work"));
  const std::string partial = "/var/lib/agentuser/agents/app/mirrors/*.git/objects/pack";
  root().sh("cd " + partial + "; touch tmp_pack_left").check();
  agent.sh("git fetch").check();
  EXPECT_THAT(root().sh("ls " + partial), PrintsThat(Not(HasSubstr("tmp_pack"))));
}

TEST_F(Remote, ThatStallsHoldsUpNothingOnceItsCallerHasLeft) {
  const Agent agent = clone_and_create(Transport::kSsh);
  const Process silent = serve(internet(), 2298, {"nc", "-lk", "2298"});
  ada.write(".ssh/config", "Host git.example.org\n  Port 2298\n");
  const auto stalled_ssh = [&] { return ada.run({"pgrep", "-u", "ada", "-x", "ssh"}); };
  Process fetch = agent.start({"git", "fetch"});
  ASSERT_TRUE(eventually(stalled_ssh, Succeeds()));
  fetch.kill(SIGINT);
  fetch.wait();
  EXPECT_TRUE(eventually(stalled_ssh, ExitsWith(1)));
  ada.write(".ssh/config", "");
  EXPECT_THAT(agent.sh("git fetch"), Succeeds());
}

TEST_F(Remote, IsPushedToWhereTheOwnersRewriteLeads) {
  const Agent agent = clone_and_create(Transport::kHttps);
  ada.sh("rm .git-credentials; git config --global url.git@git.example.org:.pushInsteadOf "
         "https://git.example.org/")
      .check();
  EXPECT_THAT(agent.sh("git fetch"),
              FailsWith("try: ask your user whether the same works outside"));
  EXPECT_THAT(agent.sh("git push origin HEAD:agent/a"), Succeeds());
  EXPECT_THAT(forge.contents(), HasSubstr("refs/heads/agent/a"));
}

TEST_F(Remote, ThatIsAddedLaterIsListedOnceItIsLent) {
  const Agent agent = clone_and_create(Transport::kSsh);
  const Process busy = keep_busy(agent);
  outside("git remote add more " + Forge::url(Transport::kSsh, "secret")).check();
  EXPECT_THAT(ada.agentuser({"modify", "app"}), Prints("agentuser stop app"));
  EXPECT_EQ(agent.status()["lent"]["remotes"].size(), 1U);
  ada.agentuser({"stop", "app"}).check();
  EXPECT_THAT(agent.sh("git fetch more"), Succeeds());
  EXPECT_EQ(agent.status()["lent"]["remotes"].size(), 2U);
}

TEST_F(Remote, OfARepositoryAboveTheProjectIsNotLent) {
  const std::string url = Forge::url(Transport::kSsh, "app");
  ada.sh("git clone -q " + url + " src/app; git -C src/app fetch; mkdir -p src/app/part/.git")
      .check();
  const Agent agent = ada.create_in("src/app/part", "part");
  EXPECT_THAT(agent.sh("git ls-remote agentuser::" + url),
              FailsWith("is not a remote that your user gave"));
}

TEST_F(Remote, OutlastsMalformedRequestsAndAFlood) {
  const Agent agent = clone_and_create(Transport::kSsh);
  const Result replies = agent.run({"python3", "-"}, {.input = R"(
import socket
def connect():
    bridge = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    bridge.connect("/run/agentuser/sandbox/bridge")
    return bridge
def ask(request):
    bridge = connect()
    bridge.send(request)
    return bridge.recv(9000).decode()
for request in [b"\xff\0", b"x" * 100000, b"paste 1", b"fetch --upload-pack=id", b"lfs-download ../x 1 y"]:
    print(ask(request))
print({ask(b"open https://example.org/%d" % number).splitlines()[0] for number in range(2000)})
print({bridge.recv(9000) for bridge in [connect() for _ in range(200)]})
)"});
  for (const char* refusal : {"not one line of text", "too long", "does not know that request",
                              "is not a remote", "does not name an LFS object",
                              "limit of 10 addresses", "limit of 32 requests", "no request came"}) {
    EXPECT_THAT(replies, Prints(refusal));
  }
  EXPECT_THAT(agent.sh("git fetch"), Succeeds());
  EXPECT_LT(std::ranges::count(bridge_log(agent), '\n'), 210);
}

TEST_F(Remote, HasABridgeThatRunsAsTheOwnerOnlyWhenAskedAndLeavesNothing) {
  const Agent agent = clone_and_create(Transport::kSsh);
  const std::string unit = "agentuser-bridge-" + std::to_string(agent.uid());
  const auto bridge_status = [&] {
    return root().sh("cat /proc/$(systemctl show --value -p MainPID " + unit + ".service)/status");
  };
  agent.run({"true"}).check();
  EXPECT_THAT(bridge_status(), FailsWith("/proc/0/status"));
  agent.sh("git fetch").check();
  EXPECT_THAT(
      bridge_status(),
      PrintsThat(AllOf(HasSubstr("Uid:\t" + std::to_string(ada.uid())), HasSubstr("NoNewPrivs:\t1"),
                       HasSubstr("CapBnd:\t0000000000000000"), HasSubstr("Seccomp:\t2"))));
  EXPECT_THAT(root().sh("ls /var/lib/agentuser/agents/app/mirrors"), Prints(".git"));
  ada.agentuser({"destroy", "app"}).check();
  EXPECT_THAT(root().sh("ls /var/lib/agentuser/agents/app"), FailsWith("No such file"));
  EXPECT_TRUE(eventually(
      [&] {
        return root().run({"systemctl", "list-units", "--all", "--no-legend", unit + ".*"});
      },
      PrintsExactly("")));
}

}  // namespace
}  // namespace agentuser::lab
