#include "owner/toolchains/instructions.h"

#include <fmt/format.h>

#include <filesystem>

#include "owner/toolchains/named_files.h"

namespace agentuser::owner::toolchains {
namespace {

/// Claude Code and Gemini CLI follow imports no further than this.
constexpr int kMaxImportDepth = 5;
constexpr std::size_t kMaxImports = 256;

constexpr std::string_view kSandboxNote = R"(## About this sandbox (written by agentuser)

- You run in an agentuser sandbox, as an account of your own. You can write to the project, your home and /tmp.{review} The user's other files and keys are not here, and their tools are read-only. {root}
- {network}
- If the sandbox is in your way, do not work around it. Tell the user which command to run outside it: `agentuser allow {name} HOST[:PORT]` for a host or for a service on their localhost, `agentuser modify {name} --expose PATH` to read a path, `agentuser secret set {name} VARIABLE` for a credential, `agentuser modify {name} --push BRANCH` to push. `agentuser status {name}` lists what was left out.
)";

const char* network_sentence(NetworkMode mode) {
  switch (mode) {
    case NetworkMode::kNone:
      return "There is no network.";
    case NetworkMode::kAllowlist:
      return "You can reach only the hosts that the user has allowed.";
    case NetworkMode::kAsk:
      return "The user is asked before you reach a new host, so a connection may wait.";
    case NetworkMode::kInternet:
      return "You can reach the internet, but not the local network or the user's own localhost.";
    case NetworkMode::kHost:
      return "You share the workstation's network.";
  }
  return "";
}

const char* root_sentence(RootLevel level) {
  switch (level) {
    case RootLevel::kNone:
      return "There is no sudo.";
    case RootLevel::kPackages:
      return "`sudo apt-get install` and `sudo service` work, on a system of your own. Its "
             "services see you as root.";
    case RootLevel::kContainers:
      return "`sudo apt-get install`, `sudo service`, `docker` and `docker compose` work, on a "
             "system of your own. Its services see you as root.";
  }
  return "";
}

std::string normal(const std::string& path) {
  return std::filesystem::path(path).lexically_normal();
}

class Imports {
 public:
  Imports(const Owner& owner, Carried& carried) : owner_(owner), carried_(carried) {}

  /// `source` is one of the owner's files, and `place` is its absolute path inside.
  // NOLINTNEXTLINE(misc-no-recursion): kMaxImportDepth bounds it.
  void carry_those_of(const std::string& source, const std::string& place, int depth) {
    const auto real = owner_.files.resolve(source);
    if (depth == kMaxImportDepth || !real) return;
    for (std::string word : words(owner_.files.read_text(source))) {
      if (!word.starts_with('@')) continue;
      word.erase(word.find_last_not_of(".,;:)") + 1).erase(0, 1);
      std::string path = owner_.with_home(word);
      const bool is_relative = !path.starts_with('/');
      if (is_relative) path = normal(join_path(parent_path(source), word));
      if (is_relative && !is_regular_file(path))
        path = normal(join_path(parent_path(real->path), word));
      if (!is_regular_file(path) || seen_.size() == kMaxImports || !seen_.insert(path).second)
        continue;
      const auto inside = is_relative
                              ? carry_beside(path, normal(join_path(parent_path(place), word)))
                              : carry_file(owner_, carried_, path);
      if (inside) carry_those_of(path, *inside, depth + 1);
    }
  }

 private:
  std::optional<std::string> carry_beside(const std::string& path, const std::string& place) {
    const std::string home = owner_.variables.agent_home + "/";
    if (place.starts_with(home) && carry_to(carried_, path, place.substr(home.size())))
      return place;
    return std::nullopt;
  }

  const Owner& owner_;
  Carried& carried_;
  std::set<std::string> seen_;
};

std::string owners_instructions(const Owner& owner, Carried& carried, const std::string& file,
                                const std::string& target) {
  const std::string name = owner.files.abbreviated(file);
  const auto bytes = owner.files.read(file, kSmallFileLimit + 1);
  if (!owner.files.exists(file)) {
    carried.left_out.untrusted(name);
  } else if (!bytes) {
    carried.left_out.unreadable(name);
  } else if (bytes->size() > kSmallFileLimit) {
    carried.left_out.to_expose(name, "is larger than the limit of 1 MiB for instructions");
  } else {
    Imports(owner, carried).carry_those_of(file, join_path(owner.variables.agent_home, target), 0);
    const std::string text = plain_text(*bytes);
    const bool is_copied = is_within_any(file, owner.request.settings.copy);
    const auto redacted = is_copied ? std::nullopt : without_credential_lines(text);
    if (redacted) carried.left_out.credential_in_file("lines of " + name);
    return redacted.value_or(text) + (text.ends_with('\n') ? "\n" : "\n\n");
  }
  return "";
}

}  // namespace

void add_instructions(const Owner& owner, Carried& carried,
                      const presets::Instructions& instructions) {
  std::string text;
  for (const std::string& from : instructions.from) {
    const std::string file = owner.expanded(from);
    if (!is_regular_file(file)) continue;
    text = owners_instructions(owner, carried, file, instructions.path);
    break;
  }
  const ToolSettings& settings = owner.request.settings;
  text += fmt::format(
      kSandboxNote, fmt::arg("name", owner.request.name),
      fmt::arg("network", network_sentence(settings.network)),
      fmt::arg("root", root_sentence(settings.root)),
      fmt::arg("review",
               settings.share == ShareMode::kReview
                   ? " The user reviews your changes to the project before they take effect."
                   : ""));
  carried.home.add({instructions.path, text, Renewal::kLines});
}

}  // namespace agentuser::owner::toolchains
