// HTTP/1 requests: the head as a value, and where the body ends.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace agentuser::gateway {

struct RequestHead {
  std::string method;
  std::string target;
  /// 10 or 11.
  int version = 11;
  std::vector<std::pair<std::string, std::string>> fields;

  /// Field names are compared without regard to case.
  [[nodiscard]] std::vector<std::string> values(std::string_view name) const;
  void erase(std::string_view name);
  void set(const std::string& name, std::string value);

  /// Whether another protocol may follow it on the connection.
  [[nodiscard]] bool switches_protocol() const;
  /// The target without any scheme and host.
  [[nodiscard]] std::string path() const;
  /// Returns every host that a server might route by, without its port: the Host field's, then the
  /// target's. An empty string means that the request names none. There is no value if the head is
  /// ambiguous.
  [[nodiscard]] std::optional<std::vector<std::string>> hosts() const;
  [[nodiscard]] std::string str() const;
};

/// The length of the head that `bytes` start with, if its blank line has come.
std::optional<std::size_t> head_length(std::string_view bytes);

/// Parses one request: its head first, and then its body.
class RequestParser {
 public:
  RequestParser();
  RequestParser(const RequestParser&) = delete;
  RequestParser& operator=(const RequestParser&) = delete;
  ~RequestParser();

  /// Takes one whole head. No value if it is malformed.
  std::optional<RequestHead> read_head(std::string_view head);
  /// How many of the bytes are known to belong to the body; pass the others again, with more. No
  /// value if the body is malformed.
  std::optional<std::size_t> skip_body(std::string_view bytes);
  [[nodiscard]] bool done() const;

 private:
  class Beast;
  std::unique_ptr<Beast> beast_;
};

}  // namespace agentuser::gateway
