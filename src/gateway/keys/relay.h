// Streams requests to a provider and its responses back, over TLS or without.
#pragma once

#include <boost/asio/ssl/error.hpp>
#include <boost/asio/write.hpp>

#include "gateway/keys/request.h"
#include "gateway/link.h"

namespace agentuser::gateway::keys {

/// `Server` has a `link`, and the `stream` on its server side.
template <typename Server>
Task<> send_requests(std::shared_ptr<Server> server, std::string bytes, KeyAdder adder) {
  Link& link = *server->link;
  ErrorCode error;
  while (true) {
    // After a failure the rest is discarded, so the client gets as far as reading the response.
    if (!error && !bytes.empty()) {
      link.traffic().sent +=
          co_await asio::async_write(server->stream, asio::buffer(bytes), error_into(error));
    }
    if (adder.has_refused()) break;
    const std::string more = co_await link.read_client();
    if (more.empty()) break;
    bytes = adder.pass(more);
  }
  // A client that is only hung up on would try again, and say nothing of the cause.
  const std::string refusal = adder.last_response();
  if (!refusal.empty())
    co_await asio::async_write(link.client(), asio::buffer(refusal), asio::use_awaitable);
  // Closing on unread bytes would lose the response.
  for (std::string rest = refusal; !rest.empty();) rest = co_await link.read_client();
  // A client that hangs up has cancelled its request, and the provider should stop working on it.
  link.end(Link::Direction::kToServer);
}

/// Starts with `opening`, and goes on with what `adder` passes.
template <typename Server>
Task<> relay(std::shared_ptr<Server> server, std::string opening, KeyAdder adder) {
  Link& link = *server->link;
  const std::shared_ptr<TokenCounter> counter = adder.counter();
  counter->note_connected();
  spawn(link.executor(), send_requests(server, opening, adder));
  std::string buffer(16U << 10U, '\0');
  ErrorCode error;
  while (!error) {
    const std::size_t size =
        co_await server->stream.async_read_some(asio::buffer(buffer), error_into(error));
    if (error) break;
    // The count comes first, so that the client's next request finds it.
    counter->read(std::string_view(buffer).substr(0, size));
    link.traffic().received +=
        co_await asio::async_write(link.client(), asio::buffer(buffer, size), error_into(error));
  }
  counter->finish();
  // Many servers close without a TLS close_notify. HTTP's framing still reveals a truncated
  // response.
  if (error == asio::error::eof || error == asio::ssl::error::stream_truncated) {
    link.end(Link::Direction::kToClient);
  } else {
    link.reset();
  }
}

}  // namespace agentuser::gateway::keys
