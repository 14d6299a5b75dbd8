#include "owner/toolchains/seeds.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "owner/toolchains/named_files.h"
#include "owner/toolchains/settings_filter.h"

namespace agentuser::owner::toolchains {
namespace {

// NOLINTNEXTLINE(misc-no-recursion): the parser has bounded the depth.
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

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion): the parsers have bounded the depth.
void merge_into(Json& settings, const Json& more) {
  if (settings.is_object() && more.is_object()) {
    for (const auto& [key, value] : more.items()) merge_into(settings[key], value);
  } else if (more.is_array() && (settings.is_array() || settings.is_string())) {
    if (settings.is_string()) settings = Json::array({settings});
    const std::set<Json> known(settings.begin(), settings.end());
    std::ranges::copy_if(more, std::back_inserter(settings),
                         [&](const Json& item) { return !known.contains(item); });
  } else {
    settings = more;
  }
}

void add_seed(const Owner& owner, Carried& carried, const presets::Seed& seed,
              PackageIndexes* indexes) {
  Json values = Json::object();
  bool is_whole = true;
  for (const std::string& from : seed.from) {
    const std::string file = owner.expanded(from);
    const auto own = try_settings(owner.files, file, format_of(file));
    if (own) {
      merge_into(values, filter_settings(owner, carried, *own, file, seed, indexes));
    } else {
      name_unread(owner.files, file, carried.left_out);
      is_whole = false;
    }
  }
  merge_into(values, with_variables(owner, seed.values));
  if (format_of(seed.path) == Format::kVariables) {
    add_assignments(carried, seed.path, values, Format::kVariables);
  } else if (!values.empty() || !is_whole) {
    carried.home.add(
        {seed.path, dump_json(values), is_whole ? Renewal::kSettings : Renewal::kLastSettings});
  }
}

void add_assignments(Carried& carried, const std::string& path, const Json& settings,
                     Format format) {
  if (!settings.empty())
    carried.home.add({path, format_assignments(settings, format), Renewal::kLines});
}

void add_setup(const Owner& owner, Carried& carried, const presets::Setup& setup) {
  const std::string from = owner.expanded(setup.from);
  if (!is_directory(from)) return;
  const std::string to = setup.to.empty() ? "" : setup.to + "/";
  std::vector<std::string> skip = setup.skip;
  for (std::string& pattern : skip) pattern.insert(0, to);
  for (const std::string& name : setup.files)
    carry_to(carried, join_path(from, name), to + name, skip);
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
          .executable = true};
}

}  // namespace agentuser::owner::toolchains
