#include "lib/base/capture.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "lib/base/error.h"
#include "lib/base/fd.h"

namespace agentuser::inline base {
namespace {

/// Appends what `source` has ready, and stops polling it at its end.
void collect_output(pollfd& source, std::string& text, const std::string& program) {
  constexpr std::size_t kOutputLimit = 16U << 20U;
  if (source.revents == 0) return;
  std::array<char, 16384> buffer{};
  const ssize_t size = check(TEMP_FAILURE_RETRY(::read(source.fd, buffer.data(), buffer.size())),
                             "read the output of", program);
  if (size == 0) source.fd = -1;
  text.append(buffer.data(), static_cast<std::size_t>(size));
  if (text.size() > kOutputLimit) throw Error(program + " wrote more than 16 MiB");
}

}  // namespace

std::vector<std::string> own_environment() {
  std::vector<std::string> environment;
  for (char** entry = environ; *entry != nullptr; ++entry) environment.emplace_back(*entry);
  return environment;
}

Output run(Command command, std::string_view input,
           std::optional<std::chrono::milliseconds> timeout, int caller) {
  using Clock = std::chrono::steady_clock;
  const auto start = Clock::now();
  const std::string program = command.arguments.at(0);
  const Fd in = memory_file(input);
  Pipe out = make_pipe();
  Pipe err = make_pipe();
  command.descriptors = {in.get(), out.write.get(), err.write.get()};
  Child child(command);
  out.write.reset();
  err.write.reset();

  Output output;
  std::array<pollfd, 3> sources{
      {{out.read.get(), POLLIN, 0}, {err.read.get(), POLLIN, 0}, {caller, 0, 0}}};
  while (sources[0].fd >= 0 || sources[1].fd >= 0) {
    const auto spent = std::chrono::duration_cast<std::chrono::milliseconds>(Clock::now() - start);
    const int left = timeout ? static_cast<int>(std::max<long>((*timeout - spent).count(), 0)) : -1;
    if (check(TEMP_FAILURE_RETRY(::poll(sources.data(), sources.size(), left)), "wait for",
              program) == 0) {
      throw Error(program + " did not finish in time");
    }
    if (sources[2].revents != 0) throw Error("the caller left before " + program + " had finished");
    collect_output(sources[0], output.out, program);
    collect_output(sources[1], output.err, program);
  }
  output.status = child.wait();
  return output;
}

}  // namespace agentuser::inline base
