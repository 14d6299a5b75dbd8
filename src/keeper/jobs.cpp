#include "keeper/jobs.h"

#include <limits>
#include <map>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/files.h"
#include "base/job.h"
#include "sandbox/id_mapping.h"
#include "sandbox/kernel_mounts.h"
#include "sharing/acting.h"
#include "sharing/choose.h"
#include "sharing/granter.h"
#include "sharing/hand_back.h"
#include "sharing/inspector.h"
#include "sharing/places.h"

namespace agentuser {
namespace {

Pulse progress_pulse(const ProgressSink& report, const char* stage, std::uint64_t total) {
  return Pulse([&report, stage, total](std::uint64_t done) {
    report({stage, done, total == 0 ? 0 : std::max(total, done)});
  });
}

Json choose_job(const Json& json, const ProgressSink& /*report*/) {
  const TreeRequest request = tree_request_from_json(json);
  const auto agents = all_agent_uids();
  become(request.owner);
  const TreeChoice choice = choose_as_owner(request, agents);
  return {{"trees", choice.trees}, {"expose", encode_texts(choice.expose)}};
}

Json check_job(const Json& request, const ProgressSink& /*report*/) {
  Trees::open(request.at("brief").get<Brief>());
  return Json::object();
}

/// Maps a mount of each tree that is never attached anywhere.
Json try_mapping_job(const Json& request, const ProgressSink& /*report*/) {
  const auto brief = request.at("brief").get<Brief>();
  const Trees trees = Trees::open(brief);
  // The agent may have no account yet, and any mapping answers the question.
  const Fd space = make_id_mapping(brief.owner, brief.owner);
  for (const OpenTree& tree : trees.all()) {
    if (map_mount(clone_mount(tree.top.fd(), false, tree.path).get(), space.get())) continue;
    throw Error("cannot share " + tree.path + ": its filesystem (" + filesystem_name(tree.top) +
                    ") cannot be mapped",
                supports_acls(tree.top) ? "use --share acl" : "use a clone on another filesystem",
                ErrorKind::kInvalid);
  }
  return Json::object();
}

/// This is the job that reads what the agent wrote, so it gives up root first.
Json inspect_job(const Json& request, const ProgressSink& report) {
  const auto brief = request.at("brief").get<Brief>();
  std::vector<std::string> lost;
  const Trees trees = request.at("final") ? Trees::find(brief, lost) : Trees::open(brief);
  const StoredFindings stored = StoredFindings::read(brief.state_directory);
  const bool settled = !path_exists(brief.unsettled_path());
  become(brief.owner);
  forbid_new_privileges();

  Findings findings = stored.parse();
  const bool first_look = findings.rules.empty();
  // The grant that follows finds these anew.
  findings.notes.clear(
      {Concern::kForeignFile, Concern::kHardLink, Concern::kNotChanged, Concern::kNotReturned});
  const Authorship authorship(brief, settled ? std::numeric_limits<std::uint64_t>::max() : 0);
  Inspector inspector({brief, trees, findings, authorship});
  Pulse pulse = progress_pulse(report, "looking through the files", 0);
  inspector.inspect_all(pulse);
  inspector.note_tracked_files(first_look);
  return {{"findings", findings}, {"entries", pulse.count()}};
}

/// Reads no file's contents. Root is used only to repair, as their own user, the agent's files and
/// the owner's setgid ones.
Json grant_job(const Json& request, const ProgressSink& report) {
  const auto brief = request.at("brief").get<Brief>();
  const Parties parties = brief.parties();
  const auto listed = decode_texts(request.at("hidden"));
  const std::set<std::string> hidden(listed.begin(), listed.end());
  const Trees trees = Trees::open(brief);
  const LedgerWriter ledger(brief.ledger_path());

  Acting acting(brief.owner, FileCredentials::Reach::kUserOnly);
  const auto deputy = [&](const Inode& file) {
    acting.as_owner_of(file, [&] { repair(file, parties); });
    return true;
  };
  Notes notes;
  Granter granter({brief, trees, ledger, notes,
                   [&](const std::string& path) { return hidden.contains(path); }, deputy});
  Pulse pulse = progress_pulse(report, "sharing the files", request.at("entries"));
  granter.grant_all(pulse);
  return notes;
}

Json hand_back_job(const Json& request, const ProgressSink& report) {
  const auto brief = request.at("brief").get<Brief>();
  const bool revoke = request.at("revoke");
  std::vector<std::string> lost;
  const Trees trees = revoke ? Trees::find(brief, lost) : Trees::open(brief);
  Pulse pulse = progress_pulse(report, "returning the files", request.at("entries"));
  Notes notes =
      hand_back(brief, trees, revoke ? AgentEntries::kRevoke : AgentEntries::kKeep, pulse);
  for (const auto& path : lost) notes.add(Concern::kLostTree, path);
  return notes;
}

using KeeperJob = Json (*)(const Json&, const ProgressSink&);

const std::map<std::string, KeeperJob>& keeper_jobs() {
  static const std::map<std::string, KeeperJob> jobs{
      {"choose", choose_job},   {"check", check_job}, {"try-mapping", try_mapping_job},
      {"inspect", inspect_job}, {"grant", grant_job}, {"hand-back", hand_back_job},
  };
  return jobs;
}

}  // namespace

bool is_keeper_job(const std::string& name) { return keeper_jobs().contains(name); }

int serve_keeper_job(const std::string& name) { return serve_job(keeper_jobs().at(name)); }

}  // namespace agentuser
