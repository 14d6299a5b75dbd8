#include "owner/toolchains/owner_settings.h"

#include <yaml.h>

#include <memory>
#include <nlohmann/json.hpp>

#include "lib/base/error.h"
#include "lib/base/wildcards.h"
#include "lib/settings/tool_settings.h"

namespace agentuser::owner::toolchains {
namespace {

Json yaml_scalar(const yaml_event_t& event) {
  const std::string text(reinterpret_cast<const char*>(event.data.scalar.value),
                         event.data.scalar.length);
  if (event.data.scalar.style != YAML_PLAIN_SCALAR_STYLE) return text;
  const std::string word = to_lower(text);
  if (word == "true" || word == "false") return word == "true";
  if (word.empty() || word == "null" || word == "~") return nullptr;
  const auto number = parse_integer<std::int64_t>(text);
  return number && std::to_string(*number) == text ? Json(*number) : Json(text);
}

// libyaml's own loader has no limit on depth, and takes time that is quadratic in it.
Json parse_yaml(const std::string& text) {
  yaml_parser_t parser;
  if (yaml_parser_initialize(&parser) == 0) throw std::bad_alloc();
  const std::unique_ptr<yaml_parser_t, decltype(&yaml_parser_delete)> guard(&parser,
                                                                            yaml_parser_delete);
  yaml_parser_set_input_string(&parser, reinterpret_cast<const unsigned char*>(text.data()),
                               text.size());
  // Each open collection is a list. A mapping's has its keys and values in turn.
  std::vector<Json> open(1, Json::array());
  for (yaml_event_t event;
       open.size() < kMaxJsonDepth && yaml_parser_parse(&parser, &event) != 0;) {
    const yaml_event_type_t type = event.type;
    if (type == YAML_SCALAR_EVENT) open.back().push_back(yaml_scalar(event));
    yaml_event_delete(&event);
    if (type == YAML_ALIAS_EVENT) break;
    if (type == YAML_STREAM_END_EVENT) return open[0][0].is_null() ? Json::object() : open[0][0];
    if (type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT)
      open.push_back(Json::array());
    if (type != YAML_MAPPING_END_EVENT && type != YAML_SEQUENCE_END_EVENT) continue;
    Json items = std::move(open.back());
    open.pop_back();
    Json table = Json::object();
    for (std::size_t at = 0; type == YAML_MAPPING_END_EVENT && at + 1 < items.size(); at += 2) {
      const Json& key = items[at];
      table[key.is_string() ? key.get<std::string>() : dump_json(key)] = std::move(items[at + 1]);
    }
    open.back().push_back(type == YAML_MAPPING_END_EVENT ? std::move(table) : std::move(items));
  }
  throw Error("the YAML is malformed, too deep or has an alias");
}

std::string_view unquoted(std::string_view text, Format format) {
  text = trim(text);
  if (format == Format::kPip) return text;
  if (text.find_first_of("\"'") == 0) return text.substr(1, text.find(text.front(), 1) - 1);
  return trim(text.substr(0, std::min(text.find(" #"), text.find(" ;"))));
}

void assign(Json& section, std::string_view line, Format format, std::string& name) {
  if (format == Format::kVariables && line.starts_with("export ")) line.remove_prefix(7);
  const char* separators = format == Format::kYarn ? " \t" : format == Format::kPip ? "=:" : "=";
  const std::size_t end = std::min(line.find_first_of(separators), line.size());
  name = unquoted(line.substr(0, end), format);
  const std::string value(end == line.size() ? "true" : unquoted(line.substr(end + 1), format));
  if (format == Format::kPip) {
    name = to_lower(name);
    std::ranges::replace(name, '_', '-');
  }
  if (!name.ends_with("[]")) {
    section[name] = value;
  } else if (section[name].is_null() || section[name].is_array()) {
    section[name].push_back(value);
  }
}

/// The dialects of NAME=VALUE differ too much for any library's reader. A section is a table.
Json parse_assignments(const std::string& text, Format format) {
  Json settings = Json::object();
  Json* section = &settings;
  std::string name;
  std::size_t indent = 0;
  for (const std::string& raw : split(text, '\n')) {
    const std::string_view line = trim(raw);
    if (line.empty() || line.starts_with('#') || line.starts_with(';')) continue;
    const std::size_t depth = raw.find(line.front());
    if (format == Format::kPip && !name.empty() && depth > indent && (*section)[name].is_string()) {
      auto& value = (*section)[name].get_ref<std::string&>();
      value.append(value.empty() ? "" : " ").append(line);
      continue;
    }
    indent = depth;
    name.clear();
    if (line.starts_with('[') && line.ends_with(']')) {
      section = &settings[std::string(line.substr(1, line.size() - 2))];
      if (!section->is_object()) *section = Json::object();
    } else {
      assign(*section, line, format, name);
    }
  }
  return settings;
}

std::string assignment(const std::string& name, const Json& value, Format format) {
  const std::string text = value.is_string() ? value.get<std::string>() : dump_json(value);
  if (!is_printable(name) || (!is_printable(text) && format != Format::kNpm)) return "";
  if (format == Format::kYarn) {
    return dump_json(name) + " " + (text == "true" || text == "false" ? text : dump_json(text)) +
           "\n";
  }
  if (format == Format::kPip) return name + " = " + text + "\n";
  const bool is_plain = is_printable(text) && text.find_first_of(";#") == text.npos;
  return name + "=" + (is_plain || format != Format::kNpm ? text : dump_json(text)) + "\n";
}

}  // namespace

Format format_of(const std::string& path) {
  if (matches_any(path, std::array{"*.yml", "*.yaml"})) return Format::kYaml;
  return path.ends_with(".env") ? Format::kVariables : Format::kJsonOrToml;
}

std::optional<Json> try_settings(const OwnerFiles& files, const std::string& path,
                                 Format format) try {
  if (!is_regular_file(path) && !files.links_into_untrusted(path)) return Json::object();
  const std::size_t limit =
      format == Format::kJsonOrToml ? settings::kMaxToolSettingsBytes : kSmallFileLimit;
  const auto bytes = files.read(path, limit + 1);
  if (!bytes || bytes->size() > limit) return std::nullopt;
  const std::string text = plain_text(*bytes);
  // cargo's older file has no extension.
  const std::string name = base_name(path) == "config" ? "config.toml" : path;
  Json read = format == Format::kJsonOrToml ? settings::parse_tool_settings(text, name)
              : format == Format::kYaml     ? parse_yaml(text)
                                            : parse_assignments(text, format);
  return read.is_object() ? std::optional(std::move(read)) : std::nullopt;
} catch (const Error&) {
  return std::nullopt;
}

void name_unread(const OwnerFiles& files, const std::string& path, const Omissions& left_out) {
  if (files.exists(path)) {
    left_out.unreadable(files.abbreviated(path));
  } else {
    left_out.untrusted(files.abbreviated(path));
  }
}

Json read_settings(const OwnerFiles& files, const std::string& path, Format format,
                   const Omissions& left_out) {
  if (auto settings = try_settings(files, path, format)) return std::move(*settings);
  name_unread(files, path, left_out);
  return Json::object();
}

// NOLINTNEXTLINE(misc-no-recursion): sections do not nest.
std::string format_assignments(const Json& settings, Format format) {
  std::string lines;
  std::string sections;
  for (const auto& [name, value] : settings.items()) {
    if (value.is_object()) {
      if (is_printable(name) && !value.empty())
        sections += "[" + name + "]\n" + format_assignments(value, format);
      continue;
    }
    // A plain value counts as a list of one.
    for (const Json& item : value) lines += assignment(name, item, format);
  }
  return lines + sections;
}

std::string text_at(const Json& table, const std::vector<std::string>& keys) {
  const Json* value = &table;
  for (const std::string& key : keys) {
    if (!value->is_object() || !value->contains(key)) return "";
    value = &value->at(key);
  }
  return value->is_string() ? value->get<std::string>() : "";
}

}  // namespace agentuser::owner::toolchains
