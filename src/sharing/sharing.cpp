#include "sharing/sharing.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/files.h"
#include "base/locations.h"
#include "base/text.h"
#include "sharing/brief.h"
#include "sharing/findings.h"

namespace agentuser {
namespace {

/// A walk reports several times a second, so this much silence means a stalled filesystem.
constexpr std::chrono::seconds kKeeperPatience{120};

Json ask_keeper(const char* job, const Json& request, const ProgressSink& progress = {}) {
  return run_job(
      {.arguments = {kKeeperProgram, job}, .on_progress = progress, .patience = kKeeperPatience},
      request);
}

Brief brief_for(const Share& share) {
  return {.name = share.name.str(),
          .owner = share.owner,
          .agent = share.agent,
          .agents = all_agent_uids(),
          .state_directory = share.state_directory,
          .trees = share.trees,
          .mode = share.settings.share,
          .git = share.settings.files.git,
          .hide = patterns_in(share.trees, share.settings.files.hide),
          .protect = patterns_in(share.trees, share.settings.files.protect)};
}

SharingReport report_on(const Share& share, const Findings& findings) {
  SharingReport report = findings.notes.report(share.trees.empty() ? "/" : share.trees[0].path);
  for (const Cover& cover : findings.covers) {
    if (cover.kind == CoverKind::kPin) continue;
    (cover.kind == CoverKind::kHide ? report.hidden : report.read_only)
        .push_back(printable(cover.path));
  }
  return report;
}

struct Inspection {
  Findings findings;
  std::uint64_t entries = 0;
};

/// Finds the covers and judges new control files. A `final` look also takes in moved trees.
Inspection inspect_trees(const Brief& brief, bool final, const ProgressSink& progress) {
  const Json result = ask_keeper("inspect", {{"brief", brief}, {"final", final}}, progress);
  return {result.at("findings").get<Findings>(), result.at("entries").get<std::uint64_t>()};
}

Findings add_entries(const Brief& brief, Inspection inspection, const ProgressSink& progress) {
  Findings& findings = inspection.findings;
  if (brief.mode == ShareMode::kAcl) {
    std::vector<std::string> hidden;
    for (const Cover& cover : findings.covers) {
      if (cover.kind == CoverKind::kHide) hidden.push_back(cover.path);
    }
    const Json request = {
        {"brief", brief}, {"hidden", encode_texts(hidden)}, {"entries", inspection.entries}};
    findings.notes.add_all(ask_keeper("grant", request, progress).get<Notes>());
  }
  store_findings(brief.state_directory, findings);
  return std::move(findings);
}

Notes return_files(const Brief& brief, bool revoke, std::uint64_t entries,
                   const ProgressSink& progress) {
  if (brief.mode != ShareMode::kAcl) return {};
  const Json request = {{"brief", brief}, {"revoke", revoke}, {"entries", entries}};
  return ask_keeper("hand-back", request, progress).get<Notes>();
}

}  // namespace

TreeChoice choose_trees(const TreeRequest& request) {
  Brief brief{.name = request.name.str(), .owner = request.owner, .mode = request.settings.share};
  if (!request.recorded.empty()) {
    brief.trees = {request.recorded.front()};
    ask_keeper("check", {{"brief", brief}});
  }
  const Json result = ask_keeper("choose", tree_request_to_json(request));
  result.at("trees").get_to(brief.trees);
  if (brief.mode != ShareMode::kAcl) ask_keeper("try-mapping", {{"brief", brief}});
  return {brief.trees, decode_texts(result.at("expose"))};
}

std::vector<std::string> patterns_in(const std::vector<SharedTree>& trees,
                                     std::vector<std::string> patterns) {
  for (std::string& pattern : patterns) {
    const std::size_t start = pattern.starts_with('!') ? 1 : 0;
    const auto tree = std::ranges::find_if(trees, [&](const SharedTree& each) {
      return std::string_view(pattern).substr(start).starts_with(each.path + "/");
    });
    if (tree != trees.end()) pattern.erase(start, tree->path.size());
  }
  return patterns;
}

SharingReport grant(const Share& share, const ProgressSink& progress) {
  make_directory(share.state_directory, 0700);
  const Brief brief = brief_for(share);
  Inspection inspection = inspect_trees(brief, false, progress);
  const auto& notes = inspection.findings.notes.paths();
  if (const auto excess = notes.find(Concern::kNotCovered); excess != notes.end()) {
    throw Error(
        "more than 1,000 files would be hidden or protected, such as " + *excess->second.begin(),
        "name their directories in files.hide or files.protect instead", ErrorKind::kInvalid);
  }
  return report_on(share, add_entries(brief, std::move(inspection), progress));
}

SharingReport sync(const Share& share, const ProgressSink& progress) {
  const Brief brief = brief_for(share);
  // First, while ownership still shows which files are the agent's.
  Inspection inspection = inspect_trees(brief, false, progress);
  store_findings(brief.state_directory, inspection.findings);
  const Notes failures = return_files(brief, false, inspection.entries, progress);
  if (inspection.findings.notes.paths().contains(Concern::kUnreadable)) {
    inspection = inspect_trees(brief, false, progress);
  }
  inspection.findings.notes.add_all(failures);
  return report_on(share, add_entries(brief, std::move(inspection), progress));
}

SharingReport revoke(const Share& share, const ProgressSink& progress) {
  const Brief brief = brief_for(share);
  Inspection inspection;
  std::optional<std::string> unchecked;
  try {
    // Without findings no sandbox has run, so there is nothing to judge.
    if (StoredFindings::read(brief.state_directory).granted) {
      inspection = inspect_trees(brief, true, progress);
      store_findings(brief.state_directory, inspection.findings);
    }
  } catch (const std::exception& error) {
    // Nothing here may keep the files from their owner.
    unchecked = "the last look for files that run on your side failed: " + printable(error.what());
  }
  Notes notes = return_files(brief, true, inspection.entries, progress);
  if (!notes.paths().contains(Concern::kNotReturned)) remove_file(brief.ledger_path());
  remove_file(brief.unsettled_path());

  notes.add_all(inspection.findings.notes.flags());
  SharingReport report = report_on(share, {.notes = notes});
  if (unchecked) report.warnings.push_back(*unchecked);
  return report;
}

void check_trees_in_place(const Share& share) {
  ask_keeper("check", {{"brief", brief_for(share)}});
}

std::vector<Cover> recorded_covers(const Share& share) {
  Findings findings = StoredFindings::read(share.state_directory).parse();
  if (findings.rules.empty()) {
    throw Error("the record of hidden and protected files is missing",
                "agentuser sync " + share.name.str());
  }
  return std::move(findings.covers);
}

SharingReport read_report(const Share& share) {
  return report_on(share, StoredFindings::read(share.state_directory).parse());
}

UnitProperties prepare_keeper(const Share& share, const std::string& runtime_directory,
                              pid_t sandbox_init) {
  const std::string request = join_path(runtime_directory, "keeper.json");
  replace_file(request, dump_json({{"brief", brief_for(share)}, {"init", sandbox_init}}), 0600);
  return {
      {"Type", std::string("notify")},
      {"NotifyAccess", std::string("all")},
      {"ExecStart", ExecCommand{{kKeeperProgram, "serve", request}}},
      {"Restart", std::string("on-failure")},
      // An agent at its task limit can make any number of restarts fail.
      {"StartLimitIntervalUSec", std::uint64_t{0}},
      {"RestartUSec", std::uint64_t{250'000}},
      // It ignores SIGTERM and ends with the sandbox, so that it sees the agent's last write.
      {"TimeoutStopUSec", std::uint64_t{2'000'000}},
      // When the agent runs out of memory, its guard must not be the one to die.
      {"OOMScoreAdjust", std::int32_t{-900}},
      {"NoNewPrivileges", true},
      {"RestrictAddressFamilies", NameFilter{true, {"AF_UNIX"}}},
  };
}

}  // namespace agentuser
