// A workstation that has release 0.1.0 until the test upgrades it.
#pragma once

#include "admin/administration.h"
#include "upgrade/key_echo.h"

namespace agentuser::lab {

class Upgrade : public testing::Test {
 protected:
  Upgrade() {
    dpkg({"--purge", "agentuser"});
    root().run({"systemctl", "reset-failed"}).check();
    dpkg({"--install", "/lab/packages/previous.deb"});
    EXPECT_THAT(root().agentuser({"--version"}), PrintsExactly("agentuser 0.1.0\n"));
  }

  static void upgrade() { dpkg({"--install", "/lab/packages/current.deb"}); }
  /// The two halves of an upgrade. Between them the old daemon runs among the new files.
  static void unpack() { dpkg({"--unpack", "/lab/packages/current.deb"}); }
  static void configure() { dpkg({"--configure", "agentuser"}); }

 private:
  static void dpkg(const Arguments& arguments) {
    root()
        .run(concat({"dpkg"}, arguments), {.env = {{"DEBIAN_FRONTEND", "noninteractive"}}})
        .check();
  }
};

}  // namespace agentuser::lab
