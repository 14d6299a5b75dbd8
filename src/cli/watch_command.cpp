#include <poll.h>
#include <sys/ttydefaults.h>

#include <cstdio>

#include "cli/caller.h"
#include "cli/commands.h"
#include "cli/daemon_link.h"
#include "cli/project_history.h"
#include "cli/terminal/signals.h"
#include "cli/terminal/terminal.h"
#include "cli/views/format.h"
#include "cli/views/watch_view.h"

namespace agentuser::cli {
namespace {

using WatchClock = std::chrono::steady_clock;

/// A gateway holds connections for an answer only while `watch` keeps asking for them. This
/// interval is well below the time after which it assumes that nobody is watching.
constexpr std::chrono::milliseconds kWatchInterval{500};
constexpr std::size_t kEventsKept = 200;

/// Keeps a WatchState up to date.
class Watcher {
 public:
  explicit Watcher(std::optional<std::string> name) : name_(std::move(name)) {
    // This call makes polkit ask for any password now, before the full screen hides the prompt.
    daemon_.call(name_ ? "Status" : "List", name_.value_or(""), {});
  }

  [[nodiscard]] const views::WatchState& state() const { return state_; }

  void refresh() {
    try {
      if (rounds_++ % 2 == 0) refresh_agents();
      refresh_questions();
      if (std::exchange(failing_, false)) state_.remark.clear();
    } catch (const Error& error) {
      if (name_ && error.kind() == ErrorKind::kNotFound) throw;
      state_.remark = error.what();
      failing_ = true;
    }
  }

  /// `reply` is "once", "always" or "deny".
  void answer(const std::string& reply, const std::string& done) {
    if (!std::exchange(state_.answerable, false)) return;
    const views::WaitingHost waiting = state_.waiting.front();
    state_.waiting.clear();
    try {
      daemon_.call_without_prompt("Answer", waiting.agent,
                                  {{"id", waiting.question.id}, {"answer", reply}});
      state_.remark = done + " " + views::destination_of(waiting) + " for " + waiting.agent + ".";
    } catch (const Error& error) {
      state_.remark = error.what();
    }
  }

 private:
  /// What earlier rounds have read about one agent.
  struct LastRead {
    std::optional<views::WatchedAgent> last;
    WatchClock::time_point read_at;
    std::string log_cursor;
    std::optional<owner::history::Report> report;
    std::int64_t revision = -1;
  };

  void refresh_agents() {
    const auto rows = name_ ? std::vector{AgentRow{.name = *name_}}
                            : daemon_.call_without_prompt<std::vector<AgentRow>>("List", "", {});
    state_.agents.clear();
    for (const AgentRow& row : rows) {
      LastRead& last_read = last_read_[row.uid];
      // Many agents may be stopped, and there is nothing new to learn about those.
      if (row.state == "stopped" && last_read.last && last_read.last->status.state == "stopped" &&
          rounds_ % 20 != 1) {
        state_.agents.push_back(*last_read.last);
        continue;
      }
      state_.agents.push_back(read_status(row.name, last_read));
      read_events(row.name, last_read);
    }
    std::ranges::stable_sort(state_.events, {}, [](const views::WatchedEvent& one) {
      return views::parse_rfc3339(one.event.time);
    });
    const auto excess = state_.events.size() - std::min(state_.events.size(), kEventsKept);
    state_.events.erase(state_.events.begin(),
                        state_.events.begin() + static_cast<std::ptrdiff_t>(excess));
  }

  views::WatchedAgent read_status(const std::string& name, LastRead& last_read) {
    views::WatchedAgent agent{daemon_.call_without_prompt<StatusReply>("Status", name, {})};
    agent.network = settings::settings_from_json(agent.status.settings).network.mode;
    const auto now = WatchClock::now();
    if (last_read.last && agent.status.state != "stopped") {
      const double used = agent.status.usage.cpu_seconds - last_read.last->status.usage.cpu_seconds;
      const std::chrono::duration<double> passed = now - last_read.read_at;
      agent.cpu_percent = 100 * std::max(used, 0.0) / passed.count();
    }
    agent.steps = read_steps(agent.status, last_read);
    last_read.last = agent;
    last_read.read_at = now;
    return agent;
  }

  static std::vector<owner::history::Step> read_steps(const StatusReply& status,
                                                      LastRead& last_read) try {
    constexpr std::int64_t kStepsShown = 3;
    const auto directory = history_directory_of(status.project);
    if (!directory || settings::settings_from_json(status.settings).share == ShareMode::kReview)
      return {};
    if (!last_read.report) last_read.report.emplace(*directory, status.project);
    const std::int64_t revision = last_read.report->revision();
    if (std::exchange(last_read.revision, revision) == revision)
      return last_read.last.value().steps;
    return last_read.report->steps(kStepsShown, false);
  } catch (const Error&) {
    // `status` says what is wrong with the history, and the rest of the screen does not need it.
    last_read.report.reset();
    last_read.revision = -1;
    return {};
  }

  void read_events(const std::string& name, LastRead& last_read) {
    Json options{{"limit", kEventsKept}};
    if (!last_read.log_cursor.empty()) options["after"] = last_read.log_cursor;
    const auto log = daemon_.call_without_prompt<LogReply>("Log", name, options);
    last_read.log_cursor = log.cursor;
    for (const Json& event : log.events) {
      state_.events.push_back({name, decode_reply<LogEvent>(event)});
    }
  }

  void refresh_questions() {
    std::vector<views::WaitingHost> waiting;
    for (const views::WatchedAgent& agent : state_.agents) {
      if (agent.network != NetworkMode::kAsk) continue;
      const std::string& name = agent.status.name;
      for (const Question& question :
           daemon_.call_without_prompt<std::vector<Question>>("Questions", name, {})) {
        waiting.push_back({name, question});
      }
    }
    // The agent controls when questions appear and disappear, so it could make a new question
    // receive the key that was meant for another. To prevent that, the question on the screen keeps
    // its place, and a new one accepts no key until the next round.
    const auto shown =
        state_.waiting.empty() ? waiting.end() : std::ranges::find(waiting, state_.waiting.front());
    state_.answerable = shown != waiting.end();
    if (state_.answerable) std::iter_swap(waiting.begin(), shown);
    state_.waiting = std::move(waiting);
  }

  DaemonLink daemon_;
  std::optional<std::string> name_;
  /// The key is the uid, since a name can pass to a new agent.
  std::map<uid_t, LastRead> last_read_;
  views::WatchState state_;
  unsigned rounds_ = 0;
  bool failing_ = false;
};

/// While it lives, the terminal shows its alternate screen, with no cursor and no wrapping.
class FullScreen {
 public:
  explicit FullScreen(terminal::Terminal& terminal) : terminal_(terminal) {
    terminal_.make_raw();
    views::print_result("\033[?1049h\033[?25l\033[?7l");
  }
  FullScreen(const FullScreen&) = delete;
  FullScreen& operator=(const FullScreen&) = delete;
  ~FullScreen() {
    (void)std::fputs("\033[?7h\033[?25h\033[?1049l", stdout);
    (void)std::fflush(stdout);
    terminal_.restore_modes();
  }

  void draw(const views::WatchState& state) {
    const winsize size = terminal_.size();
    // The last column stays empty, since erasing from there would erase its character.
    const std::size_t columns = (size.ws_col == 0 ? 80U : size.ws_col) - 1;
    std::string frame = "\033[H";
    for (const auto& line :
         views::draw_watch(state, size.ws_row == 0 ? 24 : size.ws_row, columns, caller_view())) {
      frame += line + "\033[K\r\n";
    }
    frame.resize(frame.size() - 2);
    if (frame != shown_) views::print_result(frame);
    shown_ = std::move(frame);
  }

 private:
  terminal::Terminal& terminal_;
  std::string shown_;
};

/// Returns the signal that the key stands for, or 0.
int handle_key(Watcher& watcher) {
  std::array<char, 256> keys{};
  const ssize_t size = ::read(STDIN_FILENO, keys.data(), keys.size());
  if (size <= 0) return SIGHUP;
  // More than one byte is an escape sequence or a paste.
  if (size != 1) return 0;
  if (keys[0] == 'y') watcher.answer("once", "Allowed, this once,");
  if (keys[0] == 'a') watcher.answer("always", "Allowed");
  if (keys[0] == 'n') watcher.answer("deny", "Denied");
  if (keys[0] == 'q' || keys[0] == CINTR) return SIGINT;
  return keys[0] == CSUSP ? SIGTSTP : 0;
}

/// Shows the screen until a signal comes, or a key that stands for one.
int watch_until_signal(Watcher& watcher, terminal::Terminal& terminal,
                       const terminal::CaughtSignals& signals) {
  FullScreen screen(terminal);
  for (auto due = WatchClock::now();;) {
    if (WatchClock::now() >= due) {
      watcher.refresh();
      due = WatchClock::now() + kWatchInterval;
    }
    screen.draw(watcher.state());
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(due - WatchClock::now());
    std::array<pollfd, 2> events{{{STDIN_FILENO, POLLIN, 0}, {signals.fd(), POLLIN, 0}}};
    ::poll(events.data(), events.size(), std::max(static_cast<int>(left.count()), 0));
    const int signal = events[1].revents != 0   ? signals.next()
                       : events[0].revents != 0 ? handle_key(watcher)
                                                : 0;
    if (signal != 0 && signal != SIGWINCH && signal != SIGCONT) return signal;
  }
}

}  // namespace

int watch_command(const Invocation& invocation) {
  terminal::Terminal terminal;
  if (!terminal.is_interactive()) {
    throw Error("watch needs a terminal",
                "agentuser log " + invocation.name.value_or("NAME") + " --follow");
  }
  Watcher watcher(invocation.name);
  const terminal::CaughtSignals signals;
  for (;;) {
    const int signal = watch_until_signal(watcher, terminal, signals);
    if (signal != SIGTSTP) return signal == SIGINT ? 0 : 128 + signal;
    terminal::stop_until_continued(SIGTSTP, true);
  }
}

}  // namespace agentuser::cli
