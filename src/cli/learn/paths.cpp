#include "cli/learn/paths.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "cli/learn/credential_search.h"
#include "lib/base/system_paths.h"
#include "lib/base/text.h"
#include "owner/toolchains/home_bundle.h"

namespace agentuser::cli::learn {
namespace {

using Paths = std::set<std::string>;

constexpr std::size_t kMaxPathNotes = 10;

/// Returns the automount roots, except one that holds the home. Looking up a path below them would
/// make the workstation contact a host of the command's choice.
std::vector<std::string> automounts_besides(const std::string& home) {
  std::vector<std::string> roots = system_paths(kAutomounted);
  std::erase_if(roots, [&](const std::string& root) { return is_within(home, root); });
  return roots;
}

bool is_never_shared(const std::string& path, const std::string& home) {
  return !is_within(path, home) &&
         (owner::toolchains::is_system_path(path) || owner::toolchains::is_sandbox_own(path) ||
          is_in_system_tree(path, kAutomounted));
}

Paths outermost(const Paths& paths) {
  Paths kept;
  for (const std::string& path : paths) {
    if (!owner::toolchains::has_ancestor_in(paths, path)) kept.insert(path);
  }
  return kept;
}

class PathChooser {
 public:
  explicit PathChooser(const LearnRequest& request)
      : request_(request),
        files_(request.owner.home, automounts_besides(request.owner.home)),
        places_(files_, {}),
        searcher_(files_, places_),
        trees_({request.project}) {
    for (const std::string& path : request.settings.files.writable) add_resolved(trees_, path);
    visible_ = trees_;
    for (const std::string& path : request.settings.files.expose) add_resolved(visible_, path);
  }

  ProposedPaths choose() && {
    for (const std::string& path : request_.trace.missed) consider(path);
    for (const std::string& path : merged(wanted_in_agents_home_)) {
      if (fits_in_a_copy(path)) {
        result_.copy.insert(as_owner_writes(path));
        continue;
      }
      wanted_by_full_path_.insert(path);
      note(
          fmt::format("The command looks for {0} in the agent's own home, and it cannot be "
                      "copied. Once it is exposed, link it there or use {1}.",
                      as_owner_writes(path), path));
    }
    for (const std::string& path : merged(wanted_by_full_path_)) {
      result_.expose.insert(as_owner_writes(path));
      if (searcher_.search(path).is_complete) continue;
      note(as_owner_writes(path) +
           " is too large to search for credentials in full: check it yourself.");
    }
    if (!withheld_.empty()) {
      result_.notes.push_back(fmt::format(
          "The command looked for {} of your files that may hold credentials or history. Those are "
          "never proposed.",
          withheld_.size()));
    }
    return std::move(result_);
  }

 private:
  void add_resolved(std::vector<std::string>& paths, const std::string& path) const {
    if (const auto resolved = files_.resolve(path)) paths.push_back(resolved->path);
  }

  void note(const std::string& text) {
    if (result_.notes.size() < kMaxPathNotes) result_.notes.push_back(text);
  }

  void consider(const std::string& missed) {
    std::string path = missed;
    const std::string normal = std::filesystem::path(missed).lexically_normal();
    const bool is_in_agents_home = is_within(normal, request_.name.home());
    if (is_in_agents_home) path = files_.home() + normal.substr(request_.name.home().size());
    // Skip dotfiles in the agent's home: every tool looks for them, and works without them.
    if (is_in_agents_home ? files_.is_hidden(path) : is_never_shared(normal, request_.owner.home)) {
      return;
    }
    const auto resolved = files_.resolve(path);
    if (!resolved || is_within_any(resolved->path, trees_)) return;
    const std::string& real = resolved->path;
    const bool is_shown = is_within_any(real, visible_);
    if ((is_shown && !is_in_agents_home) || !is_shareable(real)) return;
    if (searcher_.is_private(real)) {
      withheld_.insert(real);
      return;
    }
    for (const auto& link : resolved->links) {
      if (is_within_any(link.first, trees_) || !is_within(link.first, files_.home())) continue;
      if (const auto target = files_.resolve(link.first))
        links_by_target_[target->path] = link.first;
    }
    if (const auto place = path_to_propose(real)) {
      (is_in_agents_home ? wanted_in_agents_home_ : wanted_by_full_path_).insert(*place);
    }
  }

  /// Returns whether `files.expose` would accept this path, whose symlinks are resolved.
  [[nodiscard]] bool is_shareable(const std::string& path) const {
    struct stat status {};
    if (!is_printable(path) || is_never_shared(path, files_.home()) ||
        ::stat(path.c_str(), &status) != 0) {
      return false;
    }
    const auto is_inside = [&](const std::string& tree) { return is_within(tree, path); };
    return (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) && !places_.is_common(path) &&
           std::ranges::none_of(trees_, is_inside) &&
           (status.st_uid == request_.owner.uid || is_within_any(path, request_.expose_roots));
  }

  /// Returns whether this directory may be proposed in place of paths inside it, although the
  /// command did not ask for it.
  bool may_widen_to(const std::string& directory) {
    const std::string name = files_.abbreviated(directory);
    if (name == "~/Desktop" || name == "~/Documents" || name == "~/Downloads" ||
        !is_shareable(directory) || searcher_.is_private(directory)) {
      return false;
    }
    const SearchResult& found = searcher_.search(directory);
    return found.credential.empty() && found.is_complete && !found.holds_projects;
  }

  // Prefers a file's directory to the file: a command stops at the first file that it lacks, and
  // would probably need the neighbouring files next.
  std::optional<std::string> path_to_propose(const std::string& path) {
    if (!owner::toolchains::is_directory(path) && may_widen_to(parent_path(path)))
      return parent_path(path);
    const SearchResult& found = searcher_.search(path);
    if (found.credential.empty() && (found.is_complete || !files_.is_hidden(path))) return path;
    if (withheld_.insert(path).second && !found.credential.empty() && found.credential != path) {
      note(fmt::format("{} is left out, because {} may hold credentials.", as_owner_writes(path),
                       as_owner_writes(found.credential)));
    }
    return std::nullopt;
  }

  /// Replaces paths that share a directory with that directory, from the deepest level up.
  Paths merged(const Paths& paths) {
    Paths result = outermost(paths);
    std::map<std::string, Paths, std::greater<>> branches;
    for (const std::string& path : result) {
      for (std::string at = path; at != "/"; at = parent_path(at)) {
        branches[parent_path(at)].insert(at);
      }
    }
    for (const auto& [directory, children] : branches) {
      if (children.size() > 1 && may_widen_to(directory)) result.insert(directory);
    }
    return outermost(result);
  }

  [[nodiscard]] static bool fits_in_a_copy(const std::string& path) {
    namespace fs = std::filesystem;
    std::error_code error;
    if (!owner::toolchains::is_directory(path))
      return fs::file_size(path, error) <= owner::toolchains::kMaxCopiedBytes;
    std::uintmax_t bytes = 0;
    std::size_t entries = 0;
    for (fs::recursive_directory_iterator entry(path, error), end; !error && entry != end;
         entry.increment(error)) {
      // A copy follows symlinks, to places that have not been searched.
      if (entry->is_symlink(error)) return false;
      if (entry->is_regular_file(error)) bytes += entry->file_size(error);
      if (++entries >= owner::toolchains::kMaxCopiedEntries ||
          bytes > owner::toolchains::kMaxCopiedBytes)
        return false;
    }
    return !error;
  }

  /// Spells the path through the symlink that the command used, so that the sandbox gets that link
  /// too.
  [[nodiscard]] std::string as_owner_writes(const std::string& path) const {
    for (const auto& [target, link] : links_by_target_) {
      if (is_within(path, target)) return files_.abbreviated(link + path.substr(target.size()));
    }
    return files_.abbreviated(path);
  }

  const LearnRequest& request_;
  const owner::toolchains::OwnerFiles files_;
  const owner::toolchains::PrivatePlaces places_;
  CredentialSearcher searcher_;
  std::vector<std::string> trees_;
  std::vector<std::string> visible_;
  Paths wanted_by_full_path_;
  /// The command looked for these under the agent's "~", and the owner has them under theirs.
  Paths wanted_in_agents_home_;
  Paths withheld_;
  std::map<std::string, std::string> links_by_target_;
  ProposedPaths result_;
};

}  // namespace

ProposedPaths propose_paths(const LearnRequest& request) { return PathChooser(request).choose(); }

}  // namespace agentuser::cli::learn
