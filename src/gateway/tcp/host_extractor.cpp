#include "gateway/tcp/host_extractor.h"

#include <algorithm>

#include "gateway/bounds.h"
#include "gateway/tcp/tls_hello.h"
#include "lib/base/text.h"
#include "lib/net/host_rule.h"

namespace agentuser::gateway::tcp {
namespace {

enum class Protocol { kUndecided, kTls, kHttp, kHttp2, kOther };

constexpr char kTlsAlert = 21;
constexpr char kTlsHandshake = 22;
constexpr char kTlsMajorVersion = 3;
constexpr char kNotWeb[] = "it is not TLS, HTTP/1 or ssh, as it must be on this port";
constexpr char kMalformedRequest[] = "its HTTP request is malformed";

/// Servers pass over empty lines before a request.
std::size_t empty_lines(std::string_view bytes) {
  return std::min(bytes.find_first_not_of("\r\n"), bytes.size());
}

/// Anything that a lenient server could take for a request counts as HTTP, and then has to be well
/// formed.
Protocol protocol_of(std::string_view bytes) {
  if (bytes.starts_with(kTlsHandshake) || bytes.starts_with(kTlsAlert)) {
    if (bytes.size() < 2) return Protocol::kUndecided;
    return bytes[1] == kTlsMajorVersion ? Protocol::kTls : Protocol::kOther;
  }
  bytes.remove_prefix(empty_lines(bytes));
  const std::size_t method_end = bytes.find_first_not_of(
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789!#$%&'*+-.^_`|~");
  if (method_end == std::string_view::npos) return Protocol::kUndecided;
  if (bytes[method_end] != ' ' && bytes[method_end] != '\t') return Protocol::kOther;
  const std::size_t line_end = bytes.find('\n');
  if (line_end == std::string_view::npos) return Protocol::kUndecided;

  const std::vector<std::string> parts = words(to_lower(bytes.substr(0, line_end)));
  if (parts.size() < 2) return Protocol::kOther;
  if (parts == std::vector<std::string>{"pri", "*", "http/2.0"}) return Protocol::kHttp2;
  const bool without_version = parts[0] == "get" && parts[1].find("://") != std::string::npos;
  return parts.back().starts_with("http/") || without_version ? Protocol::kHttp : Protocol::kOther;
}

/// False if the text is neither a name nor an address.
bool add_host(const std::string& text, std::vector<std::string>& hosts) {
  const auto name =
      text.empty() || net::IpAddress::parse(text) ? "" : net::canonical_host_name(text);
  if (name) hosts.push_back(*name);
  return name.has_value();
}

}  // namespace

std::optional<StreamChunk> HostExtractor::next() {
  if (buffer_.size() == emitted_) return std::nullopt;
  switch (state_) {
    case State::kUnknown:
      return recognise();
    case State::kHello:
      return read_hello();
    case State::kHead:
      return read_head();
    case State::kBody:
      return read_body();
    case State::kDone:
      break;
  }
  return take(buffer_.size());
}

bool HostExtractor::is_holding() const {
  return state_ != State::kBody && buffer_.size() > std::max(emitted_, empty_lines(buffer_));
}

std::optional<StreamChunk> HostExtractor::recognise() {
  switch (protocol_of(buffer_)) {
    case Protocol::kTls:
      state_ = State::kHello;
      return read_hello();
    case Protocol::kHttp:
      state_ = State::kHead;
      return read_head();
    case Protocol::kHttp2:
      // HTTP/2 compresses its headers, so its hosts cannot be read. On other ports than the web's
      // it is taken for gRPC, to a server with one name.
      return finish(expect_ == Expect::kWeb ? kNotWeb : "");
    case Protocol::kOther:
      if (request_) return finish(may_switch_ ? "" : kMalformedRequest);
      return finish(expect_ == Expect::kWeb && !buffer_.starts_with("SSH-") ? kNotWeb : "");
    case Protocol::kUndecided:
      break;
  }
  if (whole_heads_ || buffer_.size() > kMaxHeadBytes) return wait_for_more();
  StreamChunk chunk{buffer_.substr(emitted_)};
  emitted_ = buffer_.size();
  return chunk;
}

std::optional<StreamChunk> HostExtractor::read_hello() {
  const TlsHello hello = parse_tls_hello(std::string_view(buffer_).substr(0, kMaxHeadBytes));
  if (hello.status == TlsHello::Status::kIncomplete) return wait_for_more();
  std::vector<std::string> hosts;
  // Database clients often send no name, and their servers have only one.
  const bool names_host = !hello.server_name.empty() || expect_ == Expect::kWeb;
  if (hello.status == TlsHello::Status::kMalformed ||
      (names_host && !add_host(hello.server_name, hosts))) {
    return finish("its TLS hello is malformed");
  }
  StreamChunk chunk = finish({});
  chunk.hosts = std::move(hosts);
  return chunk;
}

std::optional<StreamChunk> HostExtractor::read_head() {
  const std::string_view window = std::string_view(buffer_).substr(0, kMaxHeadBytes);
  const std::size_t start = empty_lines(window);
  const auto length = head_length(window.substr(start));
  if (!length) return wait_for_more();

  auto head = request_.emplace().read_head(window.substr(start, *length));
  const auto named = head ? head->hosts() : std::nullopt;
  if (!head || !named) return finish(kMalformedRequest);
  std::vector<std::string> hosts;
  for (const std::string& text : *named) {
    if (!add_host(text, hosts)) return finish(kMalformedRequest);
  }
  // Whether the server agreed to switch does not matter: what still looks like a request is read
  // as one, and a server that did not switch refuses anything else.
  may_switch_ = head->switches_protocol();
  state_ = State::kBody;

  StreamChunk chunk = take(start + *length);
  chunk.hosts = std::move(hosts);
  chunk.head = std::move(head);
  return chunk;
}

std::optional<StreamChunk> HostExtractor::read_body() {
  if (!request_ || request_->done()) {
    state_ = State::kUnknown;
    return next();
  }
  const auto used = request_->skip_body(buffer_);
  if (!used) return finish(kMalformedRequest);
  if (*used == 0) return wait_for_more();
  return take(*used);
}

std::optional<StreamChunk> HostExtractor::wait_for_more() {
  if (buffer_.size() <= kMaxHeadBytes) return std::nullopt;
  return finish("its head is longer than " + format_bytes(kMaxHeadBytes));
}

StreamChunk HostExtractor::take(std::size_t count) {
  StreamChunk chunk{buffer_.substr(emitted_, count - emitted_)};
  buffer_.erase(0, count);
  // An idle connection keeps no buffer.
  if (buffer_.empty()) buffer_.shrink_to_fit();
  emitted_ = 0;
  return chunk;
}

StreamChunk HostExtractor::finish(std::string problem) {
  state_ = State::kDone;
  request_.reset();
  StreamChunk chunk = take(buffer_.size());
  chunk.problem = std::move(problem);
  return chunk;
}

}  // namespace agentuser::gateway::tcp
