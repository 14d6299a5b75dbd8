// `login` and `logout`. The program signs itself in and stores its own token: agentuser only gives
// it a sandbox and a directory, and never reads what is in that.
#include <filesystem>

#include "cli/caller.h"
#include "cli/caller_variables.h"
#include "cli/commands.h"
#include "cli/implied_name.h"
#include "cli/terminal/login_relay.h"
#include "cli/views/format.h"
#include "lib/base/files.h"
#include "lib/base/process.h"
#include "lib/presets/preset.h"
#include "lib/protocol/reports.h"
#include "lib/protocol/runtime_files.h"

namespace agentuser::cli {
namespace {

/// The program gets an empty home in the shared directory, so that a rename puts its file in place.
/// A sign-in that fails leaves the earlier one as it was.
constexpr char kSignInScript[] = R"SH(shared=$1 file=$2
shift 2
home=$(mktemp -d "$shared/new.XXXXXX") || exit
trap 'rm -rf "$home"' EXIT
trap 'exit 130' HUP INT TERM
mkdir -p "$home/$(dirname "$file")"
HOME=$home AGENTUSER_SIGNING_IN=1 "$@" && [ -s "$home/$file" ] && mv "$home/$file" "$shared/"
)SH";

constexpr char kEmptyProjectName[] = "agentuser-login-";

presets::SignIn sign_in_of(const std::string& name) {
  std::vector<std::string> known;
  for (const presets::Preset& preset : presets::load_presets(read_local_presets())) {
    if (!preset.sign_in) continue;
    if (preset.name == name) return *preset.sign_in;
    known.push_back(preset.name);
  }
  throw Error("'" + name + "' has no sign-in to share; these have: " + join(known, ", "),
              edit_distance(name, nearest(name, known)) <= 2
                  ? "agentuser login " + nearest(name, known)
                  : "agentuser secret set --all VARIABLE, to store a key",
              ErrorKind::kInvalid);
}

/// Every agent has a project, so the one that signs in gets an empty directory.
class EmptyProject {
 public:
  explicit EmptyProject(const std::string& home)
      : path_(join_path(home, kEmptyProjectName) + "XXXXXX") {
    if (::mkdtemp(path_.data()) == nullptr) throw_errno("make a directory in", home);
  }
  EmptyProject(const EmptyProject&) = delete;
  EmptyProject& operator=(const EmptyProject&) = delete;
  ~EmptyProject() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

/// Returns 0 if the program has stored its token, and otherwise a status as a shell reports it.
int run_sign_in(DaemonLink& daemon, const std::string& preset, const presets::SignIn& sign_in) {
  const EmptyProject project(caller_paths().home);
  const Json settings{{"presets", Json::array({preset})}, {"sign_in", "shared"}};
  const auto agent =
      daemon.call_with_progress<SummaryReply>("Create", "login",
                                              {{"ephemeral", true},
                                               {"project", project.path()},
                                               {"edit", {{"set", settings}}},
                                               {"environment", recorded_environment()}});
  // A key of the owner's would make the program skip its sign-in.
  std::vector<std::string> command{
      "sh", "-c", kSignInScript, "sh", join_path(kSignInDirectory, preset), sign_in.file, "env"};
  for (const std::string& key : sign_in.keys) command.insert(command.end(), {"-u", key});
  command.insert(command.end(), sign_in.command.begin(), sign_in.command.end());
  const int status = terminal::relay_login(daemon.run(agent.name).get(), agent.project, command);
  daemon.call_with_progress("Destroy", agent.name, {{"force", true}});
  return shell_status(status);
}

/// A sandbox mounts the sign-ins when it starts, and runs on for a while after its last login.
void restart_idle_agents(DaemonLink& daemon) {
  for (const AgentRow& agent : callers_agents(daemon)) {
    if (agent.state == "stopped" || base_name(agent.project).starts_with(kEmptyProjectName))
      continue;
    run_and_log([&] {
      const auto status = daemon.call<StatusReply>("Status", agent.name, {});
      if (!settings::settings_from_json(status.settings).shares_sign_in) return;
      if (status.logins.empty() && status.state == "running") {
        daemon.call("Stop", agent.name, {});
      } else {
        views::print_result(agent.name +
                            " is in use, and follows at its next start: agentuser stop " +
                            agent.name + "\n");
      }
    });
  }
}

}  // namespace

int login_command(const Invocation& invocation) {
  const std::string preset = to_lower(invocation.operand.value());
  presets::SignIn sign_in = sign_in_of(preset);
  sign_in.command.insert(sign_in.command.end(), invocation.command.begin(),
                         invocation.command.end());
  DaemonLink daemon;
  const bool is_new = daemon.call("Login", "", {{"preset", preset}}).at("created");
  try {
    constexpr int kNotFound = 127;
    if (const int status = run_sign_in(daemon, preset, sign_in); status != 0) {
      throw Error(preset + " did not sign in",
                  status == kNotFound ? "put " + sign_in.command.front() + " on your PATH" : "");
    }
  } catch (const Error&) {
    if (is_new) run_and_log([&] { daemon.call("Logout", "", {{"preset", preset}}); });
    throw;
  }
  views::print_result(
      "Signed in to " + preset +
      " for all of your agents that have sign_in = \"shared\", as new ones do.\n"
      "Each of them can read and replace the token. To end that: agentuser logout " +
      preset + "\n");
  if (is_new) restart_idle_agents(daemon);
  return 0;
}

int logout_command(const Invocation& invocation) {
  const std::string preset = to_lower(invocation.operand.value());
  DaemonLink daemon;
  daemon.call("Logout", "", {{"preset", preset}});
  views::print_result("Removed your agents' sign-in to " + preset +
                      ". A copy of the token works until you revoke it at the provider.\n");
  return 0;
}

}  // namespace agentuser::cli
