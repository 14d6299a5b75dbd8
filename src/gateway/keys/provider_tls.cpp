#include "gateway/keys/provider_tls.h"

#include <boost/asio/ssl.hpp>
#include <map>

#include "gateway/bounds.h"
#include "gateway/keys/relay.h"
#include "lib/base/error.h"

namespace agentuser::gateway::keys {
namespace {

struct Trust {
  std::string authorities;
  /// By whether they have those authorities.
  std::map<bool, asio::ssl::context> contexts;
};

Trust& trust() {
  static Trust current;
  return current;
}

/// The context is made at the first request, so a gateway that adds no key pays nothing for it. It
/// is given the directory of authorities, because OpenSSL would parse the whole of a bundle.
asio::ssl::context& client_context(bool trusts_owner) {
  auto& [authorities, contexts] = trust();
  if (contexts.contains(trusts_owner)) return contexts.at(trusts_owner);
  asio::ssl::context made(asio::ssl::context::tls_client);
  made.set_options(asio::ssl::context::no_tlsv1 | asio::ssl::context::no_tlsv1_1);
  made.set_verify_mode(asio::ssl::verify_peer);
  made.add_verify_path(X509_get_default_cert_dir());
  // A certificate that cannot be read is simply not trusted.
  ErrorCode ignored;
  if (trusts_owner && !authorities.empty())
    made.add_certificate_authority(asio::buffer(authorities), ignored);
  return contexts.emplace(trusts_owner, std::move(made)).first->second;
}

struct TlsLink {
  TlsLink(std::shared_ptr<Link> plain, bool trusts_owner)
      : link(std::move(plain)), stream(link->server(), client_context(trusts_owner)) {}

  std::shared_ptr<Link> link;
  asio::ssl::stream<Socket&> stream;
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
  co_await tls.stream.async_handshake(asio::ssl::stream_base::client, error_into(error));
  if (const long result = SSL_get_verify_result(tls.stream.native_handle()); result != X509_V_OK) {
    throw Error(std::string("its certificate is not trusted (") +
                X509_verify_cert_error_string(result) + ")");
  }
  if (error) throw Error("the TLS handshake failed (" + error.message() + ")");
}

}  // namespace

// An open connection holds its own reference to the old context.
void trust_authorities(const std::string& certificates) {
  if (certificates != trust().authorities) trust() = {certificates, {}};
}

Task<> stream_to_provider(std::shared_ptr<Link> link, std::string host, bool trusts_owner,
                          std::string opening, KeyAdder adder) {
  const auto tls = std::make_shared<TlsLink>(link, trusts_owner);
  expect_host(tls->stream.native_handle(), host);
  co_await handshake(*tls);
  co_await relay(tls, std::move(opening), std::move(adder));
}

}  // namespace agentuser::gateway::keys
