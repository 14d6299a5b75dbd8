#include "owner/keeper/choose.h"

#include <unistd.h>

#include "lib/base/agent_name.h"
#include "lib/base/symlinks.h"
#include "lib/protocol/history.h"
#include "lib/tree/trees.h"
#include "owner/git/git_files.h"
#include "owner/keeper/places.h"

namespace agentuser::owner::keeper {
namespace {

bool lies_in_any(const std::string& path, const std::vector<std::string>& roots) {
  return std::ranges::any_of(roots, [&](const std::string& root) {
    return is_within(path, resolve_path(root).value_or(root));
  });
}

/// The git directory outside `project` that names it as its checkout. An earlier agent may have
/// written the project's pointer, but not the one that points back.
std::optional<std::string> outside_git_directory(const std::string& project) {
  const auto read = [](const std::string& path) {
    const auto file = tree::open_exactly(path);
    return (file ? git::read_control_file(*file) : std::nullopt).value_or("");
  };
  const auto pointer = git::parse_git_pointer(read(project + "/.git"));
  auto directory = pointer ? resolve_path(git::relative_to(project, *pointer)) : std::nullopt;
  if (!directory || is_within(*directory, project)) return std::nullopt;

  const auto leads_to = [&](const std::string& text, const std::string& path) {
    return !text.empty() &&
           resolve_path(git::relative_to(*directory, git::git_path_in(text))) == path;
  };
  const std::string common = parent_path(parent_path(*directory));
  if (base_name(parent_path(*directory)) == "worktrees" &&
      leads_to(read(*directory + "/commondir"), common) &&
      leads_to(read(*directory + "/gitdir"), project + "/.git")) {
    return common;
  }
  const auto config = git::parse_git_config(read(*directory + "/config"));
  for (const git::GitSetting& setting : config.value_or(git::GitConfig{})) {
    if (setting.key == "core.worktree" && leads_to(setting.value.value_or(""), project)) {
      return directory;
    }
  }
  if (!path_exists(*directory)) return std::nullopt;
  throw Error("cannot share " + project + ": its .git points to " + *directory +
                  ", which does not point back",
              "if that is its repository, run `git worktree repair` in the project",
              ErrorKind::kInvalid);
}

class TreeChooser {
 public:
  explicit TreeChooser(const TreeRequest& request)
      : request_(request),
        parties_{.owner = request.owner.uid,
                 .peers = {request.agents.begin(), request.agents.end()}} {}

  TreeChoice choose() {
    const auto& recorded = request_.recorded;
    if (recorded.empty() || !request_.project.empty()) {
      add_tree(request_.project, TreeRole::kProject);
      const auto git = outside_git_directory(choice_.trees.front().path);
      if (git) add_tree(*git, TreeRole::kGitCommon);
    } else {
      for (const SharedTree& tree : recorded) {
        if (tree.role != TreeRole::kWritable) add_tree(tree.path, tree.role);
      }
    }
    if (request_.rules.mode == ShareMode::kReview && choice_.trees.size() > 1) {
      refuse(choice_.trees.front().path,
             "it is a linked worktree or a submodule, whose commits would bypass the review",
             "use a clone, or " + with_mode("mapped"));
    }
    for (const auto& path : request_.rules.writable) add_tree(path, TreeRole::kWritable);
    for (const auto& path : request_.rules.expose) add_exposed(path);
    return choice_;
  }

 private:
  [[noreturn]] static void refuse(const std::string& path, const std::string& reason,
                                  const std::string& next_step,
                                  ErrorKind kind = ErrorKind::kInvalid) {
    throw Error("cannot share " + path + ": " + reason, next_step, kind);
  }

  [[nodiscard]] std::string with_mode(const char* mode) const {
    const bool moves = !request_.recorded.empty() && !request_.project.empty();
    return std::string("agentuser ") + (request_.recorded.empty() ? "create " : "modify ") +
           request_.name + (moves ? " --project " + shell_quote(request_.project) : "") +
           " --share " + mode;
  }

  [[nodiscard]] bool an_agent_can_write(const std::string& path) const {
    const auto holds = [&](const SharedTree& tree) {
      return path != tree.path && is_within(path, tree.path);
    };
    return std::ranges::any_of(choice_.trees, holds) ||
           std::ranges::any_of(request_.recorded, holds) ||
           std::ranges::any_of(request_.others, holds, &OtherTree::tree);
  }

  [[nodiscard]] std::pair<std::string, tree::Inode> open_real(const std::string& typed) const {
    const auto path = resolve_path(typed, [&](const PathStep& step) {
      if (step.is_symlink() && an_agent_can_write(step.path)) {
        refuse(typed, "it leads through " + step.path + ", a symlink that an agent can change",
               "give the real path");
      }
      return true;
    });
    if (!path) refuse(typed, "its symlinks form a loop, or it is too long", "give the real path");
    auto file = tree::open_exactly(*path);
    if (!file && errno == ENOENT) {
      refuse(typed, "it does not exist", "check the path, or make it first", ErrorKind::kNotFound);
    }
    if (!file) throw_errno("share", typed);
    return {*path, std::move(*file)};
  }

  void check_place(const std::string& path, const tree::Inode& file) const {
    if (const auto reason = why_reserved(path, file.uid(), request_.owner)) {
      constexpr std::array kReasons{"it is a system directory", "it is a home directory",
                                    "it holds home directories"};
      refuse(path, kReasons.at(static_cast<std::size_t>(*reason)),
             "cd to one project, or name its directory");
    }
    if (lies_in_any(path, {join_path(request_.owner.home, kHistoryDirectory)})) {
      refuse(path, "it holds the history of your projects", "name another directory");
    }
    if (is_within(path, AgentName(request_.name).home())) {
      refuse(path, "the agent's home has that path", "choose another name for the agent");
    }
  }

  void check_overlap(const std::string& path, TreeRole role) const {
    for (const OtherTree& other : request_.others) {
      const std::string& theirs = other.tree.path;
      if (!is_within(path, theirs) && !is_within(theirs, path)) continue;
      if (other.owner != request_.owner.uid) {
        refuse(path, "it overlaps a directory that somebody else's agent can write",
               "use a clone or a copy of your own");
      }
      // Any number of agents can work on copies of one project, beside one that writes in it.
      const bool has_copy =
          request_.rules.mode == ShareMode::kReview || other.mode == ShareMode::kReview;
      const bool is_same_project =
          path == theirs && role == TreeRole::kProject && other.tree.role == TreeRole::kProject;
      if (is_same_project && has_copy) continue;
      // The checkouts of one repository share its git directory.
      if ((role == TreeRole::kGitCommon && is_within(path, theirs)) ||
          (other.tree.role == TreeRole::kGitCommon && is_within(theirs, path))) {
        continue;
      }
      refuse(path, "it overlaps " + theirs + ", which agent " + other.agent + " can write",
             "agentuser run " + other.agent + "; or " +
                 (is_same_project ? "agentuser fork " + other.agent + " NEW; or " : "") +
                 "destroy it, or use a git worktree elsewhere");
    }
  }

  void check_acl_mode(const std::string& path, const tree::Inode& top) const {
    const std::string filesystem = tree::filesystem_name(top);
    const bool remote = is_network_filesystem(filesystem);
    if (!tree::supports_acls(top)) {
      refuse(path, "its filesystem (" + filesystem + ") has no POSIX ACLs",
             remote ? "use a clone on a local disk, or NFS version 3" : with_mode("mapped"));
    }
    if (remote && !request_.rules.has_own_uid_range) {
      refuse(path,
             "it is on a network filesystem (" + filesystem +
                 "), where another workstation's agent could have the same uid",
             "ask an administrator to set accounts.uid_range in /etc/agentuser/policy.toml");
    }
    if (top.uid() != request_.owner.uid) {
      refuse(path, "it belongs to somebody else", with_mode("mapped"), ErrorKind::kDenied);
    }
    if (others_can_write(top, request_.owner, parties_)) {
      refuse(path, "other people can write in it", with_mode("mapped"));
    }
  }

  void add_tree(const std::string& typed, TreeRole role) {
    const auto [path, top] = open_real(typed);
    if (!top.is_directory()) refuse(path, "it is not a directory", "name a directory");
    check_place(path, top);
    const std::string& home = request_.owner.home;
    if (lies_in_any(path, {home + "/.ssh", home + "/.gnupg"})) {
      refuse(path, "it holds your keys", "give the agent a key of its own");
    }
    for (const SharedTree& chosen : choice_.trees) {
      if (is_within(path, chosen.path)) return;
      if (is_within(chosen.path, path)) {
        refuse(path, "it holds " + chosen.path + ", which is shared too", "share only one of them");
      }
    }
    if (request_.rules.project_roots && !lies_in_any(path, *request_.rules.project_roots)) {
      refuse(path,
             "it is outside " + join(*request_.rules.project_roots, ", ") + " (" +
                 request_.rules.project_roots_source + ")",
             "move it there, or ask an administrator", ErrorKind::kDenied);
    }
    if (is_read_only(top)) refuse(path, "its filesystem is read-only", "use --expose for it");
    if (::access(top.path().c_str(), R_OK | W_OK | X_OK) < 0) {
      refuse(path,
             top.uid() == request_.owner.uid
                 ? "you cannot write in it"
                 : "it belongs to somebody else, and you cannot write in it",
             "use a clone or a copy of your own", ErrorKind::kDenied);
    }
    check_overlap(path, role);
    if (request_.rules.mode == ShareMode::kAcl) check_acl_mode(path, top);
    choice_.trees.push_back(tree::describe_tree(path, role, top));
  }

  void add_exposed(const std::string& typed) {
    const auto [path, file] = open_real(typed);
    if (!file.is_directory() && !file.is_regular()) {
      refuse(path, "it is neither a directory nor a file", "expose only those");
    }
    const std::string& home = request_.owner.home;
    for (const char* keys : {"/.ssh", "/.gnupg", "/.ssh/agentuser_ed25519"}) {
      if (resolve_path(home + keys) != path) continue;
      refuse(path, "it holds your keys", "give the agent a key of its own, or expose single files");
    }
    // The administrator's own list may name a system directory, such as /srv.
    const auto reason = why_reserved(path, file.uid(), request_.owner);
    if (std::ranges::count(request_.rules.expose_roots, path) == 0 ||
        (reason && reason != Reserved::kSystem)) {
      check_place(path, file);
    }
    if (file.uid() != request_.owner.uid && !lies_in_any(path, request_.rules.expose_roots)) {
      refuse(path, "it belongs to somebody else and is outside ceiling.expose_roots",
             "copy it, or ask an administrator", ErrorKind::kDenied);
    }
    if (::access(file.path().c_str(), file.is_directory() ? R_OK | X_OK : R_OK) < 0) {
      refuse(path, "you cannot read it", "ask its owner for access", ErrorKind::kDenied);
    }
    for (const SharedTree& tree : choice_.trees) {
      if (is_within(path, tree.path)) {
        refuse(path, "it is already writable, as part of " + tree.path,
               "make it read-only with files.protect");
      }
    }
    if (std::ranges::count(choice_.expose, path) == 0) choice_.expose.push_back(path);
  }

  const TreeRequest& request_;
  tree::Parties parties_;
  TreeChoice choice_;
};

}  // namespace

TreeChoice choose_trees(const TreeRequest& request) { return TreeChooser(request).choose(); }

}  // namespace agentuser::owner::keeper
