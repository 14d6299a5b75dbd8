#include "owner/bridge/owners_git.h"

#include <fmt/core.h>

#include "lib/base/credential_text.h"
#include "lib/base/error.h"
#include "lib/base/locations.h"
#include "lib/base/text.h"
#include "lib/net/remote_url.h"
#include "owner/bridge/owner_session.h"
#include "owner/bridge/rules.h"

namespace agentuser::owner::bridge {
namespace {

constexpr char kGit[] = "/usr/bin/git";
/// The first copy of a large repository has to fit.
constexpr std::chrono::hours kGitTimeout{2};

// clang-format off
constexpr std::array<std::pair<const char*, const char*>, 12> kBridgeSettings{{
    {"core.hooksPath", kBridgeHooks},
    // A mirror that a power cut had damaged would fail every later fetch.
    {"core.fsync", "committed,reference"},
    {"gc.autoDetach", "false"},
    {"uploadpack.allowFilter", "true"},
    // Everything in a mirror came from the remote, so the agent may have any of it.
    {"uploadpack.allowAnySHA1InWant", "true"},
    {"receive.fsckObjects", "true"},
    {"receive.maxInputSize", "2g"},
    // The agent's objects stay packed, since a small pack can unpack to any size.
    {"receive.unpackLimit", "1"},
    {"receive.autoGc", "false"},
    {"receive.advertiseAtomic", "false"},
    {"http.lowSpeedLimit", "1"},
    {"http.lowSpeedTime", "600"},
}};
// clang-format on

}  // namespace

OwnersGit::OwnersGit(const LentRemotes& lent, int caller) : caller_(caller) {
  Variables variables = find_ways_out();
  for (const std::string& entry : lent.variables)
    variables[entry.substr(0, entry.find('='))] = entry.substr(entry.find('=') + 1);
  // Nobody is there to answer a prompt.
  variables.insert({{"LC_ALL", "C"},
                    {"GIT_CONFIG_NOSYSTEM", "1"},
                    {"GIT_CONFIG_GLOBAL", "/dev/null"},
                    {"GIT_ALLOW_PROTOCOL", "ssh:https:http:file"},
                    {"GIT_TERMINAL_PROMPT", "0"},
                    {"GCM_INTERACTIVE", "never"},
                    {"SSH_ASKPASS_REQUIRE", "never"}});
  auto settings = lent.settings;
  settings.insert(settings.end(), kBridgeSettings.begin(), kBridgeSettings.end());
  for (std::size_t index = 0; index < settings.size(); ++index) {
    variables[fmt::format("GIT_CONFIG_KEY_{}", index)] = settings[index].first;
    variables[fmt::format("GIT_CONFIG_VALUE_{}", index)] = settings[index].second;
  }
  variables["GIT_CONFIG_COUNT"] = std::to_string(settings.size());
  environment_ = environment_with(std::move(variables));
}

Output OwnersGit::attempt(const std::string& directory, const std::vector<std::string>& arguments,
                          std::string_view input) const {
  Command command{{kGit, "-C", directory}, environment_};
  command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
  command.leads_group = true;
  return base::run(std::move(command), input, kGitTimeout, caller_);
}

std::string OwnersGit::run(const std::string& directory, const std::vector<std::string>& arguments,
                           std::string_view input) const {
  Output output = attempt(directory, arguments, input);
  if (output.status != 0) throw GitFailure(for_the_agent(output.err));
  if (output.out.ends_with('\n')) output.out.pop_back();
  return output.out;
}

void OwnersGit::serve(const std::vector<std::string>& arguments, int stream) const {
  // Its complaints are about the agent's bytes, and would let the agent write in the journal.
  Command command{{kGit}, environment_, {stream, stream, -1}};
  command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
  Child(command).wait();
}

void OwnersGit::require_reachable(const BridgeConfig& config, const std::string& url) const {
  const auto server = net::server_of_remote(url);
  if (!server) throw Error("your user's git does not reach this remote over ssh or HTTPS");
  const std::uint16_t web_port = url.starts_with("http:") ? 80 : 443;
  if (!server->is_ssh)
    return bridge::require_reachable(config, server->host, server->port.value_or(web_port));
  if (config.deny.empty() && !config.local_allow) return;

  const std::string target =
      server->user.empty() ? server->host : server->user + "@" + server->host;
  const Output output =
      base::run({{"/usr/bin/ssh", "-G", "--", target}, environment_}, {}, std::chrono::seconds(10));
  if (output.status != 0) throw GitFailure(for_the_agent(output.err));
  Variables settings;
  for (const std::string& line : split(output.out, '\n'))
    settings[line.substr(0, line.find(' '))] = line.substr(line.find(' ') + 1);
  const std::uint16_t port =
      server->port.value_or(parse_integer<std::uint16_t>(settings["port"]).value_or(22));
  for (const std::string& host : {server->host, settings["hostname"]})
    bridge::require_reachable(config, host, port);
}

std::string for_the_agent(const std::string& said) {
  constexpr std::size_t kMostSaid = 4096;
  std::vector<std::string> lines;
  std::size_t size = 0;
  for (std::string line : split(trim(said), '\n')) {
    // The agent's git puts this before each line of a hook's.
    if (line.starts_with("remote:")) line.erase(0, std::size("remote:") - 1);
    lines.push_back(holds_credential(line) ? "(a line that may hold a credential is left out)"
                                           : printable(trim(line).substr(0, kMostSaid)));
    size += lines.back().size() + 1;
    if (size > kMostSaid) break;
  }
  return join(lines, "\n");
}

}  // namespace agentuser::owner::bridge
