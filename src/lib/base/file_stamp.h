// A number that changes when any of some files or texts does, without reading the files.
#pragma once

#include <sys/stat.h>

#include <functional>
#include <string>
#include <string_view>

namespace agentuser::inline base {

class FileStamp {
 public:
  void add(std::string_view text) { mix(std::hash<std::string_view>{}(text)); }

  /// Every change of contents, mode or owner moves the change time.
  void add(const struct stat& status) {
    mix(status.st_ino);
    mix(static_cast<std::size_t>(status.st_size));
    mix(static_cast<std::size_t>(status.st_ctim.tv_sec));
    mix(static_cast<std::size_t>(status.st_ctim.tv_nsec));
  }

  /// A symlink is not followed. A missing file has a stamp too.
  void add_file(const std::string& path) {
    struct stat status {};
    ::lstat(path.c_str(), &status);
    add(status);
  }

  [[nodiscard]] std::size_t value() const { return value_; }

 private:
  void mix(std::size_t number) {
    value_ =
        std::hash<std::string_view>{}({reinterpret_cast<const char*>(&number), sizeof number}) +
        31 * value_;
  }

  std::size_t value_ = 0;
};

}  // namespace agentuser::inline base
