// sdbus.h for sdbus-c++ 1.x.
#include "lib/bus/sdbus.h"

namespace agentuser::bus::dbus {

bool process_one(sdbus::IConnection& bus) { return bus.processPendingRequest(); }

void call_async(sdbus::IProxy& proxy, const sdbus::MethodCall& call, ReplyHandler handler,
                std::uint64_t microseconds) {
  proxy.callMethod(call, std::move(handler), microseconds);
}

void subscribe(sdbus::IProxy& proxy, const std::string& interface, const std::string& signal,
               SignalHandler handler) {
  proxy.registerSignalHandler(interface, signal, std::move(handler));
  proxy.finishRegistration();
}

void publish(sdbus::IObject& object, const std::string& interface,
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

}  // namespace agentuser::bus::dbus
