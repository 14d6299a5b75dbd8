#include "lib/presets/preset.h"

#include "lib/base/files.h"
#include "lib/net/host_rule.h"
#include "lib/presets/expansion.h"
#include "lib/settings/toml_file.h"

namespace agentuser::presets {
namespace {

using Names = std::vector<std::string>;

bool has_only_letters_digits_or(std::string_view text, std::string_view others) {
  return !text.empty() && std::ranges::all_of(text, [&](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           others.find(letter) != std::string_view::npos;
  });
}

// Each check throws an Error that PresetTable completes with the file and line.
using Check = void (*)(const std::string&);

void accept_any(const std::string& /*text*/) {}

void check_expansion(const std::string& text) { expand(text, Variables::all_set()); }

void check_host(const std::string& text) { net::HostRule::parse(text); }

void check_variable(const std::string& text) {
  if (!has_only_letters_digits_or(text, "_")) throw Error('"' + text + "\" is not a variable name");
}

void check_program_name(const std::string& text) {
  if (!has_only_letters_digits_or(text, "._+-") || text.starts_with('.')) {
    throw Error('"' + text + "\" is not a program's name");
  }
}

void check_absolute(const std::string& text) {
  if (!expand(text, Variables::all_set()).value_or("").starts_with('/')) {
    throw Error('"' + text + "\" is a relative path", "start it with / or ~/");
  }
}

void check_program(const std::string& text) {
  if (text.find_first_of("/$") == std::string::npos) {
    check_program_name(text);
  } else {
    check_absolute(text);
  }
}

void check_home_path(const std::string& text) {
  if (text.empty() || text.starts_with('~') || !is_normal_path("/" + text)) {
    throw Error('"' + text + "\" is not a path in the agent's home",
                "write it like .config/tool/settings.json");
  }
}

void check_upstream(const std::string& text) {
  constexpr std::string_view kScheme = "https://";
  if (!text.starts_with(kScheme) ||
      !has_only_letters_digits_or(text.substr(kScheme.size()), ".-:")) {
    throw Error('"' + text + "\" is not an origin", "write it like https://api.example.org");
  }
}

void check_https_address(const std::string& text) {
  check_upstream(text.substr(0, text.find('/', std::size("https://"))));
}

void check_header(const std::string& text) {
  if (!has_only_letters_digits_or(text, "-")) throw Error('"' + text + "\" is not a header's name");
}

void check_header_prefix(const std::string& text) {
  if (!text.empty() && !has_only_letters_digits_or(text, " -=")) {
    throw Error("a header's prefix may hold only letters, digits, spaces, - and =");
  }
}

void check_url_path(const std::string& text) {
  if (!text.empty() && (!text.starts_with('/') || !has_only_letters_digits_or(text, "/._-"))) {
    throw Error('"' + text + "\" is not a URL's path", "write it like /v1");
  }
}

void check_path_pattern(const std::string& text) {
  if (!text.starts_with('/') || !has_only_letters_digits_or(text, "/._-:*")) {
    throw Error('"' + text + "\" is not a pattern for a URL's path", "write it like /v1/models/*");
  }
}

class PresetTable {
 public:
  PresetTable(const settings::TomlFile& file, std::string pointer, const Names& known)
      : file_(file), pointer_(std::move(pointer)) {
    const Json::json_pointer place(pointer_);
    if (file.root.contains(place)) table_ = file.root.at(place);
    if (!table_.is_object()) fail("", Error("expected a table"));
    for (const auto& item : table_.items()) {
      if (std::ranges::find(known, item.key()) != known.end()) continue;
      fail(item.key(), Error("unknown key \"" + item.key() + '"', nearest(item.key(), known)));
    }
  }

  [[nodiscard]] bool has(const std::string& key) const { return table_.contains(key); }

  [[nodiscard]] std::string text(const std::string& key, Check check) const {
    if (!has(key)) fail(key, Error("the key \"" + key + "\" is missing"));
    return checked(key, table_.at(key), check);
  }

  [[nodiscard]] std::string optional_text(const std::string& key, Check check) const {
    return has(key) ? text(key, check) : "";
  }

  [[nodiscard]] Names list(const std::string& key, Check check) const {
    Names items;
    for (const Json& item : typed(key, Json::array(), "a list")) {
      items.push_back(checked(key, item, check));
    }
    return items;
  }

  /// Takes one text in place of a list.
  [[nodiscard]] Names one_or_more(const std::string& key, Check check) const {
    return has(key) && table_.at(key).is_string() ? Names{text(key, check)} : list(key, check);
  }

  /// The tables that are written as [[KEY]].
  [[nodiscard]] std::vector<PresetTable> tables(const std::string& key, const Names& known) const {
    std::vector<PresetTable> found;
    const std::size_t count =
        typed(key, Json::array(), ("written as [[" + key + "]]").c_str()).size();
    found.reserve(count);
    for (std::size_t index = 0; index < count; ++index)
      found.emplace_back(file_, pointer_ + "/" + key + "/" + std::to_string(index), known);
    return found;
  }

  [[nodiscard]] std::map<std::string, std::string> map(const std::string& key, Check check_name,
                                                       Check check_value) const {
    std::map<std::string, std::string> items;
    const Json table = typed(key, Json::object(), "a table");
    for (const auto& item : table.items()) {
      items[checked(key, item.key(), check_name)] = checked(key, item.value(), check_value);
    }
    return items;
  }

  /// The value, which has the type of `empty`, or else `empty`.
  [[nodiscard]] Json typed(const std::string& key, const Json& empty, const char* kind) const {
    Json value = table_.value(key, empty);
    if (value.type() != empty.type()) fail(key, Error(key + " must be " + kind));
    return value;
  }

  /// Checks every key and string in `value`.
  void check_nested(const std::string& key, const Json& value) const {
    if (value.is_string()) checked(key, value, check_expansion);
    if (!value.is_structured()) return;
    for (const auto& item : value.items()) {
      checked(key, item.key(), check_expansion);
      check_nested(key, item.value());
    }
  }

  [[noreturn]] void fail(const std::string& key, const Error& error) const {
    throw Error(file_.where(key.empty() ? pointer_ : pointer_ + "/" + key) + ": " + error.what(),
                error.next_step(), ErrorKind::kInvalid);
  }

 private:
  std::string checked(const std::string& key, const Json& value, Check check) const {
    if (!value.is_string()) fail(key, Error(key + " takes text in quotes"));
    try {
      check(value.get<std::string>());
    } catch (const Error& error) {
      fail(key, error);
    }
    return value.get<std::string>();
  }

  const settings::TomlFile& file_;
  std::string pointer_;
  Json table_ = Json::object();
};

RegistryKind read_registry_kind(const PresetTable& table) {
  if (!table.has("registry")) return RegistryKind::kNone;
  const std::map<std::string, RegistryKind> kinds = {
      {"npm", RegistryKind::kNpm},    {"pnpm", RegistryKind::kPnpm},
      {"pip", RegistryKind::kPip},    {"cargo", RegistryKind::kCargo},
      {"go", RegistryKind::kGo},      {"conda", RegistryKind::kConda},
      {"maven", RegistryKind::kMaven}};
  const std::string name = table.text("registry", accept_any);
  if (kinds.contains(name)) return kinds.at(name);
  Names names;
  for (const auto& kind : kinds) names.push_back(kind.first);
  table.fail("registry", Error("unknown registry \"" + name + '"', nearest(name, names)));
}

std::vector<Seed> read_seeds(const PresetTable& parent) {
  std::vector<Seed> seeds;
  for (const PresetTable& table : parent.tables(
           "seed", {"path", "values", "from", "carry", "omit", "skip", "entries", "paths"})) {
    seeds.push_back({.path = table.text("path", check_home_path),
                     .values = table.typed("values", Json::object(), "a table"),
                     .from = table.one_or_more("from", check_absolute),
                     .carry = table.list("carry", check_expansion),
                     .omit = table.list("omit", check_expansion),
                     .skip = table.list("skip", check_expansion),
                     .entries = table.list("entries", check_expansion),
                     .paths = table.list("paths", check_expansion)});
    table.check_nested("values", seeds.back().values);
  }
  return seeds;
}

std::vector<Setup> read_setups(const PresetTable& parent) {
  std::vector<Setup> setups;
  for (const PresetTable& table : parent.tables("setup", {"from", "to", "files", "skip"})) {
    setups.push_back({table.text("from", check_absolute),
                      table.optional_text("to", check_home_path),
                      table.list("files", check_home_path), table.list("skip", check_home_path)});
  }
  return setups;
}

std::vector<ProviderSetting> read_providers(const PresetTable& parent) {
  std::vector<ProviderSetting> providers;
  for (const PresetTable& table :
       parent.tables("provider", {"variable", "from", "keys", "suffix", "beside"})) {
    providers.push_back({table.text("variable", check_variable),
                         table.one_or_more("from", check_absolute), table.list("keys", accept_any),
                         table.optional_text("suffix", check_url_path),
                         table.map("beside", accept_any, accept_any)});
  }
  return providers;
}

Instructions read_instructions(const settings::TomlFile& file) {
  const PresetTable table(file, "/instructions", {"path", "from"});
  return {table.text("path", check_home_path), table.one_or_more("from", check_absolute)};
}

SignIn read_sign_in(const settings::TomlFile& file) {
  const PresetTable table(file, "/sign_in", {"command", "file", "variable", "keys", "addresses"});
  SignIn sign_in{table.list("command", accept_any), table.text("file", check_home_path),
                 table.optional_text("variable", check_variable),
                 table.list("keys", check_variable), table.list("addresses", check_https_address)};
  if (sign_in.command.empty() || sign_in.keys.empty() ||
      !has_only_letters_digits_or(sign_in.command.front(), "_-")) {
    table.fail("command", Error("a sign-in needs a program's name and arguments, and keys"));
  }
  return sign_in;
}

Toolchain read_toolchain(const settings::TomlFile& file) {
  const PresetTable table(file, "/toolchain",
                          {"expose", "hide", "downloads", "path", "env", "copy", "seed"});
  return {.expose = table.list("expose", check_absolute),
          .hide = table.list("hide", check_absolute),
          .downloads = table.list("downloads", check_absolute),
          .path = table.list("path", check_home_path),
          .env = table.map("env", check_variable, check_expansion),
          .copy = table.map("copy", check_home_path, check_absolute),
          .seeds = read_seeds(table)};
}

void check_pattern(const std::string& text) {
  // One preset must not be able to take a file off another's list.
  if (text.empty() || text.starts_with('!') || text.ends_with('/')) {
    throw Error('"' + text + "\" is not a pattern for files", "write it like **/.tool/hooks/**");
  }
}

void check_front_matter_key(const std::string& text) {
  if (!has_only_letters_digits_or(text, "_-")) throw Error('"' + text + "\" is not a key's name");
}

ProjectFiles read_project_files(const settings::TomlFile& file) {
  const PresetTable table(file, "/project", {"runs", "front_matter", "keys", "saved"});
  return {.runs = table.list("runs", check_pattern),
          .front_matter = table.list("front_matter", check_pattern),
          .keys = table.list("keys", check_front_matter_key),
          .saved = table.list("saved", check_pattern)};
}

KeyRoute read_key(const settings::TomlFile& file) {
  const PresetTable table(file, "/key",
                          {"variable", "base_url_variable", "base_url_path", "upstream", "header",
                           "header_prefix", "model_paths", "free_paths"});
  return {.variable = table.text("variable", check_variable),
          .base_url_variable = table.text("base_url_variable", check_variable),
          .base_url_path = table.optional_text("base_url_path", check_url_path),
          .upstream = table.text("upstream", check_upstream),
          .header = table.text("header", check_header),
          .header_prefix = table.optional_text("header_prefix", check_header_prefix),
          .paths = {table.list("model_paths", check_path_pattern),
                    table.list("free_paths", check_path_pattern)}};
}

}  // namespace

Preset parse_preset(const std::string& name, std::string_view text, const std::string& file_name) {
  const settings::TomlFile file = settings::parse_toml(text, file_name);
  const PresetTable table(file, "",
                          {"programs", "directories", "hosts", "needless_hosts", "registry",
                           "default_hosts", "env", "copy", "seed", "setup", "instructions",
                           "provider", "wrappers", "toolchain", "project", "key", "sign_in"});
  Preset preset{.name = name,
                .programs = table.list("programs", check_program),
                .directories = table.list("directories", check_absolute),
                .hosts = table.list("hosts", check_host),
                .needless_hosts = table.list("needless_hosts", check_host),
                .registry = read_registry_kind(table),
                .default_hosts = table.list("default_hosts", check_host),
                .env = table.map("env", check_variable, check_expansion),
                .copy = table.map("copy", check_home_path, check_absolute),
                .seeds = read_seeds(table),
                .setups = read_setups(table),
                .providers = read_providers(table),
                .wrappers = table.map("wrappers", check_program_name, accept_any),
                .toolchain = read_toolchain(file),
                .project = read_project_files(file)};
  if (table.has("instructions")) preset.instructions = read_instructions(file);
  if (table.has("key")) preset.key = read_key(file);
  if (table.has("sign_in")) preset.sign_in = read_sign_in(file);
  return preset;
}

}  // namespace agentuser::presets
