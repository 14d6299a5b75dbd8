#include "lib/bus/manager_service.h"

#include <cstdio>
#include <thread>

#include "lib/bus/manager_api.h"
#include "lib/bus/sdbus.h"
#include "lib/protocol/error_reply.h"

namespace agentuser::bus {
namespace {

constexpr unsigned kMaxCallsOfOneUser = 256;
constexpr std::size_t kMaxNameBytes = 256;

using Answer = std::function<void(sdbus::MethodCall&)>;

Answer failure_answer(const std::exception& error) {
  return [sent = to_error_reply(error)](sdbus::MethodCall& call) {
    call.createErrorReply(sdbus::Error(dbus::ErrorName(sent.name), sent.message)).send();
  };
}

Answer answer_to(const BusMethod& method, const BusRequest& request) {
  try {
    return [result = std::make_shared<BusReply>(method.handle(request))](sdbus::MethodCall& call) {
      auto reply = call.createReply();
      if (const auto* fd = std::get_if<Fd>(result.get())) {
        reply << sdbus::UnixFd(fd->get());
      } else {
        reply << std::get<std::string>(*result);
      }
      reply.send();
    };
  } catch (const std::exception& error) {
    return failure_answer(error);
  }
}

/// A caller that has left, or a full queue, must not take the loop down.
void send_or_log(const std::function<void()>& send) {
  try {
    send();
  } catch (const sdbus::Error& error) {
    std::fprintf(stderr, "cannot send on the bus: %s\n", describe(error).c_str());
  }
}

}  // namespace

ManagerService::ManagerService(SystemBus& bus)
    : bus_(bus), object_(sdbus::createObject(bus.connection(), sdbus::ObjectPath(kManagerPath))) {}

ManagerService::~ManagerService() = default;

void ManagerService::publish(const std::vector<BusMethod>& methods) {
  std::vector<dbus::Method> table;
  table.reserve(methods.size());
  for (const auto& method : methods) {
    table.push_back({method.name,
                     {"ss", {"name", "options"}},
                     method.returns_descriptor ? dbus::Arguments{"h", {"socket"}}
                                               : dbus::Arguments{"s", {"result"}},
                     [this, method](sdbus::MethodCall call) { accept(method, std::move(call)); }});
  }
  dbus::publish(
      *object_, kManagerName, table,
      {{"Changed", {"s", {"name"}}}, {"Progress", {"sstt", {"name", "stage", "done", "total"}}}});
  bus_.connection().requestName(dbus::ServiceName(kManagerName));
}

void ManagerService::accept(const BusMethod& method, sdbus::MethodCall call) {
  BusRequest request{
      .bus_name = call.getSender(), .uid = call.getCredsEuid(), .pid = call.getCredsPid()};
  call >> request.name >> request.options;
  const unsigned long number = ++calls_;
  const uid_t caller = request.uid;
  pending_[number] = std::make_unique<sdbus::MethodCall>(std::move(call));
  try {
    if (++pending_of_user_[caller] > kMaxCallsOfOneUser) {
      throw Error("you have more than 256 calls in progress", "wait for some of them to finish");
    }
    if (request.name.size() > kMaxNameBytes || request.options.size() > kMaxOptionsBytes) {
      throw Error("the request is larger than the limit of 256 bytes of name and 1 MiB of options",
                  {}, ErrorKind::kInvalid);
    }
    request.report = progress_to(request);
    std::thread([this, method, number, caller, request = std::move(request)] {
      bus_.loop().post([this, number, caller, answer = answer_to(method, request)] {
        finish(number, caller, answer);
      });
    }).detach();
  } catch (const std::exception& error) {
    finish(number, caller, failure_answer(error));
  }
}

void ManagerService::finish(unsigned long number, uid_t caller, const Answer& answer) {
  send_or_log([&] { answer(*pending_.at(number)); });
  pending_.erase(number);
  if (--pending_of_user_[caller] == 0) pending_of_user_.erase(caller);
}

ProgressSink ManagerService::progress_to(const BusRequest& request) {
  return [this, destination = request.bus_name, name = request.name](const Progress& progress) {
    bus_.loop().post([this, destination, name, progress] {
      send_or_log([&] {
        auto signal =
            object_->createSignal(dbus::InterfaceName(kManagerName), dbus::MemberName("Progress"));
        signal.setDestination(destination);
        signal << name << printable(progress.stage) << progress.done << progress.total;
        object_->emitSignal(signal);
      });
    });
  };
}

void ManagerService::announce_change(const std::string& name) {
  bus_.loop().post([this, name] {
    send_or_log([&] {
      auto signal =
          object_->createSignal(dbus::InterfaceName(kManagerName), dbus::MemberName("Changed"));
      signal << name;
      object_->emitSignal(signal);
    });
  });
}

}  // namespace agentuser::bus
