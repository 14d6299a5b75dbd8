// Tells the owner's commits from the agent's, by who made a ref name them, and records what the
// owner's hold for the files that are read-only inside.
#pragma once

#include <deque>
#include <future>

#include "owner/git/commit_contents.h"
#include "owner/scan/scan_context.h"

namespace agentuser::owner::keeper {

class OwnersCommits {
 public:
  /// The limit on a repository's refs, and on the agent's commits that are remembered.
  static constexpr std::size_t kMaxRefs = 20'000;

  /// `catch_up` brings the context's authorship up to this instant.
  OwnersCommits(scan::ScanContext& context, std::function<void()> catch_up)
      : context_(context), catch_up_(std::move(catch_up)) {}

  /// Call it before the first login. `was_quiet` says that no agent has run since the last look.
  void start(bool was_quiet);
  /// Tells it that `path` has changed or gone.
  void notice_change(const std::string& path);
  /// A ref can also be written through another of its names, which raises no event here.
  void distrust_events();
  /// Looks at the refs that have changed, and collects what git has finished reading.
  void update();
  /// Whether git is still reading commits, which it does beside the guard's work.
  [[nodiscard]] bool is_busy() const { return !readings_.empty(); }

 private:
  struct Refs {
    std::set<std::string> tips;
    /// The path and the id of each loose ref.
    std::vector<std::pair<std::string, std::string>> loose;
    bool is_complete = true;
  };
  struct Reading {
    std::string checkout;
    git::CommitQuery query;
    /// Empty unless it covers all of the owner's commits.
    std::string digest;
    std::future<std::set<git::FileVersion>> result;
  };

  [[nodiscard]] Refs read_refs(const CheckoutHistory& history) const;
  void begin(const std::string& checkout, CheckoutHistory& history, bool was_quiet);
  void look_again(const std::string& checkout, CheckoutHistory& history);
  [[nodiscard]] git::CommitQuery query_for(const CheckoutHistory& history,
                                           std::set<std::string> tips) const;
  [[nodiscard]] std::set<std::string> noted_as_agents() const;
  void queue(Reading reading);
  void collect();

  scan::ScanContext& context_;
  std::function<void()> catch_up_;
  /// What the refs of each checkout named at the last look.
  std::map<std::string, std::set<std::string>> tips_;
  std::set<std::string> stale_;
  /// Only the first is under way.
  std::deque<Reading> readings_;
};

}  // namespace agentuser::owner::keeper
