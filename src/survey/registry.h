// The registries that an owner's package managers use, passed on without their credentials.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "discovery/preset.h"
#include "survey/owner.h"

namespace agentuser {

struct RegistryUrl {
  /// Without user, password, query or conda token.
  std::string url;
  /// With the port, if there is one.
  std::string host;
  bool had_credentials = false;
  /// Part of the path looks like a token, so the URL cannot be passed on.
  bool is_secret = false;
};

/// Empty unless the text is an http or https URL that is safe to write into a configuration file.
std::optional<RegistryUrl> parse_registry_url(std::string_view text);

/// What is learnt about one package manager's registries.
class Registries {
 public:
  /// Records a registry, and returns the URL to use inside, if there is one.
  std::optional<std::string> add(std::string_view url);
  /// As `add`, for a registry that takes the place of the package manager's own.
  std::optional<std::string> replace_default(std::string_view url);
  /// Records that the default registry is wanted, and that its address could not be found.
  void default_is_unknown() { is_unknown_ = true; }
  [[nodiscard]] bool has_replaced_default() const { return is_replaced_; }

  void report(const Preset& preset, const SurveyRequest& request, Survey& survey) const;

 private:
  std::set<std::string> hosts_;
  std::set<std::string> with_credentials_;
  bool is_replaced_ = false;
  bool is_unknown_ = false;
};

/// Adds the hosts, files and variables for the preset's package manager.
void survey_registries(const Owner& owner, const Preset& preset, const SurveyRequest& request,
                       Survey& survey);

}  // namespace agentuser
