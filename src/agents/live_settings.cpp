#include "agents/live_settings.h"

#include <fmt/core.h>

#include <algorithm>

#include "agents/secrets.h"
#include "base/files.h"
#include "base/text.h"
#include "network/address_filter.h"
#include "network/sandbox_network.h"
#include "sandbox/runtime_files.h"
#include "settings/document.h"

namespace agentuser {
namespace {

using Variables = std::map<std::string, std::string>;

std::vector<std::string> all_denials(const Terms& terms) {
  std::vector<std::string> deny = terms.settings.network.deny;
  deny.insert(deny.end(), terms.ceiling.deny.begin(), terms.ceiling.deny.end());
  return deny;
}

GatewayConfig gateway_config_of(const Record& record, const Terms& terms, const Started& started) {
  const NetworkSettings& network = terms.settings.network;
  GatewayConfig config{.agent = record.uid,
                       .owner = record.owner_uid,
                       .allowlist = network.mode != NetworkMode::kInternet,
                       .ask = network.mode == NetworkMode::kAsk,
                       .allow = network.allow,
                       .preset_hosts = started.hosts,
                       .deny = all_denials(terms),
                       .local_allow = terms.ceiling.local_allow,
                       .reserved_ports = terms.ceiling.reserved_ports,
                       .upstream_proxy = terms.policy.upstream_proxy};
  if (network.publish) {
    config.publish.emplace();
    for (const auto& port : *network.publish)
      config.publish->emplace_back(port.outside, port.inside);
  }
  return config;
}

/// A key that a preset knows goes to the gateway or nowhere: it never enters the sandbox.
void place_secrets(Secrets secrets, Variables& variables, std::optional<GatewayConfig>& gateway) {
  if (secrets.empty()) return;
  std::uint16_t port = kFirstKeyPort;
  for (const auto& route : key_routes()) {
    const auto key = secrets.extract(route.variable);
    if (key && gateway) {
      gateway->keys.push_back(
          {port, route.upstream, route.header, route.header_prefix, key.mapped().value});
      variables[route.variable] = kKeyPlaceholder;
      variables[route.base_url_variable] =
          fmt::format("http://127.0.0.1:{}{}", port, route.base_url_path);
    }
    ++port;
  }
  for (auto& [variable, secret] : secrets) {
    if (!secret.is_key) variables[variable] = std::move(secret.value);
  }
}

Variables login_variables(const Record& record, const Terms& terms, const Started& started) {
  Variables variables = started.environment;
  variables.insert({{"SHELL", "/bin/bash"}, {"GIT_CONFIG_SYSTEM", "/etc/gitconfig"}});
  // Or `git status` would give the agent an index of its own, which then hides the owner's commits.
  if (terms.settings.share == ShareMode::kReview) variables["GIT_OPTIONAL_LOCKS"] = "0";
  for (const auto& [variable, value] : terms.settings.env) variables[variable] = value;
  variables["HOME"] = record.name.home();
  variables["USER"] = variables["LOGNAME"] = record.name.user();
  variables["XDG_RUNTIME_DIR"] = "/run/user/" + std::to_string(record.uid);
  variables["AGENTUSER_NAME"] = record.name.str();
  variables["AGENTUSER_PROJECT"] = record.project();
  return variables;
}

std::string expiry_notice(const Record& record, const Terms& terms) {
  constexpr std::chrono::days kWarning{7};
  const auto expiry = expiry_of(record, terms.ceiling.lifetime);
  if (!expiry || *expiry - current_time() > kWarning) return "";
  return fmt::format(
      "agentuser: {} expires at {}; its home is then deleted, and the project is kept\n",
      record.name.str(), format_time(*expiry));
}

}  // namespace

Started started_with(const Record& record, const Terms& terms, const Survey& survey) {
  Started started{terms.settings, terms.ceiling.expose_roots, record.grant.expose,
                  survey.environment, survey.hosts};
  started.exposed.insert(started.exposed.end(), survey.expose.begin(), survey.expose.end());
  started.environment["PATH"] = join(survey.path, ":");
  return started;
}

void save_started(uid_t agent, const Started& started) {
  const Json json{{"settings", settings_to_json(started.settings)},
                  {"expose_roots", started.expose_roots},
                  {"exposed", started.exposed},
                  {"environment", started.environment},
                  {"hosts", started.hosts}};
  replace_file(RuntimeFiles(agent).started, dump_json(json), 0600);
}

std::optional<Started> load_started(uid_t agent) {
  constexpr std::size_t kMaxStartedBytes = 64U << 20U;
  const std::string file = RuntimeFiles(agent).started;
  const auto text = read_file_if_present(file, kMaxStartedBytes);
  if (!text) return std::nullopt;
  const Json json = parse_json(*text, file, kMaxStartedBytes);
  return Started{settings_from_json(json.at("settings")), json.at("expose_roots"),
                 json.at("exposed"), json.at("environment"), json.at("hosts")};
}

bool has_gateway(NetworkMode mode) {
  return mode != NetworkMode::kNone && mode != NetworkMode::kHost;
}

LiveSettings live_settings_of(const Record& record, const Terms& terms, const Started& started) {
  const NetworkMode mode = terms.settings.network.mode;
  LiveSettings live{.limits = terms.settings.limits, .owner_limits = terms.ceiling.limits};
  if (has_gateway(mode)) live.gateway = gateway_config_of(record, terms, started);
  Variables variables = login_variables(record, terms, started);
  place_secrets(load_secrets(record.name), variables, live.gateway);

  if (live.gateway) live.denied_ranges = gateway_denied_ranges(*live.gateway).ranges;
  if (mode == NetworkMode::kHost) {
    live.denied_ranges = host_mode_denied_ranges(terms.settings.network.allow, all_denials(terms),
                                                 terms.ceiling.local_allow)
                             .ranges;
  }
  std::string& environment = live.view[base_name(kEnvironmentFile)];
  for (const auto& [variable, value] : variables)
    environment.append(variable).append("=").append(value).push_back('\0');
  live.view["notice"] = expiry_notice(record, terms);
  live.view["resolv.conf"] = mode == NetworkMode::kHost
                                 ? read_file_if_present("/etc/resolv.conf").value_or("")
                                 : sandbox_resolv_conf();
  return live;
}

bool must_restart(const Started& started, const Terms& terms) {
  const Settings& was = started.settings;
  const Settings& now = terms.settings;
  const auto is_under = [](const std::string& path, const std::vector<std::string>& roots) {
    return std::ranges::any_of(roots,
                               [&](const std::string& root) { return is_within(path, root); });
  };
  const auto lost_its_root = [&](const std::string& path) {
    return is_under(path, started.expose_roots) && !is_under(path, terms.ceiling.expose_roots);
  };
  return (was.network.mode == NetworkMode::kHost) != (now.network.mode == NetworkMode::kHost) ||
         (was.gpu && !terms.ceiling.gpu) ||
         (was.user_namespaces && !terms.ceiling.user_namespaces) ||
         std::ranges::any_of(started.exposed, lost_its_root);
}

bool view_differs(const Settings& started, const Settings& wanted) {
  return started.presets != wanted.presets || started.files != wanted.files ||
         started.user_namespaces != wanted.user_namespaces || started.gpu != wanted.gpu;
}

}  // namespace agentuser
