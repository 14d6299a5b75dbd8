#include "gateway/keys/token_counter.h"

#include <boost/beast/http/basic_parser.hpp>
#include <limits>
#include <optional>

#include "gateway/bounds.h"
#include "lib/base/text.h"

namespace agentuser::gateway::keys {

class TokenCounter::Response final : public boost::beast::http::basic_parser<false> {
 public:
  explicit Response(const Request& request) : is_model_request_(request.is_model_request) {
    header_limit(2 * kMaxHeadBytes);
    body_limit(std::numeric_limits<std::uint64_t>::max());
    skip(request.is_head);
  }

  void read_body(std::string_view body) {
    if (is_model_request_) usage.read(body);
  }

  /// Zero until the head has come.
  int status = 0;
  UsageReader usage{false};

 private:
  using Text = boost::beast::string_view;
  using Code = boost::beast::error_code;

  void on_response_impl(int code, Text, int, Code&) override { status = code; }
  void on_field_impl(boost::beast::http::field field, Text, Text value, Code&) override {
    if (field == boost::beast::http::field::content_type)
      usage = UsageReader(to_lower({value.data(), value.size()}).starts_with("text/event-stream"));
  }
  std::size_t on_body_impl(Text body, Code&) override {
    read_body({body.data(), body.size()});
    return body.size();
  }
  std::size_t on_chunk_body_impl(std::uint64_t, Text body, Code& code) override {
    return on_body_impl(body, code);
  }
  void on_request_impl(boost::beast::http::verb, Text, Text, int, Code&) override {}
  void on_header_impl(Code&) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>&, Code&) override {}
  void on_chunk_header_impl(std::uint64_t, Text, Code&) override {}
  void on_finish_impl(Code&) override {}

  bool is_model_request_;
};

TokenCounter::TokenCounter(std::function<void(Tokens)> spend) : spend_(std::move(spend)) {}

TokenCounter::~TokenCounter() { finish(); }

void TokenCounter::expect(const std::string& method, bool is_model_request) {
  requests_.push_back({method == "HEAD", is_model_request});
}

void TokenCounter::add_request_bytes(std::size_t bytes) {
  if (!requests_.empty()) requests_.back().bytes += bytes;
}

void TokenCounter::read(std::string_view bytes) {
  constexpr int kSwitchingProtocols = 101;
  if (is_lost_) return response_->read_body(bytes);
  unparsed_ += bytes;
  std::string_view rest = unparsed_;
  while (!rest.empty() && !requests_.empty()) {
    if (!response_) response_ = std::make_unique<Response>(requests_.front());
    boost::beast::error_code error;
    rest.remove_prefix(response_->put(boost::asio::const_buffer(rest.data(), rest.size()), error));
    if (error == boost::beast::http::error::need_more && rest.size() <= 2 * kMaxHeadBytes) break;
    if (error || response_->status == kSwitchingProtocols) {
      is_lost_ = true;
      response_->read_body(rest);
      unparsed_.clear();
      return;
    }
    if (response_->is_done()) {
      // "100 Continue" comes before the real response.
      response_->status < 200 ? response_.reset() : settle_first();
    } else {
      spend_up_to(requests_.front(), response_->usage.reported());
    }
  }
  unparsed_ = requests_.empty() ? "" : std::string(rest);
}

void TokenCounter::finish() {
  while (is_connected_ && !requests_.empty()) settle_first();
  is_lost_ = false;
}

void TokenCounter::settle_first() {
  Request& request = requests_.front();
  if (!response_) response_ = std::make_unique<Response>(request);
  response_->usage.finish();
  // A request that the provider refuses, or sends elsewhere, costs nothing.
  if (request.is_model_request && response_->status < 300)
    spend_up_to(request, response_->usage.settled(request.bytes));
  response_.reset();
  requests_.pop_front();
}

void TokenCounter::spend_up_to(Request& request, Tokens total) {
  const Tokens more{total.input - std::min(total.input, request.spent.input),
                    total.output - std::min(total.output, request.spent.output)};
  if (more == Tokens()) return;
  request.spent = {request.spent.input + more.input, request.spent.output + more.output};
  spend_(more);
}

}  // namespace agentuser::gateway::keys
