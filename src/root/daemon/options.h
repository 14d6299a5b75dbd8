// The JSON object that comes with a call, read with a type for each key.
#pragma once

#include <cstdint>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <vector>

#include "lib/protocol/json.h"

namespace agentuser::root::daemon {

class Options {
 public:
  /// Throws unless `text` is empty or an object that has only `known` keys.
  Options(const std::string& text, const std::vector<std::string>& known);

  /// Each throws if the key is there with another type.
  [[nodiscard]] bool flag(const char* key) const;
  [[nodiscard]] std::uint64_t number(const char* key, std::uint64_t otherwise) const;
  [[nodiscard]] std::optional<std::string> text(const char* key) const;
  [[nodiscard]] std::string required_text(const char* key) const;
  [[nodiscard]] Json object(const char* key) const;
  [[nodiscard]] std::optional<std::map<std::string, std::string>> texts(const char* key) const;

 private:
  const Json* find(const char* key, bool (Json::*has_type)() const noexcept,
                   const char* type) const;

  Json values_;
};

}  // namespace agentuser::root::daemon
