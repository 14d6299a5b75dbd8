#include <fcntl.h>

#include "lib/tree/ledger.h"
#include "owner/keeper/granter.h"
#include "scratch_tree.h"

namespace agentuser {
namespace {

using namespace owner::keeper;

class Grant : public ScratchTree {
 protected:
  void grant() {
    const LedgerWriter ledger(open_ledger(config.ledger_path()));
    Granter({config, trees, ledger, warnings,
             [](const std::string& path) { return path.ends_with("hidden"); },
             [](const Inode&) { return false; }})
        .grant_all(counter);
  }

  [[nodiscard]] bool is_shared(const std::string& name) const {
    return names_user(at(name).permissions(), kAgentUid);
  }

  [[nodiscard]] std::optional<mode_t> recorded_mode(const std::string& name) const {
    const Inode file = at(name);
    const auto original = Ledger(config.ledger_path()).original(file.id(), file.permissions());
    return original ? std::optional(original->access.mode()) : std::nullopt;
  }

  FileWarnings warnings;
};

TEST_F(Grant, LeavesAloneWhatLeadsOutside) {
  sh("touch ../out plain twin1 hidden; ln ../out hard; ln twin1 twin2; ln -s ../out soft\n"
     "ln -s .. up; mkfifo pipe; sleep 0.05");
  grant();
  EXPECT_TRUE(is_shared("plain"));
  EXPECT_TRUE(is_shared("twin1"));
  EXPECT_FALSE(is_shared("hard"));
  EXPECT_FALSE(is_shared("pipe"));
  EXPECT_FALSE(is_shared("hidden"));
  EXPECT_FALSE(names_user(open_exactly(base)->permissions(), kAgentUid));
  EXPECT_THAT(report({.warnings = warnings}).warnings,
              testing::ElementsAre(testing::EndsWith("shared: hard")));
}

TEST_F(Grant, ALinkThatIsRenamedDuringARoundIsNotCountedTwice) {
  sh("touch ../one ../two; mkdir a; ln ../one x; ln ../two a/z; sleep 0.05");
  const LedgerWriter ledger(open_ledger(config.ledger_path()));
  Granter granter({config, trees, ledger, warnings, [](const std::string&) { return false; },
                   [](const Inode&) { return false; }});
  for (const char* name : {"/x", "/a/z"}) granter.grant(top + name, false, counter);
  sh("mv x y; mv a b; sleep 0.05");
  for (const char* name : {"/y", "/b/z"}) granter.grant(top + name, false, counter);
  EXPECT_FALSE(granter.finish());
  EXPECT_FALSE(is_shared("y") || is_shared("b/z"));
  sh("rm ../one ../two");
  grant();
  EXPECT_TRUE(is_shared("y") && is_shared("b/z"));
}

TEST_F(Grant, SpansBatchesAndRecordsEachFileOnce) {
  sh("seq 9000 | xargs touch");
  grant();
  const auto size = std::filesystem::file_size(config.ledger_path());
  grant();
  EXPECT_EQ(std::filesystem::file_size(config.ledger_path()), size);
  const Ledger ledger(config.ledger_path());
  for (int number = 1; number <= 9000; ++number) {
    const Inode file = at(std::to_string(number));
    ASSERT_TRUE(names_user(file.permissions(), kAgentUid));
    ASSERT_TRUE(ledger.original(file.id(), {}));
  }
}

TEST_F(Grant, ATornLedgerLosesOnlyItsLastLine) {
  sh("touch first; chmod 640 first");
  grant();
  const std::string whole = read_file(config.ledger_path());
  const std::string line =
      LedgerWriter::line_for(at("first").id(), {.access = Acl::from_mode(0777)});
  for (std::size_t length = 0; length + 1 < line.size(); ++length) {
    write_all(open_file(config.ledger_path(), O_WRONLY | O_TRUNC).get(),
              whole + line.substr(0, length) + std::string(length % 3, '\0'));
    ASSERT_EQ(recorded_mode("first"), 0640U);
  }
  sh("touch ../second; chmod 604 ../second; mv ../second .");
  grant();
  EXPECT_EQ(recorded_mode("second"), 0604U);
}

TEST_F(Grant, RefusesALaterLedger) {
  replace_file(config.ledger_path(), "agentuser ledger 2\n", 0600);
  EXPECT_THAT([&] { Ledger{config.ledger_path()}; },
              testing::ThrowsMessage<Error>(testing::HasSubstr("another version")));
}

using Walk = ScratchTree;

TEST_F(Walk, ComesBackFromAnyDepth) {
  constexpr std::size_t kDepth = 1500;
  Fd level = duplicate(trees.all().front().top.fd());
  for (std::size_t depth = 0; depth < kDepth; ++depth) {
    for (const char* name : {"before", "down", "after"}) {
      ASSERT_EQ(::mkdirat(level.get(), name, 0755), 0);
    }
    level = Fd(::openat(level.get(), "down", O_PATH));
  }
  std::size_t entries = 0;
  std::size_t deepest = 0;
  walk(trees.all().front().top.fd(), ".", top, [&](const WalkEntry& entry) {
    ++entries;
    deepest = std::max(deepest, entry.depth);
    return Inode::open(entry.directory, entry.name).value().reopen();
  });
  EXPECT_EQ(entries, 3 * kDepth + 1);
  EXPECT_EQ(deepest, kDepth);
}

}  // namespace
}  // namespace agentuser
