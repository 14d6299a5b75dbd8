#include "cli/views/usage_views.h"

#include <fmt/core.h>

#include "cli/views/format.h"
#include "lib/base/formatting.h"

namespace agentuser::cli::views {
namespace {

TableRow usage_cells(const UsageRow& row) {
  return {row.name,
          row.owner,
          format_duration(static_cast<std::int64_t>(row.cpu_seconds)),
          row.destroyed ? "destroyed" : format_bytes(row.disk_bytes),
          format_bytes(row.bytes_sent),
          format_bytes(row.bytes_received),
          std::to_string(row.input_tokens),
          std::to_string(row.output_tokens)};
}

void add_usage(UsageRow& sum, const UsageRow& row) {
  sum.cpu_seconds += row.cpu_seconds;
  sum.disk_bytes += row.disk_bytes;
  sum.bytes_sent += row.bytes_sent;
  sum.bytes_received += row.bytes_received;
  sum.input_tokens += row.input_tokens;
  sum.output_tokens += row.output_tokens;
  sum.destroyed = sum.destroyed && row.destroyed;
}

std::string labels_of(const std::string& agent, const std::string& owner,
                      const std::string& more = "") {
  // Once control characters are spelled out, the format's escapes are those of git's files.
  return fmt::format("{{agent={},owner={}{}}}", git_config_quote(printable(agent)),
                     git_config_quote(printable(owner)), more);
}

class MetricsText {
 public:
  void begin(const std::string& name, const std::string& help) {
    name_ = "agentuser_" + name;
    text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help,
                         name.ends_with("_total") ? "counter" : "gauge");
  }
  void add(const std::string& labels, const auto& value) {
    text_ += fmt::format("{}{} {}\n", name_, labels, value);
  }
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string name_;
  std::string text_;
};

void add_health(MetricsText& text, const Metrics& metrics) {
  text.begin("problems", "Leftovers and broken agents that doctor reports.");
  text.add("", metrics.check.problems.size());
  text.begin("low_space_problems",
             "Full filesystems, and agents that were frozen for filling one.");
  text.add("", metrics.check.low_space.size());
  text.begin("agents", "Agents in each state.");
  for (const char* state : {"running", "frozen", "stopped"})
    text.add(fmt::format("{{state=\"{}\"}}", state),
             std::ranges::count(metrics.agents, state, &AgentRow::state));
}

void add_gauges(MetricsText& text, const std::vector<AgentRow>& agents) {
  text.begin("memory_bytes", "Memory in use.");
  for (const AgentRow& agent : agents) {
    if (agent.usage.memory_bytes)
      text.add(labels_of(agent.name, agent.owner), *agent.usage.memory_bytes);
  }
  text.begin("tasks", "Processes and threads.");
  for (const AgentRow& agent : agents) {
    if (agent.usage.tasks) text.add(labels_of(agent.name, agent.owner), *agent.usage.tasks);
  }
}

void add_counters(MetricsText& text, const std::vector<UsageRow>& usage) {
  // Two accounts may have had one name in turn, and a series must not appear twice.
  std::map<std::pair<std::string, std::string>, UsageRow> rows;
  for (const UsageRow& row : usage) add_usage(rows[{row.name, row.owner}], row);
  const auto add_all = [&](auto UsageRow::*member, const std::string& more = "") {
    for (const auto& [names, row] : rows)
      text.add(labels_of(names.first, names.second, more), row.*member);
  };
  text.begin("disk_bytes", "What the home and the review layer hold.");
  add_all(&UsageRow::disk_bytes);
  text.begin("cpu_seconds_total", "CPU time since the month began.");
  add_all(&UsageRow::cpu_seconds);
  text.begin("network_bytes_total", "Traffic through the gateway since the month began.");
  add_all(&UsageRow::bytes_sent, ",direction=\"sent\"");
  add_all(&UsageRow::bytes_received, ",direction=\"received\"");
  text.begin("tokens_total", "Model tokens through the key relay since the month began.");
  add_all(&UsageRow::input_tokens, ",direction=\"input\"");
  add_all(&UsageRow::output_tokens, ",direction=\"output\"");
}

}  // namespace

std::string format_usage(const std::vector<UsageRow>& usage) {
  std::map<std::string, std::vector<UsageRow>> by_owner;
  for (const UsageRow& row : usage) by_owner[row.owner].push_back(row);
  std::vector<TableRow> rows{
      {"NAME", "OWNER", "CPU", "DISK", "SENT", "RECEIVED", "TOKENS IN", "TOKENS OUT"}};
  UsageRow everyones{.name = "(total)", .owner = "(all)", .destroyed = false};
  for (const auto& [owner, owned] : by_owner) {
    UsageRow total{.name = "(total)", .owner = owner, .destroyed = false};
    for (const UsageRow& row : owned) {
      rows.push_back(usage_cells(row));
      add_usage(total, row);
    }
    if (owned.size() > 1) rows.push_back(usage_cells(total));
    add_usage(everyones, total);
  }
  if (by_owner.size() > 1) rows.push_back(usage_cells(everyones));
  return format_table(rows);
}

std::string format_metrics(const std::optional<Metrics>& metrics) {
  MetricsText text;
  text.begin("up", "Whether agentuserd answers.");
  text.add("", metrics ? 1 : 0);
  if (!metrics) return text.text();
  add_health(text, *metrics);
  add_gauges(text, metrics->agents);
  add_counters(text, metrics->usage);
  return text.text();
}

}  // namespace agentuser::cli::views
