// npm, pip, Go and cargo.
#include "owner/toolchains/package_managers.h"

#include <fmt/format.h>

#include "owner/toolchains/seeds.h"

namespace agentuser::owner::toolchains {
namespace {

using Assignments = std::map<std::string, std::string>;

/// Reads the NAME=VALUE lines that npm, pip and Go share, whatever their section. An indented line
/// without a name of its own continues the value before it. Names are made lower case, with "-".
void read_assignments(const std::string& text, Assignments& assignments) {
  std::string* last = nullptr;
  for (const std::string& raw : split(text, '\n')) {
    const std::string_view line = trim(raw);
    if (line.empty() || line.starts_with('#') || line.starts_with(';')) continue;
    if (last != nullptr && raw.front() != line.front() && parse_index_url(line)) {
      last->append(" ").append(line);
      continue;
    }
    const std::size_t equals = line.find('=');
    last = nullptr;
    if (equals == std::string_view::npos) continue;
    std::string name = to_lower(trim(line.substr(0, equals)));
    if (!name.starts_with('@')) std::ranges::replace(name, '_', '-');
    std::string_view value = trim(line.substr(equals + 1));
    if (value.size() > 1 && (value.front() == '"' || value.front() == '\'')) {
      value = value.substr(1, value.find(value.front(), 1) - 1);
    }
    last = &(assignments[name] = value);
  }
}

void override_by(const Owner& owner, const char* variable, std::string& value) {
  const std::string given = owner.expanded(fmt::format("${{{}}}", variable));
  if (!given.empty()) value = given;
}

/// A path relative to the directory that really holds a program; "" without that program.
std::string beside(const Owner& owner, const std::string& program, const char* relative) {
  const auto resolved = owner.files.resolve(owner.programs.find(program).value_or(""));
  return resolved ? join_path(parent_path(resolved->path), relative) : "";
}

std::vector<std::string> npm_installations(const Owner& owner) {
  std::vector<std::string> found = {beside(owner, "npm", ".."),
                                    beside(owner, "node", "../lib/node_modules/npm")};
  std::erase(found, "");
  // Behind a version manager's shim, any of its npms will do.
  for (const std::string& path : owner.files.matches(owner.expanded(
           "${MISE_DATA_DIR:-${XDG_DATA_HOME}/mise}/installs/node/*/lib/node_modules/npm"))) {
    found.push_back(path);
  }
  return found;
}

// npm states its default in the source of its option definitions, which have moved once.
std::string npm_default_registry(const Owner& owner) {
  constexpr std::string_view kDefault = "default: '";
  for (const std::string& npm : npm_installations(owner)) {
    for (const char* file : {"/node_modules/@npmcli/config/lib/definitions/definitions.js",
                             "/../@npmcli/config/lib/definitions/definitions.js",
                             "/lib/utils/config/definitions.js"}) {
      const std::string source = owner.files.read_text(npm + file);
      const std::size_t start = source.find(kDefault, source.find("('registry', {"));
      if (start == std::string::npos) continue;
      const std::size_t url = start + kDefault.size();
      return source.substr(url, source.find('\'', url) - url);
    }
  }
  return "";
}

std::string text_at(const Json& table, std::initializer_list<std::string> keys) {
  Json::json_pointer place;
  for (const std::string& key : keys) place /= key;
  return table.contains(place) && table.at(place).is_string() ? table.at(place).get<std::string>()
                                                              : "";
}

std::string uv_default_index(const Owner& owner) {
  const Json settings = toml_or_nothing(owner.read("${XDG_CONFIG_HOME}/uv/uv.toml"));
  std::string url = text_at(settings, {"index-url"});
  for (const Json& index : settings.value("index", Json::array())) {
    if (index.contains("default") && index.at("default") == true) url = text_at(index, {"url"});
  }
  override_by(owner, "UV_DEFAULT_INDEX", url);
  return url;
}

}  // namespace

void configure_npm(const Owner& owner, PackageIndexes& indexes, OwnerTools& tools) {
  Assignments settings;
  for (const std::string& file : {beside(owner, "npm", "../npmrc"), std::string("/etc/npmrc"),
                                  beside(owner, "node", "../etc/npmrc"),
                                  owner.expanded("${NPM_CONFIG_USERCONFIG:-~/.npmrc}")}) {
    read_assignments(owner.files.read_text(file), settings);
  }
  override_by(owner, "NPM_CONFIG_REGISTRY", settings["registry"]);
  override_by(owner, "npm_config_registry", settings["registry"]);

  std::string npmrc;
  for (const auto& [name, value] : settings) {
    const bool is_scope = name.starts_with('@') && name.ends_with(":registry");
    if (!is_scope && name != "registry") continue;
    const std::string address = split(value, ' ').front();
    if (const auto url = is_scope ? indexes.add(address) : indexes.replace_default(address)) {
      npmrc += fmt::format("{}={}\n", name, *url);
    }
  }
  if (!indexes.has_replaced_default() && !indexes.add(npm_default_registry(owner))) {
    indexes.mark_default_unknown();
  }
  // The global file ranks below the project's and the agent's own, as the owner's does outside.
  if (!npmrc.empty()) {
    tools.environment["NPM_CONFIG_GLOBALCONFIG"] = add_generated_file(owner, "npmrc", npmrc, tools);
  }
}

void configure_pip(const Owner& owner, PackageIndexes& indexes, OwnerTools& tools) {
  Assignments settings;
  for (const char* file : {"/etc/xdg/pip/pip.conf", "/etc/pip.conf", "~/.pip/pip.conf",
                           "${XDG_CONFIG_HOME}/pip/pip.conf", "${PIP_CONFIG_FILE}"}) {
    read_assignments(owner.read(file), settings);
  }
  override_by(owner, "PIP_INDEX_URL", settings["index-url"]);
  override_by(owner, "PIP_EXTRA_INDEX_URL", settings["extra-index-url"]);

  std::string lines;
  if (const auto url = indexes.replace_default(settings["index-url"])) {
    lines += "index-url = " + *url + "\n";
  }
  std::vector<std::string> extra;
  for (const std::string& address : words(settings["extra-index-url"])) {
    if (const auto url = indexes.add(address)) extra.push_back(*url);
  }
  if (!extra.empty()) lines += "extra-index-url = " + join(extra, " ") + "\n";
  if (!lines.empty()) {
    const std::vector<std::string> trusted = words(settings["trusted-host"]);
    if (!trusted.empty()) lines += "trusted-host = " + join(trusted, " ") + "\n";
    tools.environment["PIP_CONFIG_FILE"] =
        add_generated_file(owner, "pip.conf", "[global]\n" + lines, tools);
  }
  if (const auto url = indexes.add(uv_default_index(owner))) {
    tools.environment["UV_DEFAULT_INDEX"] = *url;
  }
}

void configure_go(const Owner& owner, PackageIndexes& indexes, OwnerTools& tools) {
  Assignments settings;
  read_assignments(owner.read("${XDG_CONFIG_HOME}/go/env"), settings);
  override_by(owner, "GOPROXY", settings["goproxy"]);
  override_by(owner, "GOSUMDB", settings["gosumdb"]);
  override_by(owner, "GOPRIVATE", settings["goprivate"]);

  // "," moves on only when a module is missing and "|" after any error, so both are kept.
  std::string proxies;
  std::string_view rest = settings["goproxy"];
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
  if (!proxies.empty()) tools.environment["GOPROXY"] = proxies;

  const std::vector<std::string> database = words(settings["gosumdb"]);
  if (!database.empty()) {
    const auto url = database.size() > 1 ? indexes.add(database[1]) : std::nullopt;
    tools.environment["GOSUMDB"] = url ? database[0] + " " + *url : database[0];
    if (!url && database[0] != "off") indexes.add("https://" + split(database[0], '+').front());
  }
  if (!settings["goprivate"].empty()) tools.environment["GOPRIVATE"] = settings["goprivate"];
}

void configure_cargo(const Owner& owner, PackageIndexes& indexes, OwnerTools& tools) {
  std::string text = owner.read("${CARGO_HOME:-~/.cargo}/config");
  if (text.empty()) text = owner.read("${CARGO_HOME:-~/.cargo}/config.toml");
  const Json own = toml_or_nothing(text);

  Json passed = Json::object();
  const std::string replacement = text_at(own, {"source", "crates-io", "replace-with"});
  for (const auto& [table, key] : {std::pair{"source", "registry"}, {"registries", "index"}}) {
    const Json entries = own.value(table, Json::object());
    for (const auto& entry : entries.items()) {
      const std::string index = text_at(entry.value(), {key});
      const std::string protocol = index.starts_with("sparse+") ? "sparse+" : "";
      const std::string address = index.substr(protocol.size());
      const auto url =
          entry.key() == replacement ? indexes.replace_default(address) : indexes.add(address);
      if (url) passed[table][entry.key()][key] = protocol + *url;
    }
  }
  if (indexes.has_replaced_default()) {
    passed["source"]["crates-io"]["replace-with"] = replacement;
  }
  if (!passed.empty()) tools.home_files.push_back({".cargo/config.toml", to_toml(passed)});
}

}  // namespace agentuser::owner::toolchains
