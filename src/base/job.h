// Work that the daemon hands to a helper program, so that it can run as another user, and hang or
// crash alone. The request is JSON on stdin; stdout carries progress and then one result or error.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/credentials.h"
#include "base/json.h"

namespace agentuser {

struct Progress {
  std::string stage;
  std::uint64_t done = 0;
  /// Zero while it is not known.
  std::uint64_t total = 0;
};

using ProgressSink = std::function<void(const Progress&)>;

struct Job {
  std::vector<std::string> arguments;
  /// The job's descriptors 3, 4 and so on.
  std::vector<int> descriptors;
  ProgressSink on_progress;
  /// The job is killed if it reports nothing for this long.
  std::optional<std::chrono::seconds> patience;
};

/// Returns the job's result, or throws the error that it threw.
Json run_job(const Job& job, const Json& request);

/// The body of a job's main(): reads the request, and reports what `work` returns or throws.
int serve_job(const std::function<Json(const Json& request, const ProgressSink& report)>& work);

void to_json(Json& json, const Identity& user);
void from_json(const Json& json, Identity& user);

}  // namespace agentuser
