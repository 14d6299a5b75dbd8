// The methods by which an owner decides on what an agent has asked for or changed.

#include <algorithm>

#include "agents/review_store.h"
#include "daemon/access.h"
#include "daemon/methods.h"
#include "network/gateway_unit.h"

namespace agentuser {

BusReply Methods::questions(Call& call) {
  Json waiting = Json::array();
  for (const Question& question : waiting_connections(call.agent->record()->uid)) {
    waiting.push_back({{"id", question.id},
                       {"host", question.host},
                       {"port", question.port},
                       {"rule", question.rule}});
  }
  return dump_json(waiting);
}

BusReply Methods::answer(Call& call) {
  const std::string choice = call.options.required_text("answer");
  if (choice != "once" && choice != "always" && choice != "deny") {
    throw Error(R"(an answer is "once", "always" or "deny")", "", ErrorKind::kInvalid);
  }
  const uid_t uid = call.agent->record()->uid;
  const std::vector<Question> waiting = waiting_connections(uid);
  const auto question = std::ranges::find(waiting, call.options.number("id", 0), &Question::id);
  if (question == waiting.end()) {
    throw Error("that connection is no longer waiting",
                "agentuser allow " + call.agent->record()->name.str() + " HOST");
  }
  if (choice == "always") {
    change_rule(call, question->rule, true);
  } else {
    answer_connection(uid, question->id, choice == "once");
  }
  call.detail = question->rule + ": " + choice;
  return "{}";
}

BusReply Methods::open_changes(Call& call) {
  const bool for_writing = call.options.flag("write");
  const auto lock = call.agent->lock();
  const auto record = call.agent->record();
  require_review(*record);
  if (!is_owner(call.caller, *record) && call.caller.uid != 0) {
    throw Error("changes are read and applied with the owner's rights",
                "the same command with sudo", ErrorKind::kDenied);
  }
  if (for_writing) sandboxes_.stop(*record);
  call.audited = for_writing;
  return agentuser::open_changes(*record, for_writing);
}

BusReply Methods::discard(Call& call) {
  const auto lock = call.agent->lock();
  const auto record = call.agent->record();
  require_review(*record);
  sandboxes_.stop(*record);
  drop_changes(*record);
  return "{}";
}

}  // namespace agentuser
