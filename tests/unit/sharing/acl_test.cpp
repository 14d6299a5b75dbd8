#include "lib/tree/acl.h"
#include "lib/tree/ledger_writer.h"

#include <random>

#include "scratch_tree.h"

namespace agentuser {
namespace {

constexpr uid_t kOwner = 1000;
constexpr uid_t kAgent = 70'000;
constexpr uid_t kPeer = 70'001;
const Parties kParties{kOwner, kAgent, {kPeer}};

Acl acl(const char* text) { return parse_acl(text).value(); }

Permissions plain(mode_t mode, bool directory = false) {
  return {kOwner, directory, mode & 07000U, Acl::from_mode(mode)};
}

/// What chmod(2) does to a file that may have an ACL.
Permissions after_chmod(Permissions file, mode_t mode) {
  const Acl bits = Acl::from_mode(mode);
  file.access.user = bits.user;
  file.access.other = bits.other;
  (file.access.mask ? *file.access.mask : file.access.group) = bits.group;
  return file;
}

/// Linux's check, for user `uid`. Bit 0 of `groups` is the file's group, and bits 1 and 2 are the
/// groups 1 and 2.
bool allows(const Acl& list, id_t uid, unsigned groups, Rights wanted) {
  const auto has = [&](Rights rights) { return (rights & wanted) == wanted; };
  if (list.mask == 0U) return has((groups & 1U) != 0 ? 0 : list.other);
  if (list.users.contains(uid)) return has(list.effective(list.users.at(uid)));
  std::vector<Rights> matching;
  if ((groups & 1U) != 0) matching.push_back(list.effective(list.group));
  for (const auto& [gid, rights] : list.groups) {
    if ((groups >> gid & 1U) != 0) matching.push_back(list.effective(rights));
  }
  return matching.empty() ? has(list.other) : std::ranges::any_of(matching, has);
}

testing::AssertionResult widens_nobody(const Acl& before, const Acl& after) {
  for (const id_t uid : {1U, 2U, 3U}) {
    for (unsigned groups = 0; groups < 8; ++groups) {
      for (const Rights wanted : {1U, 2U, 4U, 6U}) {
        if (allows(after, uid, groups, wanted) && !allows(before, uid, groups, wanted)) {
          return testing::AssertionFailure()
                 << format_acl(before) << " became " << format_acl(after);
        }
      }
    }
  }
  return testing::AssertionSuccess();
}

class RandomAcls {
 public:
  unsigned below(unsigned bound) { return static_cast<unsigned>(random_() % bound); }

  Acl next(uid_t owner) {
    Acl list = Acl::from_mode(below(01000));
    for (const id_t uid : {1U, 2U, owner}) {
      if (below(2) == 0) list.users[uid] = below(8);
    }
    for (const id_t gid : {1U, 2U}) {
      if (below(2) == 0) list.groups[gid] = below(8);
    }
    if (!list.users.empty() || !list.groups.empty() || below(2) == 0) list.mask = below(8);
    return list;
  }

  Permissions file(bool directory, uid_t owner = kOwner) {
    Permissions made{owner, directory, 0, next(owner)};
    if (directory && below(2) == 0) made.defaults = next(owner);
    return made;
  }

 private:
  std::mt19937 random_{20'240'229};  // NOLINT(cert-msc*): seeded, so that a failure repeats
};

void expect_round_trip(const Permissions& original) {
  const Permissions granted = shared(original, kParties);
  const Acl& access = granted.access;
  ASSERT_EQ(access.effective(access.users.at(kAgent)), original.access.user);
  ASSERT_TRUE(widens_nobody(original.access, access));
  if (original.defaults) {
    ASSERT_TRUE(widens_nobody(*original.defaults, granted.defaults.value()));
  }
  ASSERT_EQ(shared(granted, kParties), granted) << format_acl(original.access);
  ASSERT_EQ(revoked(granted, original, {}, kParties), original) << format_acl(original.access);
}

TEST(AclRules, GrantAndRevokeAreExactForEveryMode) {
  for (mode_t mode = 0; mode < 010000; ++mode) {
    ASSERT_NO_FATAL_FAILURE(expect_round_trip(plain(mode, false)));
    ASSERT_NO_FATAL_FAILURE(expect_round_trip(plain(mode, true)));
  }
}

TEST(AclRules, GrantAndRevokeAreExactForRandomEarlierAcls) {
  RandomAcls random;
  for (int round = 0; round < 3000; ++round) {
    ASSERT_NO_FATAL_FAILURE(expect_round_trip(random.file(round % 2 == 0)));
  }
}

TEST(AclRules, AFileThatHadNoAclNeedsNoRecord) {
  for (mode_t mode = 0; mode < 01000; ++mode) {
    const Permissions original = plain(mode, mode % 2 == 0);
    ASSERT_EQ(revoked(shared(original, kParties), std::nullopt, {}, kParties), original);
  }
}

TEST(AclRules, AfterChmodsAndRepairsNobodyHasMoreThanWithoutAnAgent) {
  RandomAcls random;
  for (int round = 0; round < 4000; ++round) {
    const Permissions original = round % 2 == 0 ? plain(random.below(01000)) : random.file(false);
    // With a mask alone, chmod never reached the group's entry, which the rules cannot know.
    if (original.access.mask && !names_user(original, 1) && !names_user(original, 2)) continue;
    Permissions alone = original;
    Permissions file = shared(original, kParties);
    for (unsigned step = random.below(3); step < 3; ++step) {
      // An empty mask turns the ACL off, so a repair has nothing to be compared with.
      const mode_t mode = random.below(01000) | (alone.access.mask ? 040U : 0U);
      alone = after_chmod(alone, mode);
      file = after_chmod(file, mode);
      if (random.below(2) == 0) file = shared(file, kParties);
    }
    // A chmod that leaves what the grant wrote cannot be seen.
    if (file == shared(original, kParties)) continue;
    ASSERT_TRUE(widens_nobody(alone.access, file.access));
    file = revoked(file, original, {}, kParties);
    ASSERT_FALSE(names_user(file, kAgent));
    ASSERT_TRUE(widens_nobody(alone.access, file.access));
  }
}

TEST(AclRules, MakingAFileExecutableReachesTheGroup) {
  const Permissions changed = after_chmod(shared(plain(0644), kParties), 0775);
  EXPECT_EQ(revoked(changed, plain(0644), {}, kParties), plain(0755));
  EXPECT_EQ(revoked(shared(changed, kParties), plain(0644), {}, kParties), plain(0755));
}

TEST(AclRules, NewFilesInAPrivateDirectoryStayPrivate) {
  EXPECT_EQ(shared(plain(0700, true), kParties).defaults, acl("700/7,u1000=7,u70000=7"));
  EXPECT_EQ(shared(plain(01777, true), kParties).defaults, acl("775/7,u1000=7,u70000=7"));
}

TEST(AclRules, TheOwnerCanAlwaysReadTheAgentsFiles) {
  const Permissions closed{kAgent, true, 0, Acl::from_mode(0)};
  EXPECT_EQ(shared(closed, kParties).access, acl("000/5,u1000=5"));
}

TEST(AclRules, AnotherAgentsFileGivesNoMoreThanTheOwnerHas) {
  const Permissions file{kPeer, false, 0, acl("600/4,u1000=6")};
  EXPECT_EQ(shared(file, kParties).access.users.at(kAgent), kMayRead);
}

TEST(AclRules, TwoAgentsLeaveInEitherOrder) {
  const Parties second{kOwner, kPeer, {kAgent}};
  const Permissions original = plain(0750, true);
  const Permissions both = shared(shared(original, kParties), second);
  const Permissions first_gone = revoked(both, original, {}, kParties);
  EXPECT_EQ(first_gone, shared(original, second));
  EXPECT_EQ(revoked(first_gone, std::nullopt, {}, second), original);
  EXPECT_EQ(revoked(revoked(both, std::nullopt, {}, second), original, {}, kParties), original);
}

TEST(AclRules, HandingBackStripsWhatTheAgentAdded) {
  const Permissions file{kAgent, false, 06000, acl("777/7,u1=7,u2=7,u1000=7,u70000=7,g1=7")};
  EXPECT_EQ(handed_back(file, plain(0755, true), kParties), plain(0755));

  Permissions team = plain(0770, true);
  team.defaults = acl("770/7,u2=5");
  EXPECT_EQ(handed_back(file, team, kParties).access, acl("775/7,u2=5"));
}

TEST(AclRules, PrivacyLooksPastTheParties) {
  EXPECT_TRUE(is_private(shared(plain(0600), kParties), kParties));
  EXPECT_FALSE(is_private(plain(0640), kParties));
  EXPECT_FALSE(is_private({kOwner, false, 0, acl("600/4,u1=4")}, kParties));
}

using AclOnDisk = ScratchTree;

TEST_F(AclOnDisk, TheKernelKeepsWhatTheRulesWriteAndRestore) {
  sh("touch file; mkdir directory");
  const Parties parties = parties_of(config);
  const auto round_trip = [&](Inode& file) {
    file.refresh();
    const mode_t mode = file.mode();
    const Permissions original = file.permissions();
    repair(file, parties);
    file.refresh();
    const Permissions granted = file.permissions();
    ASSERT_EQ(granted, shared(original, parties));
    file.set_permissions(granted, revoked(granted, original, {}, parties));
    file.refresh();
    ASSERT_EQ(file.permissions(), original);
    ASSERT_EQ(file.mode(), mode);
  };
  RandomAcls random;
  for (const char* name : {"file", "directory"}) {
    Inode file = at(name);
    for (mode_t mode = 0; mode < 010000; ++mode) {
      ASSERT_EQ(::chmod(file.path().c_str(), mode), 0);
      ASSERT_NO_FATAL_FAILURE(round_trip(file));
    }
    for (int round = 0; round < 1000; ++round) {
      file.set_permissions(file.permissions(), random.file(file.is_directory(), parties.owner));
      ASSERT_NO_FATAL_FAILURE(round_trip(file));
    }
  }
}

}  // namespace
}  // namespace agentuser
