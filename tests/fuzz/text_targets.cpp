#include <cstring>
#include <nlohmann/json.hpp>

#include "cli/learn/trace.h"
#include "inside/sudo/request.h"
#include "lib/base/text.h"
#include "lib/net/remote_url.h"
#include "lib/settings/document.h"
#include "lib/settings/policy.h"
#include "lib/settings/schema.h"
#include "owner/bridge/request.h"
#include "owner/bridge/rules.h"
#include "planner/apt_sources.h"
#include "root/daemon/admission_request.h"
#include "support.h"

namespace agentuser::fuzz {

/// As an owner's file, as the JSON that the daemon receives, as a flag, and as a policy.
void settings(std::string_view input) {
  using namespace agentuser::settings;
  const PathContext paths{"/home/ada", "/home/ada/src"};
  const Machine machine{16ULL << 30U, paths.home};
  const auto check_document = [&](const Json& document) {
    require(canonical_document(document) == document, "the daemon takes a document as it is");
    const Json variables = document.value("env", Json::object());
    const bool is_refused_in_a_file = std::ranges::any_of(
        settings_schema(), [&](const SchemaKey& key) { return variables.contains(key.path); });
    require(is_refused_in_a_file ||
                read_settings_toml(settings_to_toml(document), "again.toml", paths) == document,
            "a document comes back from its TOML");
    accepts([&] { resolve_settings(document, {}, ceiling_for({}, {}), machine); });
  };
  Json document;
  if (accepts([&] { document = read_settings_toml(input, "agent.toml", paths); }) ||
      accepts([&] { document = canonical_document(parse_json(input, "the options")); }) ||
      accepts([&] {
        const std::size_t equals = std::min(input.find('='), input.size());
        document =
            setting_from_text(std::string(input.substr(0, equals)),
                              std::string(input.substr(std::min(equals + 1, input.size()))), paths);
      })) {
    check_document(document);
  }
  Policy policy;
  if (accepts([&] { add_policy_text(policy, input, "policy.toml"); })) {
    accepts([&] { bind_settings(Json::object(), policy, ceiling_for(policy, {"lab"}), machine); });
  }
}

void login(std::string_view input) {
  AdmissionRequest request;
  if (!accepts([&] { request = root::daemon::parse_admission_request(input); })) return;
  require(std::strlen(request.service.data()) < request.service.size(), "the service's name ends");
}

/// As a request, as the ref of a push, and as a remote's URL.
void bridge(std::string_view input) {
  using namespace owner::bridge;
  const std::string text(input);
  const BridgeConfig config{.git = {.push = {"agent/*"}},
                            .sign_in_addresses = {"https://example.org/authorize?client_id=cli"}};
  if (accepts([&] { require_pushable(config, {text}); }))
    require(text.starts_with("refs/heads/agent/") && is_printable(text), "only a match is pushed");
  if (const auto server = net::server_of_remote(text))
    require(!server->host.starts_with('-') && is_printable(server->host), "a host is no option");

  Request request;
  if (!accepts([&] { request = parse_request(input); })) return;
  require(request.object.find_first_of("/.") == std::string::npos, "an object's name is no path");
  if (request.action != Action::kOpen) return;
  require(request.url.starts_with("http://") || request.url.starts_with("https://"),
          "only the web is opened");
  require(request.url.find_first_of(" $`'\"\\<>|()*") == std::string::npos,
          "an address is one plain word");
  require(parse_request("open " + request.url.substr(0, 8000)).host == request.host ||
              request.url.size() > 8000,
          "an address keeps its host");
  if (is_sign_in_address(config, request.url))
    require(request.host == "example.org", "only the provider's page opens unasked");
}

void apt(std::string_view input) {
  const planner::AptSources sources = planner::clean_apt_sources(input);
  for (const std::string& word : words(sources.text)) {
    const std::size_t scheme = word.find("://");
    require(scheme == word.npos || word.find('@', scheme) == word.npos, "no URL names a user");
  }
  for (const std::string& host : sources.hosts)
    require(is_printable(host) && host.find('*') == host.npos, "a source allows one host");
}

/// Each line is one argument.
void sudo(std::string_view input) {
  const auto arguments = split("sudo\n" + std::string(input.substr(0, input.find('\0'))), '\n');
  inside::sudo::Request request;
  if (!accepts([&] { request = inside::sudo::parse_request(arguments); })) return;
  require(request.command.size() < arguments.size() &&
              std::equal(request.command.rbegin(), request.command.rend(), arguments.rbegin()),
          "the command is the last of the arguments");
  for (const std::string& assignment : request.assignments)
    require(assignment.find('=') < assignment.size() && assignment[0] != '=',
            "a variable is named");

  const std::string line = inside::sudo::shell_line(request.command);
  std::size_t quotes = 0;
  for (std::size_t at = 0; at < line.size(); at += line[at] == '\\' ? 2U : 1U) {
    require(line[at] != '`' && line.compare(at, 2, "$(") != 0, "the shell substitutes no command");
    if (line[at] == '"') ++quotes;
  }
  require(quotes == 2 * request.command.size(), "each argument stays one word");
}

void trace(std::string_view input) {
  for (const std::string& path : cli::learn::parse_trace(input, "/home/ada/src").missed) {
    require(path.starts_with('/') && path.find('\0') == std::string::npos, "paths are absolute");
  }
}

}  // namespace agentuser::fuzz
