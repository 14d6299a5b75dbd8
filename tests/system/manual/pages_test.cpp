// Runs the manual's examples, from its own text. Each page that has blocks needs a function here,
// which prepares what they assume, and runs or leaves out each of them.
#include <cctype>
#include <map>

#include "bridge/forge.h"
#include "manual/reader.h"

namespace agentuser::lab {
namespace {

void expect_valid_policy(Reader& reader, const std::string& start) {
  reader.ada.write("example.toml", reader.take(start));
  EXPECT_THAT(reader.sh("agentuser doctor --policy ~/example.toml"), Succeeds()) << start;
}

void expect_shown(Reader& reader, const std::string& start, const Result& result) {
  EXPECT_THAT(shape_of(result.out + result.err), HasSubstr(shape_of(reader.take(start))));
}

void add_polkit_rule(Reader& reader) {
  const std::string file = "/etc/polkit-1/rules.d/60-agentuser-helpdesk.rules";
  const Change added("groupadd helpdesk", "groupdel helpdesk; rm -f " + file);
  const Person member("carol", {"helpdesk"});
  const auto list = [&] { return member.agentuser({"list", "--all"}); };
  EXPECT_THAT(list(), FailsWith("administrator"));
  root().write(file, reader.take("polkit.addRule"));
  EXPECT_TRUE(eventually(list, Prints("myproj")));
}

/// Runs commands on another workstation, as one of its users.
Reader::OpenTerminal terminal_on(const Workstation& computer, const std::string& user) {
  return [&computer, user](const std::string& script) {
    return root().terminal(
        {"ssh", "-t", "root@" + computer.address(), quote({"su", "-P", "-", user, "-c", script})});
  };
}

void readme(Reader& reader) {
  reader.use_claude();
  EXPECT_THAT(reader.run("$ cd"), HasSubstr("Undid step 1"));
  EXPECT_THAT(reader.sh("git status --short; git log --format=%s"), PrintsExactly("Start\n"));
  reader.run("sudo scripts/try");
}

void run_ansible(Reader& reader) {
  const Workstation host("one");
  const Change checkout("mkdir -p /root/checkout/build/packages; cd /root/checkout; cp " +
                            package_file().string() + " build/packages/agentuser_1_all.deb; " +
                            "ln -s " + kSource + "/packaging",
                        "rm -r /root/checkout");
  root().write("checkout/site/hosts", "[workstations]\n" + host.address() + "\n");
  root().write("checkout/site/policy.toml", "ceiling.agents = 1\n");
  reader.run("ansible-playbook", [](const std::string& script) {
    return root().terminal({"bash", "-c", script}, {.cwd = "checkout"});
  });
  EXPECT_THAT(host.sh("cat /etc/agentuser/policy.toml"), Prints("ceiling.agents = 1"));
}

void back_up_and_restore(Reader& reader) {
  const Change archive("true", "rm -f /root/agentuser.tar");
  reader.sh("agentuser run -- sh -c 'echo kept >~/note'").check();
  reader.run("sudo agentuser stop --all");
  reader.sh("agentuser destroy myproj").check();
  reader.run("sudo systemctl mask");
  EXPECT_THAT(reader.sh("agentuser run -- sh -c 'cat ~/note; touch README.md'"), Prints("kept"));
}

void administration(Reader& reader) {
  const Person bob("bob");
  const Change site("groupadd ml-lab", "groupdel ml-lab; rm -f /etc/agentuser/policy.toml");
  reader.sh("agentuser create myproj; agentuser run -- true").check();
  reader.run("sudo gpasswd");
  add_polkit_rule(reader);
  for (const char* start : {"[defaults]", "[system]", "[accounts]"})
    expect_valid_policy(reader, start);
  reader.run("cp /usr/share");
  reader.run("sudo agentuser list --all  ");
  reader.run("sudo agentuser freeze --all &&");
  reader.run("sudo journalctl");
  back_up_and_restore(reader);
  reader.sh("sudo cp -r . ~bob/myproj; sudo chown -R bob: ~bob/myproj").check();
  reader.run("sudo agentuser modify myproj --owner");
  EXPECT_THAT(bob.sh("agentuser run myproj -- sh -c 'cat ~/note'"), Prints("kept"));
  bob.agentuser({"destroy", "myproj"}).check();
  run_ansible(reader);
}

void bridge(Reader& reader) {
  const Forge forge;
  store_token(reader.ada);
  reader
      .sh("find -mindepth 1 -delete; git clone -q " + Forge::url(Transport::kHttps, "app") +
          " .; agentuser create myproj")
      .check();
  reader.run("agentuser modify myproj --push");
  EXPECT_THAT(forge.contents(), HasSubstr("refs/heads/agent/fix"));
}

void budgets(Reader& reader) {
  const Change site(
      "groupadd students; mkdir -p /var/lib/prometheus/node-exporter",
      "agentuser secret remove --group students ANTHROPIC_API_KEY; groupdel students\n"
      "systemctl disable --now agentuser-metrics.timer\n"
      "rm /etc/systemd/system/agentuser-metrics.*");
  reader.sh("agentuser create myproj; agentuser run -- true").check();
  expect_valid_policy(reader, "[defaults.limits]");
  reader.run("sudo agentuser secret set --group");
  EXPECT_THAT(reader.run("agentuser usage"), HasSubstr("myproj"));
  reader.run("sudo cp");
  EXPECT_TRUE(
      eventually([] { return root().sh("cat /var/lib/prometheus/node-exporter/agentuser.prom"); },
                 Prints("agentuser_up 1")));
}

void everyday(Reader& reader) {
  reader.use_claude();
  reader.sh("mkdir ~/datasets; touch ~/.vimrc .env").check();
  reader.run("sudo scripts/install");
  reader.run("agentuser login");
  reader.ada.write(".config/agentuser/defaults.toml", reader.take("expires"));
  EXPECT_THAT(reader.run("cd "), HasSubstr(".env"));
  reader.run("agentuser run");
  EXPECT_THAT(reader.run("agentuser history"), HasSubstr("Undid step 1"));
  reader.run("agentuser destroy");
}

void git(Reader& reader) {
  reader.sh("echo mine >.envrc; git add .envrc; git commit -qm Mine; agentuser create myproj")
      .check();
  const Result switched = Agent(reader.ada, "myproj", reader.project).sh(R"sh(
      git update-index --cacheinfo 644,$(echo other | git hash-object -w --stdin),.envrc
      commit=$(git commit-tree -m Other $(git write-tree)); git reset -q
      git switch --detach $commit)sh");
  EXPECT_THAT(switched, FailsWith("taken back"));
  expect_shown(reader, "agentuser: git has to change", switched);
}

void history(Reader& reader) {
  reader.use_claude({{"rename the second line", "sed -i 2s/.*/two/ src/main.c"},
                     {"start afresh", "git reset --hard && git clean -fd"}});
  reader
      .sh("seq 3 >src/main.c; git add src; git commit -qm Main; echo mine >>README.md\n"
          "seq 40 >notes.txt; agentuser create myproj")
      .check();
  reader.run("$ agentuser run");
  EXPECT_THAT(reader.sh("tail -qn1 README.md notes.txt; cat src/main.c"),
              PrintsExactly("mine\n40\n1\ntwo\n3\n"));
}

void install(Reader& reader) {
  reader.run("sudo scripts/install");
  reader.leave_out("cmake", "it builds; the area package runs the lines that follow the build");
  reader.sh("agentuser create myproj").check();
  reader.run("agentuser modify");
  const Change reinstalled("true", "dpkg --install " + package_file().string());
  reader.run("sudo agentuser list");
  EXPECT_THAT(reader.sh("id agent-myproj"), FailsWith("no such user"));
}

void learn(Reader& reader) {
  reader.ada.write("data/tables/sizes.csv", "1\n");
  reader.ada.write("sdk/include/sdk.h", "int sdk;\n");
  reader.ada.write(reader.project / "Makefile",
                   "all: a b c\n"
                   "a: ; cat /home/ada/data/tables/sizes.csv\n"
                   "b: ; cat /home/ada/sdk/include/sdk.h\n"
                   "c: ; curl -sS http://example.org\n");
  reader.sh("agentuser create myproj --network allowlist").check();
  reader.run("$ agentuser learn");
  EXPECT_THAT(reader.sh("agentuser run -- make"), Prints("hello from example.org"));
}

void network(Reader& reader) {
  reader.run("$ agentuser create");
  reader.run("agentuser allow");
  expect_valid_policy(reader, "[gateway]");
}

void presets(Reader& reader) {
  reader.run("agentuser create");
  const std::string file = "/etc/agentuser/presets/acme.toml";
  const Change added("true", "rm " + file);
  root().write(file, reader.take("programs"));
  reader.ada.write("bin/acme", "#!/bin/sh\necho \"$* $ACME_UPDATES\"\n", 0755);
  reader.ada.prepend_path("bin");
  EXPECT_THAT(reader.sh("agentuser modify --set presets=auto; agentuser run -- acme"),
              Prints("--no-banner off"));
}

void remote(Reader& reader) {
  reader.use_claude();
  const Agent agent = reader.ada.create("myproj");
  reader.run("agentuser ssh-config");
  EXPECT_THAT(reader.sh("ssh agent-myproj id -un"), PrintsExactly("agent-myproj\n"));

  const Workstation laptop("laptop");
  const std::string address =
      root().sh("ip -json route get " + laptop.address() + " | jq -r '.[0].prefsrc'").text();
  laptop
      .sh("useradd --create-home --shell /bin/bash ada; sed -i /workstation/d /etc/hosts\n"
          "echo " +
          address + " workstation >>/etc/hosts")
      .check();
  const Result key = laptop.sh_as("ada",
                                  "ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id_ed25519\n"
                                  "ssh-keyscan workstation " +
                                      address + " >~/.ssh/known_hosts; cat ~/.ssh/id_ed25519.pub");
  reader.ada.write(".ssh/authorized_keys", key.text());
  reader.run("ssh ada@workstation", terminal_on(laptop, "ada"));
  EXPECT_THAT(reader.sh("git log -1 --format=%s"), PrintsExactly("Note\n"));

  const Process server = agent.start({"python3", "-m", "http.server", "-b", "127.0.0.1", "3000"});
  const Terminal tunnel = terminal_on(laptop, "ada")(reader.take("ssh -N"));
  EXPECT_TRUE(eventually([&] { return laptop.sh("curl -sS localhost:3000/README.md"); },
                         Prints("# agentuser")));
}

void review(Reader& reader) {
  reader.use_claude();
  reader.run("$ agentuser create");
  EXPECT_THAT(reader.sh("git status --short"), PrintsExactly("?? src/NOTES\n"));

  reader.sh("rm src/NOTES").check();
  reader.run("$ agentuser fork");
  EXPECT_THAT(reader.sh("git log -1 --format=%s"), PrintsExactly("Note\n"));

  reader
      .sh("agentuser stop; agentuser run -- sh -c 'touch theirs; git add .; git commit -qm "
          "Theirs'\n"
          "touch mine; git add mine; git commit -qm Mine")
      .check();
  const std::string hash =
      reader.sh("agentuser run -- git log -1 --grep Theirs --format=%H").text();
  std::string steps = reader.take("git merge HASH");
  steps.replace(steps.find("HASH"), 4, hash);
  EXPECT_THAT(reader.sh("agentuser apply"), FailsWith(steps.substr(steps.find("&&"))));
  EXPECT_THAT(reader.sh(steps + "ls mine theirs; git status --short"), Prints("mine\ntheirs\n"));
}

void root_inside(Reader& reader) {
  const Agent shop(reader.ada, "shop", reader.project);
  EXPECT_THAT(reader.run("agentuser create"), HasSubstr("postgresql"));
  reader.run("sudo -u postgres", [&](const std::string& script) {
    return reader.ada.terminal({"agentuser", "run", "shop", "--", "bash", "-c", script});
  });
  EXPECT_THAT(shop.sh("psql --version"), Succeeds());
  reader.run("agentuser modify shop --reset-root");
  EXPECT_THAT(shop.sh("psql --version"), FailsWith("command not found"));
  reader.sh("agentuser destroy shop").check();
  reader.run("sudo apt install");
}

void secrets(Reader& reader) {
  reader.sh("agentuser create myproj").check();
  reader.run("agentuser secret set --all");
  reader.run("agentuser login");
  EXPECT_THAT(reader.run("agentuser secret set myproj LAB_TOKEN"),
              HasSubstr("hello from git.example.org"));
}

void tools(Reader& reader) {
  expect_shown(reader,
               "Left out:", reader.sh("GITHUB_TOKEN=secret STAGE=test agentuser create myproj"));
  reader.sh("mkdir -p ~/.config/nvim; echo copied | tee ~/.zshrc ~/.config/nvim/init.lua").check();
  reader.run("agentuser modify myproj --copy");
  EXPECT_THAT(reader.sh("agentuser run -- sh -c 'cat ~/.zshrc ~/.config/nvim/init.lua'"),
              PrintsExactly("copied\ncopied\n"));
}

void man_command(Reader& reader) {
  reader.use_claude();
  for (const char* start :
       {"cd ", "agentuser run --rm -- ", "agentuser run --rm --share", "agentuser create"})
    reader.run(start);
  EXPECT_THAT(reader.sh("git log --format=%s"), PrintsExactly("Note\nNote\nNote\nNote\nStart\n"));
}

void man_settings(Reader& reader) {
  reader.ada.write("example.toml", reader.take("presets"));
  // A container may be unable to enforce limits, and they would then be refused.
  EXPECT_THAT(reader.sh("mkdir ~/datasets; agentuser create myproj --config ~/example.toml "
                        "--memory unlimited --cpu unlimited\n"
                        "agentuser run -- printenv RUST_LOG"),
              Prints("info"));
}

void man_policy(Reader& reader) {
  reader.ada.write(reader.project / "policy.toml", reader.take("[defaults]"));
  reader.run("agentuser doctor");
}

void man_daemon(Reader& reader) {
  reader.sh("agentuser create myproj; agentuser run -- touch made; agentuser stop").check();
  root().write("/var/lib/agentuser/agents/myproj/record.json", "damaged", 0600);
  EXPECT_THAT(root().sh(reader.take("uid=")), Succeeds());
  EXPECT_THAT(reader.sh("getfacl -Rn . | grep -E 'user:[0-9]{5}'"), ExitsWith(1));
  EXPECT_THAT(reader.sh("agentuser create myproj"), Succeeds());
}

void man_bus(Reader& reader) {
  reader.sh("agentuser create myproj").check();
  EXPECT_THAT(reader.run("busctl"), HasSubstr("example.org"));
}

void man_pam(Reader& reader) {
  expect_shown(reader, "session", reader.sh("cat /etc/pam.d/common-session"));
}

void architecture(Reader& reader) {
  reader.leave_out(" the owner", "it is a diagram");
  reader.leave_out("agentuser.slice", "it is a diagram");
}

void cockpit(Reader& reader) {
  reader.leave_out("sudo scripts/package", "it builds; the area cockpit installs that package");
}

void testing_page(Reader& reader) {
  reader.leave_out("cmake", "it starts a lab, on the machine of the checkout");
  reader.leave_out("#include", "it is the source of a test");
}

const std::map<std::string, void (*)(Reader&)> kPages{
    {"README.md", readme},
    {"docs/administration.md", administration},
    {"docs/architecture.md", architecture},
    {"docs/bridge.md", bridge},
    {"docs/budgets.md", budgets},
    {"docs/cockpit.md", cockpit},
    {"docs/everyday.md", everyday},
    {"docs/git.md", git},
    {"docs/history.md", history},
    {"docs/install.md", install},
    {"docs/learn.md", learn},
    {"docs/network.md", network},
    {"docs/presets.md", presets},
    {"docs/remote.md", remote},
    {"docs/review.md", review},
    {"docs/root.md", root_inside},
    {"docs/secrets.md", secrets},
    {"docs/testing.md", testing_page},
    {"docs/tools.md", tools},
    {"man/agentuser-policy.5.scd", man_policy},
    {"man/agentuser.1.scd", man_command},
    {"man/agentuser.toml.5.scd", man_settings},
    {"man/agentuserd.8.scd", man_daemon},
    {"man/org.agentuser.Manager1.5.scd", man_bus},
    {"man/pam_agentuser.8.scd", man_pam},
};

/// The pages that have an example.
std::vector<std::string> pages_to_read() {
  std::vector<std::string> pages = pages_of_manual();
  std::erase_if(pages, [](const std::string& page) { return examples_in(page).empty(); });
  return pages;
}

std::string test_name(const testing::TestParamInfo<std::string>& page) {
  std::string name = fs::path(page.param).stem();
  for (char& letter : name) {
    if (std::isalnum(static_cast<unsigned char>(letter)) == 0) letter = '_';
  }
  return name;
}

class Page : public testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(, Page, testing::ValuesIn(pages_to_read()), test_name);

TEST_P(Page, HasExamplesThatWork) {
  Reader reader(GetParam());
  if (kPages.contains(GetParam())) kPages.at(GetParam())(reader);
  reader.finish();
}

}  // namespace
}  // namespace agentuser::lab
