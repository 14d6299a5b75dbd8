#include "root/agents/secrets.h"

#include "root/agents/record.h"

namespace agentuser::root::agents {
namespace {

constexpr int kSecretsFormat = 1;
constexpr std::size_t kMaxSecrets = 64;
constexpr std::size_t kMaxSecretBytes = 16U << 10U;
/// JSON may take six bytes for one.
constexpr std::size_t kMaxSecretsFileBytes = 8 * kMaxSecrets * kMaxSecretBytes;

void save_secrets(const AgentName& name, const Secrets& secrets) {
  Json stored = Json::object();
  for (const auto& [variable, secret] : secrets) {
    stored[variable] = {{"value", secret.value}, {"is_key", secret.is_key}, {"host", secret.host}};
  }
  replace_file(state_path(name, "secrets.json"),
               dump_json({{"format", kSecretsFormat}, {"secrets", stored}}), 0600);
}

}  // namespace

Secrets load_secrets(const AgentName& name) {
  const std::string file = state_path(name, "secrets.json");
  const auto text = read_file_if_present(file, kMaxSecretsFileBytes);
  if (!text) return {};
  const Json json = parse_json(*text, file, kMaxSecretsFileBytes);
  if (json.at("format") != kSecretsFormat)
    throw Error("a newer agentuser wrote " + file, "upgrade agentuser");
  Secrets secrets;
  for (const auto& entry : json.at("secrets").items()) {
    secrets[entry.key()] = {entry.value().at("value"), entry.value().at("is_key"),
                            entry.value().value("host", "")};
  }
  return secrets;
}

std::map<std::string, std::string> hosts_of(const Secrets& secrets) {
  std::map<std::string, std::string> hosts;
  for (const auto& [variable, secret] : secrets) hosts[variable] = secret.host;
  return hosts;
}

void store_secret(const AgentName& name, const std::string& variable, const std::string& value,
                  const std::optional<std::string>& host) {
  const auto refuse = [&](const std::string& why) {
    return Error("the value of " + variable + " " + why,
                 "agentuser secret set " + name.str() + " " + variable, ErrorKind::kInvalid);
  };

  if (value.empty()) throw refuse("is empty");
  if (value.size() > kMaxSecretBytes) throw refuse("is longer than the limit of 16 KiB");
  if (value.find('\0') != std::string::npos)
    throw refuse("holds a NUL byte, which no variable can");
  if (host &&
      std::ranges::any_of(value, [](char letter) { return letter <= ' ' || letter > '~'; })) {
    throw refuse("holds a space, a line break or a character outside ASCII, which no API key has");
  }
  Secrets secrets = load_secrets(name);
  secrets[variable] = {value, host.has_value(), host.value_or("")};
  if (secrets.size() > kMaxSecrets) {
    throw Error("an agent can have 64 secrets at most", "agentuser secret list " + name.str(),
                ErrorKind::kInvalid);
  }
  save_secrets(name, secrets);
}

void forget_secret(const AgentName& name, const std::string& variable) {
  Secrets secrets = load_secrets(name);
  if (secrets.erase(variable) == 0) {
    throw Error(name.str() + " has no secret named " + variable.substr(0, 80),
                "agentuser secret list " + name.str(), ErrorKind::kNotFound);
  }
  save_secrets(name, secrets);
}

}  // namespace agentuser::root::agents
