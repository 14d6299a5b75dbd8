// agentuser-review: the daemon's jobs on the changes of an agent in `review`. agentuser-keeper
// executes it as the owner, with a mount of those changes.

#include "lib/base/unix_socket.h"
#include "lib/protocol/job.h"
#include "owner/review/apply.h"
#include "owner/review/marks.h"
#include "owner/review/pins.h"
#include "owner/review/review.h"

namespace agentuser::owner::review {
namespace {

Opaque do_review_job(const std::string& request) {
  const auto job = unpack<ReviewJob>(request);
  Fd changes(job.mount);
  if (job.task == ReviewTask::kCount) {
    // This needs no project, which may have been deleted.
    if (holds_only_pins(open_subdirectory(changes, kUpperName))) return pack(0);
    const auto all = Review(open_sides(job, std::move(changes))).changes();
    return pack(std::ranges::count_if(all, is_worth_keeping));
  }
  if (job.task == ReviewTask::kMark) {
    // The agent can make its copy unreadable, which must not keep it from starting.
    std::optional<ReviewSides> sides;
    run_and_log([&] {
      sides = open_sides(job, duplicate(changes.get()));
      run_and_log([&] { end_interrupted_apply(*sides); });
      release_pins(*sides);
    });
    renew_marks(changes);
    if (sides) run_and_log([&] { mark_new_entries(changes, [&] { return make_pins(*sides); }); });
    return {};
  }
  // The request goes as a file, since it can be longer than a message.
  const Fd file = memory_file(request);
  std::vector descriptors{file.get(), changes.get()};
  if (job.task == ReviewTask::kWrite) descriptors.push_back(kReviewLock);
  send_packet(kReviewCallersSocket, "changes", descriptors);
  return {};
}

}  // namespace

}  // namespace agentuser::owner::review

int main() {
  using namespace agentuser;
  using namespace agentuser::owner::review;
  if (run_and_log(finish_dropping_privilege) != 0) return 1;
  return serve_job(do_review_job);
}
