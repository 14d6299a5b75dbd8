#include "gateway/http_request.h"

#include <algorithm>
#include <boost/beast/http/basic_parser.hpp>
#include <limits>

#include "gateway/bounds.h"
#include "lib/base/text.h"
#include "lib/net/host_rule.h"

namespace agentuser::gateway {
namespace {

namespace http = boost::beast::http;

/// Where the authority of an absolute target lies. Its length is zero in any other form.
std::pair<std::size_t, std::size_t> authority_span(std::string_view target) {
  const std::size_t mark = target.find("://");
  if (target.starts_with('/') || mark == std::string_view::npos) return {0, 0};
  const std::size_t start = mark + 3;
  return {start, std::min(target.find_first_of("/?#", start), target.size()) - start};
}

}  // namespace

/// Keeps the head and passes over the body.
class RequestParser::Beast final : public http::basic_parser<true> {
 public:
  Beast() {
    header_limit(kMaxHeadBytes);
    body_limit(std::numeric_limits<std::uint64_t>::max());
  }

  RequestHead take_head() { return std::exchange(head_, {}); }

 private:
  using Text = boost::beast::string_view;
  using Code = boost::beast::error_code;

  static std::string copy(Text text) { return {text.data(), text.size()}; }

  void on_request_impl(http::verb, Text method, Text target, int version, Code&) override {
    head_.method = copy(method);
    head_.target = copy(target);
    head_.version = version;
  }
  void on_field_impl(http::field, Text name, Text value, Code&) override {
    head_.fields.emplace_back(copy(name), copy(value));
  }
  std::size_t on_body_impl(Text body, Code&) override { return body.size(); }
  std::size_t on_chunk_body_impl(std::uint64_t, Text body, Code&) override { return body.size(); }
  void on_response_impl(int, Text, int, Code&) override {}
  void on_header_impl(Code&) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>&, Code&) override {}
  void on_chunk_header_impl(std::uint64_t, Text, Code&) override {}
  void on_finish_impl(Code&) override {}

  RequestHead head_;
};

std::vector<std::string> RequestHead::values(std::string_view name) const {
  const std::string wanted = to_lower(name);
  std::vector<std::string> found;
  for (const auto& field : fields) {
    if (to_lower(field.first) == wanted) found.push_back(field.second);
  }
  return found;
}

void RequestHead::erase(std::string_view name) {
  const std::string unwanted = to_lower(name);
  std::erase_if(fields, [&](const auto& field) { return to_lower(field.first) == unwanted; });
}

void RequestHead::set(const std::string& name, std::string value) {
  erase(name);
  fields.emplace_back(name, std::move(value));
}

bool RequestHead::switches_protocol() const {
  return method == "CONNECT" || !values("upgrade").empty();
}

std::string RequestHead::path() const {
  const auto [start, length] = authority_span(target);
  const std::string rest = target.substr(start + length);
  return rest.starts_with('/') ? rest : "/" + rest;
}

std::optional<std::vector<std::string>> RequestHead::hosts() const {
  std::vector<std::string> authorities = values("host");
  if (authorities.size() > 1) return std::nullopt;
  const auto [start, length] = authority_span(target);
  if (method == "CONNECT") {
    authorities.push_back(target);
  } else if (length > 0) {
    authorities.push_back(target.substr(start, length));
  } else if (!target.starts_with('/') && target != "*") {
    return std::nullopt;
  }
  if (authorities.empty()) authorities.emplace_back();

  std::vector<std::string> names;
  for (const std::string& text : authorities) {
    const auto authority = net::split_authority(text);
    // In "allowed:80@other", what looks like a port hides the real host.
    if (!authority || text.find('@') != std::string::npos) return std::nullopt;
    names.emplace_back(authority->host);
  }
  return names;
}

std::string RequestHead::str() const {
  std::string text = method + " " + target + (version == 10 ? " HTTP/1.0\r\n" : " HTTP/1.1\r\n");
  for (const auto& field : fields) text += field.first + ": " + field.second + "\r\n";
  return text + "\r\n";
}

std::optional<std::size_t> head_length(std::string_view bytes) {
  // Bare line feeds end a head too, so that such a head is refused at once instead of timing out.
  for (std::size_t at = bytes.find('\n'); at != std::string_view::npos;
       at = bytes.find('\n', at + 1)) {
    if (bytes.substr(at).starts_with("\n\r\n")) return at + 3;
    if (bytes.substr(at).starts_with("\n\n")) return at + 2;
  }
  return std::nullopt;
}

RequestParser::RequestParser() : beast_(std::make_unique<Beast>()) {}
RequestParser::~RequestParser() = default;

std::optional<RequestHead> RequestParser::read_head(std::string_view head) {
  boost::beast::error_code error;
  const std::size_t used = beast_->put(boost::asio::const_buffer(head.data(), head.size()), error);
  if (error || used != head.size() || !beast_->is_header_done()) return std::nullopt;
  RequestHead parsed = beast_->take_head();
  // A server might find the end of such a body somewhere else.
  if (!parsed.values("transfer-encoding").empty() && (!beast_->chunked() || parsed.version != 11)) {
    return std::nullopt;
  }
  return parsed;
}

std::optional<std::size_t> RequestParser::skip_body(std::string_view bytes) {
  std::size_t used = 0;
  while (!done() && used < bytes.size()) {
    boost::beast::error_code error;
    used += beast_->put(boost::asio::const_buffer(&bytes[used], bytes.size() - used), error);
    if (error == http::error::need_more) break;
    if (error) return std::nullopt;
  }
  return used;
}

bool RequestParser::done() const { return beast_->is_done(); }

}  // namespace agentuser::gateway
