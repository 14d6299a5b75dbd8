#include "inside/reaper/home_files.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include "lib/base/error.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

namespace agentuser::inside::reaper {
namespace {

void write_home_file(const std::string& home, const HomeFile& file) {
  Fd directory = open_file(home, O_PATH | O_DIRECTORY);
  for (const auto& name : split(parent_path(file.path), '/')) {
    ::mkdirat(directory.get(), name.c_str(), 0700);
    directory = open_beneath(directory.get(), name, O_PATH | O_DIRECTORY);
    check(directory.get(), "make the directory of", file.path);
  }
  const std::string name = base_name(file.path);
  if (file.replace) ::unlinkat(directory.get(), name.c_str(), 0);
  const Fd made(::openat(directory.get(), name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                         file.executable ? 0700 : 0600));
  if (!made && errno == EEXIST) return;
  check(made.get(), "make", file.path);
  try {
    write_all(made.get(), file.contents);
  } catch (const Error&) {
    ::unlinkat(directory.get(), name.c_str(), 0);  // Or the next start would keep half a file.
    throw;
  }
}

}  // namespace

void write_home_files(const std::string& home, const std::vector<HomeFile>& files) {
  for (const auto& file : files) {
    try {
      write_home_file(home, file);
    } catch (const Error& error) {
      std::fprintf(stderr, "%s\n", describe(error).c_str());
    }
  }
}

}  // namespace agentuser::inside::reaper
