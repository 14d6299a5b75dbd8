// In `ask` mode, the connections that wait for the owner's answer.
#pragma once

#include <list>

#include "gateway/rule_enforcer.h"
#include "lib/protocol/replies.h"

namespace agentuser::gateway {

class Questions {
 public:
  /// `directory` is the gateway's, which has the socket of the agent's bridge.
  Questions(Executor executor, uid_t agent, std::string directory, RuleEnforcer& enforcer);

  /// Whether somebody is there to answer: `watch`, Cockpit, or the bridge on the owner's desktop.
  Task<bool> find_watcher();
  /// Connections to one host and port share a question. It ends with the owner's answer, a rule
  /// that decides it, the watcher's leaving, or a timeout. False if the connection was denied.
  Task<bool> ask(Connection& connection, Destination to);

  /// The oldest first.
  [[nodiscard]] std::vector<Question> waiting() const;
  /// Does nothing if that question has ended.
  void answer(std::uint64_t id, bool allow);
  /// Ends the questions that the rules now decide.
  void reconsider();

 private:
  struct OpenQuestion {
    std::uint64_t id;
    Destination to;
    Clock::time_point give_up;
    /// Expires when the question ends.
    asio::steady_timer ended;
    bool granted = false;
    /// Why the connection is denied, unless it is granted or the rules now decide.
    std::string refusal;
  };

  std::shared_ptr<OpenQuestion> find_or_add(const Destination& to);
  /// `decide` is given each open question, and returns true for those that end.
  void end_if(const std::function<bool(OpenQuestion&)>& decide);
  void expire();
  Task<> call_bridge();

  Executor executor_;
  uid_t agent_;
  std::string directory_;
  /// While the bridge is being called, this waits. It expires at the bridge's answer.
  std::shared_ptr<asio::steady_timer> bridge_called_;
  Clock::time_point next_call_;
  RuleEnforcer& enforcer_;
  std::uint64_t next_id_;
  std::list<std::shared_ptr<OpenQuestion>> open_;
  std::optional<Deadline> next_expiry_;
};

}  // namespace agentuser::gateway
