// An agent program runs this at each prompt, with the event as JSON on stdin. It has the keeper end
// the history's step, and waits for that, so that the prompt's changes all fall in the next one. It
// prints nothing and always succeeds, since anything else would reach the model or stop the prompt.
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "lib/base/error.h"
#include "lib/base/unix_socket.h"
#include "lib/protocol/file_request.h"
#include "lib/protocol/json.h"

namespace agentuser::inside::prompt_hook {
namespace {

std::string read_prompt() try {
  constexpr std::size_t kLargestEvent = 16U << 20U;
  constexpr std::size_t kMostSent = 2000;
  const Json event =
      parse_json(read_all(STDIN_FILENO, kLargestEvent, "the event"), "the event", kLargestEvent);
  return event.at("prompt").get<std::string>().substr(0, kMostSent);
} catch (const std::exception&) {
  return "";
}

void begin_step() {
  const FileRequest request{.action = FileAction::kBeginStep, .path_size = 1};
  std::string packet(reinterpret_cast<const char*>(&request), sizeof request);
  packet.append("/").append(read_prompt());
  const Fd keeper = connect_to(kFileRequestSocket);
  send_packet(keeper.get(), packet);
  wait_readable(keeper.get(), std::chrono::seconds(20));
}

}  // namespace
}  // namespace agentuser::inside::prompt_hook

int main() { agentuser::run_and_log(agentuser::inside::prompt_hook::begin_step); }
