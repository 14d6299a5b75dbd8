#include <expat.h>
#include <fmt/format.h>

#include <memory>

#include "owner/toolchains/package_managers.h"

namespace agentuser::owner::toolchains {
namespace {

struct MavenSettings {
  /// The text of each mirror's child elements, by name.
  std::vector<std::map<std::string, std::string>> mirrors;
  std::vector<std::string> open_elements;
  /// The elements just below the top that have children.
  std::set<std::string> sections;
};

void open_maven_element(void* data, const char* name, const char** /*attributes*/) {
  auto& settings = *static_cast<MavenSettings*>(data);
  settings.open_elements.emplace_back(name);
  if (settings.open_elements.size() == 3) settings.sections.insert(settings.open_elements[1]);
  if (settings.open_elements.back() == "mirror") settings.mirrors.emplace_back();
}

void close_maven_element(void* data, const char* /*name*/) {
  static_cast<MavenSettings*>(data)->open_elements.pop_back();
}

void add_maven_text(void* data, const char* text, int size) {
  auto& settings = *static_cast<MavenSettings*>(data);
  const std::vector<std::string>& open = settings.open_elements;
  if (open.size() < 2 || open[open.size() - 2] != "mirror") return;
  settings.mirrors.back()[open.back()].append(text, static_cast<std::size_t>(size));
}

std::optional<MavenSettings> parse_maven_settings(const std::string& text) {
  const std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser(
      XML_ParserCreate(nullptr), XML_ParserFree);
  if (!parser) throw std::bad_alloc();
  MavenSettings settings;
  XML_SetUserData(parser.get(), &settings);
  XML_SetElementHandler(parser.get(), open_maven_element, close_maven_element);
  XML_SetCharacterDataHandler(parser.get(), add_maven_text);
  const bool is_valid = XML_Parse(parser.get(), text.data(), static_cast<int>(text.size()),
                                  XML_TRUE) == XML_STATUS_OK;
  return is_valid ? std::optional(settings) : std::nullopt;
}

}  // namespace

void configure_maven(const Owner& owner, Carried& carried, PackageIndexes& indexes) {
  const std::string file = "~/.m2/settings.xml";
  if (!is_regular_file(owner.expanded(file))) return;
  auto read = parse_maven_settings(owner.files.read(owner.expanded(file)).value_or(""));
  if (!read) return carried.left_out.unreadable(file);
  MavenSettings& settings = *read;
  // Profiles and servers have passwords under any name.
  settings.sections.erase("mirrors");
  for (const std::string& section : settings.sections)
    carried.left_out.credential_in_file(file + ": " + section);
  std::string mirrors;
  for (auto& mirror : settings.mirrors) {
    const std::string_view id = trim(mirror["id"]);
    const std::string_view mirrored = trim(mirror["mirrorOf"]);
    if (fmt::format("{}{}", id, mirrored).find_first_of("<&") != std::string::npos) continue;
    const std::vector<std::string> names = split(mirrored, ',');
    const auto names_any = [&](std::initializer_list<std::string_view> wanted) {
      return std::ranges::find_first_of(names, wanted) != names.end();
    };
    const bool is_central = names_any({"*", "external:*", "central"}) && !names_any({"!central"});
    const auto url =
        is_central ? indexes.replace_default(mirror["url"]) : indexes.add(mirror["url"]);
    if (!url) continue;
    mirrors += fmt::format("    <mirror><id>{}</id><mirrorOf>{}</mirrorOf><url>{}</url></mirror>\n",
                           id, mirrored, *url);
  }
  if (mirrors.empty()) return;
  carried.home.add(
      {".m2/settings.xml", "<settings>\n  <mirrors>\n" + mirrors + "  </mirrors>\n</settings>\n"});
}

}  // namespace agentuser::owner::toolchains
