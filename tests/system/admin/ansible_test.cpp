// The role, run over ssh against two workstations that start without agentuser.
#include "admin/administration.h"

namespace agentuser::lab {
namespace {

TEST(AnsibleRole, SetsUpTwoWorkstationsAndThenChangesNothing) {
  const Workstation one("one");
  const Workstation two("two");
  const Change site("mkdir /root/site", "rm -r /root/site");
  const auto host = [](const std::string& name, const Workstation& workstation) {
    return name + " ansible_host=" + workstation.address() + "\n";
  };
  const auto play = [](const Arguments& flags = {}) {
    const Json variables{
        {"agentuser_package_file", package_file()},
        {"agentuser_policy_file", "/root/site/policy.toml"},
        {"agentuser_owners", {"ada"}},
        {"agentuser_group_keys",
         Json::array(
             {{{"group", "agentuser"}, {"variable", "OPENAI_API_KEY"}, {"value", "lab-key"}}})},
        {"agentuser_metrics_directory", "/var/lib/textfiles"},
        {"ansible_python_interpreter", "/usr/bin/python3"}};
    return root().run(
        concat({"ansible-playbook", "--inventory=/root/site/hosts", "--extra-vars",
                variables.dump(), fs::path(kSource) / "packaging/ansible/workstations.yml"},
               flags),
        {.env = {{"LC_ALL", "C.UTF-8"}, {"ANSIBLE_PIPELINING", "1"}}, .timeout = 600s});
  };
  root().write("site/hosts", "[workstations]\n" + host("ws1", one) + host("ws2", two));
  root().write("site/policy.toml", "ceiling.agents = 1\n");
  one.sh("useradd --create-home ada").check();
  two.sh("useradd --create-home ada").check();

  ASSERT_THAT(play(), Succeeds());
  const std::string first_agent = "mkdir a; agentuser create a >&2; agentuser run a -- id -u";
  EXPECT_THAT(one.sh_as("ada", first_agent), PrintsExactly("66000\n"));
  EXPECT_THAT(two.sh_as("ada", first_agent), PrintsExactly("66500\n"));
  EXPECT_THAT(two.sh_as("ada", "mkdir b; agentuser create b"), FailsWith("ceiling.agents"));

  EXPECT_THAT(one.sh_as("ada", "agentuser secret list a"),
              Prints("the key of the group agentuser"));
  EXPECT_TRUE(eventually([&] { return one.sh("cat /var/lib/textfiles/agentuser.prom"); },
                         Prints("agentuser_up 1")));

  // The order of the inventory must not decide the ranges.
  root().write("site/hosts", "[workstations]\n" + host("ws2", two) + host("ws1", one));
  EXPECT_THAT(play(), PrintsThat(testing::ContainsRegex(
                          "ws1 +: ok=[0-9]+ +changed=0 .*ws2 +: ok=[0-9]+ +changed=0 ")));

  root().write("site/policy.toml", "ceiling.agnets = 1\n");
  EXPECT_THAT(play({"--limit=ws2", "--start-at-task=Check and install the policy"}),
              FailsWith("ceiling.agnets"));
  EXPECT_THAT(two.sh("cat /etc/agentuser/policy.toml"), PrintsExactly("ceiling.agents = 1\n"));
}

}  // namespace
}  // namespace agentuser::lab
