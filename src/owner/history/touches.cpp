#include "owner/history/touches.h"

#include "owner/history/store.h"

namespace agentuser::owner::history {

std::string pack_touches(const Touches& touches) {
  std::string packed;
  for (const auto& [path, touch] : touches) {
    packed += {static_cast<char>('0' + touch.contents), static_cast<char>('0' + touch.attributes),
               touch.replaced ? '1' : '0'};
    packed += path + '\0';
  }
  return packed;
}

Touches unpack_touches(std::string_view packed) {
  Touches touches;
  for (const std::string& entry : unpack_paths(packed)) {
    if (entry.size() < 4) continue;
    touches[entry.substr(3)] = {static_cast<Actors>(entry[0]) & 7U,
                                static_cast<Actors>(entry[1]) & 7U, entry[2] == '1'};
  }
  return touches;
}

}  // namespace agentuser::owner::history
