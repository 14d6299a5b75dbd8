#include "cli/learn/credential_search.h"

#include <algorithm>
#include <array>
#include <deque>
#include <filesystem>

#include "lib/base/text.h"

namespace agentuser::cli::learn {
namespace {

// These directories of the home hold settings, browser profiles, mail and coding agents' logins.
constexpr std::array kNeverProposed = {
    ".config", ".local/state", ".mozilla", ".thunderbird", ".var",     "snap",   ".pki",
    ".docker", ".azure",       ".claude",  ".codex",       ".copilot", ".gemini"};

constexpr std::array kSettingsSuffixes = {".cfg",  ".conf", "config",      ".env",
                                          ".ini",  ".json", ".properties", "rc",
                                          ".toml", ".xml",  ".yaml",       ".yml"};
constexpr std::array kSecretSettings = {"access_key", "api_key", "apikey", "passwd",
                                        "password",   "secret",  "token"};

// Key files are small, so larger files are not read. That keeps the search of a dataset quick.
constexpr off_t kLargestSearchedFile = 16384;

bool has_password_in_url(const std::string& text) {
  for (std::size_t at = text.find("://"); at != text.npos; at = text.find("://", at + 1)) {
    const std::string authority =
        text.substr(at + 3, text.find_first_of("/ \n\"", at + 3) - at - 3);
    const std::size_t user_end = authority.find('@');
    if (user_end != text.npos && authority.substr(0, user_end) != "git") return true;
  }
  return false;
}

bool assigns_secret(const std::string& text) {
  for (const std::string_view name : kSecretSettings) {
    for (std::size_t at = text.find(name); at != text.npos; at = text.find(name, at + 1)) {
      const std::size_t next = text.find_first_not_of(" \"'", at + name.size());
      if (next != text.npos && (text[next] == '=' || text[next] == ':' || text[next] == '>'))
        return true;
    }
  }
  return false;
}

}  // namespace

bool CredentialSearcher::is_private(const std::string& path) const {
  const auto lies_in = [&](const char* name) {
    return is_within(path, join_path(files_.home(), name));
  };
  for (std::string at = path; files_.is_hidden(at) && !places_.is_common(at);
       at = parent_path(at)) {
    struct stat status {};
    if (::stat(at.c_str(), &status) != 0 || (status.st_mode & S_IROTH) == 0) return true;
  }
  const bool is_dotfile = parent_path(path) == files_.home() && files_.is_hidden(path) &&
                          !owner::toolchains::is_directory(path);
  return is_dotfile || places_.touches_key_store(path) ||
         std::ranges::any_of(kNeverProposed, lies_in) ||
         std::ranges::any_of(split(files_.abbreviated(path), '/'),
                             owner::toolchains::is_private_name);
}

bool CredentialSearcher::may_hold_credentials(const std::string& path) const {
  const std::string name = base_name(path);
  if (name == ".git") {
    const std::string settings = to_lower(files_.read_text(path + "/config"));
    return has_password_in_url(settings) || settings.find("extraheader") != std::string::npos;
  }
  struct stat status {};
  if (owner::toolchains::is_private_name(name) || ::lstat(path.c_str(), &status) != 0) return true;
  // A tool's credentials can have any name, so any hidden file that others cannot read counts.
  if (files_.is_hidden(path) && (status.st_mode & S_IROTH) == 0) return true;
  if (!S_ISREG(status.st_mode) || status.st_size > kLargestSearchedFile) return false;
  const std::string text = to_lower(files_.read(path, kLargestSearchedFile).value_or(""));
  const bool is_settings = std::ranges::any_of(
      kSettingsSuffixes, [&](const char* suffix) { return name.ends_with(suffix); });
  return text.find("private key-----") != text.npos ||
         (is_settings && (assigns_secret(text) || has_password_in_url(text)));
}

const SearchResult& CredentialSearcher::search(const std::string& path) {
  const auto [known, is_new] = results_.try_emplace(path);
  SearchResult& result = known->second;
  if (!is_new) return result;
  std::deque<std::string> pending = {path};
  for (std::size_t count = 1; !pending.empty(); pending.pop_front()) {
    const std::string entry = pending.front();
    if (may_hold_credentials(entry)) {
      result.credential = entry;
      break;
    }
    if (base_name(entry) == ".git") {
      result.holds_projects = result.holds_projects || parent_path(entry) != path;
      continue;
    }
    std::error_code error;
    if (!std::filesystem::is_directory(std::filesystem::symlink_status(entry, error))) continue;
    for (std::filesystem::directory_iterator child(entry, error), end;
         result.is_complete && !error && child != end; child.increment(error)) {
      result.is_complete =
          ++count <= kMaxEntriesSearched && ++searched_ <= kMaxEntriesSearchedInAll;
      pending.push_back(child->path());
    }
  }
  return result;
}

}  // namespace agentuser::cli::learn
