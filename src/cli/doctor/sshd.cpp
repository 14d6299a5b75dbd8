#include "cli/doctor/sshd.h"

#include <fnmatch.h>
#include <netinet/in.h>

#include <algorithm>
#include <fstream>

#include "lib/base/files.h"
#include "lib/base/locations.h"
#include "lib/base/process.h"
#include "lib/base/text.h"

namespace agentuser::cli::doctor {
namespace {

constexpr char kSshdProgram[] = "/usr/sbin/sshd";
constexpr char kSshdConfigFile[] = "/etc/ssh/sshd_config";
constexpr char kSshProgram[] = "/usr/bin/ssh";
/// Stands for an agent that is yet to be made.
constexpr char kAnyAgent[] = "agent-example";
constexpr char kThenReload[] = ", then: sudo systemctl reload ssh";

std::set<std::uint16_t> ports_listening_on_localhost() {
  constexpr std::string_view kListening = "0A";
  // The kernel prints each 32 bits of an address in the machine's byte order.
  const auto reaches_localhost = [](const std::string& address) {
    const auto last = ntohl(
        static_cast<std::uint32_t>(std::stoul(address.substr(address.size() - 8), nullptr, 16)));
    const bool rest_is_zero = address.find_first_not_of('0') >= address.size() - 8;
    return rest_is_zero && (last == 0 || last == (address.size() == 8 ? INADDR_LOOPBACK : 1));
  };
  std::set<std::uint16_t> ports;
  for (const char* table : {"/proc/net/tcp", "/proc/net/tcp6"}) {
    std::ifstream file(table);
    for (std::string line; std::getline(file, line);) {
      const auto fields = words(line);
      if (fields.size() < 4 || fields[3] != kListening) continue;
      const auto local = split(fields[1], ':');
      if (reaches_localhost(local.at(0))) {
        ports.insert(static_cast<std::uint16_t>(std::stoul(local.at(1), nullptr, 16)));
      }
    }
  }
  return ports;
}

std::optional<std::uint16_t> open_sshd_port(const SshdConfig& config,
                                            const std::set<std::uint16_t>& listening) {
  const SshdSetting* port = config.find("port");
  std::vector<std::string> texts = port != nullptr ? port->values : std::vector<std::string>{"22"};
  if (const SshdSetting* addresses = config.find("listenaddress")) {
    for (const auto& address : addresses->values) {
      const bool has_port = std::ranges::count(address, ':') == 1 || address.starts_with('[');
      if (has_port) texts.push_back(address.substr(address.rfind(':') + 1));
    }
  }
  std::optional<std::uint16_t> found;
  for (const auto& text : texts) {
    const auto number = parse_integer<std::uint16_t>(text);
    if (number && listening.contains(*number) && (!found || *number == 22)) found = number;
  }
  return found;
}

bool pattern_matches(const std::string& pattern, const char* text) {
  return ::fnmatch(pattern.c_str(), text, 0) == 0;
}

/// `setting` holds patterns, each NAME or NAME@HOSTS.
bool lists_local_login(const SshdSetting& setting, const char* name) {
  const auto is_localhost = [](const std::string& host) {
    return pattern_matches(host, "127.0.0.1") || pattern_matches(host, "::1") ||
           host.starts_with("127.0.0.") || host.starts_with("::1/");
  };
  return std::ranges::any_of(setting.values, [&](const std::string& value) {
    const auto at = value.find('@');
    return pattern_matches(value.substr(0, at), name) &&
           (at == std::string::npos ||
            std::ranges::any_of(split(value.substr(at + 1), ','), is_localhost));
  });
}

void judge_access_lists(const SshdConfig& config, std::vector<Finding>& findings) {
  struct AccessList {
    std::string keyword;
    const char* name;
    std::string entry;
  };
  for (const AccessList& list : {AccessList{"AllowUsers", kAnyAgent, "agent-*"},
                                 AccessList{"AllowGroups", kAgentGroup, kAgentGroup},
                                 AccessList{"DenyUsers", kAnyAgent, "agent-*"},
                                 AccessList{"DenyGroups", kAgentGroup, kAgentGroup}}) {
    const SshdSetting* setting = config.find(to_lower(list.keyword));
    const bool allows = list.keyword.starts_with("Allow");
    if (setting == nullptr || lists_local_login(*setting, list.name) == allows) continue;
    findings.push_back(
        {"sshd", Health::kFailed, list.keyword + " at " + setting->location + " keeps agents out",
         (allows ? "add " + list.entry + " to it" : "make it leave out " + list.entry) +
             kThenReload});
  }
}

void judge_sshd_settings(const SshdConfig& config, std::vector<Finding>& findings) {
  const auto first_value = [&config](const std::string& keyword) {
    const SshdSetting* setting = config.find(keyword);
    return setting == nullptr ? "" : setting->values.front();
  };
  if (!first_value("authorizedkeyscommand").ends_with("/agentuser-keys")) {
    findings.push_back({"sshd", Health::kFailed,
                        "sshd does not read /etc/ssh/sshd_config.d/agentuser.conf",
                        std::string("put `Include /etc/ssh/sshd_config.d/*.conf` first in ") +
                            kSshdConfigFile + kThenReload});
  }
  if (to_lower(first_value("usepam")) != "yes") {
    const SshdSetting* setting = config.find("usepam");
    findings.push_back({"sshd", Health::kFailed, "UsePAM is off, so sshd refuses every agent",
                        "set `UsePAM yes` at " +
                            (setting != nullptr ? setting->location : kSshdConfigFile) +
                            kThenReload});
  }
  judge_access_lists(config, findings);
}

}  // namespace

std::vector<Finding> judge_sshd(const SshdConfig& config,
                                const std::set<std::uint16_t>& listening) {
  std::vector<Finding> findings;
  if (!config.settings.empty()) judge_sshd_settings(config, findings);
  if (!config.unreadable_files.empty()) {
    findings.push_back({"sshd", Health::kWarning,
                        "cannot read, and so did not check, " + join(config.unreadable_files, ", "),
                        "sudo agentuser doctor"});
  }
  const auto port = open_sshd_port(config, listening);
  if (!port) {
    findings.push_back({"sshd", Health::kWarning,
                        "sshd is not listening on localhost; `agentuser run` works without it",
                        config.find("listenaddress") == nullptr
                            ? "sudo systemctl enable --now ssh"
                            : "add `ListenAddress 127.0.0.1`, then: sudo systemctl restart ssh"});
  } else if (*port != 22) {
    const std::string number = std::to_string(*port);
    findings.push_back({"sshd", Health::kWarning, "sshd is on port " + number + ", not 22",
                        "ssh -p " + number + " agent-NAME@localhost"});
  }
  if (findings.empty()) findings.push_back({"sshd", Health::kOk, "sshd lets agents log in"});
  return findings;
}

std::vector<Finding> examine_sshd() {
  if (!path_exists(kSshdProgram)) {
    return {{"sshd", Health::kWarning, "sshd is not installed; `agentuser run` works without it",
             "sudo apt install openssh-server"}};
  }
  const SshdConfig config = read_sshd_config(kSshdConfigFile);
  std::vector<Finding> findings = judge_sshd(config, ports_listening_on_localhost());
  const SshdSetting* startups = config.find("maxstartups");
  findings.push_back({"ssh-logins", Health::kOk,
                      "past " +
                          (startups != nullptr ? split(startups->values.front(), ':')[0] : "10") +
                          " logins that begin at once, sshd's MaxStartups drops some"});
  return findings;
}

Finding examine_ssh_client() {
  if (!path_exists(kSshProgram)) {
    return {"ssh", Health::kWarning, "ssh is not installed; `agentuser run` works without it",
            "sudo apt install openssh-client"};
  }
  const std::string options =
      run_checked({kSshProgram, "-G", std::string(kAnyAgent) + "@localhost"});
  if (options.find("/agentuser_ed25519") != std::string::npos) {
    return {"ssh", Health::kOk, "ssh offers agents their owner's key"};
  }
  return {"ssh", Health::kWarning, "ssh does not read /etc/ssh/ssh_config.d/agentuser.conf",
          "put `Include /etc/ssh/ssh_config.d/*.conf` first in /etc/ssh/ssh_config"};
}

std::optional<std::uint16_t> agents_ssh_port() {
  if (!path_exists(kSshdProgram)) return std::nullopt;
  const SshdConfig config = read_sshd_config(kSshdConfigFile);
  const auto listening = ports_listening_on_localhost();
  const bool refuses =
      std::ranges::count(judge_sshd(config, listening), Health::kFailed, &Finding::health) != 0;
  return refuses ? std::nullopt : open_sshd_port(config, listening);
}

}  // namespace agentuser::cli::doctor
