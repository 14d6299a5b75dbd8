#include "root/accounts/pam_check.h"

#include <map>
#include <mutex>
#include <thread>

#include "lib/base/locations.h"
#include "lib/base/process.h"

namespace agentuser::root::accounts {
namespace {

using PamClock = std::chrono::steady_clock;

struct Verdict {
  /// Empty until PAM has answered.
  std::optional<bool> admits;
  std::optional<PamClock::time_point> asked;

  [[nodiscard]] bool is_younger_than(std::chrono::seconds age) const {
    return asked && PamClock::now() - *asked < age;
  }
};

std::mutex verdicts_mutex;
std::map<std::string, Verdict> verdicts;

std::optional<bool> ask_pam(const std::string& owner) {
  std::optional<bool> admits;
  run_and_log([&] {
    admits = run_checked({kSessionProgram, "--check", owner}).ends_with("admitted");
  });
  const std::scoped_lock lock(verdicts_mutex);
  Verdict& verdict = verdicts[owner];
  verdict = {admits ? admits : verdict.admits, PamClock::now()};
  return verdict.admits;
}

Error refusal_of(const std::string& owner, const std::string& how) {
  return Error("PAM has " + how + " the account of " + owner + ", in the service systemd-user",
               "ask an administrator to unlock it", ErrorKind::kDenied);
}

}  // namespace

void require_admitted_by_pam(const std::string& owner) {
  std::unique_lock lock(verdicts_mutex);
  if (verdicts[owner].admits == true && verdicts[owner].is_younger_than(std::chrono::seconds(2)))
    return;
  lock.unlock();
  const auto admits = ask_pam(owner);
  if (admits != true) throw refusal_of(owner, admits ? "refused" : "given no answer about");
}

std::optional<Error> last_refusal_by_pam(const std::string& owner,
                                         std::chrono::seconds trusted_for) {
  const std::scoped_lock lock(verdicts_mutex);
  Verdict& verdict = verdicts[owner];
  // The check ends itself within this time, so an owner has one thread at most.
  constexpr std::chrono::seconds kSoonest{30};
  if (!verdict.is_younger_than(verdict.admits == false ? kSoonest
                                                       : std::max(trusted_for, kSoonest))) {
    verdict.asked = PamClock::now();
    run_and_log([&] { std::thread(ask_pam, owner).detach(); });
  }
  return verdict.admits == false ? std::optional(refusal_of(owner, "refused")) : std::nullopt;
}

}  // namespace agentuser::root::accounts
