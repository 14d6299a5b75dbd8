#include "gateway/tcp/tls_hello.h"

#include <optional>

#include "gateway/byte_reader.h"

namespace agentuser::gateway::tcp {
namespace {

constexpr std::size_t kHandshakeRecord = 22;
constexpr std::size_t kClientHelloMessage = 1;
constexpr std::size_t kServerNameExtension = 0;
constexpr std::size_t kVersionAndRandomSize = 34;

/// No value if the hello is malformed.
std::optional<std::string_view> server_name_of(std::string_view body) {
  ByteReader hello(body);
  hello.bytes(kVersionAndRandomSize);
  hello.counted(1);  // Session id.
  hello.counted(2);  // Cipher suites.
  hello.counted(1);  // Compression methods.
  ByteReader extensions(hello.left() > 0 ? hello.counted(2) : std::string_view());
  if (hello.failed() || hello.left() > 0) return std::nullopt;

  std::string_view name;
  while (extensions.left() > 0) {
    const std::size_t type = extensions.number(2);
    ByteReader extension(extensions.counted(2));
    if (extensions.failed()) return std::nullopt;
    if (type != kServerNameExtension) continue;
    ByteReader names(extension.counted(2));
    if (!name.empty() || names.number(1) != 0) return std::nullopt;
    name = names.counted(2);
    if (name.empty() || names.left() > 0 || extension.left() > 0) return std::nullopt;
  }
  return name;
}

}  // namespace

TlsHello parse_tls_hello(std::string_view bytes) {
  using Status = TlsHello::Status;
  ByteReader records(bytes);
  std::string handshake;
  while (records.left() > 0) {
    if (records.number(1) != kHandshakeRecord) return {Status::kMalformed};
    records.bytes(2);
    handshake += records.counted(2);

    ByteReader message(handshake);
    const std::size_t type = message.number(1);
    if (!handshake.empty() && type != kClientHelloMessage) return {Status::kMalformed};
    const std::string_view body = message.counted(3);
    if (message.failed()) continue;
    const auto name = server_name_of(body);
    if (!name) return {Status::kMalformed};
    return {Status::kComplete, std::string(*name)};
  }
  return {Status::kIncomplete};
}

}  // namespace agentuser::gateway::tcp
