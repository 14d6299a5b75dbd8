// What happened to an agent, kept in the journal.
#pragma once

#include <sys/types.h>

#include <string>
#include <utility>
#include <vector>

namespace agentuser::journal {

struct Event {
  /// "login", "connection", "limit" and so on.
  std::string kind;
  /// One sentence for people.
  std::string message;
  /// Lower-case names, which become the keys of `log --json`. The values of "port", "count", "pid",
  /// "published" and any name that starts with "bytes" are decimal, and become numbers.
  std::vector<std::pair<std::string, std::string>> fields;
};

/// Escapes every text. Readers believe an entry only if it came from root or from that agent's
/// gateway or bridge unit.
void record_event(uid_t agent, const Event& event);

}  // namespace agentuser::journal
