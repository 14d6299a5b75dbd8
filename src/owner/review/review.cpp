#include "owner/review/review.h"

#include <unistd.h>

#include "lib/base/failpoint.h"
#include "lib/base/unix_socket.h"
#include "owner/review/apply.h"
#include "owner/review/prune.h"
#include "owner/review/rules.h"
#include "owner/review/scan.h"

namespace agentuser::owner::review {
namespace {

std::vector<Change> judged_changes(const ReviewSides& sides) {
  std::vector<Change> changes = scan_changes(sides);
  judge_changes(sides, changes);
  spread_holds(changes);
  return changes;
}

bool is_selected(const Change& change, const std::vector<std::string>& paths) {
  return paths.empty() || is_under_any(change.path, paths);
}

bool leads_to_any(const Change& change, const std::vector<std::string>& paths) {
  return std::ranges::any_of(paths,
                             [&](const std::string& path) { return is_within(path, change.path); });
}

/// Returns nothing if the file is too large or unreadable.
std::optional<std::string> text_of(const Fd& top, const std::string& path,
                                   const EntryState& state) {
  if (state.type == EntryType::kSymlink)
    return link_target(open_parent(top, path), base_name(path));
  if (state.type != EntryType::kFile) return "";
  const Fd file = state.size <= kMaxPatchedBytes ? open_regular(top, path) : Fd();
  if (!file) return std::nullopt;
  return read_all(file.get(), 2 * kMaxPatchedBytes, path);
}

}  // namespace

Review Review::open(const Fd& socket) {
  auto packet = receive_packet(socket.get(), 16);
  if (!packet || packet->descriptors.size() < 2)
    throw Error("agentuserd sent no changes", "repeat the command");
  const auto job = read_message<ReviewJob>(packet->descriptors[0].get());
  if (::geteuid() == 0) become(job.config.owner);
  ReviewSides sides = open_sides(job, std::move(packet->descriptors[1]));
  if (packet->descriptors.size() > 2) sides.lock = std::move(packet->descriptors[2]);
  return Review(std::move(sides));
}

Review::Review(ReviewSides sides) : sides_(std::make_unique<ReviewSides>(std::move(sides))) {}
Review::Review(Review&&) noexcept = default;
Review& Review::operator=(Review&&) noexcept = default;
Review::~Review() = default;

const std::string& Review::project() const { return sides_->project_path; }

std::vector<Change> Review::changes(const std::vector<std::string>& paths) const {
  std::vector<Change> changes = judged_changes(*sides_);
  std::erase_if(changes, [&](const Change& change) { return !is_selected(change, paths); });
  return changes;
}

Patch Review::patch(const Change& change) const {
  return compare_texts(text_of(sides_->project, change.path, change.before),
                       text_of(sides_->upper, change.path, change.after));
}

Applied Review::apply(const std::vector<std::string>& paths) {
  std::set<std::string> kept;
  std::vector<Change> chosen;
  for (auto& change : judged_changes(*sides_)) {
    const bool makes_its_directory =
        change.after.is_directory() && !change.before.is_directory() && leads_to_any(change, paths);
    if (is_selected(change, paths) || makes_its_directory) {
      chosen.push_back(std::move(change));
    } else {
      kept.insert(change.path);
    }
  }
  apply_changes(*sides_, chosen);
  owners_failpoint("apply-written");
  Applied result;
  for (auto& change : chosen) {
    if (change.hold != Hold::kNone) kept.insert(change.path);
    (change.hold == Hold::kNone ? result.applied : result.held).push_back(std::move(change));
  }
  end_apply(*sides_, std::move(kept));
  return result;
}

std::vector<Change> Review::discard(const std::vector<std::string>& paths) {
  std::set<std::string> kept;
  std::vector<Change> dropped;
  for (auto& change : judged_changes(*sides_)) {
    const bool took_its_directory =
        change.before.is_directory() && !change.after.is_directory() && leads_to_any(change, paths);
    if (took_its_directory && change.after.exists() && !is_selected(change, paths)) {
      throw Error("the agent has replaced the directory " + change.path,
                  "discard all of " + change.path, ErrorKind::kInvalid);
    }
    if (is_selected(change, paths) || took_its_directory) {
      dropped.push_back(std::move(change));
    } else {
      kept.insert(change.path);
    }
  }
  keep_only(*sides_, std::move(kept));
  return dropped;
}

bool is_worth_keeping(const Change& change) {
  return !change.in_git || (change.git != GitPart::kOther && change.hold != Hold::kProtected);
}

}  // namespace agentuser::owner::review
