// npm, and Yarn and pnpm, which read npm's files too.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "owner/toolchains/package_managers.h"
#include "owner/toolchains/seeds.h"
#include "owner/toolchains/settings_filter.h"

namespace agentuser::owner::toolchains {
namespace {

/// A path relative to the directory that really holds a program; "" without that program.
std::string beside(const Owner& owner, const Programs& programs, const std::string& program,
                   const char* relative) {
  const auto resolved = owner.files.resolve(programs.find(program).value_or(""));
  return resolved ? join_path(parent_path(resolved->path), relative) : "";
}

std::vector<std::string> npm_installations(const Owner& owner, const Programs& programs) {
  std::vector<std::string> found = {beside(owner, programs, "npm", ".."),
                                    beside(owner, programs, "node", "../lib/node_modules/npm")};
  std::erase(found, "");
  // Behind a version manager's shim, any of its npms will do.
  for (const char* versions :
       {"${MISE_DATA_DIR:-${XDG_DATA_HOME}/mise}/installs/node",
        "${NODENV_ROOT:-~/.nodenv}/versions", "${ASDF_DATA_DIR:-~/.asdf}/installs/nodejs"}) {
    std::ranges::copy(owner.files.matches(owner.expanded(versions) + "/*/lib/node_modules/npm"),
                      std::back_inserter(found));
  }
  return found;
}

// npm states its default in the source of its option definitions, which have moved once.
std::string npm_default_registry(const Owner& owner, const Programs& programs) {
  constexpr std::string_view kDefault = "default: '";
  for (const std::string& npm : npm_installations(owner, programs)) {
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

std::string npm_user_file(const Owner& owner) {
  return owner.expanded("${NPM_CONFIG_USERCONFIG:-~/.npmrc}");
}

dev_t device_of(std::string path) {
  struct stat status {};
  while (::stat(path.c_str(), &status) != 0 && path != "/") path = parent_path(path);
  return status.st_dev;
}

/// pnpm makes hard links from its store, so it keeps one on each filesystem.
std::string pnpm_default_store(const Owner& owner) {
  const std::string usual = owner.expanded("${PNPM_HOME:-${XDG_DATA_HOME}/pnpm}/store");
  const dev_t device = device_of(owner.variables.project);
  if (!usual.starts_with('/') || device_of(usual) == device) return usual;
  std::string store = usual;
  for (std::string top = parent_path(owner.variables.project);
       top != "/" && device_of(top) == device; top = parent_path(top)) {
    if (::access(top.c_str(), W_OK) == 0) store = join_path(top, ".pnpm-store");
  }
  return store;
}

}  // namespace

void configure_npm(const Owner& owner, Carried& carried, PackageIndexes& indexes) {
  // npm's built-in file is visible inside, and says where the installation's own files are.
  const std::string built_in = text_at(
      try_settings(owner.files, beside(owner, carried.programs, "npm", "../npmrc"), Format::kNpm)
          .value_or(Json()),
      {"registry"});
  Json settings = built_in.empty() ? Json::object() : Json{{"registry", built_in}};
  for (const std::string& file :
       {std::string("/etc/npmrc"), beside(owner, carried.programs, "node", "../etc/npmrc"),
        npm_user_file(owner)}) {
    settings.update(filter_file(owner, carried, file, Format::kNpm, indexes));
  }
  const std::string given = owner.expanded("${npm_config_registry:-${NPM_CONFIG_REGISTRY}}");
  if (const auto url = indexes.add(given)) settings["registry"] = *url;
  if (!indexes.replace_default(text_at(settings, {"registry"})) &&
      !indexes.add(npm_default_registry(owner, carried.programs))) {
    indexes.mark_default_unknown();
  }
  add_assignments(carried, ".npmrc", settings, Format::kNpm);
  add_assignments(carried, ".yarnrc",
                  filter_file(owner, carried, owner.expanded("~/.yarnrc"), Format::kYarn, indexes),
                  Format::kYarn);
}

// pnpm writes its store's path into node_modules, and refuses to work there with any other.
void configure_pnpm(const Owner& owner, Carried& carried, PackageIndexes& indexes) {
  configure_npm(owner, carried, indexes);
  const std::string rc = owner.expanded("${XDG_CONFIG_HOME}/pnpm/rc");
  const std::string yaml = owner.expanded("${XDG_CONFIG_HOME}/pnpm/config.yaml");
  const auto setting = [&](const std::string& file, Format format, const std::string& key) {
    return text_at(try_settings(owner.files, file, format).value_or(Json()), {key});
  };
  std::string store = pnpm_default_store(owner);
  for (const std::string& chosen :
       {setting(rc, Format::kNpm, "store-dir"), setting(yaml, Format::kYaml, "storeDir"),
        setting(npm_user_file(owner), Format::kNpm, "store-dir"),
        owner.variable("npm_config_store_dir"), owner.variable("pnpm_config_store_dir"),
        owner.variable("PNPM_CONFIG_STORE_DIR")}) {
    if (!chosen.empty()) store = owner.with_home(chosen);
  }
  while (store.ends_with('/')) store.pop_back();

  Json old_settings = filter_file(owner, carried, rc, Format::kNpm, indexes);
  Json new_settings = filter_file(owner, carried, yaml, Format::kYaml, indexes);
  if (is_within_any(store, owner.request.trees) || !store.starts_with('/') ||
      carried.view.add_store(store, "pnpm"))
    old_settings["store-dir"] = new_settings["storeDir"] = store;
  add_assignments(carried, ".config/pnpm/rc", old_settings, Format::kNpm);
  carried.home.add({".config/pnpm/config.yaml", dump_json(new_settings), Renewal::kSettings});
}

}  // namespace agentuser::owner::toolchains
