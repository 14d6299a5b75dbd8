#include "planner/owner_view.h"

#include "lib/base/system_paths.h"
#include "lib/protocol/keeper_state.h"

namespace agentuser::planner {

OwnerTools read_owner_tools(const Opaque& tools) {
  const auto require_normal = [](const std::string& path) {
    if (!is_normal_path(path))
      throw Error("agentuser-toolchains returned the malformed path " + path);
  };
  auto found = unpack<OwnerTools>(tools.bytes);
  for (const std::string& path : found.expose) require_normal(path);
  for (const std::string& path : found.hide) require_normal(path);
  for (const auto& link : found.links) require_normal(link.first);
  for (const auto& store : found.stores) require_normal(store.first);
  return found;
}

std::optional<OwnerTools> read_stored_tools(const Opaque& tools) try {
  return read_owner_tools(tools);
} catch (const Error&) {
  return std::nullopt;
}

OwnerView plan_owner_view(const ViewRequest& request) {
  const OwnerTools tools = read_owner_tools(request.tools);
  std::vector<Cover> covers;
  if (request.stored) {
    KeeperState state = parse_keeper_state(*request.stored);
    if (state.rules.empty())
      throw Error("the record of hidden and protected files is missing",
                  "agentuser sync " + request.name);
    covers = std::move(state.covers);
  }
  // The agent may change anything in its copy, since `apply` decides what leaves it.
  std::erase_if(covers, [&](const Cover& cover) {
    return request.copied_tree && cover.kind != CoverKind::kHide &&
           is_within(cover.path, *request.copied_tree);
  });
  for (const auto& path : tools.hide) {
    if (is_placeable(path, AgentName(request.name))) covers.push_back({path, CoverKind::kHide});
  }
  std::ranges::stable_sort(covers, {}, &Cover::path);
  return {tools.expose, tools.links, tools.stores, tools.gitconfig, tools.sign_ins, pack(covers)};
}

}  // namespace agentuser::planner
