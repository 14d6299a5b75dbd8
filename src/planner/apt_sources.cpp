#include "planner/apt_sources.h"

#include <sys/stat.h>

#include <algorithm>
#include <set>

#include "lib/base/credential_text.h"
#include "lib/base/error.h"
#include "lib/base/files.h"
#include "lib/base/text.h"
#include "lib/net/host_rule.h"
#include "lib/net/remote_url.h"

namespace agentuser::planner {
namespace {

constexpr std::size_t kMaxAptFileBytes = 16U << 20U;

std::string url_without_credentials(std::string url) {
  const std::size_t start = url.find("://") + 3;
  if (const std::size_t at = url.rfind('@'); at != url.npos && at >= start)
    url.erase(start, at + 1 - start);
  // Some vendors put the customer's token in the query or the path.
  std::vector<std::string> parts = split(url.substr(start, url.find('?', start) - start), '/');
  for (std::size_t index = 1; index < parts.size(); ++index) {
    if (holds_credential(parts[index], Suspicion::kRandomWords)) parts[index] = "left-out";
  }
  return url.substr(0, start) + join(parts, "/");
}

void add_host(std::vector<std::string>& hosts, const std::string& url) try {
  // A transport can stand before the scheme, as in "mirror+https".
  const std::size_t plus = url.rfind('+', url.find("://"));
  const auto server = net::server_of_remote(url.substr(plus == url.npos ? 0 : plus + 1));
  if (!server || server->is_ssh) return;
  hosts.push_back(
      net::HostRule::parse(net::rule_for(server->host, server->port.value_or(443))).str());
} catch (const Error&) {
  return;  // apt could not reach such a host either.
}

/// The files at these places, or directly in them, that are root's and that anyone may read.
std::map<std::string, std::string> read_public(std::initializer_list<const char*> places) {
  std::map<std::string, std::string> files;
  const auto add = [&](const std::string& path) {
    struct stat status {};
    if (::stat(path.c_str(), &status) != 0) return false;
    if (S_ISREG(status.st_mode) && status.st_uid == 0 && (status.st_mode & S_IROTH) != 0)
      run_and_log([&] { files[path] = read_file(path, kMaxAptFileBytes); });
    return S_ISDIR(status.st_mode) && (status.st_mode & S_IROTH) != 0;
  };
  for (const char* name : places) {
    const std::string place = join_path("/etc/apt", name);
    if (!add(place)) continue;
    for (const std::string& entry : list_directory(place)) add(join_path(place, entry));
  }
  return files;
}

std::map<std::string, std::string> read_sources() {
  auto files = read_public({"sources.list", "sources.list.d", "mirrors"});
  // apt ignores backups, such as NAME.list.save.
  std::erase_if(files, [](const auto& file) {
    return parent_path(file.first).ends_with(".d") && !file.first.ends_with(".list") &&
           !file.first.ends_with(".sources");
  });
  return files;
}

}  // namespace

AptSources clean_apt_sources(std::string_view text) {
  AptSources sources;
  for (std::string line : split(text, '\n')) {
    if (trim(line).starts_with('#')) continue;
    line.erase(std::min({line.find(" #"), line.find("\t#"), line.size()}));
    std::vector<std::string> row = words(line);
    for (std::string& word : row) {
      if (word.find("://") == word.npos) continue;
      word = url_without_credentials(word);
      add_host(sources.hosts, word.starts_with("URIs:") ? word.substr(5) : word);
    }
    // In the newer format, a line that starts with a space continues the one above.
    const bool continues = !row.empty() && (line.starts_with(' ') || line.starts_with('\t'));
    sources.text += (continues ? " " : "") + join(row, " ") + "\n";
  }
  return sources;
}

std::map<std::string, std::string> read_apt_files() {
  auto files =
      read_public({"preferences", "preferences.d", "trusted.gpg", "trusted.gpg.d", "keyrings"});
  for (const auto& [path, text] : read_sources()) files[path] = clean_apt_sources(text).text;
  return files;
}

std::vector<std::string> read_apt_hosts() {
  std::set<std::string> hosts;
  for (const auto& file : read_sources())
    std::ranges::copy(clean_apt_sources(file.second).hosts, std::inserter(hosts, hosts.end()));
  return {hosts.begin(), hosts.end()};
}

}  // namespace agentuser::planner
