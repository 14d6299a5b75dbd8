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

inline bool process_one(sdbus::IConnection& bus) { return bus.processPendingEvent(); }

inline void call_async(sdbus::IProxy& proxy, const sdbus::MethodCall& call, ReplyHandler handler,
                       std::uint64_t microseconds) {
  proxy.callMethodAsync(
      call,
      [handler = std::move(handler)](sdbus::MethodReply reply, std::optional<sdbus::Error> error) {
        handler(reply, error ? &*error : nullptr);
      },
      microseconds);
}

inline void subscribe(sdbus::IProxy& proxy, const std::string& interface, const std::string& signal,
                      SignalHandler handler) {
  proxy.registerSignalHandler(InterfaceName(interface), MemberName(signal),
                              [handler = std::move(handler)](sdbus::Signal got) { handler(got); });
}

inline void publish(sdbus::IObject& object, const std::string& interface,
                    const std::vector<Method>& methods, const std::vector<Signal>& signals) {
  std::vector<sdbus::VTableItem> table;
  for (const auto& method : methods) {
    table.emplace_back(sdbus::MethodVTableItem{MemberName(method.name),
                                               sdbus::Signature(method.in.signature),
                                               method.in.names,
                                               sdbus::Signature(method.out.signature),
                                               method.out.names,
                                               method.handler,
                                               {}});
  }
  for (const auto& signal : signals) {
    table.emplace_back(sdbus::SignalVTableItem{MemberName(signal.name),
                                               sdbus::Signature(signal.arguments.signature),
                                               signal.arguments.names,
                                               {}});
  }
  object.addVTable(InterfaceName(interface), std::move(table));
}

#else

using ServiceName = std::string;
using InterfaceName = std::string;
using MemberName = std::string;
using ErrorName = std::string;

inline bool process_one(sdbus::IConnection& bus) { return bus.processPendingRequest(); }

inline void call_async(sdbus::IProxy& proxy, const sdbus::MethodCall& call, ReplyHandler handler,
                       std::uint64_t microseconds) {
  proxy.callMethod(call, std::move(handler), microseconds);
}

inline void subscribe(sdbus::IProxy& proxy, const std::string& interface, const std::string& signal,
                      SignalHandler handler) {
  proxy.registerSignalHandler(interface, signal, std::move(handler));
  proxy.finishRegistration();
}

inline void publish(sdbus::IObject& object, const std::string& interface,
                    const std::vector<Method>& methods, const std::vector<Signal>& signals) {
  for (const auto& method : methods) {
    object.registerMethod(interface, method.name, method.in.signature, method.in.names,
                          method.out.signature, method.out.names, method.handler);
  }
  for (const auto& signal : signals) {
    object.registerSignal(interface, signal.name, signal.arguments.signature,
                          signal.arguments.names);
  }
  object.finishRegistration();
}

#endif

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
