// The lab has no GPU. Its nodes have a GPU's names, owners and modes, and the numbers of /dev/zero.
#include "admin/administration.h"

namespace agentuser::lab {
namespace {

class Gpu : public testing::Test {
 protected:
  static Result read_from(const Agent& agent, const std::string& device) {
    return agent.sh("exec 3<>" + device + "; head -c 4 <&3 | wc -c");
  }
  static Result allowed_devices(const User& owner, const Agent& agent) {
    return root().run({"systemctl", "show", "--property=DeviceAllow,DevicePolicy",
                       "agentuser-" + std::to_string(owner.uid()) + "-" +
                           std::to_string(agent.uid()) + ".slice"});
  }

  Person ada{"ada", {"agentuser", "video"}};
  Person bob{"bob"};
  Change nodes{R"(mkdir /dev/dri; cd /dev
    for node in nvidia0 nvidiactl nvidia-uvm; do mknod -m 666 $node c 1 5; done
    for node in kfd dri/renderD128 dri/card0; do mknod -m 660 $node c 1 5; chgrp video $node; done)",
               "rm -r /dev/dri /dev/kfd /dev/nvidia*"};
  Arguments with_gpu{"--set", "sandbox.gpu=true"};
};

TEST_F(Gpu, OnlyAnAgentThatAsksHasTheDevices) {
  const Agent with = ada.create("with", with_gpu);
  const Agent without = ada.create("without");
  for (const std::string device :
       {"/dev/nvidia0", "/dev/nvidiactl", "/dev/nvidia-uvm", "/dev/kfd", "/dev/dri/renderD128"}) {
    EXPECT_THAT(read_from(with, device), PrintsExactly("4\n"));
    EXPECT_THAT(without.run({"ls", device}), FailsWith("No such file"));
    EXPECT_THAT(allowed_devices(ada, with), Prints("DeviceAllow=" + device + " rw"));
    EXPECT_THAT(allowed_devices(ada, without), PrintsThat(Not(HasSubstr(device))));
  }
  EXPECT_THAT(allowed_devices(ada, with), Prints("DevicePolicy=closed"));
  EXPECT_THAT(with.run({"ls", "/dev/dri"}), PrintsExactly("renderD128\n"));
}

TEST_F(Gpu, AnAgentHasNoDeviceThatItsOwnerCannotOpen) {
  const Agent agent = bob.create("with", with_gpu);
  EXPECT_THAT(read_from(agent, "/dev/nvidia0"), PrintsExactly("4\n"));
  EXPECT_THAT(agent.run({"ls", "/dev/kfd"}), FailsWith("No such file"));
}

TEST_F(Gpu, ThePolicyCanTakeItAway) {
  const Agent agent = ada.create("with", with_gpu);
  const Process login = keep_busy(agent);
  const PolicyFile policy("ceiling.gpu = false");
  EXPECT_TRUE(eventually([&] { return !has_processes(agent); }));
  EXPECT_THAT(agent.run({"true"}), FailsWith("ceiling.gpu"));
  ada.agentuser({"modify", "with", "--set", "gpu=false"}).check();
  EXPECT_THAT(agent.run({"ls", "/dev/nvidia0"}), FailsWith("No such file"));
}

}  // namespace
}  // namespace agentuser::lab
