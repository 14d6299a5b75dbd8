#include "lib/journal/events.h"

#include <sys/uio.h>
#define SD_JOURNAL_SUPPRESS_LOCATION
#include <systemd/sd-journal.h>

#include <algorithm>
#include <cctype>

#include "lib/base/text.h"
#include "lib/journal/journal_fields.h"

namespace agentuser::journal {

void record_event(uid_t agent, const Event& event) {
  constexpr std::size_t kMaxValueBytes = 2048;
  const auto field = [](std::string_view name, std::string_view value) {
    return std::string(name) + printable(value.substr(0, kMaxValueBytes));
  };
  std::vector<std::string> fields{
      "SYSLOG_IDENTIFIER=agentuser", "PRIORITY=6", field(kAgentField, std::to_string(agent)),
      field(kKindField, event.kind), field(kMessageField, event.message)};
  for (auto [name, value] : event.fields) {
    std::ranges::transform(name, name.begin(), [](unsigned char letter) {
      return static_cast<char>(std::toupper(letter));
    });
    fields.push_back(field(std::string(kFieldPrefix) + name + "=", value));
  }
  std::vector<iovec> parts;
  parts.reserve(fields.size());
  for (auto& text : fields) parts.push_back({text.data(), text.size()});
  ::sd_journal_sendv(parts.data(), static_cast<int>(parts.size()));
}

}  // namespace agentuser::journal
