// The changes of an agent in `review`, as its owner sees, applies and discards them. All of it runs
// with the owner's rights, and follows no symlink on either side.
#pragma once

#include <memory>

#include "owner/review/patch.h"
#include "owner/review/sides.h"

namespace agentuser::owner::review {

struct Applied {
  std::vector<Change> applied;
  /// They stay among the agent's changes.
  std::vector<Change> held;
};

struct ReviewSides;

class Review {
 public:
  /// Takes what the daemon's OpenChanges method returned. A caller that is root becomes the owner,
  /// for good. With the option "write", the sandbox stays stopped while this object lives.
  static Review open(const Fd& socket);

  explicit Review(ReviewSides sides);
  Review(Review&& other) noexcept;
  Review& operator=(Review&& other) noexcept;
  ~Review();

  [[nodiscard]] const std::string& project() const;
  [[nodiscard]] const ReviewSides& sides() const { return *sides_; }

  // `paths` are relative to the project and normal. Each stands for what is below it too, and none
  // for everything. A directory comes before what is in it.
  [[nodiscard]] std::vector<Change> changes(const std::vector<std::string>& paths = {}) const;
  [[nodiscard]] Patch patch(const Change& change) const;
  /// These two need "write". An interrupted call loses nothing and can be repeated.
  Applied apply(const std::vector<std::string>& paths = {});
  /// Returns what it dropped. For everything, the daemon's Discard method has no limit on depth.
  std::vector<Change> discard(const std::vector<std::string>& paths);

 private:
  std::unique_ptr<ReviewSides> sides_;
};

/// Whether losing the change would lose work: not so for an index, or a hook that cannot be
/// applied.
bool is_worth_keeping(const Change& change);

}  // namespace agentuser::owner::review
