#include "owner/keeper/owners_commits.h"

#include "owner/git/git_files.h"
#include "owner/history/agents_commits.h"
#include "owner/history/location.h"

namespace agentuser::owner::keeper {
namespace {

/// Adds those of `tips` that are not `known`. Past the limit it forgets the oldest that no ref
/// names.
void add_agents_tips(CheckoutHistory& history, const std::set<std::string>& tips,
                     std::set<std::string> known) {
  auto& agents = history.agents_tips;
  known.insert(agents.begin(), agents.end());
  std::ranges::set_difference(tips, known, std::back_inserter(agents));
  std::size_t excess = agents.size() - std::min(agents.size(), OwnersCommits::kMaxRefs);
  std::erase_if(agents, [&](const std::string& id) {
    if (excess == 0 || tips.contains(id)) return false;
    --excess;
    return true;
  });
}

/// Past the limits, a new path is left out and a path's oldest version is forgotten.
void add_version(CheckoutHistory& history, const std::string& path, const std::string& id) {
  constexpr std::size_t kMostPaths = 2000;
  constexpr std::size_t kMostVersions = 500;
  if (history.versions.size() >= kMostPaths && !history.versions.contains(path)) return;
  auto& ids = history.versions[path];
  if (std::ranges::count(ids, id) != 0) return;
  if (ids.size() == kMostVersions) ids.erase(ids.begin());
  ids.push_back(id);
}

}  // namespace

void OwnersCommits::start(bool was_quiet) {
  for (auto& [checkout, history] : context_.state.histories) begin(checkout, history, was_quiet);
  collect();
}

void OwnersCommits::notice_change(const std::string& path) {
  for (const auto& [checkout, history] : context_.state.histories) {
    const std::string& repository = history.repository;
    if (is_within(repository, path) ||
        (path.starts_with(repository) &&
         (is_within(path, repository + "/refs") || path == repository + "/packed-refs" ||
          path == repository + "/HEAD"))) {
      stale_.insert(checkout);
    }
  }
}

void OwnersCommits::distrust_events() {
  for (const auto& entry : context_.state.histories) stale_.insert(entry.first);
}

void OwnersCommits::update() {
  const std::set<std::string> stale = std::exchange(stale_, {});
  for (auto& [checkout, history] : context_.state.histories) {
    if (!tips_.contains(checkout)) {
      begin(checkout, history, false);
    } else if (stale.contains(checkout)) {
      look_again(checkout, history);
    }
  }
  collect();
}

// git is not asked, because the agent could make it wait on a FIFO, and the guard with it.
OwnersCommits::Refs OwnersCommits::read_refs(const CheckoutHistory& history) const {
  constexpr std::size_t kLargestPackedRefs = 4U << 20U;
  constexpr std::size_t kLargestRef = 4096;
  Refs refs;
  const auto read_ids = [&](const tree::Inode& file, std::size_t limit) {
    const Fd open = file.reopen();
    const bool is_readable = open && static_cast<std::size_t>(stat_of(open.get()).st_size) <= limit;
    refs.is_complete = refs.is_complete && is_readable;
    auto ids = is_readable ? git::ids_in_refs(read_all(open.get(), limit, "a ref"))
                           : std::vector<std::string>();
    // git reads one id from a loose ref.
    if (limit == kLargestRef && ids.size() > 1) ids.resize(1);
    refs.tips.insert(ids.begin(), ids.end());
    return ids;
  };
  std::size_t count = 0;
  const auto visit = [&](const tree::OpenTree& /*tree*/, const tree::WalkEntry& entry) {
    if (++count > kMaxRefs) throw Error(history.repository + " has too many loose refs");
    const auto file = tree::Inode::open(entry.directory, entry.name);
    Fd listing = file && file->is_directory() ? file->reopen() : Fd();
    // The agent could write a ref that the owner has just made, and not close it.
    if (listing) context_.watch(*file, entry.path, true);
    if ((!file || (file->is_directory() && !listing)) && errno != ENOENT) refs.is_complete = false;
    if (file && file->is_regular() && !entry.name.ends_with(".lock")) {
      for (auto& id : read_ids(*file, kLargestRef))
        refs.loose.emplace_back(entry.path, std::move(id));
    }
    return listing;
  };
  try {
    // `git pack-refs` writes the packed ones before it removes the loose ones, so none is missed.
    if (!context_.trees.walk_from(history.repository + "/refs", visit)) refs.is_complete = false;
    const auto packed = context_.trees.open_file(history.repository + "/packed-refs");
    if (packed && packed->is_regular()) read_ids(*packed, kLargestPackedRefs);
    // A detached HEAD names a commit too.
    const auto head = context_.trees.open_file(history.repository + "/HEAD");
    if (head && head->is_regular()) {
      for (auto& id : read_ids(*head, kLargestRef))
        refs.loose.emplace_back(history.repository + "/HEAD", std::move(id));
    }
  } catch (const Error&) {
    refs.is_complete = false;
  }
  return refs.tips.size() > kMaxRefs ? Refs{.is_complete = false} : refs;
}

void OwnersCommits::begin(const std::string& checkout, CheckoutHistory& history, bool was_quiet) {
  const Refs refs = read_refs(history);
  tips_[checkout] = refs.tips;
  // The commits that a repository has when it is first shared count as the owner's.
  const bool is_first =
      history.digest.empty() && history.agents_tips.empty() && !history.lost_track;
  const bool are_owners = (was_quiet || is_first) && !history.lost_track;
  history.lost_track = !refs.is_complete;
  if (!are_owners) return add_agents_tips(history, refs.tips, {});
  std::set<std::string> brought = noted_as_agents();
  std::erase_if(brought, [&](const std::string& id) { return !refs.tips.contains(id); });
  if (!is_first) add_agents_tips(history, brought, {});
  git::CommitQuery query = query_for(history, refs.tips);
  query.with_inherited = query.with_parents = is_first;
  const std::string inputs =
      join({refs.tips.begin(), refs.tips.end()}, " ") + join(query.pathspecs, " ");
  std::string digest = std::to_string(std::hash<std::string>{}(inputs));
  if (digest != history.digest)
    readings_.push_back({checkout, std::move(query), std::move(digest)});
}

void OwnersCommits::look_again(const std::string& checkout, CheckoutHistory& history) {
  Refs refs = read_refs(history);
  std::set<std::string>& known = tips_.at(checkout);
  const scan::Authorship& authorship = context_.authorship;
  std::erase_if(refs.loose, [&](const auto& ref) {
    return known.contains(ref.second) && authorship.writer_of(ref.first) != scan::Author::kOwner;
  });
  // The agent may have written a ref between the owner's write and the reading of it.
  if (!refs.loose.empty()) catch_up_();
  const std::set<std::string> brought =
      refs.loose.empty() ? std::set<std::string>() : noted_as_agents();
  std::set<std::string> owners;
  for (const auto& [path, id] : refs.loose) {
    // `apply --branch` and `undo` write commits that the owner has yet to read. Unlike git, `undo`
    // takes no lock.
    if (brought.contains(id) && (is_within(path, history.repository + "/refs/heads/agent") ||
                                 authorship.writer_of(path + ".lock") != scan::Author::kOwner)) {
      continue;
    }
    const auto file = context_.trees.open_file(path);
    if (!file || file->links() != 1 || authorship.author_of(path, *file) != scan::Author::kOwner ||
        authorship.writer_of(path + ".lock") == scan::Author::kAgent) {
      continue;
    }
    if (!known.contains(id)) {
      if (!brought.contains(id)) owners.insert(id);
    } else if (std::ranges::count(history.agents_tips, id) != 0 &&
               is_within(path, history.repository + "/refs/heads")) {
      // The owner has brought a branch up to a commit that the agent made or fetched. That one is
      // theirs now.
      git::CommitQuery adopted = query_for(history, {id});
      adopted.excluded.clear();
      adopted.with_inherited = true;
      adopted.most_commits = 1;
      queue({checkout, std::move(adopted)});
    }
  }
  git::CommitQuery query = query_for(history, owners);
  query.excluded.insert(known.begin(), known.end());
  known.insert(owners.begin(), owners.end());
  add_agents_tips(history, refs.tips, known);
  history.lost_track = !refs.is_complete;
  known = std::move(refs.tips);
  if (!owners.empty()) queue({checkout, std::move(query)});
}

std::set<std::string> OwnersCommits::noted_as_agents() const {
  const KeeperConfig& config = context_.config;
  std::set<std::string> ids;
  // The guard must go on without a home. The commands cannot write a list there either.
  run_and_log([&] {
    ids = history::noted_agents_commits(
        history::store_directory(config.owner.home, config.trees.at(0).path));
  });
  return ids;
}

void OwnersCommits::queue(Reading reading) {
  // What is left out here is read at the next start.
  constexpr std::size_t kLongestQueue = 256;
  if (readings_.size() < kLongestQueue) readings_.push_back(std::move(reading));
}

git::CommitQuery OwnersCommits::query_for(const CheckoutHistory& history,
                                          std::set<std::string> tips) const {
  git::CommitQuery query{history.repository,
                         history.object_format,
                         std::move(tips),
                         {history.agents_tips.begin(), history.agents_tips.end()}};
  for (const std::string& pattern : context_.settings.patterns()) {
    const bool is_anchored = pattern.find('/') != std::string::npos;
    query.pathspecs.push_back((is_anchored ? ":(glob)" : ":(glob)**/") +
                              pattern.substr(pattern.starts_with('/') ? 1 : 0));
  }
  for (const std::string& path : history.control_paths)
    query.pathspecs.push_back(":(literal)" + path);
  return query;
}

void OwnersCommits::collect() {
  for (; !readings_.empty(); readings_.pop_front()) {
    Reading& reading = readings_.front();
    const auto history = context_.state.histories.find(reading.checkout);
    bool is_running = false;
    // A repository that cannot be read only means that the agent's git is refused more.
    run_and_log([&] {
      if (!reading.result.valid())
        reading.result = std::async(std::launch::async, git::versions_in_commits, reading.query);
      is_running = reading.result.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
      if (is_running || history == context_.state.histories.end()) return;
      for (const auto& [path, id] : reading.result.get()) add_version(history->second, path, id);
      if (!reading.digest.empty()) history->second.digest = reading.digest;
    });
    if (is_running) return;
  }
}

}  // namespace agentuser::owner::keeper
