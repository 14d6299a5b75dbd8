// An agent's settings, complete and valid.
#pragma once

#include <chrono>
#include <map>
#include <string>
#include <vector>

#include "lib/protocol/bridge.h"
#include "lib/protocol/modes.h"

namespace agentuser::settings {

struct FileSettings {
  /// These three are absolute and normal: "~" and relative paths are resolved on the way in.
  std::vector<std::string> expose;
  std::vector<std::string> writable;
  std::vector<std::string> copy;
  /// gitignore patterns.
  std::vector<std::string> hide;
  std::vector<std::string> protect;
  GitMode git = GitMode::kGuarded;

  bool operator==(const FileSettings&) const = default;
};

/// "8081:8080" is {8081, 8080}, and 3000 is {3000, 3000}.
struct PortMapping {
  std::uint16_t outside = 0;
  std::uint16_t inside = 0;

  bool operator==(const PortMapping&) const = default;
};

struct NetworkSettings {
  NetworkMode mode = NetworkMode::kInternet;
  /// Host rules in their canonical spelling.
  std::vector<std::string> allow;
  std::vector<std::string> deny;
  /// No list is "auto", and an empty one is "none".
  std::optional<std::vector<PortMapping>> publish;

  bool operator==(const NetworkSettings&) const = default;
};

struct Settings {
  /// Empty when the presets are those whose program is on the owner's PATH.
  std::optional<std::vector<std::string>> presets;
  ShareMode share = ShareMode::kAcl;
  /// Counted from creation.
  std::optional<std::chrono::seconds> expires;
  /// The interactive shell, as a name or a path. Empty for the owner's own.
  std::string shell;
  bool shares_sign_in = false;
  FileSettings files;
  /// In bytes. Zero is "off".
  std::uint64_t history_size = std::uint64_t{2} << 30U;
  NetworkSettings network;
  GitSettings git;
  DesktopSettings desktop;
  Limits limits;
  bool user_namespaces = false;
  bool gpu = false;
  RootLevel root = RootLevel::kNone;
  std::map<std::string, std::string> env;

  bool operator==(const Settings&) const = default;
};

}  // namespace agentuser::settings
