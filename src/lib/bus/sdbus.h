// The few calls that differ between sdbus-c++ 1.x and 2.x.
#pragma once

#include <sdbus-c++/sdbus-c++.h>

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace agentuser::bus::dbus {

inline constexpr std::uint64_t kNoTimeout = std::numeric_limits<std::uint64_t>::max();

using ReplyHandler = std::function<void(sdbus::MethodReply&, const sdbus::Error*)>;
using SignalHandler = std::function<void(sdbus::Signal&)>;

struct Arguments {
  std::string signature;
  std::vector<std::string> names;
};

struct Method {
  std::string name;
  Arguments in;
  Arguments out;
  std::function<void(sdbus::MethodCall)> handler;
};

struct Signal {
  std::string name;
  Arguments arguments;
};

#ifdef AGENTUSER_SDBUS_2

using ServiceName = sdbus::ServiceName;
using InterfaceName = sdbus::InterfaceName;
using MemberName = sdbus::MemberName;
using ErrorName = sdbus::Error::Name;

#else

using ServiceName = std::string;
using InterfaceName = std::string;
using MemberName = std::string;
using ErrorName = std::string;

#endif

// sdbus1.cpp or sdbus2.cpp defines these four.
bool process_one(sdbus::IConnection& bus);
void call_async(sdbus::IProxy& proxy, const sdbus::MethodCall& call, ReplyHandler handler,
                std::uint64_t microseconds);
void subscribe(sdbus::IProxy& proxy, const std::string& interface, const std::string& signal,
               SignalHandler handler);
void publish(sdbus::IObject& object, const std::string& interface,
             const std::vector<Method>& methods, const std::vector<Signal>& signals);

/// Starts no thread: whoever owns `bus` drives it.
inline std::unique_ptr<sdbus::IProxy> make_proxy(sdbus::IConnection& bus,
                                                 const std::string& service,
                                                 const std::string& path) {
  return sdbus::createProxy(bus, ServiceName(service), sdbus::ObjectPath(path));
}

inline sdbus::MethodCall make_call(sdbus::IProxy& proxy, const std::string& interface,
                                   const std::string& method) {
  return proxy.createMethodCall(InterfaceName(interface), MemberName(method));
}

}  // namespace agentuser::bus::dbus
