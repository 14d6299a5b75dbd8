#include "owner/git/scratch_repository.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "lib/base/error.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

namespace agentuser::owner::git {

ScratchRepository::ScratchRepository(const std::string& object_format) {
  if (::mkdtemp(directory_.data()) == nullptr) throw_errno("make", directory_);
  write("HEAD", "ref: refs/heads/none\n");
  write("config", format_git_config({{"core.repositoryformatversion", "1"},
                                     {"core.bare", "true"},
                                     {"core.commitgraph", "false"},
                                     {"extensions.objectformat", object_format}}));
  for (const char* name : {"refs", "objects", "objects/info", "objects/pack"})
    make_directory(path_of(name), 0700);
}

void ScratchRepository::write(std::string_view name, std::string_view contents) const {
  write_all(open_file(path_of(name), O_WRONLY | O_CREAT, 0600).get(), contents);
}

void ScratchRepository::borrow_objects(const std::string& repository) const {
  write("objects/info/alternates", repository + "/objects\n");
  check(::symlink(join_path(repository, "shallow").c_str(), path_of("shallow").c_str()),
        "borrow from", repository);
}

void ScratchRepository::keep_only(const std::string& ids) const {
  const std::string stem = path_of("objects/pack/pack");
  const std::string pack =
      stem + "-" + std::string(trim(run({"pack-objects", "--quiet", "--window=0", stem}, ids)));
  for (const std::string& path :
       {path_of("objects/info/alternates"), path_of("shallow"), pack + ".idx", pack + ".rev"})
    remove_file(path);
  // This hashes every object in the pack.
  run({"index-pack", pack + ".pack"});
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
