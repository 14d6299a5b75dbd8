#include "cli/views/history_views.h"

#include <fmt/core.h>

#include "cli/views/format.h"

namespace agentuser::cli::views {
namespace {

using owner::history::Move;
using UndoHold = owner::history::Hold;

constexpr std::size_t kMostUndoRows = 40;

struct HoldWording {
  const char* name;
  const char* reason;
};

HoldWording wording_of(UndoHold hold) {
  constexpr std::array<HoldWording, 10> kWordings{{
      {"", ""},
      {"conflict", "you have changed it too"},
      {"doubtful", "the change may be yours as well as the agent's"},
      {"not stored", "its earlier contents are not in the history"},
      {"irreversible", "it cannot be stored as it is now, so redo could not bring it back"},
      {"protected", "that version may be the agent's, and would run on your side"},
      {"left out", "git ignores it, so the history does not cover it"},
      {"failed", "it cannot be read or written"},
      {"moved", "the agent moved it here from a directory that git ignores; move it back"},
      {"log", "a program of the agent's keeps adding to it"},
  }};
  return kWordings.at(static_cast<std::size_t>(hold));
}

const char* action_of(const Move& move) {
  if (!move.to.exists()) return "removed";
  return move.from.exists() ? "reverted" : "restored";
}

owner::review::EntryState state_of(const owner::history::Version& version) {
  using owner::review::EntryType;
  const EntryType type = version.is_file()        ? EntryType::kFile
                         : version.is_directory() ? EntryType::kDirectory
                         : version.exists()       ? EntryType::kSymlink
                                                  : EntryType::kAbsent;
  return {type, version.mode, static_cast<std::uint64_t>(version.stamp.size)};
}

std::string describe_steps(const std::vector<std::int64_t>& steps) {
  if (steps.size() == 1) return fmt::format("step {}", steps.front());
  return fmt::format("steps {} to {}", steps.front(), steps.back());
}

/// Returns text such as "branch main", for the path of a ref.
std::string describe_ref(std::string_view path) {
  for (const auto& [directory, word] :
       {std::pair<std::string_view, const char*>{".git/refs/heads/", "branch "},
        {".git/refs/tags/", "tag "},
        {".git/", ""}}) {
    if (path.starts_with(directory)) return std::string(word).append(path.substr(directory.size()));
  }
  return std::string(path);
}

std::string describe_ref_move(const owner::history::RefMove& ref) {
  if (ref.to.empty()) return "was at " + ref.from;
  return ref.from.empty() ? "at " + ref.to : fmt::format("from {} to {}", ref.from, ref.to);
}

std::string format_some_rows(std::vector<TableRow> rows) {
  const std::size_t more = rows.size() - std::min(rows.size(), kMostUndoRows);
  rows.resize(rows.size() - more);
  return format_table(rows, "  ") +
         (more == 0 ? "" : fmt::format("  and {} more, which --json lists\n", more));
}

}  // namespace

std::string describe_files(const owner::history::Step& step, std::size_t most) {
  const std::string files = format_some(step.files, most);
  return files + (!step.changes_git ? "" : files.empty() ? "git's data" : "; git's data");
}

std::string describe_undoing(const owner::history::Step& step, const std::string& separator) {
  if (step.is_partly_undone) return separator + "(partly undone)";
  return step.is_undone ? separator + "(undone)" : "";
}

std::string format_steps(const std::vector<owner::history::Step>& steps) {
  std::string text;
  for (const owner::history::Step& step : steps) {
    text += fmt::format("{:>4}  {}  {} file{}, +{} -{}{}{}\n", step.number,
                        format_local_time(format_time(step.time)), step.files.size(),
                        step.files.size() == 1 ? "" : "s", step.added_lines, step.removed_lines,
                        describe_undoing(step, "  "),
                        step.label.empty() ? "" : "  " + printable(step.label));
    if (const std::string files = describe_files(step, 4); !files.empty())
      text += "      " + files + "\n";
  }
  return text;
}

Json steps_to_json(const std::vector<owner::history::Step>& steps) {
  Json list = Json::array();
  for (const owner::history::Step& step : steps) {
    list.push_back({{"step", step.number},
                    {"time", format_time(step.time)},
                    {"label", step.label},
                    {"files", step.files.size()},
                    {"added_lines", step.added_lines},
                    {"removed_lines", step.removed_lines},
                    {"undone", step.is_undone}});
  }
  return list;
}

owner::review::Change as_shown(const owner::history::Change& change, const std::string& project) {
  return {.path = owner::history::shown_path(change.path, project),
          .before = state_of(change.before),
          .after = state_of(change.after),
          .in_git = owner::history::is_in_git(change.path, project),
          .git = owner::review::GitPart::kObject};
}

UndoView::UndoView(const owner::history::UndoResult& result, const std::string& project)
    : result_(result) {
  for (const auto& [path, move] : result.plan) {
    if (move.hold == UndoHold::kNone && !move.acts()) continue;
    const auto failure = result.failures.find(path);
    const auto ref = result.refs.find(path);
    const auto parent = result.plan.find(parent_path(path));
    (move.acts() ? done_ : left_)
        .push_back({owner::history::shown_path(path, project),
                    owner::history::is_in_git(path, project), &move,
                    failure == result.failures.end() ? "" : failure->second,
                    ref == result.refs.end() ? nullptr : &ref->second,
                    move.hold == UndoHold::kMoved && parent != result.plan.end() &&
                        parent->second.hold == move.hold});
  }
}

std::string UndoView::format_done(bool is_dry_run) const {
  if (result_.steps.empty()) return result_.is_redo ? "Nothing to redo.\n" : "Nothing to undo.\n";
  const std::string verb = result_.is_redo ? "redo" : "undo";
  const std::string opening = result_.was_resumed ? (is_dry_run ? "Would finish" : "Finished") +
                                                        (" the interrupted " + verb) + " of"
                              : is_dry_run      ? "Would " + verb
                              : result_.is_redo ? "Redid"
                                                : "Undid";
  std::vector<TableRow> rows;
  const auto word_for = [&](const Move& move) -> std::string {
    return result_.is_redo && move.from.exists() && move.to.exists() ? "changed" : action_of(move);
  };
  for (const Entry& entry : done_) {
    if (entry.ref != nullptr)
      rows.push_back(
          {word_for(*entry.move), describe_ref(entry.path) + ", " + describe_ref_move(*entry.ref)});
  }
  if (std::ranges::any_of(done_, [](const Entry& entry) { return entry.in_git && !entry.ref; }))
    rows.push_back({result_.is_redo ? "changed" : "reverted", "git's data"});
  for (const Entry& entry : done_) {
    const bool is_directory =
        entry.move->result().is_directory() || entry.move->from.is_directory();
    if (!entry.in_git)
      rows.push_back({word_for(*entry.move), entry.path + (is_directory ? "/" : "")});
  }
  const bool can_redo = !is_dry_run && !result_.is_redo && !done_.empty();
  return fmt::format("{} {}{}\n", opening, describe_steps(result_.steps),
                     done_.empty() ? ", with no file to change." : ":") +
         format_some_rows(std::move(rows)) + (can_redo ? "`agentuser redo` reverses this.\n" : "");
}

std::string UndoView::format_left(const std::optional<std::string>& name) const {
  if (left_.empty()) return "";
  std::vector<TableRow> rows;
  bool can_force = false;
  bool has_ref = false;
  for (const Entry& entry : left_) {
    const UndoHold hold = entry.move->hold;
    if (entry.is_folded) continue;
    if (entry.ref != nullptr && hold == UndoHold::kConflict) {
      has_ref = true;
      rows.push_back({wording_of(hold).name, describe_ref(entry.path),
                      "you have moved it too, or it is checked out"});
      continue;
    }
    rows.push_back({wording_of(hold).name, entry.path,
                    entry.reason.empty() ? wording_of(hold).reason : entry.reason});
    can_force = can_force || hold == UndoHold::kConflict || hold == UndoHold::kDoubtful ||
                hold == UndoHold::kIrreversible;
  }
  const std::string agent = name ? *name + " " : "";
  const std::string advice = fmt::format(
      "  try: agentuser diff {0}--step {1} -- PATH shows the agent's change, and\n"
      "       agentuser undo {0}--to {2} --force -- PATH puts back the version before it\n",
      agent, result_.steps.back(), result_.steps.front() - 1);
  return "Left alone:\n" + format_some_rows(std::move(rows)) +
         (can_force && !result_.is_redo ? advice : "") +
         (has_ref && !result_.is_redo
              ? "  The agent's commits stay there. `git status` shows the files that went back,\n"
                "  and committing those takes its work out of the branch.\n"
              : "");
}

Json UndoView::to_json() const {
  Json json{{"steps", result_.steps}, {"changed", Json::array()}, {"left", Json::array()}};
  for (const Entry& entry : done_)
    json["changed"].push_back({{"path", entry.path}, {"action", action_of(*entry.move)}});
  for (const Entry& entry : left_)
    json["left"].push_back({{"path", entry.path}, {"reason", wording_of(entry.move->hold).name}});
  return json;
}

bool UndoView::has_left_work() const {
  return std::ranges::any_of(left_, [](const Entry& entry) {
    return entry.move->hold != UndoHold::kLeftOut && entry.move->hold != UndoHold::kLog;
  });
}

}  // namespace agentuser::cli::views
