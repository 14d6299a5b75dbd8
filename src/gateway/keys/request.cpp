#include "gateway/keys/request.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "gateway/bounds.h"
#include "lib/base/text.h"
#include "lib/base/wildcards.h"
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

std::string path_in(const RequestHead& head) {
  return head.target.substr(0, head.target.find('?'));
}

/// No server can read such a path as another.
bool is_plain_path(const std::string& path) {
  return to_lower(path).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789/._-:") ==
             path.npos &&
         path.find("/.") == path.npos;
}

bool is_free_request(const RequestHead& head, const KeyPaths& paths) {
  return is_plain_path(path_in(head)) &&
         std::ranges::any_of(paths.free, [&](const std::string& pattern) {
           // With a wildcard at its end, a pattern names things to look at, and no action on them.
           return (head.method == "GET" || head.method == "HEAD" ||
                   (head.method == "POST" && !pattern.ends_with('*'))) &&
                  ::fnmatch(pattern.c_str(), path_in(head).c_str(),
                            paths.is_strict ? FNM_PATHNAME : 0) == 0;
         });
}

bool is_model_request(const RequestHead& head, const KeyPaths& paths) {
  const std::string path = percent_decode(path_in(head));
  const int flags = paths.is_strict ? FNM_PATHNAME : FNM_CASEFOLD;
  return to_lower(head.method) == "post" && matches_any(path, paths.model, flags) &&
         !is_free_request(head, paths);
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
  const KeyPaths paths = key->paths.value_or(KeyPaths());
  const bool is_for_model = is_model_request(*head, paths);
  if (std::string objection = objection_to(*head, paths, is_for_model); !objection.empty()) {
    refusal_ = std::move(objection);
    // After a 400, Claude Code tries again with fewer features. Codex tries again after all else.
    if (is_for_model && !head->values("anthropic-version").empty())
      refusal_status_ = "402 Payment Required";
    return std::nullopt;
  }
  counter_->expect(head->method, is_for_model);
  is_prompt_ = to_lower(join(head->values("content-type"), ",")).find("json") != std::string::npos;
  // The count is read from the response.
  if (is_for_model) head->set("Accept-Encoding", "identity");
  if (paths.is_strict || std::ranges::count(paths.model, "*") != 0) {
    for (const char* name : {"X-HTTP-Method-Override", "X-HTTP-Method", "X-Method-Override",
                             "X-Original-URL", "X-Rewrite-URL"})
      head->erase(name);
  }
  const auto length = plain_length(*head);
  if (!length || to_lower(join(head->values("connection"), ",")).find("close") != std::string::npos)
    state_ = State::kLastRequest;
  body_left_ = length.value_or(0);
  add_key(*head, *key);
  return head;
}

std::string KeyAdder::objection_to(const RequestHead& head, const KeyPaths& paths,
                                   bool is_for_model) const {
  const std::string path = path_in(head);
  if (paths.is_strict && (!is_plain_path(path) || head.switches_protocol() ||
                          (!is_for_model && !is_free_request(head, paths)))) {
    return "a group's key works only for model requests, and not for " + head.method.substr(0, 10) +
           " " + path.substr(0, 80);
  }
  // Requests that are sent ahead would all be let through before the first had been counted.
  if (counter_->unanswered() >= (is_for_model ? 1 : kMaxUnansweredRequests))
    return "a request was sent before the earlier ones were answered";
  const bool hides_tokens =
      head.switches_protocol() && matches_any(percent_decode(path), paths.model, FNM_CASEFOLD);
  const auto budget = is_for_model || hides_tokens ? budget_() : std::nullopt;
  if (budget && hides_tokens)
    return "tokens cannot be counted on a WebSocket, and this agent has a budget";
  return budget && budget->is_used_up ? budget->refusal : "";
}

std::string KeyAdder::last_response() const {
  return has_refused() && counter_->unanswered() == 0 ? error_response(refusal_status_, refusal_)
                                                      : "";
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
  if (is_prompt_) counter_->add_request_bytes(part.size());
  bytes.remove_prefix(part.size());
  return part;
}

std::string KeyAdder::pass(std::string_view bytes) {
  std::string passed;
  while (!bytes.empty() && state_ == State::kOpen)
    passed += body_left_ > 0 ? pass_body(bytes) : pass_head(bytes);
  if (state_ != State::kLastRequest) return passed;
  if (is_prompt_) counter_->add_request_bytes(bytes.size());
  return passed.append(bytes);
}

std::string error_response(const std::string& status, const std::string& cause) {
  std::string message = printable(cause);
  std::erase_if(message, [](char c) { return c == '"' || c == '\\'; });
  const std::string body =
      fmt::format(R"({{"type":"error","error":{{"type":"{}","message":"agentuser: {}"}}}})"
                  "\n",
                  // Claude Code gives up at once only on the type that Anthropic itself would send.
                  status.starts_with("402") ? "billing_error" : "gateway_error", message);
  return fmt::format(
      "HTTP/1.1 {}\r\nContent-Type: application/json\r\nContent-Length: {}\r\n"
      "{}Connection: close\r\n\r\n{}",
      status, body.size(), status.starts_with('4') ? "X-Should-Retry: false\r\n" : "", body);
}

}  // namespace agentuser::gateway::keys
