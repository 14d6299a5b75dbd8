// Paths and whole files. Functions that take a path follow symlinks, so root gives them only its
// own paths; `open_beneath` is for trees that someone else can change.
#pragma once

#include <vector>

#include "lib/base/fd.h"

namespace agentuser::inline base {

inline constexpr std::size_t kSmallFileLimit = 1U << 20U;

/// Whether `path` is `directory` or lies under it. Both are absolute and normal.
bool is_within(std::string_view path, std::string_view directory);
bool is_within_any(std::string_view path, const std::vector<std::string>& directories);
/// Whether either path is within the other.
bool paths_overlap(std::string_view one, std::string_view other);
/// Absolute, with no empty, "." or ".." component and no NUL.
bool is_normal_path(std::string_view path);
std::string parent_path(std::string_view path);
std::string base_name(std::string_view path);
std::string join_path(std::string_view directory, std::string_view name);

/// Opens with O_CLOEXEC, or throws.
Fd open_file(const std::string& path, int flags, mode_t mode = 0);
/// Opens `relative` under `directory` through no symlink, and with `cross_mounts` false through no
/// mount. Empty, with errno set, on failure. Needs no openat2, which a sandbox may lack.
Fd open_beneath(int directory, std::string_view relative, int flags, bool cross_mounts = true);

bool path_exists(const std::string& path);
std::string read_file(const std::string& path, std::size_t limit = kSmallFileLimit);
std::optional<std::string> read_file_if_present(const std::string& path,
                                                std::size_t limit = kSmallFileLimit);
/// Readers, and a machine that loses power, see the old contents or the new.
void replace_file(const std::string& path, std::string_view contents, mode_t mode);
/// Succeeds if the file is already gone.
void remove_file(const std::string& path);
/// Makes one directory, or keeps the one that is there, and sets its mode.
void make_directory(const std::string& path, mode_t mode);
/// Sorted names, without "." and "..". Empty if the directory is missing.
std::vector<std::string> list_directory(const std::string& path);
/// Removes a tree of any depth, following no symlink and entering no mount.
void remove_tree(const std::string& path);

}  // namespace agentuser::inline base
