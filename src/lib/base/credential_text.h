// Recognises credentials in names and text. It errs towards seeing one, because whatever is held
// back for that reason is named to its owner.
#pragma once

#include <string_view>

namespace agentuser::inline base {

/// Each level also finds what the ones before it find.
enum class Suspicion {
  /// Private keys, and tokens in a format that a provider has published. For other people's code.
  kKnownFormats,
  /// A password in a URL, and a literal value given to a name such as "token".
  kAssignments,
  /// Any word that looks random. For short text that starts a program, such as a hook.
  kRandomWords,
};

/// Takes time that is linear in the size of `text`.
bool holds_credential(std::string_view text, Suspicion suspicion = Suspicion::kAssignments);

/// Whether a setting, variable, header or flag of this name usually holds a credential.
bool is_secret_name(std::string_view name);
/// Whether the name or the value shows that this setting holds a credential. A switch, a small
/// number and a reference to a variable are none, whatever their name.
bool is_credential(std::string_view name, std::string_view value,
                   Suspicion suspicion = Suspicion::kAssignments);

/// Unlike a name, a key keeps changing between digits, small letters and capitals.
bool looks_random(std::string_view word);

}  // namespace agentuser::inline base
