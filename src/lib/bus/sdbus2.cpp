// sdbus.h for sdbus-c++ 2.x.
#include "lib/bus/sdbus.h"

namespace agentuser::bus::dbus {

bool process_one(sdbus::IConnection& bus) { return bus.processPendingEvent(); }

void call_async(sdbus::IProxy& proxy, const sdbus::MethodCall& call, ReplyHandler handler,
                std::uint64_t microseconds) {
  proxy.callMethodAsync(
      call,
      [handler = std::move(handler)](sdbus::MethodReply reply, std::optional<sdbus::Error> error) {
        handler(reply, error ? &*error : nullptr);
      },
      microseconds);
}

void subscribe(sdbus::IProxy& proxy, const std::string& interface, const std::string& signal,
               SignalHandler handler) {
  proxy.registerSignalHandler(InterfaceName(interface), MemberName(signal),
                              [handler = std::move(handler)](sdbus::Signal got) { handler(got); });
}

void publish(sdbus::IObject& object, const std::string& interface,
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

}  // namespace agentuser::bus::dbus
