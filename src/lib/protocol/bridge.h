// What an agent's bridge is told, and what the programs inside may ask of it. A sandbox runs on
// through an upgrade, so a new member of these structs must be optional.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "lib/base/fields.h"

namespace agentuser::inline protocol {

enum class OpenUrls { kNever, kAsk, kAlways };
enum class Clipboard { kNever, kPaste, kAlways };

inline constexpr std::array<std::string_view, 3> kOpenUrlsNames{"never", "ask", "always"};
inline constexpr std::array<std::string_view, 3> kClipboardNames{"never", "paste", "always"};

/// The defaults of these two structs lend nothing, which is what an older record must get.
struct GitSettings {
  bool fetch = false;
  /// Patterns of branch names, in which "*" also matches a slash.
  std::vector<std::string> push;
  bool force_push = false;

  [[nodiscard]] bool lends() const { return fetch || !push.empty(); }
  bool operator==(const GitSettings&) const = default;
  AGENTUSER_FIELDS(fetch, push, force_push)
};

struct DesktopSettings {
  OpenUrls open_urls = OpenUrls::kNever;
  Clipboard clipboard = Clipboard::kNever;
  bool notify = false;

  bool operator==(const DesktopSettings&) const = default;
  AGENTUSER_FIELDS(open_urls, clipboard, notify)
};

/// From the planner. The bridge reads it again for each request.
struct BridgeConfig {
  std::string name;
  GitSettings git;
  DesktopSettings desktop;
  /// The owner's and the policy's host rules.
  std::vector<std::string> deny;
  /// The policy's bound on local addresses, if it has one.
  std::optional<std::vector<std::string>> local_allow;
  std::vector<std::string> sign_in_addresses;

  AGENTUSER_FIELDS(name, git, desktop, deny, local_allow, sign_in_addresses)
};

/// A remote that the owner wrote in the project's repository.
struct Remote {
  std::string name;
  std::string url;
  /// Empty for a submodule's.
  std::vector<std::string> push_urls;

  bool operator==(const Remote&) const = default;
  AGENTUSER_FIELDS(name, url, push_urls)
};

/// In a repository's configuration: a URL there that an agent wrote, and that is never lent.
inline constexpr char kAgentsRemoteKey[] = "agentuser.agentsremote";

/// From agentuser-toolchains. It may hold a credential, so it goes past the planner.
struct LentRemotes {
  std::vector<Remote> remotes;
  /// The settings and the variables with which the owner's git reaches a server.
  std::vector<std::pair<std::string, std::string>> settings;
  std::vector<std::string> variables;

  AGENTUSER_FIELDS(remotes, settings, variables)
};

/// A request is one packet: one of these words and its arguments, with a space before each. A
/// remote's URL comes last.
inline constexpr char kFetchRequest[] = "fetch";
inline constexpr char kPushRequest[] = "push";
/// These two take an object's hash and size before the URL.
inline constexpr char kLfsDownloadRequest[] = "lfs-download";
inline constexpr char kLfsUploadRequest[] = "lfs-upload";
inline constexpr char kOpenRequest[] = "open";
inline constexpr char kImageRequest[] = "image";
inline constexpr std::size_t kMaxBridgePacket = 8192;

/// The first byte of each packet of the reply. Text for a person follows it.
enum class BridgeReply : char {
  /// More follows.
  kNote = 'n',
  /// It carries the descriptor of a stream or a file, and more may follow.
  kDescriptor = 'f',
  kDone = 'd',
  kRefused = 'r',
};

}  // namespace agentuser::inline protocol
