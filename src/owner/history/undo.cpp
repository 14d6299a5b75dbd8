#include "owner/history/undo.h"

#include <random>

#include "lib/base/failpoint.h"
#include "lib/base/wildcards.h"
#include "owner/git/commit_contents.h"
#include "owner/history/agents_commits.h"
#include "owner/history/apply.h"
#include "owner/history/coverage.h"
#include "owner/history/protection.h"
#include "owner/history/refs.h"

namespace agentuser::owner::history {
namespace {

/// It is random, so that the agent cannot take the name first.
constexpr char kStagingFact[] = "staging name";

bool only_adds_to_a_log(const Change& change) {
  const Version& before = change.before;
  return before.ignored && before.is_file() && change.after.is_file() &&
         before.stamp.inode == change.after.stamp.inode &&
         before.stamp.size < change.after.stamp.size &&
         matches_any(change.path, std::array{"*.log", "*.out", "*/log/*", "*/logs/*"});
}

class Undoer {
 public:
  explicit Undoer(const std::string& directory)
      : store_(directory),
        database_(store_.database()),
        lock_(store_.lock()),
        trees_(open_covered_trees(store_)) {
    database_.execute("PRAGMA synchronous = FULL");
    store_.begin();
  }

  std::optional<UndoResult> run(const UndoRequest& request, bool may_ask_for_hand_back) {
    id_ = database_.run("SELECT id FROM undos WHERE NOT finished");
    if (id_ != 0) {
      load_interrupted();
    } else if (request.is_redo) {
      plan_redo();
    } else {
      plan_undo(request);
    }
    describe_refs();
    if (request.dry_run || result_.steps.empty()) return std::move(result_);
    if (may_ask_for_hand_back && needs_hand_back(trees_, result_.plan)) return std::nullopt;
    note_restored_commits();
    if (id_ == 0) store_plan();
    owners_failpoint("undo-planned");
    result_.failures = apply_plan(store_, trees_, result_.plan, store_.text(kStagingFact));
    owners_failpoint("undo-applied");
    finish();
    return std::move(result_);
  }

 private:
  Plan load_moves(std::int64_t undo) {
    Plan plan;
    for (Rows rows = database_.query("SELECT * FROM moves WHERE undo = ?", undo); rows.next();) {
      const auto hold =
          std::clamp<std::int64_t>(rows.number(6), 0, static_cast<std::int64_t>(kLastHold));
      plan[std::string(rows.bytes(1))] = {unpack_version(rows.number(2), rows.bytes(3)),
                                          unpack_version(rows.number(4), rows.bytes(5)),
                                          static_cast<Hold>(hold)};
    }
    return plan;
  }

  void load_steps(std::int64_t undo) {
    Rows row = database_.query("SELECT steps FROM undos WHERE id = ?", undo);
    for (const std::string& word : words(row.next() ? row.bytes(0) : ""))
      result_.steps.push_back(parse_integer<std::int64_t>(word).value_or(0));
  }

  void load_interrupted() {
    reversed_ = database_.run("SELECT reverses FROM undos WHERE id = ?", id_);
    result_ = {.is_redo = reversed_ != 0, .was_resumed = true, .plan = load_moves(id_)};
    load_steps(id_);
    // The agent may have run since the plan was made.
    Repositories repositories(trees_, result_.plan);
    hold_what_would_run(store_, trees_, repositories, result_.plan);
  }

  void plan_redo() {
    result_.is_redo = true;
    reversed_ = database_.run("SELECT max(id) FROM undos WHERE reverses = 0");
    load_steps(reversed_);
    std::vector<Change> changes;
    Refs refs(store_, trees_);
    const Plan undone = load_moves(reversed_);
    for (const auto& [path, move] : undone) {
      if (move.acts() && !refs.only_unpacks(undone, path))
        changes.push_back({.path = path, .before = move.from, .after = move.to});
    }
    result_.plan = make_plan(store_, trees_, changes, false);
  }

  /// A change that was left alone is passed over by a plain `undo`, which so goes further back.
  std::vector<Change> changes_of(std::int64_t step, const UndoRequest& request) {
    const bool retries = request.to || !request.paths.empty();
    auto changes = Store::changes_in(database_.query(
        "SELECT * FROM changes WHERE step = ? AND (NOT undone_by OR held AND ?) ORDER BY id DESC",
        step, retries));
    if (request.paths.empty()) return changes;
    const auto is_named = [&](const Change& change) {
      return is_within_any(change.path, request.paths);
    };
    if (std::ranges::none_of(changes, is_named)) return {};
    // A file cannot come back without the directories that lead to it.
    std::erase_if(changes, [&](const Change& change) {
      return !is_named(change) &&
             (!change.before.is_directory() || change.after.exists() ||
              std::ranges::none_of(request.paths, [&](const std::string& path) {
                return is_within(path, change.path);
              }));
    });
    return changes;
  }

  void plan_undo(const UndoRequest& request) {
    const std::int64_t oldest = database_.run("SELECT min(id) FROM steps");
    const std::int64_t newest = database_.run("SELECT max(id) FROM steps");
    if (request.to && (*request.to > newest || *request.to < oldest - 1)) {
      throw Error(*request.to > newest
                      ? "there is no step " + std::to_string(*request.to)
                      : "the steps before " + std::to_string(oldest) + " are no longer stored",
                  "agentuser history", ErrorKind::kNotFound);
    }
    std::set<std::string> logs;
    for (std::int64_t step = newest; step >= oldest && step > request.to.value_or(0); --step) {
      const std::vector<Change> changes = changes_of(step, request);
      // A server that the agent left running would otherwise keep every undo from going further.
      if (request.paths.empty() && std::ranges::all_of(changes, only_adds_to_a_log)) {
        for (const Change& change : changes) logs.insert(change.path);
        continue;
      }
      if (changes.empty()) continue;
      changes_.insert(changes_.end(), changes.begin(), changes.end());
      result_.steps.insert(result_.steps.begin(), step);
      if (!request.to) break;
    }
    std::vector<Change> taken = changes_;
    std::erase_if(taken, [&](const Change& change) { return logs.contains(change.path); });
    result_.plan = make_plan(store_, trees_, taken, request.force);
    for (const Change& change : changes_) {
      if (logs.contains(change.path)) result_.plan[change.path].hold = Hold::kLog;
    }
  }

  std::string text_of_ref(const Version& version) {
    // The guard reads no larger file either.
    constexpr std::int64_t kLargestRefs = 4 << 20;
    if (version.kind != Kind::kFile) return "";
    return store_.contents().read(version.contents, kLargestRefs).value_or("");
  }

  void describe_refs() {
    const auto shortened = [&](const Version& version) -> std::string {
      constexpr std::string_view kBranch = "ref: refs/heads/";
      std::string text = "?";
      // A damaged copy holds back only its own path.
      if (version.stamp.size <= PATH_MAX) run_and_log([&] { text = text_of_ref(version); });
      return std::string(
          trim(text.starts_with(kBranch) ? text.substr(kBranch.size()) : text.substr(0, 7)));
    };
    for (const auto& [path, move] : result_.plan) {
      if (is_ref(path, trees_.all().front().path) && (move.from.is_file() || move.to.is_file()) &&
          !matches_any(path, std::array{"*/logs/HEAD", "*/logs/refs/*", "*/packed-refs"}) &&
          move.hold != Hold::kFailed) {
        result_.refs[path] = {shortened(move.from), shortened(move.to)};
      }
    }
  }

  void note_restored_commits() {
    std::vector<std::string> ids;
    for (const auto& [path, move] : result_.plan) {
      if (!move.acts() || !move.to.by_agent || move.to.kind != Kind::kFile ||
          !is_ref(path, trees_.all().front().path)) {
        continue;
      }
      // Taking a line out of packed-refs brings back none of the others.
      const auto present =
          git::ids_in_refs(base_name(path) == git::kPackedRefsFile ? text_of_ref(move.from) : "");
      const std::set<std::string> known(present.begin(), present.end());
      for (std::string& id : git::ids_in_refs(text_of_ref(move.to))) {
        if (!known.contains(id)) ids.push_back(std::move(id));
      }
    }
    note_agents_commits(store_.directory(), ids);
  }

  void store_plan() {
    std::string steps;
    for (const std::int64_t step : result_.steps) steps += std::to_string(step) + " ";
    database_.run("INSERT INTO undos (reverses, steps, finished) VALUES (?, ?, 0)", reversed_,
                  steps);
    id_ = database_.last_id();
    for (const auto& [path, move] : result_.plan) {
      if (!move.acts() && move.hold == Hold::kNone) continue;
      // Of a path that is left alone, nothing is kept.
      const Move kept = move.acts() ? move : Move{.hold = move.hold};
      database_.run("INSERT INTO moves VALUES (?, ?, ?, ?, ?, ?, ?)", id_, path, kept.from.contents,
                    pack_version(kept.from), kept.to.contents, pack_version(kept.to),
                    static_cast<std::int64_t>(kept.hold));
    }
    for (const Change& change : changes_)
      database_.run("UPDATE changes SET undone_by = ?, held = 0 WHERE id = ?", id_, change.id);
    store_.set(kStagingFact, std::string(kStagingPrefix) + std::to_string(std::random_device{}()));
    store_.commit();
    store_.begin();
  }

  void finish() {
    for (const auto& [path, move] : result_.plan) {
      if (move.hold == Hold::kNone) continue;
      database_.run("UPDATE moves SET hold = ? WHERE path = ? AND undo = ?",
                    static_cast<std::int64_t>(move.hold), path, id_);
      database_.run("UPDATE changes SET held = 1 WHERE path = ? AND undone_by = ?", path, id_);
    }
    database_.run("UPDATE undos SET finished = 1 WHERE id = ?", id_);
    if (reversed_ != 0) {
      database_.run("UPDATE changes SET undone_by = 0, held = 0 WHERE undone_by = ?", reversed_);
      // Its moves stay, since they tell the keeper whose the contents are that it wrote.
      database_.run("UPDATE undos SET reverses = -1 WHERE id = ?", reversed_);
    }
    store_.commit();
  }

  Store store_;
  Database& database_;
  Fd lock_;
  tree::Trees trees_;
  std::int64_t id_ = 0;
  /// For a redo, the undo that it reverses.
  std::int64_t reversed_ = 0;
  std::vector<Change> changes_;
  UndoResult result_;
};

}  // namespace

tree::Trees open_covered_trees(Store& store) {
  std::vector<tree::OpenTree> trees;
  for (const std::string& path : unpack_paths(store.text(kTreesFact))) {
    auto top = tree::open_exactly(path);
    if (!top || !top->is_directory())
      throw Error("cannot open " + path + ": it was moved or deleted", "put it back");
    trees.push_back(
        {path, trees.empty() ? TreeRole::kProject : TreeRole::kGitCommon, std::move(*top)});
  }
  return tree::Trees(std::move(trees));
}

std::optional<UndoResult> undo(const std::string& store_directory, const UndoRequest& request,
                               bool may_ask_for_hand_back) {
  return Undoer(store_directory).run(request, may_ask_for_hand_back);
}

}  // namespace agentuser::owner::history
