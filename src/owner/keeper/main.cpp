// agentuser-keeper-owner is the owner's part of the keeper: everything that reads what is in a
// shared tree. agentuser-keeper executes it, with what only root can open.
#include <sys/prctl.h>
#include <unistd.h>

#include "lib/protocol/job.h"
#include "lib/tree/patterns.h"
#include "owner/keeper/choose.h"
#include "owner/keeper/keeper.h"
#include "owner/keeper/tree_jobs.h"

namespace agentuser::owner::keeper {
namespace {

tree::Trees take_trees(const KeeperStart& start) {
  std::vector<tree::OpenTree> trees;
  trees.reserve(start.trees.size());
  for (const PassedTree& tree : start.trees)
    trees.push_back({tree.path, tree.role, tree::Inode(Fd(tree.fd))});
  return tree::Trees(std::move(trees));
}

KeeperStart read_start(std::string_view request) {
  auto start = unpack<KeeperStart>(request);
  KeeperConfig& config = start.job.config;
  config.hide = tree::patterns_in(config.trees, config.hide);
  config.protect = tree::patterns_in(config.trees, config.protect);
  return start;
}

Opaque run_task(const std::string& task, const std::string& request) {
  if (task == "choose") return pack(choose_trees(unpack<TreeRequest>(request)));
  const KeeperStart start = read_start(request);
  if (task == "scan") return pack(scan_trees(start, take_trees(start)));
  if (task == "grant") return grant_trees(start, take_trees(start));
  if (task == "record") return record_trees(start, take_trees(start));
  throw Error("agentuser-keeper-owner has no task called " + task);
}

void serve() {
  KeeperStart start = read_start(read_all(STDIN_FILENO, kMaxMessageBytes, "the request"));
  // The request holds a copy of the stored state, which need not stay in memory.
  check(::dup2(open_file("/dev/null", O_RDONLY).get(), STDIN_FILENO), "close the request");
  const tree::Trees trees = take_trees(start);
  keep_sandbox(trees, std::move(start));
}

}  // namespace

}  // namespace agentuser::owner::keeper

int main(int argc, char** argv) {
  using namespace agentuser;
  using namespace agentuser::owner::keeper;
  if (run_and_log(finish_dropping_privilege) != 0 || argc != 2) return 2;
  const std::string task = argv[1];
  if (task == "serve") return run_and_log(serve);
  return serve_job([&](const std::string& request) { return run_task(task, request); });
}
