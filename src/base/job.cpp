#include "base/job.h"

#include <unistd.h>

#include <array>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/files.h"
#include "base/process.h"

namespace agentuser {
namespace {

constexpr std::size_t kJobMessageLimit = 64U << 20U;

class JobOutput {
 public:
  JobOutput(Fd pipe, const Job& job)
      : pipe_(std::move(pipe)), name_(base_name(job.arguments.at(0))), patience_(job.patience) {}

  Json next_message() {
    std::size_t searched = 0;
    std::size_t end = 0;
    while ((end = pending_.find('\n', searched)) == std::string::npos) {
      searched = pending_.size();
      read_more();
    }
    Json message = parse_json(std::string_view(pending_).substr(0, end), "the reply of " + name_,
                              kJobMessageLimit);
    pending_.erase(0, end + 1);
    return message;
  }

 private:
  void read_more() {
    if (pending_.size() > kJobMessageLimit) throw Error("the reply of " + name_ + " is too long");
    if (!wait_readable(pipe_.get(), patience_)) {
      throw Error(name_ + " stopped responding", "check that no filesystem it reads is stalled");
    }
    std::array<char, 16384> buffer{};
    const ssize_t size = check(
        TEMP_FAILURE_RETRY(::read(pipe_.get(), buffer.data(), buffer.size())), "read from", name_);
    if (size == 0) throw Error(name_ + " ended without a result", "journalctl -u agentuserd");
    pending_.append(buffer.data(), static_cast<std::size_t>(size));
  }

  Fd pipe_;
  std::string name_;
  std::optional<std::chrono::seconds> patience_;
  std::string pending_;
};

void send_job_message(const Json& message) { write_all(STDOUT_FILENO, dump_json(message) + "\n"); }

}  // namespace

Json run_job(const Job& job, const Json& request) {
  const Fd input = memory_file(dump_json(request));
  Pipe pipe = make_pipe();
  Command command{.arguments = job.arguments};
  command.descriptors = {input.get(), pipe.write.get(), STDERR_FILENO};
  command.descriptors.insert(command.descriptors.end(), job.descriptors.begin(),
                             job.descriptors.end());
  const Child child(command);
  pipe.write.reset();

  JobOutput output(std::move(pipe.read), job);
  for (;;) {
    Json message = output.next_message();
    if (message.contains("result")) return std::move(message["result"]);
    if (message.contains("error")) {
      throw Error(message.at("error").get<std::string>(), message.value("next_step", ""),
                  message.value("kind", ErrorKind::kFailed));
    }
    if (job.on_progress) {
      job.on_progress({message.at("stage").get<std::string>(),
                       message.at("done").get<std::uint64_t>(),
                       message.at("total").get<std::uint64_t>()});
    }
  }
}

int serve_job(const std::function<Json(const Json&, const ProgressSink&)>& work) {
  const ProgressSink report = [](const Progress& progress) {
    send_job_message(
        {{"stage", progress.stage}, {"done", progress.done}, {"total", progress.total}});
  };
  try {
    const std::string request = read_all(STDIN_FILENO, kJobMessageLimit, "the request");
    send_job_message(
        {{"result", work(parse_json(request, "the request", kJobMessageLimit), report)}});
    return 0;
  } catch (const Error& error) {
    send_job_message(
        {{"error", error.what()}, {"next_step", error.next_step()}, {"kind", error.kind()}});
  } catch (const std::exception& error) {
    send_job_message({{"error", error.what()}});
  }
  return 1;
}

void to_json(Json& json, const Identity& user) {
  json = {{"name", user.name},     {"uid", user.uid},   {"gid", user.gid},
          {"groups", user.groups}, {"home", user.home}, {"shell", user.shell}};
}

void from_json(const Json& json, Identity& user) {
  json.at("name").get_to(user.name);
  json.at("uid").get_to(user.uid);
  json.at("gid").get_to(user.gid);
  json.at("groups").get_to(user.groups);
  json.at("home").get_to(user.home);
  json.at("shell").get_to(user.shell);
}

}  // namespace agentuser
