#include "root/agents/lease.h"

#include <unistd.h>

#include <ctime>

#include "lib/base/error.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

namespace agentuser::root::agents {

Lease Lease::of(pid_t pid) {
  constexpr std::size_t kStartTimeAfterName = 19;
  std::vector<std::string> fields;
  try {
    const std::string stat = read_file("/proc/" + std::to_string(pid) + "/stat");
    fields = words(stat.substr(stat.rfind(')') + 1));
  } catch (const SystemError& error) {
    if (error.number() != ENOENT && error.number() != ESRCH) throw;
    return {pid, ""};
  }
  return {pid, std::string(trim(read_file("/proc/sys/kernel/random/boot_id"))) + "/" +
                   fields.at(kStartTimeAfterName)};
}

std::uint64_t Lease::ticks_since_boot() {
  timespec now{};
  ::clock_gettime(CLOCK_BOOTTIME, &now);
  const long rate = ::sysconf(_SC_CLK_TCK);
  return static_cast<std::uint64_t>(now.tv_sec * rate + now.tv_nsec * rate / 1'000'000'000);
}

std::uint64_t Lease::start_ticks() const {
  return parse_integer<std::uint64_t>(birth.substr(birth.find('/') + 1)).value_or(0);
}

Fd Lease::open() const {
  Fd process = open_process(pid);
  if (!process && errno != ESRCH && errno != EINVAL && errno != ENOENT)
    throw_errno("watch a process");
  const bool alive = process && of(pid).birth == birth &&
                     !wait_readable(process.get(), std::chrono::milliseconds(0));
  return alive ? std::move(process) : Fd();
}

}  // namespace agentuser::root::agents
