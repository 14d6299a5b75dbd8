// The names of files that usually hold a secret, as gitignore patterns.
#pragma once

#include <string>
#include <vector>

namespace agentuser::tree {

inline std::vector<std::string> secret_patterns() {
  return {".env*", "*.pem", "*.key", "id_*", "!id_*.pub"};
}

}  // namespace agentuser::tree
