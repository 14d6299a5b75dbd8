// Deciding what a `create` or a `modify` comes to. Nothing here changes anything.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "agents/terms.h"
#include "discovery/survey.h"

namespace agentuser {

/// What the owner sent.
struct Wish {
  Json edit = Json::object();
  std::optional<std::map<std::string, std::string>> environment;
  std::optional<std::string> ssh_key;
};

struct Proposal {
  Record record;
  Terms terms;
  Survey survey;
};

/// `base` with the wish applied and checked. `project` is used only if `base` has no trees yet.
Proposal propose(Record base, const Identity& owner, const Wish& wish, const std::string& project,
                 const std::vector<OtherTree>& others);

/// Whether one of `now` that is not in `before` overlaps the proposal, which must then be made
/// again.
bool is_outdated(const Proposal& proposal, const std::vector<OtherTree>& before,
                 const std::vector<OtherTree>& now);

}  // namespace agentuser
