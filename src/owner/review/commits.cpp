#include "owner/review/commits.h"

#include <fcntl.h>
#include <sys/sendfile.h>

#include "lib/base/wildcards.h"
#include "owner/git/packed_refs.h"
#include "owner/review/pins.h"

namespace agentuser::owner::review {
namespace {

constexpr char kAgentsRef[] = "refs/heads/agent";

/// The file as that side sees it, or "" if there is none.
std::string git_text(const ReviewSides& sides, Side side, const std::string& relative) {
  constexpr std::size_t kLargestRefFile = 64U << 20U;
  const bool is_changed = side == Side::kAgent && agent_has(sides, relative);
  const Fd file = open_regular(is_changed ? sides.upper : sides.project, relative);
  const bool is_readable =
      file && std::cmp_less_equal(stat_of(file.get()).st_size, kLargestRefFile);
  return is_readable ? read_all(file.get(), kLargestRefFile, relative) : "";
}

std::string agents_tip(const ReviewSides& sides) {
  std::string id = read_head(sides, Side::kAgent).id;
  if (id.empty())
    throw Error("the agent's HEAD names no commit", "have it commit its work",
                ErrorKind::kNotFound);
  return id;
}

/// Only loose objects and packs are copied, so that no file can send git anywhere else.
void copy_objects(const ReviewSides& sides, const git::ScratchRepository& scratch) {
  std::int64_t room = std::int64_t{2} << 30;
  const Fd objects = open_subdirectory(sides.upper, ".git/objects");
  for (const std::string& group : names_in(objects)) {
    if (!matches_any(group, std::array{"[0-9a-f][0-9a-f]", "pack"})) continue;
    const Fd directory = open_subdirectory(objects, group);
    make_directory(scratch.path_of("objects/" + group), 0700);
    for (const std::string& name : names_in(directory)) {
      const Fd file = open_regular(directory, name);
      if (!file || (group == "pack" && !matches_any(name, std::array{"pack-*.pack", "pack-*.idx"})))
        continue;
      std::int64_t left = stat_of(file.get()).st_size;
      if ((room -= left) < 0)
        throw Error("the agent's git objects are past the limit of 2 GiB", "agentuser apply");
      const std::string path = scratch.path_of(join_path("objects/" + group, name));
      const Fd copy = open_file(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
      for (ssize_t sent = 1; left > 0 && sent > 0; left -= sent) {
        sent = check(::sendfile(copy.get(), file.get(), nullptr, static_cast<std::size_t>(left)),
                     "write", path);
      }
    }
  }
}

/// The repository's configuration is the owner's: nothing of the agent's copy can reach it.
Output run_owners_git(const ReviewSides& sides, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(),
                   {"/usr/bin/git", "--git-dir", sides.project_path + "/.git", "-c",
                    "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null"});
  return run({.arguments = std::move(arguments),
              .environment = {"PATH=/usr/bin:/bin", "LC_ALL=C", "GIT_ALLOW_PROTOCOL=file",
                              "GIT_NO_LAZY_FETCH=1"}},
             {}, std::chrono::minutes(10));
}

}  // namespace

std::string read_ref(const ReviewSides& sides, Side side, const std::string& ref) {
  std::string id(trim(git_text(sides, side, ".git/" + ref)));
  const std::string packed = id.empty() ? git_text(sides, side, ".git/packed-refs") : "";
  if (const std::size_t end = packed.find(" " + ref + "\n"); end != std::string::npos) {
    const std::size_t start = packed.rfind('\n', end) + 1;
    id = packed.substr(start, end - start);
  }
  return git::is_object_id(id) ? id : "";
}

Head read_head(const ReviewSides& sides, Side side) {
  std::string text(trim(git_text(sides, side, ".git/HEAD")));
  const std::string ref = text.substr(text.find(' ') + 1);
  if (text.starts_with("ref: ") && git::is_ref_name(ref))
    return {text, ".git/" + ref, read_ref(sides, side, ref)};
  return {text, "", git::is_object_id(text) ? text : ""};
}

std::string owners_object_format(const ReviewSides& sides) {
  const Fd config = open_regular(sides.project, ".git/config");
  if (!config) {
    throw Error(sides.project_path + " has no git repository of yours at its top",
                "agentuser apply, without --branch", ErrorKind::kNotFound);
  }
  return git::object_format_in(read_all(config.get(), kSmallFileLimit, ".git/config"));
}

bool may_have_commits(const ReviewSides& sides) {
  return !is_head_pinned(sides) &&
         std::ranges::any_of(std::array{".git/HEAD", ".git/refs/heads", ".git/packed-refs"},
                             [&](const char* path) { return agent_has(sides, path); });
}

AgentsCommits::AgentsCommits(const ReviewSides& sides)
    : sides_(sides), scratch_(owners_object_format(sides)), tip_(agents_tip(sides)) {
  // The ref is read first, so that its objects are there even while the agent goes on committing.
  make_directory(scratch_.path_of(parent_path(kAgentsRef)), 0700);
  scratch_.write(kAgentsRef, tip_ + "\n");
  scratch_.borrow_objects(sides.project_path + "/.git");
  copy_objects(sides, scratch_);
}

std::vector<std::string> AgentsCommits::list() const {
  const Output owners = run_owners_git(sides_, {"for-each-ref", "--format=^%(objectname)"});
  if (owners.status != 0) throw Error("git cannot read your repository: " + owners.err);
  std::vector<std::string> lines =
      split(scratch_.run(
                {"log", "--max-count=1000", "--format=%h %<(100,trunc)%s", "--stdin", kAgentsRef},
                owners.out),
            '\n');
  lines.pop_back();
  for (std::string& line : lines) line = trim(line);
  return lines;
}

std::vector<std::string> AgentsCommits::changed_paths() const {
  Output names =
      run_owners_git(sides_, {"diff", "--name-only", "--no-renames", "-z", "HEAD..." + tip_, "--"});
  // Without a commit in common, every path is new.
  if (names.status != 0)
    names = run_owners_git(sides_, {"ls-tree", "-rz", "--name-only", "--full-tree", tip_});
  if (names.status != 0) throw Error("git cannot list the branch's files: " + names.err);
  std::vector<std::string> paths = split(names.out, '\0');
  paths.pop_back();
  return paths;
}

void AgentsCommits::fetch_as(const std::string& branch, bool force) const {
  const Output fetched = run_owners_git(
      sides_,
      {"-c", "fetch.fsckObjects=true", "-c", "gc.auto=0", "-c", "maintenance.auto=false", "fetch",
       "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", scratch_.path_of("."),
       std::string(force ? "+" : "") + kAgentsRef + ":refs/heads/" + branch});
  if (fetched.status == 0) return;
  const bool exists =
      run_owners_git(sides_, {"show-ref", "--verify", "refs/heads/" + branch}).status == 0;
  if (exists && fetched.err.find("(non-fast-forward)") != std::string::npos) {
    throw Error("the branch " + branch + " has commits that the agent's HEAD lacks",
                "rename that branch, or add --force to replace it", ErrorKind::kExists);
  }
  throw Error("git could not make the branch " + branch + ": " + join(words(fetched.err), " "));
}

}  // namespace agentuser::owner::review
