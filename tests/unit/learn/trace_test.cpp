#include "cli/learn/trace.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

namespace agentuser::cli::learn {
namespace {

constexpr std::string_view kSample =
    R"(7     execve("/a/run", [...], 0x7ffd /* 9 vars */) = -1 ENOENT (No such file or directory)
7     access("here", R_OK) = -1 ENOENT (No such file or directory)
8     openat(AT_FDCWD</p/s\76b>, "../x.h", O_RDONLY|O_NOCTTY) = -1 ENOENT (No such file or directory)
8     access("there", R_OK) = -1 ENOENT (No such file or directory)
8     newfstatat(3</d>, "q\"\\\n\303\251", 0x7ffd, 0) = -1 ENOENT (No such file or directory)
8     statx(AT_FDCWD, "/plain", 0, 0, 0x7ffd) = -1 ENOENT (No such file or directory)
8     openat(AT_FDCWD</p>, "/written", O_WRONLY|O_CREAT, 0666) = -1 ENOENT (No such file or directory)
8     unlink("/removed") = -1 ENOENT (No such file or directory)
8     stat("/closed = -1 ENOENT", 0x7ffd) = -1 EACCES (Permission denied)
8     stat("/nul\0", 0x7ffd) = -1 ENOENT (No such file or directory)
8     stat("/cut)";

TEST(Trace, HoldsWhatWasMissingForReading) {
  EXPECT_THAT(parse_trace(kSample, "/p").missed,
              testing::UnorderedElementsAre("/a/run", "/p/here", "/p/s>b/../x.h", "/p/s>b/there",
                                            "/d/q\"\\\n\xC3\xA9", "/plain"));
}

TEST(Trace, StopsAtItsLimit) {
  std::string text;
  for (std::size_t index = 0; index <= kMaxMissedPaths; ++index) {
    text += fmt::format("1 stat(\"/{}\") = -1 ENOENT\n", index);
  }
  const Trace trace = parse_trace(text, "/p");
  EXPECT_TRUE(trace.is_cut_short);
  EXPECT_EQ(trace.missed.size(), kMaxMissedPaths);
}

TEST(Trace, GivesOnlyAbsolutePathsHoweverItIsDamaged) {
  std::mt19937 random(11);
  for (int round = 0; round < 2000; ++round) {
    std::string text(kSample);
    for (int change = 0; change < 12; ++change) {
      text[random() % text.size()] = "\"\\<>(, \n0"[random() % 10];
    }
    for (const std::string& path :
         parse_trace(text.substr(0, random() % text.size()), "/p").missed) {
      ASSERT_TRUE(path.starts_with('/') && path.find('\0') == path.npos) << text;
    }
  }
}

}  // namespace
}  // namespace agentuser::cli::learn
