// An SQLite database. Every failure is thrown as an Error.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <unordered_map>
#include <utility>

struct sqlite3;
struct sqlite3_stmt;

namespace agentuser::owner::history {

class Database;

/// The result of one statement, which cannot be used again while this lives.
class Rows {
 public:
  Rows(const Database& database, sqlite3_stmt* statement)
      : database_(database), statement_(statement) {}
  Rows(Rows&& other) noexcept
      : database_(other.database_), statement_(std::exchange(other.statement_, nullptr)) {}
  ~Rows();

  /// Moves to the next row, and returns false if there is none.
  bool next();
  [[nodiscard]] std::int64_t number(int column) const;
  /// Valid until the next row.
  [[nodiscard]] std::string_view bytes(int column) const;

  void bind(int place, std::int64_t value);
  /// Text is bound as bytes, since a path may be any.
  void bind(int place, std::string_view value);

 private:
  const Database& database_;
  sqlite3_stmt* statement_;
};

class Database {
 public:
  explicit Database(std::string path);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  /// Runs statements that take no values.
  void execute(const char* statements);

  /// `statement` is a literal: it is compiled once, and found again by its address.
  template <typename... Values>
  Rows query(const char* statement, const Values&... values) {
    Rows rows(*this, compiled(statement));
    [[maybe_unused]] int place = 0;
    (rows.bind(++place, values), ...);
    return rows;
  }
  /// Returns the first column of the first row, or 0 if there is none.
  template <typename... Values>
  std::int64_t run(const char* statement, const Values&... values) {
    Rows rows = query(statement, values...);
    return rows.next() ? rows.number(0) : 0;
  }
  [[nodiscard]] std::int64_t last_id() const;

  [[noreturn]] void fail() const;

 private:
  sqlite3_stmt* compiled(const char* statement);

  std::string path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
  std::unordered_map<const char*, sqlite3_stmt*> statements_;
};

}  // namespace agentuser::owner::history
