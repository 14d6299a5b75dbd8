#include "everyday/random_commands.h"

#include <algorithm>
#include <map>
#include <utility>

namespace agentuser::lab {
namespace {

// A word between percent signs is a placeholder. It has one value throughout a command.
const Arguments kFilePatterns = {
    "echo %text% >%target%",
    "echo %text% >%target%",
    "echo %text% >>%file%",
    "echo %text% >>%file%",
    "mkdir -p %new-directory%",
    "mkdir -m %directory-mode% %new-directory%",
    "mv %file% %target%",
    "mv -T %directory% %other-directory%",
    "cp %file% %target%",
    "cp -p %file% %target%",
    "cp -a %directory%/. %other-directory%",
    "ln -s %name% %target%",
    "rm -f %file%",
    "rm -rf %directory%",
    "chmod %mode% %file%",
    "chmod %mode% %file%",
    "chmod %directory-mode% %directory%",
    "chmod -R u+rwX %directory%",
    "touch -d @%date% %file%",
    "touch -d @%date% %directory%",
    "t=$(mktemp); tar cf $t %directory% && tar xf $t",
    "t=$(mktemp); tar cf $t -C %directory% . && mkdir -p %other-directory% && "
    "tar xf $t -C %other-directory%",
    "sed -i '1s/^/%text% /' %file%",
    "install -m %install-mode% %file% %target%",
    "t=$(mktemp) && echo %text% >$t && mv -f $t %target%",
    "t=$(mktemp -p .) && echo %text% >$t && mv -f $t %target% || { rm -f $t; false; }",
    // Without --checksum, the result depends on whether two files were written in one second.
    "rsync -a --checksum %directory%/ %other-directory%",
};

const Arguments kGitPatterns = {
    "git add %file%",
    "git add -A && git commit -m %text%",
    "git add -A && git commit -m %text%",
    "git add -A && git commit -m %text%",
    "git commit -am %text%",
    "git branch %branch%",
    "git switch %branch%",
    "git switch %branch%",
    "git switch -c %branch%",
    "git switch %remote-branch%",
    "git branch -u origin/%remote-branch%",
    "git branch -m %branch%",
    "git branch -D %branch%",
    "git merge --no-edit %commit%",
    "git rebase --autostash %commit%",
    "git cherry-pick %commit%",
    "%refreshed-git% stash",
    "%refreshed-git% stash -u",
    "git stash pop",
    "git reset %commit%",
    "%refreshed-git% reset --hard %commit%",
    "git tag %text%",
    "git config site.note %text% && test $(git config site.note) = %text%",
    "git gc",
    "git clean -fd",
};

/// The file that marks each operation that has stopped at a conflict.
const std::map<std::string, std::string> kStoppedOperations = {
    {"rebase-merge", "rebase"}, {"MERGE_HEAD", "merge"}, {"CHERRY_PICK_HEAD", "cherry-pick"}};

const std::map<std::string, Arguments> kFixedChoices = {
    {"name", {"a.txt", "b.txt", "notes", "run.sh"}},
    {"new-directory", {"src", "docs", "out", "src/lib", "docs/old"}},
    {"mode", {"+x", "-x", "u+w", "a-w", "go-rwx", "644", "664", "600", "755", "700", "400", "200"}},
    {"install-mode", {"644", "755", "600", "444"}},
    {"directory-mode", {"755", "775", "750", "700", "555", "u+w"}},
    {"branch", {"main", "topic", "fix", "feature"}},
    {"remote-branch", {"feature", "release"}},
    {"commit", {"main", "topic", "HEAD", "HEAD~", "origin/feature", "origin/release"}},
    // A hard reset rewrites each file whose change time differs from the index's, which resets its
    // mode and date. For one user alone too, that depends on when the clock's second turns.
    {"refreshed-git", {"git status >/dev/null; git -c core.trustctime=false"}},
};

/// A copy between such directories has a result that depends on the order of their entries.
bool overlap(const std::string& one, const std::string& other) {
  return (one + '/').starts_with(other + '/') || (other + '/').starts_with(one + '/');
}

}  // namespace

RandomCommands::RandomCommands(unsigned seed, fs::path directory)
    : random_(seed), directory_(std::move(directory)) {}

std::string RandomCommands::next() {
  ++count_;
  const Contents contents = list();
  std::string command = choose_pattern();
  std::map<std::string, std::string> values;
  for (auto start = command.find('%'); start != std::string::npos; start = command.find('%')) {
    const auto length = command.find('%', start + 1) - start + 1;
    const std::string placeholder = command.substr(start + 1, length - 2);
    auto& value = values[placeholder];
    while (value.empty() ||
           (placeholder == "other-directory" && overlap(value, values["directory"])))
      value = value_of(placeholder, contents);
    command.replace(start, length, value);
  }
  return command;
}

RandomCommands::Contents RandomCommands::list() const {
  Contents contents;
  for (fs::recursive_directory_iterator entry(directory_), end; entry != end; ++entry) {
    const std::string path = entry->path().lexically_relative(directory_);
    if (path == ".git") {
      entry.disable_recursion_pending();
    } else {
      (fs::is_directory(entry->symlink_status()) ? contents.directories : contents.files)
          .push_back(path);
    }
  }
  for (Arguments* paths : {&contents.files, &contents.directories}) {
    if (paths->empty()) paths->push_back("missing");
    std::ranges::sort(*paths);
  }
  return contents;
}

std::string RandomCommands::choose_pattern() {
  for (const auto& [marker, operation] : kStoppedOperations) {
    // A conflict often stays for a few commands, so that the other side gets to finish it.
    if (fs::exists(directory_ / ".git" / marker) && random_() % 3 == 0) {
      return one_of({"git add -A && git " + operation + " --continue",
                     "%refreshed-git% " + operation + " --abort"});
    }
  }
  return one_of(random_() % 5 < 3 ? kFilePatterns : kGitPatterns);
}

std::string RandomCommands::value_of(const std::string& placeholder, const Contents& contents) {
  if (placeholder == "file") return one_of(contents.files);
  if (placeholder == "directory") return one_of(contents.directories);
  if (placeholder == "other-directory") return value_of("new-directory", contents);
  if (placeholder == "date") return std::to_string(1'000'000'000 + count_);
  // Texts differ in length, so that git sees a change even within one second.
  if (placeholder == "text") return "t" + std::to_string(count_) + std::string(count_ % 23, 'x');
  if (placeholder == "target") {
    if (random_() % 2 == 0) return one_of(contents.files);
    const std::string parent = one_of(concat({"."}, contents.directories));
    return parent + '/' + value_of("name", contents);
  }
  return one_of(kFixedChoices.at(placeholder));
}

std::string RandomCommands::one_of(const Arguments& choices) {
  // The standard's distributions differ between libraries, but the generator's numbers do not.
  return choices[random_() % choices.size()];
}

}  // namespace agentuser::lab
