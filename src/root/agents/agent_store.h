// Every agent on this workstation.
#pragma once

#include <atomic>
#include <shared_mutex>

#include "root/agents/planner_client.h"
#include "root/agents/record.h"

namespace agentuser::root::agents {

class Agent {
 public:
  explicit Agent(Record record);

  /// Never waits for an operation.
  [[nodiscard]] std::shared_ptr<const Record> record() const;
  /// Stores the record and makes it current. Hold the lock.
  void save(const Record& record);

  /// Anything that changes the agent or its sandbox holds this; logins share it. Both throw if the
  /// agent was destroyed while they waited.
  [[nodiscard]] std::unique_lock<std::shared_mutex> lock();
  [[nodiscard]] std::shared_lock<std::shared_mutex> lock_shared();
  /// The result does not own the lock if the agent is busy or gone.
  [[nodiscard]] std::unique_lock<std::shared_mutex> try_lock();

  /// Logins that are open or waiting.
  std::atomic<unsigned> logins = 0;
  /// Sessions that `run` has started and that have not ended.
  std::atomic<unsigned> sessions = 0;

  /// In clock ticks since boot. A process that is older may have got in as an earlier owner.
  std::uint64_t earliest_login = 0;

  /// Whether its files may have to be handed back. A daemon that has just started cannot know.
  std::atomic<bool> has_turn = true;
  std::mutex ending_turn;

  /// The policy's workstation.free_space, as of the agent's last permit.
  std::atomic<std::uint64_t> free_space = kDefaultFreeSpace;
  /// The last measure of its disk use, for disk_bytes_of().
  struct {
    std::mutex measuring;
    std::uint64_t bytes = 0;
    Time measured;
    Time::duration cost{};
    bool ran = false;
  } disk;

  /// What every `run` needs from the planner, which seldom changes.
  RememberedReply last_permit;
  RememberedReply last_brief_status;

 private:
  friend class AgentStore;

  void require_present() const;

  std::shared_mutex operation_;
  std::atomic<bool> gone_ = false;
  mutable std::mutex record_mutex_;
  std::shared_ptr<const Record> record_;
};

using AgentPtr = std::shared_ptr<Agent>;

class AgentStore {
 public:
  /// Reads the records. One that cannot be read is left as it is, and keeps its name taken.
  AgentStore();

  [[nodiscard]] AgentPtr find(const AgentName& name) const;
  [[nodiscard]] AgentPtr find(uid_t uid) const;
  [[nodiscard]] std::vector<AgentPtr> all() const;
  /// Why each unreadable record is so, by name.
  [[nodiscard]] const std::map<std::string, Error>& damaged() const { return damaged_; }
  /// The writable trees of every agent but this one, if one is given.
  [[nodiscard]] std::vector<OtherTree> trees_besides(const std::optional<AgentName>& name) const;

  /// Checking that a name, a uid or a tree is free and then taking it is done under this lock.
  [[nodiscard]] std::unique_lock<std::mutex> lock_claims() { return std::unique_lock(claims_); }
  void add(const AgentPtr& agent);
  /// Whoever still has `agent` finds it gone. Hold its lock.
  void replace(const AgentPtr& agent, const AgentPtr& successor);
  /// Deletes its state too. Hold its lock.
  void remove(const AgentPtr& agent);

 private:
  std::mutex claims_;
  mutable std::mutex mutex_;
  std::map<std::string, AgentPtr> agents_;
  std::map<std::string, Error> damaged_;
};

Error no_such_agent(const AgentName& name);

}  // namespace agentuser::root::agents
