#include "cli/views/format.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "lib/base/error.h"
#include "lib/base/text.h"

namespace agentuser::cli::views {
namespace {

constexpr std::array<std::pair<std::int64_t, char>, 4> kTimeUnits{
    {{86400, 'd'}, {3600, 'h'}, {60, 'm'}, {1, 's'}}};

std::size_t character_count(std::string_view utf8) {
  return static_cast<std::size_t>(std::ranges::count_if(
      utf8, [](char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) != 0x80; }));
}

}  // namespace

std::string format_table(const std::vector<TableRow>& rows, std::string_view indent) {
  std::vector<std::size_t> widths;
  for (const TableRow& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i + 1 < row.size(); ++i) {
      widths[i] = std::max(widths[i], character_count(printable(row[i])));
    }
  }
  std::string text;
  for (const TableRow& row : rows) {
    std::string line(indent);
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string cell = printable(row[i]);
      line += cell;
      if (i + 1 < row.size()) line.append(widths[i] + 2 - character_count(cell), ' ');
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

std::string format_some(const std::vector<std::string>& items, std::size_t most) {
  if (items.size() <= most + 1) return printable(join(items, ", "));
  const std::vector first(items.begin(), items.begin() + static_cast<std::ptrdiff_t>(most));
  return fmt::format("{} and {} more", printable(join(first, ", ")), items.size() - most);
}

std::string format_remarks(std::string_view label, const std::vector<std::string>& sentences) {
  std::string text;
  for (const auto& sentence : sentences)
    text += fmt::format("{}: {}\n", label, printable(sentence));
  return text;
}

std::string format_duration(std::int64_t seconds) {
  for (std::size_t i = 0; i + 1 < kTimeUnits.size(); ++i) {
    const auto [size, letter] = kTimeUnits.at(i);
    const auto [next_size, next_letter] = kTimeUnits.at(i + 1);
    if (seconds < size) continue;
    const std::int64_t rest = seconds % size / next_size;
    return fmt::format("{}{}", seconds / size, letter) +
           (rest == 0 ? "" : fmt::format(" {}{}", rest, next_letter));
  }
  return fmt::format("{}s", seconds);
}

std::optional<std::time_t> parse_rfc3339(const std::string& text) {
  std::tm parts{};
  const char* rest = ::strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S", &parts);
  if (rest == nullptr) return std::nullopt;
  while (*rest == '.' || (*rest >= '0' && *rest <= '9')) ++rest;
  if (::strptime(rest, "%z", &parts) == nullptr) return std::nullopt;
  const long offset = parts.tm_gmtoff;
  return ::timegm(&parts) - offset;
}

std::string format_local_time(const std::string& rfc3339) {
  const auto time = parse_rfc3339(rfc3339);
  std::tm parts{};
  if (!time || ::localtime_r(&*time, &parts) == nullptr) return printable(rfc3339);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%F %T", &parts)};
}

std::string format_relative_time(const std::string& rfc3339, std::time_t now) {
  const auto time = parse_rfc3339(rfc3339);
  if (!time) return printable(rfc3339);
  if (*time <= now && now - *time < 5) return "just now";
  const std::string span = format_duration(std::abs(*time - now));
  return *time > now ? "in " + span : span + " ago";
}

bool understands_escapes(int fd) {
  const char* type = std::getenv("TERM");
  return ::isatty(fd) != 0 && (type == nullptr || std::string_view(type) != "dumb");
}

void print_result(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw_errno("write the output");
  }
}

void print_json(const Json& result) { print_result(dump_json(result, 2) + "\n"); }

void print_remark(std::string_view text) { (void)std::fwrite(text.data(), 1, text.size(), stderr); }

}  // namespace agentuser::cli::views
