#include "gateway/keys/request.h"

#include <fmt/format.h>

#include <algorithm>

#include "lib/base/text.h"
#include "lib/net/host_rule.h"

namespace agentuser::gateway::keys {

std::optional<RequestHead> with_key(RequestHead head, const GatewayKey& key) {
  const std::string method = to_lower(head.method);
  if (!head.target.starts_with('/') || method == "trace" || method == "track" ||
      method == "connect") {
    return std::nullopt;
  }
  const net::ServerUrl provider = net::parse_web_server(key.upstream);
  std::string host = net::host_and_port(provider.host, provider.port);
  if (provider.port == (key.upstream.starts_with("http://") ? 80 : 443))
    host.erase(host.rfind(':'));
  head.set("Host", host);
  // Some front ends route by these.
  for (const char* name : {"Forwarded", "X-Forwarded-Host", "X-Host"}) head.erase(name);
  // The key goes into the first head of a connection and never into another, so no disagreement
  // about where a body ends can put it into a prompt.
  head.set("Connection", head.switches_protocol() ? "Upgrade" : "close");
  head.erase("Keep-Alive");
  std::string value = key.header_prefix + key.secret;
  std::erase_if(value, [](char c) { return c == '\r' || c == '\n'; });
  head.set(key.header, value);
  return head;
}

std::string error_response(const std::string& status, const std::string& cause) {
  std::string message = printable(cause);
  std::erase_if(message, [](char c) { return c == '"' || c == '\\'; });
  const std::string body = fmt::format(
      R"({{"type":"error","error":{{"type":"gateway_error","message":"agentuser: {}"}}}})"
      "\n",
      message);
  return fmt::format(
      "HTTP/1.1 {}\r\nContent-Type: application/json\r\nContent-Length: {}\r\n"
      "Connection: close\r\n\r\n{}",
      status, body.size(), body);
}

}  // namespace agentuser::gateway::keys
