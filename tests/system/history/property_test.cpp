// The agent and the owner make random changes in turn, and a model says what an undo has to leave.
#include <random>

#include "history/history_lab.h"

namespace agentuser::lab {
namespace {

constexpr int kLines = 12;

/// A file's lines, or a symlink's target. No lines and no target stand for nothing at all.
struct Entry {
  std::vector<std::string> lines;
  std::string target;
  bool is_executable = false;

  [[nodiscard]] bool exists() const { return !lines.empty() || !target.empty(); }
  /// As the script kList prints it.
  [[nodiscard]] std::string text() const {
    std::string text = !target.empty() ? "link " + target
                       : is_executable ? "x"
                       : exists()      ? "-"
                                       : "";
    for (const std::string& line : lines) text += " " + line;
    return text;
  }
};

constexpr auto kList = R"(import json, os
paths = [os.path.join(top, name)[2:] for top, _, names in os.walk(".") for name in names]
print(json.dumps({path: "link " + os.readlink(path) if os.path.islink(path) else
                  " ".join(["x" if os.stat(path).st_mode & 0o100 else "-", *open(path).read().split()])
                  for path in paths})))";

/// Follows the real tree, and the tree that the owner's changes alone would have made.
class Model {
 public:
  explicit Model(unsigned seed) : random_(seed) {}

  std::string make_files() {
    std::string script;
    for (int count = 0; count < 16; ++count) script += write(any_path(), true);
    return script;
  }

  /// Returns the script of one random change.
  std::string change(bool by_owner) {
    const std::string path = any_path();
    const Entry& entry = real[path];
    switch (entry.lines.empty() ? 3 + random_() % 4 : random_() % 9) {
      case 0:
      case 1:
      case 2:
        return edit(path, by_owner);
      case 3:
      case 4:
        return write(path, by_owner);
      case 5:
        set(path, {.target = fresh()}, by_owner);
        return "mkdir -p " + parent(path) + "; ln -sfn " + real[path].target + " " + path + "\n";
      case 6:
        return remove(random_() % 4 == 0 ? parent(path) : path, by_owner);
      case 7:
        return rename(path, any_path(), by_owner);
      default:
        return toggle_mode(path, by_owner);
    }
  }

  std::map<std::string, Entry> real;
  std::map<std::string, Entry> owners;
  std::set<std::string> by_owner;
  std::set<std::string> by_agent;

 private:
  static std::string parent(const std::string& path) { return fs::path(path).parent_path(); }
  std::string fresh() { return "w" + std::to_string(++words_); }
  std::string any_path() {
    const auto number = random_() % 24;
    return "d" + std::to_string(number % 6) + "/f" + std::to_string(number);
  }

  void set(const std::string& path, const Entry& entry, bool is_owners) {
    real[path] = entry;
    if (is_owners) owners[path] = entry;
    (is_owners ? by_owner : by_agent).insert(path);
  }

  std::string write(const std::string& path, bool is_owners) {
    Entry entry;
    std::string words;
    for (int line = 0; line < kLines; ++line) words += " " + entry.lines.emplace_back(fresh());
    set(path, entry, is_owners);
    return "mkdir -p " + parent(path) + "; rm -f " + path + "; printf '%s\\n'" + words + " >" +
           path + "\n";
  }

  /// The same edit goes to the owner's tree only if that has the line, and otherwise an undo has
  /// to find a conflict.
  std::string edit(const std::string& path, bool is_owners) {
    std::string& line = real[path].lines.at(random_() % kLines);
    const std::string old = std::exchange(line, fresh());
    if (is_owners) {
      auto& lines = owners[path].lines;
      const auto same = std::ranges::find(lines, old);
      if (same != lines.end()) *same = line;
      if (same == lines.end()) owners[path] = real[path];
    }
    (is_owners ? by_owner : by_agent).insert(path);
    const std::string sed = "'s/^" + old + "$/" + line + "/' " + path;
    return random_() % 2 == 0 ? "sed -i " + sed + "\n"
                              : "text=$(sed " + sed + "); echo \"$text\" >" + path + "\n";
  }

  std::string toggle_mode(const std::string& path, bool is_owners) {
    // Two changes of one bit cannot be told from none.
    if (!toggled_.insert(path).second) return "";
    const bool is_executable = real[path].is_executable ^= true;
    if (is_owners && !owners[path].lines.empty()) owners[path].is_executable = is_executable;
    if (is_owners && owners[path].lines.empty()) owners[path] = real[path];
    (is_owners ? by_owner : by_agent).insert(path);
    return std::string("chmod u") + (is_executable ? "+" : "-") + "x " + path + "\n";
  }

  std::string remove(const std::string& target, bool is_owners) {
    for (const auto& [path, entry] : real) {
      if (entry.exists() && (path == target || parent(path) == target)) set(path, {}, is_owners);
    }
    // A file that the agent has deleted has no directory to come back to.
    if (is_owners && parent(target).empty()) by_owner.insert(target);
    return "rm -rf " + target + "\n";
  }

  std::string rename(const std::string& from, const std::string& to, bool is_owners) {
    if (from == to) return "";
    set(to, real[from], is_owners);
    set(from, {}, is_owners);
    return "mkdir -p " + parent(to) + "; mv -T " + from + " " + to + "\n";
  }

  std::mt19937 random_;
  std::set<std::string> toggled_;
  int words_ = 0;
};

class RandomChanges : public History {
 protected:
  [[nodiscard]] Json files() const {
    return Json::parse(ada.run({"python3", "-c", kList}, {.cwd = project}).text());
  }

  void play(unsigned seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Model model(seed);
    owner("rm -rf ./*\n" + model.make_files()).check();
    model.by_owner.clear();
    const Agent agent = create();
    command({"checkpoint"}).check();
    const std::string start = steps()[0].at("step").dump();
    std::optional<Process> login;
    if (seed % 2 == 0) login = keep_busy(agent);
    for (int turn = 0; turn < 12; ++turn) {
      const bool by_owner = turn % 2 == 1;
      std::string script;
      for (int count = 0; count < (by_owner ? 2 : 4); ++count) script += model.change(by_owner);
      if (turn == 5 && !login) command({"stop"}).check();
      (by_owner ? owner(script) : agent.sh(script)).check();
    }
    const Json changed = files();
    const std::string whole = tree();

    const Result undone = command({"undo", "--to", start, "--json"});
    std::set<std::string> left;
    const Json report = Json::parse(undone.out);
    for (const Json& entry : report.at("left")) left.insert(entry.at("path").get<std::string>());
    EXPECT_THAT(undone, ExitsWith(left.empty() ? 0 : 1));
    const Json now = files();
    for (const auto& [path, entry] : model.real) {
      SCOPED_TRACE(path);
      ASSERT_EQ(changed.value(path, ""), entry.text());
      const bool is_contested =
          model.by_agent.contains(path) &&
          (model.by_owner.contains(path) || model.by_owner.contains(path.substr(0, 2)));
      EXPECT_TRUE(is_contested || !left.contains(path));
      EXPECT_EQ(now.value(path, ""), (left.contains(path) ? entry : model.owners[path]).text());
      if (is_contested) ++(left.contains(path) ? conflicts : merges);
    }
    EXPECT_THAT(command({"redo"}), Succeeds());
    EXPECT_EQ(tree(), whole);
    login.reset();
    command({"destroy", "site"}).check();
  }

  int conflicts = 0;
  int merges = 0;
};

IN_BOTH_MODES(RandomChanges);

TEST_P(RandomChanges, UndoLeavesTheOwnersChangesAndRedoBringsBackTheTree) {
  const char* chosen = std::getenv("AGENTUSER_TEST_SEEDS");
  std::istringstream seeds(chosen != nullptr ? chosen : "1 2 3 4");
  for (unsigned seed = 0; seeds >> seed;) play(seed);
  EXPECT_GT(conflicts, 0);
  EXPECT_GT(merges, 0);
}

}  // namespace
}  // namespace agentuser::lab
