#include "root/agents/record.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "root/accounts/account.h"

namespace agentuser::root::agents {
namespace {

constexpr int kRecordFormat = 1;
constexpr std::array<std::string_view, 4> kPhaseNames{"creating", "ready", "changing",
                                                      "destroying"};

/// The value of an enumeration, from its place among `names`.
template <typename Enum, typename Names>
Enum named(const Json& name, const Names& names) {
  const auto* found = std::ranges::find(names, name.get<std::string>());
  if (found == names.end()) throw Error(dump_json(name) + " means nothing to this version");
  return static_cast<Enum>(found - names.begin());
}

Json grant_to_json(const Grant& grant) {
  return {
      {"settings", grant.settings}, {"trees", encode_json(grant.trees)}, {"expose", grant.expose}};
}

Grant grant_from_json(const Json& json) {
  Grant grant{json.at("settings"), decode_json<std::vector<SharedTree>>(json.at("trees")),
              json.at("expose")};
  if (grant.trees.empty()) throw Error("it names no project");
  static_cast<void>(grant.mode());
  return grant;
}

}  // namespace

ShareMode Grant::mode() const { return named<ShareMode>(settings.at("share"), kShareModeNames); }

bool guards_differ(const Grant& one, const Grant& other) {
  return std::ranges::any_of(std::array{"hide", "protect", "git"}, [&](const char* key) {
    return one.settings.at("files").at(key) != other.settings.at("files").at(key);
  });
}

void require_ready(const Record& record) {
  if (record.phase == Phase::kReady) return;
  if (record.unfinished) {
    const std::string& name = record.name.str();
    throw Error("the account of " + name + " is gone, but uid " + std::to_string(record.uid) +
                    " may still have files or access in the project: " + *record.unfinished,
                "mend that, and agentuserd finishes by itself; or give up: agentuser destroy " +
                    name + " --force");
  }
  const char* command = record.phase == Phase::kCreating   ? "create"
                        : record.phase == Phase::kChanging ? "modify"
                                                           : "destroy";
  throw Error(fmt::format("an earlier `{}` of {} has not finished", command, record.name.str()),
              "repeat that command");
}

std::optional<Identity> find_owner(const Record& record) {
  auto owner = find_user(record.owner_name);
  return owner && owner->uid == record.owner_uid ? owner : std::nullopt;
}

Identity require_owner(const Record& record) {
  auto owner = find_owner(record);
  if (owner && !accounts::account_has_expired(owner->name)) return std::move(*owner);
  throw Error("the account of " + record.owner_name + ", the owner of " + record.name.str() +
                  (owner ? ", has expired" : ", no longer exists"),
              remedy_without_owner(record), ErrorKind::kDenied);
}

std::string remedy_without_owner(const Record& record) {
  // A renamed account and a new one with a reused uid look the same, so a person has to decide.
  const auto successor = find_owner(record) ? std::nullopt : find_user(record.owner_uid);
  return "sudo agentuser destroy " + record.name.str() +
         (successor ? "; or, after a renaming: " : ", or ") + "sudo agentuser modify " +
         record.name.str() + " --owner " + (successor ? shell_quote(successor->name) : "USER");
}

KeeperConfig keeper_config(const Record& record, const Grant& grant) {
  const Identity departed{
      record.owner_name, record.owner_uid, record.owner_gid, {record.owner_gid}};
  const Json& files = grant.settings.at("files");
  return {.name = record.name.str(),
          .owner = find_owner(record).value_or(departed),
          .agent = accounts::agent_identity(record.name, record.uid),
          .agents = accounts::all_agent_uids(),
          .state_directory = state_path(record.name, "sharing"),
          .trees = grant.trees,
          .mode = grant.mode(),
          .git = named<GitMode>(files.at("git"), kGitModeNames),
          .hide = files.at("hide"),
          .protect = files.at("protect"),
          .history_size = grant.settings.value(Json::json_pointer("/history/size"), "off")};
}

std::unique_ptr<workspace::Workspace> workspace_of(const Record& record, const Grant& grant) {
  return workspace::Workspace::of(keeper_config(record, grant));
}

FileFacts stored_file_facts(const AgentName& name) {
  return {StoredKeeperState::read(state_path(name, "sharing"))};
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
  for (const Grant& grant : record.unreleased) json["unreleased"].push_back(grant_to_json(grant));
  if (record.lease) json["lease"] = {{"pid", record.lease->pid}, {"birth", record.lease->birth}};
  if (record.fork_of) json["fork_of"] = *record.fork_of;
  if (record.private_ids) json["private_ids"] = *record.private_ids;
  if (record.unfinished) json["unfinished"] = *record.unfinished;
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
                .phase = named<Phase>(json.at("phase"), kPhaseNames),
                .document = json.at("document"),
                .environment = json.at("environment"),
                .ssh_key = json.at("ssh_key"),
                .grant = grant_from_json(json.at("grant"))};
  if (json.contains("outgoing")) record.outgoing = grant_from_json(json["outgoing"]);
  for (const Json& grant : json.value("unreleased", Json::array()))
    record.unreleased.push_back(grant_from_json(grant));
  if (json.contains("lease"))
    record.lease = Lease{json["lease"].at("pid"), json["lease"].at("birth")};
  if (json.contains("fork_of")) record.fork_of = json["fork_of"].get<std::string>();
  if (json.contains("private_ids")) record.private_ids = json["private_ids"].get<id_t>();
  if (json.contains("unfinished")) record.unfinished = json["unfinished"].get<std::string>();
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

}  // namespace agentuser::root::agents
