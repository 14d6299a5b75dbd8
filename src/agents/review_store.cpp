#include "agents/review_store.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "agents/terms.h"
#include "base/error.h"
#include "base/files.h"
#include "base/locations.h"
#include "base/unix_socket.h"
#include "review/layout.h"

namespace agentuser {
namespace {

/// It goes to the owner's process, and so lasts as long as that does, whatever becomes of the
/// daemon.
Fd lock_changes(const Record& record) {
  Fd lock = open_file(state_path(record.name, "review-lock"), O_RDONLY | O_CREAT, 0600);
  if (::flock(lock.get(), LOCK_EX | LOCK_NB) < 0) {
    throw Error("the changes of " + record.name.str() + " are being applied or discarded",
                "wait for that to end");
  }
  return lock;
}

void make_changes_directory(const Record& record) {
  const std::string directory = changes_directory(record.name);
  const Identity agent = agent_identity(record.name, record.uid);
  make_directory(directory, 0755);
  make_directory(join_path(directory, kWorkName), 0700);
  for (const char* name : {kUpperName, kMarksName}) {
    // The parent is root's, so these names are what root made, whoever owns them.
    const std::string path = join_path(directory, name);
    make_directory(path, 0755);
    check(::chown(path.c_str(), agent.uid, agent.gid), "give the agent", path);
  }
}

Json run_review_job(const Record& record, const std::string& task,
                    const std::vector<int>& descriptors = {}) {
  const Share share = share_of(record, record.grant);
  const SharingReport report = read_report(share);
  std::vector<std::string> paths;
  for (const auto* list : {&report.hidden, &report.read_only}) {
    for (const auto& path : *list) {
      if (path.starts_with(record.project() + "/"))
        paths.push_back(path.substr(record.project().size() + 1));
    }
  }
  return run_job({.arguments = {kReviewProgram},
                  .descriptors = descriptors,
                  .patience = std::chrono::minutes(10)},
                 {{"task", task},
                  {"directory", changes_directory(record.name)},
                  {"owner", share.owner},
                  {"agent", share.agent},
                  {"project", record.project()},
                  {"git", share.settings.files.git},
                  {"patterns", patterns_in(share.trees, share.settings.files.protect)},
                  {"paths", paths}});
}

bool has_any_change(const Record& record) {
  return !list_directory(join_path(changes_directory(record.name), kUpperName)).empty();
}

void date_changes(const Record& record) {
  make_changes_directory(record);
  const std::string directory = changes_directory(record.name);
  if (has_any_change(record)) {
    run_review_job(record, "mark");
  } else {
    remove_file(join_path(directory, kMarksFile));
  }
  remove_file(join_path(directory, kStartName));
}

}  // namespace

std::string changes_directory(const AgentName& name) { return state_path(name, "review"); }

void require_review(const Record& record) {
  if (record.grant.settings.share == ShareMode::kReview) return;
  throw Error(record.name.str() + " works in the project itself, so it has no changes to review",
              "git diff, or agentuser modify " + record.name.str() + " --share review",
              ErrorKind::kInvalid);
}

void prepare_changes(const Record& record) {
  const Fd lock = lock_changes(record);
  date_changes(record);
  replace_file(join_path(changes_directory(record.name), kStartName), "", 0644);
}

Fd open_changes(const Record& record, bool for_writing) {
  auto [callers, jobs] = make_socket_pair();
  if (for_writing) {
    const Fd lock = lock_changes(record);
    date_changes(record);
    run_review_job(record, "write", {jobs.get(), lock.get()});
  } else {
    make_changes_directory(record);
    run_review_job(record, "read", {jobs.get()});
  }
  return std::move(callers);
}

void require_nothing_to_review(const Record& record) {
  if (!has_any_change(record)) return;
  std::string cause = record.name.str() + " has changes that were neither applied nor discarded";
  try {
    if (run_review_job(record, "count") == 0) return;
  } catch (const Error& error) {
    cause += std::string(", and they cannot be listed: ") + error.what();
  }
  throw Error(cause,
              "agentuser diff " + record.name.str() + ", then apply or discard; or destroy --force",
              ErrorKind::kExists);
}

void drop_changes(const Record& record) {
  const Fd lock = lock_changes(record);
  remove_tree(changes_directory(record.name));
}

}  // namespace agentuser
