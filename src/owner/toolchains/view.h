// The part of an owner's machine that a sandbox is shown, and the rules for what never is.
#pragma once

#include "lib/protocol/owner_tools.h"
#include "lib/protocol/toolchains.h"
#include "owner/toolchains/private_paths.h"
#include "owner/toolchains/remedies.h"

namespace agentuser::owner::toolchains {

/// The number of mounts is limited, because each one costs time at every start.
inline constexpr std::size_t kMaxExposed = 512;

class View {
 public:
  View(const OwnerFiles& files, const ToolsRequest& request, const Omissions& left_out);

  /// Shows a file or directory, with the symlinks that lead to it. False if it is missing or must
  /// not be shown; the owner is told unless it was missing.
  bool show(const std::string& path);
  /// Makes what matches the pattern unreadable, if it turns out to be shown.
  void hide(const std::string& pattern);
  /// Hides the history of the owner's projects, if a directory above it is shown.
  void hide_history();
  /// Keeps the symlinks on the way to a path that is shown in whole or in part, and returns a
  /// spelling of it that works inside. Empty if nothing of it is shown.
  std::optional<std::string> path_inside(const std::string& path);
  /// Whether a setting that names this absolute path can be passed on as it is.
  bool works_inside(const std::string& path);
  /// Makes a path in the owner's home lead to `target` in the agent's.
  void link_to_home(const std::string& path, const std::string& target);
  /// Gives the agent a directory of its own at this path, which need not exist yet. Of what is in
  /// the owner's, only directories can then be shown. False if the place is not fit for that.
  bool add_store(const std::string& path, const std::string& name);
  /// The same, unless the owner's directory turns out to be visible as a whole.
  bool add_downloads(const std::string& path, const std::string& name);

  /// Whether all that is at this real path is visible inside.
  [[nodiscard]] bool is_visible(const std::string& path) const;
  /// The git checkout of another project that holds `path`.
  [[nodiscard]] std::optional<std::string> checkout_around(const std::string& path) const;
  [[nodiscard]] const PrivatePlaces& places() const { return places_; }

  /// Fills in `expose`, `hide`, `links` and `stores`.
  void finish(OwnerTools& tools) const;

 private:
  [[nodiscard]] std::optional<std::string> why_not_shown(const std::string& path) const;
  [[nodiscard]] bool is_in_home(const std::string& path) const;
  [[nodiscard]] bool holds_only_certificates(const std::string& path) const;
  [[nodiscard]] std::string store_around(const std::string& path) const;
  void keep_links(const Resolved& resolved);

  const OwnerFiles& files_;
  const ToolsRequest& request_;
  Omissions left_out_;
  PrivatePlaces places_;
  /// What `files.expose` and the policy show already.
  std::vector<std::string> exposed_by_settings_;
  std::set<std::string> shown_;
  std::set<std::string> hidden_;
  std::map<std::string, std::string> links_;
  std::map<std::string, std::string> links_to_home_;
  std::map<std::string, std::string> stores_;
  /// The names of the stores that hold downloads.
  std::set<std::string> downloads_;
  /// Paths, by the reason why they are not shown.
  std::map<std::string, std::set<std::string>> refused_;
};

}  // namespace agentuser::owner::toolchains
