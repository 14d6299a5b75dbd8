#include "lib/bus/event_loop.h"

#include <utility>
// Boost 1.74 uses std::exchange without including <utility>.
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <csignal>

namespace agentuser::bus {
namespace {

namespace asio = boost::asio;
using Descriptor = asio::posix::stream_descriptor;
using Outcome = boost::system::error_code;

struct Watched {
  Descriptor descriptor;
  std::function<bool(int)> ready;
};

void await_input(const std::shared_ptr<Watched>& watched) {
  watched->descriptor.async_wait(Descriptor::wait_read, [watched](const Outcome& error) {
    if (!error && watched->ready(watched->descriptor.native_handle())) await_input(watched);
  });
}

}  // namespace

struct EventLoop::State {
  asio::io_context context;
  Descriptor driven{context};
  asio::steady_timer timer{context};
  std::function<Interest()> step;

  void advance() {
    if (!step) return;
    const Interest interest = step();
    const auto again = [this](const Outcome& error) {
      if (!error) advance();
    };
    driven.cancel();
    timer.cancel();
    driven.async_wait(Descriptor::wait_read, again);
    if (interest.writable) driven.async_wait(Descriptor::wait_write, again);
    if (interest.timeout.count() >= 0) {
      timer.expires_after(interest.timeout);
      timer.async_wait(again);
    }
  }
};

EventLoop::EventLoop() : state_(std::make_unique<State>()) {}

EventLoop::~EventLoop() = default;

void EventLoop::post(Task task) {
  asio::post(state_->context, [this, task = std::move(task)] {
    task();
    state_->advance();
  });
}

void EventLoop::watch(Fd fd, std::function<bool(int)> ready) {
  auto watched = std::make_shared<Watched>(Watched{Descriptor(state_->context), std::move(ready)});
  watched->descriptor.assign(fd.release());
  asio::post(state_->context, [watched] { await_input(watched); });
}

void EventLoop::drive(int fd, std::function<Interest()> step) {
  state_->driven.assign(duplicate(fd).release());
  state_->step = std::move(step);
  post([] {});
}

void EventLoop::run() {
  asio::signal_set signals(state_->context, SIGTERM, SIGINT);
  signals.async_wait([this](const Outcome&, int) { state_->context.stop(); });
  state_->context.run();
}

}  // namespace agentuser::bus
