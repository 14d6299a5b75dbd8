#include "discovery/survey_json.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/files.h"
#include "base/job.h"
#include "base/text.h"

namespace agentuser {
namespace {

// Paths and file contents are bytes, which JSON strings cannot hold as they are.
Json encode_list(const std::vector<std::string>& list) {
  Json json = Json::array();
  for (const std::string& item : list) json.push_back(percent_encode(item));
  return json;
}

std::string decode_text(const Json& json) { return percent_decode(json.get<std::string>()); }

std::vector<std::string> decode_list(const Json& json) {
  std::vector<std::string> list;
  for (const Json& item : json) list.push_back(decode_text(item));
  return list;
}

template <typename Pairs>
Json encode_pairs(const Pairs& pairs) {
  Json json = Json::array();
  for (const auto& [first, second] : pairs) json.push_back(encode_list({first, second}));
  return json;
}

template <typename Pairs>
Pairs decode_pairs(const Json& json) {
  Pairs pairs;
  for (const Json& pair : json) {
    pairs.insert(pairs.end(), {decode_text(pair.at(0)), decode_text(pair.at(1))});
  }
  return pairs;
}

void require_normal(const std::string& path) {
  if (!is_normal_path(path)) throw Error("the survey returned the malformed path " + path);
}

}  // namespace

Json survey_request_to_json(const SurveyRequest& request) {
  const Settings& settings = request.settings;
  return {{"name", request.name.str()},
          {"owner", request.owner},
          {"environment", encode_pairs(request.environment)},
          {"presets", settings.presets ? encode_list(*settings.presets) : Json()},
          {"copy", encode_list(settings.files.copy)},
          {"expose", encode_list(settings.files.expose)},
          {"allowlist", settings.network.mode == NetworkMode::kAllowlist},
          {"trees", encode_list(request.trees)},
          {"untrusted", encode_list(request.untrusted)},
          {"expose_roots", encode_list(request.expose_roots)}};
}

SurveyRequest survey_request_from_json(const Json& json) {
  Settings settings;
  if (!json.at("presets").is_null()) settings.presets = decode_list(json.at("presets"));
  settings.files.copy = decode_list(json.at("copy"));
  settings.files.expose = decode_list(json.at("expose"));
  if (json.at("allowlist").get<bool>()) settings.network.mode = NetworkMode::kAllowlist;
  return {.name = AgentName(json.at("name").get<std::string>()),
          .owner = json.at("owner").get<Identity>(),
          .environment = decode_pairs<std::map<std::string, std::string>>(json.at("environment")),
          .settings = settings,
          .trees = decode_list(json.at("trees")),
          .untrusted = decode_list(json.at("untrusted")),
          .expose_roots = decode_list(json.at("expose_roots"))};
}

Json survey_to_json(const Survey& survey) {
  Json files = Json::array();
  for (const HomeFile& file : survey.home_files) {
    files.push_back({{"path", percent_encode(file.path)},
                     {"contents", percent_encode(file.contents)},
                     {"executable", file.executable},
                     {"replace", file.replace}});
  }
  return {
      {"presets", encode_list(survey.presets)}, {"expose", encode_list(survey.expose)},
      {"hide", encode_list(survey.hide)},       {"links", encode_pairs(survey.links)},
      {"path", encode_list(survey.path)},       {"environment", encode_pairs(survey.environment)},
      {"home_files", std::move(files)},         {"gitconfig", percent_encode(survey.gitconfig)},
      {"hosts", encode_list(survey.hosts)},     {"notes", encode_list(survey.notes)}};
}

Survey survey_from_json(const Json& json) {
  Survey survey{.presets = decode_list(json.at("presets")),
                .expose = decode_list(json.at("expose")),
                .hide = decode_list(json.at("hide")),
                .links = decode_pairs<decltype(Survey::links)>(json.at("links")),
                .path = decode_list(json.at("path")),
                .environment = decode_pairs<decltype(Survey::environment)>(json.at("environment")),
                .gitconfig = decode_text(json.at("gitconfig")),
                .hosts = decode_list(json.at("hosts")),
                .notes = decode_list(json.at("notes"))};
  for (const Json& file : json.at("home_files")) {
    survey.home_files.push_back({decode_text(file.at("path")), decode_text(file.at("contents")),
                                 file.at("executable").get<bool>(),
                                 file.at("replace").get<bool>()});
    require_normal("/" + survey.home_files.back().path);
  }
  for (const std::string& path : survey.expose) require_normal(path);
  for (const std::string& path : survey.hide) require_normal(path);
  for (const auto& link : survey.links) require_normal(link.first);
  return survey;
}

}  // namespace agentuser
