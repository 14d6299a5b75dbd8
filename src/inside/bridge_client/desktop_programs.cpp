#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "inside/bridge_client/bridge_call.h"
#include "inside/bridge_client/programs.h"
#include "lib/base/error.h"
#include "lib/base/process.h"
#include "lib/protocol/bridge.h"

namespace agentuser::inside::bridge_client {
namespace {

/// An agent that has started a display of its own, for its tests, means that one. A preset names
/// the display "agentuser:0" for a program that opens no browser without one.
void hand_over_on_own_display(const std::string& program, Arguments arguments) {
  const char* display = std::getenv("DISPLAY");
  if (display == nullptr || *display == '\0' || display == std::string_view("agentuser:0")) return;
  // The real xdg-open would otherwise come back here.
  ::unsetenv("BROWSER");
  arguments.insert(arguments.begin(), "/usr/bin/" + program);
  ::execv(arguments[0].c_str(), c_strings(arguments).data());
  throw_errno("run", arguments[0]);
}

}  // namespace

void run_xdg_open(const Arguments& arguments) {
  hand_over_on_own_display("xdg-open", arguments);
  if (arguments.size() != 1) throw Error("give one address to open");
  BridgeCall(kOpenRequest + (" " + arguments[0])).await_end();
}

void run_xclip(const Arguments& arguments) {
  hand_over_on_own_display("xclip", arguments);
  const auto has = [&](const char* word) { return std::ranges::count(arguments, word) != 0; };
  if ((!has("-o") && !has("-out")) || (!has("TARGETS") && !has("image/png")))
    throw Error(
        "only a PNG image can be read from your user's clipboard, and nothing written to it");
  const Fd image = BridgeCall(kImageRequest).await_descriptor();
  has("TARGETS") ? write_all(STDOUT_FILENO, "TARGETS\nimage/png\n")
                 : copy_stream(image.get(), STDOUT_FILENO);
}

}  // namespace agentuser::inside::bridge_client
