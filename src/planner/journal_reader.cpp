#include "planner/journal_reader.h"

#include <systemd/sd-journal.h>

#include <cstdlib>
#include <memory>
#include <thread>

#include "lib/journal/events.h"
#include "lib/journal/journal_fields.h"
#include "lib/protocol/reports.h"

namespace agentuser::planner {
namespace {

using Journal = std::unique_ptr<sd_journal, void (*)(sd_journal*)>;

struct LoggedEvent {
  std::uint64_t microseconds = 0;
  journal::Event event;
};

struct EventPage {
  std::vector<LoggedEvent> events;
  /// Where the next query goes on from.
  std::string cursor;
};

int journal_result(int result) {
  if (result < 0) throw SystemError("cannot read the journal", -result);
  return result;
}

Journal open_matching(const LogRequest& query) {
  sd_journal* opened = nullptr;
  journal_result(::sd_journal_open(&opened, SD_JOURNAL_LOCAL_ONLY));
  Journal journal(opened, ::sd_journal_close);
  // Anyone can write our field names, but only journald sets those that start with "_".
  const std::string about = std::string(journal::kAgentField) + std::to_string(query.agent);
  // The owner controls the bridge, so it cannot speak of anything else.
  const std::string of_bridge = std::string(journal::kKindField) + "bridge";
  for (const auto& fields : {std::vector<std::string>{about, "_UID=0"},
                             {about, "_SYSTEMD_UNIT=" + query.gateway_unit},
                             {about, "_SYSTEMD_UNIT=" + query.bridge_unit, of_bridge}}) {
    for (const std::string& field : fields)
      journal_result(::sd_journal_add_match(opened, field.c_str(), field.size()));
    journal_result(::sd_journal_add_disjunction(opened));
  }
  return journal;
}

LoggedEvent current_entry(sd_journal* journal) {
  LoggedEvent logged;
  journal_result(::sd_journal_get_realtime_usec(journal, &logged.microseconds));
  // An entry may repeat a field, and a match is content with any one of its values.
  bool is_of_bridge = false;
  const void* data = nullptr;
  std::size_t size = 0;
  SD_JOURNAL_FOREACH_DATA(journal, data, size) {
    const std::string_view field(static_cast<const char*>(data), size);
    const auto equals = field.find('=');
    const std::string value = printable(field.substr(equals + 1));
    if (field.starts_with(journal::kMessageField)) {
      logged.event.message = value;
    } else if (field.starts_with(journal::kKindField)) {
      is_of_bridge = is_of_bridge || value == "bridge";
      logged.event.kind = is_of_bridge ? "bridge" : value;
    } else if (field.starts_with(journal::kFieldPrefix) &&
               !field.starts_with(journal::kAgentField)) {
      logged.event.fields.emplace_back(
          to_lower(field.substr(0, equals).substr(journal::kFieldPrefix.size())), value);
    }
  }
  return logged;
}

std::string current_cursor(sd_journal* journal) {
  char* text = nullptr;
  journal_result(::sd_journal_get_cursor(journal, &text));
  const std::unique_ptr<char, void (*)(void*)> owned(text, std::free);
  return text;
}

EventPage last_events(sd_journal* journal, const LogRequest& query) {
  EventPage page;
  journal_result(::sd_journal_seek_tail(journal));
  while (page.events.size() < query.limit && journal_result(::sd_journal_previous(journal)) > 0) {
    if (page.cursor.empty()) page.cursor = current_cursor(journal);
    LoggedEvent logged = current_entry(journal);
    if (logged.microseconds < query.since) break;
    page.events.push_back(std::move(logged));
  }
  std::ranges::reverse(page.events);
  return page;
}

EventPage events_after(sd_journal* journal, const LogRequest& query) {
  EventPage page{.cursor = query.after};
  if (::sd_journal_seek_cursor(journal, query.after.c_str()) < 0) {
    throw Error("'after' is not a cursor that Log returned", {}, ErrorKind::kInvalid);
  }
  while (page.events.size() < query.limit && journal_result(::sd_journal_next(journal)) > 0) {
    if (::sd_journal_test_cursor(journal, query.after.c_str()) > 0) continue;
    page.cursor = current_cursor(journal);
    LoggedEvent logged = current_entry(journal);
    if (logged.microseconds >= query.since) page.events.push_back(std::move(logged));
  }
  return page;
}

EventPage read_events(const LogRequest& query) {
  using std::chrono::microseconds;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(query.wait_seconds);
  const Journal journal = open_matching(query);
  for (;;) {
    EventPage page = query.after.empty() ? last_events(journal.get(), query)
                                         : events_after(journal.get(), query);
    const auto left =
        std::chrono::duration_cast<microseconds>(deadline - std::chrono::steady_clock::now());
    if (!page.events.empty() || left.count() <= 0) return page;
    // Waiting takes an inotify instance, and those can run out.
    if (::sd_journal_wait(journal.get(), static_cast<std::uint64_t>(left.count())) < 0) {
      std::this_thread::sleep_for(std::chrono::seconds(1));
    }
  }
}

Json event_to_json(const LoggedEvent& logged) {
  Json row = Json::object();
  for (const auto& [name, value] : logged.event.fields) {
    const bool numeric = name == "port" || name == "count" || name == "pid" ||
                         name == "published" || name.starts_with("bytes");
    const auto number = numeric ? parse_integer<std::uint64_t>(value) : std::nullopt;
    row[name] = number ? Json(*number) : Json(value);
  }
  row.update({{"time", format_time(Time(std::chrono::microseconds(logged.microseconds)))},
              {"event", logged.event.kind},
              {"message", logged.event.message}});
  return row;
}

}  // namespace

Opaque log_report(const LogRequest& query) {
  const EventPage page = read_events(query);
  LogReply reply{.cursor = page.cursor};
  for (const LoggedEvent& logged : page.events) reply.events.push_back(event_to_json(logged));
  return {public_json(reply)};
}

}  // namespace agentuser::planner
