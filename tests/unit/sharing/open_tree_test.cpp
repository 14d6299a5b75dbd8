#include "lib/tree/open_tree.h"

#include <gtest/gtest.h>

namespace agentuser {
namespace {

TEST(MountPoint, IsFoundOnlyForANormalPath) {
  EXPECT_EQ(tree::mount_point_of("/"), "/");
  EXPECT_NE(tree::mount_point_of("/usr"), std::nullopt);
  for (const char* path : {"/usr/.", ".", "", "/usr/../usr"})
    ASSERT_EQ(tree::mount_point_of(path), std::nullopt) << path;
}

}  // namespace
}  // namespace agentuser
