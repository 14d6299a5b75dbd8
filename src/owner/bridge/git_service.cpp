#include "owner/bridge/git_service.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <unistd.h>

#include <filesystem>

#include "lib/base/files.h"
#include "lib/protocol/bridge_socket.h"
#include "lib/protocol/codec.h"
#include "owner/bridge/push_hooks.h"
#include "owner/bridge/rules.h"

namespace agentuser::owner::bridge {
namespace {

/// Each can take disk space up to its own limits, for as long as the agent keeps it open.
constexpr std::size_t kMaxPushesAtOnce = 4;

std::string scratch_directory() { return join_path(kBridgeStoreMount, "scratch"); }

std::string sha256_of(std::string_view text, const std::string& file = "-") {
  return run({{"/usr/bin/sha256sum", file}}, text).out.substr(0, 64);
}

std::string lfs_path(const Scratch& repository, const std::string& object) {
  return fmt::format("{}/{}/{}/{}/{}", repository.path(), kLfsObjects, object.substr(0, 2),
                     object.substr(2, 2), object);
}

void receive_file(int stream, const std::string& path, std::uint64_t size) {
  const Fd file = open_file(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
  std::vector<char> buffer(std::size_t{1} << 16U);
  while (size > 0) {
    const ssize_t got =
        wait_readable(stream, std::chrono::minutes(1))
            ? ::read(stream, buffer.data(), std::min<std::uint64_t>(size, buffer.size()))
            : 0;
    if (got <= 0) throw Error("an LFS object was cut short");
    write_all(file.get(), {buffer.data(), static_cast<std::size_t>(got)});
    size -= static_cast<std::uint64_t>(got);
  }
}

/// Removes what a git that was killed has left, which the owner could not reach to remove. Call it
/// while no git writes in the mirror.
void remove_leftovers(const std::string& mirror) {
  std::vector<std::string> leftovers;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(mirror)) {
    const std::string path = entry.path();
    const bool is_partial =
        is_within(path, mirror + "/objects") && base_name(path).starts_with("tmp_");
    if (entry.is_regular_file() && (is_partial || path.ends_with(".lock")))
      leftovers.push_back(path);
  }
  for (const std::string& path : leftovers) remove_file(path);
}

void start_repository(const OwnersGit& git, const Scratch& repository, const std::string& url) {
  git.run(repository.path(), {"init", "--quiet", "--bare", "--template="});
  git.run(repository.path(), {"remote", "add", "--", "origin", url});
}

/// The owner's pushInsteadOf may lead to an address for which alone they have a credential.
std::string url_for_pushing(const OwnersGit& git, const std::string& url) {
  const Scratch repository;
  start_repository(git, repository, url);
  const std::string pushed = git.run(repository.path(), {"remote", "get-url", "--push", "origin"});
  return pushed == git.run(repository.path(), {"remote", "get-url", "origin"}) ? url : pushed;
}

void send_lfs_object(const Caller& caller, const OwnersGit& git, const std::string& url,
                     const Request& request) {
  const Scratch repository;
  start_repository(git, repository, url);
  // git-lfs fetches one object only by its pointer. It would print the object, which is too large
  // to collect, so the shell sends that nowhere and the stored copy is passed on.
  git.run(repository.path(), {"-c", "alias.download=!git lfs smudge >/dev/null", "download"},
          fmt::format("version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize {}\n",
                      request.object, request.size));
  const Fd file = open_file(lfs_path(repository, request.object), O_RDONLY);
  caller.log("done", "downloaded the LFS object " + request.object + " from " + url);
  // With the file's own descriptor, the agent could keep its space in use for ever.
  const Fd stream = caller.open_stream();
  const timeval patience{.tv_sec = 60};
  ::setsockopt(stream.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  while (check(::sendfile(stream.get(), file.get(), nullptr, 1U << 30U), "send an LFS object") >
         0) {
  }
}

}  // namespace

Scratch::Scratch() : path_(scratch_directory() + "/XXXXXX") {
  if (::mkdtemp(path_.data()) == nullptr) throw_errno("make", path_);
}

Scratch::~Scratch() {
  std::error_code left_for_the_next_bridge;
  std::filesystem::remove_all(path_, left_for_the_next_bridge);
}

GitService::GitService() {
  const auto text =
      read_file_if_present(join_path(kBridgeConfigMount, kBridgeRemotesName), kMaxMessageBytes);
  if (text) lent_ = unpack<LentRemotes>(*text);
  // A full disk costs the agent its git, and must not cost the owner their notifications.
  run_and_log([] {
    std::filesystem::remove_all(scratch_directory());
    make_directory(scratch_directory(), 0700);
  });
}

/// The agent's URL only chooses among the owner's, and goes no further.
GitService::Upstream GitService::choose(const Caller& caller, const BridgeConfig& config,
                                        const Request& request) const {
  const bool pushes = request.action == Action::kPush || request.action == Action::kLfsUpload;
  if (!config.git.lends() || (!pushes && !config.git.fetch)) {
    throw Error("this agent may not use its user's credentials for that",
                advice_to_modify(config, pushes ? "--push 'agent/*'" : "--set git.fetch=true"));
  }
  std::vector<std::string> urls;
  for (const Remote& remote : lent_.remotes) {
    if (!pushes) urls.push_back(remote.url);
    if (pushes) urls.insert(urls.end(), remote.push_urls.begin(), remote.push_urls.end());
  }
  const OwnersGit git(lent_, caller.connection());
  const auto rewritten = [&](const std::string& url) {
    return git.run("/", {"ls-remote", "--get-url", "--", url});
  };
  auto found = std::ranges::find(urls, request.url);
  // The agent's git has some of the owner's rules for rewriting a URL.
  if (found == urls.end()) found = std::ranges::find(urls, request.url, rewritten);
  if (found == urls.end() && std::ranges::count(lent_.remotes, request.url, &Remote::url) != 0) {
    throw Error(request.url + " is lent only for fetching, as a submodule's remote is",
                "ask your user to push outside the sandbox");
  }
  if (found == urls.end()) {
    throw Error(fmt::format("{} is not a remote that your user gave this project{}", request.url,
                            pushes ? " to push to" : ""),
                "for a remote of your own, use a name that none of theirs has");
  }
  git.require_reachable(config, rewritten(*found));
  return {git, *found};
}

std::string GitService::update_mirror(const Caller& caller, const Upstream& upstream) {
  std::string mirror = join_path(kBridgeStoreMount, sha256_of(upstream.url) + ".git");
  std::unique_lock all(mutex_);
  std::mutex& own = mirrors_[mirror];
  all.unlock();
  const std::scoped_lock lock(own);
  if (path_exists(mirror)) {
    remove_leftovers(mirror);
    upstream.git.run(mirror, {"fetch", "--quiet", "--prune", "origin", "+refs/heads/*:refs/heads/*",
                              "+refs/tags/*:refs/tags/*"});
  } else {
    caller.reply(BridgeReply::kNote, "copying the remote once, with your user's credentials");
    const Scratch copy;
    upstream.git.run(copy.path(),
                     {"clone", "--quiet", "--bare", "--template=", "--", upstream.url, "."});
    check(::rename(copy.path().c_str(), mirror.c_str()), "keep", mirror);
  }
  return mirror;
}

// The agent's objects go into a repository of their own, so a refused push leaves nothing behind.
void GitService::serve_push(const Caller& caller, const BridgeConfig& config,
                            const Upstream& upstream) {
  const OwnersGit& git = upstream.git;
  const auto push = std::make_shared<OpenPush>();
  push->url = upstream.url;
  const std::string& repository = push->repository.path();
  // git applies no pushInsteadOf to a remote's own pushurl.
  const bool is_pushurl = std::ranges::count(lent_.remotes, upstream.url, &Remote::url) == 0;
  const std::string url = is_pushurl ? upstream.url : url_for_pushing(git, upstream.url);
  git.require_reachable(config, git.run("/", {"ls-remote", "--get-url", "--", url}));
  git.run(repository, {"clone", "--quiet", "--bare", "--shared", "--template=", "--",
                       update_mirror(caller, {git, url}), "."});
  git.run(repository, {"remote", "set-url", "--", "origin", upstream.url});
  git.run(repository, {"remote", "set-url", "--push", "--", "origin", url});
  // git-lfs takes its server from a file in HEAD's commit, which an agent may have pushed.
  replace_file(repository + "/HEAD", "ref: refs/agentuser/none\n", 0600);
  {
    const std::scoped_lock lock(mutex_);
    pushes_.remove_if([](const auto& other) { return other.expired(); });
    if (pushes_.size() == kMaxPushesAtOnce)
      throw Error("the limit of 4 pushes at once is reached", "repeat the command");
    pushes_.push_back(push);
  }
  caller.log("done", "listed the branches of " + upstream.url + " for a push");
  git.serve({"receive-pack", repository}, caller.open_stream().get());
  for (const auto& [outcome, message] : read_push_outcomes(repository))
    caller.log(outcome, message + " (" + upstream.url + ")");
}

void GitService::keep_lfs_object(const Caller& caller, const Upstream& upstream,
                                 const Request& request) {
  // Nothing says which of two pushes at once the object is for, so both get it.
  std::vector<std::shared_ptr<OpenPush>> pushes;
  {
    const std::scoped_lock lock(mutex_);
    for (const auto& open : pushes_) {
      auto push = open.lock();
      if (!push || push->url != upstream.url) continue;
      push->lfs_bytes += request.size;
      if (push->lfs_bytes > kMaxLfsBytes)
        throw Error("the LFS objects of one push are larger than the limit of 16 GiB");
      pushes.push_back(std::move(push));
    }
  }
  if (pushes.empty()) throw Error("LFS objects are uploaded only with their commits", "git push");
  const Scratch incoming;
  const std::string file = incoming.path() + "/object";
  receive_file(caller.open_stream().get(), file, request.size);
  if (sha256_of({}, file) != request.object) throw Error("an LFS object does not match its hash");
  for (const auto& push : pushes) {
    const std::string place = lfs_path(push->repository, request.object);
    std::filesystem::create_directories(parent_path(place));
    if (::link(file.c_str(), place.c_str()) < 0 && errno != EEXIST) throw_errno("keep", place);
  }
  caller.log("done", "took the LFS object " + request.object + " for a push");
}

void GitService::serve(const Caller& caller, const BridgeConfig& config, const Request& request) {
  const Upstream upstream = choose(caller, config, request);
  if (request.action == Action::kPush) return serve_push(caller, config, upstream);
  if (request.action == Action::kLfsUpload) return keep_lfs_object(caller, upstream, request);
  if (request.action == Action::kLfsDownload)
    return send_lfs_object(caller, upstream.git, upstream.url, request);
  const std::string mirror = update_mirror(caller, upstream);
  caller.log("done", "fetched " + upstream.url);
  upstream.git.serve({"upload-pack", "--strict", mirror}, caller.open_stream().get());
}

}  // namespace agentuser::owner::bridge
