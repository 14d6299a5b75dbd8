#include "cli/views/change_views.h"

#include <fmt/core.h>

#include "cli/views/format.h"

namespace agentuser::cli::views {
namespace {

const char* type_name(const owner::review::EntryState& state) {
  constexpr std::array kNames{"nothing", "file", "directory", "symlink", "special file"};
  return kNames.at(static_cast<std::size_t>(state.type));
}

const char* hold_name(owner::review::Hold hold) {
  constexpr std::array kNames{"", "conflict", "protected", "unreadable"};
  return kNames.at(static_cast<std::size_t>(hold));
}

const char* hold_reason(owner::review::Hold hold) {
  constexpr std::array kReasons{"", "you changed it too",
                                "it would run on your side, or the settings guard it",
                                "it cannot be read, or is nested too deeply"};
  return kReasons.at(static_cast<std::size_t>(hold));
}

/// Git's objects, refs and the like are shown as one line for each repository, not one by one.
bool is_summarised(const owner::review::Change& change) {
  return change.in_git && change.hold == owner::review::Hold::kNone;
}

std::map<std::string, std::size_t> changed_repositories(
    const std::vector<owner::review::Change>& changes) {
  std::map<std::string, std::size_t> repositories;
  for (const owner::review::Change& change : changes) {
    if (!is_summarised(change) || !owner::review::is_worth_keeping(change)) continue;
    const auto start = to_lower("/" + change.path + "/").find("/.git/");
    ++repositories[change.path.substr(0, start == std::string::npos ? start : start + 4)];
  }
  return repositories;
}

std::string plural(std::size_t count, const char* noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string describe_folded(std::size_t changes) {
  return plural(changes, "change") + " that git ignores (--all shows them)";
}

/// Quotes a path that holds unusual characters, as git does.
std::string git_quoted(const std::string& path) {
  if (is_printable(path) && path.find_first_of("\"\\") == std::string::npos) return path;
  std::string text = "\"";
  for (const char letter : path) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool plain = byte >= 0x20 && byte < 0x7f && letter != '"' && letter != '\\';
    text += plain ? std::string(1, letter) : fmt::format("\\{:03o}", byte);
  }
  return text + "\"";
}

/// Returns 0 for an entry that has no contents to compare, such as a directory.
unsigned git_mode(const owner::review::EntryState& state) {
  if (state.type == owner::review::EntryType::kSymlink) return 0120000;
  return state.type == owner::review::EntryType::kFile ? 0100000 | state.mode : 0;
}

std::string coloured(const std::string& line, const char* code, DiffMedium medium) {
  const bool plain = medium != DiffMedium::kColourTerminal || code == nullptr;
  return plain ? line + "\n" : fmt::format("\033[{}m{}\033[m\n", code, line);
}

std::string diff_remark(const std::string& path, const std::string& remark, DiffMedium medium) {
  return coloured("# " + git_quoted(path) + ": " + remark, "33", medium);
}

std::string hunk_line(std::string_view line, DiffMedium medium) {
  if (medium == DiffMedium::kFile) return std::string(line) + "\n";
  const bool keeps_return = medium == DiffMedium::kPipe && line.ends_with('\r');
  auto pieces = split(line.substr(0, line.size() - (keeps_return ? 1 : 0)), '\t');
  for (auto& piece : pieces) piece = printable(piece);
  const std::map<char, const char*> colours{{'+', "32"}, {'-', "31"}, {'@', "36"}};
  const auto colour = colours.find(line.front());
  return coloured(join(pieces, "\t") + (keeps_return ? "\r" : ""),
                  colour == colours.end() ? nullptr : colour->second, medium);
}

std::vector<std::string> diff_header(const owner::review::Change& change,
                                     const owner::review::Patch& patch) {
  const unsigned before = git_mode(change.before);
  const unsigned after = git_mode(change.after);
  const std::string old_name = git_quoted("a/" + change.path);
  const std::string new_name = git_quoted("b/" + change.path);
  std::vector<std::string> lines{"diff --git " + old_name + " " + new_name};
  if (before == 0) {
    lines.push_back(fmt::format("new file mode {:06o}", after));
  } else if (after == 0) {
    lines.push_back(fmt::format("deleted file mode {:06o}", before));
  } else if (before != after) {
    lines.push_back(fmt::format("old mode {:06o}", before));
    lines.push_back(fmt::format("new mode {:06o}", after));
  }
  const std::string from = before == 0 ? "/dev/null" : old_name;
  const std::string to = after == 0 ? "/dev/null" : new_name;
  if (patch.binary) {
    lines.push_back("Binary files " + from + " and " + to + " differ");
  } else if (!patch.hunks.empty()) {
    // A tab tells patch(1) where a name with spaces ends.
    lines.push_back("--- " + from + (from.find(' ') == std::string::npos ? "" : "\t"));
    lines.push_back("+++ " + to + (to.find(' ') == std::string::npos ? "" : "\t"));
  }
  return lines;
}

/// Describes a change of type or mode that the hunks and their header do not show.
std::string describe_metadata_change(const owner::review::Change& change) {
  if (change.before.exists() && change.after.exists() && change.before.type != change.after.type) {
    return fmt::format("{} replaced by a {}", type_name(change.before), type_name(change.after));
  }
  if (git_mode(change.before) != 0 || git_mode(change.after) != 0) return {};
  if (change.before.type != change.after.type) {
    return fmt::format("{} {}", type_name(change.after.exists() ? change.after : change.before),
                       change.kind());
  }
  return fmt::format("mode {:04o} -> {:04o}", change.before.mode, change.after.mode);
}

std::string format_change(const owner::review::Change& change, const PatchSource& patch_of,
                          DiffMedium medium) {
  std::string text;
  if (change.hold != owner::review::Hold::kNone) {
    text += diff_remark(change.path,
                        fmt::format("{}: {}", hold_name(change.hold), hold_reason(change.hold)),
                        medium);
  }
  if (change.hold == owner::review::Hold::kUnreadable) return text;
  if (const std::string shape = describe_metadata_change(change); !shape.empty()) {
    text += diff_remark(change.path, shape, medium);
  }
  if (git_mode(change.before) == 0 && git_mode(change.after) == 0) return text;
  const owner::review::Patch patch = patch_of(change);
  for (const auto& line : diff_header(change, patch)) text += coloured(line, "1", medium);
  for (const auto& line : split(patch.hunks, '\n')) {
    if (!line.empty()) text += hunk_line(line, medium);
  }
  return text;
}

std::string stat_detail(const owner::review::Change& change, const owner::review::Patch& patch) {
  std::vector<std::string> parts;
  if (patch.binary) parts.emplace_back("binary");
  if (patch.added_lines != 0) parts.push_back(fmt::format("+{}", patch.added_lines));
  if (patch.removed_lines != 0) parts.push_back(fmt::format("-{}", patch.removed_lines));
  if (change.after.type == owner::review::EntryType::kSymlink) parts.emplace_back("symlink");
  if (change.before.type == change.after.type && change.before.mode != change.after.mode) {
    parts.push_back(fmt::format("{:04o} -> {:04o}", change.before.mode, change.after.mode));
  }
  if (change.hold != owner::review::Hold::kNone)
    parts.push_back(fmt::format("({})", hold_name(change.hold)));
  return join(parts, " ");
}

Json state_to_json(const owner::review::EntryState& state) {
  if (!state.exists()) return nullptr;
  return {{"type", type_name(state)},
          {"mode", fmt::format("{:04o}", state.mode)},
          {"size", state.size}};
}

}  // namespace

std::string format_commits(const std::vector<std::string>& commits) {
  std::string text;
  for (const std::string& commit : commits) text += "  " + printable(commit) + "\n";
  return text;
}

void write_diff(const std::vector<owner::review::Change>& changes, const PatchSource& patch_of,
                DiffMedium medium, const std::function<void(const std::string&)>& write,
                const DiffSummary& summary) {
  for (const std::string& commit : summary.commits)
    write(coloured("# commit " + printable(commit), "33", medium));
  for (const auto& [directory, count] : summary.folded)
    write(diff_remark(directory + "/", describe_folded(count), medium));
  for (const auto& [repository, files] : changed_repositories(changes)) {
    write(diff_remark(repository, "commits and other data of git, in " + plural(files, "file"),
                      medium));
  }
  for (const owner::review::Change& change : changes) {
    if (!is_summarised(change)) write(format_change(change, patch_of, medium));
  }
}

std::string format_change_stat(const std::vector<owner::review::Change>& changes,
                               const PatchSource& patch_of, const DiffSummary& summary) {
  std::vector<TableRow> rows;
  for (const auto& [directory, count] : summary.folded)
    rows.push_back({"ignored", directory + "/", describe_folded(count)});
  for (const auto& repository : changed_repositories(changes)) {
    rows.push_back({"modified", repository.first + "/", "commits and other data of git"});
  }
  owner::review::Patch total;
  for (const owner::review::Change& change : changes) {
    if (is_summarised(change)) continue;
    const owner::review::Patch patch =
        change.hold == owner::review::Hold::kUnreadable ? owner::review::Patch{} : patch_of(change);
    total.added_lines += patch.added_lines;
    total.removed_lines += patch.removed_lines;
    const bool directory = (change.after.exists() ? change.after : change.before).is_directory();
    rows.push_back(
        {change.kind(), change.path + (directory ? "/" : ""), stat_detail(change, patch)});
  }
  if (rows.empty()) return {};
  return format_table(rows, "  ") +
         fmt::format("{}: +{} -{}\n", count_changes(changes), total.added_lines,
                     total.removed_lines) +
         (summary.commits.empty() ? "" : "Commits:\n" + format_commits(summary.commits));
}

std::string format_held_changes(const std::vector<owner::review::Change>& held) {
  std::vector<TableRow> rows;
  rows.reserve(held.size());
  for (const owner::review::Change& change : held) {
    rows.push_back({hold_name(change.hold), change.path, hold_reason(change.hold)});
  }
  return format_table(rows, "  ");
}

std::string count_changes(const std::vector<owner::review::Change>& changes) {
  const auto summarised = static_cast<std::size_t>(std::ranges::count_if(changes, is_summarised));
  const std::string counted = plural(changes.size() - summarised, "change");
  if (changed_repositories(changes).empty()) return counted;
  return summarised == changes.size() ? "git's data" : counted + " and git's data";
}

Json change_to_json(const owner::review::Change& change, const owner::review::Patch& patch,
                    bool with_hunks) {
  Json json{
      {"path", change.path},
      {"change", change.kind()},
      {"before", state_to_json(change.before)},
      {"after", state_to_json(change.after)},
      {"held", change.hold == owner::review::Hold::kNone ? Json() : Json(hold_name(change.hold))},
      {"in_git", change.in_git},
      {"binary", patch.binary},
      {"added_lines", patch.added_lines},
      {"removed_lines", patch.removed_lines}};
  if (with_hunks) json["hunks"] = patch.hunks;
  return json;
}

}  // namespace agentuser::cli::views
