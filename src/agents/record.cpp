#include "agents/record.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <ctime>

#include "base/error.h"
#include "base/files.h"
#include "base/locations.h"
#include "settings/document.h"

namespace agentuser {
namespace {

constexpr int kRecordFormat = 1;
constexpr std::array<std::string_view, 4> kPhaseNames{"creating", "ready", "changing",
                                                      "destroying"};

Json grant_to_json(const Grant& grant) {
  return {{"settings", settings_to_json(grant.settings)},
          {"trees", grant.trees},
          {"expose", grant.expose}};
}

Grant grant_from_json(const Json& json) {
  Grant grant{settings_from_json(json.at("settings")), json.at("trees"), json.at("expose")};
  if (grant.trees.empty()) throw Error("it names no project");
  return grant;
}

Phase phase_named(const std::string& name) {
  const auto* found = std::ranges::find(kPhaseNames, name);
  if (found == kPhaseNames.end()) throw Error("its phase is unknown");
  return static_cast<Phase>(found - kPhaseNames.begin());
}

}  // namespace

Time current_time() {
  return std::chrono::time_point_cast<std::chrono::microseconds>(std::chrono::system_clock::now());
}

std::string format_time(Time time) {
  const std::time_t seconds =
      std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
  std::tm parts{};
  std::array<char, 32> text{};
  return {text.data(),
          std::strftime(text.data(), text.size(), "%FT%TZ", ::gmtime_r(&seconds, &parts))};
}

void require_ready(const Record& record) {
  if (record.phase == Phase::kReady) return;
  const std::string phase(kPhaseNames.at(static_cast<std::size_t>(record.phase)));
  throw Error(phase + " " + record.name.str() + " has not finished", "repeat that command");
}

std::string state_path(const AgentName& name, std::string_view entry) {
  const std::string directory = join_path(kRecordsDirectory, name.str());
  return entry.empty() ? directory : join_path(directory, entry);
}

std::string record_to_text(const Record& record) {
  Json json{{"format", kRecordFormat},
            {"name", record.name.str()},
            {"uid", record.uid},
            {"owner",
             {{"uid", record.owner_uid}, {"gid", record.owner_gid}, {"name", record.owner_name}}},
            {"created", record.created.time_since_epoch().count()},
            {"phase", kPhaseNames.at(static_cast<std::size_t>(record.phase))},
            {"document", record.document},
            {"environment", record.environment},
            {"ssh_key", record.ssh_key},
            {"grant", grant_to_json(record.grant)}};
  if (record.outgoing) json["outgoing"] = grant_to_json(*record.outgoing);
  if (record.lease) json["lease"] = {{"pid", record.lease->pid}, {"birth", record.lease->birth}};
  return dump_json(json, 2) + "\n";
}

Record record_from_text(std::string_view text, const std::string& file_name) try {
  const Json json = parse_json(text, "it", text.size());
  if (json.at("format") != kRecordFormat) throw Error("a newer agentuser wrote it");
  const Json& owner = json.at("owner");
  Record record{.name = AgentName(json.at("name").get<std::string>()),
                .uid = json.at("uid"),
                .owner_uid = owner.at("uid"),
                .owner_gid = owner.at("gid"),
                .owner_name = owner.at("name"),
                .created = Time(std::chrono::microseconds(json.at("created").get<std::int64_t>())),
                .phase = phase_named(json.at("phase")),
                .document = json.at("document"),
                .environment = json.at("environment"),
                .ssh_key = json.at("ssh_key"),
                .grant = grant_from_json(json.at("grant"))};
  if (json.contains("outgoing")) record.outgoing = grant_from_json(json["outgoing"]);
  if (json.contains("lease"))
    record.lease = Lease{json["lease"].at("pid"), json["lease"].at("birth")};
  return record;
} catch (const std::exception& error) {
  throw Error("cannot read " + file_name + ": " + error.what(),
              "upgrade agentuser, or restore the file from a backup");
}

void save_record(const Record& record) {
  const bool is_new = !path_exists(state_path(record.name));
  make_directory(state_path(record.name), 0700);
  replace_file(state_path(record.name, "record.json"), record_to_text(record), 0600);
  if (is_new)
    check(::fsync(open_file(kRecordsDirectory, O_RDONLY).get()), "write", kRecordsDirectory);
}

void mark_used(const AgentName& name) {
  const Fd file(
      ::open(state_path(name, "last-used").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  if (file) ::futimens(file.get(), nullptr);
}

std::optional<Time> last_used(const AgentName& name) {
  struct stat status {};
  if (::stat(state_path(name, "last-used").c_str(), &status) < 0) return std::nullopt;
  return Time(std::chrono::seconds(status.st_mtim.tv_sec));
}

}  // namespace agentuser
