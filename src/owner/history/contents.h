// The bytes of files, each stored once under its SHA-256. Where the filesystem can share blocks
// between files, a large one is a clone beside the database. Any other is compressed into it.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <vector>

#include "lib/base/fd.h"
#include "owner/history/database.h"

namespace agentuser::owner::history {

/// The SHA-256 of `bytes`, in hexadecimal.
std::string hash_name(std::string_view bytes);

class Contents {
 public:
  struct Added {
    std::int64_t id = 0;
    /// The store did not have these bytes before.
    bool is_new = false;
  };

  Contents(Database& database, std::string directory)
      : database_(database), directory_(std::move(directory)) {}

  Added add(std::string_view bytes);
  /// Empty if the file turns out to hold more than `limit` bytes.
  std::optional<Added> add_file(int file, std::int64_t limit);
  /// Zero if the store does not have these bytes.
  std::int64_t find(std::string_view bytes);

  /// These two throw if the bytes no longer have their hash. The first is empty past `limit`.
  std::optional<std::string> read(std::int64_t id, std::int64_t limit);
  void copy_to(std::int64_t id, int file);

  /// Zero for bytes that are not text.
  std::int64_t count_lines(std::int64_t id);
  std::int64_t cloned_bytes();

  /// Says that `id` may have lost its last use.
  void release(std::int64_t id);
  /// Removes the released bytes that nothing uses. Call remove_clones() after the commit.
  void collect();
  void remove_clones();
  /// Removes the clones that a crash left without an entry.
  void remove_stray_clones();

 private:
  using Sink = std::function<void(std::string_view)>;

  [[nodiscard]] std::string clone_path(std::string_view hash) const;
  Fd try_clone(int file);
  void add_piece(std::int64_t id, std::int64_t number, std::string_view bytes);
  void stream(std::int64_t id, const Sink& sink);

  Database& database_;
  std::string directory_;
  bool may_clone_ = true;
  std::set<std::int64_t> released_;
  std::vector<std::string> unused_clones_;
};

}  // namespace agentuser::owner::history
