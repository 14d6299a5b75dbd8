#include "owner/bridge/desktop.h"

#include "lib/base/capture.h"
#include "lib/base/error.h"
#include "lib/base/files.h"
#include "lib/net/address.h"
#include "owner/bridge/notification.h"
#include "owner/bridge/rules.h"

namespace agentuser::owner::bridge {
namespace {

constexpr std::chrono::seconds kPasteWindow{5};
constexpr std::chrono::seconds kAnswerTime{120};
constexpr std::chrono::seconds kDesktopTimeout{10};
constexpr std::size_t kLongestShownAddress = 300;

void require_program(const std::string& path, const std::string& package) {
  if (!path_exists(path))
    throw Error(path + " is missing", "ask your user to run: sudo apt install " + package);
}

/// The owner's own service manager starts the browser, which so gets neither the bridge's
/// restrictions nor the agent's limits, and outlives both.
void start_browser(const Variables& desktop, const std::string& url) {
  require_program("/usr/bin/xdg-open", "xdg-utils");
  Command command{{"/usr/bin/systemd-run", "--user", "--quiet", "--collect", "--property=Type=exec",
                   "--property=ExitType=cgroup", "--description=A page that an agent opened"},
                  environment_with({})};
  for (const auto& [name, value] : desktop)
    command.arguments.emplace_back("--setenv=").append(name).append("=").append(value);
  command.arguments.insert(command.arguments.end(), {"--", "/usr/bin/xdg-open", url});
  if (run(command, {}, kDesktopTimeout).status != 0)
    throw Error("your user's session did not start a browser",
                "in a browser outside the sandbox, open " + url);
}

}  // namespace

void open_address(const Caller& caller, const BridgeConfig& config, const Request& request) {
  const std::string by_hand = "in a browser outside the sandbox, open " + request.url;
  if (config.desktop.open_urls == OpenUrls::kNever)
    throw Error(R"(this agent has desktop.open_urls = "never")", by_hand);
  const Variables desktop = find_desktop();
  if (desktop.empty()) throw Error("there is no desktop on which to open the address", by_hand);
  bool asks =
      config.desktop.open_urls == OpenUrls::kAsk && !is_sign_in_address(config, request.url);
  try {
    if (!asks) require_reachable(config, request.host, request.port);
  } catch (const Error&) {
    asks = true;  // The browser would go where the agent may not, so that takes the owner's word.
  }
  if (asks) {
    const auto notifier = Notifier::on(desktop);
    if (!notifier) throw Error("the desktop shows no notification with a button", by_hand);
    // Programs wait for their browser command, and must not wait for the owner.
    caller.reply(BridgeReply::kDone, "your user is asked whether to open the address");
    const bool is_long = request.url.size() > kLongestShownAddress;
    const Notification question{config.name + " wants to open a page",
                                "On " + net::host_and_port(request.host, request.port) + ": " +
                                    request.url.substr(0, kLongestShownAddress) +
                                    (is_long ? "..." : ""),
                                {{"open", "Open"}, {"ignore", "Ignore"}}};
    if (notifier->ask(question, kAnswerTime) != "open")
      throw Error("the owner did not choose to open " + request.url);
  }
  start_browser(desktop, request.url);
  caller.log("done", "opened " + request.url);
}

void ClipboardReader::note_paste(pid_t process) {
  const std::scoped_lock lock(mutex_);
  pasted_in_ = process;
  paste_ends_ = std::chrono::steady_clock::now() + kPasteWindow;
}

void ClipboardReader::send_image(const Caller& caller, const BridgeConfig& config) {
  std::optional<pid_t> process;
  if (const std::scoped_lock lock(mutex_); std::chrono::steady_clock::now() < paste_ends_)
    process = pasted_in_;
  const Clipboard rule = config.desktop.clipboard;
  if (rule == Clipboard::kNever) {
    throw Error("this agent may not read the clipboard",
                advice_to_modify(config, "--set desktop.clipboard=paste"));
  }
  if (rule == Clipboard::kPaste && !process)
    throw Error("the clipboard can be read only just after Ctrl-V in `agentuser run`");
  const Variables desktop = find_desktop(process);
  if (desktop.empty()) throw Error("there is no desktop, and so no clipboard");

  Command command{{"/usr/bin/wl-paste", "--type", "image/png"}, environment_with(desktop)};
  if (!desktop.contains("WAYLAND_DISPLAY") ||
      (desktop.contains("DISPLAY") && !path_exists(command.arguments[0]))) {
    command.arguments = {"/usr/bin/xclip", "-selection", "clipboard",
                         "-out",           "-target",    "image/png"};
  }
  require_program(command.arguments[0],
                  desktop.contains("WAYLAND_DISPLAY") ? "wl-clipboard" : "xclip");
  // Some programs answer a request for an image with the text that they hold, which may be a
  // password.
  const std::string image = run(command, {}, kDesktopTimeout).out;
  if (!image.starts_with("\x89PNG\r\n\x1a\n")) throw Error("the clipboard holds no PNG image");
  caller.log("done",
             "read an image of " + std::to_string(image.size()) + " bytes from the clipboard");
  caller.reply(BridgeReply::kDescriptor, {}, memory_file(image).get());
}

}  // namespace agentuser::owner::bridge
