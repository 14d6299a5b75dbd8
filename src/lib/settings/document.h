// A document is what an owner asked for and nothing more: the sparse JSON form of the settings
// file, such as {"limits": {"memory": "8G"}}, with every value in its canonical spelling.
// Everything here throws Error (kInvalid) on bad input.
#pragma once

#include "lib/protocol/json.h"
#include "lib/settings/settings.h"

namespace agentuser::settings {

/// What "~" and relative paths mean. Where one is empty, such paths are refused.
struct PathContext {
  std::string home;
  std::string cwd;
};

/// The text of a settings file. Errors name `file_name` and the line.
Json read_settings_toml(std::string_view text, const std::string& file_name,
                        const PathContext& paths);
/// A document with one key, from a command line: ("limits.memory", "8G"), or ("memory", "8G").
/// A list is a TOML array or a single item; hosts, presets and ports may also be joined by commas.
Json setting_from_text(const std::string& key, const std::string& value, const PathContext& paths);
/// Checks a document that comes from another process, and gives it the canonical spelling.
Json canonical_document(const Json& document);
/// Lists in `over` replace those in `base`. Variables in [env] are merged one by one.
Json merge_documents(Json base, const Json& over);

/// An edit is {"set": document, "add": document of lists, "remove": document of lists}, each
/// optional and applied in that order. Where `document` lacks a list, "add" and "remove" start from
/// the one in `list_defaults`, which is the policy's [defaults]. Checks everything.
Json apply_edit(const Json& document, const Json& edit, const Json& list_defaults);

/// Complete, in the form of a document. Besides the file's keys it has "limits.required", the names
/// of the limits that someone asked for, so that settings_from_json() is an exact inverse.
Json settings_to_json(const Settings& settings);
Settings settings_from_json(const Json& json);
/// A settings file that gives this document. Also takes the result of settings_to_json().
std::string settings_to_toml(const Json& document);

/// Every key, dotted, as `--set` takes it.
std::vector<std::string> setting_keys();
/// Throws unless an owner may set this variable in a sandbox. For [env] and for secrets.
void check_variable_name(std::string_view name);

/// The words that the settings file uses.
std::string_view name_of(ShareMode mode);
std::string_view name_of(GitMode mode);
std::string_view name_of(NetworkMode mode);
std::string_view name_of(RootLevel level);

}  // namespace agentuser::settings
