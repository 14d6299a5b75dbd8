// libFuzzer's entry. The variable FUZZ_TARGET chooses the parser.
#include <cstdint>

#include "targets.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* const name = std::getenv("FUZZ_TARGET");
  static const auto target = agentuser::fuzz::kTargets.at(name != nullptr ? name : "");
  target({reinterpret_cast<const char*>(data), size});
  return 0;
}
