#include "lib/base/credential_text.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "lib/base/text.h"

namespace agentuser::inline base {
namespace {

using Words = std::initializer_list<std::string_view>;

/// No step looks further ahead than this, which keeps the whole search linear.
constexpr std::size_t kLongestValue = 256;
constexpr std::size_t kLongestSettingName = 64;
constexpr std::size_t kShortestPassword = 6;
constexpr std::size_t kShortestRandomWord = 16;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_small(char letter) { return letter >= 'a' && letter <= 'z'; }
bool is_capital(char letter) { return letter >= 'A' && letter <= 'Z'; }
bool is_word_letter(char letter) {
  return is_small(letter) || is_capital(letter) || is_digit(letter) || letter == '_' ||
         letter == '-';
}
bool has_digit(std::string_view text) { return std::ranges::any_of(text, is_digit); }

bool is_among(std::string_view word, Words words) { return std::ranges::count(words, word) != 0; }

bool mentions(std::string_view text, Words parts) {
  const std::string lower = to_lower(text);
  return std::ranges::any_of(parts, [&](auto part) { return lower.find(part) != lower.npos; });
}

bool is_variable_style(std::string_view name) { return std::ranges::none_of(name, is_small); }

/// "apiKey", "API_KEY" and "api-key" all give "api" and "key".
std::vector<std::string> name_parts(std::string_view name) {
  std::string spaced;
  char before = ' ';
  for (const char letter : name) {
    if (is_small(before) && is_capital(letter)) spaced += ' ';
    spaced += is_small(letter) || is_capital(letter) ? letter : ' ';
    before = letter;
  }
  return words(to_lower(spaced));
}

bool is_placeholder(std::string_view value) {
  return value.find_first_of("<{[(") == 0 || value.starts_with('$') || value.starts_with('%') ||
         mentions(value, {"${", "$(", "your", "xxxx", "example", "placeholder", "changeme", "dummy",
                          "redacted", "...", "****"});
}

bool has_known_format(std::string_view word) {
  static constexpr auto kPrefixes = std::to_array<std::string_view>(
      {"sk-",   "sk_live_", "sk_test_", "rk_live_", "ghp_",   "gho_",  "ghu_",        "ghs_",
       "ghr_",  "glpat-",   "gldt-",    "xoxb-",    "xoxp-",  "xapp-", "github_pat_", "AIza",
       "npm_",  "pypi-",    "hf_",      "gsk_",     "xai-",   "ntn_",  "lin_api_",    "dop_v1_",
       "tvly-", "sbp_",     "figd_",    "sntrys_",  "shpat_", "ATATT", "dckr_pat_",   "GOCSPX-"});
  constexpr std::size_t kAwsKeyLength = 20;
  if (word.size() < kAwsKeyLength) return false;
  const bool is_aws = word.size() == kAwsKeyLength && is_variable_style(word) &&
                      (word.starts_with("AKIA") || word.starts_with("ASIA"));
  const bool is_prefixed =
      std::ranges::any_of(kPrefixes, [&](auto prefix) { return word.starts_with(prefix); });
  const bool is_web_token = word.starts_with("eyJhbGci") || word.starts_with("eyJ0eXAi");
  return (is_aws || is_web_token || word.starts_with("sk-ant-") ||
          (is_prefixed && looks_random(word))) &&
         !is_placeholder(word);
}

/// Code that only names the marker has no key after it.
bool holds_private_key(std::string_view text) {
  for (const std::string_view marker : {"PRIVATE KEY-----", "PRIVATE KEY BLOCK-----"}) {
    for (std::size_t at = text.find(marker); at != text.npos; at = text.find(marker, at + 1)) {
      const std::string_view after = text.substr(at + marker.size());
      if (after.find_first_of("\r\n") == 0 || after.starts_with("\\n")) return true;
    }
  }
  return false;
}

std::string_view up_to(std::string_view text, std::string_view ends) {
  text = text.substr(0, kLongestValue);
  return text.substr(0, text.find_first_of(ends));
}

/// `rest` follows the "://".
bool url_holds_credential(std::string_view scheme, std::string_view rest) {
  const std::string_view url = up_to(rest, " \t\r\n\"'`<>");
  const std::string_view authority = up_to(url, "/");
  if (const std::size_t at = authority.rfind('@'); at != authority.npos) {
    const std::size_t colon = authority.substr(0, at).find(':');
    const std::string_view secret = authority.substr(0, at).substr(colon + 1);
    // A token may stand in the user's place, but ssh and databases have real user names there.
    const bool is_user =
        colon == authority.npos && (!scheme.starts_with("http") || secret == "git");
    if (!is_user && !secret.empty() && !is_placeholder(secret) &&
        !is_among(to_lower(secret), {"password", "pass", "token", "user", "username"})) {
      return true;
    }
  }
  if (mentions(url, {"?key=", "&key=", "?sig=", "&sig="}) &&
      !is_placeholder(url.substr(url.find('='))))
    return true;
  const std::vector<std::string> segments = split(url, '/');
  return mentions(url, {"webhook", "hooks.", "/bot", "/t/"}) &&
         std::ranges::any_of(segments, looks_random);
}

/// Programs give names such as `token` all sorts of values, of which only literals matter.
bool is_literal_secret(std::string_view value, bool is_quoted, bool is_shell_style) {
  if (value.size() < kShortestPassword || is_placeholder(value) ||
      value.find_first_of(" (") != value.npos || value.starts_with('/') ||
      value.starts_with("~/") || value.starts_with("./") || value.starts_with("http")) {
    return false;
  }
  if (looks_random(value)) return true;
  const bool is_a_name = !has_digit(value) && (is_secret_name(value) || is_variable_style(value));
  if (is_a_name) return false;
  return is_quoted || is_shell_style ||
         (has_digit(value) && value.find_first_of(".[") == value.npos);
}

/// `rest` follows a word that `is_secret_name` may accept.
bool assigns_literal(std::string_view name, std::string_view rest, bool follows_option) {
  const auto skip = [&rest](std::string_view letters) {
    rest.remove_prefix(std::min(rest.find_first_not_of(letters), rest.size()));
  };
  rest = rest.substr(0, kLongestValue);
  const bool is_shell_style =
      rest.starts_with('=') && (is_variable_style(name) || name.starts_with('-') || follows_option);
  const bool is_flag = name.starts_with("--") && rest.starts_with(' ');
  skip("\\\"'] \t");
  if (!is_flag && (rest.find_first_of("=:>") != 0 || rest.starts_with("=="))) return false;
  if (!is_secret_name(name)) return false;
  skip("=:> \t\\");
  const bool is_quoted = rest.find_first_of("\"'") == 0;
  if (is_quoted) rest.remove_prefix(1);
  for (const std::string_view scheme : {"Bearer ", "bearer ", "Basic ", "token ", "Token "}) {
    if (rest.starts_with(scheme)) rest.remove_prefix(scheme.size());
  }
  const std::string_view value = up_to(rest, is_quoted ? "\"'\\\r\n" : " \t\r\n\"'`\\,;&)<");
  return is_literal_secret(value, is_quoted, is_shell_style);
}

/// Whether the word ends a property such as "-Dhttps.proxyPassword".
bool ends_option(std::string_view before) {
  before.remove_prefix(before.size() - std::min(before.size(), kLongestSettingName));
  return before.ends_with('.') &&
         before.substr(before.find_last_of(" \t\n\"'") + 1).starts_with('-');
}

/// These programs take a password after "-p".
bool gives_password_flag(std::string_view word, std::string_view rest) {
  if (!word.starts_with("mysql") && !word.starts_with("mariadb") && word != "sshpass") return false;
  const std::string_view line = up_to(rest, "\n;|&");
  const std::size_t flag = line.find(" -p");
  if (flag == line.npos) return false;
  std::string_view value = line.substr(flag + 3);
  if (word == "sshpass") value = trim(value);
  value = up_to(value.substr(value.find_first_of("\"'") == 0 ? 1 : 0), " \"'`)");
  return !value.empty() && !is_placeholder(value);
}

bool gives_credential(std::string_view before, std::string_view word, std::string_view rest) {
  if (gives_password_flag(word, rest)) return true;
  if (rest.starts_with("://")) return url_holds_credential(word, rest.substr(3));
  if (word == "Bearer" && rest.starts_with(' ')) {
    return is_literal_secret(up_to(rest.substr(1), " \t\r\n\"'`\\,;)"), false, false);
  }
  if ((word == "-u" || word == "--user") && rest.starts_with(' ')) {
    const std::string_view login = up_to(rest.substr(1), " \t\r\n`");
    return login.find(':') != login.npos && login.find("://") == login.npos &&
           is_literal_secret(up_to(login.substr(login.find(':') + 1), "\"'"), true, false);
  }
  return word.size() <= kLongestSettingName && assigns_literal(word, rest, ends_option(before));
}

/// A digest or a commit that pins a version looks random too.
bool is_pin(std::string_view before) {
  return before.ends_with("sha256:") || before.ends_with('@') || before.ends_with('#');
}

}  // namespace

bool looks_random(std::string_view word) {
  constexpr std::size_t kFewestChanges = 6;
  const auto kind = [](char letter) {
    return is_digit(letter) ? 1 : is_small(letter) ? 2 : is_capital(letter) ? 3 : 0;
  };
  if (word.size() < kShortestRandomWord || !has_digit(word)) return false;
  std::size_t changes = 0;
  for (std::size_t index = 1; index < word.size(); ++index) {
    const int before = kind(word[index - 1]);
    const int now = kind(word[index]);
    if (before != now && before != 0 && now != 0) ++changes;
  }
  return changes >= kFewestChanges;
}

bool is_secret_name(std::string_view name) {
  const std::vector<std::string> parts = name_parts(name);
  if (parts.empty()) return false;
  const auto names_secret = [](const std::string& part) {
    return std::ranges::any_of(
        Words{"token", "secret", "password", "passwd", "passphrase", "apikey"},
        [&](auto ending) { return part.ends_with(ending); });
  };
  const std::string& last = parts.back();
  if (names_secret(last) ||
      is_among(last, {"auth", "authorization", "credential", "credentials", "cookie", "ident"})) {
    return true;
  }
  if (parts.size() < 2) return false;
  if (last == "key" &&
      is_among(parts[parts.size() - 2], {"api", "access", "secret", "private", "license", "auth",
                                         "encryption", "master", "client", "subscription"})) {
    return true;
  }
  if (!is_variable_style(name)) return false;
  return is_among(last, {"key", "pass", "pat", "pwd", "pw", "dsn", "webhook"}) ||
         (std::ranges::any_of(parts, names_secret) &&
          !is_among(last, {"file", "path", "dir", "url", "limit", "name", "env", "var", "type"}));
}

bool is_credential(std::string_view name, std::string_view value, Suspicion suspicion) {
  if (holds_credential(value, suspicion) || holds_credential(name)) return true;
  if (!is_secret_name(name)) return false;
  // "Bearer ${TOKEN}" refers to a variable too.
  const std::string_view last = value.substr(value.rfind(' ') + 1);
  const bool is_reference = (last.starts_with('$') || last.starts_with("{env:")) &&
                            last.find(":-") == last.npos && last.size() > 1 &&
                            (last[1] == '{' || last[1] == 'e' || is_variable_style(last));
  const bool is_number = value.size() < kShortestPassword && std::ranges::all_of(value, is_digit);
  return !is_reference && !is_number &&
         !is_among(to_lower(value),
                   {"true", "false", "yes", "no", "on", "off", "none", "allow", "ask", "deny"});
}

bool holds_credential(std::string_view text, Suspicion suspicion) {
  if (holds_private_key(text)) return true;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = start;
    while (end < text.size() && is_word_letter(text[end])) ++end;
    const std::string_view word = text.substr(start, end - start);
    if (word.empty()) continue;
    if (has_known_format(word) ||
        (suspicion >= Suspicion::kAssignments &&
         gives_credential(text.substr(0, start), word, text.substr(end))) ||
        (suspicion >= Suspicion::kRandomWords && looks_random(word) &&
         !is_pin(text.substr(0, start)))) {
      return true;
    }
  }
  return false;
}

}  // namespace agentuser::inline base
