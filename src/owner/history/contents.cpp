#include "owner/history/contents.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <linux/fs.h>
#include <nettle/sha2.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <zstd.h>

#include <algorithm>
#include <cstdio>

#include "lib/base/error.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

namespace agentuser::owner::history {
namespace {

/// A file is handled in pieces of this size, so that its size does not decide the keeper's memory.
constexpr std::size_t kPieceBytes = 256U << 10U;
constexpr char kClonesName[] = "clones";
constexpr char kNewClone[] = "new";

/// The hash, the size and the lines of some bytes.
class Summary {
 public:
  Summary() { ::sha256_init(&context_); }

  void add(std::string_view bytes) {
    if (bytes.empty()) return;
    ::sha256_update(&context_, bytes.size(), reinterpret_cast<const std::uint8_t*>(bytes.data()));
    size += std::ssize(bytes);
    is_text_ = is_text_ && bytes.find('\0') == std::string_view::npos;
    if (is_text_) newlines_ += std::ranges::count(bytes, '\n');
    ends_line_ = bytes.ends_with('\n');
  }
  [[nodiscard]] std::string hash() const {
    sha256_ctx context = context_;
    std::string hash(SHA256_DIGEST_SIZE, '\0');
    ::sha256_digest(&context, hash.size(), reinterpret_cast<std::uint8_t*>(hash.data()));
    return hash;
  }
  [[nodiscard]] std::int64_t lines() const {
    return is_text_ ? newlines_ + (ends_line_ ? 0 : 1) : 0;
  }

  std::int64_t size = 0;

 private:
  sha256_ctx context_{};
  std::int64_t newlines_ = 0;
  bool is_text_ = true;
  bool ends_line_ = true;
};

std::string hexadecimal(std::string_view bytes) {
  const auto* first = reinterpret_cast<const unsigned char*>(bytes.data());
  return fmt::format("{:02x}", fmt::join(first, first + bytes.size(), ""));
}

/// Shorter than kPieceBytes only at the end of the file. Valid until the next call.
std::string_view read_piece(int file, std::int64_t offset) {
  thread_local std::string buffer(kPieceBytes, '\0');
  std::size_t size = 0;
  for (ssize_t part = 1; part > 0 && size < buffer.size(); size += static_cast<std::size_t>(part)) {
    part = check(TEMP_FAILURE_RETRY(::pread(file, &buffer[size], buffer.size() - size,
                                            offset + static_cast<off_t>(size))),
                 "read a file");
  }
  return {buffer.data(), size};
}

std::int64_t id_of_hash(Database& database, const std::string& hash) {
  return database.run("SELECT id FROM contents WHERE hash = ?", hash);
}

std::int64_t next_contents_id(Database& database) {
  return database.run("SELECT max(id) FROM contents") + 1;
}

void add_entry(Database& database, std::int64_t id, const Summary& summary, bool is_clone) {
  database.run("INSERT INTO contents VALUES (?, ?, ?, ?, ?)", id, summary.hash(), summary.size,
               summary.lines(), is_clone);
}

}  // namespace

std::string hash_name(std::string_view bytes) {
  Summary summary;
  summary.add(bytes);
  return hexadecimal(summary.hash());
}

std::string Contents::clone_path(std::string_view hash) const {
  return join_path(join_path(directory_, kClonesName),
                   hash.empty() ? kNewClone : hexadecimal(hash));
}

void Contents::add_piece(std::int64_t id, std::int64_t number, std::string_view bytes) {
  thread_local const std::unique_ptr<ZSTD_CCtx, std::size_t (*)(ZSTD_CCtx*)> context(
      ::ZSTD_createCCtx(), ::ZSTD_freeCCtx);
  std::string packed(::ZSTD_compressBound(bytes.size()), '\0');
  const std::size_t size = ::ZSTD_compressCCtx(context.get(), packed.data(), packed.size(),
                                               bytes.data(), bytes.size(), 1);
  if (::ZSTD_isError(size) != 0) throw Error("cannot compress a file");
  database_.run("INSERT INTO pieces VALUES (?, ?, ?)", id, number,
                std::string_view(packed.data(), size));
}

std::int64_t Contents::find(std::string_view bytes) {
  Summary summary;
  summary.add(bytes);
  return id_of_hash(database_, summary.hash());
}

Contents::Added Contents::add(std::string_view bytes) {
  Summary summary;
  summary.add(bytes);
  if (const std::int64_t known = id_of_hash(database_, summary.hash())) return {known};
  const std::int64_t id = next_contents_id(database_);
  for (std::int64_t number = 0; !bytes.empty(); ++number) {
    add_piece(id, number, bytes.substr(0, kPieceBytes));
    bytes.remove_prefix(std::min(bytes.size(), kPieceBytes));
  }
  add_entry(database_, id, summary, false);
  return {id, true};
}

Fd Contents::try_clone(int file) {
  if (!may_clone_) return {};
  make_directory(parent_path(clone_path({})), 0700);
  Fd clone = open_file(clone_path({}), O_RDWR | O_CREAT | O_TRUNC, 0600);
  if (::ioctl(clone.get(), FICLONE, file) == 0) return clone;
  may_clone_ = errno != EOPNOTSUPP && errno != EXDEV;
  remove_file(clone_path({}));
  return {};
}

std::optional<Contents::Added> Contents::add_file(int file, std::int64_t limit) {
  const std::string_view first = read_piece(file, 0);
  if (first.size() < kPieceBytes)
    return std::ssize(first) <= limit ? std::optional(add(first)) : std::nullopt;

  // The file is read once, because it may change meanwhile, and the hash must be that of the copy.
  const Fd clone = try_clone(file);
  const std::int64_t id = next_contents_id(database_);
  Summary summary;
  for (std::int64_t number = 0; summary.size <= limit; ++number) {
    const std::string_view piece = read_piece(clone ? clone.get() : file, summary.size);
    summary.add(piece);
    if (!clone && !piece.empty()) add_piece(id, number, piece);
    if (piece.size() < kPieceBytes) break;
  }
  const std::int64_t known = id_of_hash(database_, summary.hash());
  if (known != 0 || summary.size > limit) {
    database_.run("DELETE FROM pieces WHERE contents = ?", id);
    if (clone) remove_file(clone_path({}));
    return summary.size > limit ? std::nullopt : std::optional(Added{known});
  }
  const std::string path = clone_path(summary.hash());
  if (clone) check(std::rename(clone_path({}).c_str(), path.c_str()), "write", path);
  std::erase(unused_clones_, path);
  add_entry(database_, id, summary, static_cast<bool>(clone));
  return Added{id, true};
}

void Contents::stream(std::int64_t id, const Sink& sink) {
  const auto damaged = [] { return Error("its copy in the history is damaged"); };
  Rows entry = database_.query("SELECT hash, size, cloned FROM contents WHERE id = ?", id);
  if (!entry.next()) throw damaged();
  Summary summary;
  const auto pass_on = [&](std::string_view piece) {
    summary.add(piece);
    if (summary.size > entry.number(1)) throw damaged();
    sink(piece);
  };
  if (entry.number(2) != 0) {
    const Fd clone = open_file(clone_path(entry.bytes(0)), O_RDONLY);
    for (std::string_view piece; !(piece = read_piece(clone.get(), summary.size)).empty();)
      pass_on(piece);
  }
  thread_local std::string buffer(kPieceBytes, '\0');
  for (Rows rows =
           database_.query("SELECT data FROM pieces WHERE contents = ? ORDER BY number", id);
       rows.next();) {
    const std::string_view packed = rows.bytes(0);
    const std::size_t size =
        ::ZSTD_decompress(buffer.data(), buffer.size(), packed.data(), packed.size());
    if (::ZSTD_isError(size) != 0) throw damaged();
    pass_on({buffer.data(), size});
  }
  if (summary.hash() != entry.bytes(0)) throw damaged();
}

std::optional<std::string> Contents::read(std::int64_t id, std::int64_t limit) {
  if (database_.run("SELECT size FROM contents WHERE id = ?", id) > limit) return std::nullopt;
  std::string bytes;
  stream(id, [&](std::string_view piece) { bytes += piece; });
  return bytes;
}

void Contents::copy_to(std::int64_t id, int file) {
  off_t size = 0;
  stream(id, [&](std::string_view piece) {
    size += std::ssize(piece);
    // A sparse file takes no room in the store, and must not fill the project's disk either.
    if (piece.find_first_not_of('\0') == std::string_view::npos) {
      check(::lseek(file, size, SEEK_SET), "write a file");
    } else {
      write_all(file, piece);
    }
  });
  check(::ftruncate(file, size), "write a file");
}

std::int64_t Contents::count_lines(std::int64_t id) {
  return database_.run("SELECT lines FROM contents WHERE id = ?", id);
}

std::int64_t Contents::cloned_bytes() {
  return database_.run("SELECT sum(size) FROM contents WHERE cloned");
}

void Contents::release(std::int64_t id) {
  if (id != 0) released_.insert(id);
}

void Contents::collect() {
  for (const std::int64_t id : std::exchange(released_, {})) {
    if (database_.run(R"(
          SELECT 1 FROM files WHERE contents = ?1
          UNION ALL SELECT 1 FROM changes WHERE old_contents = ?1 OR new_contents = ?1
          UNION ALL SELECT 1 FROM moves WHERE old_contents = ?1 OR new_contents = ?1)",
                      id) != 0) {
      continue;
    }
    if (Rows clone = database_.query("SELECT hash FROM contents WHERE id = ? AND cloned", id);
        clone.next()) {
      unused_clones_.push_back(clone_path(clone.bytes(0)));
    }
    database_.run("DELETE FROM contents WHERE id = ?", id);
    database_.run("DELETE FROM pieces WHERE contents = ?", id);
  }
}

void Contents::remove_clones() {
  for (const std::string& path : std::exchange(unused_clones_, {})) remove_file(path);
}

void Contents::remove_stray_clones() {
  const std::string directory = join_path(directory_, kClonesName);
  std::set<std::string> known;
  for (Rows rows = database_.query("SELECT hash FROM contents WHERE cloned"); rows.next();)
    known.insert(hexadecimal(rows.bytes(0)));
  for (const std::string& name : list_directory(directory)) {
    if (!known.contains(name)) remove_file(join_path(directory, name));
  }
}

}  // namespace agentuser::owner::history
