// Toolchains under the owner's home build the project, with caches of the agent's and no token.
#include "support/lab.h"

namespace agentuser::lab {
namespace {

class Toolchains : public testing::Test {
 protected:
  void copy(const fs::path& from, const fs::path& to) const {
    ada.mkdir(to.parent_path());
    ada.run({"cp", "-aT", from, to}).check();
  }

  /// uv and mise are single programs, but these builds load libraries from beside them.
  void install_in_local_bin(const std::string& name) {
    copy(tool(name) / "bin", fs::path(".apps") / name / "bin");
    copy(tool(name) / "lib", fs::path(".apps") / name / "lib");
    ada.prepend_path(ada.mkdir(".local/bin"));
    ada.run({"ln", "-s", ada.home() / ".apps" / name / "bin" / name, ".local/bin"}).check();
  }

  /// A Python that finds its library beside it, as the ones that version managers install do.
  fs::path install_python(const fs::path& prefix) const {
    ada.sh(R"(name=$(basename $(realpath /usr/bin/python3))
              mkdir bin lib; cp /usr/bin/$name bin; cp -a /usr/lib/$name lib
              ln -s $name bin/python3; ln -s $name bin/python)",
           {.cwd = ada.mkdir(prefix)})
        .check();
    return ada.home() / prefix;
  }

  void expect_unseen(const Agent& agent, const fs::path& file) const {
    EXPECT_THAT(ada.run({"cat", file}), Prints("hunter2"));
    EXPECT_THAT(agent.run({"cat", file}), FailsWith(file));
    EXPECT_THAT(agent.sh("env; grep -rs hunter2 ~ || true"),
                PrintsThat(testing::Not(testing::HasSubstr("hunter2"))));
  }

  Person ada{"ada"};
};

TEST_F(Toolchains, NpmInstallsFromTheOwnersMirrorIntoTheAgentsHome) {
  const fs::path node = ada.install_node();
  publish_npm_package("greet");
  const fs::path npmrc = ada.write(
      ".npmrc",
      "registry=http://www.example.org/files/npm/\n//www.example.org/:_authToken=hunter2\n");
  const fs::path global = ada.write(node / "etc/npmrc", "//example.net/:_authToken=hunter2\n");
  const Agent agent = ada.create("myproj", {"--network", "allowlist"});
  EXPECT_THAT(
      agent.sh("npm install -g --no-audit greet >&2; greet; command -v greet; ls -d ~/.npm"),
      PrintsExactly("greetings\n/home/agent-myproj/.local/bin/greet\n/home/agent-myproj/.npm\n"));
  expect_unseen(agent, npmrc);
  expect_unseen(agent, global);

  ada.write(".npmrc", "registry=https://example.net/\n");
  ada.agentuser({"stop", "myproj"}).check();
  EXPECT_THAT(agent.run({"npm", "config", "get", "registry"}), Prints("https://example.net/"));
}

TEST_F(Toolchains, UvUsesItsManagedPython) {
  install_in_local_bin("uv");
  const std::string name =
      ada.sh("echo cpython-$(python3 -V | cut -d' ' -f2)-linux-$(uname -m)-gnu").text();
  const fs::path python = install_python(".local/share/uv/python/" + name);
  const fs::path token = ada.write(".local/share/uv/credentials/credentials.toml", "# hunter2");
  const Agent agent = ada.create("myproj");
  EXPECT_THAT(
      agent.sh(
          "uv init -q --bare; uv run --offline python -c 'import sys; print(sys.base_prefix)'"),
      Prints(python));
  EXPECT_THAT(agent.run({"uv", "cache", "dir"}), Prints("/home/agent-myproj/"));
  EXPECT_THAT(ada.run({agent.project() / ".venv/bin/python", "-V"}), Prints("Python 3"));
  expect_unseen(agent, token);
}

TEST_F(Toolchains, CondaRunsAndPipInstallsForTheAgent) {
  copy(tool("conda"), "miniforge");
  ada.sh("sed -i \"1s|/lab/tools/conda|$HOME/miniforge|\" miniforge/bin/{conda,pip}").check();
  ada.prepend_path(ada.home() / "miniforge/bin");
  const fs::path condarc =
      ada.write("miniforge/.condarc", "channels: [https://example.org/t/hunter2/team]\n");
  ada.write(
      "src/myproj/setup.py",
      "import setuptools\nsetuptools.setup(name='greet', scripts=['greet'], py_modules=[])\n");
  ada.write("src/myproj/greet", "#!/usr/bin/env python\nimport sys\nprint(sys.prefix)\n", 0755);
  const Agent agent = ada.create("myproj");
  EXPECT_THAT(agent.sh("conda config --show channels"), Prints("https://example.org/team"));
  EXPECT_THAT(agent.sh("conda create -qy --offline -n work >&2; ls -d ~/.conda/envs/work"),
              Succeeds());
  EXPECT_THAT(
      agent.sh("pip install -q --user --no-build-isolation --no-index .; command -v greet; greet"),
      PrintsExactly("/home/agent-myproj/.local/bin/greet\n/home/ada/miniforge\n"));
  expect_unseen(agent, condarc);
}

TEST_F(Toolchains, MiseShimsChooseTheOwnersVersion) {
  install_in_local_bin("mise");
  const fs::path python = install_python(".local/share/mise/installs/python/3.99.0");
  const fs::path config = ada.write(".config/mise/config.toml",
                                    "[tools]\npython = '3.99.0'\n[env]\nTOKEN = 'hunter2'\n");
  ada.run({"mise", "reshim"}).check();
  ada.prepend_path(ada.home() / ".local/share/mise/shims");
  ada.write("src/myproj/mise.toml", "[env]\nSTAGE = 'test'\n");
  const Agent agent = ada.create("myproj");
  EXPECT_THAT(agent.sh("python -c 'import os, sys; print(os.environ[\"STAGE\"], sys.prefix)'"),
              Prints("test " + python.string()));
  expect_unseen(agent, config);
}

TEST_F(Toolchains, GhUsesATokenThatStaysOutside) {
  copy(tool("gh") / "bin", ".apps/gh/bin");
  ada.prepend_path(ada.home() / ".apps/gh/bin");
  const DnsName name("api.github.com", {"198.51.100.60"});
  const Certificate tls = certificate_for({"api.github.com"});
  const WebSite github("server { listen 443 ssl; server_name api.github.com; ssl_certificate " +
                       tls.certificate.string() + "; ssl_certificate_key " + tls.key.string() +
                       R"(; default_type application/json;
      if ($http_authorization = 'Bearer hunter2') { return 200 '{"login": "ada", "by": "$request_method"}'; }
      return 401 '{"message": "Bad credentials"}'; })");
  const Agent agent = ada.create("myproj", {"--network", "allowlist"});
  const Arguments with_wrong_token = bash("GH_TOKEN=wrong gh api user");
  EXPECT_THAT(agent.run(with_wrong_token), FailsWith("Bad credentials"));
  agent.run({"gh", "alias", "set", "me", "api user --jq .login"}).check();

  ada.agentuser({"secret", "set", "--all", "GH_TOKEN", "--host", "api.github.com"},
                {.input = "hunter2"})
      .check();
  EXPECT_THAT(agent.ssh({"gh", "me"}), PrintsExactly("ada\n"));
  EXPECT_THAT(agent.sh("gh api user -f name=ada --jq .by"), PrintsExactly("POST\n"));
  EXPECT_THAT(agent.sh("gh api https://example.org/user"), FailsWith("of this host"));
  EXPECT_THAT(agent.sh("gh auth token; env; grep -rs hunter2 ~ /run || true"),
              PrintsThat(testing::Not(testing::HasSubstr("hunter2"))));

  ada.agentuser({"secret", "remove", "--all", "GH_TOKEN"}).check();
  EXPECT_THAT(agent.run(with_wrong_token), FailsWith("Bad credentials"));
}

TEST_F(Toolchains, GoBuildsAndInstalls) {
  copy(tool("go") / "go", "sdk/go");
  ada.prepend_path(ada.home() / "sdk/go/bin");
  const fs::path settings =
      ada.write(".config/go/env", "GOPROXY=https://ada:hunter2@example.org\n");
  ada.write("src/myproj/go.mod", "module greet\n");
  ada.write("src/myproj/main.go", "package main\nfunc main() { println(\"greetings\") }\n");
  const Agent agent = ada.create("myproj");
  EXPECT_THAT(
      agent.sh("CGO_ENABLED=0 go install; greet 2>&1; go env GOPROXY GOCACHE"),
      PrintsExactly("greetings\nhttps://example.org\n/home/agent-myproj/.cache/go-build\n"));
  expect_unseen(agent, settings);
}

// Debian 12 and conda-forge have neither rustup nor pyenv. The compilers in these two tests are
// real, and the version managers are scripts that look for them in the same places.

TEST_F(Toolchains, CargoInstallsWithAToolchainInRustupsPlace) {
  copy(tool("rust"), ".rustup/toolchains/stable");
  ada.write(".rustup/settings.toml", "default_toolchain = \"stable\"\n");
  ada.write(".cargo/bin/rustup", R"sh(#!/bin/sh
    home=${RUSTUP_HOME:-$HOME/.rustup}
    exec "$home/toolchains/$(cut -d'"' -f2 "$home/settings.toml")/bin/${0##*/}" "$@")sh",
            0755);
  ada.sh("ln -s rustup .cargo/bin/cargo; ln -s rustup .cargo/bin/rustc").check();
  ada.prepend_path(ada.home() / ".cargo/bin");
  const fs::path token = ada.write(".cargo/credentials.toml", "[registry]\ntoken = 'hunter2'\n");
  const Agent agent = ada.create("myproj");
  EXPECT_THAT(agent.sh("cargo init -q --vcs none; cargo install -q --offline --path .; myproj; "
                       "command -v myproj"),
              PrintsExactly("Hello, world!\n/home/agent-myproj/.cargo/bin/myproj\n"));
  expect_unseen(agent, token);
}

TEST_F(Toolchains, ShimsReachAPythonInPyenvsPlace) {
  const fs::path python = install_python(".pyenv/versions/3.99.0");
  ada.write(".pyenv/version", "3.99.0\n");
  ada.write(
      ".pyenv/libexec/pyenv",
      "#!/bin/sh\nexec \"$PYENV_ROOT/versions/$(cat \"$PYENV_ROOT/version\")/bin/python\" \"$@\"\n",
      0755);
  ada.write(".pyenv/shims/python",
            "#!/bin/sh\nPYENV_ROOT=/home/ada/.pyenv exec /home/ada/.pyenv/libexec/pyenv \"$@\"\n",
            0755);
  ada.prepend_path(ada.home() / ".pyenv/shims");
  const fs::path token = ada.write(python / "pip.conf", "# hunter2\n");
  const Agent agent = ada.create("myproj");
  EXPECT_THAT(agent.sh("python -m venv --without-pip env; cat env/pyvenv.cfg"), Prints(python));
  expect_unseen(agent, token);
}

}  // namespace
}  // namespace agentuser::lab
