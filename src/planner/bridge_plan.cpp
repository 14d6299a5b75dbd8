#include "planner/bridge_plan.h"

#include <fmt/format.h>

#include "lib/base/formatting.h"
#include "lib/protocol/runtime_files.h"

namespace agentuser::planner {
namespace {

// A rewritten URL would be simpler, but `git remote -v` shows that one, and gh and others read it.
constexpr std::string_view kRemoteSettings = R"([remote {name}]
	vcs = agentuser
	lfsurl = https://agentuser.invalid/{number}/download
	lfspushurl = https://agentuser.invalid/{number}/upload
[protocol "agentuser"]
	allow = always
)";

constexpr std::string_view kLfsSettings = R"([lfs "https://agentuser.invalid/{number}/{direction}"]
	standalonetransferagent = agentuser-{number}-{direction}
	locksverify = false
[lfs "customtransfer.agentuser-{number}-{direction}"]
	path = {clients}/agentuser-lfs
	args = {url}
	concurrent = false
)";

std::string as_literal_pattern(const std::string& text) {
  std::string pattern;
  for (const char letter : text) {
    if (std::string_view("*?[\\").find(letter) != std::string_view::npos) pattern += '\\';
    pattern += letter;
  }
  return pattern;
}

/// The first file includes each of the others in any repository that has its remote's URL.
std::vector<std::string> git_files_for(const std::vector<Remote>& remotes) {
  std::vector<std::string> files(1);
  for (const Remote& remote : remotes) {
    const std::size_t number = files.size();
    files[0] +=
        fmt::format("[includeIf {}]\n\tpath = {}/git-{}\n",
                    git_config_quote("hasconfig:remote.*.url:" + as_literal_pattern(remote.url)),
                    kViewDirectory, number);
    std::string text = fmt::format(kRemoteSettings, fmt::arg("name", git_config_quote(remote.name)),
                                   fmt::arg("number", number));
    const std::string& push_url = remote.push_urls.empty() ? remote.url : remote.push_urls.front();
    for (const auto& [direction, url] : {std::pair{"download", remote.url}, {"upload", push_url}}) {
      text += fmt::format(kLfsSettings, fmt::arg("number", number),
                          fmt::arg("direction", direction), fmt::arg("clients", kBridgeClients),
                          fmt::arg("url", git_config_quote(shell_quote(url))));
    }
    files.push_back(std::move(text));
  }
  return files;
}

}  // namespace

GitSettings usable_git(const settings::Settings& settings) {
  return settings.network.mode == NetworkMode::kNone ? GitSettings() : settings.git;
}

void plan_bridge(const std::string& name, const settings::Settings& settings,
                 const SandboxStart& start, const GatewayConfig& rules, LivePlan& plan) {
  BridgeConfig config{name, usable_git(settings), settings.desktop, rules.deny, rules.local_allow};
  // An address carries data out, which the mode `none` must not do unasked.
  if (settings.network.mode != NetworkMode::kNone) {
    config.sign_in_addresses = start.sign_in_addresses.value_or(std::vector<std::string>());
  } else {
    config.desktop.open_urls = std::min(config.desktop.open_urls, OpenUrls::kAsk);
  }
  const bool lends_git = config.git.lends();
  plan.bridge = pack(config);
  plan.has_bridge = lends_git || config.desktop != DesktopSettings();
  plan.git_files =
      git_files_for(lends_git && start.remotes ? *start.remotes : std::vector<Remote>());
  if (!plan.has_bridge) return;
  // The stand-ins come first, and hand over to the real programs where the agent has a display.
  plan.variables["PATH"].insert(0, std::string(kBridgeClients) + ":");
  if (config.desktop.open_urls != OpenUrls::kNever)
    plan.variables.emplace("BROWSER", std::string(kBridgeClients) + "/xdg-open");
}

}  // namespace agentuser::planner
