#include "planner/providers.h"

#include <set>

#include "lib/base/wildcards.h"
#include "lib/net/host_rule.h"
#include "lib/presets/preset.h"

namespace agentuser::planner {
namespace {

constexpr std::size_t kMaxUrlBytes = 1024;
constexpr std::size_t kMaxHeaderBytes = 128;

/// `text` is a header's name, which a colon and what precedes the token may follow.
void use_header(const std::string& text, KeyRoute& route) {
  // These say where a request goes or ends, and a proxy might log or return them.
  constexpr std::array kReserved{"host",        "connection", "content-*", "transfer-encoding",
                                 "upgrade",     "expect",     "te",        "keep-alive",
                                 "*forwarded*", "x-host"};
  const std::size_t colon = std::min(text.find(':'), text.size());
  route.header = trim(text.substr(0, colon));
  route.header_prefix = trim(text.substr(std::min(colon + 1, text.size())));
  const auto is_word = [](const std::string& word) {
    return to_lower(word).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == word.npos;
  };
  if (text.size() > kMaxHeaderBytes || route.header.empty() || !is_word(route.header) ||
      !is_word(route.header_prefix) || matches_any(route.header, kReserved, FNM_CASEFOLD)) {
    throw Error("--header does not name a header that can carry a token",
                "write it like PRIVATE-TOKEN, or like 'Authorization: token'", ErrorKind::kInvalid);
  }
  if (!route.header_prefix.empty()) route.header_prefix += ' ';
}

void lead_to(const SecretUse& use, KeyRoute& route) {
  const auto url =
      net::parse_base_url(use.url.find("://") == use.url.npos ? "https://" + use.url : use.url);
  // The error does not repeat the text, which may hold a password.
  if (!url || use.url.size() > kMaxUrlBytes) {
    throw Error("--host is not a host, or a plain http or https address",
                "write it like api.example.org, or like https://example.org:8443/api",
                ErrorKind::kInvalid);
  }
  route.upstream = url->origin;
  if (!url->path.empty()) route.base_url_path = url->path;
  if (!use.header.empty()) use_header(use.header, route);
}

std::vector<std::string> prefixed(const std::string& before, std::vector<std::string> patterns) {
  for (std::string& pattern : patterns) pattern.insert(0, before);
  return patterns;
}

/// Nothing that the owner has set decides where a group's key goes. An owner who has another
/// provider, or a value under [env], does without it.
void lead_for_group(const SecretUse& use, const settings::Settings& settings,
                    const std::map<std::string, std::string>& addresses, KeyRoute& route) {
  if (!use.url.empty()) lead_to(use, route);
  const auto own = addresses.find(route.base_url_variable);
  const bool has_other_provider =
      own != addresses.end() &&
      net::parse_base_url(own->second).value_or(net::BaseUrl{}).origin != route.upstream;
  if (has_other_provider || settings.env.contains(route.variable)) route.upstream.clear();
  route.paths = {prefixed(route.base_url_path, route.paths.model),
                 prefixed(route.base_url_path, route.paths.free), true};
}

}  // namespace

std::vector<KeyRoute> routes_to_providers(const ConfigFiles& local_presets,
                                          const settings::Settings& settings,
                                          const std::map<std::string, std::string>& providers,
                                          const SecretUses& stored) {
  std::map<std::string, std::string> addresses = settings.env;
  addresses.insert(providers.begin(), providers.end());
  std::vector<KeyRoute> routes = presets::key_routes_of(presets::load_presets(local_presets));
  // A token that no preset knows may be for a company's gateway to any of the providers.
  KeyPaths known_paths;
  std::set<std::string> providers_origins;
  for (KeyRoute& route : routes) {
    if (!route.paths.model.empty()) providers_origins.insert(route.upstream);
    std::ranges::move(prefixed("*", route.paths.model), std::back_inserter(known_paths.model));
    const auto key = stored.find(route.variable);
    if (key != stored.end() && !key->second.group.empty()) {
      lead_for_group(key->second, settings, addresses, route);
      continue;
    }
    // The owner's own key works on any path, and a provider has more ways to a model than any list.
    route.paths = {route.paths.model.empty() ? route.paths.model : std::vector<std::string>{"*"},
                   prefixed("*", route.paths.free)};
    if (key != stored.end() && !key->second.url.empty()) continue;
    const std::string public_origin = route.upstream;
    if (const auto address = addresses.find(route.base_url_variable); address != addresses.end()) {
      const net::BaseUrl url = net::parse_base_url(address->second).value_or(net::BaseUrl{});
      route.upstream = url.origin;
      route.base_url_path = url.path;
    }
    if (key == stored.end()) continue;
    // One agent's setting may move that agent's key, but not one that all agents share. Nor does it
    // move a key that release 0.1.0 stored, which has no origin: the setting had no effect then.
    const SecretUse& use = key->second;
    if (!use.is_for_all && !use.origin.empty() && settings.env.contains(route.base_url_variable))
      continue;
    if (route.upstream != (use.origin.empty() ? public_origin : use.origin)) route.upstream.clear();
  }
  for (const auto& [variable, use] : stored) {
    if (use.url.empty() || !use.group.empty()) continue;
    const auto known = std::ranges::find(routes, variable, &KeyRoute::variable);
    lead_to(use, known != routes.end() ? *known
                                       : routes.emplace_back(KeyRoute{
                                             variable, variable + "_URL", "", "", "Authorization",
                                             "Bearer ", use.port, known_paths}));
    KeyRoute& route = *std::ranges::find(routes, variable, &KeyRoute::variable);
    if (providers_origins.contains(route.upstream)) route.paths.model = {"*"};
  }
  return routes;
}

}  // namespace agentuser::planner
