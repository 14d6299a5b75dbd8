#include "cli/views/watch_view.h"

#include <fmt/core.h>

#include <span>

#include "cli/views/format.h"
#include "cli/views/history_views.h"
#include "lib/settings/document.h"

namespace agentuser::cli::views {
namespace {

using ScreenLines = std::vector<std::string>;

void add_lines(ScreenLines& lines, const std::string& text) {
  for (auto& line : split(text, '\n')) {
    if (!line.empty()) lines.push_back(std::move(line));
  }
}

/// Removes and returns the first `columns` characters.
std::string take_characters(std::string& utf8, std::size_t columns) {
  std::size_t end = 0;
  for (std::size_t count = 0; end < utf8.size(); ++end) {
    const bool starts_character = (static_cast<unsigned char>(utf8[end]) & 0xc0U) != 0x80;
    if (starts_character && count++ == columns) break;
  }
  std::string taken = utf8.substr(0, end);
  utf8.erase(0, end);
  return taken;
}

ScreenLines agent_lines(const WatchState& state) {
  if (state.agents.empty()) return {"No agents."};
  std::vector<TableRow> rows{{"AGENT", "STATE", "NETWORK", "CPU", "MEMORY", "TASKS", "PORTS"}};
  for (const auto& [status, network, cpu_percent, steps] : state.agents) {
    const Usage& usage = status.usage;
    std::vector<std::string> ports;
    for (const PublishedPort& port : status.ports) ports.push_back(std::to_string(port.outside));
    rows.push_back({status.name, status.state, std::string(settings::name_of(network)),
                    cpu_percent ? fmt::format("{:.0f}%", *cpu_percent) : "-", memory_in_use(usage),
                    usage.tasks ? std::to_string(*usage.tasks) : "-", join(ports, " ")});
  }
  ScreenLines lines;
  add_lines(lines, format_table(rows));
  return lines;
}

ScreenLines login_lines(const WatchState& state, const Viewer& viewer) {
  ScreenLines lines{"", "LOGINS"};
  for (const WatchedAgent& agent : state.agents) {
    for (const Login& login : agent.status.logins) {
      const std::size_t headline = lines.size();
      add_lines(lines, format_login(login, viewer));
      lines[headline].insert(2, printable(agent.status.name) + ": ");
    }
  }
  if (lines.size() == 2) lines.emplace_back("  none");
  return lines;
}

ScreenLines connection_lines(const WatchState& state) {
  ScreenLines lines;
  for (const WatchedAgent& agent : state.agents) {
    for (const OpenConnections& open :
         agent.status.connections.value_or(std::vector<OpenConnections>())) {
      if (lines.empty()) lines = {"", "OPEN CONNECTIONS"};
      lines.push_back("  " + printable(agent.status.name) + "  " + describe_connections(open));
    }
  }
  return lines;
}

ScreenLines step_lines(const WatchState& state) {
  constexpr std::size_t kMostFilesShown = 6;
  ScreenLines lines;
  for (const WatchedAgent& agent : state.agents) {
    for (const owner::history::Step& step : agent.steps) {
      if (lines.empty()) lines = {"", "STEPS"};
      const std::string time = format_local_time(format_time(step.time));
      lines.push_back(fmt::format("  {}  {}  step {}{}  {}", time.substr(time.find(' ') + 1),
                                  printable(agent.status.name), step.number,
                                  describe_undoing(step, " "), printable(step.label)));
      if (const std::string files = describe_files(step, kMostFilesShown); !files.empty())
        lines.push_back("    " + files);
    }
  }
  return lines;
}

ScreenLines event_lines(const WatchState& state, std::size_t room) {
  if (room < 3) return {};
  std::vector<TableRow> rows;
  const std::size_t count = std::min(state.events.size(), room - 2);
  for (const auto& [agent, event] : std::span(state.events).last(count)) {
    const std::string time = format_local_time(event.time);
    rows.push_back({time.substr(time.find(' ') + 1), agent, event.message});
  }
  ScreenLines lines{"", "EVENTS"};
  add_lines(lines, format_table(rows, "  "));
  return lines;
}

ScreenLines footer_lines(const WatchState& state, std::size_t columns) {
  ScreenLines lines{"", printable(state.remark)};
  if (state.waiting.empty()) {
    lines.emplace_back("q quit");
    return lines;
  }
  const WaitingHost& first = state.waiting.front();
  std::string question = printable(first.agent + " is waiting to reach " + destination_of(first));
  if (state.waiting.size() > 1) question += fmt::format(" (1 of {})", state.waiting.size());
  // Wrap the question instead of cutting it: the end of a host name says who controls the host.
  while (!question.empty()) lines.push_back(take_characters(question, columns));
  lines.emplace_back(state.answerable ? "y allow once   a allow always   n deny   q quit" : "");
  return lines;
}

void add_at_most(ScreenLines& screen, ScreenLines lines, std::size_t room) {
  if (lines.size() > room && room > 0) lines[room - 1] = "  ...";
  lines.resize(std::min(lines.size(), room));
  screen.insert(screen.end(), lines.begin(), lines.end());
}

}  // namespace

std::string destination_of(const WaitingHost& waiting) {
  const std::string& host = waiting.question.host;
  return (host.find(':') == std::string::npos ? host : "[" + host + "]") + ":" +
         std::to_string(waiting.question.port);
}

std::vector<std::string> draw_watch(const WatchState& state, std::size_t rows, std::size_t columns,
                                    const Viewer& viewer) {
  const ScreenLines footer = footer_lines(state, std::max<std::size_t>(columns, 1));
  const std::size_t room = rows - std::min(rows, footer.size());
  ScreenLines screen;
  add_at_most(screen, agent_lines(state), (room + 1) / 2);
  add_at_most(screen, login_lines(state, viewer), (room - screen.size()) / 2);
  add_at_most(screen, connection_lines(state), (room - screen.size()) / 2);
  add_at_most(screen, step_lines(state), (room - screen.size()) * 2 / 3);
  add_at_most(screen, event_lines(state, room - screen.size()), room - screen.size());
  screen.resize(room);
  for (const auto& line : std::span(footer).last(rows - room)) screen.push_back(line);
  for (auto& line : screen) line = take_characters(line, columns);
  return screen;
}

}  // namespace agentuser::cli::views
