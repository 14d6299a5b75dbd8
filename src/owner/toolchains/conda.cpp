#include <nlohmann/json.hpp>

#include "owner/toolchains/package_managers.h"
#include "owner/toolchains/seeds.h"
#include "owner/toolchains/settings_filter.h"

namespace agentuser::owner::toolchains {
namespace {

std::vector<std::string> conda_prefixes(const Owner& owner, const Programs& programs) {
  std::vector<std::string> prefixes;
  for (const char* program : {"${CONDA_EXE}", "conda", "mamba"}) {
    const auto resolved = owner.files.resolve(programs.find(owner.expanded(program)).value_or(""));
    if (resolved) prefixes.push_back(parent_path(parent_path(resolved->path)));
  }
  for (const char* prefix : {"${MAMBA_ROOT_PREFIX}", "${CONDA_PREFIX}"}) {
    if (owner.files.exists(owner.expanded(prefix))) prefixes.push_back(owner.expanded(prefix));
  }
  return prefixes;
}

// Where a channel's name leads is built into conda. Its record of what it installed shows the
// place, in lines such as "+https://HOST/CHANNEL/PLATFORM::PACKAGE", or else each package's does.
bool add_past_downloads(const Owner& owner, const std::string& prefix, PackageIndexes& indexes) {
  std::set<std::string> channels;
  for (const std::string& line :
       split(owner.files.read_text(prefix + "/conda-meta/history"), '\n')) {
    if (line.starts_with("+http")) channels.insert(line.substr(1, line.rfind("::") - 1));
  }
  constexpr std::string_view kUrl = "\"url\": \"";
  for (const char* package : {"conda", "mamba", "python"}) {
    if (!channels.empty()) break;
    for (const std::string& file : owner.files.matches(prefix + "/conda-meta/" + package + "-*")) {
      const std::string record = owner.files.read(file, 8 * kSmallFileLimit).value_or("");
      const std::size_t start = record.rfind(kUrl);
      if (start == std::string::npos) continue;
      const std::string url = split(record.substr(start + kUrl.size(), 2048), '"').front();
      channels.insert(url.substr(0, url.rfind('/')));
      break;
    }
  }
  bool found = false;
  for (const std::string& channel : channels) found = indexes.add(channel) || found;
  return found;
}

}  // namespace

void configure_conda(const Owner& owner, Carried& carried, PackageIndexes& indexes) {
  const std::vector<std::string> prefixes = conda_prefixes(owner, carried.programs);
  std::vector<std::string> files = {"/etc/conda/.condarc", "/etc/conda/condarc"};
  for (const std::string& prefix : prefixes) files.push_back(prefix + "/.condarc");
  for (const char* file : {"${XDG_CONFIG_HOME}/conda/.condarc", "~/.conda/.condarc", "~/.condarc",
                           "~/.mambarc", "${CONDARC}"}) {
    files.push_back(owner.expanded(file));
  }
  Json settings = Json::object();
  for (const std::string& file : files) {
    Json later = filter_file(owner, carried, file, Format::kYaml, indexes);
    // conda joins the lists of its files, the later file's first.
    if (later.contains("channels") && settings.contains("channels"))
      std::swap(later["channels"], settings["channels"]);
    merge_into(settings, later);
  }
  indexes.replace_default(text_at(settings, {"channel_alias"}));
  // JSON is YAML. The agent's own ~/.condarc is left for `conda config` to write.
  if (!settings.empty()) {
    const std::string path = std::string(kGeneratedDirectory) + "condarc";
    carried.home.add({path, dump_json(settings, 2) + "\n"});
    carried.tools.environment["CONDARC"] = join_path(owner.variables.agent_home, path);
  }
  if (indexes.has_replaced_default()) return;
  bool found = false;
  for (const std::string& prefix : prefixes) {
    found = found || add_past_downloads(owner, prefix, indexes);
  }
  if (!found) indexes.mark_default_unknown();
}

}  // namespace agentuser::owner::toolchains
