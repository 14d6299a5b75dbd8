#include "events/reader.h"

#include <systemd/sd-journal.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <thread>

#include "base/error.h"
#include "base/text.h"
#include "events/journal_fields.h"

namespace agentuser {
namespace {

using Journal = std::unique_ptr<sd_journal, void (*)(sd_journal*)>;

int journal_result(int result) {
  if (result < 0) throw SystemError("cannot read the journal", -result);
  return result;
}

Journal open_matching(const EventQuery& query) {
  sd_journal* opened = nullptr;
  journal_result(::sd_journal_open(&opened, SD_JOURNAL_LOCAL_ONLY));
  Journal journal(opened, ::sd_journal_close);
  // Anyone can write our field names, but only journald sets those that start with "_".
  const std::string about = std::string(kAgentField) + std::to_string(query.agent);
  for (const std::string& source : {std::string("_UID=0"), "_SYSTEMD_UNIT=" + query.gateway_unit}) {
    journal_result(::sd_journal_add_match(opened, about.c_str(), about.size()));
    journal_result(::sd_journal_add_match(opened, source.c_str(), source.size()));
    journal_result(::sd_journal_add_disjunction(opened));
  }
  return journal;
}

LoggedEvent current_entry(sd_journal* journal) {
  LoggedEvent logged;
  journal_result(::sd_journal_get_realtime_usec(journal, &logged.microseconds));
  const void* data = nullptr;
  std::size_t size = 0;
  SD_JOURNAL_FOREACH_DATA(journal, data, size) {
    const std::string_view field(static_cast<const char*>(data), size);
    const auto equals = field.find('=');
    const std::string value = printable(field.substr(equals + 1));
    if (field.starts_with(kMessageField)) {
      logged.event.message = value;
    } else if (field.starts_with(kKindField)) {
      logged.event.kind = value;
    } else if (field.starts_with(kFieldPrefix) && !field.starts_with(kAgentField)) {
      logged.event.fields.emplace_back(
          to_lower(field.substr(0, equals).substr(kFieldPrefix.size())), value);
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

EventPage last_events(sd_journal* journal, const EventQuery& query) {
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

EventPage events_after(sd_journal* journal, const EventQuery& query) {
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

}  // namespace

EventPage read_events(const EventQuery& query) {
  using std::chrono::microseconds;
  const auto deadline = std::chrono::steady_clock::now() + query.wait;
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

}  // namespace agentuser
