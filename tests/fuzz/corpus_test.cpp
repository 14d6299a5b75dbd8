#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <iterator>
#include <vector>

#include "targets.h"

namespace agentuser::fuzz {

TEST(Corpus, EverySampleAndEveryBeginningOfItKeepsItsTargetsProperties) {
  for (const auto& [name, target] : kTargets) {
    int samples = 0;
    for (const auto& entry : std::filesystem::directory_iterator(AGENTUSER_CORPUS "/" + name)) {
      std::ifstream file(entry.path(), std::ios::binary);
      const std::string sample(std::istreambuf_iterator<char>(file), {});
      for (std::size_t size = 0; size <= sample.size(); ++size) {
        // An allocation of its own, so that the sanitizer sees a read past its end.
        const std::vector<char> cut(sample.data(), sample.data() + size);
        EXPECT_NO_THROW(target({cut.data(), cut.size()})) << entry.path() << " cut at " << size;
      }
      ++samples;
    }
    EXPECT_GT(samples, 0) << name;
  }
}

}  // namespace agentuser::fuzz
