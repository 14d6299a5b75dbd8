// One function for each parser of untrusted input. It aborts if a property does not hold.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <string_view>

namespace agentuser::fuzz {

void dns(std::string_view input);
void tls(std::string_view input);
void http(std::string_view input);
void rule(std::string_view input);
void settings(std::string_view input);
void login(std::string_view input);
void trace(std::string_view input);

/// By the name of their directory in the corpus.
inline const std::map<std::string, void (*)(std::string_view)> kTargets{
    {"dns", dns},           {"tls", tls},     {"http", http},  {"rule", rule},
    {"settings", settings}, {"login", login}, {"trace", trace}};

inline void require(bool holds, const char* property) {
  if (holds) return;
  std::fprintf(stderr, "does not hold: %s\n", property);
  std::abort();
}

}  // namespace agentuser::fuzz
