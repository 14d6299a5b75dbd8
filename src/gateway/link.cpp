#include "gateway/link.h"

#include <fcntl.h>
#include <sys/socket.h>

#include <boost/asio/write.hpp>

#include "gateway/bounds.h"
#include "lib/base/fd.h"

namespace agentuser::gateway {
namespace {

constexpr int kPipeBytes = 256 << 10;
constexpr std::size_t kMaxSparePipes = 4;
constexpr std::size_t kReadBytes = 16U << 10U;
/// After one side stops taking bytes, what it still sends, often an error message, is relayed until
/// it has been idle for this long.
constexpr std::chrono::seconds kDrainTimeout{2};

/// Only a direction with bytes under way holds a pipe, so idle connections cost none.
std::vector<Pipe>& spare_pipes() {
  static std::vector<Pipe> pipes;
  return pipes;
}

Pipe borrow_pipe() {
  if (spare_pipes().empty()) {
    Pipe pipe = make_pipe();
    // The kernel refuses this once the uid has many pipe pages. A small pipe is only slower.
    fcntl(pipe.write.get(), F_SETPIPE_SZ, kPipeBytes);
    return pipe;
  }
  Pipe pipe = std::move(spare_pipes().back());
  spare_pipes().pop_back();
  return pipe;
}

void return_empty_pipe(Pipe pipe) {
  if (spare_pipes().size() < kMaxSparePipes) spare_pipes().push_back(std::move(pipe));
}

ssize_t move_bytes(int from, int to, ssize_t count) {
  return splice(from, nullptr, to, nullptr, static_cast<std::size_t>(count),
                SPLICE_F_MOVE | SPLICE_F_NONBLOCK);
}

/// This calls setsockopt() directly, because Asio would clear the option before closing.
void reset_on_close(Socket& socket, bool on) {
  const linger option{on ? 1 : 0, 0};
  setsockopt(socket.native_handle(), SOL_SOCKET, SO_LINGER, &option, sizeof option);
}

void prepare_for_relay(Socket& socket) {
  reset_on_close(socket, true);
  socket.non_blocking(true);
  // The real sender has already chosen what to send together.
  ErrorCode is_not_tcp;
  socket.set_option(asio::ip::tcp::no_delay(true), is_not_tcp);
}

Task<> pump_shared(std::shared_ptr<Link> link, Link::Direction direction) {
  co_await link->pump(direction);
}

}  // namespace

Link::Link(Socket client) : client_(std::move(client)), server_(client_.get_executor()) {
  prepare_for_relay(client_);
}

Link::~Link() {
  if (ended_directions_ < 2) return;
  reset_on_close(client_, false);
  reset_on_close(server_, false);
}

void Link::attach(Socket server) {
  if (!client_.is_open()) throw boost::system::system_error(asio::error::operation_aborted);
  server_ = std::move(server);
  prepare_for_relay(server_);
  // The client's own keep-alive probes stop at the gateway.
  server_.set_option(asio::socket_base::keep_alive(true));
}

Task<std::string> Link::read_client() {
  // One buffer is enough: there is one thread, and nothing is awaited between filling the buffer
  // and copying from it.
  static std::array<char, kReadBytes> buffer;
  ErrorCode error;
  std::size_t size = 0;
  do {
    co_await client_.async_wait(Socket::wait_read, asio::use_awaitable);
    size = client_.read_some(asio::buffer(buffer), error);
  } while (error == asio::error::would_block);
  if (error && error != asio::error::eof) {
    reset();
    throw boost::system::system_error(error);
  }
  co_return std::string(buffer.data(), size);
}

Task<bool> Link::write_server(std::string_view bytes) {
  ErrorCode error;
  traffic_.sent += co_await asio::async_write(server_, asio::buffer(bytes), error_into(error));
  if (error) reset_when_idle(kDrainTimeout);
  co_return !error;
}

Task<> Link::pump(Direction direction) {
  const bool to_server = direction == Direction::kToServer;
  Socket& from = to_server ? client_ : server_;
  Socket& to = to_server ? server_ : client_;
  std::uint64_t& total = to_server ? traffic_.sent : traffic_.received;
  try {
    while (true) {
      // Waiting before every read gives the other connections their turn.
      co_await from.async_wait(Socket::wait_read, asio::use_awaitable);
      Pipe pipe = borrow_pipe();
      const ssize_t taken = move_bytes(from.native_handle(), pipe.write.get(), kPipeBytes);
      if (taken < 0 && errno != EAGAIN) break;
      for (ssize_t left = taken; left > 0;) {
        const ssize_t given = move_bytes(pipe.read.get(), to.native_handle(), left);
        if (given > 0) {
          left -= given;
          total += static_cast<std::uint64_t>(given);
        } else if (errno == EAGAIN) {
          co_await to.async_wait(Socket::wait_write, asio::use_awaitable);
        } else {
          reset_when_idle(kDrainTimeout);
          co_return;
        }
      }
      return_empty_pipe(std::move(pipe));
      if (taken == 0) {
        end(direction);
        co_return;
      }
    }
  } catch (const std::exception&) {
    // The link was reset, or there is no descriptor left for a pipe.
  }
  reset();
}

void Link::end(Direction direction) {
  ErrorCode ignored;
  (direction == Direction::kToServer ? server_ : client_).shutdown(Socket::shutdown_send, ignored);
  ++ended_directions_;
  if (!idle_) reset_when_idle(kHalfClosedTimeout);
}

void Link::reset() {
  ErrorCode ignored;
  client_.close(ignored);
  server_.close(ignored);
}

void Link::reset_when_idle(Clock::duration timeout) {
  idle_.emplace(executor(), timeout, [this, timeout, before = traffic_] {
    if (before.sent == traffic_.sent && before.received == traffic_.received) {
      reset();
    } else {
      reset_when_idle(timeout);
    }
  });
}

void spawn_pump(const std::shared_ptr<Link>& link, Link::Direction direction) {
  spawn(link->executor(), pump_shared(link, direction));
}

}  // namespace agentuser::gateway
