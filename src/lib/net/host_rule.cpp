#include "lib/net/host_rule.h"

#include <algorithm>
#include <utility>

#include "lib/base/error.h"
#include "lib/base/text.h"

namespace agentuser::net {
namespace {

constexpr std::size_t kMaxRuleLength = 2048;
constexpr std::size_t kMaxNameLength = 253;
constexpr std::size_t kMaxLabelLength = 63;
constexpr auto kNowhere = std::string_view::npos;

[[noreturn]] void refuse_rule(std::string_view text, const std::string& why) {
  throw Error("'" + printable(text.substr(0, 100)) + "' is not a host: " + why,
              "write it like example.org, *.example.org, example.org:22, 10.1.2.3:5432, "
              "10.1.0.0/16 or [fd00::1]:443",
              ErrorKind::kInvalid);
}

bool is_decimal(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == kNowhere;
}

bool is_label(std::string_view label) {
  return !label.empty() && label.size() <= kMaxLabelLength &&
         label.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_") == kNowhere;
}

const IpRange& localhost_range() {
  static const IpRange kRange = parse_ranges({"127.0.0.1"}).front();
  return kRange;
}

std::string_view port_of_scheme(std::string_view scheme) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 10> kPorts{{
      {"http", "80"},
      {"https", "443"},
      {"ws", "80"},
      {"wss", "443"},
      {"ssh", "22"},
      {"git", "9418"},
      {"postgres", "5432"},
      {"postgresql", "5432"},
      {"mysql", "3306"},
      {"redis", "6379"},
  }};
  // "git+ssh" and "sparse+https" end in the scheme that travels.
  scheme.remove_prefix(scheme.rfind('+') + 1);
  for (const auto& entry : kPorts) {
    if (entry.first == scheme) return entry.second;
  }
  return {};
}

struct RuleText {
  std::string_view authority;
  /// The port that a URL's scheme stands for.
  std::string_view implied_port;
  bool is_url = false;
};

RuleText strip_url(std::string_view text) {
  if (const std::size_t mark = text.find("://"); mark != kNowhere) {
    std::string_view authority = text.substr(mark + 3);
    authority = authority.substr(0, authority.find_first_of("/?#"));
    authority.remove_prefix(authority.rfind('@') + 1);
    return {authority, port_of_scheme(text.substr(0, mark)), true};
  }
  if (const std::size_t at = text.find('@'); at != kNowhere) {
    const std::string_view rest = text.substr(at + 1);
    const std::size_t colon = rest.rfind(':');
    const bool has_path = colon != kNowhere && !is_decimal(rest.substr(colon + 1));
    return {has_path ? rest.substr(0, colon) : rest, "22", true};
  }
  // After an address a slash starts a prefix length; after anything else, a path.
  const std::string_view before = text.substr(0, text.find('/'));
  const bool is_range =
      IpAddress::parse(before) || (before.starts_with('[') && before.find(']') == kNowhere);
  return {is_range ? text : before};
}

}  // namespace

std::string rule_for(const std::string& host, std::uint16_t port) {
  const bool bare = (port == 80 || port == 443) && !IpAddress::parse(host);
  return bare ? host : host_and_port(host, port);
}

std::optional<std::string> canonical_host_name(std::string_view text) {
  if (text.ends_with('.')) text.remove_suffix(1);
  if (text.empty() || text.size() > kMaxNameLength) return std::nullopt;
  std::string name = to_lower(text);
  const std::vector<std::string> labels = split(name, '.');
  // A last label of digits is a mistyped address, which resolvers read in surprising ways.
  if (!std::ranges::all_of(labels, is_label) || is_decimal(labels.back())) return std::nullopt;
  return name;
}

std::optional<Authority> split_authority(std::string_view text) {
  if (text.starts_with('[')) {
    const std::size_t close = text.find(']');
    if (close == kNowhere) return std::nullopt;
    const std::string_view host = text.substr(1, close - 1);
    const std::string_view rest = text.substr(close + 1);
    if (host.find(':') == kNowhere) return std::nullopt;
    if (rest.empty()) return Authority{host, std::nullopt};
    if (!rest.starts_with(':')) return std::nullopt;
    return Authority{host, rest.substr(1)};
  }
  const std::size_t colon = text.find(':');
  if (colon == kNowhere || colon != text.rfind(':')) return Authority{text, std::nullopt};
  return Authority{text.substr(0, colon), text.substr(colon + 1)};
}

HostRule HostRule::parse(std::string_view text) {
  if (text.size() > kMaxRuleLength) refuse_rule(text, "it is too long");
  const std::string lower = to_lower(trim(text));
  const RuleText parts = strip_url(lower);
  // A URL may hold a password, which must not reach a log.
  const std::string_view shown = parts.is_url ? parts.authority : text;
  const auto authority = split_authority(parts.authority);
  if (!authority) refuse_rule(shown, "brackets go round an IPv6 address, before the port");

  HostRule rule;
  std::string_view host = authority->host;
  const auto range = IpRange::parse(host);
  if (canonical_host_name(host) == "localhost" || range == IpRange::parse("::1")) {
    rule.range_ = localhost_range();
  } else if (range) {
    rule.range_ = range;
  } else {
    const bool wildcard = host.starts_with("*.") || host.starts_with('.');
    if (wildcard) host.remove_prefix(host.find('.') + 1);
    if (host.find('*') != kNowhere) refuse_rule(shown, "'*' can only begin a name, as '*.'");
    if (std::ranges::any_of(host, [](char c) { return (c & 0x80) != 0; })) {
      refuse_rule(shown, "an international name is written in its xn-- form");
    }
    const auto name = canonical_host_name(host);
    if (!name) refuse_rule(shown, "it is neither a name, an address nor a range");
    rule.name_ = wildcard ? "." + *name : *name;
  }

  if (authority->port == "*") {
    if (rule.is_localhost()) refuse_rule(shown, "localhost takes one port at a time");
    rule.every_port_ = rule.is_name();
  } else if (authority->port) {
    rule.port_ = parse_integer<std::uint16_t>(*authority->port);
    if (rule.port_.value_or(0) == 0) refuse_rule(shown, "a port is a number from 1 to 65535");
  } else if (parts.is_url) {
    const auto implied = parse_integer<std::uint16_t>(parts.implied_port);
    if (!implied) refuse_rule(shown, "this kind of URL needs its port");
    if (!rule.is_name() || !rule.allows_port(*implied)) rule.port_ = implied;
  }
  return rule;
}

std::string HostRule::str() const {
  std::string host = name_.starts_with('.') ? "*" + name_ : name_;
  if (is_localhost()) {
    host = "localhost";
  } else if (range_) {
    host = range_->is_single() ? range_->first().str() : range_->str();
  }
  if (port_) return host_and_port(host, *port_);
  return every_port_ ? host + ":*" : host;
}

bool HostRule::is_localhost() const { return range_ == localhost_range(); }

bool HostRule::is_local() const {
  if (!range_) return false;
  if (range_->is_single()) return net::is_local(range_->first());
  return subtract({*range_}, fixed_local_ranges()).empty();
}

bool HostRule::is_broad() const {
  return range_ && !is_local() &&
         std::ranges::any_of(fixed_local_ranges(),
                             [&](const IpRange& local) { return range_->contains(local); });
}

bool HostRule::may_open_local(const IpRanges& attached) const {
  if (!range_ || is_broad()) return false;
  return is_local() || range_->is_single() || subtract({*range_}, attached).empty();
}

bool HostRule::is_permitted_by(const std::vector<std::string>& local_allow) const {
  return !range_ || !is_local() || subtract({*range_}, parse_ranges(local_allow)).empty();
}

bool HostRule::matches(std::string_view name) const {
  return is_name() && (name_.starts_with('.') ? name.ends_with(name_) : name == name_);
}

bool HostRule::matches(const IpAddress& address) const {
  if (is_localhost() && !address.is_v4()) return address.is_loopback();
  return range_ && range_->contains(address);
}

bool HostRule::allows_port(std::uint16_t port) const {
  if (port_) return *port_ == port;
  if (every_port_ || (range_ && !is_localhost())) return true;
  return port == 80 || port == 443;
}

std::vector<HostRule> parse_rules(const std::vector<std::string>& texts) {
  std::vector<HostRule> rules;
  rules.reserve(texts.size());
  for (const std::string& text : texts) rules.push_back(HostRule::parse(text));
  return rules;
}

ServerUrl parse_server_url(const std::string& url, const std::string& scheme) {
  const auto invalid = [&] {
    return Error("'" + printable(url) + "' is not of the form " + scheme + "://HOST:PORT", {},
                 ErrorKind::kInvalid);
  };
  if (!to_lower(url).starts_with(scheme + "://")) throw invalid();
  std::string_view rest = std::string_view(url).substr(scheme.size() + 3);
  if (rest.ends_with('/')) rest.remove_suffix(1);

  const auto authority = split_authority(rest);
  if (!authority) throw invalid();
  const auto address = IpAddress::parse(authority->host);
  const auto host = address ? address->str() : canonical_host_name(authority->host);
  const auto port =
      parse_integer<std::uint16_t>(authority->port.value_or(scheme == "https" ? "443" : "80"));
  if (!host || !port) throw invalid();
  return {*host, *port};
}

ServerUrl parse_web_server(const std::string& url) {
  return parse_server_url(url, url.starts_with("http://") ? "http" : "https");
}

std::optional<BaseUrl> parse_base_url(std::string_view url) try {
  url = trim(url);
  while (url.ends_with('/')) url.remove_suffix(1);
  const std::size_t path = std::min(url.find('/', url.find("://") + 3), url.size());
  BaseUrl base{to_lower(url.substr(0, path)), std::string(url.substr(path))};
  parse_web_server(base.origin);
  if (!is_printable(base.path) || base.path.find_first_of(" ?#\"'`$\\") != std::string::npos)
    return std::nullopt;
  return base;
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace agentuser::net
