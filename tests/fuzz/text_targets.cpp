#include <cstring>
#include <nlohmann/json.hpp>

#include "cli/learn/trace.h"
#include "lib/settings/document.h"
#include "lib/settings/policy.h"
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
    require(read_settings_toml(settings_to_toml(document), "again.toml", paths) == document,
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

void trace(std::string_view input) {
  for (const std::string& path : cli::learn::parse_trace(input, "/home/ada/src").missed) {
    require(path.starts_with('/') && path.find('\0') == std::string::npos, "paths are absolute");
  }
}

}  // namespace agentuser::fuzz
