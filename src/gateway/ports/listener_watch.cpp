#include "gateway/ports/listener_watch.h"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>

#include "lib/base/error.h"
#include "lib/protocol/socket_source.h"

namespace agentuser::gateway::ports {
namespace {

/// The kernel reports a closing listener just before it is gone, and a server that restarts may be
/// back by then.
constexpr std::chrono::milliseconds kSettlingTime{50};
constexpr std::chrono::milliseconds kPollingInterval{400};

/// A BPF ring buffer's first page holds the reader's position, and its second the writer's.
std::atomic<unsigned long>* map_position(int ring, int page, int access) {
  void* mapped = ::mmap(nullptr, sizeof(unsigned long), access, MAP_SHARED, ring,
                        off_t{page} * ::getpagesize());
  if (mapped == MAP_FAILED) throw_errno("map the sandbox's listener events");
  return static_cast<std::atomic<unsigned long>*>(mapped);
}

}  // namespace

Task<> watch_listeners(SocketMaker inside, std::function<void()> on_change) {
  const Executor executor = co_await asio::this_coro::executor;
  asio::posix::stream_descriptor ring(executor);
  std::atomic<unsigned long>* read = nullptr;
  const std::atomic<unsigned long>* written = nullptr;
  try {
    Fd events = inside(kListenerEvents, 0, 0);
    read = map_position(events.get(), 0, PROT_READ | PROT_WRITE);
    written = map_position(events.get(), 1, PROT_READ);
    ring.assign(events.release());
  } catch (const SystemError& error) {
    std::fputs(("looking for ports without events: " + describe(error) + "\n").c_str(), stderr);
  }
  asio::steady_timer pause(executor);
  for (bool has_failed = false;;) {
    const bool awaits_event = ring.is_open() && !has_failed;
    if (awaits_event) {
      co_await ring.async_wait(asio::posix::stream_descriptor::wait_read, asio::use_awaitable);
      read->store(written->load());
    }
    pause.expires_after(awaits_event ? kSettlingTime : kPollingInterval);
    co_await pause.async_wait(asio::use_awaitable);
    has_failed = run_and_log(on_change) != 0;
  }
}

}  // namespace agentuser::gateway::ports
