// Finds the hosts that a client names in what it sends: a TLS server name, or the host of each HTTP
// request. The stream is returned in chunks, each with the hosts that it names, so that the caller
// can judge them before it sends the chunk on.
#pragma once

#include "gateway/http_request.h"

namespace agentuser::gateway::tcp {

struct StreamChunk {
  /// The next bytes of the stream, unchanged.
  std::string bytes;
  /// Canonical names. An empty one stands for the bare address.
  std::vector<std::string> hosts;
  /// Present when the bytes are a request's head.
  std::optional<RequestHead> head;
  /// Why a server might find a host in these bytes that is not in `hosts`.
  std::string problem;
};

class HostExtractor {
 public:
  enum class Expect {
    /// Another protocol passes unread.
    kAnything,
    /// A web server would answer, so only TLS with a name, HTTP and ssh pass without a problem.
    kWeb,
  };

  /// With `whole_heads`, no part of a request's head comes out before the rest of it. Otherwise a
  /// first line is let through as it comes, since another protocol may be waiting for its answer.
  explicit HostExtractor(Expect expect, bool whole_heads = false)
      : expect_(expect), whole_heads_(whole_heads) {}

  void feed(std::string_view bytes) { buffer_ += bytes; }
  /// Returns the next chunk, or nothing if more input is needed.
  std::optional<StreamChunk> next();

  /// Whether it waits for the rest of a head or a hello.
  [[nodiscard]] bool is_holding() const;
  /// Everything that was fed has come out, and the rest of the stream needs no reading.
  [[nodiscard]] bool done() const { return state_ == State::kDone; }

 private:
  enum class State { kUnknown, kHello, kHead, kBody, kDone };

  std::optional<StreamChunk> recognise();
  std::optional<StreamChunk> read_hello();
  std::optional<StreamChunk> read_head();
  std::optional<StreamChunk> read_body();
  std::optional<StreamChunk> wait_for_more();
  StreamChunk take(std::size_t count);
  StreamChunk finish(std::string problem);

  Expect expect_;
  bool whole_heads_;
  State state_ = State::kUnknown;
  std::string buffer_;
  /// How many bytes of the buffer have been returned already.
  std::size_t emitted_ = 0;
  std::optional<RequestParser> request_;
  bool may_switch_ = false;
};

}  // namespace agentuser::gateway::tcp
