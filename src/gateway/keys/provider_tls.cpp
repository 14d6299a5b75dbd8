#include "gateway/keys/provider_tls.h"

#include <boost/asio/ssl.hpp>
#include <boost/asio/write.hpp>

#include "gateway/bounds.h"
#include "lib/base/error.h"

namespace agentuser::gateway::keys {
namespace {

struct Trust {
  std::string authorities;
  std::optional<asio::ssl::context> context;
};

Trust& trust() {
  static Trust current;
  return current;
}

/// The context is made at the first request, so a gateway that adds no key pays nothing for it. It
/// is given the directory of authorities, because OpenSSL would parse the whole of a bundle.
asio::ssl::context& client_context() {
  auto& [authorities, context] = trust();
  if (context) return *context;
  asio::ssl::context made(asio::ssl::context::tls_client);
  made.set_options(asio::ssl::context::no_tlsv1 | asio::ssl::context::no_tlsv1_1);
  made.set_verify_mode(asio::ssl::verify_peer);
  made.add_verify_path(X509_get_default_cert_dir());
  // A certificate that cannot be read is simply not trusted.
  ErrorCode ignored;
  if (!authorities.empty()) made.add_certificate_authority(asio::buffer(authorities), ignored);
  return context.emplace(std::move(made));
}

struct TlsLink {
  explicit TlsLink(std::shared_ptr<Link> plain)
      : link(std::move(plain)), server(link->server(), client_context()) {}

  std::shared_ptr<Link> link;
  asio::ssl::stream<Socket&> server;
};

void expect_host(SSL* ssl, std::string& host) {
  const bool set = net::IpAddress::parse(host)
                       ? X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), host.c_str()) == 1
                       : SSL_set1_host(ssl, host.c_str()) == 1 &&
                             SSL_set_tlsext_host_name(ssl, host.data()) == 1;
  if (!set) throw Error("its name cannot be checked");
}

Task<> handshake(TlsLink& tls) {
  Socket& socket = tls.link->server();
  const Deadline deadline(socket.get_executor(), kHeadTimeout, [&socket] { socket.close(); });
  ErrorCode error;
  co_await tls.server.async_handshake(asio::ssl::stream_base::client, error_into(error));
  if (const long result = SSL_get_verify_result(tls.server.native_handle()); result != X509_V_OK) {
    throw Error(std::string("its certificate is not trusted (") +
                X509_verify_cert_error_string(result) + ")");
  }
  if (error) throw Error("the TLS handshake failed (" + error.message() + ")");
}

Task<> send_over_tls(std::shared_ptr<TlsLink> tls, std::string bytes, KeyAdder adder) {
  Link& link = *tls->link;
  ErrorCode error;
  while (true) {
    // After a failure the rest is discarded, so the client gets as far as reading the response.
    if (!error && !bytes.empty()) {
      link.traffic().sent +=
          co_await asio::async_write(tls->server, asio::buffer(bytes), error_into(error));
    }
    if (adder.has_refused()) break;
    const std::string more = co_await link.read_client();
    if (more.empty()) break;
    bytes = adder.pass(more);
  }
  // A client that hangs up has cancelled its request, and the provider should stop working on it.
  link.end(Link::Direction::kToServer);
}

Task<> receive_over_tls(TlsLink& tls) {
  Link& link = *tls.link;
  std::string buffer(16U << 10U, '\0');
  ErrorCode error;
  while (!error) {
    const std::size_t size =
        co_await tls.server.async_read_some(asio::buffer(buffer), error_into(error));
    if (error) break;
    link.traffic().received +=
        co_await asio::async_write(link.client(), asio::buffer(buffer, size), error_into(error));
  }
  // Many servers close without a TLS close_notify. HTTP's framing still reveals a truncated
  // response.
  if (error == asio::error::eof || error == asio::ssl::error::stream_truncated) {
    link.end(Link::Direction::kToClient);
  } else {
    link.reset();
  }
}

}  // namespace

// An open connection holds its own reference to the old context.
void trust_authorities(const std::string& certificates) {
  if (certificates != trust().authorities) trust() = {certificates, std::nullopt};
}

Task<> stream_to_provider(std::shared_ptr<Link> link, std::string host, std::string opening,
                          KeyAdder adder) {
  const auto tls = std::make_shared<TlsLink>(link);
  expect_host(tls->server.native_handle(), host);
  co_await handshake(*tls);
  spawn(link->executor(), send_over_tls(tls, std::move(opening), std::move(adder)));
  co_await receive_over_tls(*tls);
}

}  // namespace agentuser::gateway::keys
