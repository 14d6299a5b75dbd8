#include "owner/toolchains/lent_remotes.h"

#include <sys/stat.h>

#include "lib/base/credential_text.h"
#include "lib/base/wildcards.h"
#include "lib/net/remote_url.h"

namespace agentuser::owner::toolchains {
namespace {

constexpr std::size_t kMaxRemotes = 256;
constexpr std::size_t kMaxRemoteUrlBytes = 2048;

/// The bridge's git has no other setting of the owner's, so none can change what it serves.
constexpr std::array kReachingKeys = {"credential.*", "core.sshcommand", "ssh.variant",
                                      "http.*",       "url.*",           "protocol.version"};
constexpr std::array kReachingVariables = {"XDG_CONFIG_HOME", "SSL_CERT_FILE", "GIT_SSL_CAINFO"};

/// A URL with a credential in it works inside as it is.
bool needs_owners_credentials(const std::string& url) {
  const auto server = net::server_of_remote(url);
  return server && url.size() <= kMaxRemoteUrlBytes && is_printable(url) &&
         server->user.find(':') == url.npos && !holds_credential(server->user);
}

std::string subsection_of(const std::string& key) {
  const std::size_t first = key.find('.') + 1;
  return key.substr(first, key.rfind('.') - first);
}

bool is_submodules_url(const GitSetting& setting) {
  return matches_any(setting.key, std::array{"submodule.*.url"});
}

class RemoteLender {
 public:
  RemoteLender(const Owner& owner, Carried& carried, const std::vector<GitSetting>& settings)
      : owner_(owner), carried_(carried), settings_(settings) {
    // An include is listed before what it includes, so the first is the repository's own file.
    const auto first = std::ranges::find(settings, "local", &GitSetting::scope);
    for (const GitSetting& setting : settings) {
      if (setting.scope != "local" || setting.origin != first->origin) continue;
      own_.push_back(setting);
      if (setting.key == kAgentsRemoteKey) agents_urls_.insert(setting.value);
    }
  }

  void lend(const std::optional<std::string>& untrusted) {
    std::vector<Remote> remotes = find_remotes();
    if (remotes.empty()) return;
    if (!has_been_judged(own_.front().origin)) {
      return leave_out(
          "git's remotes", "are in a file that is not yours, or is not yet checked",
          "agentuser sync " + owner_.request.name + "; agentuser stop " + owner_.request.name);
    }
    if (owner_.request.settings.git == GitMode::kOpen) {
      return leave_out("git's remotes", R"(could be the agent's, since files.git is "open")",
                       "agentuser stop; check git config --local --list, all of which will count "
                       "as yours; agentuser modify --set files.git=guarded");
    }
    if (untrusted) {
      return leave_out("git's remotes",
                       "are reached through " + owner_.files.abbreviated(*untrusted) +
                           ", which an agent can change",
                       "move it out of every agent's project");
    }
    if (path_exists(join_path(owner_.variables.project, ".gitmodules")) &&
        std::ranges::none_of(own_, is_submodules_url)) {
      leave_out("git's submodules", "are not initialised, so the agent cannot fetch a private one",
                "git submodule init; agentuser stop " + owner_.request.name);
    }
    carried_.tools.remotes = remotes;
    carried_.remotes = {std::move(remotes), reaching_settings(), reaching_variables()};
  }

 private:
  void leave_out(const std::string& item, const std::string& reason, const std::string& remedy) {
    if (owner_.request.settings.lends_remotes) carried_.left_out.add(item, reason, remedy);
  }

  /// Whether the keeper has marked the agent's remotes in the file, and taken out its programs.
  [[nodiscard]] bool has_been_judged(const std::string& origin) const {
    const std::string& project = owner_.variables.project;
    struct stat status {};
    return ::stat((origin.starts_with('/') ? origin : join_path(project, origin)).c_str(),
                  &status) == 0 &&
           status.st_uid == owner_.request.owner.uid &&
           status.st_ctim.tv_sec < owner_.request.unjudged_since.value_or(INT64_MAX);
  }

  bool may_lend(const std::string& url) {
    if (!needs_owners_credentials(url)) return false;
    if (!agents_urls_.contains(url)) return true;
    leave_out(url, "is a remote that an agent wrote",
              "if you want it too: git config --fixed-value --unset agentuser.agentsRemote URL");
    return false;
  }

  [[nodiscard]] std::vector<std::string> values_of(const std::string& key) const {
    std::vector<std::string> values;
    for (const GitSetting& setting : own_) {
      if (setting.key == key) values.push_back(setting.value);
    }
    return values;
  }

  std::vector<Remote> find_remotes() {
    std::vector<Remote> remotes;
    std::set<std::string> seen;
    for (const GitSetting& setting : own_) {
      const bool is_submodule = is_submodules_url(setting);
      // git fetches from a remote's first URL.
      if ((!is_submodule && !matches_any(setting.key, std::array{"remote.*.url"})) ||
          !seen.insert(setting.key).second || !is_printable(setting.key) ||
          !may_lend(setting.value)) {
        continue;
      }
      if (remotes.size() == kMaxRemotes) {
        leave_out(setting.value, "is past the limit of 256 remotes and submodules",
                  "fetch it outside the sandbox");
        break;
      }
      Remote remote{is_submodule ? "origin" : subsection_of(setting.key), setting.value};
      if (!is_submodule) {
        remote.push_urls = values_of("remote." + remote.name + ".pushurl");
        if (remote.push_urls.empty()) remote.push_urls = values_of(setting.key);
        std::erase_if(remote.push_urls, [&](const std::string& url) { return !may_lend(url); });
      }
      remotes.push_back(std::move(remote));
    }
    return remotes;
  }

  [[nodiscard]] std::vector<std::pair<std::string, std::string>> reaching_settings() const {
    std::vector<std::pair<std::string, std::string>> chosen;
    for (const GitSetting& setting : settings_) {
      // The guard lets none of these stay in the repository's own file if an agent wrote it.
      const bool is_trusted = owner_.files.exists(setting.origin) ||
                              (setting.scope == "local" && setting.origin == own_.front().origin);
      if (is_trusted && matches_any(setting.key, kReachingKeys))
        chosen.emplace_back(setting.key, setting.value);
    }
    return chosen;
  }

  [[nodiscard]] std::vector<std::string> reaching_variables() const {
    // A credential helper may be anywhere on the owner's PATH that no agent can write.
    std::vector<std::string> path = split(owner_.variable("PATH"), ':');
    std::erase_if(path, [&](const std::string& entry) { return !owner_.files.exists(entry); });
    path.insert(path.end(), {"/usr/bin", "/bin"});
    std::vector<std::string> variables{"PATH=" + join(path, ":")};
    for (const std::string name : kReachingVariables) {
      if (owner_.files.exists(owner_.variable(name)))
        variables.push_back(name + "=" + owner_.variable(name));
    }
    return variables;
  }

  const Owner& owner_;
  Carried& carried_;
  const std::vector<GitSetting>& settings_;
  std::vector<GitSetting> own_;
  std::set<std::string> agents_urls_;
};

}  // namespace

void lend_remotes(const Owner& owner, Carried& carried, const std::vector<GitSetting>& settings,
                  const std::optional<std::string>& untrusted) {
  RemoteLender(owner, carried, settings).lend(untrusted);
}

}  // namespace agentuser::owner::toolchains
