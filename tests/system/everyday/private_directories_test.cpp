// Directories whose program insists on mode 0700 and one owner: PostgreSQL's and GnuPG's.
#include "sharing/sharing_lab.h"

namespace agentuser::lab {
namespace {

class PrivateDirectory : public EitherMode {
 protected:
  /// Shell functions that take a directory. `visit` starts the database there, adds a row, prints
  /// how many it has, and stops it. `sign` prints GnuPG's warnings, and then "signed".
  static constexpr auto kFunctions = R"sh(
      PATH=$(echo /usr/lib/postgresql/*/bin):$PATH
      new_database() { initdb --no-sync --auth trust --username postgres "$1" >/dev/null; }
      visit() {
        local socket=$(mktemp -d)
        pg_ctl -s -D "$1" -l $socket/log -o "-F -h '' -k $socket" start ||
          { cat $socket/log >&2; return 1; }
        psql -qAt -h $socket -U postgres -c 'create table if not exists visits ()' \
          -c 'insert into visits default values' -c 'select count(*) from visits'
        pg_ctl -s -D "$1" stop
      }
      new_keyring() {
        mkdir -m 700 "$1"
        gpg -q --homedir "$1" --batch --passphrase '' --quick-gen-key ada@example.org ed25519
        gpgconf --homedir "$1" --kill gpg-agent
      }
      sign() {
        gpg -q --homedir "$1" --batch --sign </dev/null 2>&1 >/dev/null
        gpgconf --homedir "$1" --kill gpg-agent
        echo signed
      }
  )sh";

  Result outside(const std::string& script) const { return owner(kFunctions + script); }
  static Result inside(const Agent& agent, const std::string& script) {
    return agent.sh(kFunctions + script);
  }

  /// In `acl`, `status` names the directory. In `mapped` both sides own it, so there is no need.
  static void expect_named(const Agent& agent, const std::string& directory) {
    // A warning about a secret below the directory does not count.
    const auto names_it = testing::ContainsRegex(directory + "/?[^/a-z]");
    if (mapped()) {
      EXPECT_THAT(said(agent, "warnings")(), testing::Not(names_it));
    } else {
      EXPECT_TRUE(eventually(said(agent, "warnings"), names_it));
    }
  }

  void expect_all_returned() const {
    ada.agentuser({"destroy", "site"}).check();
    EXPECT_THAT(owner("find . ! -user ada; getfacl -RPs ."), PrintsExactly(""));
  }
};
IN_BOTH_MODES(PrivateDirectory);

TEST_P(PrivateDirectory, TheOwnersDatabaseStartsAfterCreate) {
  outside("new_database .pg").check();
  const Agent agent = create();
  ASSERT_THAT(outside("visit .pg"), PrintsExactly("1\n"));
  EXPECT_THAT(agent.sh("cat .pg/PG_VERSION"),
              mapped() ? Succeeds() : FailsWith("Permission denied"));
  EXPECT_THAT(outside("cat .pg/PG_VERSION >/dev/null; visit .pg"), PrintsExactly("2\n"));
  expect_named(agent, ".pg");
  expect_all_returned();
  EXPECT_THAT(owner("stat -c %a .pg"), PrintsExactly("700\n"));
}

TEST_P(PrivateDirectory, TheOwnerMakesADatabaseWhileTheSandboxRuns) {
  const Agent agent = create();
  agent.run({"true"}).check();
  ASSERT_THAT(outside("new_database .pg; visit .pg"), PrintsExactly("1\n"));
  ada.agentuser({"sync", "site"}).check();
  EXPECT_THAT(outside("visit .pg"), PrintsExactly("2\n"));
  expect_named(agent, ".pg");
}

TEST_P(PrivateDirectory, TheAgentsDatabaseStartsInEachLoginAndIsReturnedAtDestroy) {
  const Agent agent = create();
  ASSERT_THAT(inside(agent, "new_database .pg; visit .pg"), PrintsExactly("1\n"));
  ASSERT_THAT(inside(agent, "visit .pg"), PrintsExactly("2\n"));
  expect_named(agent, ".pg");
  ada.agentuser({"sync", "site"}).check();
  ada.agentuser({"stop", "site"}).check();
  EXPECT_THAT(inside(agent, "visit .pg"), PrintsExactly("3\n"));
  expect_all_returned();
  EXPECT_THAT(outside("visit .pg"), PrintsExactly("4\n"));
}

TEST_P(PrivateDirectory, GnuPgFindsNothingUnsafeOnEitherSide) {
  outside("new_keyring earlier-ring").check();
  const Agent agent = create();
  inside(agent, "new_keyring agents-ring").check();
  outside("new_keyring later-ring").check();
  ASSERT_THAT(inside(agent, "sign agents-ring"), PrintsExactly("signed\n"));
  ASSERT_THAT(outside("sign earlier-ring; sign later-ring"), PrintsExactly("signed\nsigned\n"));
  for (const char* ring : {"earlier-ring", "later-ring", "agents-ring"}) expect_named(agent, ring);
  expect_all_returned();
  EXPECT_THAT(outside("sign agents-ring"), PrintsExactly("signed\n"));
  EXPECT_THAT(outside("chmod 770 agents-ring; sign agents-ring"), Prints("unsafe permissions"));
}

}  // namespace
}  // namespace agentuser::lab
