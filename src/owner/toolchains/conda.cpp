#include <yaml.h>

#include <memory>

#include "owner/toolchains/package_managers.h"

namespace agentuser::owner::toolchains {
namespace {

// libyaml takes time that is quadratic in the depth of nesting.
constexpr int kMaxCondarcDepth = 8;

/// The scalars under each top-level key, in order. A mapping gives its keys and values in turn.
using Condarc = std::map<std::string, std::vector<std::string>>;

Condarc parse_condarc(const std::string& text) {
  yaml_parser_t parser;
  if (yaml_parser_initialize(&parser) == 0) throw std::bad_alloc();
  const std::unique_ptr<yaml_parser_t, decltype(&yaml_parser_delete)> guard(&parser,
                                                                            yaml_parser_delete);
  yaml_parser_set_input_string(&parser, reinterpret_cast<const unsigned char*>(text.data()),
                               text.size());
  Condarc settings;
  std::vector<std::string>* values = nullptr;
  int depth = 0;
  for (yaml_event_t event; depth <= kMaxCondarcDepth && yaml_parser_parse(&parser, &event) != 0;) {
    const yaml_event_type_t type = event.type;
    const std::string scalar =
        type == YAML_SCALAR_EVENT ? reinterpret_cast<const char*>(event.data.scalar.value) : "";
    yaml_event_delete(&event);
    if (type == YAML_STREAM_END_EVENT) return settings;
    if (type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT) {
      ++depth;
      continue;
    }
    if (type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT) --depth;
    if (type == YAML_SCALAR_EVENT && values == nullptr) {
      values = &settings[scalar];
      continue;
    }
    if (type == YAML_SCALAR_EVENT) values->push_back(scalar);
    if (depth <= 1) values = nullptr;
  }
  return {};
}

std::vector<std::string> conda_prefixes(const Owner& owner) {
  std::vector<std::string> prefixes;
  for (const char* program : {"${CONDA_EXE}", "conda", "mamba"}) {
    const auto resolved =
        owner.files.resolve(owner.programs.find(owner.expanded(program)).value_or(""));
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

// A channel is a name or a URL.
std::optional<std::string> passed_channel(const std::string& channel, PackageIndexes& indexes) {
  if (channel.find(':') != std::string::npos) return indexes.add(channel);
  if (channel.empty() || !is_printable(channel)) return std::nullopt;
  return channel;
}

Json passed_settings(Condarc& settings, PackageIndexes& indexes) {
  Json passed = Json::object();
  for (const char* key : {"channels", "default_channels"}) {
    for (const std::string& channel : settings[key]) {
      if (const auto name = passed_channel(channel, indexes)) passed[key].push_back(*name);
    }
  }
  const std::vector<std::string>& custom = settings["custom_channels"];
  for (std::size_t index = 0; index + 1 < custom.size(); index += 2) {
    if (const auto url = indexes.add(custom[index + 1])) {
      passed["custom_channels"][custom[index]] = *url;
    }
  }
  for (const std::string& alias : settings["channel_alias"]) {
    if (const auto url = indexes.replace_default(alias)) passed["channel_alias"] = *url;
  }
  for (const std::string& priority : settings["channel_priority"]) {
    passed["channel_priority"] = priority;
  }
  return passed;
}

}  // namespace

void configure_conda(const Owner& owner, PackageIndexes& indexes, OwnerTools& tools) {
  const std::vector<std::string> prefixes = conda_prefixes(owner);
  std::vector<std::string> files = {"/etc/conda/.condarc", "/etc/conda/condarc"};
  for (const std::string& prefix : prefixes) files.push_back(prefix + "/.condarc");
  for (const char* file : {"${XDG_CONFIG_HOME}/conda/.condarc", "~/.conda/.condarc", "~/.condarc",
                           "~/.mambarc", "${CONDARC}"}) {
    files.push_back(owner.expanded(file));
  }
  Condarc settings;
  for (const std::string& file : files) {
    for (auto& [key, values] : parse_condarc(owner.files.read_text(file))) {
      // conda joins the lists of its files, the later file's first.
      if (key == "channels")
        values.insert(values.end(), settings[key].begin(), settings[key].end());
      settings[key] = values;
    }
  }

  const Json passed = passed_settings(settings, indexes);
  // JSON is YAML.
  if (!passed.empty()) {
    tools.environment["CONDARC"] =
        add_generated_file(owner, "condarc", dump_json(passed, 2) + "\n", tools);
  }
  if (indexes.has_replaced_default()) return;
  bool found = false;
  for (const std::string& prefix : prefixes) {
    found = found || add_past_downloads(owner, prefix, indexes);
  }
  if (!found) indexes.mark_default_unknown();
}

}  // namespace agentuser::owner::toolchains
