// Parses a command line by the table of commands, and explains one that is wrong.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <memory>

#include "cli/command_table.h"
#include "cli/operands.h"
#include "cli/suggestions.h"
#include "lib/base/locations.h"
#include "lib/base/text.h"

namespace agentuser::cli {
namespace {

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
    return "\nUsage: " + synopsis_ + "\n";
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
    app_.formatter(std::make_shared<HelpFormatter>("agentuser COMMAND [ARGUMENT...]"));
    app_.set_help_flag("-h,--help", "Show this help");
    app_.set_version_flag("--version", std::string("agentuser ") + kVersion, "Show the version");
    // We report unknown arguments ourselves, so that the error can suggest the nearest valid word.
    app_.allow_extras()->require_subcommand(0, 1);
  }

  Invocation parse(std::vector<std::string> arguments) {
    if (!arguments.empty() && arguments[0] == "help") {
      arguments.erase(arguments.begin());
      arguments.emplace_back("--help");
    }
    add_commands(arguments.empty() ? "" : arguments[0]);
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
  /// Declaring every command takes many times as long as parsing, and each login would wait for it.
  /// So if the first word names a command, the others are left out.
  void add_commands(std::string_view first_word) {
    for (const CommandGroup& group : command_groups()) {
      const auto named = std::ranges::find(group.commands, first_word, &CommandEntry::name);
      if (named != group.commands.end()) return add_command(app_, *named, group.heading);
    }
    for (const CommandGroup& group : command_groups()) {
      for (const CommandEntry& command : group.commands) add_command(app_, command, group.heading);
    }
    // This comes last, since a command would inherit it.
    app_.footer("See `agentuser COMMAND --help`, or `man agentuser`.");
  }

  // NOLINTNEXTLINE(misc-no-recursion): the table has two levels.
  void add_command(CLI::App& parent, const CommandEntry& command, const char* heading) {
    CLI::App* added = parent.add_subcommand(command.name, command.summary)->group(heading);
    added->formatter(std::make_shared<HelpFormatter>(words_of(*added) + " " + command.synopsis));
    added->preparse_callback([this, &command](std::size_t) { result_.verb = command.verb; });
    command.declare(CommandOptions(*added, result_));
    for (const CommandEntry& inner : command.subcommands) add_command(*added, inner, "Commands");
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
