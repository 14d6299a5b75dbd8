// An owner's graphical login: Xvfb, their service manager and session bus, dunst, and a browser.
#pragma once

#include "support/lab.h"

namespace agentuser::lab {

class Desktop {
 public:
  /// The browser is a script. It records each address in ~/opened, and then runs `browse` on it.
  Desktop(Person& owner, int display, const std::string& browse = "true")
      : owner_(owner),
        manager_("systemctl start user@" + std::to_string(owner.uid()),
                 "systemctl stop user@" + std::to_string(owner.uid())),
        screen_(owner.start({"Xvfb", "-displayfd", "1", ":" + std::to_string(display)})) {
    screen_.wait_for_output(std::to_string(display));
    const std::string runtime = "/run/user/" + std::to_string(owner.uid());
    owner.set_env("DISPLAY", ":" + std::to_string(display));
    owner.set_env("DBUS_SESSION_BUS_ADDRESS", "unix:path=" + runtime + "/bus");
    const fs::path browser =
        owner.write("browser", "#!/bin/sh\necho \"$1\" >>~/opened\n" + browse + " \"$1\"\n", 0755);
    owner.write(
        ".local/share/applications/script.desktop",
        "[Desktop Entry]\nType=Application\nName=Script\nExec=" + browser.string() + " %u\n");
    owner.write(".config/mimeapps.list",
                "[Default Applications]\nx-scheme-handler/http=script.desktop\n"
                "x-scheme-handler/https=script.desktop\n");
    owner.write("opened", "");
    // dunst offers the buttons through a menu program, and this one takes the button in ~/button.
    const fs::path menu =
        owner.write("menu", "#!/bin/sh\ntee ~/offered | grep -F -f ~/button\n", 0755);
    owner.write(".config/dunst/dunstrc",
                "[global]\nmarkup = full\ndmenu = " + menu.string() + "\n");
    server_.emplace(owner.start({"stdbuf", "-oL", "dunst", "-print"}));
    EXPECT_TRUE(
        eventually([&] { return owner.sh("busctl --user status org.freedesktop.Notifications"); },
                   Succeeds()));
  }
  Desktop(const Desktop&) = delete;
  Desktop& operator=(const Desktop&) = delete;
  ~Desktop() {
    // Xvfb removes its socket only if it is asked to end.
    screen_.kill(SIGTERM);
    screen_.wait();
  }

  /// Every notification so far.
  [[nodiscard]] std::string notifications() const { return server_.value().so_far().out; }
  [[nodiscard]] std::string opened() const { return owner_.read("opened"); }

  /// Waits for a notification with this text, and presses one of its buttons.
  [[nodiscard]] testing::AssertionResult press(const std::string& text,
                                               const std::string& button) const {
    const auto shown = [&] { return owner_.run({"dunstctl", "count", "displayed"}).text() == "1"; };
    auto result =
        eventually([&] { return shown() ? notifications() : ""; }, testing::HasSubstr(text));
    if (!result) return result;
    owner_.write("button", button + "\n");
    owner_.run({"dunstctl", "context"}).check();
    return eventually([&] { return !shown(); });
  }

  /// The clipboard holds the file for as long as the result lives.
  [[nodiscard]] Process copy(const fs::path& file, const std::string& type) const {
    Process holder = owner_.start({"xclip", "-quiet", "-selection", "clipboard", "-t", type, file});
    holder.wait_for_output("Waiting for");
    return holder;
  }

 private:
  const Person& owner_;
  Change manager_;
  Process screen_;
  std::optional<Process> server_;
};

}  // namespace agentuser::lab
