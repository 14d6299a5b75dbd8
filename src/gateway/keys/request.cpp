#include "gateway/keys/request.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "gateway/bounds.h"
#include "lib/base/text.h"
#include "lib/net/host_rule.h"

namespace agentuser::gateway::keys {
namespace {

/// Whether the request could name another host, or have the provider repeat its head.
bool is_unsafe(const RequestHead& head) {
  const std::string method = to_lower(head.method);
  return !head.target.starts_with('/') || method == "trace" || method == "track" ||
         method == "connect";
}

/// The body's length, if every server would agree on it.
std::optional<std::uint64_t> plain_length(const RequestHead& head) {
  // Some servers read "Content_Length" as if it had a hyphen.
  const auto is_odd = [](const auto& field) {
    return to_lower(field.first).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") !=
           std::string::npos;
  };
  if (head.version != 11 || std::ranges::any_of(head.fields, is_odd)) return std::nullopt;
  for (const char* name : {"transfer-encoding", "content-encoding", "expect", "upgrade"}) {
    if (!head.values(name).empty()) return std::nullopt;
  }
  const std::vector<std::string> lengths = head.values("content-length");
  if (head.method == "GET" && lengths.empty()) return 0;
  if (head.method != "POST" || lengths.size() != 1 ||
      to_lower(trim(split(join(head.values("content-type"), ","), ';').front())) !=
          "application/json") {
    return std::nullopt;
  }
  const auto length = parse_integer<std::uint32_t>(lengths.front());
  return length && std::to_string(*length) == lengths.front() ? length : std::nullopt;
}

void add_key(RequestHead& head, const GatewayKey& key) {
  const net::ServerUrl provider = net::parse_web_server(key.upstream);
  std::string host = net::host_and_port(provider.host, provider.port);
  if (provider.port == (key.upstream.starts_with("http://") ? 80 : 443))
    host.erase(host.rfind(':'));
  head.set("Host", host);
  // Some front ends route by these.
  for (const char* name : {"Forwarded", "X-Forwarded-Host", "X-Host"}) head.erase(name);
  std::string value = key.header_prefix + key.secret;
  std::erase_if(value, [](char c) { return c == '\r' || c == '\n'; });
  head.set(key.header, value);
}

}  // namespace

std::optional<RequestHead> KeyAdder::admit(std::string_view text) {
  const std::optional<GatewayKey> key = key_();
  auto head = RequestParser().read_head(text);
  if (!key || !head || is_unsafe(*head)) return std::nullopt;
  if (checks_host_ && head->hosts() != std::vector{net::parse_web_server(key->upstream).host})
    return std::nullopt;
  const auto length = plain_length(*head);
  if (!length || to_lower(join(head->values("connection"), ",")).find("close") != std::string::npos)
    state_ = State::kLastRequest;
  body_left_ = length.value_or(0);
  add_key(*head, *key);
  return head;
}

std::string KeyAdder::release_head() {
  RequestHead head = std::exchange(admitted_, std::nullopt).value();
  const char* plain = state_ == State::kLastRequest ? "close" : "keep-alive";
  head.erase("Keep-Alive");
  head.set("Connection", head.switches_protocol() ? "Upgrade" : plain);
  return head.str();
}

std::string KeyAdder::pass_head(std::string_view& bytes) {
  // A head ends with a line, so taking one line at a time never takes part of a body.
  const std::string_view line = bytes.substr(0, std::min(bytes.find('\n'), bytes.size() - 1) + 1);
  head_ += line;
  bytes.remove_prefix(line.size());
  if (head_.size() <= kMaxHeadBytes) {
    if (!head_.ends_with("\n\r\n") && !head_.ends_with("\n\n")) return "";
    admitted_ = admit(std::exchange(head_, {}));
  }
  if (!admitted_) state_ = State::kRefused;
  return admitted_ && (body_left_ == 0 || state_ == State::kLastRequest) ? release_head() : "";
}

std::string KeyAdder::pass_body(std::string_view& bytes) {
  if (admitted_) {
    // A server that ignored this body would see "{" where a method begins, and give up.
    if (bytes.front() != '{') state_ = State::kLastRequest;
    return release_head();
  }
  std::string part(bytes.substr(0, body_left_));
  // In JSON a line break can only stand where a space means the same.
  std::ranges::replace(part, '\n', ' ');
  std::ranges::replace(part, '\r', ' ');
  body_left_ -= part.size();
  bytes.remove_prefix(part.size());
  return part;
}

std::string KeyAdder::pass(std::string_view bytes) {
  std::string passed;
  while (!bytes.empty() && state_ == State::kOpen)
    passed += body_left_ > 0 ? pass_body(bytes) : pass_head(bytes);
  return state_ == State::kLastRequest ? passed.append(bytes) : passed;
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
