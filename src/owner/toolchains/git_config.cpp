#include "owner/toolchains/git_config.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include "lib/base/capture.h"
#include "lib/base/formatting.h"

namespace agentuser::owner::toolchains {
namespace {

// This is the system's git, because one on the owner's PATH could be anything.
constexpr char kGit[] = "/usr/bin/git";

constexpr std::array kIdentityKeys = {"user.name",    "user.email",     "author.name",
                                      "author.email", "committer.name", "committer.email"};

// Settings that name no file, key, server or editor. Without the LFS filter, the agent would commit
// large files as they are.
constexpr std::array kPreferenceKeys = {"advice.*",
                                        "alias.*",
                                        "branch.autosetup*",
                                        "branch.sort",
                                        "color.*",
                                        "column.*",
                                        "commit.cleanup",
                                        "commit.verbose",
                                        "core.abbrev",
                                        "core.autocrlf",
                                        "core.commentchar",
                                        "core.eol",
                                        "core.quotepath",
                                        "core.safecrlf",
                                        "core.whitespace",
                                        "diff.algorithm",
                                        "diff.colormoved",
                                        "diff.renames",
                                        "diff.submodule",
                                        "fetch.prune*",
                                        "filter.lfs.*",
                                        "format.pretty",
                                        "format.signoff",
                                        "init.defaultbranch",
                                        "log.date",
                                        "log.decorate",
                                        "merge.conflictstyle",
                                        "merge.ff",
                                        "pretty.*",
                                        "pull.*",
                                        "push.autosetupremote",
                                        "push.default",
                                        "push.followtags",
                                        "rebase.*",
                                        "rerere.*",
                                        "status.*",
                                        "submodule.recurse",
                                        "tag.sort"};

constexpr std::array kSecretValues = {"*token*", "*passw*", "*secret*", "*authorization*",
                                      "*://*@*"};
constexpr std::array kSigningKeys = {"commit.gpgsign", "tag.gpgsign", "push.gpgsign"};

constexpr std::string_view kSandboxSettings = R"(# Written by agentuser at each start.
[safe]
	# Everything that the agent can see is shared with it on purpose.
	directory = *
[core]
	# Owner and agent see different owners and inodes for one file.
	checkStat = minimal
)";

struct GitSetting {
  std::string scope;
  std::string origin;
  std::string key;
  std::string value;
};

template <typename Patterns>
bool matches_any(const std::string& text, const Patterns& patterns) {
  return std::ranges::any_of(patterns, [&](const char* pattern) {
    return ::fnmatch(pattern, text.c_str(), FNM_CASEFOLD) == 0;
  });
}

// `git config --list` starts no program, whatever the files say. Running it in the project is what
// makes includeIf choose as it does for the owner.
std::vector<GitSetting> list_git_settings(const Owner& owner, const std::string& directory) {
  Command command{.arguments = {kGit, "-C", directory, "-c", "safe.directory=*", "config", "--list",
                                "--includes", "--show-scope", "--show-origin", "--null"}};
  command.environment.push_back("HOME=" + owner.variables.home);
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

std::vector<GitSetting> read_git_settings(const Owner& owner, OwnerTools& tools) {
  if (!is_program(kGit)) return {};
  std::string cause;
  // A broken repository must not cost the agent its identity.
  for (const std::string& directory : {owner.variables.project, std::string("/")}) {
    try {
      return list_git_settings(owner, directory);
    } catch (const Error& error) {
      cause = error.what();
    }
  }
  tools.notes.push_back("Your git configuration could not be read: " + printable(cause) + ".");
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

}  // namespace

void carry_git_config(const Owner& owner, OwnerTools& tools) {
  std::vector<GitSetting> settings = read_git_settings(owner, tools);
  turn_signing_off(settings, tools);
  const bool has_identity = std::ranges::any_of(
      settings, [](const GitSetting& setting) { return setting.key == "user.email"; });
  if (!has_identity && path_exists(join_path(owner.variables.project, ".git"))) {
    tools.notes.emplace_back(
        "Git does not know your name, so the agent cannot commit as you: set user.name and "
        "user.email with git config --global.");
  }
  note_repository_above(owner, tools);
  std::erase_if(settings, [](const GitSetting& setting) {
    return setting.scope != "system" && setting.scope != "global";
  });

  // A file that an agent can write could include any other, or name a key as the ignore file.
  const auto exposed = std::ranges::find_if(
      settings, [&](const GitSetting& setting) { return !owner.files.exists(setting.origin); });
  const bool is_trusted = exposed == settings.end();
  if (!is_trusted) {
    tools.notes.push_back(
        fmt::format("An agent can change {}, so of your git settings it gets only your name and "
                    "email.",
                    owner.files.abbreviated(exposed->origin)));
  }

  // Gemini CLI, for one, runs git with the system's file turned off.
  tools.home_files.push_back({".config/git/config", git_stanza("include.path", "/etc/gitconfig")});
  tools.gitconfig = kSandboxSettings;
  std::string ignore_file = owner.expanded("${XDG_CONFIG_HOME}/git/ignore");
  for (const GitSetting& setting : settings) {
    if (matches_any(setting.key, kIdentityKeys) ||
        (is_trusted && matches_any(setting.key, kPreferenceKeys) &&
         !matches_any(setting.value, kSecretValues))) {
      tools.gitconfig += git_stanza(setting.key, setting.value);
    } else if (is_trusted && setting.key == "core.excludesfile") {
      ignore_file = setting.value;
      if (ignore_file.starts_with("~/")) ignore_file.replace(0, 1, owner.variables.home);
    }
  }
  if (auto ignored = owner.files.read(ignore_file)) {
    tools.gitconfig += git_stanza(
        "core.excludesFile", add_generated_file(owner, "gitignore", std::move(*ignored), tools));
  }
}

}  // namespace agentuser::owner::toolchains
