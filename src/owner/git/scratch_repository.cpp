#include "owner/git/scratch_repository.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "lib/base/error.h"
#include "lib/base/files.h"

namespace agentuser::owner::git {

ScratchRepository::ScratchRepository(const std::string& object_format,
                                     const std::string& borrowed) {
  if (::mkdtemp(directory_.data()) == nullptr) throw_errno("make", directory_);
  const auto write = [&](const char* name, const std::string& text) {
    write_all(open_file(path_of(name), O_WRONLY | O_CREAT, 0600).get(), text);
  };
  write("HEAD", "ref: refs/heads/none\n");
  write("config", format_git_config({{"core.repositoryformatversion", "1"},
                                     {"core.bare", "true"},
                                     {"core.commitgraph", "false"},
                                     {"extensions.objectformat", object_format}}));
  make_directory(path_of("refs"), 0700);
  if (borrowed.empty()) {
    make_directory(path_of("objects"), 0700);
    return;
  }
  for (const char* name : {"objects", "shallow"})
    check(::symlink(join_path(borrowed, name).c_str(), path_of(name).c_str()), "make",
          path_of(name));
}

ScratchRepository::~ScratchRepository() {
  std::error_code ignored;
  std::filesystem::remove_all(directory_, ignored);
}

std::string ScratchRepository::path_of(std::string_view name) const {
  return join_path(directory_, name);
}

std::string ScratchRepository::run(std::vector<std::string> arguments,
                                   std::string_view input) const {
  const std::string command = "git " + arguments.at(0);
  arguments.insert(arguments.begin(), "--git-dir=" + directory_);
  auto output = run_git_alone(std::move(arguments), input);
  if (!output || output->status != 0)
    throw Error(command + " failed: " + (output ? output->err : "it did not finish"));
  return std::move(output->out);
}

}  // namespace agentuser::owner::git
