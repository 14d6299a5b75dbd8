#include "root/units/systemd.h"

#include <arpa/inet.h>

#include <thread>

#include "lib/base/text.h"
#include "lib/bus/sdbus.h"

namespace agentuser::root::units {
namespace {

constexpr char kSystemdManager[] = "org.freedesktop.systemd1.Manager";
constexpr std::string_view kUnitExists = "org.freedesktop.systemd1.UnitExists";
constexpr std::string_view kNoSuchUnit = "org.freedesktop.systemd1.NoSuchUnit";

using Strings = std::vector<std::string>;
using WireProperties = std::vector<sdbus::Struct<std::string, sdbus::Variant>>;
using WireRange = sdbus::Struct<std::int32_t, std::vector<std::uint8_t>, std::uint32_t>;

WireRange wire_range(const std::string& text) {
  const auto parts = split(text, '/');
  const bool six = text.find(':') != std::string::npos;
  std::vector<std::uint8_t> address(six ? 16 : 4);
  const std::int32_t family = six ? AF_INET6 : AF_INET;
  const auto bits = parts.size() == 2 ? parse_integer<std::uint32_t>(parts[1]) : (six ? 128U : 32U);
  if (!bits || ::inet_pton(family, parts[0].c_str(), address.data()) != 1) {
    throw Error("'" + text + "' is not an address range");
  }
  return WireRange{family, address, *bits};
}

struct PropertyWriter {
  const std::string& name;
  WireProperties& wire;

  template <typename Value>
  void operator()(const Value& value) const {
    wire.emplace_back(name, sdbus::Variant(value));
  }

  // Not ExecStartEx with "no-env-expand": systemd 252 loses that at its next reload.
  void operator()(const ExecCommand& command) const {
    Strings literal;
    for (const auto& argument : command.arguments)
      literal.push_back(join(split(argument, '$'), "$$"));
    using Entry = sdbus::Struct<std::string, Strings, bool>;
    (*this)(std::vector<Entry>{Entry{command.arguments.at(0), literal, false}});
  }

  void operator()(const AddressRanges& list) const {
    std::vector<WireRange> ranges;
    (*this)(ranges);  // A list is appended to; only an empty one clears it.
    for (const auto& text : list.ranges) ranges.push_back(wire_range(text));
    (*this)(ranges);
  }

  void operator()(const NameFilter& filter) const {
    (*this)(sdbus::Struct<bool, Strings>{filter.allow, filter.names});
  }

  void operator()(const StringPairs& list) const {
    std::vector<sdbus::Struct<std::string, std::string>> pairs;
    (*this)(pairs);
    for (const auto& [first, second] : list.pairs) pairs.emplace_back(first, second);
    (*this)(pairs);
  }

  void operator()(const DiskRates& list) const {
    std::vector<sdbus::Struct<std::string, std::uint64_t>> rates;
    (*this)(rates);
    for (const auto& disk : list.disks) rates.emplace_back(disk, list.bytes);
    (*this)(rates);
  }

  void operator()(const BindPaths& list) const {
    std::vector<sdbus::Struct<std::string, std::string, bool, std::uint64_t>> binds;
    binds.reserve(list.pairs.size());
    for (const auto& [source, target] : list.pairs)
      binds.emplace_back(source, target, false, std::uint64_t{0});
    (*this)(binds);
  }
};

WireProperties to_wire(const UnitProperties& properties) {
  WireProperties wire;
  for (const auto& [name, value] : properties) std::visit(PropertyWriter{name, wire}, value);
  return wire;
}

void await_job(std::future<std::string> job, const std::string& action, const std::string& unit) {
  const bool ended = job.wait_for(std::chrono::minutes(2)) == std::future_status::ready;
  const std::string result = ended ? job.get() : "no answer";
  if (result != "done") {
    throw Error("systemd could not " + action + " " + unit + " (" + result + ")",
                "journalctl -u " + unit);
  }
}

}  // namespace

Systemd::Systemd(bus::SystemBus& bus)
    : bus_(bus),
      manager_(bus::dbus::make_proxy(bus.connection(), "org.freedesktop.systemd1",
                                     "/org/freedesktop/systemd1")) {
  // systemd sends this to whoever queued the job, without a subscription.
  bus::dbus::subscribe(*manager_, kSystemdManager, "JobRemoved", [this](sdbus::Signal& signal) {
    // Anyone can send a signal straight to this connection, whatever sender the match names.
    if (std::string(signal.getSender()) != systemd_name_) return;
    std::uint32_t number = 0;
    sdbus::ObjectPath path;
    std::string unit;
    std::string result;
    signal >> number >> path >> unit >> result;
    while (auto waiter = jobs_.extract(path)) waiter.mapped().set_value(result);
  });
}

Systemd::~Systemd() = default;

Systemd::JobResult Systemd::queue_job(const std::string& method,
                                      const std::function<void(sdbus::Message&)>& write) {
  JobResult result;
  // The reply comes before the job's signal, and both are handled on the loop's thread.
  const auto remember_job = [&](sdbus::Message& reply) {
    sdbus::ObjectPath path;
    reply >> path;
    systemd_name_ = reply.getSender();
    result = jobs_.emplace(path, std::promise<std::string>())->second.get_future();
  };
  bus_.call(*manager_, {kSystemdManager, method, write, remember_job});
  return result;
}

Systemd::JobResult Systemd::queue_start(const Unit& unit) {
  return queue_job("StartTransientUnit", [&](sdbus::Message& call) {
    std::vector<sdbus::Struct<std::string, WireProperties>> others;
    if (unit.service) others.emplace_back(unit.service->first, to_wire(unit.service->second));
    call << unit.name << std::string("fail") << to_wire(unit.properties) << others;
  });
}

std::future<void> Systemd::begin_start(const Unit& unit) {
  constexpr int kAttempts = 40;
  for (int attempt = 1;; ++attempt) {
    try {
      return std::async(std::launch::deferred, await_job, queue_start(unit), "start", unit.name);
    } catch (const bus::RemoteError& error) {
      // A unit that has just stopped keeps its name until systemd collects it.
      if (error.name() != kUnitExists || attempt == kAttempts) throw;
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
  }
}

void Systemd::start(const Unit& unit) { begin_start(unit).get(); }

void Systemd::ensure_slice(const Unit& slice) {
  try {
    return await_job(queue_start(slice), "start", slice.name);
  } catch (const bus::RemoteError& error) {
    if (error.name() != kUnitExists) throw;
  }
  set_properties(slice);
}

void Systemd::set_properties(const Unit& unit) {
  constexpr bool kUntilReboot = true;
  bus_.call(*manager_, {kSystemdManager, "SetUnitProperties", [&](sdbus::Message& call) {
                          call << unit.name << kUntilReboot << to_wire(unit.properties);
                        }});
}

bool Systemd::is_loaded(const std::string& name) try {
  bus_.call(*manager_, {kSystemdManager, "GetUnit", [&](sdbus::Message& call) { call << name; }});
  return true;
} catch (const bus::RemoteError& error) {
  if (error.name() != kNoSuchUnit) throw;
  return false;
}

void Systemd::stop(const std::string& name) try {
  await_job(
      queue_job("StopUnit", [&](sdbus::Message& call) { call << name << std::string("replace"); }),
      "stop", name);
} catch (const bus::RemoteError& error) {
  if (error.name() != kNoSuchUnit) throw;
}

}  // namespace agentuser::root::units
