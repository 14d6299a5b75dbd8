#include "manual/reader.h"

#include <algorithm>
#include <iostream>
#include <stdexcept>

namespace agentuser::lab {
namespace {

using testing::HasSubstr;

constexpr auto kSlowestCommand = 600s;
constexpr char kEnd[] = "[exit status ";

/// Commands that are not run on any page, by how they start.
const std::pair<std::string, std::string> kNotRun[] = {
    {"sudo scripts/", "it builds, on the machine of the checkout"},
    {"agentuser login ", "it needs a provider's account; the area bridge has stand-ins for those"},
    {"agentuser logout ", "it needs a sign-in"},
};

/// What the reader types when a command that holds `command` shows `cue`.
struct Reply {
  std::string command;
  std::string cue;
  std::string keys;
  int status = 0;
};

const Reply kReplies[] = {
    {"secret set", "(not shown): ", "sk-example\r"},
    {"--rm --share review", "[k]eep for later? ", "apply\r"},
    {"agentuser watch", "quit", "q"},
    {"--follow", "create", "\x03", 130},
    {"systemd-cgtop", "Group", "q"},
    {"journalctl", "lines 1-", "q"},
    {"psql", "postgres=#", "\\q\r"},
    {"apt purge", "[Y/n]", "y\r"},
};

void report_left_out(const std::string& example, const std::string& reason) {
  std::cout << "not run, because " << reason << ": " << example.substr(0, example.find('\n'))
            << std::endl;
}

std::size_t count_of(const std::string& part, const std::string& text) {
  std::size_t count = 0;
  for (auto at = text.find(part); at != text.npos; at = text.find(part, at + 1)) ++count;
  return count;
}

/// Waits until the terminal shows `cue` that often. Returns false if the command ends first.
bool wait_for(const Terminal& terminal, const std::string& cue, std::size_t times = 1) {
  std::string screen;
  const auto settled = [&] {
    screen = terminal.screen();
    return count_of(cue, screen) >= times || count_of(kEnd, screen) > 0;
  };
  if (!eventually(settled, cue == kEnd ? kSlowestCommand : kCommandDeadline))
    throw std::runtime_error("the terminal never showed \"" + cue + "\":\n" + screen);
  return count_of(kEnd, screen) == 0;
}

/// Claude Code takes an Enter that comes together with the text for a part of it.
void submit(const Terminal& terminal, const std::string& text) {
  terminal.type(text);
  wait_for(terminal, text);
  terminal.press("Enter");
}

}  // namespace

Reader::Reader(const std::string& page) : unused_(examples_in(page)) {
  sh(std::string("cp -r ") + kSource + "/{README.md,CMakeLists.txt,docs,packaging,src} .\n" +
     "git init -q; git add .; git commit -qm Start")
      .check();
}

std::string Reader::take(const std::string& start) {
  const auto found = std::find_if(unused_.begin(), unused_.end(), [&](const Example& example) {
    return example.text.starts_with(start);
  });
  if (found == unused_.end()) throw std::runtime_error("no example starts with " + start);
  std::string text = found->text;
  unused_.erase(found);
  return text;
}

std::string Reader::run(const std::string& start) {
  return run(start, [this](const std::string& script) {
    return ada.terminal({"bash", "-o", "pipefail", "-c", script}, {.cwd = directory_});
  });
}

std::string Reader::run(const std::string& start, const OpenTerminal& open) {
  std::string printed;
  for (const Command& command : commands_in(take(start))) {
    if (command.line.starts_with("cd ")) {
      directory_ = sh(command.line + "; pwd").text();
    } else {
      printed += type(command, open);
    }
  }
  return printed;
}

void Reader::leave_out(const std::string& start, const std::string& reason) {
  report_left_out(take(start), reason);
}

void Reader::finish() {
  while (!unused_.empty()) {
    const Example example = unused_.front();
    if (example.kind == Example::Kind::kBlock) {
      ADD_FAILURE() << "pages_test.cpp neither runs this example nor says why not:\n"
                    << take(example.text);
      continue;
    }
    directory_ = project;
    sh("if id agent-myproj; then sudo agentuser destroy myproj --force; fi").check();
    if (count_of("--rm", example.text) == 0) sh("agentuser create myproj").check();
    run(example.text);
  }
}

void Reader::use_claude(const std::vector<Task>& tasks) {
  tasks_ = tasks;
  Json script = Json::array();
  for (const Task& task : tasks)
    script.push_back({{"kind", "run"}, {"command", task.command}, {"prompt", task.prompt}});
  provider_.emplace(kClaude.host, Arguments{"--script", script.dump()});
  ada.install_node({"claude"});
  ada.write(".claude/settings.json",
            R"({"permissions": {"defaultMode": "bypassPermissions", "disableAutoMode": "disable"},
                "skipDangerousModePermissionPrompt": true})");
  ada.agentuser({"secret", "set", "--all", kClaude.variable}, {.input = "sk-example"}).check();
}

void Reader::work_with_claude(const Terminal& terminal) const {
  if (!wait_for(terminal, kClaude.prompt)) return;
  std::size_t done = 0;
  for (const Task& task : tasks_) {
    submit(terminal, task.prompt);
    wait_for(terminal, "The script has ended.", ++done);
  }
  submit(terminal, "/exit");
}

std::string Reader::type(const Command& command, const OpenTerminal& open) const {
  const std::string& line = command.line;
  for (const auto& [start, reason] : kNotRun) {
    if (!line.starts_with(start)) continue;
    report_left_out(line, reason);
    return "";
  }
  const Terminal terminal = open("trap : INT\n" + line + "\necho \"" + kEnd + "$?]\"");
  if (line.ends_with(" claude") || count_of(" claude --", line) > 0) work_with_claude(terminal);
  if (line == "agentuser run" && wait_for(terminal, "agent-myproj@")) terminal.enter("exit");
  int status = 0;
  for (const Reply& reply : kReplies) {
    if (count_of(reply.command, line) == 0 || !wait_for(terminal, reply.cue)) continue;
    terminal.type(reply.keys);
    status = reply.status;
  }
  wait_for(terminal, kEnd);

  const std::string screen = terminal.screen();
  std::cout << "$ " << line << '\n' << screen.substr(0, screen.find(kEnd)) << std::flush;
  EXPECT_THAT(screen, HasSubstr(kEnd + std::to_string(status) + "]")) << line;
  EXPECT_THAT(shape_of(screen), HasSubstr(shape_of(command.output))) << line;
  return screen;
}

}  // namespace agentuser::lab
