// pip, Go and cargo.
#include "owner/toolchains/package_managers.h"

#include <nlohmann/json.hpp>

#include "owner/toolchains/seeds.h"
#include "owner/toolchains/settings_filter.h"

namespace agentuser::owner::toolchains {
namespace {

// "," moves on only when a module is missing and "|" after any error, so both are kept.
std::string go_proxies(std::string_view rest, PackageIndexes& indexes) {
  std::string proxies;
  while (!rest.empty()) {
    const std::size_t end = std::min(rest.find_first_of(",|"), rest.size());
    const std::string entry(trim(rest.substr(0, end)));
    const bool is_keyword = entry == "direct" || entry == "off";
    const std::string address = entry.find("://") == std::string::npos ? "https://" + entry : entry;
    if (const auto url = is_keyword ? entry : indexes.replace_default(address)) {
      proxies.append(*url).append(rest.substr(end, 1));
    }
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
  if (proxies.ends_with(',') || proxies.ends_with('|')) proxies.pop_back();
  return proxies;
}

}  // namespace

void configure_pip(const Owner& owner, Carried& carried, PackageIndexes& indexes) {
  Json settings = Json::object();
  for (const char* file : {"/etc/xdg/pip/pip.conf", "/etc/pip.conf", "~/.pip/pip.conf",
                           "${XDG_CONFIG_HOME}/pip/pip.conf", "${PIP_CONFIG_FILE}"}) {
    merge_into(settings, filter_file(owner, carried, owner.expanded(file), Format::kPip, indexes));
  }
  // This file ranks below the one that the agent's own `pip config set` writes.
  add_assignments(carried, ".pip/pip.conf", settings, Format::kPip);

  for (const char* name : {"PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "UV_DEFAULT_INDEX"}) {
    std::vector<std::string> urls;
    for (const std::string& address : words(owner.variable(name))) {
      if (const auto url = indexes.add(address)) urls.push_back(*url);
    }
    if (!urls.empty()) carried.tools.environment[name] = join(urls, " ");
  }
  indexes.replace_default(text_at(settings, {"global", "index-url"}));
  indexes.replace_default(owner.variable("PIP_INDEX_URL"));
}

void configure_go(const Owner& owner, Carried& carried, PackageIndexes& indexes) {
  const std::string file = owner.expanded("${XDG_CONFIG_HOME}/go/env");
  Json own = read_settings(owner.files, file, Format::kVariables, carried.left_out);
  for (const char* name : {"GOPROXY", "GOSUMDB", "GOPRIVATE"}) {
    if (!owner.variable(name).empty()) own[name] = owner.variable(name);
  }
  const std::string proxies = go_proxies(text_at(own, {"GOPROXY"}), indexes);
  own.erase("GOPROXY");
  Json settings = filter_settings(owner, carried, own, file, all_settings(), &indexes);
  if (!proxies.empty()) settings["GOPROXY"] = proxies;
  // The database is written as "NAME+KEY", which an address may follow.
  const std::vector<std::string> database = words(text_at(settings, {"GOSUMDB"}));
  if (!database.empty() && database[0] != "off")
    indexes.add(database.size() > 1 ? database[1] : "https://" + split(database[0], '+').front());
  add_assignments(carried, ".config/go/env", settings, Format::kVariables);
}

void configure_cargo(const Owner& owner, Carried& carried, PackageIndexes& indexes) {
  std::string file = owner.expanded("${CARGO_HOME:-~/.cargo}/config");
  if (!path_exists(file)) file += ".toml";
  static const presets::Seed kRules{
      .carry = {"*"},
      .omit = {"registry.*credential-provider*", "registries.*.credential-provider",
               "credential-alias"}};
  Json settings = filter_settings(
      owner, carried, read_settings(owner.files, file, Format::kJsonOrToml, carried.left_out), file,
      kRules, &indexes);
  const std::string source = text_at(settings, {"source", "crates-io", "replace-with"});
  const std::string index = text_at(settings, {"source", source, "registry"}) +
                            text_at(settings, {"registries", source, "index"});
  indexes.replace_default(index.substr(index.starts_with("sparse+") ? index.find('+') + 1 : 0));
  if (!settings.empty())
    carried.home.add({".cargo/config.toml", dump_json(settings), Renewal::kSettings});
}

}  // namespace agentuser::owner::toolchains
