#include "inside/layer/directories.h"

#include <fcntl.h>

#include "lib/base/text.h"

namespace agentuser::inside::layer {

Fd make_directories(const Fd& top, const std::string& path) {
  Fd reached = duplicate(top.get());
  for (const std::string& name : split(path.substr(1), '/')) {
    ::mkdirat(reached.get(), name.c_str(), 0755);
    reached = open_beneath(reached.get(), name, O_PATH);
    if (!reached) break;
  }
  return reached;
}

}  // namespace agentuser::inside::layer
