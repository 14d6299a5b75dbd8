#include "gateway/ports/login_watch.h"

#include <sys/inotify.h>

#include "lib/base/cgroup.h"
#include "lib/base/files.h"

namespace agentuser::gateway::ports {

LoginWatch::LoginWatch(const Executor& executor, std::function<void()> on_change)
    : slice_(parent_path(Cgroup::own().directory())),
      inotify_(executor),
      on_change_(std::move(on_change)) {
  Fd inotify(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  if (!inotify || ::inotify_add_watch(inotify.get(), slice_.c_str(), IN_CREATE | IN_DELETE) < 0) {
    return;
  }
  inotify_.assign(inotify.release());
  refresh();
  spawn(executor, follow());
}

void LoginWatch::refresh() { has_logins_ = !Cgroup(slice_).children(".scope").empty(); }

Task<> LoginWatch::follow() {
  std::array<char, 1024> events{};
  for (;;) {
    co_await inotify_.async_read_some(asio::buffer(events), asio::use_awaitable);
    refresh();
    on_change_();
  }
}

}  // namespace agentuser::gateway::ports
