#include "inside/sudo/request.h"

#include <gmock/gmock.h>

#include "lib/base/error.h"

namespace agentuser::inside::sudo {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(SudoRequest, OptionsAndAssignmentsEndAtTheCommand) {
  const Request request = parse_request(
      {"sudo", "-nE", "A=1", "--user=postgres", "--preserve-env=B,C", "psql", "-u", "D=2"});
  EXPECT_EQ(request.user, "postgres");
  EXPECT_TRUE(request.keeps_environment);
  EXPECT_THAT(request.kept, ElementsAre("B", "C"));
  EXPECT_THAT(request.assignments, ElementsAre("A=1"));
  EXPECT_THAT(request.command, ElementsAre("psql", "-u", "D=2"));
  EXPECT_THAT(parse_request({"sudo", "--", "A=1"}).command, ElementsAre("A=1"));
  EXPECT_THAT(parse_request({"sudo", "./a=b"}).command, ElementsAre("./a=b"));
}

TEST(SudoRequest, NamesWhatItCannotUse) {
  const auto parsing = [](const std::vector<std::string>& arguments) {
    return [arguments] { parse_request(arguments); };
  };
  EXPECT_THAT(parsing({"sudo", "--chroot=/x", "ls"}), ThrowsMessage<Error>(HasSubstr("--chroot")));
  EXPECT_THAT(parsing({"sudo", "-n", "-u"}), ThrowsMessage<Error>(HasSubstr("-u")));
  EXPECT_THAT(parsing({"sudo", "-n"}), ThrowsMessage<Error>(HasSubstr("no command")));
  EXPECT_NO_THROW(parse_request({"sudo", "-v"}));
}

TEST(SudoRequest, AShellExpandsOnlyVariables) {
  EXPECT_EQ(shell_line({"echo", "$HOME; `id` $(id) \"\\"}),
            R"("echo" "$HOME; \`id\` \$(id) \"\\")");
}

}  // namespace
}  // namespace agentuser::inside::sudo
