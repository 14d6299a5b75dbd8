#include "owner/keeper/keeper.h"

#include <malloc.h>
#include <poll.h>
#include <sys/un.h>

#include <cstdlib>
#include <thread>

#include "owner/history/location.h"
#include "owner/keeper/access_repair.h"
#include "owner/keeper/cover_mounts.h"
#include "owner/keeper/file_attributes.h"
#include "owner/keeper/history_start.h"
#include "owner/keeper/owners_commits.h"
#include "owner/keeper/requests.h"
#include "owner/keeper/tracked_files.h"
#include "owner/keeper/waiting_callers.h"
#include "owner/keeper/watcher.h"

namespace agentuser::owner::keeper {
namespace {

using namespace std::chrono_literals;

/// Events are gathered for this long, so that a busy tree is not slowed by a scan for each one.
constexpr auto kGatherTime = 10ms;
/// How often a walk stops to read events and to answer the daemon.
constexpr auto kWalkInterval = 5ms;

/// Thrown out of a long walk that no longer matters.
struct SandboxEnded {};

void announce_readiness() {
  const char* path = std::getenv("NOTIFY_SOCKET");
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path == nullptr) return;
  std::string_view(path).copy(address.sun_path, sizeof address.sun_path - 1);
  const Fd socket(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  check(::connect(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address),
        "reach systemd");
  write_all(socket.get(), "READY=1");
}

class Keeper {
 public:
  Keeper(const tree::Trees& trees, KeeperStart start)
      : trees_(trees),
        start_(std::move(start)),
        state_(parse_keeper_state(std::exchange(start_.stored, {}))),
        scanner_({config_, trees, state_, authorship_, rules_,
                  [this](const tree::Inode& file, const std::string& path, bool every_write) {
                    watch(file, path, every_write);
                  },
                  [this](const tree::Inode& file, bool unlock) {
                    return ask_acl_helper(start_, file, unlock);
                  },
                  [this](const std::string& path, const tree::Inode& file) {
                    return provenance_of(state_, path, file);
                  }}) {
    if (start_.ledger >= 0) repair_.emplace(start_, scanner_);
    scanner_.context().before_own_write = [this](const std::string& path) {
      if (history_) history_->claim(path, true);
    };
  }

  void run() {
    watch_tops_and_covers();
    start_history();
    commits_.start(start_.quiet_until != 0);
    announce_readiness();
    // Until a directory is watched, nothing says who writes in it, and the agent is the likelier
    // author.
    if (start_.quiet_until != 0) authorship_.fallback_author = scan::Author::kAgent;
    try {
      while (!has_ended()) {
        do_round();
        wait();
      }
    } catch (const SandboxEnded&) {
      repair_.reset();
    }
    // If the event reader died by itself, the agent is still running. Fail, so that systemd
    // restarts the keeper.
    if (!wait_readable(start_.init, 1s)) throw Error("the keeper's event reader has ended");
    finish();
  }

 private:
  void watch(const tree::Inode& file, const std::string& path, bool every_write) {
    if (watcher_.watch(file, path, every_write) == Watcher::Watch::kFailed)
      state_.warnings.add(WarningKind::kNotWatched, path);
  }

  void start_history() {
    if (history_size(config_) == 0) {
      state_.history_gaps = {};
      // Commands would wait at the socket of the keeper that was ended to turn the history off.
      if (config_.mode != ShareMode::kReview) {
        run_and_log([this] {
          history::stop_listening(
              history::store_directory(config_.owner.home, config_.trees[0].path));
        });
      }
      return;
    }
    history_.emplace(
        config_, trees_, state_,
        history::Surroundings{
            [this](const tree::Inode& directory, const std::string& path) {
              return watcher_.watch(directory, path, true) == Watcher::Watch::kWithAuthors;
            },
            [this](const tree::Inode& file) {
              return file.uid() == config_.agent.uid && ask_acl_helper(start_, file, false);
            }});
  }

  bool history_wants(HistoryThread::Want want) { return history_ && history_->want() == want; }

  /// Sets the watches that need no walk, so that they are in place before the first login.
  void watch_tops_and_covers() {
    for (const tree::OpenTree& tree : trees_.all()) watch(tree.top, tree.path, false);
    for (const Cover& cover : state_.covers) {
      const auto file = trees_.open_file(cover.path);
      if (file && file->is_directory()) watch(*file, cover.path, false);
    }
    // The walk of a large tree holds up no login, and the agent's git needs its copies from the
    // start.
    if (state_.is_large) mounts_.update(false);
  }

  [[nodiscard]] bool has_ended() const {
    return watcher_.has_lost_reader() || wait_readable(start_.init, 0ms);
  }

  void do_round() {
    const std::optional<bool> is_idle = callers_.begin_round();
    const auto request = requests_.take();
    scanner_.context().agent_may_run = is_idle != true;
    // After an `undo`, the files that it wrote are judged and shared as they are before a login.
    const bool settles = history_wants(HistoryThread::Want::kRound);
    const bool is_awaited = is_idle || settles;
    if (is_awaited || request || (history_ && history_->has_claims())) catch_up();
    if (is_idle == true) look_at_private_data();
    if (repair_ && is_idle && !callers_.last_says_idle()) repair_->queue_skipped();
    // Hard links can call for a second pass, over the whole trees.
    for (int pass = 0; pass == 0 || (pass == 1 && is_awaited && scan_all_); ++pass) {
      process_changes(is_awaited);
      repair_access(is_awaited);
    }
    if (request) serve(*request);
    if (is_idle) await_commits();
    store();
    if (settles) history_->grant();
    callers_.end_round(is_idle == true && repair_ ? repair_->agents_files()
                                                  : std::vector<std::string>());
    if (is_idle == true) agent_has_written_ = false;
  }

  /// Judges the agent's last writes.
  void finish() {
    scanner_.context().agent_may_run = false;
    look_at_private_data();
    commits_.distrust_events();
    do {
      process_changes(true);
    } while (read_events() || !changed_.empty());
    if (history_) history_->begin_to_finish();
    store_last_findings();
    if (history_) history_->await_end();
  }

  void store_last_findings() {
    if (!store()) return;
    ask_process(start_.root, kSettledRequest);
    if (!repair_ || repair_->has_whole_walk_queued()) return;
    tree::ProgressCounter counter;
    repair_->run(true, counter);
    if (const auto paths = repair_->agents_files(); !paths.empty())
      ask_root(start_, kAgentsFilesRequest, pack(paths));
  }

  /// No event says that one of the agent's closed directories has lost its marker.
  void look_at_private_data() {
    for (const std::string& path : scanner_.private_data().paths()) changed_[path];
  }

  /// A saved setting gets its private copy only once it is known that git does not track it.
  void await_commits() {
    const auto deadline = KeeperClock::now() + 200ms;
    while (mounts_.awaits_commits() && commits_.is_busy() && KeeperClock::now() < deadline) {
      std::this_thread::sleep_for(2ms);
      process_changes(false);
    }
  }

  /// An undo writes as the owner, but a commit of the agent's that it puts back on a branch must
  /// not become one of the owner's.
  [[nodiscard]] scan::Author author_for_guard(const TreeEvent& event) const {
    const bool is_restored_ref = event.author == scan::Author::kOwner && history_ &&
                                 history_->is_undoing() &&
                                 history::is_ref(event.path, config_.trees[0].path);
    return is_restored_ref ? scan::Author::kAgent : event.author;
  }

  void take_event(const TreeEvent& event) {
    if (history_) history_->notice(event);
    changed_[event.path] |= event.replaced;
    authorship_.record_write(event.path, author_for_guard(event));
    if (event.author == scan::Author::kAgent) tracked_.distrust(event.path);
    if (event.author == scan::Author::kAgent ||
        (event.replaced && event.author != scan::Author::kOwner))
      agent_has_written_ = true;
    if (!event.replaced) return;
    lost_cover_ = mounts_.notice_replacement(event.path) || lost_cover_;
    if (std::ranges::count(tree::kPrivateDataMarkers, base_name(event.path)) != 0)
      changed_[parent_path(event.path)];
  }

  /// Reads the waiting events, and returns whether there were any. When the owner replaces a
  /// covered file the kernel drops its cover, so that is mounted again before anything else.
  bool read_events() {
    bool had_events = history_wants(HistoryThread::Want::kEvents);
    if (had_events) watcher_.catch_up([this](const TreeEvent& event) { take_event(event); });
    const bool grants = had_events;
    // The loop is bounded, because writes can come faster than they are read.
    constexpr int kMaxReads = 64;
    for (int reads = 0; reads < kMaxReads && changed_.size() < kLargestBacklog; ++reads) {
      if (std::exchange(lost_cover_, false) && !has_ended()) mounts_.mount_missing();
      if (!watcher_.read([this](const TreeEvent& event) { take_event(event); })) break;
      had_events = true;
    }
    if (std::exchange(lost_cover_, false) && !has_ended()) mounts_.mount_missing();
    if (watcher_.take_overflow()) {
      scan_all_ = has_lost_events_ = true;
      mounts_.forget_all();
      if (history_) history_->notice_lost_events();
    }
    if (grants) history_->grant();
    return had_events;
  }

  /// Reads every event up to this instant.
  void catch_up() {
    watcher_.catch_up([this](const TreeEvent& event) { take_event(event); });
    if (history_) history_->drop_claims();
    read_events();
  }

  /// Nobody waits for a walk of a large tree, except for the hand-back of what the agent has
  /// written.
  void keep_callers_waiting() {
    // A fork's first login must not begin before its secrets are covered, however long that takes.
    callers_.keep_waiting(!state_.is_large, !state_.is_large || agent_has_written_,
                          config_.mode == ShareMode::kReview ? kKeepWaiting : kWorking);
  }

  /// Judges what has changed, and queues it for repair. Covers are mounted again wherever a walk
  /// may have set a new watch: before that, a file could come or be replaced without an event.
  void process_changes(bool at_once) {
    read_events();
    tree::ProgressCounter counter(
        [this](std::uint64_t) {
          read_events();
          keep_callers_waiting();
        },
        kWalkInterval);
    const auto began = KeeperClock::now();
    const auto notice_change = [this](const std::string& path) {
      commits_.notice_change(path);
      mounts_.notice_change(path);
    };
    if (scan_all_ && (at_once || began >= next_walk_)) {
      scan_all_ = has_lost_events_ = false;
      scanner_.scan_all(counter);
      mounts_.forget_all();
      authorship_.fallback_author = scan::Author::kUnknown;
      for (const tree::OpenTree& tree : trees_.all()) notice_change(tree.path);
      if (repair_) repair_->queue_all();
      postpone_next_walk(began);
    }
    Backlog changed = std::exchange(changed_, {});
    for_each_outermost(changed, [&](const std::string& path, bool recursive) {
      scanner_.scan(path, recursive, counter);
    });
    // A scan of a directory sees only what is there, so these are also told of what has gone.
    for (const auto& [path, replaced] : changed) {
      scanner_.notice_change(path);
      notice_change(path);
      if (replaced) mounts_.notice_replacement(path);
    }
    if (!scanner_.update_covers(counter)) scan_all_ = true;
    if (!has_ended()) mounts_.mount_missing();
    commits_.update();
    if (!has_ended()) mounts_.update(!commits_.is_busy());
    if (changed_.empty()) authorship_.clear();
    for (const std::string& path : scanner_.take_opened()) changed[path] = true;
    if (repair_) repair_->queue(changed);
  }

  /// Keeps whole walks to a fifth of the time, however often the tree calls for one.
  void postpone_next_walk(KeeperClock::time_point began) {
    const auto now = KeeperClock::now();
    next_walk_ = now + std::max<KeeperClock::duration>(4 * (now - began), 2 * AccessRepair::kDelay);
  }

  void repair_access(bool at_once) {
    if (!repair_) return;
    repair_->expect_hand_back(callers_.last_says_idle());
    // The guard goes on during a long repair. It looks less often than the daemon is answered.
    auto last_look = KeeperClock::now();
    tree::ProgressCounter counter(
        [&](std::uint64_t) {
          if (has_ended()) throw SandboxEnded();
          keep_callers_waiting();
          if (history_wants(HistoryThread::Want::kEvents)) read_events();
          repair_->expect_hand_back(callers_.last_says_idle());
          if (KeeperClock::now() - last_look < 5 * kGatherTime) return;
          process_changes(false);
          store();
          last_look = KeeperClock::now();
        },
        kWalkInterval);
    const auto began = KeeperClock::now();
    const bool is_whole_walk = repair_->has_whole_walk_queued();
    if (!repair_->run(at_once, counter)) scan_all_ = true;
    if (is_whole_walk) postpone_next_walk(began);
  }

  void serve(const AgentRequest& request) {
    if (request.action == FileAction::kBeginStep) {
      if (!history_) return requests_.reply(0);
      return history_->submit(
          {.kind = Errand::Kind::kPrompt,
           .prompt = request.contents,
           .reply = [this](const history::RecordingReply&) { requests_.reply(0); }});
    }
    int error = EIO;
    run_and_log([&] { error = answer(request); });
    const bool changes_file =
        request.action != FileAction::kCatchUp && request.action != FileAction::kAwaitCommits;
    if (error == 0 && changes_file && history_)
      history_->claim(request.path, request.action >= FileAction::kWriteForGit);
    // A file that has just been written or removed must be judged before git goes on.
    if (error == 0 && request.action >= FileAction::kWriteForGit) {
      catch_up();
      process_changes(false);
    }
    requests_.reply(error);
  }

  int answer(const AgentRequest& request) {
    const Cover* copy = mounts_.private_copy_at(request.path);
    if (request.action == FileAction::kCatchUp) {
      if (copy != nullptr) mounts_.copies().pass_on_tracking(*copy);
      return 0;
    }
    if (request.action == FileAction::kAwaitCommits) return commits_.is_busy() ? EAGAIN : 0;
    if (request.action >= FileAction::kWriteForGit) {
      const int error = tracked_.change_for_git(request);
      return error == EPERM && commits_.is_busy() ? EAGAIN : error;
    }
    if (copy != nullptr) return mounts_.copies().change_attributes(*copy, request);
    // Events were lost, so a secret may not have been found yet.
    return has_lost_events_ ? EAGAIN : change_attributes(request, scanner_);
  }

  [[nodiscard]] bool has_new_flags() const {
    const FileWarnings earlier = last_stored_.warnings.flags();
    const FileWarnings now = state_.warnings.flags();
    return std::ranges::any_of(now.paths(), [&](const auto& group) {
      const auto known = earlier.paths().find(group.first);
      return known == earlier.paths().end() || !std::ranges::includes(known->second, group.second);
    });
  }

  /// False if the state could not be stored.
  bool store() {
    if (const auto gaps = history_ ? history_->gaps() : std::nullopt) state_.history_gaps = *gaps;
    if (state_ == last_stored_) return true;
    if (history_) history_->follow_covers(state_);
    if (!ask_root(start_, kStoreRequest, format_keeper_state(state_))) return false;
    if (has_new_flags()) ask_process(start_.root, kFlaggedRequest);
    last_stored_ = state_;
    return true;
  }

  /// With nothing to do, this sleeps until the kernel has an event or somebody a request.
  void wait() {
    if (!changed_.empty() || !callers_.empty()) return;
    if (history_ && (history_->want() != HistoryThread::Want::kNothing ||
                     history_->gaps().value_or(state_.history_gaps) != state_.history_gaps)) {
      return;
    }
    constexpr auto kNever = KeeperClock::time_point::max();
    auto due = std::min(scan_all_ ? next_walk_ : kNever, scanner_.next_update().value_or(kNever));
    if (repair_) due = std::min(due, repair_->next_run().value_or(kNever));
    if (commits_.is_busy() || (history_ && history_->has_claims()))
      due = std::min(due, KeeperClock::now() + kGatherTime);
    int timeout = -1;
    if (due == kNever) {
      ::malloc_trim(0);
    } else {
      const auto left = std::chrono::ceil<std::chrono::milliseconds>(due - KeeperClock::now());
      timeout = static_cast<int>(std::max<long>(left.count(), 0));
    }
    const auto [event_reader, inotify] = watcher_.descriptors();
    std::array<pollfd, 6> sources{{{callers_.descriptor(), POLLIN, 0},
                                   {requests_.descriptor(), POLLIN, 0},
                                   {history_ ? history_->descriptor() : -1, POLLIN, 0},
                                   {event_reader, POLLIN, 0},
                                   {inotify, POLLIN, 0},
                                   {start_.init, POLLIN, 0}}};
    check(TEMP_FAILURE_RETRY(::poll(sources.data(), sources.size(), timeout)), "wait for events");
    // Only the first three end the gathering.
    if (sources[2].revents == 0 && read_events())
      ::poll(sources.data(), 3, static_cast<int>(kGatherTime.count()));
  }

  const tree::Trees& trees_;
  KeeperStart start_;
  const KeeperConfig& config_ = start_.job.config;
  KeeperState state_;
  KeeperState last_stored_ = state_;
  const settings::SettingRules rules_{start_.local_presets};
  scan::Authorship authorship_{config_, start_.quiet_until};
  Watcher watcher_{Fd(start_.fanotify), Fd(start_.event_reader)};
  scan::TreeScanner scanner_;
  std::optional<AccessRepair> repair_;
  CoverMounts mounts_{start_, scanner_.context()};
  OwnersCommits commits_{scanner_.context(), [this] { catch_up(); }};
  TrackedFiles tracked_{scanner_.context()};
  std::optional<HistoryThread> history_;
  WaitingCallers callers_{Fd(start_.daemon), history_};
  AgentRequests requests_{Fd(start_.agent)};

  Backlog changed_;
  bool scan_all_ = true;
  bool has_lost_events_ = false;
  bool lost_cover_ = false;
  /// Since the agent was last idle.
  bool agent_has_written_ = false;
  KeeperClock::time_point next_walk_;
};

}  // namespace

void keep_sandbox(const tree::Trees& trees, KeeperStart start) {
  Keeper keeper(trees, std::move(start));
  // Its threads may be waiting for the agent or for git, and a restart must not wait for them.
  std::_Exit(run_and_log([&] { keeper.run(); }));
}

}  // namespace agentuser::owner::keeper
