#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <memory>

#include "cli/operands.h"
#include "cli/suggestions.h"
#include "lib/base/locations.h"
#include "lib/base/text.h"

namespace agentuser::cli {
namespace {

struct SettingFlag {
  const char* flag;
  const char* key;
  bool is_list;
  const char* value;
  const char* help;
};

constexpr std::array<SettingFlag, 18> kSettingFlags{{
    {"--share", "share", false, "MODE", "How the project is shared: acl, mapped or review"},
    {"--network", "network.mode", false, "MODE", "none, allowlist, ask, internet or host"},
    {"--allow", "network.allow", true, "HOST", "Also reach HOST or HOST:PORT"},
    {"--preset", "presets", true, "NAME", "Set up this tool, such as claude or npm"},
    {"--expose", "files.expose", true, "PATH", "Show PATH, read-only"},
    {"--writable", "files.writable", true, "DIR", "Share DIR as the project is shared"},
    {"--copy", "files.copy", true, "PATH", "Copy PATH to the agent's home"},
    {"--hide", "files.hide", true, "PATTERN", "Make matching project files unreadable"},
    {"--push", "git.push", true, "PATTERN", "Let it push matching branches, such as 'agent/*'"},
    {"--root", "sandbox.root", false, "LEVEL",
     "What sudo can do inside: none, packages or containers"},
    {"--memory", "limits.memory", false, "SIZE", "Memory limit, such as 8G"},
    {"--cpu", "limits.cpu", false, "PERCENT", "CPU limit; 400% is four cores"},
    {"--tasks", "limits.tasks", false, "COUNT", "Limit on processes and threads"},
    {"--disk", "limits.disk", false, "SIZE",
     "Limit on its home and unreviewed changes, such as 20G"},
    {"--io", "limits.io", false, "RATE", "Limit on reading and on writing disks, such as 100M/s"},
    {"--tokens", "limits.tokens", false, "BUDGET", "Limit on model tokens, such as 5M/day"},
    {"--expires", "expires", false, "TIME", "Destroy the agent at this age, such as 30d"},
    {"--set", nullptr, false, "KEY=VALUE", "Set any key of agentuser.toml(5)"},
}};

/// The daemon returns at most this many events from one call.
constexpr unsigned kMostLogLines = 5000;

constexpr char kOverview[] = R"(Throwaway Unix accounts for AI coding agents, one for each project.

  agentuser create myproj            in the project's directory
  agentuser run myproj -- claude     or: ssh agent-myproj@localhost claude
  agentuser destroy myproj)";

/// Shows each command's synopsis as the manual writes it, in place of a generated one.
class HelpFormatter : public CLI::Formatter {
 public:
  explicit HelpFormatter(std::string synopsis) : synopsis_(std::move(synopsis)) {
    column_width(24);
  }

  std::string make_usage(const CLI::App* /*app*/, std::string /*name*/) const override {
    return "\nUsage: agentuser " + synopsis_ + "\n";
  }
  std::string make_option_opts(const CLI::Option* option) const override {
    const bool takes_value = option->nonpositional() && option->get_type_size() != 0;
    return takes_value && !option->get_type_name().empty() ? " " + option->get_type_name() : "";
  }

 private:
  std::string synopsis_;
};

class Parser {
 public:
  Parser() : app_(kOverview, "agentuser") {
    app_.formatter(std::make_shared<HelpFormatter>("COMMAND [ARGUMENT...]"));
    app_.set_help_flag("-h,--help", "Show this help");
    app_.set_version_flag("--version", std::string("agentuser ") + kVersion, "Show the version");
    // We report unknown arguments ourselves, so that the error can suggest the nearest valid word.
    app_.allow_extras()->require_subcommand(0, 1)->group("Commands");
    add_lifecycle_commands();
    add_inspecting_commands();
    add_controlling_commands();
    add_history_commands();
    add_review_commands();
    add_secret_commands();
    app_.footer("See `agentuser COMMAND --help`, or `man agentuser`.");
  }

  Invocation parse(std::vector<std::string> arguments) {
    if (!arguments.empty() && arguments[0] == "help") {
      arguments.erase(arguments.begin());
      arguments.emplace_back("--help");
    }
    take_trailing_operands(arguments, result_);
    std::reverse(arguments.begin(), arguments.end());
    try {
      app_.parse(arguments);
    } catch (const CLI::CallForHelp&) {
      return {.text = chosen().help()};
    } catch (const CLI::CallForVersion& version) {
      return {.text = std::string(version.what()) + "\n"};
    } catch (const CLI::ArgumentMismatch& error) {
      const std::string text = error.what();
      const bool missing = text.ends_with("missing");
      throw UsageError(
          text.substr(0, text.find(':')) + (missing ? " needs a value" : " is repeated"),
          help_command());
    } catch (const CLI::ParseError& error) {
      refuse_leftovers();
      throw UsageError(error.what(), help_command());
    }
    refuse_leftovers();
    settle_operands(result_, words_of(chosen()));
    return result_;
  }

 private:
  CLI::App* add_command(CLI::App& parent, const std::string& name, Verb verb,
                        const std::string& operands, const std::string& help) {
    CLI::App* command = parent.add_subcommand(name, help);
    const std::string prefix = &parent == &app_ ? "" : parent.get_name() + " ";
    command->formatter(std::make_shared<HelpFormatter>(prefix + name + " " + operands));
    command->preparse_callback([this, verb](std::size_t) { result_.verb = verb; });
    return command;
  }

  static CLI::Option* add_value(CLI::App* command, const std::string& name,
                                std::optional<std::string>& target, const std::string& help) {
    return command->add_option_function<std::string>(
        name, [&target](const std::string& value) { target = value; }, help);
  }

  CLI::Option* add_name(CLI::App* command) {
    return add_value(command, "NAME", result_.name,
                     "The agent (default: the one whose project you are in)");
  }

  void add_required_name(CLI::App* command) {
    add_name(command)->description("The agent")->required();
  }

  void add_json(CLI::App* command) { command->add_flag("--json", result_.json, "Print JSON"); }

  void add_settings(CLI::App* command) {
    add_value(command, "--config", result_.settings.config, "Read settings from a TOML file")
        ->type_name("FILE")
        ->group("Settings");
    for (const SettingFlag& flag : kSettingFlags) {
      const auto note = [this, &flag](const std::string& value) { note_setting(flag, value); };
      command->add_option_function<std::string>(flag.flag, note, flag.help)
          ->trigger_on_parse()
          ->type_name(flag.value)
          ->group("Settings");
    }
    command->add_flag("--dry-run", result_.dry_run, "Print the plan and change nothing");
  }

  void note_setting(const SettingFlag& flag, const std::string& value) {
    SettingsFlags& settings = result_.settings;
    if (flag.key != nullptr) {
      (flag.is_list ? settings.add : settings.set).emplace_back(flag.key, value);
      return;
    }
    const auto equals = value.find('=');
    if (equals == std::string::npos) {
      throw UsageError("--set takes KEY=VALUE, not '" + value + "'", "--set files.git=read-only");
    }
    settings.set.emplace_back(value.substr(0, equals), value.substr(equals + 1));
  }

  void add_lifecycle_commands() {
    auto* create = add_command(app_, "create", Verb::kCreate, "NAME [DIR] [SETTINGS]",
                               "Make an agent for a project");
    add_required_name(create);
    add_value(create, "DIR", result_.operand,
              "The project (default: the current directory; from home, ./NAME)");
    add_settings(create);
    add_json(create);

    auto* run = add_command(app_, "run", Verb::kRun,
                            "[NAME] [-- COMMAND...]\n       agentuser run --rm [SETTINGS] "
                            "[-- COMMAND...]",
                            "Run a command, or a shell, as an agent");
    add_name(run);
    run->add_flag("--rm", result_.ephemeral, "Make an agent here that lasts for this one command");
    add_settings(run);

    add_name(add_command(app_, "learn", Verb::kLearn, "[NAME] -- COMMAND...",
                         "Run a command, and print the settings that it lacked"));

    auto* modify = add_command(app_, "modify", Verb::kModify,
                               "[NAME] [--project DIR] [--reset-root] [--owner USER | SETTINGS]",
                               "Change an agent's settings, project or owner");
    add_name(modify);
    add_value(modify, "--project", result_.project, "Follow the project to DIR, and keep the home")
        ->type_name("DIR");
    add_value(modify, "--owner", result_.owner, "Give it to USER (for administrators)")
        ->type_name("USER");
    modify->add_flag("--reset-root", result_.reset_root,
                     "Stop it, and drop what it installed as root");
    add_settings(modify);
    add_json(modify);

    auto* destroy = add_command(app_, "destroy", Verb::kDestroy, "NAME [--force]",
                                "Remove an agent, and return its files to you");
    add_required_name(destroy);
    destroy->add_flag("--force", result_.force,
                      "Even if unreviewed changes are lost, or its files cannot be returned");

    auto* reclaim = add_command(app_, "reclaim", Verb::kReclaim, "DIR",
                                "Take back what destroyed agents left in a directory");
    add_value(reclaim, "DIR", result_.operand, "A directory of yours")->required();
  }

  void add_step(CLI::App* command, const std::string& flag, const std::string& help) {
    const auto set = [this, flag](const std::string& text) {
      result_.step = parse_integer<std::int64_t>(text);
      if (result_.step.value_or(-1) < 0)
        throw UsageError(flag + " takes the number of a step", "agentuser history");
    };
    command->add_option_function<std::string>(flag, set, help)->type_name("N");
  }

  void add_history_commands() {
    auto* history = add_command(app_, "history", Verb::kHistory, "[NAME] [--json]",
                                "List the steps in which the agent changed the project");
    auto* diff = add_command(app_, "diff", Verb::kDiff,
                             "[NAME] [--step N] [--stat] [--all] [--json] [-- PATH...]",
                             "Show the agent's changes: its last login's, or those in review");
    auto* undo = add_command(app_, "undo", Verb::kUndo,
                             "[NAME] [--to N] [--force] [--dry-run] [--json] [-- PATH...]",
                             "Take back the agent's last step, and keep your own changes");
    auto* redo = add_command(app_, "redo", Verb::kRedo, "[NAME] [--dry-run] [--json]",
                             "Reverse the last undo");
    auto* checkpoint = add_command(app_, "checkpoint", Verb::kCheckpoint, "[NAME] [-m TEXT]",
                                   "End the present step, so that undo can come back here");
    for (auto* command : {history, diff, undo, redo, checkpoint}) add_name(command);
    add_step(diff, "--step", "The changes of step N");
    diff->add_flag("--stat", result_.stat, "One line for each change");
    diff->add_flag("--all", result_.all, "Also the files in directories that git ignores");
    add_step(undo, "--to", "Take back every step after step N");
    undo->add_flag("--force", result_.force, "For the paths named, even if you changed them too");
    for (auto* command : {undo, redo})
      command->add_flag("--dry-run", result_.dry_run, "Print the plan and change nothing");
    for (auto* command : {history, diff, undo, redo}) add_json(command);
    add_value(checkpoint, "-m,--message", result_.message, "The step's label")->type_name("TEXT");
  }

  void add_review_commands() {
    auto* fork = add_command(app_, "fork", Verb::kFork, "[NAME] NEW [SETTINGS]",
                             "Make another agent, on a copy of the project");
    auto* apply =
        add_command(app_, "apply", Verb::kApply, "[NAME] [--branch [--force]] [-- PATH...]",
                    "Bring reviewed changes into the project");
    auto* discard = add_command(app_, "discard", Verb::kDiscard, "[NAME] [-- PATH...]",
                                "Drop unreviewed changes");
    for (auto* command : {fork, apply, discard}) add_name(command);
    add_value(fork, "NEW", result_.operand, "The new agent's name");
    add_settings(fork);
    add_json(fork);
    apply->add_flag("--branch", result_.branch, "Bring only its commits, as the branch agent/NAME");
    apply->add_flag("--force", result_.force, "Even if that branch has other commits");
  }

  void add_inspecting_commands() {
    auto* list = add_command(app_, "list", Verb::kList, "[--all] [--json]", "List your agents");
    list->add_flag("--all", result_.all, "Everyone's, with usage (for administrators)");
    add_json(list);

    auto* status = add_command(app_, "status", Verb::kStatus, "[NAME] [--json]",
                               "Show an agent's settings, logins, usage and ports");
    add_name(status);
    add_json(status);

    auto* log = add_command(app_, "log", Verb::kLog, "[NAME] [--follow] [--lines COUNT] [--json]",
                            "Show an agent's logins, connections and other events");
    add_name(log);
    log->add_flag("-f,--follow", result_.follow, "Keep printing new events");
    const auto set_lines = [this](const std::string& text) {
      result_.lines = parse_integer<unsigned>(text).value_or(0);
      if (result_.lines == 0 || result_.lines > kMostLogLines) {
        throw UsageError("--lines takes a number from 1 to " + std::to_string(kMostLogLines),
                         help_command());
      }
    };
    log->add_option_function<std::string>("-n,--lines", set_lines, "The last COUNT (default: 1000)")
        ->type_name("COUNT");
    add_json(log);

    auto* usage = add_command(app_, "usage", Verb::kUsage, "[NAME | --all] [--since TIME] [--json]",
                              "Show the CPU, disk, traffic and tokens that agents have used");
    add_name(usage)->description("The agent, which may be destroyed (default: all of yours)");
    add_value(usage, "--since", result_.since,
              "From that day on: 7d, 2026-03-01, today, week or month")
        ->type_name("TIME");
    add_json(usage);
    auto* metrics = add_command(app_, "metrics", Verb::kMetrics, "[--all]",
                                "Print usage and the daemon's health for Prometheus");
    usage->add_flag("--all", result_.all, "Everyone's (for administrators)");
    metrics->add_flag("--all", result_.all, "Everyone's, as root gets anyway");

    add_name(add_command(app_, "watch", Verb::kWatch, "[NAME]",
                         "Watch agents live, and answer hosts that wait"))
        ->description("The agent (default: all of yours)");

    add_name(add_command(app_, "ssh-config", Verb::kSshConfig, "[NAME]",
                         "Print Host blocks for an editor, here or on another computer"));

    auto* doctor = add_command(app_, "doctor", Verb::kDoctor, "[--fix | --policy FILE] [--json]",
                               "Check this workstation, and say how to mend it");
    auto* fix = doctor->add_flag("--fix", result_.fix, "Clear up after interrupted commands");
    add_value(doctor, "--policy", result_.operand, "Check only this policy file")
        ->type_name("FILE")
        ->excludes(fix);
    add_json(doctor);
  }

  void add_controlling_commands() {
    for (auto* command :
         {add_command(app_, "stop", Verb::kStop, "[NAME | --all]", "End an agent's processes"),
          add_command(app_, "freeze", Verb::kFreeze, "[NAME | --all]",
                      "Pause an agent's processes"),
          add_command(app_, "thaw", Verb::kThaw, "[NAME | --all]", "Let a frozen agent go on")}) {
      add_name(command);
      command->add_flag("--all", result_.all, "All of your agents; as root, everyone's");
    }
    add_name(add_command(app_, "sync", Verb::kSync, "[NAME]",
                         "Make the agent's files yours, and repair access"));
    for (auto* command : {add_command(app_, "allow", Verb::kAllow, "[NAME] HOST[:PORT]",
                                      "Let an agent reach a host"),
                          add_command(app_, "deny", Verb::kDeny, "[NAME] HOST[:PORT]",
                                      "Keep an agent from a host")}) {
      add_name(command);
      add_value(command, "HOST", result_.operand, "A name, *.name, address, range or URL");
    }
  }

  void add_secret_commands() {
    auto* secret = add_command(app_, "secret", Verb::kPrint,
                               "set|list|remove [NAME | --all | --group GROUP] [VARIABLE]",
                               "Give an agent API keys and other secrets");
    auto* set = add_command(*secret, "set", Verb::kSecretSet,
                            "[NAME | --all | --group GROUP] VARIABLE [--host HOST [--header NAME]]",
                            "Store a secret, read from stdin or a prompt");
    auto* list =
        add_command(*secret, "list", Verb::kSecretList, "[NAME | --all | --group GROUP] [--json]",
                    "List the secrets, and which of them the agent can read");
    auto* remove = add_command(*secret, "remove", Verb::kSecretRemove,
                               "[NAME | --all | --group GROUP] VARIABLE", "Forget a secret");
    for (auto* command : {set, list, remove}) {
      add_name(command);
      command->add_flag("--all", result_.all,
                        "The secrets that all of your agents have, later ones too");
      add_value(command, "--group", result_.group,
                "The API keys that all agents of GROUP's members use (for root)")
          ->type_name("GROUP");
    }
    add_value(set, "--host", result_.host, "Keep it outside, and add it on the way to HOST alone")
        ->type_name("HOST");
    add_value(set, "--header", result_.header,
              "Send it in this header (default: as a bearer token)")
        ->type_name("NAME");
    for (auto* command : {set, remove}) {
      add_value(command, "VARIABLE", result_.operand, "Such as ANTHROPIC_API_KEY");
    }
    add_json(list);

    for (auto* command : {add_command(app_, "login", Verb::kLogin, "PRESET [-- ARGUMENT...]",
                                      "Sign in to an agent program once, for all of your agents"),
                          add_command(app_, "logout", Verb::kLogout, "PRESET",
                                      "Remove the sign-in that your agents share")}) {
      add_value(command, "PRESET", result_.operand, "claude, codex or gemini")->required();
    }
  }

  [[nodiscard]] const CLI::App& chosen() const {
    const CLI::App* command = &app_;
    while (!command->get_subcommands().empty()) command = command->get_subcommands().front();
    return *command;
  }

  static std::string words_of(const CLI::App& command) {
    std::string text = command.get_name();
    for (const auto* up = command.get_parent(); up != nullptr; up = up->get_parent()) {
      text.insert(0, up->get_name() + " ");
    }
    return text;
  }

  [[nodiscard]] std::string help_command() const { return words_of(chosen()) + " --help"; }

  void refuse_leftovers() const {
    std::vector<std::string> extra = app_.remaining(true);
    std::erase(extra, "--");
    // The error does not repeat the argument, which may be the secret.
    if (result_.verb == Verb::kSecretSet &&
        ((result_.name.value_or("") + result_.operand.value_or("")).find('=') !=
             std::string::npos ||
         (!extra.empty() && !extra[0].starts_with("--")))) {
      throw UsageError("a secret is read from stdin or a prompt, since anyone can see arguments",
                       "agentuser secret set NAME VARIABLE");
    }
    if (extra.empty()) return;
    if ((result_.verb == Verb::kRun || result_.verb == Verb::kLearn) &&
        !extra[0].starts_with('-')) {
      throw UsageError("the command to run comes after --",
                       words_of(chosen()) + " " + shell_quote(result_.name.value_or("NAME")) +
                           " -- " + shell_quote(extra[0]) + (extra.size() > 1 ? " ..." : ""));
    }
    if (result_.verb == Verb::kRun && result_.name && !extra[0].starts_with("--")) {
      throw UsageError(
          "the command to run comes after --",
          "agentuser run -- " + shell_quote(*result_.name) + " " + shell_quote(extra[0]));
    }
    const bool is_flag = extra[0].starts_with('-');
    const std::string word = is_flag ? extra[0].substr(0, extra[0].find('=')) : extra[0];
    std::vector<std::string> known;
    if (is_flag) {
      for (const auto* option : chosen().get_options()) {
        for (const auto& name : option->get_lnames()) known.push_back("--" + name);
      }
    } else {
      for (const auto* command : chosen().get_subcommands({})) known.push_back(command->get_name());
    }
    if (known.empty()) throw UsageError("unexpected argument '" + word + "'", help_command());
    throw UsageError(std::string(is_flag ? "unknown flag '" : "unknown command '") + word + "'",
                     words_of(chosen()) + " " + command_meant_by(word, known));
  }

  CLI::App app_;
  Invocation result_;
};

}  // namespace

Invocation parse_command_line(std::vector<std::string> arguments) {
  return Parser().parse(std::move(arguments));
}

}  // namespace agentuser::cli
