#include "root/units/agent_units.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <limits>

#include "lib/base/error.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

namespace agentuser::root::units {
namespace {

constexpr std::uint64_t kUnlimited = std::numeric_limits<std::uint64_t>::max();
/// Time for git to take its locks away, and no more.
constexpr std::uint64_t kStopMicroseconds = 2'000'000;
constexpr std::string_view kLoginPrefix = "agentuser-login-";
constexpr std::string_view kScopeSuffix = ".scope";

using Names = std::vector<std::string>;

/// Older kernels count a refused fork in the cgroup that tried, which may be gone by the time we
/// look. If no unit in a slice needs the controller, they all count as the slice.
Unit counted_as_its_slice(Unit unit) {
  unit.properties.insert(unit.properties.end(),
                         {{"TasksAccounting", false}, {"TasksMax", kUnlimited}});
  return unit;
}

/// The kernel charges what passes a partition, a volume or a loop device to the disk beneath.
DiskRates rates_for_all_disks(const Limit& limit) {
  DiskRates rates{.bytes = limit.value.value_or(0)};
  for (const auto& name : limit.value ? list_directory("/sys/block") : Names()) {
    if (path_exists("/sys/block/" + name + "/device") && path_exists("/dev/" + name))
      rates.disks.push_back("/dev/" + name);
  }
  return rates;
}

struct PropertyText {
  std::string operator()(bool value) const { return value ? "yes" : "no"; }
  std::string operator()(std::uint64_t value) const {
    return value == kUnlimited ? "infinity" : std::to_string(value);
  }
  std::string operator()(std::int32_t value) const { return std::to_string(value); }
  std::string operator()(const std::string& value) const { return value; }
  std::string operator()(const ExecCommand& value) const { return join(value.arguments, " "); }
  std::string operator()(const StringPairs& value) const {
    Names parts;
    for (const auto& pair : value.pairs) parts.push_back(pair.first + ":" + pair.second);
    return join(parts, " ");
  }
  std::string operator()(const DiskRates& value) const {
    return value.disks.empty() ? "" : fmt::format("{} {}", join(value.disks, " "), value.bytes);
  }
  /// The units that a dry run shows have no other kind of property.
  std::string operator()(const auto& /*value*/) const { throw Error("a property has no text"); }
};

}  // namespace

AgentUnits::AgentUnits(uid_t owner, uid_t agent)
    : owner_(std::to_string(owner)), agent_(std::to_string(agent)) {}

std::string AgentUnits::owner_slice() const { return fmt::format("agentuser-{}.slice", owner_); }

std::string AgentUnits::slice() const {
  return fmt::format("agentuser-{}-{}.slice", owner_, agent_);
}

std::string AgentUnits::service(std::string_view part) const {
  return fmt::format("agentuser-{}-{}.service", part, agent_);
}

std::string AgentUnits::socket(std::string_view part) const {
  return fmt::format("agentuser-{}-{}.socket", part, agent_);
}

std::string AgentUnits::owner_cgroup() const {
  return "/sys/fs/cgroup/agentuser.slice/" + owner_slice();
}

std::string AgentUnits::cgroup() const { return owner_cgroup() + "/" + slice(); }

Unit AgentUnits::owner_slice_unit(const Limits& limits) const {
  Unit unit{owner_slice(), limit_properties(limits)};
  unit.properties.emplace_back("Description", "Agents of uid " + owner_);
  return unit;
}

Unit AgentUnits::slice_unit(const Limits& limits, const std::vector<std::string>& devices) const {
  Unit unit{slice(), limit_properties(limits)};
  StringPairs allowed;
  for (const auto& device : devices) allowed.pairs.emplace_back(device, "rwm");
  unit.properties.insert(unit.properties.end(), {{"Description", "Agent with uid " + agent_},
                                                 {"DevicePolicy", std::string("closed")},
                                                 {"DeviceAllow", allowed}});
  return unit;
}

Unit AgentUnits::service_unit(std::string_view part, UnitProperties properties) const {
  properties.insert(
      properties.begin(),
      {{"Description", fmt::format("The {} of the agent with uid {}", part, agent_)},
       {"Slice", slice()},
       {"CollectMode", std::string("inactive-or-failed")},
       {"TimeoutStopUSec", 2 * kStopMicroseconds},
       // At the memory limit, the kernel should pick one of the agent's own processes.
       {"OOMScoreAdjust", std::int32_t{-900}}});
  return counted_as_its_slice({service(part), std::move(properties)});
}

Unit AgentUnits::socket_unit(std::string_view part, StringPairs listen, Unit service) const {
  return counted_as_its_slice({socket(part),
                               {{"Slice", slice()},
                                {"CollectMode", std::string("inactive-or-failed")},
                                {"Listen", std::move(listen)}},
                               std::pair(std::move(service.name), std::move(service.properties))});
}

Unit AgentUnits::login_unit(const LoginName& login) const {
  std::string service_name = login.service;
  std::ranges::replace_if(
      service_name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  return counted_as_its_slice(
      {fmt::format("{}{}-{}-{}-{}{}", kLoginPrefix, agent_, login.leader, login.since_seconds,
                   service_name, kScopeSuffix),
       {{"Description", fmt::format("Login of the agent with uid {} by {}", agent_, service_name)},
        {"Slice", slice()},
        {"PIDs", std::vector{static_cast<std::uint32_t>(login.leader)}},
        // With this order, a stop lets these processes end before their pid 1 does.
        {"After", Names{service("sandbox")}},
        {"SendSIGHUP", true},
        {"TimeoutStopUSec", kStopMicroseconds},
        {"OOMPolicy", std::string("continue")},
        {"CollectMode", std::string("inactive-or-failed")}}});
}

std::optional<LoginName> parse_login_name(std::string_view unit) {
  if (!unit.starts_with(kLoginPrefix) || !unit.ends_with(kScopeSuffix)) return std::nullopt;
  unit.remove_suffix(kScopeSuffix.size());
  const auto parts = split(unit.substr(kLoginPrefix.size()), '-');
  if (parts.size() != 4) return std::nullopt;
  return LoginName{parse_integer<pid_t>(parts[1]).value_or(0),
                   parse_integer<std::int64_t>(parts[2]).value_or(0), parts[3]};
}

UnitProperties limit_properties(const Limits& limits) {
  constexpr std::uint64_t kMicrosecondsOfOnePercent = 10'000;
  const auto& cpu = limits.cpu_percent.value;
  const DiskRates rates = rates_for_all_disks(limits.io_rate);
  return {{"MemoryMax", limits.memory_bytes.value.value_or(kUnlimited)},
          // With swap, reaching the limit would fill the workstation's swap instead of ending a
          // process.
          {"MemorySwapMax", limits.memory_bytes.value ? std::uint64_t{0} : kUnlimited},
          {"CPUQuotaPerSecUSec", cpu ? *cpu * kMicrosecondsOfOnePercent : kUnlimited},
          {"TasksMax", limits.tasks.value.value_or(kUnlimited)},
          {"IOReadBandwidthMax", rates},
          {"IOWriteBandwidthMax", rates}};
}

std::string to_text(const PropertyValue& value) { return std::visit(PropertyText{}, value); }

}  // namespace agentuser::root::units
