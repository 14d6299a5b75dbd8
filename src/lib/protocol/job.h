// Work that the daemon hands to another program, so that it can run as another user, and hang or
// crash alone. The request is a message on stdin. stdout carries lines of progress, and then one
// result or error.
#pragma once

#include "lib/base/credentials.h"
#include "lib/protocol/codec.h"

namespace agentuser::inline protocol {

struct Progress {
  std::string stage;
  std::uint64_t done = 0;
  /// Zero while it is not known.
  std::uint64_t total = 0;

  AGENTUSER_FIELDS(stage, done, total)
};
using ProgressSink = std::function<void(const Progress&)>;

struct Job {
  std::vector<std::string> arguments;
  /// The job is killed if it reports nothing for this long.
  std::chrono::seconds patience;
  ProgressSink on_progress;
  /// The job's descriptors 3, 4 and so on.
  std::vector<int> descriptors;
};

/// Returns the job's result, or throws the error that it threw.
Opaque run_job(const Job& job, const Opaque& request);
/// As run_job(), for a job that is running already. Empty if it ended without a result or an error.
std::optional<Opaque> await_result(int output, const Job& job);

/// The body of a job's main(): reads the request, and reports what `work` returns or throws.
int serve_job(const std::function<Opaque(const std::string& request)>& work);
/// For a job's `work`.
void report_progress(const Progress& progress);

/// The whole of a root job's work, or the end of it: `user`'s program goes on, with `request` on
/// its stdin. `kept` is as for execute_as().
[[noreturn]] void continue_as(const Identity& user, const std::vector<std::string>& arguments,
                              const Opaque& request, const std::vector<int>& kept);

}  // namespace agentuser::inline protocol
