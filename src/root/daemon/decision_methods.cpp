// The methods by which an owner decides on what an agent has asked for or changed.

#include "root/agents/gateway_control.h"
#include "root/daemon/access.h"
#include "root/daemon/methods.h"
#include "root/workspace/review_workspace.h"

namespace agentuser::root::daemon {

namespace {

KeeperConfig require_review(const agents::Record& record) {
  if (record.grant.mode() == ShareMode::kReview) return agents::keeper_config(record, record.grant);
  throw Error(record.name.str() + " works in the project itself, so it has no changes to review",
              "git diff, or agentuser modify " + record.name.str() + " --share review",
              ErrorKind::kInvalid);
}

}  // namespace

bus::BusReply Methods::questions(Call& call) {
  return public_json(agents::waiting_connections(call.agent->record()->uid));
}

bus::BusReply Methods::answer(Call& call) {
  const std::string choice = call.options.required_text("answer");
  if (choice != "once" && choice != "always" && choice != "deny") {
    throw Error(R"(an answer is "once", "always" or "deny")", "", ErrorKind::kInvalid);
  }
  const uid_t uid = call.agent->record()->uid;
  const std::vector<Question> waiting = agents::waiting_connections(uid);
  const auto question = std::ranges::find(waiting, call.options.number("id", 0), &Question::id);
  if (question == waiting.end()) {
    throw Error("that connection is no longer waiting",
                "agentuser allow " + call.agent->record()->name.str() + " HOST");
  }
  if (choice == "always") {
    change_rule(call, question->rule, true);
  } else {
    agents::answer_connection(uid, question->id, choice == "once");
  }
  call.detail = question->rule + ": " + choice;
  return "{}";
}

bus::BusReply Methods::open_changes(Call& call) {
  const bool for_writing = call.options.flag("write");
  const auto lock = call.agent->lock();
  const auto record = call.agent->record();
  const workspace::ReviewWorkspace workspace(require_review(*record));
  if (!is_owner(call.caller, *record) && call.caller.uid != 0) {
    throw Error("changes are read and applied with the owner's rights",
                "the same command with sudo", ErrorKind::kDenied);
  }
  if (for_writing) sandboxes_.stop(*record);
  call.audited = for_writing;
  return workspace.open_changes(for_writing);
}

bus::BusReply Methods::discard(Call& call) {
  const auto lock = call.agent->lock();
  const auto record = call.agent->record();
  const workspace::ReviewWorkspace workspace(require_review(*record));
  sandboxes_.stop(*record);
  workspace.drop_copy();
  return "{}";
}

}  // namespace agentuser::root::daemon
