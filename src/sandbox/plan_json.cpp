// The plan as the daemon hands it to init. Paths and contents may be any bytes.
#include <nlohmann/json.hpp>

#include "base/job.h"
#include "base/text.h"
#include "sandbox/mount_plan.h"

namespace agentuser {
namespace {

std::string bytes_at(const Json& object, const char* key) {
  return percent_decode(object.at(key).get<std::string>());
}

}  // namespace

std::string_view name_of(MountKind kind) {
  constexpr std::array kNames{"directory",  "file",   "symlink", "device",
                              "filesystem", "system", "owner",   "overlay"};
  return kNames.at(static_cast<std::size_t>(kind));
}

Json plan_to_json(const SandboxPlan& plan) {
  Json json{{"owner", plan.owner},        {"agent", plan.agent},
            {"home", plan.home},          {"private_network", plan.private_network},
            {"mounts", Json::array()},    {"covers", Json::array()},
            {"home_files", Json::array()}};
  for (const auto& mount : plan.mounts) {
    json["mounts"].push_back({{"kind", mount.kind},
                              {"target", percent_encode(mount.target)},
                              {"source", percent_encode(mount.source)},
                              {"writable", mount.writable},
                              {"optional", mount.optional},
                              {"recursive", mount.recursive},
                              {"must_own", mount.must_own},
                              {"mapping", mount.mapping},
                              {"mode", mount.mode},
                              {"options", mount.options}});
  }
  for (const auto& cover : plan.covers) {
    json["covers"].push_back({{"path", percent_encode(cover.path)},
                              {"kind", cover.kind},
                              {"contents", percent_encode(cover.contents)}});
  }
  for (const auto& file : plan.home_files) {
    json["home_files"].push_back({{"path", percent_encode(file.path)},
                                  {"contents", percent_encode(file.contents)},
                                  {"executable", file.executable},
                                  {"replace", file.replace}});
  }
  return json;
}

SandboxPlan plan_from_json(const Json& json) {
  SandboxPlan plan{.owner = json.at("owner"),
                   .agent = json.at("agent"),
                   .home = json.at("home"),
                   .private_network = json.at("private_network")};
  for (const auto& mount : json.at("mounts")) {
    plan.mounts.push_back({.kind = mount.at("kind"),
                           .target = bytes_at(mount, "target"),
                           .source = bytes_at(mount, "source"),
                           .writable = mount.at("writable"),
                           .optional = mount.at("optional"),
                           .recursive = mount.at("recursive"),
                           .must_own = mount.at("must_own"),
                           .mapping = mount.at("mapping"),
                           .mode = mount.at("mode"),
                           .options = mount.at("options")});
  }
  for (const auto& cover : json.at("covers")) {
    plan.covers.push_back({bytes_at(cover, "path"), cover.at("kind"), bytes_at(cover, "contents")});
  }
  for (const auto& file : json.at("home_files")) {
    plan.home_files.push_back({.path = bytes_at(file, "path"),
                               .contents = bytes_at(file, "contents"),
                               .executable = file.at("executable"),
                               .replace = file.at("replace")});
  }
  return plan;
}

}  // namespace agentuser
