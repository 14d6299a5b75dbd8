#include "owner/toolchains/providers.h"

#include <nlohmann/json.hpp>

#include "lib/base/credential_text.h"
#include "lib/net/host_rule.h"
#include "owner/toolchains/named_files.h"
#include "owner/toolchains/owner_settings.h"
#include "owner/toolchains/package_indexes.h"

namespace agentuser::owner::toolchains {
namespace {

/// A text, which is empty if the address is set and cannot be found out.
using Address = std::optional<std::string>;

/// The keys that `dotted` stands for. Braces may nest, and the innermost are filled in first.
std::vector<std::string> keys_in(const Json& settings, std::string dotted) {
  // A value may have a dot or a brace of its own, so the parts are kept apart by NULs.
  std::ranges::replace(dotted, '.', '\0');
  for (std::size_t end = 0; (end = dotted.find('}', end)) != dotted.npos;) {
    const std::size_t start = dotted.rfind('{', end);
    if (start == dotted.npos) break;
    std::string value;
    for (const std::string& choice : split(dotted.substr(start + 1, end - start - 1), '|')) {
      if (value.empty()) value = text_at(settings, split(choice, '\0'));
    }
    dotted.replace(start, end - start + 1, value);
    end = start + value.size();
  }
  return split(dotted, '\0');
}

bool takes_this_key(const Json& settings, const std::vector<std::string>& keys,
                    const presets::ProviderSetting& setting) {
  const Json* table = &settings;
  for (std::size_t index = 0; index + 1 < keys.size(); ++index) table = &table->at(keys[index]);
  return setting.beside.empty() || std::ranges::any_of(setting.beside, [&](const auto& wanted) {
           const Json value = table->value(wanted.first, Json());
           return value == wanted.second || dump_json(value) == wanted.second;
         });
}

Address address_in_file(const Owner& owner, const std::string& file,
                        const presets::ProviderSetting& setting) {
  const auto settings = try_settings(owner.files, file, format_of(file));
  for (const std::string& dotted : setting.keys) {
    if (settings) {
      const std::vector<std::string> keys = keys_in(*settings, dotted);
      const std::string address = text_at(*settings, keys);
      if (!address.empty()) return takes_this_key(*settings, keys, setting) ? address : "";
      continue;
    }
    const auto text = owner.files.read(file);
    if (!text || text->find(split(dotted, '.').back()) != text->npos) return "";
  }
  return std::nullopt;
}

Address address_in_settings(const Owner& owner, const presets::Preset& preset,
                            const std::string& variable) {
  Address found;
  for (const presets::ProviderSetting& setting : preset.providers) {
    for (const std::string& from : setting.from) {
      if (setting.variable != variable) break;
      const std::string file = owner.expanded(from);
      // An agent could have removed the file in which the key's own program names a provider.
      if (preset.key && owner.files.is_untrusted(file)) return "";
      Address address = address_in_file(owner, file, setting);
      if (!address) continue;
      // opencode can take the address from a variable.
      if (address->starts_with("{env:"))
        address = owner.variable(address->substr(5, address->size() - 6));
      while (address->ends_with('/')) address->pop_back();
      if (address->ends_with(setting.suffix))
        address->resize(address->size() - setting.suffix.size());
      found = address;
    }
  }
  return found;
}

/// The key's own program decides. The others that can use the key come after it.
Address address_for(const Owner& owner, const presets::Preset& keys_preset,
                    const std::string& variable, const std::vector<presets::Preset>& presets) {
  if (Address address = address_in_settings(owner, keys_preset, variable)) return address;
  if (owner.variables.recorded.contains(variable)) return owner.variable(variable);
  for (const presets::Preset& preset : presets) {
    if (&preset == &keys_preset) continue;
    if (Address address = address_in_settings(owner, preset, variable)) return address;
  }
  return std::nullopt;
}

}  // namespace

void find_providers(const Owner& owner, Carried& carried,
                    const std::vector<presets::Preset>& presets) {
  OwnerTools& tools = carried.tools;
  for (const presets::Preset& preset : presets) {
    if (!preset.key) continue;
    const std::string& variable = preset.key->base_url_variable;
    const Address address =
        owner.gives(variable) ? std::nullopt : address_for(owner, preset, variable, presets);
    if (!address) continue;
    const auto url = net::parse_base_url(*address);
    if (!url || holds_credential(*address)) {
      tools.providers[variable] = "";
      carried.left_out.to_set(
          variable,
          "is unclear, holds a credential or takes another key, so a stored key is not sent");
      continue;
    }
    tools.providers[variable] = tools.environment[variable] = url->origin + url->path;
    if (const auto rule = rule_for_name(url->origin.substr(url->origin.find("://") + 3)))
      tools.hosts.push_back(*rule);
  }
  for (const std::string& file : carried.certificates) {
    if (tools.authorities.size() < kSmallFileLimit)
      tools.authorities += certificates_in(owner.files.read_text(file));
  }
}

}  // namespace agentuser::owner::toolchains
