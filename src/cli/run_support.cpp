#include "cli/run_support.h"

#include "lib/base/files.h"
#include "lib/protocol/reports.h"

namespace agentuser::cli {

std::string starting_directory(const std::string& project, std::vector<std::string> writable,
                               const std::string& current) {
  writable.push_back(project);
  const bool shared = std::ranges::any_of(
      writable, [&current](const auto& tree) { return !tree.empty() && is_within(current, tree); });
  return shared ? current : project;
}

std::int64_t microseconds_now() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::microseconds>(now).count();
}

std::vector<LogEvent> try_read_events(DaemonLink& daemon, const std::string& name,
                                      std::int64_t since) try {
  const auto log = daemon.call_without_prompt<LogReply>("Log", name, {{"since", since}});
  std::vector<LogEvent> events;
  events.reserve(log.events.size());
  for (const Json& event : log.events) events.push_back(decode_reply<LogEvent>(event));
  return events;
} catch (const Error&) {
  return {};
}

}  // namespace agentuser::cli
