#include "root/agents/secrets.h"

#include <mutex>
#include <set>

#include "lib/protocol/gateway.h"

namespace agentuser::root::agents {
namespace {

constexpr int kSecretsFormat = 1;
constexpr std::size_t kMaxSecrets = 64;
constexpr std::size_t kMaxSecretBytes = 16U << 10U;
/// JSON may take six bytes for one.
constexpr std::size_t kMaxSecretsFileBytes = 8 * kMaxSecrets * kMaxSecretBytes;

/// No agent's lock covers an owner's file.
std::mutex changing_secrets;

/// An owner's file begins with a digit.
constexpr std::string_view kGroupPrefix = "group-";

std::string as_file_name(const std::string& name) {
  return join(split(percent_encode(name), '/'), "%2F");
}

}  // namespace

std::string owners_state_path(uid_t owner, const std::string& owner_name,
                              const std::string& suffix) {
  return join_path(kOwnersDirectory,
                   std::to_string(owner) + "-" + as_file_name(owner_name) + suffix);
}

SecretFile::SecretFile(const AgentName& agent)
    : path_(state_path(agent, "secrets.json")), operand_(agent.str()) {}

SecretFile::SecretFile(uid_t owner, const std::string& owner_name)
    : path_(owners_state_path(owner, owner_name, ".json")), operand_("--all"), is_for_all_(true) {}

SecretFile SecretFile::of_group(const std::string& group) {
  SecretFile file;
  file.path_ =
      join_path(kOwnersDirectory, std::string(kGroupPrefix) + as_file_name(group) + ".json");
  file.operand_ = "--group " + shell_quote(group);
  file.group_ = group;
  return file;
}

void SecretFile::save(const Secrets& secrets) const {
  if (secrets.empty()) return remove_file(path_);
  Json stored = Json::object();
  for (const auto& [variable, secret] : secrets) {
    const SecretUse& use = secret.use;
    stored[variable] = {{"value", secret.value}, {"is_key", secret.is_key}, {"origin", use.origin},
                        {"url", use.url},        {"header", use.header},    {"port", use.port}};
  }
  replace_file(path_, dump_json({{"format", kSecretsFormat}, {"secrets", stored}}), 0600);
}

Secrets SecretFile::load() const {
  const auto text = read_file_if_present(path_, kMaxSecretsFileBytes);
  if (!text) return {};
  const Json json = parse_json(*text, path_, kMaxSecretsFileBytes);
  if (json.at("format") != kSecretsFormat)
    throw Error("a newer agentuser wrote " + path_, "upgrade agentuser");
  Secrets secrets;
  for (const auto& [variable, stored] : json.at("secrets").items()) {
    secrets[variable] = {
        stored.at("value"),
        stored.at("is_key"),
        {stored.value("origin", ""), stored.value("url", ""), stored.value("header", ""),
         stored.value("port", std::uint16_t{0}), is_for_all_, group_}};
  }
  return secrets;
}

std::uint16_t SecretFile::free_port(const Secrets& secrets) const {
  const int first = kFirstTokenPort + (is_for_all_ ? kMaxTokens : 0);
  std::set<int> taken;
  for (const auto& secret : secrets) taken.insert(secret.second.use.port);
  // A port that was freed comes last, since a running program may still have its address.
  const int next = taken.empty() ? 0 : std::max(*taken.rbegin() + 1 - first, 0);
  for (int step = 0; step < kMaxTokens; ++step) {
    const int port = first + (next + step) % kMaxTokens;
    if (!taken.contains(port)) return static_cast<std::uint16_t>(port);
  }
  throw Error("there can be 16 secrets with --host at most", "agentuser secret list " + operand_,
              ErrorKind::kInvalid);
}

void SecretFile::store(const std::string& variable, const std::string& value, SecretUse use) const {
  const auto refuse = [&](const std::string& why) {
    // A shorter command would drop --host, and so hand the token to the agent.
    return Error("the value of " + variable + " " + why,
                 "run the same command again, with the right value", ErrorKind::kInvalid);
  };

  const bool is_key = !use.origin.empty();
  if (value.empty()) throw refuse("is empty");
  if (value.size() > kMaxSecretBytes) throw refuse("is longer than the limit of 16 KiB");
  if (value.find('\0') != std::string::npos)
    throw refuse("holds a NUL byte, which no variable can");
  if (is_key &&
      std::ranges::any_of(value, [](char letter) { return letter <= ' ' || letter > '~'; })) {
    throw refuse("holds a space, a line break or a character outside ASCII, which no API key has");
  }
  const std::scoped_lock lock(changing_secrets);
  Secrets secrets = load();
  Secret& secret = secrets[variable];
  if (!use.url.empty() && group_.empty())
    use.port = secret.use.port != 0 ? secret.use.port : free_port(secrets);
  secret = {value, is_key, std::move(use)};
  if (secrets.size() > kMaxSecrets) {
    throw Error("there can be 64 secrets at most", "agentuser secret list " + operand_,
                ErrorKind::kInvalid);
  }
  save(secrets);
}

void SecretFile::forget(const std::string& variable) const {
  const std::scoped_lock lock(changing_secrets);
  Secrets secrets = load();
  if (secrets.erase(variable) == 0) {
    throw Error((is_for_all_ ? "your agents share no" : operand_ + " has no") + " secret named " +
                    variable.substr(0, 80) + (is_for_all_ ? "" : " of its own"),
                "agentuser secret list " + operand_, ErrorKind::kNotFound);
  }
  save(secrets);
}

bool is_in_group(const Record& record, const std::string& group) {
  const auto owner = find_owner(record);
  const auto gid = find_group(group);
  return owner && gid && std::ranges::count(owner->groups, *gid) != 0;
}

Secrets load_secrets(const Record& record) {
  // Until an agent has been created, its name may be another person's.
  Secrets secrets = record.phase == Phase::kCreating ? Secrets() : SecretFile(record.name).load();
  secrets.merge(SecretFile(record.owner_uid, record.owner_name).load());
  for (const std::string& entry : list_directory(kOwnersDirectory)) {
    if (!entry.starts_with(kGroupPrefix)) continue;
    const std::string group =
        percent_decode(entry.substr(0, entry.rfind('.')).substr(kGroupPrefix.size()));
    if (is_in_group(record, group)) secrets.merge(SecretFile::of_group(group).load());
  }
  return secrets;
}

SecretUses uses_of(const Secrets& secrets) {
  SecretUses uses;
  for (const auto& [variable, secret] : secrets) uses[variable] = secret.use;
  return uses;
}

}  // namespace agentuser::root::agents
