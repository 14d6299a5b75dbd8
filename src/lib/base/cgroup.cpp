#include "lib/base/cgroup.h"

#include <fcntl.h>
#include <linux/bpf.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "lib/base/error.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

namespace agentuser::inline base {
namespace {

bool has_program(const Fd& cgroup, bpf_attach_type direction) {
  bpf_attr request{};
  request.query = {};
  request.query.target_fd = static_cast<std::uint32_t>(cgroup.get());
  request.query.attach_type = direction;
  return ::syscall(SYS_bpf, BPF_PROG_QUERY, &request, sizeof request.query) == 0 &&
         request.query.prog_cnt > 0;
}

}  // namespace

Cgroup Cgroup::own() {
  for (const auto& line : split(read_file("/proc/self/cgroup"), '\n')) {
    if (line.starts_with("0::")) return Cgroup("/sys/fs/cgroup" + line.substr(3));
  }
  throw Error("this machine does not use cgroup v2", "agentuser doctor");
}

Cgroup Cgroup::child(std::string_view name) const { return Cgroup(join_path(directory_, name)); }

std::vector<std::string> Cgroup::children(std::string_view suffix) const {
  auto names = list_directory(directory_);
  std::erase_if(names, [&](const std::string& name) { return !name.ends_with(suffix); });
  return names;
}

std::vector<std::string> Cgroup::words_of(std::string_view file) const {
  constexpr std::size_t kLongestList = 64U << 20U;
  try {
    return words(read_file_if_present(join_path(directory_, file), kLongestList).value_or(""));
  } catch (const SystemError& error) {
    if (error.number() == ENODEV) return {};  // It was removed after we opened it.
    throw;
  }
}

std::vector<pid_t> Cgroup::processes() const {
  std::vector<pid_t> pids;
  for (const auto& word : words_of("cgroup.procs"))
    pids.push_back(parse_integer<pid_t>(word).value_or(0));
  return pids;
}

std::optional<std::uint64_t> Cgroup::number(std::string_view file) const {
  const auto found = words_of(file);
  return found.empty() ? std::nullopt : parse_integer<std::uint64_t>(found[0]);
}

std::uint64_t Cgroup::count(std::string_view file, std::string_view key) const {
  const auto found = words_of(file);
  for (std::size_t i = 0; i + 1 < found.size(); i += 2) {
    if (found[i] == key) return parse_integer<std::uint64_t>(found[i + 1]).value_or(0);
  }
  return 0;
}

bool Cgroup::has_limit(std::string_view file) const {
  const auto found = words_of(file);
  return !found.empty() && found[0] != "max";
}

bool Cgroup::has_controller(std::string_view name) const {
  const auto controllers = words_of("cgroup.controllers");
  return std::ranges::find(controllers, name) != controllers.end();
}

bool Cgroup::has_ip_filter() const {
  const Fd cgroup(::open(directory_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  return cgroup && has_program(cgroup, BPF_CGROUP_INET_EGRESS) &&
         has_program(cgroup, BPF_CGROUP_INET_INGRESS);
}

void Cgroup::write(std::string_view file, std::string_view text) const try {
  write_all(open_file(join_path(directory_, file), O_WRONLY).get(), text);
} catch (const SystemError& error) {
  if (error.number() != ENOENT && error.number() != ENODEV) throw;
}

// Not through systemd's FreezeUnit: a unit frozen that way cannot be stopped in systemd 257.
void Cgroup::set_frozen(bool frozen) const { write("cgroup.freeze", frozen ? "1" : "0"); }

void Cgroup::await_frozen() const {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
  while (count("cgroup.events", "populated") == 1 && count("cgroup.events", "frozen") != 1) {
    if (std::chrono::steady_clock::now() > deadline) {
      throw Error("a process of the agent is stuck in the kernel and cannot be frozen",
                  "agentuser stop");
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

void Cgroup::prepare_for_move() { own().write("cgroup.procs", "0"); }

void Cgroup::kill() const { write("cgroup.kill", "1"); }

}  // namespace agentuser::inline base
