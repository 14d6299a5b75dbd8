#include "cli/command_table.h"

namespace agentuser::cli {
namespace {

void takes_name(CommandOptions options) { options.name(); }

void takes_name_and_json(CommandOptions options) { options.name().json(); }

void takes_name_or_all(CommandOptions options) {
  options.name().flag("--all", &Invocation::all, "All of your agents; as root, everyone's");
}

void takes_host(CommandOptions options) {
  options.name().operand("HOST", "A name, *.name, address, range or URL");
}

void takes_preset(CommandOptions options) {
  options.operand("PRESET", "claude, codex or gemini").required();
}

/// Declares the three ways to say whose secrets are meant.
CommandOptions& whose_secrets(CommandOptions& options) {
  return options.name()
      .flag("--all", &Invocation::all, "The secrets that all of your agents have, later ones too")
      .value("--group", "GROUP", &Invocation::group,
             "The API keys that all agents of GROUP's members use (for root)");
}

std::vector<CommandEntry> lifecycle_commands() {
  return {
      {"create", Verb::kCreate, "NAME [DIR] [SETTINGS]", "Make an agent for a project",
       [](CommandOptions options) {
         options.name("The agent").required();
         options.operand("DIR", "The project (default: the current directory; from home, ./NAME)");
         options.settings().json();
       }},
      {"modify", Verb::kModify, "[NAME] [--project DIR] [--reset-root] [--owner USER | SETTINGS]",
       "Change an agent's settings, project or owner",
       [](CommandOptions options) {
         options.name()
             .value("--project", "DIR", &Invocation::project,
                    "Follow the project to DIR, and keep the home")
             .value("--owner", "USER", &Invocation::owner, "Give it to USER (for administrators)")
             .flag("--reset-root", &Invocation::reset_root,
                   "Stop it, and drop what it installed as root");
         options.settings().json();
       }},
      {"fork", Verb::kFork, "[NAME] NEW [SETTINGS]", "Make another agent, on a copy of the project",
       [](CommandOptions options) {
         options.name().operand("NEW", "The new agent's name").settings().json();
       }},
      {"destroy", Verb::kDestroy, "NAME [--force]", "Remove an agent, and return its files to you",
       [](CommandOptions options) {
         options.name("The agent").required();
         options.flag("--force", &Invocation::force,
                      "Even if unreviewed changes are lost, or its files cannot be returned");
       }},
  };
}

std::vector<CommandEntry> entering_commands() {
  return {
      {"run", Verb::kRun,
       "[NAME] [-- COMMAND...]\n       agentuser run --rm [SETTINGS] [-- COMMAND...]",
       "Run a command, or a shell, as an agent",
       [](CommandOptions options) {
         options.name()
             .flag("--rm", &Invocation::ephemeral,
                   "Make an agent here that lasts for this one command")
             .settings();
       }},
      {"learn", Verb::kLearn, "[NAME] -- COMMAND...",
       "Run a command, and print the settings that it lacked", takes_name},
      {"ssh-config", Verb::kSshConfig, "[NAME]",
       "Print Host blocks for an editor, here or on another computer", takes_name},
  };
}

std::vector<CommandEntry> watching_commands() {
  return {
      {"list", Verb::kList, "[--all] [--json]", "List your agents",
       [](CommandOptions options) {
         options.flag("--all", &Invocation::all, "Everyone's, with usage (for administrators)");
         options.json();
       }},
      {"status", Verb::kStatus, "[NAME] [--json]",
       "Show an agent's settings, logins, usage and ports", takes_name_and_json},
      {"log", Verb::kLog, "[NAME] [--follow] [--lines COUNT] [--json]",
       "Show an agent's logins, connections and other events",
       [](CommandOptions options) {
         options.name().flag("-f,--follow", &Invocation::follow, "Keep printing new events");
         options.lines().json();
       }},
      {"watch", Verb::kWatch, "[NAME]", "Watch agents live, and answer hosts that wait",
       [](CommandOptions options) { options.name("The agent (default: all of yours)"); }},
      {"usage", Verb::kUsage, "[NAME | --all] [--since TIME] [--json]",
       "Show the CPU, disk, traffic and tokens that agents have used",
       [](CommandOptions options) {
         options.name("The agent, which may be destroyed (default: all of yours)")
             .value("--since", "TIME", &Invocation::since,
                    "From that day on: 7d, 2026-03-01, today, week or month")
             .json()
             .flag("--all", &Invocation::all, "Everyone's (for administrators)");
       }},
      {"stop", Verb::kStop, "[NAME | --all]", "End an agent's processes", takes_name_or_all},
      {"freeze", Verb::kFreeze, "[NAME | --all]", "Pause an agent's processes", takes_name_or_all},
      {"thaw", Verb::kThaw, "[NAME | --all]", "Let a frozen agent go on", takes_name_or_all},
  };
}

std::vector<CommandEntry> change_commands() {
  return {
      {"diff", Verb::kDiff, "[NAME] [--step N] [--stat] [--all] [--json] [-- PATH...]",
       "Show the agent's changes: its last login's, or those in review",
       [](CommandOptions options) {
         options.name()
             .step("--step", "The changes of step N")
             .flag("--stat", &Invocation::stat, "One line for each change")
             .flag("--all", &Invocation::all, "Also the files in directories that git ignores")
             .json();
       }},
      {"history", Verb::kHistory, "[NAME] [--json]",
       "List the steps in which the agent changed the project", takes_name_and_json},
      {"undo", Verb::kUndo, "[NAME] [--to N] [--force] [--dry-run] [--json] [-- PATH...]",
       "Take back the agent's last step, and keep your own changes",
       [](CommandOptions options) {
         options.name()
             .step("--to", "Take back every step after step N")
             .flag("--force", &Invocation::force,
                   "For the paths named, even if you changed them too");
         options.dry_run().json();
       }},
      {"redo", Verb::kRedo, "[NAME] [--dry-run] [--json]", "Reverse the last undo",
       [](CommandOptions options) { options.name().dry_run().json(); }},
      {"checkpoint", Verb::kCheckpoint, "[NAME] [-m TEXT]",
       "End the present step, so that undo can come back here",
       [](CommandOptions options) {
         options.name().value("-m,--message", "TEXT", &Invocation::message, "The step's label");
       }},
      {"apply", Verb::kApply, "[NAME] [--branch [--force]] [-- PATH...]",
       "Bring reviewed changes into the project",
       [](CommandOptions options) {
         options.name()
             .flag("--branch", &Invocation::branch,
                   "Bring only its commits, as the branch agent/NAME")
             .flag("--force", &Invocation::force, "Even if that branch has other commits");
       }},
      {"discard", Verb::kDiscard, "[NAME] [-- PATH...]", "Drop unreviewed changes", takes_name},
      {"sync", Verb::kSync, "[NAME]", "Make the agent's files yours, and repair access",
       takes_name},
  };
}

std::vector<CommandEntry> secret_subcommands() {
  static constexpr char kVariableHelp[] = "Such as ANTHROPIC_API_KEY";
  return {
      {"set", Verb::kSecretSet,
       "[NAME | --all | --group GROUP] VARIABLE [--host HOST [--header NAME]]",
       "Store a secret, read from stdin or a prompt",
       [](CommandOptions options) {
         whose_secrets(options)
             .value("--host", "HOST", &Invocation::host,
                    "Keep it outside, and add it on the way to HOST alone")
             .value("--header", "NAME", &Invocation::header,
                    "Send it in this header (default: as a bearer token)")
             .operand("VARIABLE", kVariableHelp);
       }},
      {"list", Verb::kSecretList, "[NAME | --all | --group GROUP] [--json]",
       "List the secrets, and which of them the agent can read",
       [](CommandOptions options) { whose_secrets(options).json(); }},
      {"remove", Verb::kSecretRemove, "[NAME | --all | --group GROUP] VARIABLE", "Forget a secret",
       [](CommandOptions options) { whose_secrets(options).operand("VARIABLE", kVariableHelp); }},
  };
}

std::vector<CommandEntry> network_and_key_commands() {
  return {
      {"allow", Verb::kAllow, "[NAME] HOST[:PORT]", "Let an agent reach a host", takes_host},
      {"deny", Verb::kDeny, "[NAME] HOST[:PORT]", "Keep an agent from a host", takes_host},
      {"secret", Verb::kPrint, "set|list|remove [NAME | --all | --group GROUP] [VARIABLE]",
       "Give an agent API keys and other secrets", [](CommandOptions) {}, secret_subcommands()},
      {"login", Verb::kLogin, "PRESET [-- ARGUMENT...]",
       "Sign in to an agent program once, for all of your agents", takes_preset},
      {"logout", Verb::kLogout, "PRESET", "Remove the sign-in that your agents share",
       takes_preset},
  };
}

std::vector<CommandEntry> workstation_commands() {
  return {
      {"doctor", Verb::kDoctor, "[--fix | --policy FILE] [--json]",
       "Check this workstation, and say how to mend it",
       [](CommandOptions options) {
         options.flag("--fix", &Invocation::fix, "Clear up after interrupted commands")
             .value("--policy", "FILE", &Invocation::operand, "Check only this policy file")
             .excludes("--fix")
             .json();
       }},
      {"metrics", Verb::kMetrics, "[--all]", "Print usage and the daemon's health for Prometheus",
       [](CommandOptions options) {
         options.flag("--all", &Invocation::all, "Everyone's, as root gets anyway");
       }},
      {"reclaim", Verb::kReclaim, "DIR", "Take back what destroyed agents left in a directory",
       [](CommandOptions options) { options.operand("DIR", "A directory of yours").required(); }},
  };
}

}  // namespace

const std::vector<CommandGroup>& command_groups() {
  static const std::vector<CommandGroup> groups{
      {"Make and remove agents", lifecycle_commands()},
      {"Work inside", entering_commands()},
      {"Watch and control", watching_commands()},
      {"Review and undo changes", change_commands()},
      {"Give network access and keys", network_and_key_commands()},
      {"Look after the workstation", workstation_commands()}};
  return groups;
}

}  // namespace agentuser::cli
