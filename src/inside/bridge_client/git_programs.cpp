#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <iostream>
#include <thread>

#include "inside/bridge_client/bridge_call.h"
#include "inside/bridge_client/programs.h"
#include "lib/base/capture.h"
#include "lib/base/files.h"
#include "lib/protocol/bridge.h"
#include "lib/protocol/codec.h"

namespace agentuser::inside::bridge_client {
namespace {

void connect_git(const std::string& request) {
  BridgeCall call(request);
  const auto stream = std::make_shared<Fd>(call.await_descriptor());
  // git sends nothing more until it has this answer, so no byte is left in std::cin's buffer.
  write_all(STDOUT_FILENO, "\n");
  std::thread([stream] {
    run_and_log([&] { copy_stream(STDIN_FILENO, stream->get()); });
    ::shutdown(stream->get(), SHUT_WR);
  }).detach();
  copy_stream(stream->get(), STDOUT_FILENO);
  // The bridge has logged the push by the time that git ends.
  call.await_end();
}

/// git-lfs renames a download into its store, so the file has to be on the same filesystem.
std::string lfs_temporary_directory() {
  constexpr std::string_view kKey = "TempDir=";
  Command command{{"/usr/bin/env", "git", "lfs", "env"}, own_environment()};
  const std::string said = run(std::move(command)).out;
  for (const std::string& line : split(said, '\n')) {
    if (line.starts_with(kKey)) return line.substr(kKey.size());
  }
  throw Error("git-lfs names no directory for temporary files");
}

Json transfer(const Json& event, const std::string& url) {
  const bool uploads = event.at("event") == "upload";
  BridgeCall call(join({uploads ? kLfsUploadRequest : kLfsDownloadRequest, event.at("oid"),
                        event.at("size").dump(), url},
                       " "));
  const Fd remote = call.await_descriptor();
  if (uploads) {
    copy_stream(open_file(event.at("path"), O_RDONLY).get(), remote.get());
    ::shutdown(remote.get(), SHUT_WR);
    call.await_end();
    return Json::object();
  }
  static const std::string directory = lfs_temporary_directory();
  const std::string path =
      join_path(directory, event.at("oid").get<std::string>() + "-" + std::to_string(::getpid()));
  copy_stream(remote.get(), open_file(path, O_WRONLY | O_CREAT | O_TRUNC, 0666).get());
  call.await_end();
  return {{"path", path}};
}

}  // namespace

void run_remote_helper(const Arguments& arguments) {
  if (arguments.size() != 2) throw Error("this remote has no URL");
  for (std::string line; std::getline(std::cin, line) && !line.empty();) {
    if (line == "connect git-upload-pack") return connect_git(kFetchRequest + (" " + arguments[1]));
    if (line == "connect git-receive-pack") return connect_git(kPushRequest + (" " + arguments[1]));
    if (line != "capabilities") throw Error("the bridge serves only git fetch and git push");
    write_all(STDOUT_FILENO, "connect\n\n");
  }
}

void run_lfs_agent(const Arguments& arguments) {
  if (arguments.size() != 1) throw Error("agentuser-lfs is started by git-lfs");
  for (std::string line; std::getline(std::cin, line);) {
    const Json event = parse_json(line, "a message of git-lfs", kSmallFileLimit);
    if (event.at("event") == "terminate") return;
    Json reply = Json::object();
    if (event.at("event") != "init") {
      try {
        reply = transfer(event, arguments[0]);
      } catch (const Refusal& refusal) {
        reply["error"] = {{"code", 403}, {"message", std::string("agentuser: ") + refusal.what()}};
      } catch (const Error& error) {
        reply["error"] = {{"code", 500}, {"message", "agentuser: " + describe(error)}};
      }
      reply.update({{"event", "complete"}, {"oid", event.at("oid")}});
    }
    write_all(STDOUT_FILENO, dump_json(reply) + "\n");
  }
}

}  // namespace agentuser::inside::bridge_client
