// The targets for what an agent sends the keeper, or leaves for it in a repository.
#include <fcntl.h>

#include <climits>

#include "owner/git/commit_contents.h"
#include "owner/git/git_files.h"
#include "owner/git/ignore_rules.h"
#include "owner/git/packed_refs.h"
#include "owner/history/step_log.h"
#include "owner/keeper/agent_requests.h"
#include "owner/keeper/private_copies.h"
#include "owner/review/commits.h"
#include "support.h"

namespace agentuser::fuzz {

void request(std::string_view input) {
  const auto read = owner::keeper::parse_agent_request(input);
  if (!read) return;
  require(is_normal_path(read->path) && read->path.size() < PATH_MAX, "a path is normal");
  require(read->mode <= 07777 && read->action <= FileAction::kBeginStep,
          "a mode and an action are known");
  require(sizeof(FileRequest) + read->path.size() + read->contents.size() == input.size(),
          "every byte is accounted for");
  const std::string label = owner::history::label_from(read->contents);
  require(label.size() <= 200 && label.find('\n') == label.npos, "a label is one short line");
}

void repository(std::string_view input) {
  owner::git::IgnoreRules ignored(
      {}, [&](const std::string& /*file*/) { return owner::git::ignore_patterns_in(input); });
  ignored.ignores("src/node_modules", true);
  for (const std::string& id : owner::git::ids_in_refs(input))
    require(id.find_first_not_of("0123456789abcdef") == id.npos,
            "an id cannot be an option or a range");
  for (const auto& [name, id] :
       owner::git::parse_packed_refs(input).value_or(owner::git::PackedRefs())) {
    require(is_normal_path("/" + name) && name.find('\0') == name.npos, "a ref stays in refs/");
    require(!owner::git::parse_packed_refs(owner::git::without_packed_refs(input, {name}))
                 .value_or(owner::git::PackedRefs())
                 .contains(name),
            "a removed ref is gone");
  }
  for (const auto& version : owner::git::versions_in_diff(input, true))
    require(input.find(version.first) != input.npos, "a path is in the text");
  require(!owner::git::is_inert_hook(input) ||
              (input.find("$(") == input.npos && input.find('`') == input.npos),
          "an inert hook substitutes no command");

  static const owner::settings::SettingRules rules({}, AGENTUSER_PRESETS);
  static_cast<void>(rules.has_program_key(input));
  require(rules.has_program_key("---\nhooks:" + std::string(input)),
          "nothing hides an earlier key");
  accepts([&] {
    const Json agents = parse_json(input, "a copy");
    const Json merged =
        owner::keeper::merge_owners_json({{"a", {{"b", {1}}}}}, {{"a", {{"b", {2}}}}}, agents);
    require(merged.at("a").at("b").at(0) == 2,
            "the owner's change arrives whatever the agent's copy holds");
  });
}

/// The first line is the HEAD of an agent in `review`, and the rest its packed-refs.
void head(std::string_view input) {
  namespace review = owner::review;
  static Scratch scratch;
  scratch.write(".git/HEAD", take_line(input));
  scratch.write(".git/packed-refs", input);
  const review::ReviewSides sides{.project = open_file(scratch.path(), O_PATH),
                                  .upper = open_file(scratch.path(), O_PATH)};
  review::Head read;
  if (!accepts([&] { read = review::read_head(sides, review::Side::kAgent); })) return;
  require(read.id.find_first_not_of("0123456789abcdef") == read.id.npos,
          "an id cannot be an option or a range");
  require(read.branch_path.empty() || (read.branch_path.starts_with(".git/refs/") &&
                                       is_normal_path("/" + read.branch_path)),
          "a branch stays in refs/");
}

}  // namespace agentuser::fuzz
