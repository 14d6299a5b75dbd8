#include "gateway/resolver.h"

#include <ares.h>
#include <sys/epoll.h>

#include <algorithm>

#include "lib/base/capture.h"
#include "lib/base/error.h"
#include "lib/net/workstation.h"

namespace agentuser::gateway {
namespace {

constexpr int kMaxTtlSeconds = 30;
constexpr int kDnsInternetClass = 1;
constexpr std::size_t kMaxAddressesPerName = 64;
constexpr std::chrono::seconds kReuseTime{1};
constexpr std::size_t kMaxReusedAnswers = 256;

/// A c-ares channel for one lookup. Its sockets come and go, so Asio watches an epoll set of them.
class Channel {
 public:
  Channel(const Executor& executor, const std::string& name, bool short_timeouts)
      : sockets_(executor, check(epoll_create1(EPOLL_CLOEXEC), "watch name servers")) {
    ares_options options{};
    options.timeout = short_timeouts ? 1000 : 2000;
    options.tries = short_timeouts ? 1 : 2;
    options.sock_state_cb = on_socket_change;
    options.sock_state_cb_data = this;
    int given = ARES_OPT_FLAGS | ARES_OPT_TIMEOUTMS | ARES_OPT_TRIES | ARES_OPT_SOCK_STATE_CB;
    // Only a name without a dot gets the search domains, so that no other name goes upstream in a
    // form that no rule allowed. Older versions go by the empty list, and newer ones by the flag.
    if (name.find('.') != std::string::npos) {
      options.flags = ARES_FLAG_NOSEARCH;
      given |= ARES_OPT_DOMAINS;
    }
    if (const int status = ares_init_options(&channel_, &options, given); status != ARES_SUCCESS) {
      throw Error(std::string("cannot start a lookup: ") + ares_strerror(status));
    }
  }
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel() { ares_destroy(channel_); }

  [[nodiscard]] ares_channel get() const { return channel_; }

  /// Returns when no query is left.
  Task<> run() {
    timeval wait{};
    while (ares_timeout(channel_, nullptr, &wait) != nullptr) {
      const Deadline retry(
          sockets_.get_executor(),
          std::chrono::seconds(wait.tv_sec) + std::chrono::microseconds(wait.tv_usec),
          [this] { sockets_.cancel(); });
      ErrorCode cancelled;
      co_await sockets_.async_wait(asio::posix::stream_descriptor::wait_read,
                                   error_into(cancelled));

      epoll_event event{};
      epoll_wait(sockets_.native_handle(), &event, 1, 0);
      const bool readable = (event.events & (EPOLLIN | EPOLLERR | EPOLLHUP)) != 0;
      const bool writable = (event.events & EPOLLOUT) != 0;
      ares_process_fd(channel_, readable ? event.data.fd : ARES_SOCKET_BAD,
                      writable ? event.data.fd : ARES_SOCKET_BAD);
    }
  }

 private:
  static void on_socket_change(void* self, ares_socket_t socket, int read, int write) {
    const int set = static_cast<Channel*>(self)->sockets_.native_handle();
    epoll_event event{};
    event.events = (read != 0 ? EPOLLIN : 0U) | (write != 0 ? EPOLLOUT : 0U);
    event.data.fd = socket;
    epoll_ctl(set, EPOLL_CTL_DEL, socket, nullptr);
    if (event.events != 0) epoll_ctl(set, EPOLL_CTL_ADD, socket, &event);
  }

  asio::posix::stream_descriptor sockets_;
  ares_channel channel_ = nullptr;
};

void on_addresses(void* result, int status, int /*timeouts*/, ares_addrinfo* found) {
  const std::unique_ptr<ares_addrinfo, decltype(&ares_freeaddrinfo)> owned(found,
                                                                           ares_freeaddrinfo);
  Lookup& lookup = *static_cast<Lookup*>(result);
  if (status == ARES_ENOTFOUND) lookup.code = DnsCode::kNoSuchName;
  if (status == ARES_SUCCESS || status == ARES_ENODATA) lookup.code = DnsCode::kNoError;
  if (found == nullptr) return;

  int ttl = kMaxTtlSeconds;
  for (const ares_addrinfo_node* node = found->nodes; node != nullptr; node = node->ai_next) {
    const auto address = net::address_of(node->ai_addr);
    if (!address || lookup.addresses.size() == kMaxAddressesPerName) continue;
    lookup.addresses.push_back(*address);
    ttl = std::clamp(node->ai_ttl, 0, ttl);
  }
  lookup.ttl = static_cast<std::uint32_t>(ttl);
}

void on_records(void* result, int /*status*/, int /*timeouts*/, unsigned char* reply, int size) {
  if (reply != nullptr && size > 0) static_cast<std::string*>(result)->assign(reply, reply + size);
}

}  // namespace

Task<Lookup> Resolver::addresses(std::string name) {
  Lookup result;
  if (const auto literal = net::IpAddress::parse(name)) {
    result.code = DnsCode::kNoError;
    result.addresses.push_back(*literal);
    co_return result;
  }
  std::shared_ptr<SharedLookup> shared;
  if (const auto begun = recent_.find(name); begun != recent_.end()) {
    shared = begun->second;
  } else if (Quota::Slot slot = lookups_.take()) {
    shared = recent_[name] = std::make_shared<SharedLookup>(executor_);
    spawn(executor_, look_up(name, shared, std::move(slot)));
  } else {
    co_return result;
  }
  ErrorCode woken;
  if (!shared->has_ended) co_await shared->ready.async_wait(error_into(woken));
  co_return shared->result;
}

Task<> Resolver::look_up(std::string name, std::shared_ptr<SharedLookup> shared, Quota::Slot slot) {
  try {
    Channel channel(executor_, name, short_timeouts_);
    ares_addrinfo_hints hints{};
    hints.ai_flags = ARES_AI_NOSORT;
    hints.ai_family = AF_UNSPEC;
    hints.ai_socktype = SOCK_STREAM;
    ares_getaddrinfo(channel.get(), name.c_str(), nullptr, &hints, on_addresses, &shared->result);
    co_await channel.run();
  } catch (const std::exception&) {
    // The waiting callers get the default result, which is a server failure.
  }
  shared->has_ended = true;
  shared->ready.expires_at(Clock::time_point::min());
  slot.reset();
  const Lookup& result = shared->result;
  if (result.ttl != 0 && !result.addresses.empty() && recent_.size() <= kMaxReusedAnswers) {
    asio::steady_timer reuse(executor_, kReuseTime);
    co_await reuse.async_wait(asio::use_awaitable);
  }
  recent_.erase(name);
}

Task<std::string> Resolver::records(std::string name, DnsType type) {
  std::string reply;
  if (const Quota::Slot slot = lookups_.take()) {
    Channel channel(executor_, name, short_timeouts_);
    ares_query(channel.get(), name.c_str(), kDnsInternetClass, static_cast<int>(type), on_records,
               &reply);
    co_await channel.run();
  }
  co_return reply;
}

}  // namespace agentuser::gateway
