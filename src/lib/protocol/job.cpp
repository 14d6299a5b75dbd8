#include "lib/protocol/job.h"

#include <unistd.h>

#include "lib/base/files.h"
#include "lib/base/process.h"
#include "lib/protocol/error_reply.h"

namespace agentuser::inline protocol {
namespace {

/// Exactly one member is set.
struct JobMessage {
  std::optional<Progress> progress;
  std::optional<ErrorReply> error;
  std::optional<Opaque> result;

  AGENTUSER_FIELDS(progress, error, result)
};

void send_job_message(const JobMessage& message) { write_all(STDOUT_FILENO, pack(message).bytes); }

}  // namespace

std::optional<Opaque> await_result(int output, const Job& job) {
  const std::string name = base_name(job.arguments.at(0));
  std::string pending;
  std::array<char, 16384> buffer{};
  for (;;) {
    if (!wait_readable(output, job.patience)) {
      throw Error(name + " stopped responding", "check that no filesystem it reads is stalled");
    }
    const ssize_t size = TEMP_FAILURE_RETRY(::read(output, buffer.data(), buffer.size()));
    if (size <= 0) break;
    pending.append(buffer.data(), static_cast<std::size_t>(size));
    if (pending.size() > kMaxMessageBytes) throw Error("the reply of " + name + " is too long");
    while (pending.starts_with(R"({"progress")") && pending.find('\n') != std::string::npos) {
      const auto progress = unpack<JobMessage>(pending).progress;
      if (progress && job.on_progress) job.on_progress(*progress);
      pending.erase(0, pending.find('\n') + 1);
    }
  }
  JobMessage last;
  // A job that was killed may leave half of a message.
  if (pending.empty() || run_and_log([&] { last = unpack<JobMessage>(pending); }) != 0) return {};
  if (last.error) throw from_error_reply(*last.error);
  return std::move(last.result);
}

Opaque run_job(const Job& job, const Opaque& request) {
  const Fd input = memory_file(request.bytes);
  Pipe pipe = make_pipe();
  Command command{.arguments = job.arguments};
  command.descriptors = {input.get(), pipe.write.get(), STDERR_FILENO};
  command.descriptors.insert(command.descriptors.end(), job.descriptors.begin(),
                             job.descriptors.end());
  const Child child(command);
  pipe.write.reset();
  if (auto result = await_result(pipe.read.get(), job)) return std::move(*result);
  throw Error(base_name(job.arguments[0]) + " ended without a result", "journalctl -u agentuserd");
}

int serve_job(const std::function<Opaque(const std::string& request)>& work) try {
  send_job_message({.result = work(read_all(STDIN_FILENO, kMaxMessageBytes, "the request"))});
  return 0;
} catch (const std::exception& error) {
  send_job_message({.error = to_error_reply(error)});
  return 1;
}

void report_progress(const Progress& progress) { send_job_message({.progress = progress}); }

void continue_as(const Identity& user, const std::vector<std::string>& arguments,
                 const Opaque& request, const std::vector<int>& kept) {
  check(::dup2(memory_file(request.bytes).get(), STDIN_FILENO), "pass on a request");
  execute_as(user, arguments, kept);
}

}  // namespace agentuser::inline protocol
