#include "owner/history/store.h"

#include <fcntl.h>
#include <sys/file.h>

#include <thread>

#include "lib/base/error.h"
#include "lib/base/files.h"
#include "lib/base/private_directories.h"
#include "lib/base/text.h"
#include "lib/base/wildcards.h"
#include "owner/history/location.h"

namespace agentuser::owner::history {
namespace {

constexpr std::int64_t kStoreFormat = 1;

constexpr char kSchema[] = R"(
  PRAGMA auto_vacuum = INCREMENTAL;
  PRAGMA journal_mode = WAL;
  BEGIN IMMEDIATE;
  CREATE TABLE IF NOT EXISTS facts (name PRIMARY KEY, value);
  CREATE TABLE IF NOT EXISTS contents (id INTEGER PRIMARY KEY, hash UNIQUE, size, lines, cloned);
  CREATE INDEX IF NOT EXISTS clones ON contents (size) WHERE cloned;
  CREATE TABLE IF NOT EXISTS pieces (contents, number, data, PRIMARY KEY (contents, number));
  CREATE TABLE IF NOT EXISTS files (directory, name, contents, version, PRIMARY KEY (directory, name))
    WITHOUT ROWID;
  CREATE INDEX IF NOT EXISTS files_by_contents ON files (contents);
  CREATE TABLE IF NOT EXISTS steps (id INTEGER PRIMARY KEY, time, label, login, added, removed);
  CREATE TABLE IF NOT EXISTS changes (id INTEGER PRIMARY KEY, step, path, old_contents, old,
                                      new_contents, new, doubtful, undone_by DEFAULT 0, held DEFAULT 0);
  CREATE INDEX IF NOT EXISTS changes_by_step ON changes (step);
  CREATE INDEX IF NOT EXISTS changes_by_path ON changes (path);
  CREATE INDEX IF NOT EXISTS changes_by_old ON changes (old_contents);
  CREATE INDEX IF NOT EXISTS changes_by_new ON changes (new_contents);
  CREATE TABLE IF NOT EXISTS undos (id INTEGER PRIMARY KEY AUTOINCREMENT, reverses, steps, finished);
  CREATE TABLE IF NOT EXISTS moves (undo, path, old_contents, old, new_contents, new, hold,
                                    PRIMARY KEY (path, undo));
  CREATE INDEX IF NOT EXISTS moves_by_undo ON moves (undo);
  CREATE INDEX IF NOT EXISTS moves_by_old ON moves (old_contents);
  CREATE INDEX IF NOT EXISTS moves_by_new ON moves (new_contents);
  PRAGMA user_version = 1;
  COMMIT;
)";

std::string database_in(const std::string& directory) {
  make_private_directories(directory);
  return join_path(directory, kDatabaseName);
}

}  // namespace

Store::Store(const std::string& directory)
    : directory_(directory), database_(database_in(directory)), contents_(database_, directory) {
  const std::int64_t format = database_.run("PRAGMA user_version");
  if (format > kStoreFormat)
    throw Error("a newer agentuser wrote the history in " + directory, "upgrade agentuser");
  if (format == 0) database_.execute(kSchema);
  // A power cut can lose the last commits, but cannot damage the database. Deleted bytes are
  // overwritten, since they may be those of a file that has since been hidden.
  database_.execute(
      "PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 4194304;"
      "PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;");
}

Fd Store::lock(const std::function<void()>& on_wait) const {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 2min;
  Fd file = open_file(join_path(directory_, "lock"), O_RDWR | O_CREAT, 0600);
  while (::flock(file.get(), LOCK_EX | LOCK_NB) < 0) {
    if (errno != EWOULDBLOCK) throw_errno("lock", directory_);
    if (!on_wait && std::chrono::steady_clock::now() > deadline)
      throw Error("another command is using the history", "let it finish, and try again");
    if (on_wait) on_wait();
    std::this_thread::sleep_for(2ms);
  }
  return file;
}

void Store::begin() { database_.run("BEGIN IMMEDIATE"); }

void Store::commit() {
  contents_.collect();
  database_.run("COMMIT");
  contents_.remove_clones();
}

std::int64_t Store::number(std::string_view fact) {
  return database_.run("SELECT value FROM facts WHERE name = ?", fact);
}

std::string Store::text(std::string_view fact) {
  Rows rows = database_.query("SELECT value FROM facts WHERE name = ?", fact);
  return rows.next() ? std::string(rows.bytes(0)) : "";
}

Version Store::last_seen(const std::string& path) {
  Rows rows =
      database_.query("SELECT contents, version FROM files WHERE directory = ? AND name = ?",
                      parent_path(path), base_name(path));
  return rows.next() ? unpack_version(rows.number(0), rows.bytes(1)) : Version();
}

std::map<std::string, Version> Store::last_seen_in(const std::string& directory) {
  std::map<std::string, Version> files;
  for (Rows rows = database_.query("SELECT name, contents, version FROM files WHERE directory = ?",
                                   directory);
       rows.next();) {
    files.emplace_hint(files.end(), rows.bytes(0), unpack_version(rows.number(1), rows.bytes(2)));
  }
  return files;
}

void Store::see(const std::string& path, const Version& before, const Version& now) {
  if (before.contents != now.contents) contents_.release(before.contents);
  if (now.exists()) {
    database_.run("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?)", parent_path(path),
                  base_name(path), now.contents, pack_version(now));
  } else {
    database_.run("DELETE FROM files WHERE directory = ? AND name = ?", parent_path(path),
                  base_name(path));
  }
}

void Store::forget(const std::string& path) {
  see(path, last_seen(path), {});
  for (const char* statement :
       {"DELETE FROM files WHERE directory = ?1 OR directory > ?2 AND directory < ?3 "
        "RETURNING contents, 0",
        "DELETE FROM changes WHERE path = ?1 OR path > ?2 AND path < ?3 "
        "RETURNING old_contents, new_contents",
        "DELETE FROM moves WHERE path = ?1 OR path > ?2 AND path < ?3 "
        "RETURNING old_contents, new_contents"}) {
    // '0' is the character after '/'.
    for (Rows rows = database_.query(statement, path, path + '/', path + '0'); rows.next();) {
      contents_.release(rows.number(0));
      contents_.release(rows.number(1));
    }
  }
}

Store::Origin Store::origin_of(const std::string& path, std::int64_t contents) {
  Origin origin = Origin::kUnknown;
  if (contents == 0) return origin;
  // The plus keeps SQLite to the index on paths. Very many files can have the same contents.
  for (Rows rows = database_.query(R"(
         SELECT version FROM files WHERE directory = ?3 AND name = ?4 AND +contents = ?2
         UNION ALL SELECT old FROM changes WHERE path = ?1 AND +old_contents = ?2
         UNION ALL SELECT new FROM changes WHERE path = ?1 AND +new_contents = ?2
         UNION ALL SELECT new FROM moves WHERE path = ?1 AND +new_contents = ?2)",
                                   path, contents, parent_path(path), base_name(path));
       rows.next();) {
    if (!unpack_version(contents, rows.bytes(0)).by_agent) return Origin::kOwner;
    origin = Origin::kAgent;
  }
  return origin;
}

std::vector<Change> Store::changes_in(Rows rows) {
  std::vector<Change> changes;
  while (rows.next()) {
    changes.push_back({rows.number(0), rows.number(1), std::string(rows.bytes(2)),
                       unpack_version(rows.number(3), rows.bytes(4)),
                       unpack_version(rows.number(5), rows.bytes(6)), rows.number(7) != 0});
    if (!is_normal_path(changes.back().path))
      throw Error("the history is damaged (a path is malformed)");
  }
  return changes;
}

std::int64_t Store::used_bytes() {
  return (database_.run("PRAGMA page_count") - database_.run("PRAGMA freelist_count")) *
             database_.run("PRAGMA page_size") +
         contents_.cloned_bytes();
}

bool is_in_git(const std::string& path, const std::string& project) {
  return !is_within(path, project) || path.ends_with("/.git") ||
         path.find("/.git/", project.size()) != std::string::npos;
}

bool is_ref(const std::string& path, const std::string& project) {
  return is_in_git(path, project) &&
         matches_any(path, std::array{"*/refs", "*/refs/*", "*/HEAD", "*/packed-refs"});
}

std::string pack_paths(const std::vector<std::string>& paths) {
  std::string packed;
  for (const std::string& path : paths) packed += path + '\0';
  return packed;
}

std::vector<std::string> unpack_paths(std::string_view packed) {
  std::vector<std::string> paths = split(packed, '\0');
  paths.pop_back();
  return paths;
}

}  // namespace agentuser::owner::history
