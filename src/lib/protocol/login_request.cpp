#include "lib/protocol/login_request.h"

#include <algorithm>
#include <cstring>

#include "lib/base/text.h"

namespace agentuser::inline protocol {
namespace {

/// The letter that starts each NUL-terminated item of a request.
enum ItemTag : char { kDirectoryTag = 'd', kVariableTag = 'e', kArgumentTag = 'a' };

[[noreturn]] void throw_malformed() {
  throw Error("agentuser and agentuser-supervisor do not understand each other",
              "install both from one version of agentuser");
}

std::string encode_items(const LoginRequest& request) {
  std::string items;
  const auto add = [&items](ItemTag tag, const std::string& text) {
    items.append(1, tag).append(text).append(1, '\0');
  };
  add(kDirectoryTag, request.directory);
  for (const auto& variable : request.environment) add(kVariableTag, variable);
  for (const auto& argument : request.command) add(kArgumentTag, argument);
  return items;
}

void decode_items(std::string_view items, LoginRequest& request) {
  while (!items.empty()) {
    const auto end = items.find('\0');
    if (end == 0 || end == std::string_view::npos) throw_malformed();
    const std::string_view text = items.substr(1, end - 1);
    if (items[0] == kDirectoryTag) {
      request.directory = text;
    } else if (items[0] == kArgumentTag) {
      request.command.emplace_back(text);
    } else if (items[0] == kVariableTag && is_passed_variable(text)) {
      request.environment.emplace_back(text);
    }
    items.remove_prefix(end + 1);
  }
}

/// One byte for each stream and one for `foreground`, then the two structures as they are.
constexpr std::size_t kStreamsSize = 4 + sizeof(termios) + sizeof(winsize);

std::string encode_streams(const LoginStreams& streams) {
  std::string bytes;
  for (const StreamKind kind : streams.kinds) bytes += static_cast<char>(kind);
  bytes += static_cast<char>(streams.foreground);
  bytes.append(reinterpret_cast<const char*>(&streams.modes), sizeof streams.modes);
  bytes.append(reinterpret_cast<const char*>(&streams.size), sizeof streams.size);
  return bytes;
}

LoginStreams decode_streams(std::string_view bytes) {
  if (bytes.size() != kStreamsSize) throw_malformed();
  LoginStreams streams;
  for (std::size_t i = 0; i < streams.kinds.size(); ++i) {
    const auto kind = static_cast<StreamKind>(bytes[i]);
    if (kind > (i == 2 ? StreamKind::kWithOutput : StreamKind::kTerminal)) throw_malformed();
    streams.kinds.at(i) = kind;
  }
  streams.foreground = bytes[3] != 0;
  std::memcpy(&streams.modes, &bytes[4], sizeof streams.modes);
  std::memcpy(&streams.size, &bytes[4 + sizeof streams.modes], sizeof streams.size);
  return streams;
}

}  // namespace

bool LoginStreams::has_terminal() const {
  return std::ranges::find(kinds, StreamKind::kTerminal) != kinds.end();
}

int SessionMessage::number() const {
  const auto value = parse_integer<int>(text);
  if (!value) throw_malformed();
  return *value;
}

std::optional<SessionMessage> receive_message(int socket) {
  auto packet = receive_packet(socket, kMessageTextLimit + 1);
  // A peer that left messages unread shows as a reset first, ahead of its last words.
  if (!packet) packet = receive_packet(socket, kMessageTextLimit + 1);
  if (!packet) return std::nullopt;
  return SessionMessage{static_cast<MessageKind>(packet->data[0]), packet->data.substr(1),
                        std::move(packet->descriptors)};
}

void send_login_request(int socket, const LoginRequest& request) {
  const std::string items = encode_items(request);
  for (std::size_t at = 0; at < items.size(); at += kMessageTextLimit) {
    if (!send_message(socket, MessageKind::kRequestPart, std::string_view(items).substr(at)))
      return;
  }
  send_message(socket, MessageKind::kRequestEnd, encode_streams(request.streams));
}

std::optional<LoginRequest> receive_login_request(int socket) {
  std::string items;
  while (const auto message = receive_message(socket)) {
    if (message->kind == MessageKind::kRequestEnd) {
      LoginRequest request{.streams = decode_streams(message->text)};
      decode_items(items, request);
      return request;
    }
    if (message->kind != MessageKind::kRequestPart) throw_malformed();
    items += message->text;
    if (items.size() > kLoginRequestLimit) {
      throw Error("the command line is longer than the limit of 8 MiB",
                  "pass the data on stdin or in a file");
    }
  }
  return std::nullopt;
}

bool is_passed_variable(std::string_view assignment) {
  const auto equals = assignment.find('=');
  if (equals == std::string_view::npos) return false;
  const std::string_view name = assignment.substr(0, equals);
  return name == "TERM" || name == "COLORTERM" || name == "LANG" || name.starts_with("LC_");
}

}  // namespace agentuser::inline protocol
