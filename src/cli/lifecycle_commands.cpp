#include <unistd.h>

#include "cli/caller.h"
#include "cli/caller_variables.h"
#include "cli/commands.h"
#include "cli/daemon_link.h"
#include "cli/doctor/sshd.h"
#include "cli/implied_name.h"
#include "cli/owner_defaults.h"
#include "cli/project_history.h"
#include "cli/views/format.h"
#include "lib/base/agent_name.h"

namespace agentuser::cli {
namespace {

/// The presets that are named after an agent's program, for the example that `create` ends with.
constexpr std::array kAgentPrograms{"claude", "codex", "gemini", "aider", "opencode", "copilot"};

/// Adds the caller's tools and ssh key. An agent is usable without a key, through `run`.
void add_caller_options(Json& options, bool dry_run) {
  options["environment"] = recorded_environment();
  if (dry_run) return;
  try {
    if (const auto key = ensure_ssh_key()) options["ssh_key"] = *key;
  } catch (const Error& error) {
    views::print_remark(
        views::format_remarks("warning", {std::string("ssh will not work: ") + error.what()}));
  }
}

std::string next_steps(const SummaryReply& summary, bool has_key) {
  const auto* program = std::ranges::find_first_of(kAgentPrograms, summary.presets);
  const std::string command = program == kAgentPrograms.end() ? "" : std::string(" ") + *program;
  const std::string& name = summary.name;
  std::string text = "\nNext:\n";
  if (const auto port = has_key ? doctor::agents_ssh_port() : std::nullopt) {
    text += "  ssh " + (*port == 22 ? "" : "-p " + std::to_string(*port) + " ") + "agent-" + name +
            "@localhost" + command + "\n";
  }
  text += "  agentuser run " + name + (command.empty() ? "" : " --" + command) + "\n";
  const settings::Settings settings = settings::settings_from_json(summary.settings);
  if (settings.network.mode == NetworkMode::kAsk) text += "  agentuser watch " + name + "\n";
  if (settings.share == ShareMode::kReview) text += "  agentuser diff " + name + "\n";
  return text;
}

void print_summary(const std::string& headline, const SummaryReply& summary) {
  const std::string notes = views::format_remarks("note", summary.notes);
  const std::string warnings = views::format_warnings(summary.warnings);
  views::print_result(headline + "\n" + views::format_access(summary, caller_view()) +
                      views::format_left_out(summary.left_out) +
                      (notes.empty() ? "" : "\n" + notes));
  if (!warnings.empty()) views::print_remark((notes.empty() ? "\n" : "") + warnings);
  if (summary.plan) views::print_result(views::format_plan(summary));
}

int give_to_owner(const Invocation& invocation) {
  const std::string& name = invocation.name.value();
  Json options{{"owner", invocation.owner.value()}};
  if (invocation.project)
    options["project"] = choose_project(name, invocation.project, caller_paths());
  DaemonLink daemon;
  const Json reply = daemon.call_with_progress("SetOwner", name, options);
  if (invocation.json) {
    views::print_json(reply);
    return 0;
  }
  const auto summary = decode_reply<SummaryReply>(reply);
  print_summary("Gave agent-" + name + " to " + printable(summary.owner) + ".", summary);
  views::print_result(
      "\nOnly a renamed owner keeps its secrets. To bring in their own tools and ssh key, they "
      "run:\n  agentuser modify " +
      name + "\n");
  return 0;
}

}  // namespace

int create_command(const Invocation& invocation) {
  const std::string& name = invocation.name.value();
  const settings::PathContext paths = caller_paths();
  Json options{{"dry_run", invocation.dry_run}};
  options["project"] = choose_project(name, invocation.operand, paths);
  options["edit"] = edit_from_flags(invocation.settings, paths);
  DaemonLink daemon;
  add_owner_defaults(options, paths, daemon);
  add_caller_options(options, invocation.dry_run);
  const Json reply = daemon.call_with_progress("Create", name, options);
  if (!invocation.dry_run) expire_histories(daemon);
  if (invocation.json) {
    views::print_json(reply);
    return 0;
  }
  const auto summary = decode_reply<SummaryReply>(reply);
  if (invocation.dry_run) {
    print_summary("Would create agent-" + name + ". Nothing was changed.", summary);
  } else {
    print_summary(summary.created ? "Created agent-" + name + "."
                                  : "agent-" + name + " exists already, as asked.",
                  summary);
    views::print_result(next_steps(summary, options.contains("ssh_key")));
  }
  return 0;
}

int fork_command(const Invocation& invocation) {
  const std::string& source = invocation.name.value();
  const std::string name = AgentName(invocation.operand.value()).str();
  Json options{{"name", name}, {"dry_run", invocation.dry_run}};
  Json& edit = options["edit"] = edit_from_flags(invocation.settings, caller_paths());
  if (edit.at("set").value("share", "review") != "review")
    throw UsageError("a fork is always in review", "leave out --share");
  DaemonLink daemon;
  // Only one agent can write a directory, so the fork gets to read the others of its source.
  const auto status = daemon.call<BriefStatusReply>("Status", source, {{"brief", true}});
  const settings::Settings sources = settings::settings_from_json(status.settings);
  for (const std::string& path : sources.files.writable) {
    edit["remove"]["files"]["writable"].push_back(path);
    if (!is_within(path, status.project)) edit["add"]["files"]["expose"].push_back(path);
  }
  // Containers need `acl`.
  if (sources.root == RootLevel::kContainers &&
      !edit["set"].contains(Json::json_pointer("/sandbox/root")))
    edit["set"]["sandbox"]["root"] = "packages";
  add_caller_options(options, invocation.dry_run);
  options.erase("environment");
  const Json reply = daemon.call_with_progress("Fork", source, options);
  if (invocation.json) {
    views::print_json(reply);
    return 0;
  }
  const auto summary = decode_reply<SummaryReply>(reply);
  print_summary((invocation.dry_run ? "Would fork " : "Forked ") + source + " as agent-" + name +
                    (invocation.dry_run ? ". Nothing was changed." : "."),
                summary);
  if (!invocation.dry_run) {
    views::print_result(next_steps(summary, options.contains("ssh_key")) + "  agentuser apply " +
                        name + " --branch\n");
  }
  return 0;
}

int modify_command(const Invocation& invocation) {
  if (invocation.owner) return give_to_owner(invocation);
  const std::string& name = invocation.name.value();
  Json options{{"dry_run", invocation.dry_run}};
  options["edit"] = edit_from_flags(invocation.settings, caller_paths());
  if (invocation.project)
    options["project"] = choose_project(name, invocation.project, caller_paths());
  if (invocation.reset_root) options["reset_root"] = true;
  DaemonLink daemon;
  // Send the caller's PATH and ssh key only if the caller is the owner, not an administrator.
  if (is_callers_agent(daemon, name)) add_caller_options(options, invocation.dry_run);
  const Json reply = daemon.call_with_progress("Modify", name, options);
  if (invocation.json) {
    views::print_json(reply);
    return 0;
  }
  const auto summary = decode_reply<SummaryReply>(reply);
  print_summary(invocation.dry_run ? "Would modify agent-" + name + ". Nothing was changed."
                                   : "Modified agent-" + name + ".",
                summary);
  if (invocation.dry_run) return 0;
  if (invocation.project) {
    views::print_result(
        "\nThe agent keeps its home. Programs that know a project by its path, such as Claude "
        "Code,\n"
        "may ask again whether to trust it, and list earlier sessions under the old path.\n");
  }
  if (invocation.reset_root)
    views::print_result(
        "\nWhat it installed as root is gone, with its /etc, /var and containers.\n");
  if (summary.stopped.value_or(false)) {
    views::print_result(
        "\nIt was stopped to make the change, and starts again at the next login.\n");
  } else if (summary.restart_needed.value_or(false)) {
    views::print_result("\nSome of this applies at the next start. To end its processes now:\n" +
                        ("  agentuser stop " + name + "\n"));
  }
  return 0;
}

int destroy_command(const Invocation& invocation) {
  const std::string& name = invocation.name.value();
  DaemonLink daemon;
  FilesReply files;
  try {
    files = daemon.call_with_progress<FilesReply>("Destroy", name, {{"force", invocation.force}});
  } catch (const Error& error) {
    // The daemon may finish by itself, and then has nobody to tell.
    if (error.kind() == ErrorKind::kFailed) {
      run_and_log([&] {
        const auto status =
            daemon.call_without_prompt<BriefStatusReply>("Status", name, {{"brief", true}});
        views::print_remark(views::format_remarks("check", status.flagged));
      });
    }
    throw;
  }
  expire_histories(daemon);
  views::print_remark(views::format_warnings(files.warnings, files.flagged));
  views::print_result("Destroyed agent-" + name + ".\n");
  return 0;
}

}  // namespace agentuser::cli
