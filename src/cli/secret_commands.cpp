#include <termios.h>
#include <unistd.h>

#include <csignal>

#include "cli/caller_variables.h"
#include "cli/commands.h"
#include "cli/daemon_link.h"
#include "cli/views/agent_views.h"
#include "cli/views/format.h"
#include "lib/settings/document.h"

namespace agentuser::cli {
namespace {

constexpr std::size_t kSecretInputLimit = 64U << 10U;

/// While it lives, the terminal does not echo. Echo is also restored if a signal ends the process.
class EchoOff {
 public:
  EchoOff() {
    check(::tcgetattr(STDIN_FILENO, &saved_modes_), "read the terminal's modes");
    for (const int signal : kEndingSignals) (void)std::signal(signal, restore_and_end);
    termios quiet = saved_modes_;
    quiet.c_lflag = (quiet.c_lflag & ~static_cast<tcflag_t>(ECHO)) | ICANON | ECHONL;
    // Disable Ctrl-Z: after `fg`, the shell would have turned echo back on.
    quiet.c_cc[VSUSP] = _POSIX_VDISABLE;
    check(::tcsetattr(STDIN_FILENO, TCSANOW, &quiet), "turn off the terminal's echo");
  }
  EchoOff(const EchoOff&) = delete;
  EchoOff& operator=(const EchoOff&) = delete;
  ~EchoOff() {
    restore();
    for (const int signal : kEndingSignals) (void)std::signal(signal, SIG_DFL);
  }

 private:
  static constexpr std::array kEndingSignals{SIGINT, SIGQUIT, SIGTERM, SIGHUP};

  /// TCSAFLUSH drops the rest of a paste, which the shell would otherwise run and record.
  static void restore() { ::tcsetattr(STDIN_FILENO, TCSAFLUSH, &saved_modes_); }

  static void restore_and_end(int signal) {
    restore();
    (void)std::signal(signal, SIG_DFL);
    (void)std::raise(signal);
  }

  static inline termios saved_modes_{};
};

std::string prompt_for_secret(const std::string& variable) {
  // A terminal cuts a longer line short without saying so.
  constexpr std::size_t kTerminalLineLimit = 4096;
  const EchoOff hidden;
  views::print_remark(variable + " (not shown): ");
  std::string line(kTerminalLineLimit, '\0');
  const ssize_t size = TEMP_FAILURE_RETRY(::read(STDIN_FILENO, line.data(), line.size()));
  line.resize(static_cast<std::size_t>(check(size, "read the secret")));
  if (line.size() == kTerminalLineLimit || wait_readable(STDIN_FILENO, std::chrono::seconds(0))) {
    throw Error("the prompt takes one line of under 4 KiB", "redirect a file to stdin");
  }
  return line;
}

/// Removes the byte order mark and the line ending that an editor or `echo` may have added.
std::string trim_secret(std::string text) {
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  if (text.ends_with('\n')) text.pop_back();
  if (text.ends_with('\r')) text.pop_back();
  return text;
}

/// The options that say whose secrets are meant, if no agent's name does.
Json scope_of(const Invocation& invocation) {
  return invocation.group ? Json{{"group", *invocation.group}} : Json::object();
}

std::string format_stored(const SecretRow& secret, const Invocation& invocation) {
  if (invocation.group) {
    return "Stored " + secret.variable + " for the group " + printable(*invocation.group) +
           ". Its members' agents use it for model requests to " +
           printable(secret.host.value_or("")) + ", and nobody can read it.\n";
  }
  std::string text =
      "Stored " + secret.variable + (invocation.all ? " for all of your agents. " : ". ");
  if (secret.kind != "gateway") {
    return text + (invocation.all ? "They" : "The agent") +
           " can read it, in the environment of each new login.\n";
  }
  text += "It stays outside the sandbox, and is sent only to " +
          printable(secret.host.value_or("")) + ".\n";
  if (invocation.host)
    text += "Inside, requests to $" + printable(secret.url_variable.value_or("")) +
            " go there with it.\n";
  return text;
}

}  // namespace

int secret_set_command(const Invocation& invocation) {
  const std::string name = invocation.name.value_or("");
  const std::string operand = invocation.group ? "--group " + shell_quote(*invocation.group)
                                               : invocation.name.value_or("--all");
  const std::string& variable = invocation.operand.value();
  if (variable.find('-') != std::string::npos) {
    // The error does not repeat the argument, which may be the secret.
    throw Error("the name of a variable has no '-', and its value is read from stdin or a prompt",
                "agentuser secret set " + operand + " VARIABLE", ErrorKind::kInvalid);
  }
  settings::check_variable_name(variable);
  DaemonLink daemon;
  const bool typed = ::isatty(STDIN_FILENO) != 0;
  // A mistyped name is reported before the secret is asked for.
  if (typed) daemon.call("ListSecrets", name, scope_of(invocation));
  const std::string value =
      trim_secret(typed ? prompt_for_secret(variable)
                        : read_all(STDIN_FILENO, kSecretInputLimit, "the secret"));
  if (value.empty()) {
    throw Error("the secret is empty, so nothing was stored",
                "to forget one: agentuser secret remove " + operand + " " + variable);
  }
  Json options{{"variable", variable}, {"value", value}};
  options.update(scope_of(invocation));
  if (invocation.host) options["host"] = *invocation.host;
  if (invocation.header) options["header"] = *invocation.header;
  if (invocation.all) options["environment"] = recorded_environment();
  views::print_result(
      format_stored(daemon.call<SecretRow>("SetSecret", name, options), invocation));
  return 0;
}

int secret_list_command(const Invocation& invocation) {
  const Json secrets =
      DaemonLink().call("ListSecrets", invocation.name.value_or(""), scope_of(invocation));
  views::print_result(invocation.json
                          ? dump_json(secrets, 2) + "\n"
                          : views::format_secrets(decode_reply<std::vector<SecretRow>>(secrets)));
  return 0;
}

int secret_remove_command(const Invocation& invocation) {
  const std::string& variable = invocation.operand.value();
  const std::string name = invocation.name.value_or("");
  DaemonLink daemon;
  Json options = scope_of(invocation);
  options["variable"] = variable;
  daemon.call("RemoveSecret", name, options);
  views::print_result("Removed " + printable(variable) + ".\n");
  // The secret has gone, so a failure from here on must not say otherwise.
  run_and_log([&] {
    auto others = daemon.call<std::vector<SecretRow>>("ListSecrets", name, scope_of(invocation));
    std::erase_if(others, [&](const SecretRow& other) { return other.variable != variable; });
    if (!others.empty())
      views::print_result("This one takes its place:\n" + views::format_secrets(others));
  });
  return 0;
}

}  // namespace agentuser::cli
