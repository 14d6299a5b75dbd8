#include "owner/bridge/request.h"

#include <fmt/core.h>

#include "lib/base/error.h"
#include "lib/base/text.h"
#include "lib/net/remote_url.h"
#include "lib/protocol/bridge.h"

namespace agentuser::owner::bridge {
namespace {

std::string take_word(std::string_view& text) {
  const std::size_t end = std::min(text.find(' '), text.size());
  std::string word(text.substr(0, end));
  text.remove_prefix(std::min(end + 1, text.size()));
  return word;
}

Request lfs_request(Action action, std::string_view text) {
  const std::string object = take_word(text);
  const auto size = parse_integer<std::uint64_t>(take_word(text));
  if (object.size() != 64 || object.find_first_not_of("0123456789abcdef") != object.npos || !size)
    throw Error("the request does not name an LFS object");
  if (*size > kMaxLfsBytes) throw Error("an LFS object is larger than the limit of 16 GiB");
  return {.action = action, .url = std::string(text), .object = object, .size = *size};
}

/// xdg-open is a shell script, and systemd expands "$". A server reads the escapes as the letters.
std::string escaped(std::string_view text) {
  constexpr std::string_view kPlain = "-._~:/?#@&=+,;%";
  std::string result;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool is_plain =
        byte < 128 && (std::isalnum(byte) != 0 || kPlain.find(letter) != kPlain.npos);
    result += is_plain ? std::string(1, letter) : fmt::format("%{:02X}", byte);
  }
  return result;
}

Request open_request(std::string_view text) {
  const std::size_t colon = text.find("://");
  const std::string scheme = to_lower(text.substr(0, colon));
  if (colon == text.npos || (scheme != "http" && scheme != "https"))
    throw Error("only an http or https address can be opened in your user's browser");
  const std::size_t end = std::min(text.find_first_of("/?#", colon + 3), text.size());
  const std::string origin = scheme + to_lower(text.substr(colon, end - colon));
  const auto server = net::server_of_remote(origin);
  // A user's name before the host is the oldest way to disguise an address.
  if (!server || origin.find('@') != origin.npos)
    throw Error("the address does not begin with a plain host");
  const std::uint16_t usual_port = scheme == "http" ? 80 : 443;
  return {.action = Action::kOpen,
          .url = origin + escaped(text.substr(end)),
          .host = server->host,
          .port = server->port.value_or(usual_port)};
}

}  // namespace

Request parse_request(std::string_view packet) {
  if (packet.size() > kMaxBridgePacket || !is_printable(packet))
    throw Error("the request is not one line of text");
  const std::string word = take_word(packet);
  if (word == kFetchRequest) return {.action = Action::kFetch, .url = std::string(packet)};
  if (word == kPushRequest) return {.action = Action::kPush, .url = std::string(packet)};
  if (word == kLfsDownloadRequest) return lfs_request(Action::kLfsDownload, packet);
  if (word == kLfsUploadRequest) return lfs_request(Action::kLfsUpload, packet);
  if (word == kOpenRequest) return open_request(packet);
  if (word == kImageRequest && packet.empty()) return {.action = Action::kImage};
  throw Error("the bridge does not know that request");
}

}  // namespace agentuser::owner::bridge
