#include "owner/history/step_log.h"

#include "lib/base/files.h"
#include "lib/base/text.h"
#include "owner/history/merge.h"

namespace agentuser::owner::history {
namespace {

constexpr char kQuietFact[] = "quiet since";
constexpr char kTurnFact[] = "turn began";
constexpr char kLoginFact[] = "login";
/// The first login of the present turn.
constexpr char kTurnsLoginFact[] = "turn's login";

/// This is the clock that the times of files come from.
std::int64_t file_time_now() {
  timespec now{};
  ::clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

}  // namespace

std::string label_from(std::string_view text) {
  constexpr std::size_t kLongestLabel = 200;
  std::string label = join(words(text.substr(0, 8 * kLongestLabel)), " ");
  if (label.size() <= kLongestLabel) return label;
  std::size_t end = kLongestLabel - 3;
  // A character is not cut in two.
  while (end > 0 && (static_cast<unsigned char>(label[end]) & 0xc0U) == 0x80) --end;
  return label.substr(0, end) + "...";
}

StepLog::StepLog(Store& store)
    : store_(store),
      database_(store.database()),
      quiet_since_(store.number(kQuietFact)),
      turn_began_(store.number(kTurnFact)) {}

void StepLog::begin_turn() {
  if (quiet_since_ == 0) return;
  store_.set(kQuietFact, quiet_since_ = 0);
  store_.set(kTurnFact, turn_began_ = file_time_now());
  store_.set(kTurnsLoginFact, store_.number(kLoginFact));
  steps_in_turn_ = 0;
}

void StepLog::end_turn() {
  end_step();
  prompt_.reset();
  if (quiet_since_ == 0) store_.set(kQuietFact, quiet_since_ = file_time_now());
}

// The prompt is kept, because the agent's program may be working on in an earlier login.
void StepLog::begin_login() {
  end_step();
  store_.set(kLoginFact, store_.number(kLoginFact) + 1);
  begin_turn();
}

void StepLog::begin_prompt(std::string_view prompt, bool has_room) {
  if (!agent_may_end_step(has_room)) return;
  end_step();
  prompt_ = label_from(prompt);
}

std::int64_t StepLog::end_step() {
  const std::int64_t step = std::exchange(open_step_, 0);
  if (step == 0) return 0;
  const auto changes =
      Store::changes_in(database_.query("SELECT * FROM changes WHERE step = ? LIMIT 2", step));
  // `git status` rewrites the index, and `undo` should not have to be repeated for that.
  if (changes.size() > 1 || (changes.size() == 1 && !only_refreshes_index(store_, changes[0])))
    return step;
  drop_step(step);
  return 0;
}

void StepLog::add(Change change, bool has_room) {
  const Time now = current_time();
  if (!prompt_ && now - last_change_ > kQuietTime && agent_may_end_step(has_room)) end_step();
  last_change_ = now;

  // A file that the agent changes again in one step keeps one entry.
  const auto earlier = Store::changes_in(
      database_.query("SELECT * FROM changes WHERE path = ? AND +step = ? ORDER BY id DESC LIMIT 1",
                      change.path, open_step_));
  if (!earlier.empty() && have_same_contents(earlier[0].after, change.before)) {
    // The mode may be the owner's doing, so only the bits that the agent changed are carried over.
    const mode_t owners_bits = earlier[0].after.mode ^ change.before.mode;
    change.before = earlier[0].before;
    if (change.before.kind == earlier[0].after.kind) change.before.mode ^= owners_bits;
    change.doubtful = change.doubtful || earlier[0].doubtful;
    database_.run("DELETE FROM changes WHERE id = ?", earlier[0].id);
    store_.contents().release(earlier[0].after.contents);
    store_.contents().release(earlier[0].before.contents);
  }
  if (are_same(change.before, change.after)) return;
  if (is_left_out(change.after) && (!change.before.exists() || is_left_out(change.before))) return;

  if (open_step_ == 0) {
    database_.run("INSERT INTO steps (label, login) VALUES (?, ?)", prompt_.value_or(""),
                  store_.number(kLoginFact));
    open_step_ = database_.last_id();
    ++steps_in_turn_;
  }
  database_.run("UPDATE steps SET time = ?, added = NULL WHERE id = ?",
                now.time_since_epoch().count(), open_step_);
  database_.run(
      "INSERT INTO changes (step, path, old_contents, old, new_contents, new, doubtful) "
      "VALUES (?, ?, ?, ?, ?, ?, ?)",
      open_step_, change.path, change.before.contents, pack_version(change.before),
      change.after.contents, pack_version(change.after), change.doubtful);
}

void StepLog::complete(const std::string& path, const Version& version) {
  const auto last = Store::changes_in(
      database_.query("SELECT * FROM changes WHERE path = ? ORDER BY id DESC LIMIT 1", path));
  if (last.empty() || last[0].after.kind != Kind::kUnstored ||
      !have_same_contents(last[0].after, version)) {
    return;
  }
  Version after = version;
  after.mode = last[0].after.mode;
  database_.run("UPDATE changes SET new_contents = ?, new = ? WHERE id = ?", after.contents,
                pack_version(after), last[0].id);
}

bool StepLog::has_removed_directory(const std::string& path) {
  return std::ranges::any_of(
      Store::changes_in(database_.query("SELECT * FROM changes WHERE path = ?", path)),
      [](const Change& change) {
        return change.before.kind == Kind::kDirectory && !change.before.by_agent;
      });
}

void StepLog::drop_step(std::int64_t step) {
  for (Rows rows = database_.query(
           "DELETE FROM changes WHERE step = ? RETURNING old_contents, new_contents", step);
       rows.next();) {
    store_.contents().release(rows.number(0));
    store_.contents().release(rows.number(1));
  }
  database_.run("DELETE FROM steps WHERE id = ?", step);
}

bool StepLog::drop_oldest_step() {
  const std::int64_t step = database_.run(
      "SELECT id FROM (SELECT id, login FROM steps ORDER BY id LIMIT 1) WHERE login < ?",
      store_.number(kTurnsLoginFact));
  if (step == 0) return false;
  drop_step(step);
  has_dropped_ = true;
  return true;
}

void StepLog::drop_old_undos() {
  if (!std::exchange(has_dropped_, false)) return;
  database_.run("DELETE FROM undos WHERE finished AND id NOT IN (SELECT undone_by FROM changes)");
  for (Rows rows = database_.query("DELETE FROM moves WHERE undo NOT IN (SELECT id FROM undos) "
                                   "RETURNING old_contents, new_contents");
       rows.next();) {
    store_.contents().release(rows.number(0));
    store_.contents().release(rows.number(1));
  }
  store_.contents().collect();
  database_.execute("PRAGMA incremental_vacuum");
}

}  // namespace agentuser::owner::history
