// The owner's variables, shell and version managers act as they do outside.
#include "setup_lab.h"

namespace agentuser::lab {
namespace {

/// A web server whose certificate only ~/certs/company.pem vouches for.
class CompanyAuthority : public OwnersSetup {
 protected:
  static std::string certified_site(const Person& owner) {
    owner
        .sh(R"(openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=company \
                  -addext keyUsage=critical,keyCertSign -keyout company.key -out company.pem
                openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=site \
                  -addext subjectAltName=DNS:corp.example.org -addext basicConstraints=CA:FALSE \
                  -CA company.pem -CAkey company.key -keyout site.key -out site.pem)",
            {.cwd = owner.mkdir("certs")})
        .check();
    return R"(server { listen 443 ssl; server_name corp.example.org; root /lab/web;
                       ssl_certificate /home/ada/certs/site.pem; ssl_certificate_key /home/ada/certs/site.key; })";
  }

  const std::string authority = ada.home() / "certs/company.pem";
  DnsName name{"corp.example.org", {"198.51.100.90"}};
  WebSite site{certified_site(ada)};
};

TEST_F(CompanyAuthority, IsTrustedWhereverTheOwnerNamesIt) {
  ada.install_node();
  publish_npm_package("greet");
  root()
      .sh("rm -rf empty.git; git init -q --bare empty.git; git -C empty.git update-server-info",
          {.cwd = kWebFiles})
      .check();
  const std::string url = "https://corp.example.org/files/";
  const Arguments by_settings{
      "npm view --fetch-retries 0 --prefer-online --registry " + url + "npm/ greet version",
      "git ls-remote " + url + "empty.git"};
  const Arguments by_variables{
      "curl -fsS " + url + "npm/greet",
      "node -e 'fetch(\"" + url + "npm/greet\").then((reply) => console.log(reply.status))'",
      "python3 -c 'import urllib.request as u; print(u.urlopen(\"" + url + "npm/greet\").status)'"};
  const Agent agent = ada.create("myproj");
  for (const std::string& script : concat(by_settings, by_variables))
    EXPECT_THAT(agent.sh(script), FailsWith("certificate"));

  ada.write(".npmrc", "cafile=" + authority + "\n");
  ada.run({"git", "config", "--global", "http.sslCAInfo", authority}).check();
  stop();
  for (const std::string& script : by_settings) expect_as_outside(agent, script);

  ada.set_env("SSL_CERT_FILE", authority);
  ada.set_env("NODE_EXTRA_CA_CERTS", authority);
  ada.agentuser({"modify", "myproj"}).check();
  for (const std::string& script : by_variables) expect_as_outside(agent, script);
  EXPECT_THAT(agent.run({"cat", ada.home() / "certs/company.key"}), FailsWith("No such file"));
}

class OwnersTools : public OwnersSetup {
 protected:
  /// Builds a program `answer` and the library that it needs.
  void build_answer(const fs::path& bin, const fs::path& lib, const std::string& flags = "") const {
    ada.sh(R"(echo 'int answer(void) { return 42; }' | gcc -xc -shared -fPIC -o $LIB/libanswer.so -
              echo 'int answer(void); int main() { __builtin_printf("%d\n", answer()); }' |
                gcc -xc -o $BIN/answer - -L$LIB -lanswer )" +
               flags,
           {.env = {{"BIN", ada.mkdir(bin)}, {"LIB", ada.mkdir(lib)}}})
        .check();
  }
};

TEST_F(OwnersTools, FindTheirLibrariesByLdLibraryPath) {
  build_answer("sdk/bin", "sdk/lib");
  ada.prepend_path(ada.home() / "sdk/bin");
  ASSERT_THAT(ada.run({"answer"}), FailsWith("libanswer.so"));
  ada.set_env("LD_LIBRARY_PATH", ada.home() / "sdk/lib");
  expect_as_outside(ada.create("myproj"), "answer");
}

TEST_F(OwnersTools, ComeByEnvironmentModules) {
  build_answer("apps/answer/bin", "apps/answer/lib");
  ada.write("modulefiles/answer/1",
            "#%Module\nprepend-path PATH /home/ada/apps/answer/bin\n"
            "prepend-path LD_LIBRARY_PATH /home/ada/apps/answer/lib\n");
  ada.run({"bash", "-lc",
           "module use ~/modulefiles && module load answer && agentuser create myproj"},
          {.cwd = project})
      .check();
  const Agent agent(ada, "myproj", project);
  EXPECT_THAT(agent.ssh({"answer"}), PrintsExactly("42\n"));
  EXPECT_THAT(agent.sh("module list --terse 2>&1"), Prints("answer/1"));
  EXPECT_THAT(agent.sh("module unload answer; answer"), FailsWith("command not found"));
  EXPECT_THAT(agent.run({"bash", "-lc", "module purge && module load answer && answer"}),
              PrintsExactly("42\n"));
}

// No registry has Homebrew, so this builds its layout: programs name their loader and their
// libraries by paths through symlinks.
TEST_F(OwnersTools, WorkInHomebrewsLayout) {
  const Change prefix("install -d -o ada /home/linuxbrew", "rm -rf /home/linuxbrew");
  const fs::path brew = "/home/linuxbrew/.linuxbrew";
  build_answer(brew / "Cellar/answer/1.0/bin", brew / "Cellar/libanswer/2.0/lib",
               "-Wl,-rpath," + (brew / "opt/libanswer/lib").string() + ",--dynamic-linker," +
                   (brew / "lib/ld.so").string());
  ada.sh(R"(mkdir bin lib opt var; ln -s ../Cellar/answer/1.0/bin/answer bin; ln -s ../Cellar/libanswer/2.0 opt/libanswer
            ln -s $(ldd /bin/sh | grep -o '/[^ ]*/ld-[^ ]*') lib/ld.so; echo hunter2 >var/database)",
         {.cwd = brew})
      .check();
  ada.prepend_path(brew / "bin");
  const Agent agent = ada.create("myproj");
  expect_as_outside(agent, "answer");
  EXPECT_THAT(agent.run({"cat", brew / "var/database"}), FailsWith("No such file"));
}

TEST_F(OwnersTools, OutliveTheLinkThatTheirShellMadeButNoLinkInTheProjectCounts) {
  for (const char* tool : {"chosen", "planted"})
    ada.write(fs::path(".apps") / tool / "bin" / tool, "#!/bin/sh\n", 0755);
  const fs::path shells = ada.mkdir(".local/state/fnm_multishells");
  project = ada.mkdir(".cache/myproj");
  ada.run({"ln", "-s", ada.home() / ".apps/chosen", shells / "1"}).check();
  ada.run({"ln", "-s", ada.home() / ".apps/planted", project / "1"}).check();
  ada.prepend_path(shells / "1/bin");
  ada.prepend_path(project / "1/bin");
  const Agent agent = ada.create_in(project, "myproj");
  ada.run({"rm", shells / "1"}).check();
  EXPECT_THAT(agent.run({"chosen"}), Succeeds());
  EXPECT_THAT(agent.run({"ls", ada.home() / ".apps/planted"}), FailsWith("No such file"));
}

TEST_F(OwnersTools, AreChosenByRbenv) {
  ada.write(".rbenv/versions/3.99.0/bin/ruby",
            "#!/bin/sh\nVERSION=mine exec /usr/bin/ruby \"$@\"\n", 0755);
  ada.sh("rbenv rehash; rbenv global 3.99.0").check();
  ada.prepend_path(ada.home() / ".rbenv/shims");
  const Agent agent = ada.create("myproj");
  EXPECT_THAT(agent.sh("ruby -e 'puts ENV[\"VERSION\"]'"), PrintsExactly("mine\n"));
  expect_as_outside(agent, "rbenv versions --bare; rbenv which ruby");
}

TEST_F(OwnersTools, IncludePlaywrightsBrowsersBesideTheAgentsOwn) {
  const std::string node_path = ada.install_node({"playwright"}) / "lib/node_modules";
  ada.set_env("NODE_PATH", node_path);
  // The lab cannot download a browser, so Debian's takes the place that Playwright names.
  const fs::path browser =
      ada.run({"node", "-p", "require('playwright-core').chromium.executablePath()"}).text();
  ada.write(browser, "#!/bin/sh\nexec /usr/bin/chromium \"$@\"\n", 0755);
  const Agent agent = ada.create("myproj");
  expect_as_outside(
      agent,
      R"(node -e 'require("playwright-core").chromium.launch({channel: "chromium"}).then(async (browser) => {
      const page = await browser.newPage(); console.log(await page.evaluate("6 * 7")); await browser.close(); })')");
  EXPECT_THAT(agent.sh("cd $PLAYWRIGHT_BROWSERS_PATH; mkdir own-1; touch own-1/a"), Succeeds());
  EXPECT_THAT(agent.run({"rm", browser}), FailsWith("Read-only"));
  EXPECT_THAT(ada.run({"ls", ".cache/ms-playwright/own-1"}), FailsWith("No such file"));
  stop();
  EXPECT_THAT(agent.sh("ls $PLAYWRIGHT_BROWSERS_PATH"), Prints("own-1"));
}

TEST_F(OwnersTools, IncludeTheirShellAndEditor) {
  ada.set_env("SHELL", "/usr/bin/zsh");
  ada.set_env("EDITOR", ada.write("editors/edit", "#!/bin/sh\necho Edited >\"$1\"\n", 0755));
  const Agent agent = ada.create("myproj");
  EXPECT_THAT(agent.sh("git commit -q --allow-empty; git log --format=%s"),
              PrintsExactly("Edited\n"));
  for (const std::string shell : {"zsh", "fish"}) {
    for (const Arguments& login :
         {Arguments{"ssh", agent.address()}, {"agentuser", "run", "myproj"}}) {
      const Terminal terminal = ada.terminal(login);
      ASSERT_TRUE(terminal.shows(shell == "zsh" ? "agent-myproj%" : "myproj (main)>"));
      terminal.enter("sh -c 'echo in-$(cat /proc/$PPID/comm)'");
      EXPECT_TRUE(terminal.shows("in-" + shell));
    }
    EXPECT_THAT(ada.run({"ssh", agent.address(), "echo ${BASH_VERSION:+bash}"}),
                PrintsExactly("bash\n"));
    ada.agentuser({"modify", "myproj", "--set", "shell=fish"}).check();
    stop();
  }
}

TEST_F(OwnersTools, OnLocalhostAreNamedWithTheCommandThatAllowsThem) {
  ada.sh("/usr/lib/postgresql/*/bin/initdb --auth trust data").check();
  const Process server =
      serve(ada, 5432, bash("exec /usr/lib/postgresql/*/bin/postgres -D data -k /tmp"));
  const Agent agent = ada.create("myproj");
  const Arguments query{"psql", "-h", "localhost", "-U", "ada", "-Atc", "select 6 * 7", "postgres"};
  EXPECT_THAT(agent.run(query), AllOf(FailsWith("Connection refused"),
                                      FailsWith("agentuser allow myproj localhost:5432")));
  EXPECT_THAT(agent.run({"curl", "-sS", "localhost:5433"}).err, Not(HasSubstr("agentuser allow")));
  ada.agentuser({"allow", "myproj", "localhost:5432"}).check();
  EXPECT_THAT(agent.run(query), PrintsExactly("42\n"));
  server.kill(SIGINT);
}

}  // namespace
}  // namespace agentuser::lab
