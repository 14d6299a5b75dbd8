#include "cli/command_options.h"

#include <CLI/CLI.hpp>
#include <array>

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

void note_setting(SettingsFlags& settings, const SettingFlag& flag, const std::string& value) {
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

CLI::Option* add_text(CLI::App& command, const char* name, std::optional<std::string>& target,
                      const char* help) {
  return command.add_option_function<std::string>(
      name, [&target](const std::string& value) { target = value; }, help);
}

}  // namespace

CommandOptions& CommandOptions::name(const char* help) {
  add_text(command_, "NAME", result_.name, help);
  return *this;
}

CommandOptions& CommandOptions::operand(const char* name, const char* help) {
  add_text(command_, name, result_.operand, help);
  return *this;
}

CommandOptions& CommandOptions::required() {
  command_.get_options().back()->required();
  return *this;
}

CommandOptions& CommandOptions::flag(const char* flag, bool Invocation::*target, const char* help) {
  command_.add_flag(flag, result_.*target, help);
  return *this;
}

CommandOptions& CommandOptions::value(const char* flag, const char* placeholder, Text target,
                                      const char* help) {
  add_text(command_, flag, result_.*target, help)->type_name(placeholder);
  return *this;
}

CommandOptions& CommandOptions::excludes(const char* other) {
  command_.get_options().back()->excludes(command_.get_option(other));
  return *this;
}

CommandOptions& CommandOptions::step(const char* flag, const char* help) {
  const auto set = [&step = result_.step, flag](const std::string& text) {
    step = parse_integer<std::int64_t>(text);
    if (step.value_or(-1) < 0)
      throw UsageError(std::string(flag) + " takes the number of a step", "agentuser history");
  };
  command_.add_option_function<std::string>(flag, set, help)->type_name("N");
  return *this;
}

CommandOptions& CommandOptions::lines() {
  const auto set = [&lines = result_.lines](const std::string& text) {
    lines = parse_integer<unsigned>(text).value_or(0);
    if (lines == 0 || lines > kMostLogLines) {
      throw UsageError("--lines takes a number from 1 to " + std::to_string(kMostLogLines),
                       "agentuser log --help");
    }
  };
  command_.add_option_function<std::string>("-n,--lines", set, "The last COUNT (default: 1000)")
      ->type_name("COUNT");
  return *this;
}

CommandOptions& CommandOptions::settings() {
  SettingsFlags& settings = result_.settings;
  add_text(command_, "--config", settings.config, "Read settings from a TOML file")
      ->type_name("FILE")
      ->group("Settings");
  for (const SettingFlag& flag : kSettingFlags) {
    const auto note = [&settings, &flag](const std::string& value) {
      note_setting(settings, flag, value);
    };
    command_.add_option_function<std::string>(flag.flag, note, flag.help)
        ->trigger_on_parse()
        ->type_name(flag.value)
        ->group("Settings");
  }
  return dry_run();
}

}  // namespace agentuser::cli
