#include "root/agents/record.h"

#include <gmock/gmock.h>

#include "lib/base/error.h"

namespace agentuser::root::agents {
namespace {

Record sample_record() {
  Record record{
      .name = AgentName("site"),
      .uid = 65540,
      .owner_uid = 1000,
      .owner_gid = 100,
      .owner_name = "ada.lovelace@lab",
      .created = Time(std::chrono::seconds(1'800'000'000)),
      .phase = Phase::kChanging,
      .document = {{"share", "mapped"}},
      .environment = {{"PATH", "/bin"}},
      .ssh_key = "ssh-ed25519 AAAA",
      .grant = {.settings = {{"share", "acl"}}, .trees = {{.path = "/home/ada/site", .inode = 7}}},
      .lease = Lease{42, "boot/1"}};
  record.outgoing = record.grant;
  record.grant.settings["share"] = "mapped";
  return record;
}

TEST(Record, ComesBackAsItWasWritten) {
  const std::string text = record_to_text(sample_record());
  const Record read = record_from_text(text, "record.json");
  EXPECT_EQ(record_to_text(read), text);
  EXPECT_EQ(read.outgoing.value().mode(), ShareMode::kAcl);
  EXPECT_EQ(read.grant.mode(), ShareMode::kMapped);
  EXPECT_EQ(format_time(read.created), "2027-01-15T08:00:00Z");
}

TEST(Record, OfANewerFormatOrCutShortIsRefused) {
  Json newer = Json::parse(record_to_text(sample_record()));
  newer["format"] = 2;
  EXPECT_THAT([&] { record_from_text(newer.dump(), "record.json"); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("newer")));
  EXPECT_THROW(record_from_text(record_to_text(sample_record()).substr(0, 100), "record.json"),
               Error);
}

TEST(Units, ALoginsNameHoldsNoTextOfItsServiceButLettersAndDigits) {
  const units::Unit scope =
      units::AgentUnits(1000, 65540).login_unit({77, 1'800'000'000, "su-l\n%i"});
  EXPECT_EQ(scope.name, "agentuser-login-65540-77-1800000000-su_l__i.scope");
  EXPECT_EQ(units::parse_login_name(scope.name).value().leader, 77);
  EXPECT_FALSE(units::parse_login_name("agentuser-keeper-65540.service"));
}

}  // namespace
}  // namespace agentuser::root::agents
