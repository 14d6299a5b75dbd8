#include "cli/learn/trace.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <map>
#include <random>

#include "lib/base/error.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

namespace agentuser::cli::learn {
namespace {

constexpr char kStrace[] = "/usr/bin/strace";
constexpr std::size_t kMaxTracedProcesses = 4096;

// These are prefixes of system calls' names, so they also match stat64, faccessat2 and the like.
constexpr std::array kReadingCalls = {"access", "chdir",      "execve", "faccessat", "fstatat",
                                      "lstat",  "newfstatat", "open",   "readlink",  "stat"};

// The script drops failed lookups in system directories. They are most of a build's failures, and
// the sandbox shows those directories already.
constexpr char kFetchScript[] =
    R"(grep -aF ' = -1 ENOENT' "$1" | grep -avE '^[^"]*"/(usr|lib|lib64|bin|sbin|etc|proc|sys)/' |
       head -c "$2"; rm -f "$1")";

char take_escape(std::string_view& text) {
  unsigned value = 0;
  std::size_t digits = 0;
  for (; digits < 3 && digits < text.size() && text[digits] >= '0' && text[digits] <= '7';
       ++digits) {
    value = value * 8 + static_cast<unsigned>(text[digits] - '0');
  }
  const char letter = text.front();
  text.remove_prefix(std::max<std::size_t>(digits, 1));
  if (digits > 0) return static_cast<char>(value);
  const std::size_t named = std::string_view("fnrtv").find(letter);
  return named == std::string_view::npos ? letter : "\f\n\r\t\v"[named];
}

/// Takes a path with C's escapes, and the `end` that follows it, off the front of `text`.
std::optional<std::string> take_path(std::string_view& text, char end) {
  std::string path;
  while (!text.empty() && path.size() < PATH_MAX) {
    const char letter = text.front();
    text.remove_prefix(1);
    if (letter == end) return path.find('\0') == path.npos ? std::optional(path) : std::nullopt;
    path += letter == '\\' && !text.empty() ? take_escape(text) : letter;
  }
  return std::nullopt;
}

struct FailedCall {
  std::string_view process;
  /// `path` is relative to this directory. Only some system calls name one.
  std::optional<std::string> base;
  bool base_is_current_directory = false;
  std::string path;
};

// 42  openat(AT_FDCWD</home/ada/site>, "../lib/a.h", O_RDONLY) = -1 ENOENT (No such file...)
std::optional<FailedCall> parse_failed_call(std::string_view line) {
  FailedCall call{.process = line.substr(0, line.find(' '))};
  line = trim(line.substr(call.process.size()));
  const std::size_t open = line.find('(');
  if (open == std::string_view::npos || std::ranges::none_of(kReadingCalls, [&](const char* name) {
        return line.starts_with(name);
      })) {
    return std::nullopt;
  }
  line.remove_prefix(open + 1);
  if (!line.starts_with('"')) {
    call.base_is_current_directory = line.starts_with("AT_FDCWD");
    line.remove_prefix(std::min(line.find_first_of("<,"), line.size()));
    if (line.starts_with('<')) {
      line.remove_prefix(1);
      call.base = take_path(line, '>');
    }
    if (!line.starts_with(", \"")) return std::nullopt;
    line.remove_prefix(2);
  }
  line.remove_prefix(1);
  auto path = take_path(line, '"');
  const auto has = [&](std::string_view text) { return line.find(text) != std::string_view::npos; };
  if (!path || path->empty() || !has(" = -1 ENOENT") || has("O_WRONLY") || has("O_CREAT")) {
    return std::nullopt;
  }
  call.path = std::move(*path);
  return call;
}

}  // namespace

TraceCommands trace_commands(const std::vector<std::string>& command) {
  if (::access(kStrace, X_OK) != 0) {
    throw Error("learn needs strace, which is not installed", "sudo apt install strace");
  }
  std::random_device random;
  const std::string file = fmt::format("/tmp/agentuser-learn-{:08x}{:08x}", random(), random());
  // As a daemon, strace does not wait for what the command leaves running. The shell makes a
  // missing command part of the trace.
  TraceCommands commands{
      .run = {kStrace, "--daemonize", "--follow-forks", "--seccomp-bpf", "--quiet=all",
              "--failed-only", "--trace=%file", "--signal=none", "--decode-fds=path",
              "--string-limit=0", "--output=" + file, "/bin/sh", "-c", "exec \"$@\"", "sh"},
      .fetch = {"/bin/sh", "-c", kFetchScript, "sh", file, std::to_string(kMaxTraceBytes)}};
  commands.run.insert(commands.run.end(), command.begin(), command.end());
  return commands;
}

Trace parse_trace(std::string_view text, const std::string& directory) {
  Trace trace{.is_cut_short = text.size() >= kMaxTraceBytes};
  text = text.substr(0, kMaxTraceBytes);
  // access() and execve() do not name the working directory, so we use the last one that a call of
  // the same process named.
  std::map<std::string_view, std::string> directories;
  // A short line can stand for a long path, so the input's size does not bound the result's.
  std::size_t bytes = 0;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find('\n'), text.size() - 1) + 1;
    const auto call = parse_failed_call(text.substr(0, end));
    text.remove_prefix(end);
    if (!call) continue;
    if (call->base && call->base_is_current_directory) {
      if (directories.size() == kMaxTracedProcesses) directories.clear();
      directories[call->process] = *call->base;
    }
    const auto known = directories.find(call->process);
    const std::string& current = known == directories.end() ? directory : known->second;
    const std::string path = call->path.starts_with('/')
                                 ? call->path
                                 : join_path(call->base ? *call->base : current, call->path);
    bytes += path.size();
    if (trace.missed.size() == kMaxMissedPaths || bytes > 2 * kMaxTraceBytes) {
      trace.is_cut_short = true;
      break;
    }
    if (path.starts_with('/')) trace.missed.insert(path);
  }
  return trace;
}

}  // namespace agentuser::cli::learn
