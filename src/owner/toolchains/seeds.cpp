#include "owner/toolchains/seeds.h"

#include <fmt/format.h>

#include "lib/settings/toml_file.h"

namespace agentuser::owner::toolchains {
namespace {

// ~/.claude.json grows with use.
constexpr std::size_t kMaxCarriedFileBytes = 4U << 20U;

Json json_or_nothing(const std::string& text) {
  try {
    return parse_json(text, "the owner's settings", kMaxCarriedFileBytes);
  } catch (const Error&) {
    return Json::object();
  }
}

Json with_variables(const Owner& owner, const Json& value) {
  if (value.is_string()) return owner.expanded(value.get<std::string>());
  if (!value.is_structured()) return value;
  Json result(value.type());
  for (const auto& item : value.items()) {
    (value.is_array() ? result.emplace_back() : result[owner.expanded(item.key())]) =
        with_variables(owner, item.value());
  }
  return result;
}

// A JSON string is a TOML string too, as long as nothing is written as a surrogate pair.
std::string scalar_text(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string inline_toml(const Json& value) {
  if (!value.is_structured()) return scalar_text(value);
  std::vector<std::string> parts;
  for (const auto& item : value.items()) {
    parts.push_back((value.is_array() ? "" : scalar_text(item.key()) + " = ") +
                    inline_toml(item.value()));
  }
  return value.is_array() ? "[" + join(parts, ", ") + "]" : "{" + join(parts, ", ") + "}";
}

void write_toml_table(const Json& table, const std::string& name, std::string& text) {
  std::string values;
  for (const auto& item : table.items()) {
    if (item.value().is_object()) continue;
    values += scalar_text(item.key()) + " = " + inline_toml(item.value()) + "\n";
  }
  if (!values.empty()) text += name.empty() ? values : "[" + name + "]\n" + values;
  for (const auto& item : table.items()) {
    if (!item.value().is_object()) continue;
    write_toml_table(item.value(), (name.empty() ? "" : name + ".") + scalar_text(item.key()),
                     text);
  }
}

}  // namespace

Json toml_or_nothing(const std::string& text) {
  try {
    return settings::parse_toml(text, "the owner's settings").root;
  } catch (const Error&) {
    return Json::object();
  }
}

std::string to_toml(const Json& table) {
  std::string text;
  write_toml_table(table, "", text);
  return text;
}

HomeFile make_seed(const Owner& owner, const presets::Seed& seed) {
  const bool is_toml = seed.path.ends_with(".toml");
  Json values = with_variables(owner, seed.values);
  if (const auto text = owner.files.read(owner.expanded(seed.from), kMaxCarriedFileBytes)) {
    const Json own = is_toml ? toml_or_nothing(*text) : json_or_nothing(*text);
    for (const std::string& key : seed.carry) {
      Json::json_pointer place;
      for (const std::string& part : split(key, '.')) place /= part;
      if (own.contains(place)) values[place] = own.at(place);
    }
  }
  return {.path = seed.path, .contents = is_toml ? to_toml(values) : dump_json(values, 2) + "\n"};
}

HomeFile make_wrapper(const std::string& program, const std::string& commands) {
  constexpr std::string_view kScript = R"(#!/bin/sh
# Written by agentuser at each start.
{1}
IFS=:
set -f
for directory in $PATH; do
  if [ -x "$directory/{0}" ] && [ ! "$directory/{0}" -ef "$0" ]; then
    exec "$directory/{0}" "$@"
  fi
done
echo '{0}: not found' >&2
exit 127
)";
  return {.path = fmt::format("{}bin/{}", kGeneratedDirectory, program),
          .contents = fmt::format(kScript, program, trim(commands)),
          .executable = true,
          .replace = true};
}

}  // namespace agentuser::owner::toolchains
