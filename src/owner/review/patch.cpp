#include "owner/review/patch.h"

#include <unistd.h>

#include "lib/base/error.h"
#include "lib/base/fd.h"
#include "lib/base/process.h"
#include "lib/base/text.h"

namespace agentuser::owner::review {
namespace {

/// Most changes add or delete a whole file, and need no comparison.
std::string whole_file_hunk(const std::string& text, char sign) {
  auto lines = split(text, '\n');
  if (lines.back().empty()) lines.pop_back();
  const std::string range = lines.size() == 1 ? "1" : "1," + std::to_string(lines.size());
  std::string hunk = sign == '+' ? "@@ -0,0 +" + range + " @@\n" : "@@ -" + range + " +0,0 @@\n";
  for (const auto& line : lines) hunk.append(1, sign).append(line).append("\n");
  return text.ends_with('\n') ? hunk : hunk + "\\ No newline at end of file\n";
}

/// diff is given copies, so it sees no name that the agent chose.
std::string compared_hunks(const std::string& before, const std::string& after) {
  const Fd old_text = memory_file(before);
  const Fd new_text = memory_file(after);
  Pipe output = make_pipe();
  Command command{.arguments = {"/usr/bin/diff", "--text", "--unified", "/dev/fd/3", "/dev/fd/4"}};
  command.descriptors = {-1, output.write.get(), STDERR_FILENO, old_text.get(), new_text.get()};
  Child child(command);
  output.write.reset();
  const std::string text = read_all(output.read.get(), 16 * kMaxPatchedBytes, "the output of diff");
  if (child.wait() != 1) throw Error("diff failed");
  return text.substr(text.find("\n@@") + 1);
}

}  // namespace

Patch compare_texts(const std::optional<std::string>& before,
                    const std::optional<std::string>& after) {
  const auto is_text = [](const auto& bytes) { return bytes && bytes->find('\0') == bytes->npos; };
  if (!is_text(before) || !is_text(after)) return {.binary = true};
  if (*before == *after) return {};
  Patch patch{before->empty()  ? whole_file_hunk(*after, '+')
              : after->empty() ? whole_file_hunk(*before, '-')
                               : compared_hunks(*before, *after)};
  for (const auto& line : split(patch.hunks, '\n')) {
    if (line.starts_with('+')) ++patch.added_lines;
    if (line.starts_with('-')) ++patch.removed_lines;
  }
  return patch;
}

}  // namespace agentuser::owner::review
