#include "cli/learn/learn.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/learn/paths.h"
#include "lib/base/error.h"
#include "lib/base/text.h"
#include "lib/net/host_rule.h"

namespace agentuser::cli::learn {
namespace {

std::string toml_string(const std::string& text) {
  std::string quoted = "\"";
  for (const char letter : printable(text)) {
    if (letter == '"' || letter == '\\') quoted += '\\';
    quoted += letter;
  }
  return quoted + '"';
}

std::set<std::string> propose_hosts(const LearnRequest& request, std::vector<std::string>& notes) {
  std::set<std::string> hosts;
  bool has_local = false;
  for (const std::string& text : request.denied) {
    try {
      const net::HostRule rule = net::HostRule::parse(text);
      // One connection never calls for a wildcard or a range.
      if (rule.str().find_first_of("*/") != std::string::npos) continue;
      hosts.insert(rule.str());
      has_local = has_local || rule.is_local();
    } catch (const Error&) {
      // Such a name cannot be allowed.
    }
  }
  if (has_local)
    notes.emplace_back("Some of these hosts are this workstation or on its local network.");
  if (request.settings.network.mode == NetworkMode::kNone) {
    notes.push_back(fmt::format(
        "An agent without a network logs no hosts. To learn them: agentuser modify {} --network "
        "allowlist",
        request.name.str()));
  }
  return hosts;
}

/// Returns the list as TOML, or "" if `added` holds nothing new.
std::string toml_list(const std::string& key, const std::vector<std::string>& present,
                      std::set<std::string> added, std::vector<std::string>& notes) {
  for (const std::string& item : present) added.erase(item);
  if (added.empty()) return "";
  if (added.size() > kMaxProposals) {
    notes.push_back(fmt::format("Only the first {} of {} new entries for {} are listed.",
                                kMaxProposals, added.size(), key));
    added.erase(std::next(added.begin(), kMaxProposals), added.end());
  }
  std::string text = key + " = [\n";
  for (const std::string& item : present) text += "  " + toml_string(item) + ",  # as before\n";
  for (const std::string& item : added) text += "  " + toml_string(item) + ",\n";
  return text + "]\n";
}

}  // namespace

SettingsProposal propose_settings(const LearnRequest& request) {
  const ProposedPaths paths = propose_paths(request);
  SettingsProposal proposal{.notes = paths.notes};
  std::vector<std::string>& notes = proposal.notes;
  const settings::Settings& settings = request.settings;
  std::string files = toml_list("expose", settings.files.expose, paths.expose, notes);
  files += toml_list("copy", settings.files.copy, paths.copy, notes);
  const std::string network =
      toml_list("allow", settings.network.allow, propose_hosts(request, notes), notes);

  proposal.toml =
      files.empty() && network.empty()
          ? "# There is nothing to propose.\n"
          : "# The command chose these by asking for them. Keep only what you expect.\n";
  if (!files.empty()) proposal.toml += "\n[files]\n" + files;
  if (!network.empty()) proposal.toml += "\n[network]\n" + network;
  if (request.trace.is_cut_short) {
    notes.emplace_back("The trace was too long, and only its start was read.");
  }
  for (std::string& note : notes) note = printable(note);
  return proposal;
}

}  // namespace agentuser::cli::learn
