// The targets for files that an agent, an owner or an administrator writes.
#include <fcntl.h>
#include <unistd.h>

#include <climits>
#include <set>

#include "authorized_keys/pam_stack.h"
#include "cli/doctor/sshd_config.h"
#include "inside/home/home_writer.h"
#include "lib/base/credential_text.h"
#include "lib/net/host_rule.h"
#include "lib/presets/expansion.h"
#include "lib/protocol/home_files.h"
#include "lib/protocol/review.h"
#include "lib/tree/ledger.h"
#include "lib/tree/ledger_writer.h"
#include "lib/tree/patterns.h"
#include "owner/git/config_merge.h"
#include "owner/git/git_files.h"
#include "owner/review/marks.h"
#include "owner/toolchains/elf_needs.h"
#include "owner/toolchains/find_tools.h"
#include "planner/owner_view.h"
#include "root/accounts/ssh_key.h"
#include "root/agents/record.h"
#include "support.h"

namespace agentuser::fuzz {
namespace {

void check_ledger(std::string_view input, Scratch& scratch) {
  accepts([&] { return tree::Ledger(scratch.write("ledger", input)); });

  // Random text seldom has a valid checksum, so the first line is also tried as an ACL.
  std::string_view rest = input;
  const tree::Permissions original{
      .access = tree::parse_acl(take_line(rest)).value_or(tree::Acl::from_mode(0644))};
  require(tree::parse_acl(tree::format_acl(original.access)) == original.access,
          "an ACL comes back from its text");
  const tree::Ledger ledger(
      scratch.write("ledger", "agentuser ledger 1\n" + std::string(input) + "\n" +
                                  tree::LedgerWriter::line_for({7, 8}, original)));
  require(ledger.original({7, 8}, {}) == original, "no damage spoils a line that is added later");
}

void check_marks(std::string_view input, Scratch& scratch) {
  const std::string path(input.substr(0, 40));
  scratch.write(kMarksFile, std::string(input) + "\n42 " + percent_encode(path) + "\n");
  const owner::review::Marks marks(open_file(scratch.path(), O_RDONLY | O_DIRECTORY));
  require(marks.since(path, 0) == 42, "the last mark of any path holds");
}

void check_public_key(std::string_view input) {
  std::string key;
  if (!accepts([&] { key = root::accounts::canonical_public_key(input); })) return;
  require(is_printable(key) && split(key, ' ').size() == 2 && key.find_first_of("\",") == key.npos,
          "a key is two words, with no option");
  require(root::accounts::canonical_public_key(key) == key, "a canonical key stays as it is");
}

void check_pam_stack(std::string_view input) {
  const auto confines = [](const std::string& text) {
    return accepts([&] {
      // A stack that includes itself is refused at the first such line, so this ends soon.
      authorized_keys::require_confining_stack("sshd", [&](const std::string& name) {
        return name == "sshd" ? text : "session required pam_unix.so\n";
      });
    });
  };
  const std::string text(input);
  if (!confines(text)) return;
  require(text.find("pam_agentuser.so") != text.npos, "a stack that confines names the module");
  require(!confines("session sufficient pam_permit.so\n" + text), "a way past the module is seen");
}

void check_sshd_config(std::string text) {
  static Scratch scratch;
  // Without a slash, an Include cannot leave the scratch directory.
  std::erase(text, '/');
  const std::string path = scratch.write("sshd_config", text);
  // A file that includes itself is read a thousand times, which is slow for a long one.
  if (text.size() > 200 && to_lower(text).find("include") != text.npos) return;
  for (const auto& [keyword, setting] : cli::doctor::read_sshd_config(path).settings) {
    require(keyword == to_lower(keyword) && !setting.values.empty(), "a setting has a value");
    require(setting.location.starts_with(scratch.path()), "a setting has a place");
  }
}

}  // namespace

/// git parses its configuration itself, so here the first line is a key and the rest its value.
void git(std::string_view input) {
  namespace files = owner::git;
  const std::string path = files::parse_git_pointer(input).value_or(files::git_path_in(input));
  require(input.find(path) != input.npos && path.find('\0') == path.npos, "a path is in the text");
  require(files::relative_to("/site", path).starts_with('/'), "a path becomes absolute");
  require(files::todo_runs_a_command(std::string(input) + "\n\texec make"),
          "nothing hides a later command in a rebase");
  require(!files::todo_runs_a_command(input) || input.find('x') != input.npos,
          "a command is named");

  const files::GitSetting setting{take_line(input), std::string(input)};
  require(std::ranges::count(files::format_git_config({setting}), '\n') <= 2,
          "a value cannot add a line to the configuration");
  require(!files::is_inert({"remote." + setting.key + ".url", "ext::" + std::string(input)}) &&
              !files::is_inert({"core.sshcommand", setting.value}),
          "a setting that starts a program is not inert");
  files::is_inert(setting);

  const std::string branch = "branch." + setting.key;
  for (const files::GitSetting& change : files::tracking_changes(
           {{"remote.origin.url", "https://example.org/"}},
           {setting, {branch + ".remote", "origin"}, {branch + ".merge", setting.value}})) {
    require(change.key.starts_with("branch.") && is_printable(change.key + change.value.value()),
            "only a branch's tracking reaches the owner");
  }
}

/// The first line is a path, and the others are gitignore patterns.
void patterns(std::string_view input) {
  // A path is as long as the kernel allows, and has no NUL.
  const std::string line = take_line(input).substr(0, PATH_MAX);
  const std::string path = line.substr(0, line.find('\0'));
  std::vector<std::string> lines = tree::patterns_in({{.path = "/site"}}, split(input, '\n'));
  const tree::PathPatterns given(lines);
  require(
      !given.match(path.c_str(), false).has_value() || given.match(path.c_str(), true).has_value(),
      "what matches a file matches a directory");
  lines.emplace_back("!*");
  require(tree::PathPatterns(lines).match(path.c_str(), false) == false,
          "the last pattern decides");
}

/// As the ACL ledger, as a review's marks, and as an agent's record.
void stored(std::string_view input) {
  static Scratch scratch;
  check_ledger(input, scratch);
  check_marks(input, scratch);
  std::string text;
  const auto rewritten = [](std::string_view record) {
    return root::agents::record_to_text(root::agents::record_from_text(record, "record.json"));
  };
  if (accepts([&] { text = rewritten(input); }))
    require(rewritten(text) == text, "a record comes back from its text");
}

/// As a public key, as a PAM stack, and as sshd's configuration.
void sshd(std::string_view input) {
  check_public_key(input);
  check_pam_stack(input);
  check_sshd_config(std::string(input));
}

/// As a preset, and as one value in it.
void preset(std::string_view input) {
  const presets::Variables none_set{"/home/ada", "/home/agent-site", "/home/ada/site"};
  accepts([&] {
    require(presets::expand(input, presets::Variables::all_set()).has_value(),
            "a value is whole when every variable is set");
    presets::expand(input, none_set);
  });
  presets::Preset read;
  if (!accepts([&] { read = presets::parse_preset("name", input, "name.toml"); })) return;
  require(accepts([&] { net::parse_rules(read.hosts); }), "a preset's hosts are rules");
  for (const auto& copy : read.copy) {
    require(is_normal_path("/" + copy.first), "a copy stays in the agent's home");
    require(accepts([&] { presets::expand(copy.second, none_set); }), "a preset's paths expand");
  }
  for (const presets::Seed& seed : read.seeds)
    require(is_normal_path("/" + seed.path), "a seed stays in the agent's home");
}

/// As any text that may hold a credential.
void credential(std::string_view input) {
  const bool has_known_format = holds_credential(input, Suspicion::kKnownFormats);
  const bool has_assignment = holds_credential(input, Suspicion::kAssignments);
  require(!has_known_format || has_assignment, "a higher suspicion finds no less");
  require(!has_assignment || is_credential("name", input, Suspicion::kRandomWords),
          "a setting is judged by its value too");
  require(holds_credential(std::string(input) + " sk-ant-0123456789abcdef"),
          "nothing hides a later key");
  const std::string name = take_line(input);
  is_credential(name, input);
}

/// The first line names a file that an agent can change and the next start reads. The rest is its
/// text.
void home(std::string_view input) {
  static const std::set<std::string> kFiles{"a.json", "a.toml", "lines", ".agentuser/bases/a.json",
                                            ".agentuser/carried"};
  static const Opaque kOwners =
      pack_home_files({{"a.json", R"({"deny": ["rule"]})", Renewal::kSettings},
                       {"a.toml", R"({"deny": ["rule"]})", Renewal::kSettings},
                       {"lines", "rule\n", Renewal::kLines}});
  const std::string name = take_line(input);
  if (!kFiles.contains(name)) return;
  Scratch home;
  home.write(name, input);
  inside::home::write_home_files(home.path(), memory_file(kOwners.bytes).get());
  for (const char* file : {"/a.json", "/a.toml", "/lines"})
    require(read_file(home.path() + file).find("rule") != std::string::npos,
            "the owner's rule is there");
}

/// As a program on the owner's PATH.
void elf(std::string_view input) {
  static Scratch scratch;
  const auto needs = owner::toolchains::read_elf_needs(scratch.write("program", input));
  require(input.find(needs.interpreter) != input.npos, "the interpreter is in the file");
  for (const std::string& directory : needs.directories)
    require(!directory.starts_with("$ORIGIN"), "the program's own directory is spelt out");
}

/// The first line names one of the owner's files, beginning with the preset that reads it, and the
/// rest is its text.
void toolchains(std::string_view input) {
  static const std::map<std::string, std::string> kFiles{
      {"npm", ".npmrc"},
      {"pip", ".pip/pip.conf"},
      {"uv", ".config/uv/uv.toml"},
      {"go", ".config/go/env"},
      {"cargo", ".cargo/config.toml"},
      {"conda", ".condarc"},
      {"maven", ".m2/settings.xml"},
      {"claude", ".claude/settings.json"},
      {"codex", ".codex/config.toml"},
      {"claude-imports", ".claude/CLAUDE.md"},
      {"yarn", ".yarnrc"},
      {"git", ".gitconfig"},
      {"conda-history", "conda/conda-meta/history"},
      {"npm-source",
       ".local/share/mise/installs/node/22/lib/node_modules/npm/lib/utils/config/definitions.js"}};
  static const auto kPresets = presets::load_presets({}, AGENTUSER_PRESETS);
  const std::string name = take_line(input);
  if (!kFiles.contains(name)) return;
  // These settings would have files read from outside the scratch directory.
  if (to_lower(input).find("include") != input.npos) return;
  for (std::size_t at = input.find('/'); at != input.npos; at = input.find('/', at + 1)) {
    const bool is_in_url = input.substr(at).starts_with("//") || (at > 0 && input[at - 1] == '/');
    if (!is_in_url && (at == 0 || (std::isalnum(static_cast<unsigned char>(input[at - 1])) == 0 &&
                                   input[at - 1] != '~')))
      return;
  }

  Scratch home;
  home.write(kFiles.at(name), input);
  ToolsRequest request{
      .name = "site",
      .owner = {.name = "ada", .uid = ::getuid(), .gid = ::getgid(), .home = home.path()},
      .environment = {{"PATH", home.path() + "/bin"}, {"CONDA_PREFIX", home.path() + "/conda"}},
      .trees = {parent_path(home.write("site/README", ""))}};
  std::vector<presets::Preset> used;
  if (name != "git") {
    // The preset for pip is the one that reads uv's index.
    used.push_back(presets::find_preset(kPresets, name == "uv" ? "pip" : split(name, '-').front()));
    request.settings.presets = std::vector{used.front().name};
  }
  // No mistake in these files may keep an agent from starting, so an Error is a finding too.
  const OwnerTools tools =
      planner::read_owner_tools(owner::toolchains::find_tools(request, used).tools);
  require(std::ranges::all_of(tools.notes, is_printable), "notes are printable");
  for (const std::string& host : tools.hosts) {
    require(net::HostRule::parse(host).is_name(), "a registry opens no local address");
    require(host.find('*') == host.npos, "a registry allows one host");
  }
}

}  // namespace agentuser::fuzz
