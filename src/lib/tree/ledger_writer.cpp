#include "lib/tree/ledger_writer.h"

#include <fmt/core.h>
#include <unistd.h>

#include "lib/base/error.h"
#include "lib/tree/ledger.h"

namespace agentuser::tree {

std::string format_acl(const Acl& acl) {
  const auto digit = [](Rights rights) { return static_cast<char>('0' + rights); };
  std::string text{digit(acl.user), digit(acl.group), digit(acl.other)};
  if (acl.mask) text += {'/', digit(*acl.mask)};
  for (const auto& [id, rights] : acl.users) text += fmt::format(",u{}={}", id, rights);
  for (const auto& [id, rights] : acl.groups) text += fmt::format(",g{}={}", id, rights);
  return text;
}

std::string LedgerWriter::line_for(FileId file, const Permissions& original) {
  const std::string record =
      fmt::format("{} {} {} {}", file.inode, file.birth, format_acl(original.access),
                  original.defaults ? format_acl(*original.defaults) : "-");
  return fmt::format("{} {}\n", record, ledger_checksum(record));
}

void LedgerWriter::append(const std::string& lines) const {
  if (lines.empty()) return;
  try {
    // The newline ends whatever an interrupted writer left.
    write_all(file_.get(), "\n" + lines);
    check(::fdatasync(file_.get()), "write");
  } catch (const SystemError& error) {
    throw Error(SystemError("cannot record the files' permissions", error.number()).what(),
                "free some space under /var/lib/agentuser, then repeat the command");
  }
}

}  // namespace agentuser::tree
