#include "owner/review/marks.h"

#include <fcntl.h>

#include "owner/review/sides.h"

namespace agentuser::owner::review {
namespace {

constexpr std::size_t kMaxMarksBytes = 1U << 30U;

/// One "NANOSECONDS PATH" a line.
std::string marks_file(const Fd& changes) {
  return join_path(proc_path(changes.get()), kMarksFile);
}

std::string mark_line(std::int64_t since, const std::string& path) {
  return std::to_string(since) + " " + percent_encode(path) + "\n";
}

void list_marks(const Marks& marks, const Fd& directory, const std::string& path,
                std::int64_t parent_mark, std::size_t depth, std::string& text) {
  for (const auto& name : names_in(directory)) {
    const std::string child = join_path(path, name);
    const std::int64_t since = marks.since(child, parent_mark);
    text += mark_line(since, child);
    if (depth < kMaxReviewDepth)
      list_marks(marks, open_subdirectory(directory, name), child, since, depth + 1, text);
  }
}

}  // namespace

Marks::Marks(const Fd& changes) {
  if (const EntryState start = entry_state(changes, kStartName); start.exists())
    started_ = start.modified;
  for (const auto& line :
       split(read_file_if_present(marks_file(changes), kMaxMarksBytes).value_or(""), '\n')) {
    const auto space = line.find(' ');
    if (space == std::string::npos) continue;
    marks_[percent_decode(line.substr(space + 1))] =
        parse_integer<std::int64_t>(line.substr(0, space)).value_or(0);
  }
}

std::int64_t Marks::since(const std::string& path, std::int64_t parent_mark) const {
  const auto found = marks_.find(path);
  // If the sandbox has not started since the last marking, `discard` made the entry, and it takes
  // its directory's mark.
  return found != marks_.end() ? found->second : started_.value_or(parent_mark);
}

void renew_marks(const Fd& changes) {
  std::string text;
  list_marks(Marks(changes), open_subdirectory(changes, kUpperName), "", 0, 0, text);
  replace_file(marks_file(changes), text, 0600);
}

void mark_new_entries(const Fd& changes, const std::function<std::vector<std::string>()>& make) {
  // renew_marks() has just written the file, so its time is from the clock that dates files.
  const std::int64_t since = entry_state(changes, kMarksFile).modified;
  const Fd file = open_file(marks_file(changes), O_WRONLY | O_APPEND);
  for (const std::string& path : make()) write_all(file.get(), mark_line(since, path));
}

}  // namespace agentuser::owner::review
