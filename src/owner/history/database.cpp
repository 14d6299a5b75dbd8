#include "owner/history/database.h"

#include <sqlite3.h>

#include "lib/base/error.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

namespace agentuser::owner::history {

Rows::~Rows() { ::sqlite3_reset(statement_); }

bool Rows::next() {
  const int result = ::sqlite3_step(statement_);
  if (result != SQLITE_ROW && result != SQLITE_DONE) database_.fail();
  return result == SQLITE_ROW;
}

std::int64_t Rows::number(int column) const { return ::sqlite3_column_int64(statement_, column); }

std::string_view Rows::bytes(int column) const {
  const auto* data = static_cast<const char*>(::sqlite3_column_blob(statement_, column));
  return {data, static_cast<std::size_t>(::sqlite3_column_bytes(statement_, column))};
}

void Rows::bind(int place, std::int64_t value) {
  if (::sqlite3_bind_int64(statement_, place, value) != SQLITE_OK) database_.fail();
}

void Rows::bind(int place, std::string_view value) {
  if (::sqlite3_bind_blob64(statement_, place, value.empty() ? "" : value.data(), value.size(),
                            SQLITE_TRANSIENT) != SQLITE_OK) {
    database_.fail();
  }
}

Database::Database(std::string path) : path_(std::move(path)), handle_(nullptr, ::sqlite3_close) {
  constexpr int kBusyMilliseconds = 10'000;
  sqlite3* handle = nullptr;
  const int result =
      ::sqlite3_open_v2(path_.c_str(), &handle,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(handle);
  if (result != SQLITE_OK) fail();
  ::sqlite3_busy_timeout(handle, kBusyMilliseconds);
}

Database::~Database() {
  for (const auto& entry : statements_) ::sqlite3_finalize(entry.second);
}

void Database::execute(const char* statements) {
  if (::sqlite3_exec(handle_.get(), statements, nullptr, nullptr, nullptr) != SQLITE_OK) fail();
}

std::int64_t Database::last_id() const { return ::sqlite3_last_insert_rowid(handle_.get()); }

sqlite3_stmt* Database::compiled(const char* statement) {
  sqlite3_stmt*& known = statements_[statement];
  if (known == nullptr &&
      ::sqlite3_prepare_v2(handle_.get(), statement, -1, &known, nullptr) != SQLITE_OK) {
    fail();
  }
  return known;
}

void Database::fail() const {
  const int code = ::sqlite3_errcode(handle_.get());
  const std::string reason = ::sqlite3_errmsg(handle_.get());
  const std::string directory = parent_path(path_);
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR) {
    throw Error("the history is damaged (" + reason + ")",
                "start a new one: rm -r " + shell_quote(directory));
  }
  throw Error("cannot use the history in " + directory + ": " + reason,
              "check that its disk has space, and that you can write there");
}

}  // namespace agentuser::owner::history
