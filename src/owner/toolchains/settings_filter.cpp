#include "owner/toolchains/settings_filter.h"

#include <nlohmann/json.hpp>

#include "lib/base/credential_text.h"
#include "lib/base/wildcards.h"
#include "lib/presets/variables.h"
#include "owner/toolchains/named_files.h"

namespace agentuser::owner::toolchains {
namespace {

using Keys = std::vector<std::string>;

constexpr std::array kCertificateKeys = {"cafile", "cert", "cainfo", "ssl_verify", "*CaFilePath"};
constexpr std::array kCommandKeys = {"command", "args", "notify", "bash", "*-cmd"};
constexpr std::array kIndexKeys = {"*registr*", "*index*", "*channel*", "source",
                                   "*mirror*",  "*scopes", "find-links"};
/// These say where a tool writes, and the agent has places of its own.
constexpr std::array kPlaceKeys = {"*cache*", "*prefix", "*dir",   "*dirs", "*folder",
                                   "tmp",     "log*",    "GOPATH", "GOBIN", "*config"};

class SettingsFilter {
 public:
  SettingsFilter(const Owner& owner, Carried& carried, const std::string& file,
                 const presets::Seed& rules, PackageIndexes* indexes)
      : owner_(owner),
        carried_(carried),
        file_(owner.files.abbreviated(file)),
        carry_(parsed(rules.carry)),
        omit_(parsed(rules.omit)),
        skip_(parsed(rules.skip)),
        entries_(parsed(rules.entries)),
        paths_(parsed(rules.paths)),
        indexes_(indexes) {}

  // NOLINTBEGIN(misc-no-recursion): the parsers have bounded the depth.
  /// `name` is the nearest key that is not an index of a list.
  Json members(const Json& value, const std::string& name, bool is_carried) {
    Json kept(value.type());
    for (const auto& item : value.items()) {
      keys_.push_back(item.key());
      auto member = filtered(item.value(), value.is_array() ? name : item.key(), is_carried);
      keys_.pop_back();
      if (member) (value.is_array() ? kept.emplace_back() : kept[item.key()]) = std::move(*member);
    }
    return kept;
  }

 private:
  std::optional<Json> filtered(const Json& value, const std::string& name, bool is_carried) {
    is_carried = is_carried || is_among(carry_);
    const bool leads_to_carried = value.is_structured() && is_among(carry_, true);
    if (is_among(skip_) || (!is_carried && !leads_to_carried)) return std::nullopt;
    if (is_among(omit_)) {
      carried_.left_out.add(label(), "cannot work in a sandbox",
                            "set it in the agent's own file, if it has a use there");
    } else if (holds_credential(
                   name, indexes_ != nullptr ? Suspicion::kRandomWords : Suspicion::kAssignments) ||
               (is_among(entries_) && entry_has_credential(value, name))) {
      leave_out_credential();
    } else if (names_proxy(name) && !value.is_boolean()) {
      carried_.left_out.proxy(label());
    } else if (value.is_structured()) {
      return structure(value, name, is_carried);
    } else if (value.is_string()) {
      return text(name, value.get<std::string>());
    } else if (!is_credential(name, value.is_null() ? "" : dump_json(value))) {
      return value;
    } else {
      leave_out_credential();
    }
    return std::nullopt;
  }

  std::optional<Json> structure(const Json& value, const std::string& name, bool is_carried) {
    Json kept = members(value, name, is_carried);
    // An index that has lost its address would make its whole file invalid.
    const bool is_maimed = value.is_object() && value.contains("url") && !kept.contains("url");
    if (is_maimed || (kept.empty() && !(is_carried && value.empty()))) return std::nullopt;
    return kept;
  }

  [[nodiscard]] bool entry_has_credential(const Json& value, const std::string& name) const {
    if (value.is_string()) return may_be_credential(owner_, name, value.get<std::string>());
    if (!value.is_structured()) return false;
    // A flag and its value are two items of a list.
    std::string command;
    for (const auto& item : value.items()) {
      if (entry_has_credential(item.value(), value.is_array() ? "" : item.key())) return true;
      if (value.is_array() && item.value().is_string())
        command += " " + item.value().get<std::string>();
    }
    return may_be_credential(owner_, "", command);
  }
  // NOLINTEND(misc-no-recursion)

  std::optional<Json> text(const std::string& name, std::string value) {
    if (indexes_ != nullptr && !clean_addresses(value)) return std::nullopt;
    if (is_credential(name, value) || (indexes_ != nullptr && uses_missing_variable(value))) {
      leave_out_credential();
      return std::nullopt;
    }
    const std::string path = owner_.with_home(value);
    if (path.starts_with('/') &&
        (matches_any(name, kCertificateKeys, FNM_CASEFOLD) ||
         presets::kind_of_variable(name) == presets::VariableKind::kCertificates)) {
      return carry_certificates(owner_, carried_, name, path);
    }
    if (indexes_ != nullptr) return path.starts_with('/') ? tool_path(name, path) : value;
    if (path.starts_with('/') && is_among(paths_)) {
      carry_unless_project(owner_, carried_, path);
    } else if (matches_any(name, kCommandKeys)) {
      carry_command(owner_, carried_, path_exists(path) ? Keys{value} : quoted_words(value));
    } else if (path.starts_with('/') && path.ends_with(".md") && keys_.front() != "permissions") {
      carry_file(owner_, carried_, path);
    }
    return value;
  }

  std::optional<Json> tool_path(const std::string& name, const std::string& path) {
    if (is_within_any(path, owner_.request.trees)) return path;
    if (matches_any(name, kPlaceKeys, FNM_CASEFOLD)) return std::nullopt;
    carried_.programs.show(path);
    if (carried_.view.works_inside(path)) return path;
    carried_.left_out.to_expose(label(), "names a path that the agent cannot see");
    return std::nullopt;
  }

  /// False if every address had to go.
  bool clean_addresses(std::string& value) {
    if (value.find("://") == value.npos) return true;
    const bool is_index = std::ranges::any_of(
        keys_, [](const std::string& key) { return matches_any(key, kIndexKeys, FNM_CASEFOLD); });
    Keys kept;
    for (const std::string& word : words(value)) {
      // cargo writes its protocol in front, as "sparse+".
      const std::size_t start = word.starts_with("sparse+") ? word.find('+') + 1 : 0;
      const auto parsed = parse_index_url(word.substr(start));
      const bool is_address = to_lower(word.substr(start)).starts_with("http");
      if (is_address && (!parsed || parsed->had_credentials || parsed->is_secret))
        carried_.left_out.credential("part of " + label());
      if (!is_address) {
        kept.push_back(word);
      } else if (parsed && !parsed->is_secret) {
        kept.push_back(word.substr(0, start) + parsed->url);
        if (is_index) indexes_->add(parsed->url);
      }
    }
    value = join(kept, " ");
    return !kept.empty();
  }

  /// Such a reference is nearly always to a token, and some tools stop if it is unset.
  [[nodiscard]] bool uses_missing_variable(const std::string& value) const {
    const std::size_t start = value.find("${");
    if (start == value.npos) return false;
    const std::string name = value.substr(start + 2, value.find('}', start) - start - 2);
    return name != "HOME" && !owner_.gives(name) &&
           std::ranges::count(owner_.request.secret_names, name) == 0;
  }

  static std::vector<Keys> parsed(const Keys& patterns) {
    std::vector<Keys> split_patterns;
    for (const std::string& pattern : patterns) split_patterns.push_back(split(pattern, '.'));
    return split_patterns;
  }

  /// Whether one of the patterns matches the present keys or, with `or_below`, keys below them.
  [[nodiscard]] bool is_among(const std::vector<Keys>& patterns, bool or_below = false) const {
    const auto matches = [&](const std::string& key, const std::string& part) {
      if (part == "${project}") return key == owner_.variables.project;
      return ::fnmatch(part.c_str(), key.c_str(), 0) == 0;
    };
    return std::ranges::any_of(patterns, [&](const Keys& pattern) {
      return (or_below ? pattern.size() >= keys_.size() : pattern.size() == keys_.size()) &&
             std::equal(keys_.begin(), keys_.end(), pattern.begin(), matches);
    });
  }

  void leave_out_credential() const {
    if (keys_.size() == 2 && keys_.front() == "env" &&
        !holds_credential(keys_.back(), Suspicion::kRandomWords)) {
      carried_.left_out.credential_in_variable(keys_.back());
    } else {
      carried_.left_out.credential(label());
    }
  }

  [[nodiscard]] std::string label() const { return setting_label(file_, keys_); }

  const Owner& owner_;
  Carried& carried_;
  const std::string file_;
  const std::vector<Keys> carry_;
  const std::vector<Keys> omit_;
  const std::vector<Keys> skip_;
  const std::vector<Keys> entries_;
  const std::vector<Keys> paths_;
  PackageIndexes* indexes_;
  Keys keys_;
};

}  // namespace

Json filter_settings(const Owner& owner, Carried& carried, const Json& settings,
                     const std::string& file, const presets::Seed& rules, PackageIndexes* indexes) {
  return SettingsFilter(owner, carried, file, rules, indexes).members(settings, "", false);
}

Json filter_file(const Owner& owner, Carried& carried, const std::string& file, Format format,
                 PackageIndexes& indexes) {
  return filter_settings(owner, carried, read_settings(owner.files, file, format, carried.left_out),
                         file, all_settings(), &indexes);
}

const presets::Seed& all_settings() {
  static const presets::Seed kRules{.carry = {"*"}};
  return kRules;
}

bool names_proxy(const std::string& name) {
  constexpr std::array kNames = {"proxy",     "http*proxy", "all_proxy",
                                 "ftp_proxy", "no*proxy",   "proxy_servers"};
  return matches_any(name, kNames, FNM_CASEFOLD);
}

bool may_be_credential(const Owner& owner, const std::string& name, std::string value) {
  // The path of a home or a project is no secret, however random it looks.
  for (const std::string& known : {owner.variables.project, owner.variables.home}) {
    std::string shorter;
    std::size_t from = 0;
    for (std::size_t at = 0; (at = value.find(known, from)) != value.npos; from = at + known.size())
      shorter.append(value, from, at - from).append("~");
    value = shorter.append(value, from);
  }
  return is_credential(name, value, Suspicion::kRandomWords);
}

std::string setting_label(const std::string& file, const std::vector<std::string>& keys) {
  Keys shown;
  for (const std::string& key : keys)
    shown.push_back(holds_credential(key, Suspicion::kRandomWords) ? "..." : key);
  return file + ": " + join(shown, ".");
}

}  // namespace agentuser::owner::toolchains
