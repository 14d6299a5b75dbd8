#include "network/gateway_config.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/text.h"
#include "network/host_rule.h"

namespace agentuser {
namespace {

constexpr char kGatewayConfigName[] = "config.json";
constexpr std::size_t kGatewayConfigLimit = 4U << 20U;

template <typename Value>
void read_optional(const Json& json, const char* key, std::optional<Value>& value) {
  if (json.contains(key)) value = json.at(key).get<Value>();
}

}  // namespace

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GatewayKey, port, upstream, header, header_prefix, secret)

void write_gateway_config(const std::string& gateway_directory, const GatewayConfig& config) {
  Json json = {{"agent", config.agent},
               {"owner", config.owner},
               {"allowlist", config.allowlist},
               {"ask", config.ask},
               {"allow", config.allow},
               {"preset_hosts", config.preset_hosts},
               {"deny", config.deny},
               {"reserved_ports", config.reserved_ports},
               {"keys", config.keys}};
  if (config.local_allow) json["local_allow"] = *config.local_allow;
  if (config.publish) json["publish"] = *config.publish;
  if (config.upstream_proxy) json["upstream_proxy"] = *config.upstream_proxy;
  replace_file(join_path(gateway_directory, kGatewayConfigName), dump_json(json), 0644);
}

GatewayConfig read_gateway_config(const std::string& gateway_directory) {
  const std::string path = join_path(gateway_directory, kGatewayConfigName);
  const Json json = parse_json(read_file(path, kGatewayConfigLimit), path, kGatewayConfigLimit);
  GatewayConfig config;
  json.at("agent").get_to(config.agent);
  json.at("owner").get_to(config.owner);
  json.at("allowlist").get_to(config.allowlist);
  json.at("ask").get_to(config.ask);
  json.at("allow").get_to(config.allow);
  json.at("preset_hosts").get_to(config.preset_hosts);
  json.at("deny").get_to(config.deny);
  json.at("reserved_ports").get_to(config.reserved_ports);
  json.at("keys").get_to(config.keys);
  read_optional(json, "local_allow", config.local_allow);
  read_optional(json, "publish", config.publish);
  read_optional(json, "upstream_proxy", config.upstream_proxy);
  return config;
}

ServerUrl parse_server_url(const std::string& url, const std::string& scheme) {
  const auto invalid = [&] {
    return Error("'" + printable(url) + "' is not of the form " + scheme + "://HOST:PORT", {},
                 ErrorKind::kInvalid);
  };
  if (!to_lower(url).starts_with(scheme + "://")) throw invalid();
  std::string_view rest = std::string_view(url).substr(scheme.size() + 3);
  if (rest.ends_with('/')) rest.remove_suffix(1);

  const auto authority = split_authority(rest);
  if (!authority) throw invalid();
  const auto address = IpAddress::parse(authority->host);
  const auto host = address ? address->str() : canonical_host_name(authority->host);
  const auto port =
      parse_integer<std::uint16_t>(authority->port.value_or(scheme == "https" ? "443" : "80"));
  if (!host || !port) throw invalid();
  return {*host, *port};
}

}  // namespace agentuser
