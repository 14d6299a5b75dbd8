// A home directory in a temporary place, and the tools that the shipped presets find in it.
#pragma once

#include <gmock/gmock.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "inside/home/home_writer.h"
#include "lib/base/error.h"
#include "lib/base/files.h"
#include "lib/base/text.h"
#include "lib/protocol/toolchains.h"
#include "owner/toolchains/find_tools.h"
#include "planner/owner_view.h"

namespace agentuser {

using namespace owner::toolchains;
using namespace presets;

namespace fs = std::filesystem;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::Pair;
using testing::UnorderedElementsAre;

inline const std::vector<Preset>& shipped_presets() {
  static const auto kPresets = load_presets({}, AGENTUSER_SOURCE_DIR "/packaging/presets");
  return kPresets;
}

template <typename Action>
std::string refusal_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return describe(error);
  }
  return "no refusal";
}

class MadeUpHome : public testing::Test {
 protected:
  MadeUpHome() {
    ::umask(022);
    std::string pattern = fs::canonical(fs::temp_directory_path()) / "toolchainsXXXXXX";
    top = ::mkdtemp(pattern.data());
    home = top + "/ada";
    fs::create_directories(at("src/site"));
    agents_home = top + "/agent";
    fs::create_directory(agents_home);
    request.owner = {.name = "ada", .uid = ::getuid(), .gid = ::getgid(), .home = home};
    request.trees = {at("src/site")};
    set_path({"nothing"});
  }
  ~MadeUpHome() override { fs::remove_all(top); }

  /// A relative path starts at the home.
  [[nodiscard]] std::string at(const std::string& path) const { return fs::path(home) / path; }

  void write(const std::string& path, const std::string& contents = "") const {
    fs::create_directories(parent_path(at(path)));
    std::ofstream(at(path)) << contents;
  }
  void program(const std::string& path, const std::string& contents = "\177ELF") const {
    write(path, contents);
    fs::permissions(at(path), fs::perms(0755));
  }
  void link(const std::string& path, const std::string& target) const {
    fs::create_directories(parent_path(at(path)));
    fs::create_symlink(target, at(path));
  }
  void set_path(const std::vector<std::string>& entries) {
    std::vector<std::string> absolute;
    for (const std::string& entry : entries) absolute.push_back(at(entry));
    request.environment["PATH"] = join(absolute, ":");
  }

  /// The request and the result pass through their codec, and the planner checks the result's
  /// paths. The agent's home is then brought up to date, as at a start.
  const OwnerTools& take() {
    const auto received = unpack<ToolsRequest>(pack(request).bytes);
    const FoundTools found = find_tools(received, shipped_presets());
    tools = planner::read_owner_tools(found.tools);
    request.previous = found.tools;
    has_read_files = found.home_files.has_value();
    if (found.home_files) packed_files = found.home_files->bytes;
    agentuser::inside::home::write_home_files(agents_home, memory_file(packed_files).get());
    return tools;
  }

  /// Whether the path leads, inside, to the file that it leads to outside. This follows it through
  /// the mounts and links in `tools` alone, and shares no code with find_tools().
  [[nodiscard]] bool sees(const std::string& path) const {
    EXPECT_TRUE(fs::exists(at(path))) << path;
    const auto in_any = [](const std::string& place, const std::vector<std::string>& trees) {
      return std::ranges::any_of(trees, [&](const auto& tree) { return is_within(place, tree); });
    };
    std::string place = "/";
    std::vector<std::string> rest = split(at(path), '/');
    while (!rest.empty()) {
      const std::string name = rest.front();
      rest.erase(rest.begin());
      if (name.empty() || name == ".") continue;
      const std::string next = name == ".." ? parent_path(place) : join_path(place, name);
      std::string target;
      if (in_any(next, tools.expose) && fs::is_symlink(next)) target = fs::read_symlink(next);
      for (const auto& made : tools.links) {
        if (made.first == next) target = made.second;
      }
      if (target.empty()) {
        place = next;
        continue;
      }
      if (target.starts_with('/')) place = "/";
      const std::vector<std::string> parts = split(target, '/');
      rest.insert(rest.begin(), parts.begin(), parts.end());
    }
    return place == fs::canonical(at(path)) && in_any(place, tools.expose) &&
           !in_any(place, tools.hide);
  }

  [[nodiscard]] std::string inside(const std::string& path) const {
    return agents_home + "/" + path;
  }
  [[nodiscard]] std::string home_file(const std::string& path) const {
    return read_file_if_present(inside(path)).value_or("no such file");
  }
  [[nodiscard]] Json home_json(const std::string& path) const {
    return Json::parse(home_file(path));
  }
  /// Each item that was left out, followed by its reason.
  [[nodiscard]] std::vector<std::string> left_out() const {
    std::vector<std::string> lines;
    for (const LeftOut& group : tools.left_out) {
      for (const std::string& item : group.items) lines.push_back(item + " " + group.reason);
    }
    return lines;
  }
  /// All of the result, as text to search.
  [[nodiscard]] std::string everything() const { return pack(tools).bytes + packed_files; }

  std::string top;
  std::string home;
  std::string agents_home;
  std::string packed_files;
  bool has_read_files = false;
  ToolsRequest request{.name = "site"};
  OwnerTools tools;
};

}  // namespace agentuser
