#include "lib/tree/ledger.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <fstream>

#include "lib/base/error.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

namespace agentuser::tree {
namespace {

/// Revocation recomputes what was written, so a change to shared() needs a new version too.
constexpr std::string_view kLedgerHeader = "agentuser ledger 1";

}  // namespace

std::uint32_t ledger_checksum(std::string_view text) {
  std::uint32_t sum = 2166136261U;
  for (const char byte : text) sum = (sum ^ static_cast<unsigned char>(byte)) * 16777619U;
  return sum;
}

Fd open_ledger(const std::string& path) {
  if (!path_exists(path)) replace_file(path, fmt::format("{}\n", kLedgerHeader), 0600);
  return open_file(path, O_WRONLY | O_APPEND);
}

Ledger::Ledger(const std::string& path) {
  if (!path_exists(path)) return;
  std::ifstream file(path);
  if (!file) throw_errno("read", path);
  std::string line;
  if (std::getline(file, line) && line != kLedgerHeader && line.starts_with("agentuser ledger ")) {
    throw Error(path + " was written by another version of agentuser", "install that version");
  }
  while (std::getline(file, line)) read_line(line);
}

void Ledger::read_line(const std::string& line) {
  const auto fields = split(line, ' ');
  if (fields.size() != 5 ||
      parse_integer<std::uint32_t>(fields[4]) != ledger_checksum(line.substr(0, line.rfind(' ')))) {
    return;
  }
  const auto inode = parse_integer<std::uint64_t>(fields[0]);
  const auto birth = parse_integer<std::uint64_t>(fields[1]);
  const auto access = parse_acl(fields[2]);
  if (!inode || !birth || !access) return;
  const auto entry = lists_.try_emplace(fields[2] + ' ' + fields[3], *access, parse_acl(fields[3]));
  records_[{*inode, *birth}] = &entry.first->second;
}

std::optional<Permissions> Ledger::original(FileId file, Permissions now) const {
  const auto found = records_.find(file);
  if (found == records_.end()) return std::nullopt;
  now.access = found->second->first;
  now.defaults = now.directory ? found->second->second : std::nullopt;
  return now;
}

}  // namespace agentuser::tree
