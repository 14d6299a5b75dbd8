#include "lib/settings/quantities.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "lib/base/text.h"

namespace agentuser::settings {
namespace {

struct Unit {
  /// Separated by spaces. The first is the one that is written.
  std::string_view names;
  std::uint64_t factor;
};

constexpr std::array kSizeUnits{
    Unit{"T TB TiB Ti terabyte terabytes", 1ULL << 40U},
    Unit{"G GB GiB Gi gigabyte gigabytes", 1ULL << 30U},
    Unit{"M MB MiB Mi megabyte megabytes", 1ULL << 20U},
    Unit{"K KB KiB Ki kilobyte kilobytes", 1ULL << 10U},
    Unit{"B byte bytes", 1},
};
constexpr std::array kCpuUnits{Unit{"% percent", 1}, Unit{"core cores cpu cpus", 100}};
constexpr std::array kTokenUnits{Unit{"B G bn billion", 1'000'000'000},
                                 Unit{"M million", 1'000'000}, Unit{"K thousand", 1'000}};

constexpr std::uint64_t kDay = 86400;
constexpr std::array kTimeUnits{
    Unit{"y yr year years", 365 * kDay},  Unit{"mo month months", 30 * kDay},
    Unit{"w wk week weeks", 7 * kDay},    Unit{"d day days", kDay},
    Unit{"h hr hrs hour hours", 3600},    Unit{"min m mins minute minutes", 60},
    Unit{"s sec secs second seconds", 1},
};
/// Years, months and weeks are read, and written as days.
constexpr std::size_t kFirstWrittenTimeUnit = 3;
constexpr std::uint64_t kLongestDuration = kDay * 365 * 100;
constexpr std::uint64_t kLargestQuantity = 1ULL << 60U;
/// Nobody means fewer bytes of memory than this, and nobody means this many of a larger unit.
constexpr std::uint64_t kSmallestBareSize = 1ULL << 27U;

struct Term {
  std::string_view number;
  std::string_view unit;
};

std::string_view take_prefix(std::string_view& text, std::size_t length) {
  const std::string_view prefix = text.substr(0, length);
  text = trim(text.substr(prefix.size()));
  return prefix;
}

/// Takes a number, and the word after it, from the front of `text`.
Term take_term(std::string_view& text) {
  const auto number = take_prefix(text, text.find_first_not_of("0123456789."));
  return {number, take_prefix(text, text.find_first_of("0123456789. "))};
}

/// Empty if the number or the unit is unknown, or the result is absurd. Fractions round down.
std::optional<std::uint64_t> value_of(const Term& term, std::span<const Unit> units) {
  constexpr std::size_t kMostDecimals = 6;
  const std::string name = to_lower(term.unit);
  const auto unit = std::ranges::find_if(units, [&](const Unit& candidate) {
    return std::ranges::count(words(to_lower(candidate.names)), name) > 0;
  });
  const auto point = std::min(term.number.find('.'), term.number.size());
  std::string decimals(term.number.substr(std::min(point + 1, term.number.size())));
  if (unit == units.end() || (point == 0 && decimals.empty())) return std::nullopt;
  if (decimals.find('.') != std::string::npos) return std::nullopt;
  decimals.resize(kMostDecimals, '0');
  const auto whole = parse_integer<std::uint64_t>("0" + std::string(term.number.substr(0, point)));
  const auto millionths = parse_integer<std::uint64_t>(decimals);
  if (!whole || !millionths || *whole > kLargestQuantity / unit->factor) return std::nullopt;
  return *whole * unit->factor + *millionths * unit->factor / 1'000'000;
}

/// Refuses what could be read in two ways.
void require_plain_number(std::string_view text, const std::string& example) {
  if (text.find(',') != std::string_view::npos) {
    throw invalid_input(quote_input(text) + " has a comma, which could mean decimals or thousands",
                        "use a point for decimals, and nothing between thousands");
  }
  const bool bare = !text.empty() && text.find_first_not_of("0123456789.") == std::string::npos;
  if (bare) throw invalid_input(quote_input(text) + " has no unit", example);
}

std::uint64_t parse_one_term(std::string_view text, std::span<const Unit> units,
                             std::string_view what, const std::string& example) {
  std::string_view rest = trim(text);
  require_plain_number(rest, example);
  const auto value = value_of(take_term(rest), units);
  if (!value || !rest.empty()) {
    throw invalid_input(fmt::format("{} is not {}", quote_input(text), what), example);
  }
  return *value;
}

std::string in_largest_unit(std::uint64_t value, std::span<const Unit> units) {
  const auto unit = std::ranges::find_if(
      units, [&](const Unit& candidate) { return value % candidate.factor == 0; });
  return fmt::format("{}{}", value / unit->factor, unit->names.substr(0, unit->names.find(' ')));
}

}  // namespace

std::uint64_t parse_size(std::string_view text) {
  const auto bytes = parse_integer<std::uint64_t>(trim(text));
  if (bytes && *bytes >= kSmallestBareSize && *bytes <= kLargestQuantity) return *bytes;
  return parse_one_term(text, kSizeUnits, "a size", R"(write it like "8G" or "512M")");
}

std::string format_size(std::uint64_t bytes) { return in_largest_unit(bytes, kSizeUnits); }

std::uint64_t parse_cpu(std::string_view text) {
  return parse_one_term(text, kCpuUnits, "a share of the processor",
                        R"(write it like "50%" for half of a core, or "400%" for four cores)");
}

std::string format_cpu(std::uint64_t percent) { return fmt::format("{}%", percent); }

std::uint64_t parse_rate(std::string_view text) {
  const std::string example = R"(write it like "100M/s", in bytes)";
  std::string_view size = trim(text);
  for (const std::string_view ending : {"/s", "/sec", "/second", "per second", "ps"}) {
    if (!to_lower(size).ends_with(ending)) continue;
    size = trim(size.substr(0, size.size() - ending.size()));
    // Networks are measured in "Mb/s" and "Mbps".
    if (size.ends_with("Mb") || size.ends_with("Gb") || size.ends_with("Kb") ||
        (ending == "ps" && size.ends_with('b')))
      throw invalid_input(quote_input(text) + " could mean bits or bytes", example);
    break;
  }
  return parse_one_term(size, kSizeUnits, "an amount for each second", example);
}

std::string format_rate(std::uint64_t bytes) { return format_size(bytes) + "/s"; }

TokenBudget parse_budget(std::string_view text) {
  const std::string example = R"(write it like "5M/day", "20M/week" or "100M/month")";
  std::string lower = to_lower(text);
  if (const auto word = lower.find(" per "); word != lower.npos) lower.replace(word, 5, "/");
  const auto parts = split(lower, '/');
  const auto* period = std::ranges::find(kPeriodNames, trim(parts.back()));
  if (parts.size() != 2 || period == kPeriodNames.end())
    throw invalid_input(quote_input(text) + " is not for a day, a week or a month", example);
  std::string_view amount = trim(parts.front());
  if (amount.ends_with("tokens")) amount = trim(amount.substr(0, amount.rfind("tokens")));
  const auto plain = parse_integer<std::uint64_t>(amount);
  return {plain && *plain <= kLargestQuantity
              ? *plain
              : parse_one_term(amount, kTokenUnits, "a number of tokens", example),
          static_cast<Period>(period - kPeriodNames.begin())};
}

std::string format_budget(const TokenBudget& budget) {
  const bool is_round = budget.tokens != 0 && budget.tokens % kTokenUnits.back().factor == 0;
  return fmt::format(
      "{}/{}",
      is_round ? in_largest_unit(budget.tokens, kTokenUnits) : std::to_string(budget.tokens),
      kPeriodNames.at(static_cast<std::size_t>(budget.period)));
}

std::uint64_t parse_count(std::string_view text) {
  const auto count = parse_integer<std::uint64_t>(trim(text));
  if (!count) {
    throw invalid_input(quote_input(text) + " is not a count", "write digits only, like 4096");
  }
  return *count;
}

std::chrono::seconds parse_duration(std::string_view text) {
  const std::string example = R"(write it like "30d", "12h" or "never")";
  std::string_view rest = trim(text);
  require_plain_number(rest, example);
  std::uint64_t total = 0;
  while (!rest.empty()) {
    const Term term = take_term(rest);
    if (term.unit == "M") throw minutes_or_months(text);
    const auto seconds = value_of(term, kTimeUnits);
    if (!seconds) throw invalid_input(quote_input(text) + " is not a length of time", example);
    total += *seconds;
    if (total > kLongestDuration) {
      throw invalid_input(quote_input(text) + " is longer than the limit of 100 years", example);
    }
  }
  if (total == 0) throw invalid_input(quote_input(text) + " is no time at all", example);
  return std::chrono::seconds(total);
}

std::string format_duration(std::chrono::seconds duration) {
  return in_largest_unit(static_cast<std::uint64_t>(duration.count()),
                         std::span(kTimeUnits).subspan(kFirstWrittenTimeUnit));
}

Error minutes_or_months(std::string_view text) {
  return invalid_input(quote_input(text) + " could mean minutes or months",
                       R"(write the unit as "min" or "months")");
}

std::string quote_input(std::string_view text) {
  constexpr std::size_t kLongestShown = 80;
  return fmt::format("\"{}{}\"", printable(text.substr(0, kLongestShown)),
                     text.size() > kLongestShown ? "..." : "");
}

Error invalid_input(const std::string& cause, std::string next_step) {
  return Error(cause, std::move(next_step), ErrorKind::kInvalid);
}

}  // namespace agentuser::settings
