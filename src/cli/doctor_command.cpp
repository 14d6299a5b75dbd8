#include "cli/commands.h"
#include "cli/daemon_link.h"
#include "cli/doctor/doctor.h"
#include "cli/doctor/policy.h"
#include "cli/views/format.h"

namespace agentuser::cli {
namespace {

std::string format_findings(const std::vector<doctor::Finding>& findings) {
  std::vector<views::TableRow> rows;
  for (const doctor::Finding& finding : findings) {
    rows.push_back({std::string(doctor::name_of(finding.health)), finding.check, finding.message});
    if (!finding.remedy.empty()) rows.push_back({"", "", "try: " + finding.remedy});
  }
  return views::format_table(rows);
}

Json findings_to_json(const std::vector<doctor::Finding>& findings) {
  Json checks = Json::array();
  for (const doctor::Finding& finding : findings) {
    checks.push_back({{"name", finding.check},
                      {"status", doctor::name_of(finding.health)},
                      {"message", finding.message},
                      {"remedy", finding.remedy.empty() ? Json() : Json(finding.remedy)}});
  }
  return checks;
}

}  // namespace

int doctor_command(const Invocation& invocation) {
  const auto ask_daemon = [&invocation] {
    DaemonLink daemon;
    return invocation.fix ? daemon.call_with_progress<CheckReply>("Check", "", {{"fix", true}})
                          : daemon.call_without_prompt<CheckReply>("Check", "", {});
  };
  const auto findings = invocation.operand
                            ? doctor::examine_policy_file(*invocation.operand)
                            : doctor::examine_workstation(ask_daemon, invocation.fix);
  const bool ok =
      std::ranges::count(findings, doctor::Health::kFailed, &doctor::Finding::health) == 0;
  views::print_result(
      invocation.json ? dump_json({{"ok", ok}, {"checks", findings_to_json(findings)}}, 2) + "\n"
                      : format_findings(findings));
  return ok ? 0 : 1;
}

}  // namespace agentuser::cli
