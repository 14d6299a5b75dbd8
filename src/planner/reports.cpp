#include "planner/reports.h"

#include "lib/settings/document.h"
#include "lib/settings/policy.h"
#include "lib/tree/patterns.h"
#include "planner/apt_sources.h"
#include "planner/bridge_plan.h"
#include "planner/enforcement.h"
#include "planner/file_report.h"
#include "planner/gateway_replies.h"
#include "planner/owner_view.h"
#include "planner/sandbox_start.h"
#include "planner/system_view.h"

namespace agentuser::planner {
namespace {

using Sentences = std::vector<std::string>;

void append(Sentences& to, const Sentences& more) { to.insert(to.end(), more.begin(), more.end()); }

std::string as_warning(const Error& error) {
  return printable(error.what()) +
         (error.next_step().empty() ? "" : " (try: " + printable(error.next_step()) + ")");
}

/// A mistyped pattern would otherwise leave a secret open without a word.
Sentences idle_pattern_warnings(const AgentFacts& agent, const FileReport& files) {
  Sentences covered = files.hidden;
  append(covered, files.read_only);
  const auto is_idle = [&](const std::string& text) {
    const tree::PathPatterns pattern(tree::patterns_in(agent.trees, {text}));
    return !text.starts_with('!') && std::ranges::none_of(covered, [&](const std::string& path) {
      return std::ranges::any_of(agent.trees, [&](const SharedTree& tree) {
        return path.starts_with(tree.path + "/") &&
               pattern.match(path.c_str() + tree.path.size() + 1, true).has_value();
      });
    });
  };
  const settings::Policy policy = settings::parse_policy(agent.policy);
  Sentences warnings;
  for (const std::string list : {"hide", "protect"}) {
    const Json::json_pointer key("/files/" + list);
    const Sentences defaults = policy.defaults.value(key, Sentences{});
    for (const auto& text : agent.document.value(key, Sentences{})) {
      if (std::ranges::count(defaults, text) != 0 || !is_idle(text)) continue;
      warnings.push_back("No file matches '" + printable(text) + "' of files." + list +
                         " at present. Give one pattern at a time, from the top of the project.");
    }
  }
  return warnings;
}

std::vector<LeftOut> left_out_of(const ReportFacts& facts, const OwnerTools& tools) {
  std::vector<LeftOut> groups = tools.left_out;
  // A variable that the owner has since given to the agent is no longer missing.
  for (LeftOut& group : groups) {
    std::erase_if(group.items,
                  [&](const std::string& item) { return facts.secrets.contains(item); });
  }
  std::erase_if(groups, [](const LeftOut& group) { return group.items.empty(); });
  leave_out(groups, left_out_of_system(facts.survey, facts.system_expose));
  return groups;
}

Lent lent_of(const ReportFacts& facts, const OwnerTools& tools) {
  Lent lent;
  if (usable_git(settings::settings_from_json(facts.settings)).lends()) {
    // A running bridge has those of its start.
    const auto remotes =
        facts.running ? parse_sandbox_start(facts.running->started).remotes : tools.remotes;
    for (const Remote& remote : remotes.value_or(std::vector<Remote>())) {
      if (std::ranges::count(lent.remotes, remote.url) == 0)
        lent.remotes.push_back(printable(remote.url));
    }
  }
  for (const std::string& preset : tools.sign_ins) {
    if (std::ranges::count(facts.sign_ins, preset) != 0) lent.sign_ins.push_back(preset);
  }
  return lent;
}

/// The agent wrote the list, so only what could be a package's name is taken.
Sentences package_names(const Opaque& list) {
  constexpr std::size_t kLongestName = 128;
  Sentences names = words(list.bytes);
  std::erase_if(names, [](const std::string& name) {
    return name.size() > kLongestName ||
           name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789+-.:") != name.npos;
  });
  return names;
}

bool has_root(const ReportFacts& facts) {
  return settings::settings_from_json(facts.settings).root != RootLevel::kNone;
}

}  // namespace

Opaque status_report(const StatusRequest& request) {
  const ReportFacts& facts = request.facts;
  const Enforcement enforcement = assess_enforcement(facts);
  StatusReply status{facts.row, facts.settings, enforcement.enforced, request.logins,
                     read_ports(request.ports)};
  for (const ErrorReply& problem : request.problems)
    status.warnings.push_back(as_warning(from_error_reply(problem)));
  status.connections = read_connections(request.connections);
  status.budgets = request.budgets;
  if (has_root(facts))
    status.packages = {package_names(request.installed), package_names(request.missing)};
  for (const BudgetRow& budget : request.budgets) {
    if (budget.used < budget.tokens) continue;
    status.warnings.push_back("The " + budget.scope + "'s token budget for this " + budget.period +
                              " is used up, so model requests are refused until " +
                              budget.renews_at + ".");
  }
  FileReport files;
  try {
    files = report_on_files(facts.files, facts.row.project);
  } catch (const Error& error) {
    status.warnings.push_back(as_warning(error));
  }
  append(status.warnings, enforcement.warnings);
  append(status.warnings, files.warnings);
  status.flagged = files.flagged;
  if (const auto tools = read_stored_tools(facts.tools)) {
    status.left_out = left_out_of(facts, *tools);
    status.lent = lent_of(facts, *tools);
  }
  if (facts.running && view_differs(settings::settings_from_json(
                                        parse_sandbox_start(facts.running->started).settings),
                                    settings::settings_from_json(facts.settings))) {
    status.warnings.push_back("The sandbox runs with its earlier view until: agentuser stop " +
                              facts.row.name);
  }
  return {public_json(status)};
}

Opaque brief_status_report(const BriefStatusRequest& request) {
  const FileReport files = report_on_files(request.files, request.project);
  return {public_json(BriefStatusReply{request.project, request.settings, files.flagged,
                                       files.history_stopped, request.last_denial})};
}

Opaque summary_report(const SummaryRequest& request) {
  const ReportFacts& facts = request.facts;
  const OwnerTools tools = read_owner_tools(facts.tools);
  const FileReport files = report_on_files(facts.files, facts.row.project);
  const Enforcement enforcement = assess_enforcement(facts);
  SummaryReply summary{facts.row, request.created, facts.settings, enforcement.enforced,
                       tools.presets};
  for (const SharedTree& tree : request.agent.trees) summary.writable.push_back(tree.path);
  summary.read_only = request.agent.exposed;
  append(summary.read_only, tools.expose);
  summary.hidden = files.hidden;
  summary.protected_ = files.read_only;
  summary.hosts = tools.hosts;
  if (has_root(facts)) append(summary.hosts, read_apt_hosts());
  summary.notes = tools.notes;
  summary.left_out = left_out_of(facts, tools);
  summary.lent = lent_of(facts, tools);
  summary.warnings = enforcement.warnings;
  append(summary.warnings, files.warnings);
  // A dry run has not looked through the files.
  if (!request.plan) append(summary.warnings, idle_pattern_warnings(request.agent, files));
  summary.plan = request.plan;
  summary.stopped = request.stopped;
  summary.restart_needed = request.restart_needed;
  return {public_json(summary)};
}

Opaque files_report(const FilesRequest& request) {
  const FileReport files = report_on_files(request.files, request.project);
  return {public_json(FilesReply{files.warnings, files.flagged})};
}

}  // namespace agentuser::planner
