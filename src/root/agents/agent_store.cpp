#include "root/agents/agent_store.h"

namespace agentuser::root::agents {

Error no_such_agent(const AgentName& name) {
  return Error("there is no agent named " + name.str(),
               name.str().starts_with("agent-") ? "the name without \"agent-\"" : "agentuser list",
               ErrorKind::kNotFound);
}

Agent::Agent(Record record) : record_(std::make_shared<const Record>(std::move(record))) {}

std::shared_ptr<const Record> Agent::record() const {
  const std::scoped_lock lock(record_mutex_);
  return record_;
}

void Agent::save(const Record& record) {
  save_record(record);
  auto saved = std::make_shared<const Record>(record);
  const std::scoped_lock lock(record_mutex_);
  record_ = std::move(saved);
}

void Agent::require_present() const {
  if (gone_) throw no_such_agent(record()->name);
}

std::unique_lock<std::shared_mutex> Agent::lock() {
  std::unique_lock held(operation_);
  require_present();
  return held;
}

std::shared_lock<std::shared_mutex> Agent::lock_shared() {
  std::shared_lock held(operation_);
  require_present();
  return held;
}

std::unique_lock<std::shared_mutex> Agent::try_lock() {
  std::unique_lock held(operation_, std::try_to_lock);
  if (held && gone_) held.unlock();
  return held;
}

AgentStore::AgentStore() {
  constexpr std::size_t kMaxRecordBytes = 64U << 20U;
  for (const auto& name : list_directory(kRecordsDirectory)) {
    if (!AgentName::is_valid(name)) continue;
    const std::string file = state_path(AgentName(name), "record.json");
    try {
      if (const auto text = read_file_if_present(file, kMaxRecordBytes)) {
        agents_[name] = std::make_shared<Agent>(record_from_text(*text, file));
      } else {
        // The record is the first thing made and the first removed, so nothing else is left.
        remove_tree(parent_path(file));
      }
    } catch (const Error& error) {
      damaged_.emplace(name, error);
    }
  }
}

AgentPtr AgentStore::find(const AgentName& name) const {
  if (const auto broken = damaged_.find(name.str()); broken != damaged_.end())
    throw Error(broken->second);
  const std::scoped_lock lock(mutex_);
  const auto found = agents_.find(name.str());
  return found == agents_.end() ? nullptr : found->second;
}

AgentPtr AgentStore::find(uid_t uid) const {
  for (const auto& agent : all()) {
    if (agent->record()->uid == uid) return agent;
  }
  return nullptr;
}

std::vector<AgentPtr> AgentStore::all() const {
  const std::scoped_lock lock(mutex_);
  std::vector<AgentPtr> agents;
  agents.reserve(agents_.size());
  for (const auto& [name, agent] : agents_) agents.push_back(agent);
  return agents;
}

std::vector<OtherTree> AgentStore::trees_besides(const std::optional<AgentName>& name) const {
  std::vector<OtherTree> trees;
  for (const auto& agent : all()) {
    const auto record = agent->record();
    if (record->name == name) continue;
    const auto add = [&](const Grant& grant) {
      for (const auto& tree : grant.trees)
        trees.push_back({tree, record->name.str(), record->owner_uid, grant.mode()});
    };
    add(record->grant);
    if (record->outgoing) add(*record->outgoing);
  }
  return trees;
}

void AgentStore::add(const AgentPtr& agent) {
  const std::scoped_lock lock(mutex_);
  agents_[agent->record()->name.str()] = agent;
}

void AgentStore::replace(const AgentPtr& agent, const AgentPtr& successor) {
  agent->gone_ = true;
  add(successor);
}

void AgentStore::remove(const AgentPtr& agent) {
  const AgentName name = agent->record()->name;
  remove_file(state_path(name, "record.json"));
  remove_tree(state_path(name));
  agent->gone_ = true;
  const std::scoped_lock lock(mutex_);
  agents_.erase(name.str());
}

}  // namespace agentuser::root::agents
