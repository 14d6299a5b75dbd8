// What the targets share.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "lib/base/error.h"
#include "lib/base/files.h"
#include "targets.h"

namespace agentuser::fuzz {

/// Whether `read` accepted its input. Any exception other than Error is a finding.
template <typename Read>
bool accepts(const Read& read) {
  try {
    read();
    return true;
  } catch (const Error& error) {
    require(describe(error).find('\x1b') == std::string::npos, "an error holds no escape");
    return false;
  }
}

/// A temporary directory, for the parsers that open their input themselves.
class Scratch {
 public:
  Scratch() {
    if (::mkdtemp(path_.data()) == nullptr) throw_errno("make", path_);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::string& path() const { return path_; }

  /// Returns the file's path. Unlike replace_file(), it does not wait for the disk.
  std::string write(const std::string& name, std::string_view contents) {
    std::string file = join_path(path_, name);
    std::filesystem::create_directories(parent_path(file));
    // ext4 flushes a file that is rewritten in place.
    std::filesystem::remove(file);
    std::ofstream(file, std::ios::binary) << contents;
    return file;
  }

 private:
  std::string path_ =
      std::filesystem::canonical(std::filesystem::temp_directory_path()) / "agentuser-fuzz-XXXXXX";
};

/// Takes the first line off `input`, for a target that needs more than one text.
inline std::string take_line(std::string_view& input) {
  std::string line(input.substr(0, input.find('\n')));
  input.remove_prefix(std::min(line.size() + 1, input.size()));
  return line;
}

}  // namespace agentuser::fuzz
