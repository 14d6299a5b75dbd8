// The settings of a transient unit as a plain value, under the names that systemd's D-Bus API uses.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace agentuser::root::units {

/// ExecStart. The arguments reach the program as they are, without expansion.
struct ExecCommand {
  std::vector<std::string> arguments;
};

/// IPAddressDeny and IPAddressAllow, as "10.0.0.0/8" or "fe80::/10". Replaces the unit's list.
struct AddressRanges {
  std::vector<std::string> ranges;
};

/// SystemCallFilter and RestrictAddressFamilies.
struct NameFilter {
  bool allow = true;
  std::vector<std::string> names;
};

/// DeviceAllow and Listen.
struct StringPairs {
  std::vector<std::pair<std::string, std::string>> pairs;
};

/// BindPaths and BindReadOnlyPaths, as source and destination.
struct BindPaths {
  std::vector<std::pair<std::string, std::string>> pairs;
};

/// IOReadBandwidthMax and IOWriteBandwidthMax: the same rate for each disk. Replaces the unit's
/// list.
struct DiskRates {
  std::vector<std::string> disks;
  std::uint64_t bytes = 0;
};

using PropertyValue =
    std::variant<bool, std::int32_t, std::uint32_t, std::uint64_t, std::string,
                 std::vector<std::string>, std::vector<std::uint32_t>, ExecCommand, AddressRanges,
                 NameFilter, StringPairs, BindPaths, DiskRates>;

using UnitProperties = std::vector<std::pair<std::string, PropertyValue>>;

}  // namespace agentuser::root::units
