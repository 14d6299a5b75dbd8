#include "owner/history/report.h"

#include <fcntl.h>

#include "owner/git/scratch_repository.h"
#include "owner/history/step_log.h"
#include "owner/history/undo.h"

namespace agentuser::owner::history {
namespace {

/// Joins the changes of one path that follow on each other. They come oldest first.
std::vector<Change> net_changes(std::vector<Change> changes) {
  std::ranges::stable_sort(changes, {}, &Change::path);
  std::vector<Change> net;
  for (Change& change : changes) {
    if (!net.empty() && net.back().path == change.path &&
        have_same_contents(net.back().after, change.before)) {
      net.back().after = change.after;
    } else {
      net.push_back(std::move(change));
    }
  }
  std::erase_if(net, [](const Change& change) { return are_same(change.before, change.after); });
  return net;
}

}  // namespace

std::string shown_path(const std::string& path, const std::string& project) {
  if (path == project) return ".";
  return is_within(path, project) ? path.substr(project.size() + 1) : path;
}

std::int64_t Report::revision() { return store_.database().run("PRAGMA data_version"); }

review::Patch Report::patch(const Change& change) {
  const auto text_of = [&](const Version& version) -> std::optional<std::string> {
    if (version.kind == Kind::kUnstored) return std::nullopt;
    if (version.contents == 0) return "";
    return store_.contents().read(version.contents, review::kMaxPatchedBytes);
  };
  if (have_same_contents(change.before, change.after)) return {};
  return review::compare_texts(text_of(change.before), text_of(change.after));
}

void Report::count_lines(Step& step, const std::vector<Change>& changes) {
  Database& database = store_.database();
  if (Rows known = database.query(
          "SELECT added, removed FROM steps WHERE id = ? AND added IS NOT NULL", step.number);
      known.next()) {
    step.added_lines = known.number(0);
    step.removed_lines = known.number(1);
    return;
  }
  for (const Change& change : changes) {
    if (is_in_git(change.path, project_)) continue;
    if (change.before.contents == 0 || change.after.contents == 0) {
      step.added_lines += store_.contents().count_lines(change.after.contents);
      step.removed_lines += store_.contents().count_lines(change.before.contents);
    } else {
      const review::Patch lines = patch(change);
      step.added_lines += static_cast<std::int64_t>(lines.added_lines);
      step.removed_lines += static_cast<std::int64_t>(lines.removed_lines);
    }
  }
  // The history can be read on a full disk, where the counts just are not kept.
  run_and_log([&] {
    database.run("UPDATE steps SET added = ?, removed = ? WHERE id = ? AND time = ?",
                 step.added_lines, step.removed_lines, step.number,
                 step.time.time_since_epoch().count());
  });
}

std::vector<Step> Report::steps(std::int64_t most, bool counts_lines) {
  Database& database = store_.database();
  std::vector<Step> steps;
  for (Rows rows = database.query(R"(
         SELECT id, time, label, (SELECT max(undone_by AND NOT held) FROM changes WHERE step = steps.id),
                (SELECT max(NOT undone_by OR held) FROM changes WHERE step = steps.id)
         FROM steps ORDER BY id DESC LIMIT ?)",
                                  most);
       rows.next();) {
    steps.push_back({.number = rows.number(0),
                     .time = Time(std::chrono::microseconds(rows.number(1))),
                     .label = std::string(rows.bytes(2)),
                     .is_undone = rows.number(3) != 0 && rows.number(4) == 0,
                     .is_partly_undone = rows.number(3) != 0 && rows.number(4) != 0});
  }
  for (Step& step : steps) {
    const std::vector<Change> all = net_changes(Store::changes_in(
        database.query("SELECT * FROM changes WHERE step = ? ORDER BY id", step.number)));
    for (const Change& change : all) {
      const bool is_file = change.before.contents != 0 || change.after.contents != 0 ||
                           change.before.is_file() || change.after.is_file();
      const std::string path = shown_path(change.path, project_);
      if (is_in_git(change.path, project_)) {
        step.changes_git = true;
      } else if (is_file && (step.files.empty() || step.files.back() != path)) {
        step.files.push_back(path);
      }
    }
    if (counts_lines) count_lines(step, all);
  }
  return steps;
}

std::vector<Change> Report::changes(std::optional<std::int64_t> step) {
  Database& database = store_.database();
  if (!step) {
    return net_changes(Store::changes_in(database.query(R"(
      SELECT * FROM changes WHERE (NOT undone_by OR held) AND step IN (SELECT id FROM steps WHERE
        login = (SELECT login FROM steps WHERE id = (SELECT max(step) FROM changes)))
      ORDER BY id)")));
  }
  if (database.run("SELECT id FROM steps WHERE id = ?", *step) == 0) {
    throw Error("there is no step " + std::to_string(*step), "agentuser history",
                ErrorKind::kNotFound);
  }
  return net_changes(
      Store::changes_in(database.query("SELECT * FROM changes WHERE step = ? ORDER BY id", *step)));
}

std::int64_t Report::add_checkpoint(std::int64_t step, const std::optional<std::string>& label) {
  Database& database = store_.database();
  const Fd lock = store_.lock();
  if (step == 0) {
    database.run(
        "INSERT INTO steps (time, label, login) SELECT ?, 'checkpoint', coalesce(max(login), 0) "
        "FROM steps",
        current_time().time_since_epoch().count());
    step = database.last_id();
  }
  if (label) database.run("UPDATE steps SET label = ? WHERE id = ?", label_from(*label), step);
  return step;
}

std::vector<std::string> Report::missing_from_git(const std::vector<Change>& changes) {
  const tree::Trees trees = open_covered_trees(store_);
  const std::string repository =
      trees.all().size() > 1 ? trees.all().back().path : project_ + "/.git";
  const auto config = trees.open_file(repository + "/config");
  const git::ScratchRepository scratch(
      git::object_format_in((config ? git::read_control_file(*config) : "").value_or("")));
  scratch.borrow_objects(repository);
  std::string names;
  for (const Change& change : changes) {
    const std::string copy = scratch.path_of(std::to_string(change.id));
    store_.contents().copy_to(change.before.contents,
                              open_file(copy, O_WRONLY | O_CREAT | O_EXCL, 0600).get());
    names += copy + "\n";
  }
  const std::vector<std::string> answers =
      split(scratch.run({"cat-file", "--batch-check"},
                        scratch.run({"hash-object", "--no-filters", "--stdin-paths"}, names)),
            '\n');
  std::vector<std::string> missing;
  for (std::size_t index = 0; index < changes.size(); ++index) {
    const Change& change = changes[index];
    // Lines that were only added have cost the owner nothing.
    const auto loses_lines = [&] {
      const review::Patch lines = patch(change);
      return lines.binary || lines.removed_lines > 0;
    };
    if (answers.at(index).ends_with(" missing") && (!change.after.is_file() || loses_lines()))
      missing.push_back(shown_path(change.path, project_));
  }
  return missing;
}

LostWork Report::work_lost_since(Time time) {
  // `run` waits for this, so it looks at no more than this much.
  constexpr std::size_t kMostFilesExamined = 2000;
  constexpr std::int64_t kMostBytesExamined = 64 << 20;
  std::vector<Change> changes = net_changes(Store::changes_in(store_.database().query(
      "SELECT * FROM changes WHERE NOT undone_by AND step IN (SELECT id FROM steps WHERE time >= ?)"
      " ORDER BY id",
      time.time_since_epoch().count())));
  LostWork lost;
  std::int64_t first_step = INT64_MAX;
  std::int64_t bytes = 0;
  std::vector<Change> examined;
  for (Change& change : changes) {
    const Version& before = change.before;
    if (before.kind != Kind::kFile || before.by_agent || have_same_contents(before, change.after))
      continue;
    if (change.path == project_ + "/.git/HEAD" && !change.after.exists()) {
      lost.files.emplace_back("the repository");
      first_step = change.step;
    }
    // A build overwrites its own ignored output all the time.
    if (is_in_git(change.path, project_) || (before.ignored && change.after.exists())) continue;
    if (examined.size() == kMostFilesExamined || bytes + before.stamp.size > kMostBytesExamined)
      continue;
    bytes += before.stamp.size;
    examined.push_back(std::move(change));
  }
  const auto missing = examined.empty() ? std::vector<std::string>() : missing_from_git(examined);
  const std::set<std::string> is_missing(missing.begin(), missing.end());
  for (const Change& change : examined) {
    if (is_missing.contains(shown_path(change.path, project_)))
      first_step = std::min(first_step, change.step);
  }
  lost.files.insert(lost.files.end(), is_missing.begin(), is_missing.end());
  if (first_step < store_.database().run("SELECT max(step) FROM changes"))
    lost.step_before = first_step - 1;
  return lost;
}

}  // namespace agentuser::owner::history
