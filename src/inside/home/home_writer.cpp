#include "inside/home/home_writer.h"

#include <unistd.h>

#include "inside/home/home_directory.h"
#include "inside/home/merge.h"
#include "lib/base/files.h"
#include "lib/base/locations.h"
#include "lib/protocol/home_files.h"
#include "lib/settings/tool_settings.h"

namespace agentuser::inside::home {
namespace {

/// What was written, so that the next start can tell who has changed what.
constexpr char kLedger[] = ".agentuser/carried";
/// The owner's version of each merged file, as the agent last got it.
constexpr char kBases[] = ".agentuser/bases";
constexpr char kReplaced[] = ".agentuser/replaced";

constexpr std::size_t kMaxMergedBytes = settings::kMaxToolSettingsBytes;
/// Each line takes memory of its own. The owner's part of such a file has half of this at most.
constexpr std::size_t kMaxLinesBytes = 2U << 20U;

struct Written {
  Renewal renewal = Renewal::kReplace;
  /// These stand for the owner's version, and for the file as it was left.
  std::string version;
  std::string stamp;

  bool operator==(const Written&) const = default;
};

using Ledger = std::map<std::string, Written>;

std::string read_at(int file, std::size_t offset, std::size_t size) {
  std::string bytes(size, '\0');
  bytes.resize(static_cast<std::size_t>(
      check(::pread(file, bytes.data(), size, static_cast<off_t>(offset)), "read the home files")));
  return bytes;
}

std::string read_first_line(int file) {
  constexpr std::size_t kStep = 64U << 10U;
  std::string line;
  for (std::string more = " "; !more.empty() && !line.ends_with('\n');) {
    more = read_at(file, line.size(), kStep);
    line += more.substr(0, std::min(more.find('\n'), more.size()) + 1);
  }
  return line;
}

/// The ledger has four fields for each file, each ended by a NUL.
Ledger parse_ledger(const std::string& text) {
  constexpr std::ptrdiff_t kMostFields = 200'000;
  Ledger ledger;
  if (std::ranges::count(text, '\0') > kMostFields) return ledger;
  const std::vector<std::string> fields = split(text, '\0');
  for (std::size_t at = 0; at + 3 < fields.size(); at += 4) {
    ledger[fields[at]] = {static_cast<Renewal>(parse_integer<int>(fields[at + 1]).value_or(0)),
                          fields[at + 2], fields[at + 3]};
  }
  return ledger;
}

std::string format_ledger(const Ledger& ledger) {
  std::string text;
  for (const auto& [path, written] : ledger) {
    for (const std::string& field : {path, std::to_string(static_cast<int>(written.renewal)),
                                     written.version, written.stamp}) {
      text.append(field).push_back('\0');
    }
  }
  return text;
}

std::optional<Json> settings_in(const std::optional<std::string>& text,
                                const std::string& name) try {
  return text ? std::optional(settings::parse_tool_settings(*text, name)) : std::nullopt;
} catch (const Error&) {
  return std::nullopt;
}

class HomeWriter {
 public:
  explicit HomeWriter(const std::string& home)
      : home_(home), before_(parse_ledger(home_.read(kLedger, kMaxMergedBytes).value_or(""))) {}

  void write_all_of(int packed) {
    const std::string index = read_first_line(packed);
    const auto entries = unpack<std::vector<HomeEntry>>(index);
    // The old files go first, since a new one may need the place of their directory.
    Ledger gone = before_;
    for (const HomeEntry& entry : entries) gone.erase(entry.path);
    for (const auto& file : gone) run_and_log([&] { take_away(file.first, file.second); });
    std::size_t offset = index.size();
    for (const HomeEntry& entry : entries) {
      run_and_log([&] { renew(entry, [&] { return read_at(packed, offset, entry.size); }); });
      offset += entry.size;
    }
    if (after_ != before_) home_.write(kLedger, format_ledger(after_));
    // A download that the owner has removed leaves its mount point behind.
    home_.prune(kStoresDirectory, 2);
  }

 private:
  void renew(const HomeEntry& entry, const std::function<std::string()>& contents) {
    const std::string& path = entry.path;
    Written now{entry.renewal, std::to_string(entry.hash) + (entry.executable ? "x" : ""),
                home_.stamp(path)};
    const auto known = before_.find(path);
    if (entry.renewal == Renewal::kOnce) {
      // The owner may have asked for a copy because our version lacks some lines.
      const bool is_ours = known != before_.end() && known->second.renewal == Renewal::kReplace &&
                           known->second.stamp == now.stamp;
      if (now.stamp.empty() || is_ours) home_.write(path, contents(), entry.executable);
      return;
    }
    if (known == before_.end() || known->second != now) {
      const bool is_agents =
          !now.stamp.empty() && (known == before_.end() || known->second.stamp != now.stamp);
      update(entry, contents(), is_agents);
      now.stamp = home_.stamp(path);
    }
    after_[path] = now;
  }

  void update(const HomeEntry& entry, const std::string& contents, bool is_agents) {
    if (is_merged(entry.renewal)) {
      const std::string base = join_path(kBases, entry.path);
      const auto last = entry.renewal == Renewal::kLastSettings ? home_.read(base, kMaxMergedBytes)
                                                                : std::nullopt;
      const std::string owners = last && settings_in(last, "a base") ? *last : contents;
      merge(entry.path, entry.renewal, owners);
      home_.write(base, owners);
      return;
    }
    if (is_agents && home_.read(entry.path, contents.size()) != contents) move_aside(entry.path);
    if (entry.renewal == Renewal::kLink) {
      home_.link(entry.path, contents);
    } else {
      home_.write(entry.path, contents, entry.executable);
    }
  }

  void merge(const std::string& path, Renewal renewal, const std::string& owners) {
    const std::size_t limit = renewal == Renewal::kLines ? kMaxLinesBytes : kMaxMergedBytes;
    const auto base = home_.read(join_path(kBases, path), limit);
    const auto agents = home_.read(path, limit);
    if (renewal == Renewal::kLines) {
      if (!agents) move_aside(path);
      const std::string merged = merge_lines(base.value_or(""), agents.value_or(""), owners);
      if (merged != agents) home_.write(path, merged);
      return;
    }
    const auto own = settings_in(agents, path);
    if (!own) move_aside(path);
    const Json merged =
        merge_settings(settings_in(base, "a base"), own.value_or(Json::object()),
                       settings::parse_tool_settings(owners, "the owner's settings"));
    // A file whose values stay the same keeps its comments and its layout.
    if (merged != own) home_.write(path, settings::format_tool_settings(merged, path));
  }

  void move_aside(const std::string& path) {
    if (!home_.stamp(path).empty()) home_.move(path, join_path(kReplaced, path));
  }

  void take_away(const std::string& path, const Written& written) {
    const std::string stamp = home_.stamp(path);
    if (!is_merged(written.renewal)) {
      if (stamp == written.stamp) home_.remove(path);
      return;
    }
    if (!stamp.empty()) merge(path, written.renewal, "");
    if (home_.read(path, 0)) home_.remove(path);
    home_.remove(join_path(kBases, path));
  }

  HomeDirectory home_;
  const Ledger before_;
  Ledger after_;
};

}  // namespace

void write_home_files(const std::string& home, int packed) {
  HomeWriter(home).write_all_of(packed);
}

}  // namespace agentuser::inside::home
