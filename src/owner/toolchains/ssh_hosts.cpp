#include "owner/toolchains/ssh_hosts.h"

#include <fmt/format.h>

#include "lib/base/capture.h"
#include "lib/base/error.h"
#include "lib/base/wildcards.h"
#include "lib/net/remote_url.h"

namespace agentuser::owner::toolchains {
namespace {

// These are the system's, because programs on the owner's PATH could be anything.
constexpr char kSsh[] = "/usr/bin/ssh";
constexpr char kSshKeygen[] = "/usr/bin/ssh-keygen";
constexpr std::chrono::seconds kSshTimeout{5};
constexpr std::size_t kMaxSshFiles = 256;
constexpr std::size_t kMaxKnownHostsBytes = 16U << 20U;
constexpr std::array kAddressKeywords = {"hostname", "port", "user", "hostkeyalias"};
constexpr std::array kRouteKeywords = {"proxyjump", "proxycommand"};

/// ssh would run the commands of "Match exec", and follow an Include into a tree that an agent can
/// write. So it is given one text, which has only the lines that decide an address.
struct SshConfig {
  std::string text;
  std::set<std::string> read_files;
  std::set<std::string> known_hosts;
  /// A file that ssh would read, and that an agent can write or make.
  std::optional<std::string> untrusted;

  // NOLINTNEXTLINE(misc-no-recursion): no file is read twice, and their number is limited.
  void add_file(const Owner& owner, const std::string& path, const std::string& directory) {
    if (read_files.size() == kMaxSshFiles || !read_files.insert(path).second) return;
    if (owner.files.untrusted_match(path)) untrusted = path;
    for (std::string line : split(owner.files.read_text(path), '\n')) {
      line = trim(line);
      const std::size_t end = std::min(line.find_first_of("= \t"), line.size());
      const std::string keyword = to_lower(line.substr(0, end));
      const std::string rest =
          line.substr(std::min(line.find_first_not_of("= \t", end), line.size()));
      if (keyword == "host" || keyword == "match") {
        const bool runs = keyword == "match" && to_lower(rest).find("exec") != rest.npos;
        text += block_ = runs ? "Match !all\n" : line + "\n";
      } else if (matches_any(keyword, kAddressKeywords) || matches_any(keyword, kRouteKeywords)) {
        text += line + "\n";
      } else if (keyword == "userknownhostsfile") {
        for (const std::string& file : quoted_words(rest))
          known_hosts.insert(owner.with_home(file));
      } else if (keyword == "include") {
        include(owner, quoted_words(rest), directory);
      }
    }
  }

 private:
  // NOLINTNEXTLINE(misc-no-recursion)
  void include(const Owner& owner, const std::vector<std::string>& patterns,
               const std::string& directory) {
    const std::string outer = block_;
    for (const std::string& word : patterns) {
      std::string pattern = owner.with_home(word);
      if (!pattern.starts_with('/')) pattern = join_path(directory, pattern);
      if (const auto file = owner.files.untrusted_match(pattern)) untrusted = file;
      for (const std::string& file : owner.files.matches(pattern)) {
        add_file(owner, file, directory);
        text += block_ = outer;
      }
    }
  }

  std::string block_ = "Match all\n";
};

std::map<std::string, std::string> resolved_by_ssh(const std::string& config,
                                                   const std::string& host) {
  const Output output = run({{kSsh, "-G", "-F", "/dev/stdin", "--", host}}, config, kSshTimeout);
  if (output.status != 0) throw Error("ssh refuses its configuration");
  std::map<std::string, std::string> settings;
  for (const std::string& line : split(output.out, '\n'))
    settings[line.substr(0, line.find(' '))] = line.substr(line.find(' ') + 1);
  return settings;
}

/// The owner's line may name other hosts too, so each is written anew.
std::string keys_of(const std::string& known_hosts, const std::string& name) {
  const Output output =
      run({{kSshKeygen, "-F", name, "-f", "/dev/stdin"}}, known_hosts, kSshTimeout);
  std::string lines;
  for (const std::string& line : split(output.out, '\n')) {
    std::vector<std::string> fields = words(line);
    const std::size_t at = line.starts_with('@') ? 1 : 0;
    if (line.starts_with('#') || fields.size() < at + 3) continue;
    fields.resize(at + 3);
    fields[at] = name;
    lines += join(fields, " ") + "\n";
  }
  return lines;
}

std::vector<HomeFile> ssh_files(const Owner& owner, const SshConfig& config,
                                const std::set<std::string>& hosts, const Omissions& left_out) try {
  std::string known_hosts;
  for (const std::string& file : config.known_hosts)
    known_hosts += owner.files.read(file, kMaxKnownHostsBytes).value_or("") + "\n";
  std::string stanzas;
  std::string keys;
  for (const std::string& remote : hosts) {
    const std::string host = remote.substr(0, remote.find(':'));
    auto settings = resolved_by_ssh(config.text, host);
    const std::map<std::string, std::string> defaults{{"hostname", to_lower(host)},
                                                      {"port", "22"},
                                                      {"user", owner.request.owner.name},
                                                      {"hostkeyalias", ""}};
    std::string lines;
    for (const auto& [keyword, usual] : defaults) {
      if (settings[keyword] != usual) lines += fmt::format("  {} {}\n", keyword, settings[keyword]);
    }
    if (!lines.empty()) stanzas += fmt::format("Host {}\n{}", host, lines);
    for (const std::string keyword : kRouteKeywords) {
      if (settings.contains(keyword))
        left_out.proxy(fmt::format("~/.ssh/config: {} for {}", keyword, host));
    }
    if (host != remote) settings["port"] = remote.substr(host.size() + 1);
    const std::string& name = settings["hostname"];
    keys += keys_of(known_hosts, !settings["hostkeyalias"].empty() ? settings["hostkeyalias"]
                                 : settings["port"] == "22"
                                     ? name
                                     : fmt::format("[{}]:{}", name, settings["port"]));
  }
  std::vector<HomeFile> files;
  // What the agent adds comes after the last line, and is for every host.
  if (!stanzas.empty()) files.push_back({".ssh/config", stanzas + "Match all\n", Renewal::kLines});
  if (!keys.empty()) files.push_back({".ssh/known_hosts", keys, Renewal::kLines});
  return files;
} catch (const Error&) {
  left_out.unreadable("~/.ssh/config");
  return {};
}

}  // namespace

std::string ssh_host_of(const std::string& url) {
  const auto server = net::server_of_remote(url);
  if (!server || !server->is_ssh || server->host.find(':') != url.npos) return "";
  return server->host + (server->port ? ":" + std::to_string(*server->port) : "");
}

std::optional<std::string> carry_ssh_hosts(const Owner& owner, Carried& carried,
                                           const std::set<std::string>& hosts) {
  if (hosts.empty() || !is_program(kSsh)) return std::nullopt;
  const std::string directory = owner.expanded("~/.ssh");
  SshConfig config;
  config.known_hosts = {directory + "/known_hosts", directory + "/known_hosts2"};
  config.add_file(owner, directory + "/config", directory);
  config.text += "Match all\n";
  config.add_file(owner, "/etc/ssh/ssh_config", "/etc/ssh");

  FileStamp stamp;
  stamp.add(config.text);
  for (const std::string& host : hosts) stamp.add(host);
  for (const std::string& file : config.known_hosts)
    stamp.add_file(owner.files.resolve(file).value_or(Resolved{}).path);
  carried.home.add_later(std::to_string(stamp.value()),
                         [&owner, config, hosts](const Omissions& left_out) {
                           return ssh_files(owner, config, hosts, left_out);
                         });
  return config.untrusted;
}

}  // namespace agentuser::owner::toolchains
