#include "owner/toolchains/git_config.h"

#include <fmt/format.h>

#include <climits>

#include "lib/base/capture.h"
#include "lib/base/credential_text.h"
#include "lib/base/formatting.h"
#include "lib/base/wildcards.h"
#include "owner/toolchains/lent_remotes.h"
#include "owner/toolchains/named_files.h"
#include "owner/toolchains/settings_filter.h"
#include "owner/toolchains/ssh_hosts.h"

namespace agentuser::owner::toolchains {
namespace {

// This is the system's git, because one on the owner's PATH could be anything.
constexpr char kGit[] = "/usr/bin/git";

constexpr std::array kIdentityKeys = {"user.name",    "user.email",     "author.name",
                                      "author.email", "committer.name", "committer.email"};

// These are about signing, which has a note of its own, or about the owner's other repositories.
constexpr std::array kSkippedGitKeys = {
    "include.*",        "includeif.*",    "safe.directory",
    "core.checkstat",   "core.fsmonitor", "maintenance.*",
    "*.repo",           "gui.*",          "gpg.*",
    "user.signingkey",  "*.gpgsign",      "tag.forcesignannotated",
    "log.showsignature"};
// These reach the owner's credentials.
constexpr std::array kCredentialGitKeys = {"credential.*",  "core.sshcommand", "core.askpass",
                                           "*.extraheader", "*.cookiefile",    "*.sslcert",
                                           "*.sslkey",      "sendemail.*",     "imap.*"};
constexpr std::array kGitFileKeys = {"core.hookspath",  "core.attributesfile", "core.excludesfile",
                                     "commit.template", "init.templatedir",    "mailmap.file",
                                     "diff.orderfile"};
constexpr std::array kGitCertificateKeys = {"http*.sslcainfo", "http*.sslcapath"};
constexpr std::array kSigningKeys = {"commit.gpgsign", "tag.gpgsign", "push.gpgsign"};

constexpr std::string_view kSandboxSettings = R"(# Written by agentuser at each start.
[safe]
	# Everything that the agent can see is shared with it on purpose.
	directory = *
[core]
	# Owner and agent see different owners and inodes for one file.
	checkStat = minimal
[include]
	# This leads the project's remotes to the bridge, which has the owner's credentials.
	path = /run/agentuser/sandbox/git-0
)";

// `git config --list` starts no program, whatever the files say. Running it in the project is what
// makes includeIf choose as it does for the owner.
std::vector<GitSetting> list_git_settings(const Owner& owner, const std::string& directory) {
  Command command{.arguments = {kGit, "-C", directory, "-c", "safe.directory=*", "config", "--list",
                                "--includes", "--show-scope", "--show-origin", "--null"}};
  command.environment.push_back("HOME=" + owner.variables.home);
  // A repository above the project is not shared, and so has no say. The list cannot hold a colon.
  command.environment.push_back(directory.find(':') == directory.npos
                                    ? "GIT_CEILING_DIRECTORIES=" + parent_path(directory)
                                    : "GIT_DIR=.git");
  for (const std::string name : {"XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL"}) {
    const std::string value = owner.expanded("${" + name + "}");
    if (value.starts_with('/')) command.environment.push_back(name + "=" + value);
  }
  const Output output = run(command, {}, std::chrono::seconds(10));
  if (output.status != 0) throw Error(std::string(trim(output.err)));

  std::vector<GitSetting> settings;
  const std::vector<std::string> fields = split(output.out, '\0');
  for (std::size_t index = 0; index + 2 < fields.size(); index += 3) {
    const std::string& origin = fields[index + 1];
    const std::string& entry = fields[index + 2];
    const std::size_t end = entry.find('\n');
    settings.push_back({fields[index], origin.substr(origin.find(':') + 1), entry.substr(0, end),
                        end == std::string::npos ? "true" : entry.substr(end + 1)});
  }
  return settings;
}

std::vector<GitSetting> read_git_settings(const Owner& owner, const Omissions& left_out) {
  if (!is_program(kGit)) return {};
  // A broken repository must not cost the agent its identity.
  for (const std::string& directory : {owner.variables.project, std::string("/")}) {
    try {
      return list_git_settings(owner, directory);
    } catch (const Error&) {
      continue;
    }
  }
  left_out.unreadable("your git configuration");
  return {};
}

// Git has checked the section and the name, and allows no newline in a subsection.
std::string git_stanza(const std::string& key, const std::string& value) {
  const std::size_t first = key.find('.');
  const std::size_t last = key.rfind('.');
  const std::string subsection =
      first == last ? "" : " " + git_config_quote(key.substr(first + 1, last - first - 1));
  return fmt::format("[{}{}]\n\t{} = {}\n", key.substr(0, first), subsection, key.substr(last + 1),
                     git_config_quote(value));
}

bool is_switched_on(const std::string& value) {
  const std::string word = to_lower(value);
  return !word.empty() && word != "false" && word != "no" && word != "off" && word != "0";
}

void note_repository_above(const Owner& owner, OwnerTools& tools) {
  const std::string& project = owner.variables.project;
  for (std::string top = project; top != "/" && top != owner.files.home(); top = parent_path(top)) {
    if (!path_exists(join_path(top, ".git"))) continue;
    if (top != project) {
      tools.notes.push_back("The repository's top is " + owner.files.abbreviated(top) +
                            ", which is not shared, so git does not work inside.");
    }
    return;
  }
}

void turn_signing_off(const std::vector<GitSetting>& settings, OwnerTools& tools) {
  std::map<std::string, const GitSetting*> deciding;
  for (const GitSetting& setting : settings) {
    if (matches_any(setting.key, kSigningKeys)) deciding[setting.key] = &setting;
  }
  std::erase_if(deciding, [](const auto& item) { return !is_switched_on(item.second->value); });
  if (deciding.empty()) return;
  tools.notes.emplace_back(
      "Your git configuration signs commits or tags. The agent has no signing key, so its own are "
      "unsigned.");
  // The repository's own file is read inside too, and only the environment outranks it.
  int count = 0;
  for (const auto& [key, setting] : deciding) {
    if (setting->scope == "system" || setting->scope == "global") continue;
    tools.environment[fmt::format("GIT_CONFIG_KEY_{}", count)] = key;
    tools.environment[fmt::format("GIT_CONFIG_VALUE_{}", count)] = "false";
    tools.environment["GIT_CONFIG_COUNT"] = std::to_string(++count);
  }
}

std::set<std::string> ssh_hosts_of(const std::vector<GitSetting>& settings) {
  std::set<std::string> hosts;
  for (const GitSetting& setting : settings) {
    const std::string& key = setting.key;
    const bool is_rewrite = key.starts_with("url.");
    if (!is_rewrite &&
        !matches_any(key, std::array{"remote.*.url", "remote.*.pushurl", "submodule.*.url"}))
      continue;
    const std::string host =
        ssh_host_of(is_rewrite ? key.substr(4, key.rfind('.') - 4) : setting.value);
    if (!host.empty() && hosts.size() < kMaxSshHosts) hosts.insert(host);
  }
  return hosts;
}

// The file is the project's, so an agent may have written it. That is why it shows nothing itself.
void name_borrowed_objects(const Owner& owner, Carried& carried) {
  const OwnerFiles project(owner.variables.home, {});
  const std::string file = owner.variables.project + "/.git/objects/info/alternates";
  if (project.resolve(file).value_or(Resolved{}).path != file) return;
  for (const std::string& path : split(project.read(file, PATH_MAX).value_or(""), '\n')) {
    if (is_normal_path(path) && path.ends_with("/objects") && !carried.view.works_inside(path))
      carried.left_out.to_expose(owner.files.abbreviated(path),
                                 "holds objects that the repository borrows");
  }
}

/// The value that the setting has inside, if any.
std::optional<std::string> value_inside(const Owner& owner, Carried& carried,
                                        const GitSetting& setting) {
  const std::string& key = setting.key;
  const std::string label = setting_label("git", {key});
  const std::string path = owner.with_home(setting.value);
  const bool rewrites_to_ssh =
      key.starts_with("url.") && !ssh_host_of(key.substr(4, key.rfind('.') - 4)).empty();
  if (matches_any(key, kSkippedGitKeys)) return std::nullopt;
  if (matches_any(key, kCredentialGitKeys) || rewrites_to_ssh) {
    const bool serves_bridge = owner.request.settings.lends_remotes &&
                               !carried.tools.remotes.empty() &&
                               !matches_any(key, std::array{"sendemail.*", "imap.*"});
    if (!serves_bridge)
      carried.left_out.add(label, "uses your credentials", "run what needs it outside the sandbox");
  } else if (key.ends_with(".proxy") || key == "core.gitproxy") {
    carried.left_out.proxy(label);
  } else if (may_be_credential(owner, key, setting.value) ||
             holds_credential(key, Suspicion::kRandomWords)) {
    carried.left_out.credential(label);
  } else if (matches_any(key, kGitCertificateKeys)) {
    return carry_certificates(owner, carried, key, path);
  } else if (matches_any(key, kGitFileKeys) && path.starts_with('/')) {
    // Hooks that cannot be carried must not give way to the repository's own, which are off
    // outside.
    return carry_file(owner, carried, path).value_or(path);
  } else {
    carry_command(owner, carried,
                  quoted_words(setting.value.substr(setting.value.starts_with('!') ? 1 : 0)));
    return setting.value;
  }
  return std::nullopt;
}

}  // namespace

void carry_git_config(const Owner& owner, Carried& carried) {
  OwnerTools& tools = carried.tools;
  std::vector<GitSetting> settings = read_git_settings(owner, carried.left_out);
  turn_signing_off(settings, tools);
  const bool has_identity = std::ranges::any_of(
      settings, [](const GitSetting& setting) { return setting.key == "user.email"; });
  if (!has_identity && path_exists(join_path(owner.variables.project, ".git"))) {
    tools.notes.emplace_back(
        "Git does not know your name, so the agent cannot commit as you: set user.name and "
        "user.email with git config --global.");
  }
  note_repository_above(owner, tools);
  name_borrowed_objects(owner, carried);
  std::optional<std::string> untrusted = carry_ssh_hosts(owner, carried, ssh_hosts_of(settings));
  const std::vector<GitSetting> of_every_scope = settings;
  std::erase_if(settings, [](const GitSetting& setting) {
    return setting.scope != "system" && setting.scope != "global";
  });

  // A file that an agent can write could include any other, or name a key as the ignore file.
  const auto exposed = std::ranges::find_if(
      settings, [&](const GitSetting& setting) { return !owner.files.exists(setting.origin); });
  const bool is_trusted = exposed == settings.end();
  if (!is_trusted) {
    carried.left_out.untrusted(owner.files.abbreviated(exposed->origin));
    untrusted = exposed->origin;
  }
  lend_remotes(owner, carried, of_every_scope, untrusted);

  // git reads these two unless a setting names others.
  for (const auto& [key, name] :
       {std::pair{"core.excludesfile", "ignore"}, {"core.attributesfile", "attributes"}}) {
    const std::string path = owner.expanded("${XDG_CONFIG_HOME}/git/") + name;
    if (is_regular_file(path)) settings.insert(settings.begin(), {"global", "", key, path});
  }
  // Gemini CLI, for one, runs git with the system's file turned off.
  carried.home.add(
      {".config/git/config", git_stanza("include.path", "/etc/gitconfig"), Renewal::kOnce});
  tools.gitconfig = kSandboxSettings;
  for (const GitSetting& setting : settings) {
    if (matches_any(setting.key, kIdentityKeys)) {
      tools.gitconfig += git_stanza(setting.key, setting.value);
    } else if (const auto value =
                   is_trusted ? value_inside(owner, carried, setting) : std::nullopt) {
      tools.gitconfig += git_stanza(setting.key, *value);
    }
  }
}

}  // namespace agentuser::owner::toolchains
