#include "owner/bridge/rules.h"

#include "lib/base/error.h"
#include "lib/base/text.h"
#include "lib/base/wildcards.h"
#include "lib/net/host_rule.h"
#include "lib/net/workstation.h"

namespace agentuser::owner::bridge {
namespace {

struct Address {
  std::string page;
  std::vector<std::pair<std::string, std::string>> parameters;
};

Address split_address(const std::string& url) {
  const std::string sent = url.substr(0, url.find('#'));
  const std::size_t query = std::min(sent.find('?'), sent.size());
  Address address{sent.substr(0, query)};
  for (const std::string& part : split(sent.substr(std::min(query + 1, sent.size())), '&')) {
    const std::size_t equals = std::min(part.find('='), part.size());
    if (part.empty()) continue;
    address.parameters.emplace_back(percent_decode(part.substr(0, equals)),
                                    percent_decode(part.substr(equals)));
  }
  return address;
}

}  // namespace

std::string advice_to_modify(const BridgeConfig& config, const std::string& flags) {
  return "ask your user to run: agentuser modify " + config.name + " " + flags;
}

void require_reachable(const BridgeConfig& config, const std::string& host, std::uint16_t port) {
  const std::vector<net::HostRule> rules = net::parse_rules(config.deny);
  const auto literal = net::IpAddress::parse(host);
  net::IpRanges addresses;
  if (literal) {
    addresses.emplace_back(*literal);
  } else if (config.local_allow || !std::ranges::all_of(rules, &net::HostRule::is_name)) {
    addresses = net::addresses_of_host(host);
  }
  const std::string name = net::canonical_host_name(host).value_or("");
  for (const net::HostRule& rule : rules) {
    const auto has = [&](const net::IpRange& address) { return rule.matches(address.first()); };
    if (rule.denies_port(port) && (rule.matches(name) || std::ranges::any_of(addresses, has)))
      throw Error(host + " is denied by the rule " + rule.str());
  }
  if (!config.local_allow) return;
  for (const net::IpRange& address : addresses) {
    if (net::is_local(address.first(), net::attached_ranges()) &&
        !net::any_contains(net::parse_ranges(*config.local_allow), address.first())) {
      throw Error(host + " is a local address, which the policy does not let an agent reach");
    }
  }
}

bool is_sign_in_address(const BridgeConfig& config, const std::string& url) {
  const Address given = split_address(url);
  const auto has_only = [&](const std::pair<std::string, std::string>& wanted) {
    return std::ranges::count(given.parameters, wanted) == 1 &&
           std::ranges::count_if(given.parameters, [&](const auto& parameter) {
             return parameter.first == wanted.first;
           }) == 1;
  };
  // With this one, a provider answers without showing the owner anything.
  const auto is_silent = [](const auto& parameter) {
    return parameter.first == "prompt" && parameter.second.find("none") != std::string::npos;
  };
  return std::ranges::none_of(given.parameters, is_silent) &&
         std::ranges::any_of(config.sign_in_addresses, [&](const std::string& text) {
           const Address known = split_address(text);
           return known.page == given.page && std::ranges::all_of(known.parameters, has_only);
         });
}

void require_pushable(const BridgeConfig& config, const RefUpdate& update) {
  constexpr std::string_view kBranches = "refs/heads/";
  const std::string outside = "ask your user to do that outside the sandbox";
  if (!update.ref.starts_with(kBranches))
    throw Error(update.ref + " is not a branch, and an agent pushes only branches", outside);
  const std::string branch = update.ref.substr(kBranches.size());
  if (!is_printable(branch) || branch.find_first_of(" :*") != branch.npos)
    throw Error(branch + " is not a plain name for a branch");
  if (update.deletes) throw Error("an agent never deletes a branch, such as " + branch, outside);
  if (!matches_any(branch, config.git.push)) {
    const std::string others =
        config.git.push.empty() ? "" : ", only to " + join(config.git.push, ", ");
    throw Error("this agent may not push to " + branch + others,
                advice_to_modify(config, "--push " + shell_quote(branch)));
  }
  if (update.rewrites && !config.git.force_push) {
    throw Error("this agent may not rewrite the history of " + branch,
                advice_to_modify(config, "--set git.force_push=true"));
  }
}

}  // namespace agentuser::owner::bridge
