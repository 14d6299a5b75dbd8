// Names the members of a struct that travel between programs. lib/protocol/codec.h reads the list.
#pragma once

#include <string_view>
#include <tuple>

/// The members' names become the keys, without a final "_", which lets a keyword be one.
#define AGENTUSER_FIELDS(...)                                   \
  static constexpr std::string_view kFieldNames = #__VA_ARGS__; \
  auto fields() { return std::tie(__VA_ARGS__); }               \
  auto fields() const { return std::tie(__VA_ARGS__); }
