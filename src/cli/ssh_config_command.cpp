// `ssh-config`: Host blocks with which an editor or another computer reaches an agent.
#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>

#include "cli/commands.h"
#include "cli/daemon_link.h"
#include "cli/views/format.h"
#include "lib/protocol/reports.h"

namespace agentuser::cli {
namespace {

// An editor may bring an ssh client that does not read the workstation's settings for agents, so
// each block is whole. Through the jump, sshd sees a login from its own loopback, as it must.
constexpr std::string_view kBlocks = R"(# For an editor on this workstation.
Host {agent}
    HostName localhost
    Port {port}
    User {agent}
    IdentityFile ~/.ssh/agentuser_ed25519
    IdentitiesOnly yes
    NoHostAuthenticationForLocalhost yes

# For another computer. Copy your agents' key there once:
#   scp -P {port} {owner}@{address}:.ssh/agentuser_ed25519 ~/.ssh/agentuser_{workstation}
Host {agent}.{workstation}
    HostName localhost
    Port {port}
    User {agent}
    ProxyJump {owner}@{address}:{port}
    HostKeyAlias {known_as}
    IdentityFile ~/.ssh/agentuser_{workstation}
    IdentitiesOnly yes
)";

/// ssh passes these to a shell, and NSS or the environment may hold anything.
std::string require_plain(std::string word, const char* what) {
  if (word.empty() || word.starts_with('-') ||
      to_lower(word).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._:@-") != word.npos) {
    throw Error(
        fmt::format("{} cannot be written in ssh's configuration: {}", what, printable(word)),
        "write the block by hand, as the manual's page on remote work shows");
  }
  return word;
}

}  // namespace

int ssh_config_command(const Invocation& invocation) {
  const auto status = DaemonLink().call<StatusReply>("Status", invocation.name.value(), {});
  std::array<char, 256> name{};
  check(::gethostname(name.data(), name.size() - 1), "read the workstation's name");
  const std::string host_name = require_plain(name.data(), "the workstation's name");

  // Whoever came by ssh has shown an address and a port that work from their computer.
  const char* connection = std::getenv("SSH_CONNECTION");
  const std::vector<std::string> ends = words(connection != nullptr ? connection : "");
  const bool came_by_ssh = ends.size() == 4;
  const std::uint16_t port =
      (came_by_ssh ? parse_integer<std::uint16_t>(ends[3]) : std::nullopt).value_or(22);
  const bool has_address =
      came_by_ssh && ends[0] != ends[2] && ends[2].find('%') == std::string::npos;
  const std::string address = has_address ? require_plain(ends[2], "SSH_CONNECTION") : host_name;

  std::string text = fmt::format(
      kBlocks, fmt::arg("agent", status.user), fmt::arg("port", port),
      fmt::arg("owner", require_plain(status.owner, "the owner's name")),
      fmt::arg("workstation", split(host_name, '.').front()),
      fmt::arg("address", address.find(':') == address.npos ? address : "[" + address + "]"),
      fmt::arg("known_as", port == 22 ? address : fmt::format("[{}]:{}", address, port)));
  for (const PublishedPort& published : status.ports)
    text += fmt::format("    LocalForward {0} localhost:{0}\n", published.inside);
  if (status.ports.empty()) text += "    # For a server inside: LocalForward 3000 localhost:3000\n";
  views::print_result(text);
  return 0;
}

}  // namespace agentuser::cli
