#include "owner/keeper/history_thread.h"

#include <malloc.h>
#include <poll.h>
#include <sys/eventfd.h>

#include <climits>

#include "lib/base/unix_socket.h"
#include "owner/history/location.h"
#include "owner/keeper/history_start.h"

namespace agentuser::owner::keeper {
namespace {

/// Past this, the touches give way to one for each tree, and a walk finds what has changed.
constexpr std::size_t kMostTouchesBytes = 16U << 20U;
constexpr std::size_t kBytesOfATouch = 96;

Fd make_signal() { return Fd(check(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "make an eventfd")); }

void clear_signal(const Fd& signal) {
  eventfd_t count = 0;
  ::eventfd_read(signal.get(), &count);
}

history::Actors actors_for(scan::Author author) {
  if (author == scan::Author::kUnknown) return history::kByUnknown;
  return author == scan::Author::kOwner ? history::kByOwner : history::kByAgent;
}

Errand::Kind kind_for(history::KeeperRequest request) {
  using history::KeeperRequest;
  if (request == KeeperRequest::kSettle) return Errand::Kind::kSettle;
  if (request == KeeperRequest::kBeginUndo) return Errand::Kind::kBeginUndo;
  return request == KeeperRequest::kEndStep ? Errand::Kind::kEndStep : Errand::Kind::kRecord;
}

}  // namespace

HistoryThread::HistoryThread(const KeeperConfig& config, const tree::Trees& trees,
                             const KeeperState& state, history::Surroundings surroundings)
    : config_(config),
      trees_(trees),
      directory_(history::store_directory(config.owner.home, config.trees.at(0).path)),
      to_guard_(make_signal()),
      to_history_(make_signal()),
      covers_(findings_of(state)),
      surroundings_(std::move(surroundings)),
      has_failed_(state.history_gaps.stopped.has_value()) {
  surroundings_.catch_up = [this] { await_guard(Want::kEvents); };
  surroundings_.later_actors = [this](const std::string& path) { return later_actors(path); };
  surroundings_.on_step = [this](std::int64_t, std::int64_t) { reassure(); };
  thread_ = std::thread([this] { run(); });
}

void HistoryThread::notice(const TreeEvent& event) {
  const history::Actors actors = actors_for(event.actor);
  const auto claim = actors == history::kByOwner ? claims_.find(event.path) : claims_.end();
  const bool is_claimed = claim != claims_.end();
  history::Touch touch{.replaced = event.replaced, .is_open = event.is_open};
  if (event.replaced || event.written)
    touch.contents = is_claimed && claim->second ? history::kByAgent : actors;
  if (event.changes_attributes) touch.attributes = is_claimed ? history::kByAgent : actors;
  if (touch.contents == 0 && touch.attributes == 0) return;
  if (event.path.size() >= PATH_MAX) return;

  const std::scoped_lock lock(mutex_);
  const tree::OpenTree* tree = trees_.containing(event.path);
  if (tree == nullptr || tree->role == TreeRole::kWritable) return;
  if (const auto known = touches_.find(event.path); known != touches_.end()) {
    known->second.add(touch);
  } else if (touches_bytes_ < kMostTouchesBytes) {
    touches_.emplace(event.path, touch);
    touches_bytes_ += kBytesOfATouch + event.path.size();
  } else {
    touches_[tree->path].add({.contents = touch.contents, .replaced = true});
  }
  // The owner's edit is urgent: it has to be copied before the agent changes the same file.
  auto& acted = touch.contents == history::kByOwner && !event.is_open ? owner_acted_ : agent_acted_;
  if (acted) return;
  acted = Clock::now();
  ::eventfd_write(to_history_.get(), 1);
}

void HistoryThread::notice_lost_events() {
  for (const tree::OpenTree& tree : trees_.all()) notice({.path = tree.path, .replaced = true});
}

void HistoryThread::follow_covers(const KeeperState& state) {
  history::GuardsFindings covers = findings_of(state);
  const std::scoped_lock lock(mutex_);
  if (covers == covers_) return;
  covers_ = std::move(covers);
  has_new_covers_ = true;
  ::eventfd_write(to_history_.get(), 1);
}

void HistoryThread::submit(Errand errand) {
  const std::scoped_lock lock(mutex_);
  errands_.push_back(std::move(errand));
  ::eventfd_write(to_history_.get(), 1);
}

HistoryThread::Want HistoryThread::want() {
  clear_signal(to_guard_);
  const std::scoped_lock lock(mutex_);
  return want_;
}

void HistoryThread::grant() {
  const std::scoped_lock lock(mutex_);
  want_ = Want::kNothing;
  granted_.notify_one();
}

std::optional<HistoryGaps> HistoryThread::gaps() {
  const std::scoped_lock lock(mutex_);
  return gaps_;
}

void HistoryThread::begin_to_finish() {
  const std::scoped_lock lock(mutex_);
  is_finishing_ = true;
  granted_.notify_one();
  ::eventfd_write(to_history_.get(), 1);
}

void HistoryThread::await_end() { thread_.join(); }

void HistoryThread::await_guard(Want want) {
  std::unique_lock lock(mutex_);
  want_ = want;
  ::eventfd_write(to_guard_.get(), 1);
  while (!granted_.wait_for(lock, std::chrono::milliseconds(250),
                            [this] { return want_ == Want::kNothing || is_finishing_; })) {
    lock.unlock();
    reassure();
    lock.lock();
  }
}

void HistoryThread::reassure() {
  const auto now = Clock::now();
  if (now - last_reassured_ < std::chrono::milliseconds(250)) return;
  last_reassured_ = now;
  accept_commands();
  for (const Errand& errand : current_) errand.reassure();
  const std::scoped_lock lock(mutex_);
  for (const Errand& errand : errands_) errand.reassure();
}

history::Actors HistoryThread::later_actors(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  history::Actors actors = 0;
  for (std::string above = path; above != "/" && !touches_.empty(); above = parent_path(above)) {
    const auto touch = touches_.find(above);
    if (touch != touches_.end()) actors |= touch->second.contents;
  }
  return actors;
}

void HistoryThread::accept_commands() {
  using namespace std::chrono_literals;
  while (commands_ && wait_readable(commands_.get(), 0ms)) {
    const auto socket = std::make_shared<Fd>(
        ::accept4(commands_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (!*socket) return;
    auto request = history::KeeperRequest::kRecord;
    if (!wait_readable(socket->get(), 1s) || ::recv(socket->get(), &request, 1, 0) != 1) continue;
    const auto tell = [socket](std::string_view text) {
      ::send(socket->get(), text.data(), text.size(), MSG_NOSIGNAL);
    };
    submit({.kind = kind_for(request),
            .reassure = [tell] { tell(history::kStillRecording); },
            .reply = [tell](const history::RecordingReply& reply) { tell(pack(reply).bytes); }});
  }
}

/// However busy the agent is, copying its files takes a twentieth of the time.
HistoryThread::Clock::time_point HistoryThread::due() const {
  using namespace std::chrono_literals;
  if (!errands_.empty() || is_finishing_ || (has_new_covers_ && recorder_)) return {};
  auto due = Clock::time_point::max();
  if (owner_acted_) due = std::max(*owner_acted_ + 2ms, last_end_ + last_cost_);
  if (agent_acted_) {
    due = std::min(due, std::max(*agent_acted_ + 20ms,
                                 last_end_ + std::min<Clock::duration>(20 * last_cost_, 5s)));
  }
  return due;
}

void HistoryThread::wait() {
  for (;;) {
    accept_commands();
    clear_signal(to_history_);
    std::unique_lock lock(mutex_);
    const auto until = due();
    lock.unlock();
    if (until <= Clock::now()) return;
    const bool is_idle = until == Clock::time_point::max();
    if (is_idle && last_cost_ > std::chrono::milliseconds(20)) ::malloc_trim(0);
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(is_idle ? Clock::duration()
                                                                           : until - Clock::now());
    std::array<pollfd, 2> sources{{{to_history_.get(), POLLIN, 0}, {commands_.get(), POLLIN, 0}}};
    ::poll(sources.data(), sources.size(),
           is_idle ? -1 : static_cast<int>(std::max<long>(left.count(), 0)));
  }
}

void HistoryThread::open_recorder() {
  keeper_lock_ = lock_for_keeper(directory_, true);
  commands_ = history::listen_for_commands(directory_);
  std::unique_lock lock(mutex_);
  const history::GuardsFindings covers = covers_;
  has_new_covers_ = false;
  lock.unlock();
  require_known_authors(trees_);
  recorder_.emplace(config_, trees_, history_size(config_), surroundings_);
  recorder_->follow_guard(covers);
  recorder_->record_all(false, has_failed_);
  stopped_.reset();
}

std::int64_t HistoryThread::carry_out(const Errand& errand) {
  using Kind = Errand::Kind;
  std::int64_t step = 0;
  if (errand.kind == Kind::kRecord) return step;
  recorder_->change_steps([&](history::StepLog& steps, bool has_room) {
    if (errand.kind == Kind::kLogin) return steps.begin_login();
    if (errand.kind == Kind::kIdle) return steps.end_turn();
    if (errand.kind == Kind::kPrompt) return steps.begin_prompt(errand.prompt, has_room);
    step = steps.end_step();
  });
  return step;
}

void HistoryThread::work() {
  const auto has = [this](Errand::Kind kind) {
    return std::ranges::count(current_, kind, &Errand::kind) != 0;
  };
  // After a failure, the recording is tried again at each login.
  if (!recorder_ && (!stopped_ || has(Errand::Kind::kLogin))) open_recorder();
  const bool settles = has(Errand::Kind::kSettle) || has(Errand::Kind::kBeginUndo);
  if (!current_.empty()) await_guard(settles ? Want::kRound : Want::kEvents);
  if (settles) is_undoing_ = has(Errand::Kind::kBeginUndo);

  std::unique_lock lock(mutex_);
  history::Touches touches = std::exchange(touches_, {});
  touches_bytes_ = 0;
  owner_acted_ = agent_acted_ = std::nullopt;
  const auto covers = has_new_covers_ && recorder_ ? std::optional(covers_) : std::nullopt;
  if (covers) has_new_covers_ = false;
  lock.unlock();
  if (!recorder_) return;
  if (covers) recorder_->follow_guard(*covers);
  const auto began = Clock::now();
  recorder_->record(std::move(touches), !current_.empty());
  last_end_ = Clock::now();
  last_cost_ = last_end_ - began;
  while (!current_.empty()) {
    const history::RecordingReply reply{.step = carry_out(current_.front()),
                                        .last_change = recorder_->last_change()};
    if (current_.size() == 1) publish();
    current_.front().reply(reply);
    current_.pop_front();
  }
}

void HistoryThread::publish() {
  const HistoryGaps gaps = recorder_ ? recorder_->gaps() : HistoryGaps{.stopped = stopped_};
  const std::scoped_lock lock(mutex_);
  if (gaps == gaps_) return;
  gaps_ = gaps;
  ::eventfd_write(to_guard_.get(), 1);
}

void HistoryThread::run() {
  for (bool is_last = false; !is_last;) {
    {
      const std::scoped_lock lock(mutex_);
      current_ = std::exchange(errands_, {});
      is_last = is_finishing_;
    }
    if (is_last) current_.push_back({.kind = Errand::Kind::kIdle, .reply = [](const auto&) {}});
    try {
      work();
    } catch (const std::exception& error) {
      recorder_.reset();
      keeper_lock_.reset();
      has_failed_ = true;
      if (stopped_ != describe_stop(error)) {
        stopped_ = describe_stop(error);
        static_cast<void>(std::fprintf(stderr, "history has stopped: %s\n", stopped_->c_str()));
      }
    }
    publish();
    for (const Errand& errand : std::exchange(current_, {})) errand.reply({.stopped = stopped_});
    if (!is_last) wait();
  }
  recorder_.reset();
  run_and_log([this] { history::stop_listening(directory_); });
}

}  // namespace agentuser::owner::keeper
